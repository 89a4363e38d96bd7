import * as z from 'zod'
import { event, getter, method, takesNothing } from '../rows/define.js'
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
  type Provider,
} from '../rows/shapes.js'

type ConfigValue = boolean | string | number | string[]

type ConfigRow = {
  key: string
  label: string
  description?: string
  kind: 'boolean' | 'choice' | 'text' | 'number'
  value: ConfigValue
  options?: string[]
  provider: Provider
  isLocked: boolean
}

const configValue = (): z.ZodType<ConfigValue> =>
  z.union([z.boolean(), z.string(), z.number(), texts()], 'expected a boolean, a string, a number or a list of strings')

const listing = () => ({ label: z.string(), description: optionalText(), isHidden: z.boolean() })

export const CONFIG_EVENTS = {
  'config.set': () =>
    event({
      input: fields({
        key: nonEmpty(),
        value: configValue(),
        previous: typed<ConfigValue>().optional(),
        provider: provider().optional(),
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
  'config.describe': () =>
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
  'config.list': () => getter<ConfigRow[]>('config'),
}

export const CONFIG_METHODS = {
  'config.set': () =>
    method({
      takes: { change: z.object({ key: nonEmpty(), value: configValue() }) },
      pack: ({ change }, caller) => ({ ...change, origin: fromPlugin(caller) }),
    }),
  'config.list': takesNothing,
}
