import * as z from 'zod'
import { event, getter, method, takesNothing } from '../rows/define.js'
import { named, usual } from '../rows/describe.js'
import type { EventEntries } from '../rows/row.js'
import { refusalComesFirst } from '../rows/rules.js'
import {
  answerOr,
  builtIn,
  fields,
  fromComposer,
  fromPlugin,
  nonEmpty,
  optionalText,
  provider,
  source,
  texts,
  typed,
} from '../rows/shapes.js'

type ConfigValue = boolean | string | number | string[]

const configRow = () =>
  named(
    'ConfigRow',
    z.object({
      key: z.string(),
      label: z.string(),
      description: optionalText(),
      kind: z.enum(['boolean', 'choice', 'text', 'number']),
      value: configValue(),
      options: texts().optional(),
      provider: provider(),
      isLocked: z.boolean(),
    }),
  )

const configValue = (): z.ZodType<ConfigValue> =>
  z.union([z.boolean(), z.string(), z.number(), texts()], 'expected a boolean, a string, a number or a list of strings')

const listing = () => ({ label: z.string(), description: optionalText(), isHidden: z.boolean() })

export const CONFIG_EVENTS = {
  'config.set': {
    about: 'A setting is about to change.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: fields({
          key: nonEmpty(),
          value: configValue(),
          previous: usual(typed(configValue)),
          provider: usual(provider()),
          origin: source(),
        }),
        rewritable: ['value'],
        defaults: { provider: builtIn, origin: fromComposer },
        result: answerOr('deny', 'value', fields({ value: configValue() })),
        settle: refusalComesFirst('deny'),
        neutral: ({ value }) => ({ value }),
        refuse: (deny) => ({ deny }),
        grant: 'config',
      }),
  },
  'config.describe': {
    about: 'A setting is about to be listed for the person.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: fields({ key: nonEmpty(), ...listing(), provider: provider() }),
        rewritable: ['label', 'description', 'isHidden'],
        defaults: { isHidden: () => false, provider: builtIn },
        result: fields(listing()),
        neutral: ({ label, description, isHidden }) => ({
          label,
          ...(description !== undefined && { description }),
          isHidden,
        }),
      }),
  },
  'config.list': {
    about: 'Lists the settings with their values.',
    build: () => getter(() => z.array(configRow()), 'config'),
  },
} satisfies EventEntries

export const CONFIG_METHODS = {
  'config.set': () =>
    method({
      about: 'Changes a setting.',
      takes: { change: z.object({ key: nonEmpty(), value: configValue() }) },
      pack: ({ change }, caller) => ({ ...change, origin: fromPlugin(caller) }),
    }),
  'config.list': takesNothing,
}
