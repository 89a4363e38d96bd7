import * as z from 'zod'
import { defined, merged } from '../../base/data.js'
import { isRecord } from '../../base/equal.js'
import type { GrantName } from './grants.js'
import { describeIssues } from './issues.js'
import { Refusal, type AnswerContext, type Caller, type EventRow, type Fields } from './row.js'
import type { MethodRow, SessionFacts } from './row.js'
import { answerOr, fields, typed, type OpResult } from './shapes.js'

/** A row that remembers its types, for `types.ts`. `types` is never set. */
export interface TypedRow<Input, Result, Filled = never, Chunk = never> extends EventRow {
  types?: { input: Input; result: Result; filled: Filled; chunk: Chunk }
}

type Default = (facts: SessionFacts, input: Fields) => unknown

interface Rules<Input, Result, Filled extends string, Chunk> extends Pick<
  EventRow,
  'demanded' | 'echoed' | 'budgetMs'
> {
  input: z.ZodType<Input> & { shape: object }
  /** What the host may leave out, each with the maker of its value. */
  defaults?: Record<Filled, Default>
  chunk?: z.ZodType<Chunk>
  grant?: GrantName
  rewrite?(given: NoInfer<Input>, received: NoInfer<Input>): NoInfer<Input>
  settle?(answer: NoInfer<Result>, context: NoInfer<AnswerContext<Input, Result>>): NoInfer<Result>
  repeat?(first: NoInfer<Result>): NoInfer<Result>
  neutral?(input: NoInfer<Input>): NoInfer<Result>
  refuse?(reason: string, input: NoInfer<Input>): NoInfer<Result>
}

interface EventSpec<Input, Result, Filled extends string, Chunk> extends Rules<Input, Result, Filled, Chunk> {
  result: z.ZodType<Result>
  /** The fields of `input` that hooks may change. Its other fields are pinned, unless `pinned` is given. */
  rewritable?: readonly (keyof NoInfer<Input>)[]
  pinned?: EventRow['pinned']
}

/** An engine event. */
export function event<Input, Result, Filled extends string = never, Chunk = never>({
  rewritable = [],
  defaults,
  ...row
}: EventSpec<Input, Result, Filled, Chunk>): TypedRow<Input, Result, Filled, Chunk> {
  const pinned = row.pinned ?? Object.keys(row.input.shape).filter((field) => !rewritable.some((it) => it === field))
  return { ...row, pinned, ...(defaults && { fill: fillWith(defaults) }) }
}

function fillWith(defaults: Record<string, Default>): NonNullable<EventRow['fill']> {
  const makers = Object.entries(defaults)
  return (input, facts) => {
    const filled: Fields = merged(input, {})
    for (const { 0: field, 1: make } of makers) if (filled[field] === undefined) filled[field] = make(facts, filled)
    return filled
  }
}

interface OpSpec<Input, Value, Filled extends string, Chunk> extends Rules<Input, OpResult<Value>, Filled, Chunk> {
  value: z.ZodType<Value>
  pinned?: readonly (keyof NoInfer<Input> & string)[]
}

/** A method of `$` as its hooks see it. They may change every field that is not listed as pinned. */
export function op<Input, Value, Filled extends string = never, Chunk = never>({
  value,
  pinned = [],
  ...rules
}: OpSpec<Input, Value, Filled, Chunk>): TypedRow<Input, OpResult<Value>, Filled, Chunk> {
  const result = answerOr('deny', 'value', fields({ value })) as z.ZodType<OpResult<Value>>
  return { ...event({ ...rules, pinned, result, refuse: (deny) => ({ deny }) }), isOp: true, value }
}

/** The op of a method that takes no arguments. */
export function getter<Value>(
  value: () => z.ZodType<Value>,
  grant?: GrantName,
): TypedRow<Record<never, never>, OpResult<Value>> {
  return op({ input: fields({}), value: typed(value), ...(grant && { grant }) })
}

interface MethodSpec<Parameters extends z.ZodRawShape> extends Partial<Omit<MethodRow, 'pack' | 'takes'>> {
  takes: Parameters
  pack(args: z.output<z.ZodObject<Parameters>>, caller: Caller): Fields
}

/** A method of `$`. Fields that are packed as `undefined` are left off the event. */
export function method<Parameters extends z.ZodRawShape>({
  takes,
  pack,
  ...row
}: MethodSpec<Parameters>): MethodRow<Parameters> {
  const names = Object.keys(takes)
  const parameters = z.object(takes)
  return {
    kind: 'promise',
    ...row,
    takes,
    pack(args, caller) {
      const named: Fields = {}
      names.forEach((name, at) => (named[name] = args[at]))
      const { data, error } = parameters.safeParse(named)
      if (error) throw new Refusal(describeIssues(error.issues))
      return defined(pack(data, caller))
    },
  }
}

/** A method whose one argument is its event. */
export function sends<Request extends Fields, Given>(
  request: z.ZodType<Request, Given>,
  row: Partial<Omit<MethodRow, 'pack' | 'takes'>> = {},
): MethodRow<{ request: z.ZodType<Request, Given> }> {
  return method({ ...row, takes: { request }, pack: (args) => args.request })
}

export function takesNothing(): MethodRow<Record<never, never>> {
  return { kind: 'promise', takes: {}, pack: () => ({}) }
}

/** An `unpack` for a call that resolves to nothing, whatever a hook answered. */
export function noValue(): undefined {
  return undefined
}

/** An `unpack` for a write that may name a version. If it did, the caller relies on learning the outcome. */
export function versionedValue({ value }: Fields, { input }: { input: Fields }): unknown {
  if (input.ifVersion === undefined || (isRecord(value) && typeof value.version === 'number')) return value
  throw new Refusal('a hook answered with no version')
}
