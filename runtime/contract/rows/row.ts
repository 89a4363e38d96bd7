import type * as z from 'zod'

/** An event's input: plain data, never changed once it is on its way. */
export type Fields = Record<string, unknown>

export const TIERS = ['prepend', 'user', 'append', 'builtin', 'core'] as const
export type Tier = (typeof TIERS)[number]

/** Where a drawing is shown. A host may name a surface of its own. */
export type Surface = 'terminal' | 'desktop' | 'vscode' | 'mobile' | (string & {})

/** Who raised an event. The host is `engine`, in the tier `core`. */
export interface Origin {
  plugin: string
  tier: Tier
  pluginId?: string
}

export const ENGINE_ORIGIN: Origin = { plugin: 'engine', tier: 'core' }

/** A breach of the contract by a mod. Its message is what the mod's author reads. */
export class Refusal extends Error {
  override readonly name = 'HooksError'
}

export interface SessionFacts {
  sessionId: string
  cwd: string
}

/** What a rule about a hook's answer can look at. */
export interface AnswerContext<Input, Result> {
  /** The event as it reached the plugin. */
  input: Input
  /** The results of the plugin's calls of `next` that have answered, the one started last at the end. */
  below: readonly Result[]
  plugin: string
  tier: Tier
  origin: Origin
}

/** The columns of an event that can be read without building its schemas. */
export interface EventTraits {
  /** One line for authors: when the event is raised or, for a method of `$`, what the method does. */
  about: string
  /** Whether its hooks are async generators. Its row then has a `chunk`. */
  streams?: true
  /** Whether a test's `$` raises it as it is given. */
  isRaisable?: true
  /** Whether the turn waits for its hooks, which therefore cannot wait for the turn. */
  holdsTurn?: true
  /** Whether other plugins hear a call of it only with the grant `intercept`, although making one needs no grant. */
  isPrivate?: true
  /** Where its core waits, if not among the call's host operations: among the attempts of one tool call, or nowhere. */
  queue?: 'attempts' | 'none'
}

/** The events of one file of `nouns/`. Schemas are built at first use: all of them would cost more than a short run. */
export type EventEntries = Record<string, EventTraits & { build(): EventRow }>

/** One event: an engine event, or a method of `$` seen from its hooks. */
export interface EventRow<
  Input extends z.ZodType = z.ZodType,
  Result extends z.ZodType = z.ZodType,
> extends Partial<EventTraits> {
  /** Checks what a hook hands to `next`, and what a host dispatches after `fill`. Its output is not used. */
  input: Input
  /** The fields that hooks cannot change, or all but the ones listed. One that is left out is put back. */
  pinned: readonly string[] | { except: readonly string[] }
  /** Pinned fields that count as changed when they are left out. */
  demanded?: readonly string[]
  /** The fields that the result repeats from the event. */
  echoed?: readonly string[]
  /** A further rule for a rewrite. Returns the input to pass on, or throws a `Refusal`. */
  rewrite?(given: z.output<Input>, received: z.output<Input>): z.output<Input>
  /** Checks a hook's answer. Its output is passed up, so it may drop or shorten fields. */
  result: Result
  /** A further rule for an answer. Returns the result to pass up, or throws a `Refusal`. */
  settle?(answer: z.output<Result>, context: AnswerContext<z.output<Input>, z.output<Result>>): z.output<Result>
  /** Whether a function in an answer fails the hook that returned it, wherever that hook is in the chain. */
  refusesFunctions?: true
  /** Set on a streaming event: checks each chunk that a hook yields. */
  chunk?: z.ZodType
  /** Whether the result is `{ value } | { deny }`, around what a handler returns. */
  isOp?: true
  /** On an op: what its handler returns. */
  value?: z.ZodType
  /** What a second `next` gives, where it must not run the chain again. */
  repeat?(first: z.output<Result>): z.output<Result>
  /** A budget tighter than `limits.hookMs`. */
  budgetMs?: number
  /** Adds the fields that a host may leave out. */
  fill?(input: Fields, facts: SessionFacts): Fields
  /** The core's answer where the host gives none. Without it, such an event is an error. */
  neutral?(input: z.output<Input>): z.output<Result>
  /** Set on an event that gates something: the result that refuses it, for a `failClosed` plugin that failed. */
  refuse?(reason: string, input: z.output<Input>): z.output<Result>
  /** The grant that a plugin needs to raise it. */
  grant?: string
}

/** The plugin that calls a method of `$`, and the place that it calls from. */
export interface Caller extends SessionFacts {
  plugin: string
  pluginId: string
  tier: Tier
  /** The plugin's folder. */
  root: string
  /** The events whose running hooks led to this call, nearest first. Empty in a timer or a callback. */
  within: readonly string[]
  /** The methods of `$` that the plugin's source calls. */
  calls: readonly string[]
  /** Set in a recorded session. Ids and times that `pack` makes up must come from it. */
  timeAndChance?: { now(): number; uuid(): string } | undefined
}

/** One method of `$`. Its arguments arrive as plain data, with `signal: true` in place of an `AbortSignal`. */
export interface MethodRow<Parameters extends z.ZodRawShape = z.ZodRawShape> {
  /** One line for authors, where the method is not described by an op of the same name. */
  about?: string
  /** The parameters in their order. Their names appear in refusals and in the types for authors. */
  takes?: Parameters
  /** What `unpack` makes, where that is not an op's `value` or an engine event's result. */
  returns?(): z.ZodType
  /** What a stream yields, where its event has no `chunk`. */
  yields?(): z.ZodType
  /** Whether it waits for an idle session, and so is refused in a hook that the turn waits for. */
  waitsForIdle?: true
  /** Whether the wait for it counts against the hook's budget, which other calls pause. */
  spendsBudget?: true
  /** Whether it starts work of its own, which neither the hook's end nor its abort takes back. */
  outlivesHook?: true
  /** Whether it is free to every plugin, although its event needs a grant. */
  needsNoGrant?: true
  /** Whether its `tool` is matched under each of that tool's names. */
  namesTool?: true
  /** `void` returns nothing and never fails; `stream` returns an async generator. */
  kind: 'promise' | 'void' | 'stream'
  /** The event that it raises, where that has another name. */
  event?: string
  /** How the guest prepares an argument, by position: through JSON, or through `String` unless it is nullish. */
  prepare?: Record<number, 'json' | 'text'>
  /** Checks the arguments and makes the event of them, or throws a `Refusal`. */
  pack(args: readonly unknown[], caller: Caller): Fields
  /** Makes the caller's value of the result, where that is not just an op's `value` or an engine event's result. */
  unpack?(
    result: Fields,
    call: { args: readonly unknown[]; input: Fields; caller: Caller; invoke: InvokeMethod },
  ): unknown
  /** What the call resolves to when its signal was aborted before it began. Without it, the call rejects. */
  aborted?: unknown
  /** Makes the caller's chunk of the core's, or drops it with `undefined`. */
  chunkFor?(chunk: Fields, args: readonly unknown[]): unknown
  /** For a stream whose event does not stream: the chunks that the result stands for, if the core sent none. */
  chunksOf?(result: Fields, args: readonly unknown[]): unknown[]
}

/** Calls another method of `$` as the same caller. */
type InvokeMethod = (method: string, ...args: unknown[]) => Promise<unknown>
