import type { Fields, Origin } from '../../runtime/contract/rows/row.js'

/** What a `core` function or a handler is told besides the event. */
export interface CoreContext {
  /** Aborts when nobody waits for the answer any longer. */
  readonly signal: AbortSignal
  /** Who raised the event: the host itself, or the plugin that called `$`. */
  readonly origin: Origin
}

/** The context as the host's own parts see it. */
export interface CallContext extends CoreContext {
  /** The user-tier plugins, other than the caller, that the event passed. Each must hold what the call needs. */
  readonly listeners: readonly string[]
  /** Sends a chunk up a stream, and resolves when the reader asks for the next. Absent unless someone reads chunks. */
  readonly emit: ((chunk: unknown) => Promise<void>) | undefined
  /** Raises an event as a stage of this one: under the same limits, origin and re-entry guard. */
  readonly dispatch: Dispatch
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
}

/** Runs an event through the mods as it is given. An event that the profile lacks is an empty chain. */
export type Dispatch = (event: string, input: Fields, options: CallOptions) => Promise<unknown>
