import * as z from 'zod'
import { method, op } from '../rows/define.js'
import type { EventEntries } from '../rows/row.js'
import { refusalComesFirst } from '../rows/rules.js'
import { fields, nonEmpty, optionalText, typed } from '../rows/shapes.js'

export const ENV_EVENTS = {
  'env.get': {
    about: 'Reads an environment variable, whose name must be a string literal.',
    build: () =>
      op({
        input: fields({ name: nonEmpty() }),
        pinned: ['name'],
        value: typed(optionalText),
        grant: 'env',
      }),
  },
  'env.set': {
    about: 'Sets an environment variable for the mod and the programs that it runs, or unsets it.',
    build: () =>
      op({
        input: fields({ name: nonEmpty(), value: optionalText() }),
        pinned: ['name'],
        value: typed(() => z.union([z.object({ deny: optionalText() }), z.void()])),
        settle: refusalComesFirst('deny'),
        grant: 'env',
      }),
  },
} satisfies EventEntries

export const ENV_METHODS = {
  'env.get': () => method({ takes: { name: nonEmpty() }, pack: (variable) => variable }),
  'env.set': () => method({ takes: { name: nonEmpty(), value: optionalText() }, pack: (variable) => variable }),
}
