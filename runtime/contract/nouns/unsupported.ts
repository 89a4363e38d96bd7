import * as z from 'zod'
import { op } from '../rows/define.js'
import { Refusal, type MethodRow } from '../rows/row.js'

// These have rows so that a mod which names them still loads, and learns at the call what is missing.

const unraised = () => op({ input: z.looseObject({}), value: z.unknown() })

function refuses(feature: string): MethodRow {
  return {
    kind: 'promise',
    pack() {
      throw new Refusal(`mod-run does not support ${feature}`)
    },
  }
}

export const UNSUPPORTED_EVENTS = { 'wasm.compile': unraised, 'theme.set': unraised, 'theme.clear': unraised }

export const UNSUPPORTED_METHODS = {
  'wasm.compile': () => refuses('WebAssembly'),
  'theme.set': () => refuses('themes'),
  'theme.clear': () => refuses('themes'),
}
