import { randomUUID } from 'node:crypto'
import * as z from 'zod'
import { shortened } from '../../base/data.js'
import { isRecord } from '../../base/equal.js'
import { described, named, noted } from './describe.js'
import { TIERS, type Caller, type Fields, type Surface } from './row.js'

// Schemas that several nouns share. Each is a function, so that loading the table builds none.

const REASON_CHARS = 4096

type Shaped<Shape extends z.ZodRawShape> = z.ZodObject<Shape>

/** An object that keeps the fields which it does not list, though its type shows only the listed ones. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape): Shaped<Shape> {
  return noted(z.looseObject(shape), { hidesOtherFields: true }) as z.ZodType as Shaped<Shape>
}

/** A value that has a type, and is neither checked nor copied. */
export function typed<Value>(description: () => z.ZodType<Value>): z.ZodType<Value> {
  return described(z.unknown(), description)
}

/** An object whose content is neither checked nor copied. */
export function record(): z.ZodType<Fields>
export function record<Value>(description: () => z.ZodType<Value>): z.ZodType<Value>
export function record(description: () => z.ZodType = () => z.record(z.string(), z.unknown())): z.ZodType {
  return described(z.custom(isRecord, 'expected an object'), description)
}

/** The value of a call that resolves to nothing. */
export const nothing = (): z.ZodType<void> => typed(z.void)

export type AnswerOr<Key extends string, Answer> =
  | (Answer & { [Field in Key]?: undefined })
  | ({ [Field in Key]: string } & { [Field in keyof Answer]?: undefined })

export type OpResult<Value> = { value: Value; deny?: undefined } | { deny: string; value?: undefined }

/** A result that is either `answer`, known by its field `lead`, or a refusal with its reason under the field `key`. */
export function answerOr<Key extends string, Answer>(
  key: Key,
  lead: string,
  answer: z.ZodType<Answer>,
): z.ZodType<AnswerOr<Key, Answer>> {
  const either = z.transform((given: unknown, { issues }) => {
    const reject = (message: string, path: PropertyKey[] = []): void => {
      issues.push({ code: 'custom', input: given, message, path })
    }
    const offered = isRecord(given) ? given : {}
    const reason = offered[key]
    if (reason !== undefined) {
      if (typeof reason !== 'string') return reject('expected a string', [key])
      if (offered[lead] === undefined) return { ...offered, [key]: shortened(reason, REASON_CHARS) }
      // Beside an answer, a deny is a mistake, and any other refusal wins.
      return key === 'deny' ? reject(`a deny beside { ${lead} }`) : { [key]: shortened(reason, REASON_CHARS) }
    }
    if (!Object.hasOwn(offered, lead)) return reject(`neither { ${lead} } nor { ${key} }`)
    const { data, error } = answer.safeParse(offered)
    for (const issue of error?.issues ?? []) reject(issue.message, issue.path)
    return data
  })
  const arms = (): z.ZodType => noted(z.union([answer, z.object({ [key]: z.string() })]), { isExclusive: true })
  return described(either, arms) as z.ZodType<AnswerOr<Key, Answer>>
}

export const nonEmpty = (): z.ZodString => z.string().min(1, 'must not be empty')
export const nonBlank = (): z.ZodString => z.string().regex(/\S/, 'must not be blank')
export const optionalText = (): z.ZodOptional<z.ZodString> => z.string().optional()
export const optionalFlag = (): z.ZodOptional<z.ZodBoolean> => z.boolean().optional()
export const onlyTrue = (): z.ZodOptional<z.ZodLiteral<true>> => z.literal(true, 'is true or left out').optional()
export const count = (): z.ZodNumber => z.number().int().min(0)
export const positive = (): z.ZodNumber => z.number().int().min(1)
export const texts = (): z.ZodArray<z.ZodString> => z.array(z.string())

/** The name of a command, a tool, an agent type or a pane. */
export const plainName = (): z.ZodString => z.string().regex(/^[\w-]{1,64}$/, 'must be 1 to 64 letters, digits, _ or -')

/** Notes that only the model reads. */
export const modelContext = (): z.ZodOptional<z.ZodArray<z.ZodString>> => z.array(nonEmpty()).optional()

export const surface = (): z.ZodType<Surface> => named('RenderSurface', nonEmpty())

export type Effort = 'low' | 'medium' | 'high' | 'xhigh' | 'max'
export const effort = (): z.ZodType<Effort> => named('Effort', z.enum(['low', 'medium', 'high', 'xhigh', 'max']))

/** Where a prompt, a command or a change came from. A plugin's has the kind `plugin` and its `name`. */
export type Source = { kind: string; name?: string; [field: string]: unknown }
export const source = (): z.ZodType<Source> =>
  named('PromptOrigin', z.looseObject({ kind: z.string(), name: optionalText() }))
export const fromPlugin = (caller: Caller): Source => ({ kind: 'plugin', name: caller.plugin })
export const fromComposer = (): Source => ({ kind: 'composer' })
export const fromEngine = (): Source => ({ kind: 'engine' })

/** Who supplies a tool, a command, a setting or an agent type. */
export type Provider = { plugin: string; tier: (typeof TIERS)[number] }
export const provider = (): z.ZodType<Provider> => named('Origin', fields({ plugin: z.string(), tier: z.enum(TIERS) }))
export const builtIn = (): Provider => ({ plugin: 'engine', tier: 'core' })

/** A content block of the Messages API. */
export type Block = { type: string; [field: string]: unknown }
export const block = (): z.ZodType<Block> => named('ContentBlock', z.looseObject({ type: z.string() }))

export const tokenCounts = () => ({
  input_tokens: z.number(),
  output_tokens: z.number(),
  cache_read_input_tokens: z.number(),
  cache_creation_input_tokens: z.number(),
})
export const usage = () => named('ModelUsage', z.object(tokenCounts()))
export type Usage = z.output<ReturnType<typeof usage>>

/** A refusal inside a call's value, which resolves the call instead of rejecting it. */
export const denied = () => z.object({ deny: z.string() })
export const bytes = () => z.object({ base64: z.string() })

/** What a write that named a version resolves to: whether it happened, and the version that now stands. */
export const written = () => z.object({ isSet: z.boolean(), version: z.number() })
export const deleted = () => z.object({ isDeleted: z.boolean(), version: z.number() })

/** An id in the form of Claude's own: `toolu_` and 32 hex digits. */
export function newToolUseId(): string {
  return asToolUseId(randomUUID())
}

/** For an event that a mod raises. A replay makes the same one. */
export function uuidFor({ timeAndChance }: Caller): string {
  return timeAndChance?.uuid() ?? randomUUID()
}

export function toolUseIdFor(caller: Caller): string {
  return asToolUseId(uuidFor(caller))
}

function asToolUseId(uuid: string): string {
  return `toolu_${uuid.replaceAll('-', '')}`
}
