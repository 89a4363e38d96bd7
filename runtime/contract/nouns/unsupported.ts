import * as z from 'zod'
import { op } from '../rows/define.js'
import { Refusal, type EventEntries, type MethodRow } from '../rows/row.js'

// These have rows so that a mod which names them still loads, and learns at the call what is missing.

const unraised = () => op({ input: z.looseObject({}), value: z.unknown() })

function refuses(feature: string): MethodRow {
  return {
    kind: 'promise',
    takes: { request: z.unknown().optional() },
    pack() {
      throw new Refusal(`mod-run does not support ${feature}`)
    },
  }
}

export const UNSUPPORTED_EVENTS = {
  'wasm.compile': {
    about: 'Not supported: mod-run runs no WebAssembly for mods, and the call rejects.',
    build: unraised,
  },
  'theme.set': {
    about: 'Not supported: mod-run has no themes, and the call rejects.',
    build: unraised,
  },
  'theme.clear': {
    about: 'Not supported: mod-run has no themes, and the call rejects.',
    build: unraised,
  },
} satisfies EventEntries

export const UNSUPPORTED_METHODS = {
  'wasm.compile': () => refuses('WebAssembly'),
  'theme.set': () => refuses('themes'),
  'theme.clear': () => refuses('themes'),
}
