import type { TimeAndChance } from '../base/steps.js'
import type { Frame, HookFailure } from '../chain/frame.js'
import type { IndexedRegistration, Link } from '../chain/link.js'
import { RootCall } from '../chain/root-call.js'
import type { Registration } from '../contract/matcher.js'
import { selects } from '../contract/patterns.js'
import type { Failure } from '../contract/reports.js'
import type { Origin, Tier } from '../contract/rows/row.js'
import { EVENT_NAMES, eventRow, NOUN_EVENT } from '../contract/table.js'
import { GUARD_RULES } from '../guards/rules.js'
import type { Construction } from '../wire/drawing-messages.js'
import type { Identity, PlacedRegistration, WorkerToGuest } from '../wire/guest-messages.js'
import type { LossCause } from '../wire/session-messages.js'
import { RemoteError } from '../wire/errors.js'
import type { Emit } from '../base/ops.js'
import type { PluginSource } from '../wire/session-messages.js'
import type { Engine } from './engine.js'
import { modServices } from './mod-services.js'
import { realmLost, type Sandbox, type SandboxOwner } from './sandbox.js'
import type { Pins } from '../contract/pins.js'
import type { Profile } from '../contract/profiles.js'

/** `RegExp.$1`, `RegExp.lastMatch` and their kin, in compiled code. */
const LAST_MATCH = /\bRegExp\s*(\[|\??\.\s*(\$|last|input|left|right))|=\s*RegExp;/

/** Work between events shares the limits of one call for this long. */
const BACKGROUND_ROOT_MS = 1000

/** A loaded mod: a link of the chain on one side, and on the other the server of what its realm asks. */
export class LoadedMod implements Link, SandboxOwner {
  readonly source: PluginSource
  readonly engine: Engine
  readonly name: string
  readonly tier: Tier
  readonly slot: number
  readonly failClosed: boolean
  readonly mayApprove: boolean
  readonly origin: Origin
  readonly timeAndChance: TimeAndChance | undefined
  readonly services: SandboxOwner['services'] = modServices(this)
  /** Absent for a guard that is out of service. */
  sandbox: Sandbox | undefined
  successor: LoadedMod | undefined
  isLoading = false
  #isOutOfService: boolean
  #hasStarted = false
  #registrations: PlacedRegistration[] = []
  readonly #hooksByEvent = new Map<string, IndexedRegistration[]>()
  #background: { root: RootCall; until: number } | undefined

  constructor(engine: Engine, source: PluginSource) {
    this.engine = engine
    this.source = source
    this.name = source.name
    this.tier = source.tier
    this.slot = source.slot
    this.failClosed = source.failClosed
    this.mayApprove = source.mayApprove ?? false
    this.#isOutOfService = source.tombstone !== undefined
    this.origin = { plugin: source.name, tier: source.tier, pluginId: source.id }
    this.timeAndChance = engine.setting.recorded?.steps.of(source.name)
    this.registrations = source.tombstone ?? []
  }

  get identity(): Identity {
    const { profile, limits } = this.engine
    const { worksBetweenEvents, tiers, matchesArrayItems } = profile
    const { registrations, payloadDepth, catchMs } = limits
    const pins = profile.pinsWithinPlugin ? pinsOf(profile) : undefined
    const rules = { worksBetweenEvents, tiers, matchesArrayItems, registrations, payloadDepth, catchMs, pins }
    const { root, graph } = this.source
    const readsLastMatch = Object.values(graph.modules).some(({ code }) => LAST_MATCH.test(code))
    return { name: this.name, isGuard: this.failClosed, root, tier: this.tier, rules, readsLastMatch }
  }

  get registrations(): readonly PlacedRegistration[] {
    return this.#registrations
  }

  set registrations(registrations: readonly PlacedRegistration[]) {
    this.#registrations = registrations.slice(0, this.engine.limits.registrations)
    this.#hooksByEvent.clear()
  }

  get isOutOfService(): boolean {
    return this.#isOutOfService
  }

  /** The hooks that the host must send events for. A guard may add some in `session.start`. */
  get announcedHooks(): Registration[] {
    const hooks = [...this.#registrations, ...(this.#isStarting ? this.source.graph.footprint.hooks : [])]
    return hooks.map(({ pattern, matcher, hasCatch }) => ({ pattern, matcher, hasCatch }))
  }

  get #isStarting(): boolean {
    return this.failClosed && !this.#hasStarted && this.hooksOn('session.start').length > 0
  }

  isStartingFor(event: string): boolean {
    return this.#isStarting && this.announcedHooks.some(({ pattern }) => selects(pattern, event, this.tier))
  }

  endStart(hasFailed: boolean): void {
    if (hasFailed) this.takeOutOfService()
    else if (!this.#isStarting) return
    this.#hasStarted = true
    this.engine.host.hooksChanged()
  }

  /** Leaves of a guard only what it hooks, so that those events are refused. */
  takeOutOfService(): void {
    const hooks = this.announcedHooks
    this.#isOutOfService = true
    this.registrations = hooks.map((hook) => ({ ...hook, hasCatch: false }))
    this.sandbox?.close(realmLost(this.name, 'crash', 'it is out of service'))
    this.sandbox = undefined
  }

  get backgroundRoot(): RootCall {
    const now = performance.now()
    if (!this.#background || now > this.#background.until) {
      this.#background = {
        root: new RootCall(this.engine.limits, { isTraced: this.engine.isTracing }),
        until: now + BACKGROUND_ROOT_MS,
      }
      this.#background.root.end()
    }
    return this.#background.root
  }

  hooksOn(event: string): readonly IndexedRegistration[] {
    let hooks = this.#hooksByEvent.get(event)
    if (hooks) return hooks
    // A guard that is out of service only refuses, and most events cannot be refused.
    if (this.#isOutOfService && !(eventRow(event) ?? NOUN_EVENT).refuse && !GUARD_RULES.has(event)) return []
    hooks = this.#registrations.flatMap((hook, index) =>
      selects(hook.pattern, event, this.tier) ? [{ ...hook, index }] : [],
    )
    this.#hooksByEvent.set(event, hooks)
    return hooks
  }

  ask<Name extends keyof WorkerToGuest>(
    name: Name,
    payload: WorkerToGuest[Name]['payload'],
    frame: Frame,
    emit?: Emit,
  ): Promise<WorkerToGuest[Name]['result']> {
    if (this.sandbox) return this.sandbox.ask(name, payload, frame, emit)
    frame.budget.end()
    return Promise.reject(realmLost(this.name, 'crash', 'it is out of service'))
  }

  tell<Name extends keyof WorkerToGuest>(name: Name, payload: WorkerToGuest[Name]['payload']): void {
    this.sandbox?.tell(name, payload)
  }

  locate(error: unknown): Pick<Failure, 'at' | 'stack'> {
    return (error instanceof RemoteError && this.sandbox?.modules.locate(error.remoteStack)) || {}
  }

  construct(construction: Construction): unknown {
    return this.engine.drawn.construct(construction)
  }

  mayRunJobs(): boolean {
    return this.engine.profile.worksBetweenEvents
  }

  onStopped({ kind, message }: HookFailure): void {
    this.engine.report({ plugin: this.name, kind, message })
  }

  onLost(cause: LossCause, message: string): void {
    // One that is still loading fails its load, and one that has been replaced is missed by nobody.
    if (this.engine.plugins.includes(this)) this.engine.host.lost({ plugin: this.name, cause, message })
  }
}

function pinsOf({ events = EVENT_NAMES, alsoPinned }: Profile): Record<string, Pins> {
  return Object.fromEntries(
    events.map((event) => {
      const { pinned = [], demanded } = eventRow(event) ?? {}
      return [event, { pinned, demanded, alsoPinned: alsoPinned[event] }]
    }),
  )
}
