import * as z from 'zod'
import { merged } from '../../base/data.js'
import { method, op } from '../rows/define.js'
import { Refusal, type EventEntries } from '../rows/row.js'
import { refusalComesFirst } from '../rows/rules.js'
import { count, fields, nonEmpty, optionalText, typed, written } from '../rows/shapes.js'

const reference = () => ({ plugin: nonEmpty(), key: nonEmpty(), id: optionalText() })
const writeOptions = () => ({ ifVersion: count().optional(), lasts: z.literal('transcript').optional() })
const stateValue = (): z.ZodUnknown =>
  z.unknown().refine((value): boolean => value !== undefined, 'must be JSON data, not undefined or a function')

export const STATE_EVENTS = {
  'state.get': {
    about:
      'Reads a value that lasts for the session and survives a reload. A drawing that reads it follows its changes.',
    build: () =>
      op({
        input: fields(reference()),
        pinned: ['plugin', 'key', 'id'],
        value: typed(() => z.object({ value: z.unknown(), version: z.number() })),
      }),
  },
  'state.set': {
    about: "Writes one of the plugin's own values of state. With `ifVersion`, it writes only over that version.",
    build: () =>
      op({
        input: fields({ ...reference(), value: stateValue(), previous: z.unknown().optional(), ...writeOptions() }),
        pinned: ['plugin', 'key', 'id', 'previous', 'ifVersion', 'lasts'],
        value: typed(written),
        settle: refusalComesFirst('deny'),
      }),
  },
} satisfies EventEntries

export const STATE_METHODS = {
  'state.get': () => method({ takes: { ref: z.object(reference()) }, pack: ({ ref }) => ref }),
  'state.set': () =>
    method({
      takes: { ref: z.object(reference()), value: stateValue(), options: z.object(writeOptions()).optional() },
      prepare: { 1: 'json' },
      pack: ({ ref, value, options }, caller) => {
        if (ref.plugin !== caller.plugin) {
          throw new Refusal(`only ${ref.plugin} writes its ${ref.key}; hook state.set to change what it writes`)
        }
        if (caller.within.includes('ui.render')) {
          throw new Refusal('a ui.render hook only reads state; write it from a callback or another hook')
        }
        return merged(ref, { value, ...options })
      },
    }),
}
