import * as z from 'zod'
import { isRecord } from '../../base/equal.js'
import { named } from '../rows/describe.js'
import * as checks from './checks.js'
import { type Check, isWithin, must, quote } from './checks.js'
import * as pictures from './pictures.js'

/** The check of a prop, with the type that authors and hosts are shown. Trees are too large to go through zod. */
export interface PropCheck<Value = unknown> extends Check {
  schema(): z.ZodType<Value>
}

function showing<Value>(schema: () => z.ZodType<Value>, check: Check): PropCheck<Value> {
  return Object.assign(check, { schema })
}

export const text = (maxChars?: number) => showing(z.string, checks.text(maxChars))
export const matching = (expected: string, pattern: RegExp) => showing(z.string, checks.matching(expected, pattern))
export const wholeNumber = (min: number, max: number) => showing(z.number, checks.wholeNumber(min, max))
export const oneOf = <const Value extends string>(...values: Value[]) =>
  showing(() => z.literal(values), checks.oneOf(...values))

export const anyText = text()
export const flag = showing(z.boolean, checks.flag)
export const onlyTrue = showing(() => z.literal(true), checks.onlyTrue)
export const clientData = showing(z.unknown, checks.clientData)
export const base64 = showing(z.string, pictures.base64)
export const imageSource = showing(imageSourceSchema, pictures.imageSource)

export const MAX_CELLS = 10_000
const STEPS = ['xs', 'sm', 'md', 'lg', 'xl'] as const

/** A name that is no style is taken out later, not refused. */
export const borderStyle = showing(z.string, () => undefined)
export const finite = showing(z.number, must('a finite number', Number.isFinite))
export const amount = showing(
  z.number,
  must(`a number within ${MAX_CELLS}`, (value) => isWithin(value, -MAX_CELLS, MAX_CELLS)),
)
export const space = showing(
  () => named('Space', z.union([z.number(), z.enum(STEPS)])),
  must(
    `a number within ${MAX_CELLS}, or one of ${STEPS.join(', ')}`,
    (value) => isWithin(value, -MAX_CELLS, MAX_CELLS) || STEPS.some((step) => step === value),
  ),
)
export const size = showing(
  () => z.union([z.number(), z.string()]),
  must(
    `a number from 0 to ${MAX_CELLS} or a percentage`,
    (value) => isWithin(value, 0, MAX_CELLS) || (typeof value === 'string' && /^\d{1,3}%$/.test(value)),
  ),
)
export const pixels = showing(
  z.number,
  must('a positive number', (value) => isWithin(value, Number.MIN_VALUE, Number.MAX_VALUE)),
)
export const count = wholeNumber(1, Number.MAX_SAFE_INTEGER)
export const color = showing(
  () => named('Color', z.string()),
  matching('a color (a theme key, a name, or hex)', /^[\w#(),.% -]{1,64}$/),
)
export const name = text(10_000)
export const href = text(2048)
export const key = showing(z.string, (value) => (value === '' ? 'must not be empty' : name(value)))
export const scope = showing(z.string, (value) => (value === '' ? 'must not be empty' : text(64)(value)))

export const options = showing(
  () => z.array(named('SelectOption', z.object({ value: z.string(), label: z.string().optional() }))),
  (value) => {
    if (!Array.isArray(value) || value.length === 0) return 'must list at least one option'
    const seen = new Set<unknown>()
    for (const option of value as unknown[]) {
      if (!isRecord(option)) return 'must list objects { value, label? }'
      const problem = name(option.value) ?? anyText(option.label ?? '')
      if (problem) return `lists an option whose value or label ${problem}`
      if (seen.has(option.value)) return `lists the value ${quote(String(option.value))} twice`
      seen.add(option.value)
    }
    return undefined
  },
)

export const links = showing(
  () => z.array(z.string()),
  must(
    'a list of at most 256 hrefs',
    (value) => Array.isArray(value) && value.length <= 256 && value.every((link) => !href(link)),
  ),
)

export const blur = showing(
  z.number,
  must('a number from 0 to 4', (value) => isWithin(value, 0, 4)),
)
export const notBlank = showing(
  z.string,
  (value) => anyText(value) ?? (String(value).trim() ? undefined : 'must not be blank'),
)

function imageSourceSchema() {
  const pixels = { width: z.number(), height: z.number() }
  const changing = { generation: z.number().optional() }
  const raw = { format: z.enum(['rgba', 'rgb']), ...pixels, ...changing }
  return named(
    'ImageSource',
    z.union([
      z.object({ png: z.string() }),
      z.object({ rgba: z.string(), ...pixels }),
      z.object({ file: z.string(), format: z.literal('png'), ...changing }),
      z.object({ file: z.string(), ...raw }),
      z.object({ shm: z.string(), ...raw }),
    ]),
  )
}
