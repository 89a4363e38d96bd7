import { timerMs } from '../base/timers.js'
import type { Frame, HookFailure, NextRequest } from '../chain/frame.js'
import type { IndexedRegistration, Link } from '../chain/link.js'
import { RootCall } from '../chain/root-call.js'
import type { Registration } from '../contract/matcher.js'
import { selects } from '../contract/patterns.js'
import type { Failure } from '../contract/reports.js'
import { type Origin, Refusal, type Tier } from '../contract/rows/row.js'
import { eventRow, NOUN_EVENT } from '../contract/table.js'
import type { LossCause } from '../wire/session-messages.js'
import { RemoteError, toWireError } from '../wire/errors.js'
import type { CallRequest, Identity } from '../wire/guest-messages.js'
import { type Emit, OP, type WireError } from '../base/ops.js'
import type { Incoming } from '../wire/peer.js'
import type { PluginSource } from '../wire/session-messages.js'
import { admitsLine, callMethod, reportDropped } from './calls.js'
import type { Engine } from './engine.js'
import { realmLost, type Sandbox, type SandboxOwner } from './sandbox.js'

/** Work between events shares the limits of one call for this long. */
const BACKGROUND_ROOT_MS = 1000

export type PlacedRegistration = Registration & { stack?: string | undefined }

/** A loaded mod: a link of the chain on one side, and on the other the server of what its realm asks. */
export class LoadedMod implements Link, SandboxOwner {
  readonly source: PluginSource
  readonly engine: Engine
  readonly name: string
  readonly tier: Tier
  readonly slot: number
  readonly failClosed: boolean
  readonly origin: Origin
  /** Absent for a plugin that was unloaded. */
  sandbox: Sandbox | undefined
  successor: LoadedMod | undefined
  isLoading = false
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
    this.origin = { plugin: source.name, tier: source.tier, pluginId: source.id }
    this.registrations = source.tombstone ?? []
  }

  get identity(): Identity {
    const { profile, limits } = this.engine
    const { worksBetweenEvents, tiers, matchesArrayItems } = profile
    const { registrations, payloadDepth, catchMs } = limits
    const rules = { worksBetweenEvents, tiers, matchesArrayItems, registrations, payloadDepth, catchMs }
    return { name: this.name, root: this.source.root, tier: this.tier, rules }
  }

  get registrations(): readonly PlacedRegistration[] {
    return this.#registrations
  }

  set registrations(registrations: readonly PlacedRegistration[]) {
    this.#registrations = registrations.slice(0, this.engine.limits.registrations)
    this.#hooksByEvent.clear()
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
    // What remains of an unloaded plugin only refuses, and most events cannot be refused.
    if (this.source.tombstone && !(eventRow(event) ?? NOUN_EVENT).refuse) return []
    hooks = this.#registrations.flatMap((hook, index) =>
      selects(hook.pattern, event, this.tier) ? [{ ...hook, index }] : [],
    )
    this.#hooksByEvent.set(event, hooks)
    return hooks
  }

  ask<Result>(name: string, payload: unknown, frame: Frame, emit?: Emit): Promise<Result> {
    if (this.sandbox) return this.sandbox.ask(name, payload, frame, emit)
    frame.budget.end()
    return Promise.reject(realmLost(this.name, 'crash', 'it was unloaded after repeated crashes'))
  }

  tell(name: string, payload: unknown): void {
    this.sandbox?.tell(name, payload)
  }

  locate(error: unknown): Pick<Failure, 'at' | 'stack'> {
    return (error instanceof RemoteError && this.sandbox?.modules.locate(error.remoteStack)) || {}
  }

  serve(name: string, payload: never, request: Incoming): unknown {
    const service = SERVICES.get(name) ?? this.engine.services.get(name)
    if (!service) throw new Refusal(`there is no service "${name}"`)
    return service(this, payload, request)
  }

  query(name: string, args: unknown[]): unknown {
    const answer = this.engine.queries.get(name)
    if (!answer) throw new Refusal(`there is no query "${name}"`)
    return answer(this, args)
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

export type Service = (plugin: LoadedMod, payload: never, request: Incoming) => unknown

const SERVICES = new Map<string, Service>(
  Object.entries({
    next({ sandbox, name }: LoadedMod, payload: NextRequest & { frame: number }, request: Incoming): Promise<unknown> {
      const frame = sandbox!.frame(payload.frame)
      const scope = frame?.scope
      if (!scope) throw new Refusal(`${name}: next() after it settled`)
      return sandbox!.counted(() => scope.next(payload, frame, request.emit))
    },

    /** The hook ended in `return next(e)`, so what comes of that is its answer. */
    forward({ sandbox }: LoadedMod, payload: NextRequest & { frame: number }): void {
      const frame = sandbox!.frame(payload.frame)
      frame?.scope?.next(payload, frame, undefined).then(
        (answer) => sandbox!.receive([OP.resolve, frame.id, { answer }]),
        (error: unknown) => sandbox!.receive([OP.reject, frame.id, toWireError(error)]),
      )
    },

    call: (plugin: LoadedMod, payload: CallRequest, request: Incoming): unknown => callMethod(plugin, payload, request),

    dropped: (plugin: LoadedMod, { method, message }: Record<string, string>): void =>
      reportDropped(plugin, method!, message),

    timer: ({ sandbox }: LoadedMod, ms: number, { cancel }: Incoming): Promise<void> =>
      sandbox!.counted(
        () =>
          new Promise<void>((resolve, reject) => {
            const timer = setTimeout(resolve, timerMs(ms))
            cancel.listen((reason) => {
              clearTimeout(timer)
              reject(reason)
            })
          }),
      ),

    /** Stays open until the guest withdraws it. */
    holdOpen({ sandbox, engine }: LoadedMod, _: undefined, { cancel }: Incoming): Promise<unknown> {
      const held = sandbox!
        .counted(() => new Promise((resolve) => cancel.listen(resolve)))
        .finally(() => engine.unfinished.delete(held))
      engine.unfinished.add(held)
      return held
    },

    console(plugin: LoadedMod, { frame, text }: { frame: number; text: string }): void {
      const root = plugin.sandbox!.frame(frame)?.dispatch?.root ?? plugin.backgroundRoot
      if (admitsLine(plugin, root, text)) plugin.engine.host.console({ plugin: plugin.name, text, to: 'debug' })
    },

    uncaught(plugin: LoadedMod, { source, error }: { source: string; error: WireError }): void {
      // QuickJS leaves a promise of its own unhandled when a module throws, and the load reports that already.
      if (plugin.isLoading) return
      const thrown = new RemoteError(error)
      const message = plugin.engine.excerpt(`${source}: ${thrown.message}`)
      if (!admitsLine(plugin, plugin.backgroundRoot, message)) return
      plugin.engine.report({ plugin: plugin.name, kind: 'throw', message, ...plugin.locate(thrown) }, thrown)
    },

    registrations(plugin: LoadedMod, registrations: PlacedRegistration[]): void {
      plugin.registrations = registrations
      plugin.engine.host.hooksChanged()
    },

    unregister: ({ engine, name: plugin }: LoadedMod, { kind, name }: Record<string, string>): unknown =>
      engine.host.unregister(plugin, String(kind), String(name)),
  }),
)
