import type { ModuleGraph } from '../base/module-graph.js'
import type { Step } from '../base/steps.js'
import type { Failure, Log, Trace } from '../contract/reports.js'
import type { RuntimeLimits } from '../contract/rows/limits.js'
import type { Registration } from '../contract/matcher.js'
import type { Profile } from '../contract/profiles.js'
import type { Fields, Origin, SessionFacts, Tier } from '../contract/rows/row.js'
import type { DrawingRequest, ViewUpdate } from './drawing-messages.js'
import type { Unregistration } from './guest-messages.js'
import type { Message } from './protocol.js'

/** `stall` is a slice that held up the other sessions of a shared worker. */
export type LossCause = 'timeout' | 'memory' | 'crash' | 'stall'

export interface RootOptions {
  /** The host's number for its call. Absent for work between events. */
  callId?: number
  /** A limit on the whole call that never pauses, with its name in `limits`. */
  wall?: {
    ms: number
    limit: string
    /** Whether it only interrupts running code, because the caller has a timer of its own. */
    isOnlyForCode?: boolean
  }
  isTraced?: boolean
}

/** What the host's thread asks of the worker that holds a session. */
export interface HostToWorker {
  open: Message<OpenRequest>
  load: Message<ChangeRequest, LoadReport>
  dispatch: Message<DispatchRequest, DispatchReply>
  drawing: Message<DrawingRequest, unknown>
  /** Resolves when the work that mods passed to `$.session.waitUntil` is done. */
  finish: Message<undefined>
  resetState: Message<undefined>
  tracing: Message<boolean>
  /** For a recorded session: what follows belongs to this step. */
  step: Message<Step>
  /** Resolves when no mod has anything left to do until it hears from the host. */
  settle: Message<undefined>
}

/** What that worker asks of the host's thread, or tells it. */
export interface WorkerToHost {
  /** An event has reached the end of its chain. */
  core: Message<CoreRequest, unknown>
  /** Asks the gate what an answer to its `tool.call` or `tool.run` comes to, for a guard. */
  review: Message<ReviewRequest, Fields>
  /** Whether `plugin` holds the grant that another plugin's call needs. */
  holds: Message<{ plugin: string; event: string; input: Fields }, boolean>
  unregister: Message<Unregistration & { plugin: string }>
  /** The timers of a recorded session run on the host, where their ends are steps. */
  wait: Message<WaitRequest>
  failure: Message<Failure>
  notice: Message<GuardNotice>
  console: Message<Log>
  trace: Message<Trace>
  hooks: Message<HookSummary>
  state: Message<SavedState>
  view: Message<ViewUpdate>
  lost: Message<LossReport>
}

export interface WorkerSetting {
  profile: Profile
  limits: RuntimeLimits
  isShared: boolean
  usesSnapshot: boolean
}

/** Starts a session on a worker, where it lives until the host closes its branch. */
export interface WorkerTask extends WorkerSetting {
  job: 'session' | 'tests'
  heartbeat: SharedArrayBuffer
}

export interface PluginSource {
  name: string
  id: string
  version?: string | undefined
  root: string
  tier: Tier
  options: Fields
  secrets: readonly string[]
  failClosed: boolean
  /** Whether it may answer an ask in the person's place. */
  mayApprove?: boolean
  /** Its place in the session's order. */
  slot: number
  graph: ModuleGraph
  /** Whether this very code has passed `plugin.register` before. */
  wasAdmitted?: true
  /** Set for a guard that is out of service: the events of these hooks are refused, and no code is run. */
  tombstone?: Registration[] | undefined
}

export interface StateEntry {
  plugin: string
  key: string
  id?: string | undefined
  value: unknown
  version: number
}

/** An entry as the host keeps it for the next worker. It is text, so that the host never builds or walks the value. */
export type SavedState = [name: string, versionAndValue: string]

export interface OpenRequest {
  facts: SessionFacts
  state: SavedState[]
  /** For each tool that has several names: all of them. */
  toolNames?: string[][]
  /** Set for a session that is recorded or replayed. */
  steps?: { seed: string; current: Step } | undefined
}

export interface WaitRequest {
  ms: number
  /** The plugin that set a timer. Absent for the pause before a site is drawn again. */
  plugin?: string
}

/** One change to a session's plugins. It commits whole, or changes nothing. */
export interface ChangeRequest {
  /** The plugins that go, if they are loaded. */
  replaces: readonly string[]
  sources: readonly PluginSource[]
  /** The change fails if a `plugin.register` hook refuses this plugin. */
  mustAdmit?: string | undefined
}

export interface LoadReport {
  /** The plugins that a `plugin.register` hook kept out. */
  refused: { plugin: string; by: string; reason: string }[]
}

export interface DispatchRequest extends RootOptions {
  callId: number
  event: string
  input: Fields
  /** The number of the open core call whose stage this is. */
  parent?: number | undefined
  aliases?: readonly string[] | undefined
  /** The only plugins that hear it. */
  only?: readonly string[] | undefined
  wantsAuthor?: boolean
  /** Whether the host answers `review` for this call. */
  isReviewed?: boolean
  hearers?: Hearers | undefined
}

/** Keeps an event from some plugins. */
export interface Hearers {
  /** `trusted` are the guards, and the tiers that the host has chosen. */
  only: 'guards' | 'trusted'
  /** A guard that need not be asked about its own rewrite. */
  except?: string | undefined
}

export interface ReviewRequest {
  callId: number
  /** `reveal` gives all that the model would get from `answer`. `seal` makes a guard's answer the result. */
  step: 'reveal' | 'seal'
  answer: Fields
  /** The results that the answer may stand on. */
  refs: readonly number[]
}

/** What the guards of one event have said, beyond its result. */
export interface GuardReport {
  /** The results that the answer may stand on. */
  refs?: readonly number[]
  /** The guard that wants the person asked. */
  askedBy?: string
  /** The arguments that a guard wants. It has judged them only if it made them itself. */
  rewrite?: { guard: string; input: Fields; isOwn: boolean }
  /** The guard that may have let through less of a tool's output than another plugin has heard. */
  guardedBy?: string | undefined
  /** On `classic.PostToolUse`: the guard that objected to the output, or could not judge it. */
  replacedBy?: string
  refusal?: { guard: string; reason: string }
}

export interface GuardNotice {
  code: 'GUARD_CONFLICT' | 'GUARD_PREVAILED' | 'GUARD_UNAVAILABLE'
  plugin: string
  message: string
}

export interface DispatchReply {
  result: unknown
  /** Set for a drawn tree, which has limits of its own. */
  isTree?: true
  author?: string | undefined
  guards?: GuardReport | undefined
}

export interface CoreRequest {
  coreId: number
  event: string
  /** Absent where the host's own event arrives unchanged. */
  input: Fields | undefined
  /** The host's call whose `core` is meant. Absent for an event that a mod raised. */
  callId?: number
  origin?: Origin
  listeners?: readonly string[]
  method?: string | undefined
  /** For an event that a mod raised: the host's call that led to it. */
  rootId?: number | undefined
}

export interface LossReport {
  plugin: string
  cause: LossCause
  message: string
}

/** The hooks of every loaded plugin, so that the host can spare the trip for an event that none of them matches. */
export type HookSummary = { plugin: string; tier: Tier; isGuard: boolean; registrations: Registration[] }[]
