import type { RuntimeLimits } from '../contract/rows/limits.js'
import type { MatchRules, Registration } from '../contract/matcher.js'
import type { Profile } from '../contract/profiles.js'
import type { Failure, Trace } from '../contract/reports.js'
import type { EventRow, Fields, Origin, Tier } from '../contract/rows/row.js'
import type { Emit } from '../base/ops.js'
import type { WorkerToGuest } from '../wire/guest-messages.js'
import type { ChainRun } from './chain-run.js'
import type { Frame } from './frame.js'
import type { RootCall } from './root-call.js'
import type { Semaphore } from '../base/semaphore.js'

export interface IndexedRegistration extends Registration {
  /** Its place among the plugin's calls of `on`. */
  index: number
}

/** A plugin as the chain sees it: one link, however many hooks it has. */
export interface Link {
  readonly name: string
  readonly tier: Tier
  readonly failClosed: boolean
  /** Whether it may answer an ask in the person's place. */
  readonly mayApprove: boolean
  /** Set once it has been reloaded. Events that had not reached it yet go to the new version. */
  readonly successor: Link | undefined
  hooksOn(event: string): readonly IndexedRegistration[]
  /** For a guard: whether it hooks the event, or will, and has not finished its `session.start`. */
  isStartingFor(event: string): boolean
  /** A guard whose start has failed goes out of service. */
  endStart(hasFailed: boolean): void
  /** Runs guest code in `frame`. */
  ask<Name extends keyof WorkerToGuest>(
    name: Name,
    payload: WorkerToGuest[Name]['payload'],
    frame: Frame,
    emit?: Emit,
  ): Promise<WorkerToGuest[Name]['result']>
  tell<Name extends keyof WorkerToGuest>(name: Name, payload: WorkerToGuest[Name]['payload']): void
  /** Where a thrown error came from, in the author's files. */
  locate(error: unknown): Pick<Failure, 'at' | 'stack'>
}

/** Runs the rest of the chain, by default on the way down that led here. */
export type Beneath = (input: Fields, chainRun?: ChainRun) => Promise<unknown>

/** Work of the engine between two links, which hooks and `next.trace` do not see. */
export interface InternalLink {
  readonly tier: Tier
  readonly event: string
  run(input: Fields, beneath: Beneath, dispatch: RaisedEvent, chainRun: ChainRun): Promise<unknown>
}

/** The hook whose `$` call raised an event. */
export interface Cause {
  link: Link
  /** The index of its registration, or -1 for other code, such as a method of a noun. */
  hook: number
  /** Absent for the work that a hook left behind, such as its timers. */
  dispatch: RaisedEvent | undefined
  depth: number
}

/** What all dispatches of a session share. */
export interface ChainSetting {
  readonly profile: Profile
  readonly limits: RuntimeLimits
  report(failure: Failure, error?: unknown): void
  /** Hides the values of sensitive options. */
  mask(text: string): string
  /** A mod's text, masked and cut for a report. */
  excerpt(text: string): string
  /** Whether `plugin` holds the grant that another plugin's call needs. */
  holds(plugin: string, event: string, input: Fields): Promise<boolean>
}

/** One event on its way through the links. */
export interface RaisedEvent extends MatchRules {
  readonly setting: ChainSetting
  readonly event: string
  readonly row: EventRow
  readonly links: readonly (Link | InternalLink)[]
  readonly origin: Origin
  readonly root: RootCall
  readonly cause: Cause | undefined
  /** The method of `$` that raised it. */
  readonly method: string | undefined
  /** The event whose core raised this one. */
  readonly stageOf: { event: string; input: Fields } | undefined
  /** Whether a user-tier plugin needs a grant to hear it. */
  readonly needsGrantToHear: boolean
  /** Set where not every hook whose matcher fits may hear it. */
  readonly audience: ((hook: Registration) => boolean) | undefined
  readonly trace: Trace | undefined
  /** Where asked for: the outermost plugin whose answer differed from what was beneath it. */
  readonly authorship: { plugin?: string } | undefined
  /** For `tool.call`: the queue of its runs at the core. */
  attempts?: Semaphore
  core(input: Fields, chainRun: ChainRun, dispatch: RaisedEvent): unknown
}
