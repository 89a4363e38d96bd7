import * as z from 'zod'
import { merged } from '../base/data.js'
import { ModError } from '../base/errors.js'
import type { Cancel } from '../base/cancel.js'
import { runChain } from '../chain/run-chain.js'
import { ChainRun, TOP } from '../chain/chain-run.js'
import type { Cause, ChainSetting, RaisedEvent, InternalLink, Link } from '../chain/link.js'
import type { RootCall } from '../chain/root-call.js'
import type { RuntimeLimits } from '../contract/rows/limits.js'
import type { Profile } from '../contract/profiles.js'
import type { Failure, Log, Trace } from '../contract/reports.js'
import {
  ENGINE_ORIGIN,
  type EventRow,
  type Fields,
  type Origin,
  Refusal,
  type SessionFacts,
} from '../contract/rows/row.js'
import { eventRow, methodRow, NOUN_EVENT } from '../contract/table.js'
import type { Emit } from '../base/ops.js'
import { type GateLine, Guards, hearing } from '../guards/guards.js'
import type { Construction, NumberedCall } from '../wire/drawing-messages.js'
import type { Unregistration } from '../wire/guest-messages.js'
import { Secrets } from '../base/mask.js'
import type { GuardNotice, Hearers, LossReport, OpenRequest, SavedState } from '../wire/session-messages.js'
import { Nouns } from './nouns.js'
import type { LoadedMod } from './loaded-mod.js'
import type { SandboxSetting } from './sandbox.js'
import { StateTable } from './state.js'

export type EngineCore = RaisedEvent['core']

/** What lies beyond the chain: the host's thread, or the test kit. */
export interface EngineHost {
  /** The core of an event that a mod raised. */
  core: EngineCore
  /** Takes every `ui.render`, since it is more than one chain. */
  render(input: Fields, options: RaiseOptions): Promise<unknown>
  holds: ChainSetting['holds']
  report: ChainSetting['report']
  notice(notice: GuardNotice): void
  console(log: Log): void
  trace(trace: Trace): void
  hooksChanged(): void
  stateWritten(saved: SavedState): void
  unregister(what: Unregistration & { plugin: string }): unknown
  lost(report: LossReport): void
}

/** What realms ask about the trees that they draw. */
export interface DrawingServices {
  lease(mod: LoadedMod, lease: number): void
  construct(construction: Construction): unknown
  relay(call: Construction & NumberedCall, emit: Emit | undefined): Promise<void>
}

function refuseUndrawn(): never {
  throw new Refusal('nothing is being drawn')
}

const NOTHING_DRAWN: DrawingServices = { lease: refuseUndrawn, construct: refuseUndrawn, relay: refuseUndrawn }

export interface RaiseOptions {
  root: RootCall
  /** By default the root's. */
  cancel?: Cancel
  core?: EngineCore
  origin?: Origin
  cause?: Cause | undefined
  method?: string
  emit?: Emit | undefined
  stageOf?: RaisedEvent['stageOf']
  hearers?: Hearers | undefined
  /** For a stage: whether the event that it belongs to was guarded. */
  needsGrantToHear?: boolean
  aliases?: readonly string[] | undefined
  authorship?: RaisedEvent['authorship']
  audience?: RaisedEvent['audience']
  /** In place of all the plugins, and of the event's own row. */
  links?: readonly (Link | InternalLink)[] | undefined
  row?: EventRow
  /** Where its trace belongs. Without it, the trace goes to the host by itself. */
  traces?: Trace[] | undefined
  gate?: GateLine | undefined
}

/** The mods of one session, and the one chain that every event takes through them. */
export class Engine implements ChainSetting {
  readonly setting: SandboxSetting
  readonly profile: Profile
  readonly limits: RuntimeLimits
  readonly host: EngineHost
  readonly facts: SessionFacts
  readonly state: StateTable
  /** The cores that the worker has itself, for events that mods raise. */
  readonly cores = new Map<string, EngineCore>()
  /** What mods have asked the session to wait for before it closes. */
  readonly unfinished = new Set<Promise<unknown>>()
  /** Set with the first `ui.render`, before which no realm has anything to ask about a drawing. */
  drawn: DrawingServices = NOTHING_DRAWN
  nouns = new Nouns()
  isTracing = false
  readonly secrets = new Secrets()
  readonly mask = this.secrets.mask
  readonly #toolNames: string[][]
  /** Absent in a session without a guard. */
  #guards: Guards | undefined
  #plugins: readonly LoadedMod[] = []
  #links: readonly (Link | InternalLink)[] = []

  constructor(setting: SandboxSetting, { facts, state, toolNames = [] }: OpenRequest, host: EngineHost) {
    this.setting = setting
    this.profile = setting.profile
    this.limits = setting.limits
    this.host = host
    this.facts = facts
    this.#toolNames = toolNames
    this.state = new StateTable(setting.limits.stateBytes, state)
    this.state.observers.add({ onWrite: (_, saved) => host.stateWritten(saved) })
    this.cores.set('state.get', (input, _, call) => ({ value: this.state.get(input, call) }))
    this.cores.set('state.set', (input, _, call) => ({ value: this.state.set(input, call) }))
  }

  /** Outermost first. */
  get plugins(): readonly LoadedMod[] {
    return this.#plugins
  }

  /** Events that are on their way keep the plugins that they started with. */
  install(plugins: readonly LoadedMod[], links: readonly (Link | InternalLink)[] = plugins): void {
    this.#plugins = plugins
    this.#links = links
    if (plugins.some(({ failClosed }) => failClosed)) this.#guards ??= new Guards((notice) => this.host.notice(notice))
  }

  get hasGuards(): boolean {
    return this.#guards !== undefined
  }

  report(failure: Failure, error?: unknown): void {
    this.host.report({ ...failure, message: this.excerpt(failure.message) }, error)
  }

  /** Masked before it is cut, since half of a secret would no longer be found. */
  excerpt(text: string): string {
    return this.mask(text).slice(0, this.limits.errorChars)
  }

  holds(plugin: string, event: string, input: Fields): Promise<boolean> {
    return this.host.holds(plugin, event, input)
  }

  raise(event: string, input: Fields, options: RaiseOptions): Promise<unknown> {
    if (event === 'ui.render' && !options.row) return this.host.render(input, options)
    const { root, origin = ENGINE_ORIGIN, method, links = this.#links, hearers } = options
    const row = options.row ?? eventRow(event) ?? this.#nounRow(event)
    const trace: Trace | undefined = root.isTraced
      ? { event, origin, ms: 0, links: [], coreRuns: 0, stages: [] }
      : undefined
    const dispatch: RaisedEvent = {
      setting: this,
      event,
      row,
      links: hearers ? hearing(links, event, hearers, (notice) => this.host.notice(notice)) : links,
      origin,
      root,
      cause: options.cause,
      method,
      stageOf: options.stageOf,
      needsGrantToHear: options.needsGrantToHear ?? (method !== undefined && needsGrant(row, method)),
      trace,
      authorship: options.authorship,
      audience: options.audience,
      aliases:
        method && methodRow(method)?.namesTool
          ? this.#toolNames.find((names) => names.includes(input.tool as string))
          : options.aliases,
      matchesArrayItems: this.profile.matchesArrayItems,
      core: options.core ?? this.#coreOf(event),
    }
    const previous = event === 'state.set' && method ? this.state.latest(input).value : undefined
    const whole = previous === undefined ? input : merged(input, { previous })
    const chainRun = new ChainRun(options.cancel ?? root.cancel, TOP, options.emit)
    const result = this.#guards?.run(dispatch, whole, chainRun, options.gate) ?? runChain(dispatch, 0, whole, chainRun)
    return trace ? this.#traced(result, trace, options) : result
  }

  /** Raises an event for the host. It resolves once the calls that nobody waited for, such as logs, have arrived. */
  raiseAsRoot(event: string, input: Fields, options: Omit<RaiseOptions, 'cancel'>): Promise<unknown> {
    const { root } = options
    return new Promise((resolve, reject) => {
      const finish =
        (settle: (outcome: unknown) => void) =>
        (outcome: unknown): unknown => {
          if (root.hasUnawaited && !root.cancel.reason) return root.drain().then(() => finish(settle)(outcome))
          root.end()
          return settle(outcome)
        }
      root.cancel.listen(finish(reject))
      this.raise(event, input, options).then(finish(resolve), finish(reject))
    })
  }

  close(): void {
    const reason = new ModError('SESSION_CLOSED', { message: 'the session has ended' })
    const plugins = this.#plugins
    this.install([])
    for (const { sandbox } of plugins) sandbox?.close(reason)
  }

  #nounRow(event: string): EventRow {
    return this.nouns.isStream(event) ? { ...NOUN_EVENT, chunk: z.unknown() } : NOUN_EVENT
  }

  #coreOf(event: string): EngineCore {
    const { nouns } = this
    return this.cores.get(event) ?? (eventRow(event) ? this.host.core : (...call): unknown => nouns.runMethod(...call))
  }

  #traced(result: Promise<unknown>, trace: Trace, { root, traces }: RaiseOptions): Promise<unknown> {
    const startedAt = performance.now()
    const send = (): void => this.host.trace(trace)
    if (traces) traces.push(trace)
    else if (!root.isOver) root.onEnd.push(send)
    const sendsAtEnd = !traces && root.isOver
    return result.finally(() => {
      trace.ms = performance.now() - startedAt
      if (sendsAtEnd) send()
    })
  }
}

/** Whether another plugin needs a grant to hear this call. */
function needsGrant(row: EventRow, method: string): boolean {
  return (row.grant !== undefined && !methodRow(method)?.needsNoGrant) || row.isPrivate === true
}
