import type { Cancel } from '../../runtime/base/cancel.js'
import { ModError } from '../../runtime/base/errors.js'
import type { Fields, Origin } from '../../runtime/contract/rows/row.js'
import type { GuardReport, Hearers, ReviewRequest } from '../../runtime/wire/session-messages.js'

export type Later<Value> = Value | Promise<Value>
export type Abortable = { signal?: AbortSignal | undefined }

/** What a `core` function or a handler is told besides the event. */
export interface CoreContext {
  /** Aborts when nobody waits for the answer any longer. */
  readonly signal: AbortSignal
  /** Who raised the event: the host itself, or the plugin that called `$`. */
  readonly origin: Origin
}

/** The context as the host's own parts see it. */
export interface CallContext extends CoreContext {
  /** What `signal` follows, if that is made on demand. Asking this instead saves making it. */
  readonly cancel?: Cancel | undefined
  /** The user-tier plugins, other than the caller, that the event passed. Each must hold what the call needs. */
  readonly listeners: readonly string[]
  /** Sends a chunk up a stream, and resolves when the reader asks for the next. Absent unless someone reads chunks. */
  readonly emit: ((chunk: unknown) => Promise<void>) | undefined
  /** Raises an event as a stage of this one: under the same limits, origin and re-entry guard. */
  readonly dispatch: Dispatch
  /** Whether the answer goes back through mods. */
  readonly isHeard: boolean
}

/** The end of a chain. It returns the event's result. The built-in answer to a mod's op returns the bare value. */
export type Core = (input: Fields, context: CallContext) => unknown

export interface CallOptions {
  core: Core
  signal?: AbortSignal
  emit?: (chunk: unknown) => Promise<void>
  /** Other names of the event's tool, which matchers also fit. */
  aliases?: readonly string[]
  /** Told the outermost plugin whose answer differed from what was beneath it, before the call resolves. */
  onAnswer?(plugin: string | undefined): void
  /** Told what guards have said beyond the result, before the call resolves. */
  onGuards?(report: GuardReport): void
  /** For a chain around a tool's result: says what an answer comes to, for a guard. */
  review?(request: ReviewRequest): Fields
  hearers?: Hearers | undefined
}

/** Runs an event through the mods as it is given. An event that the profile lacks is an empty chain. */
export type Dispatch = (event: string, input: Fields, options: CallOptions) => Promise<unknown>

export function aborted(event: string, signal: AbortSignal): ModError {
  return new ModError('ABORTED', { message: `${event} was aborted.`, cause: signal.reason })
}
