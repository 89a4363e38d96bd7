import * as z from 'zod'
import { method, noValue, op } from '../rows/define.js'
import { named } from '../rows/describe.js'
import type { EventEntries } from '../rows/row.js'
import { fields, nonEmpty, nothing, optionalText, typed } from '../rows/shapes.js'

const clip = () =>
  z.union(
    [
      z.object({ asset: nonEmpty() }),
      z.object({ url: nonEmpty() }),
      z.object({ base64: nonEmpty(), mime: nonEmpty() }),
    ],
    'expected { asset }, { url } or { base64, mime }',
  )

export const AUDIO_EVENTS = {
  'audio.play': {
    about: 'Plays a sound, and resolves when it has ended.',
    build: () =>
      op({
        input: fields({ clip: clip(), shouldLoop: z.boolean(), gain: z.number().optional() }),
        defaults: { shouldLoop: () => false },
        value: nothing(),
        grant: 'audio',
      }),
  },
  'audio.speak': {
    about: 'Reads a text aloud.',
    build: () =>
      op({
        input: fields({ text: z.string(), voice: optionalText() }),
        value: typed(() => z.object({ via: z.literal('system') })),
        grant: 'audio',
      }),
  },
} satisfies EventEntries

export const AUDIO_METHODS = {
  'audio.play': () =>
    method({
      takes: {
        clip: clip(),
        options: z
          .object({
            shouldLoop: z.boolean().default(false),
            gain: z.number().optional(),
            signal: named('AbortSignal', z.unknown()).optional(),
          })
          .refine(({ shouldLoop, signal }) => !shouldLoop || signal === true, 'a loop needs a signal to end it')
          .prefault({}),
      },
      pack: (args) => ({ clip: args.clip, shouldLoop: args.options.shouldLoop, gain: args.options.gain }),
      unpack: noValue,
    }),
  'audio.speak': () =>
    method({
      takes: { text: z.string(), options: z.object({ voice: optionalText() }).optional() },
      pack: ({ text, options }) => ({ text, ...options }),
    }),
}
