import type { Emit } from '../../runtime/base/ops.js'
import type { Step, Steps } from '../../runtime/base/steps.js'
import type { Hearers } from '../../runtime/wire/session-messages.js'
import type { Dispatch } from './calls.js'

export const CALL_METHODS = [
  'open',
  'dispatch',
  'stream',
  'runCommand',
  'callTool',
  'fireHook',
  'mount',
  'act',
  'unmount',
  'reset',
  'reload',
  'close',
  // An effect shows a part of its work to the mods, as a rename does with its write.
  'stage',
] as const

/** A call into the session. */
export interface HostCall {
  method: (typeof CALL_METHODS)[number]
  /** The event, command, tool, component, act or plugin. */
  name?: string
  input?: unknown
  /** The functions that the caller brought: `core`, or those of a tool host. */
  has?: string[]
  heardBy?: Hearers['only'] | undefined
  /** For an act: the number of the call that mounted the drawing. */
  drawing?: number
}

/** What a session asks of the world. */
export interface Question {
  /** An event, a function of a tool host, `hooks`, `holds`, `reader`, `timer` or `redraw`. */
  name: string
  /** The plugin that asks. Absent where the session itself does. */
  by?: string | undefined
  input?: unknown
}

/** What whoever answers a question can do meanwhile. */
export interface Asker {
  readonly signal?: AbortSignal | undefined
  readonly emit?: Emit | undefined
  readonly dispatch?: Dispatch | undefined
}

export interface CallHandling<Result> {
  signal?: AbortSignal | undefined
  run(signal: AbortSignal | undefined, number: number): Promise<Result>
  /** The part of the result that counts as the session's decision. By default all of it does. */
  decision?(result: Result): unknown
}

/** The worker of a session, as a tape steers it. */
export interface SteppedWorker {
  announce(step: Step): void
  /** Waits until the worker has dealt with all that it was sent. False if it had been sent nothing new. */
  catchUp(): Promise<boolean>
}

/**
 * Stands between a session and all that is outside it. A recorder passes everything on and writes it down; a replay
 * answers from what was written, and calls no `answer` but that of `holds`, which says whether an added mod has a grant.
 */
export interface Tape {
  readonly steps: Steps
  /** The classic hooks of the recorded session, each as its stage and its event. */
  readonly hookedStages: readonly string[]
  call<Result>(call: HostCall, handling: CallHandling<Result>): Promise<Result>
  ask<Answer>(question: Question, asker: Asker, answer: (emit: Emit | undefined) => Answer): Promise<Awaited<Answer>>
  /** Keeps the step open for work of the session's own that takes real time. */
  during<Result>(work: Promise<Result>): Promise<Result>
  /** The session is over. */
  end(): void
}
