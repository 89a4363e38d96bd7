import { Abandoned, type Cancel } from '../base/cancel.js'
import { ModError } from '../base/errors.js'
import type { Steps, TimeAndChance } from '../base/steps.js'
import { type Frame, HookFailure } from '../chain/frame.js'
import { OpenTable } from '../base/open-table.js'
import { Refusal } from '../contract/rows/row.js'
import { callBridge } from '../realm/bridges/bridges.js'
import { type Message, Realm, type RealmOwner } from '../realm/realm.js'
import type { Construction } from '../wire/drawing-messages.js'
import type { GuestQueries, GuestToWorker, WorkerQueries, WorkerToGuest } from '../wire/guest-messages.js'
import type { Services } from '../wire/protocol.js'
import type { StopCause } from '../realm/supervisor.js'
import { fromRealm, RemoteError } from '../wire/errors.js'
import type { Heartbeat } from '../wire/heartbeat.js'
import { type Emit, OP, type WireError } from '../base/ops.js'
import { type Incoming, Peer } from '../wire/peer.js'
import type { WorkerSetting } from '../wire/session-messages.js'
import type { LossCause, WaitRequest } from '../wire/session-messages.js'
import { guestMessages, guestQueries, guestReplies } from './guest-checks.js'
import type { Modules } from './modules.js'
import { Quota } from './quota.js'

export interface SandboxSetting extends WorkerSetting {
  heartbeat: Heartbeat
  /** Set for a session that is recorded or replayed, whose time and chance come from the host. */
  recorded?: { steps: Steps; wait(request: WaitRequest, cancel?: Cancel): Promise<void> }
}

/** Who a sandbox works for. */
export interface SandboxOwner {
  readonly name: string
  readonly slot: number
  /** In place of the system's clock and random numbers. */
  readonly timeAndChance?: TimeAndChance | undefined
  /** What its realm may ask. */
  readonly services: Partial<Services<GuestToWorker, Incoming>>
  /** Calls a constructor of another plugin, for an owner that draws. */
  construct?(construction: Construction): unknown
  mayRunJobs(): boolean
  /** Work between events was stopped. */
  onStopped(failure: HookFailure): void
  onLost(cause: LossCause, message: string): void
}

/** A realm with the bookkeeping around it: which frames are open, whose time runs, and how much it has asked for. */
export class Sandbox implements RealmOwner {
  owner: SandboxOwner
  jobsPerTurn: number | undefined
  readonly modules: Modules
  readonly #setting: SandboxSetting
  readonly #frames = new OpenTable<number, Frame>()
  readonly #quota: Quota
  readonly #peer: Peer<WorkerToGuest>
  #realm!: Realm
  #messageBytes = 0
  #open = { requests: 0, bytes: 0 }
  #onIdle: (() => void) | undefined

  readonly #queries: Services<GuestQueries, void> = {
    bridge: ([name, args]) => callBridge(name, args, this.owner.timeAndChance),
    budget: ([id]) => {
      const budget = this.#frames.get(id)?.budget
      return { ms: budget?.ms ?? 0, remainingMs: budget?.remainingMs ?? 0 }
    },
    trace: ([id]) => this.#frames.get(id)?.scope?.traceBeneath() ?? [],
    'ui.construct': ([construction]) => this.owner.construct?.(construction),
  }

  static async create(setting: SandboxSetting, modules: Modules, owner: SandboxOwner): Promise<Sandbox> {
    const sandbox = new Sandbox(setting, modules, owner)
    sandbox.#realm = await Realm.create(setting, sandbox)
    return sandbox
  }

  private constructor(setting: SandboxSetting, modules: Modules, owner: SandboxOwner) {
    this.#setting = setting
    this.modules = modules
    this.owner = owner
    this.#quota = new Quota(setting.limits)
    this.#peer = new Peer({
      post: (op, id, value) =>
        this.#realm.post(op, id, op === OP.reject ? { ...(value as WireError), details: undefined } : value),
      serve: (name, payload, request) => this.#serve(guestMessages.name(name), payload, request),
      revive: fromRealm,
    })
  }

  /** Whether its realm has code to run. */
  get isBusy(): boolean {
    return this.#realm.isScheduled
  }

  /** The open frame that the guest means by `id`. */
  frame(id: number): Frame | undefined {
    return this.#frames.get(id)
  }

  async ask<Name extends keyof WorkerToGuest>(
    name: Name,
    payload: WorkerToGuest[Name]['payload'],
    frame: Frame,
    emit?: Emit,
  ): Promise<WorkerToGuest[Name]['result']> {
    const { id, result } = this.#peer.request(name, payload, emit)
    this.#frames.set((frame.id = id), frame)
    frame.drop = (error): void => this.#peer.drop(id, error)
    frame.cancel.listen((reason) => (reason instanceof Abandoned ? this.#peer.cancel(id) : this.#peer.drop(id, reason)))
    try {
      return guestReplies.check(name, await result)
    } finally {
      this.#frames.delete(id)
      frame.budget.end()
      const root = frame.dispatch?.root
      if (root) root.timeInModsMs += frame.budget.spentMs
      if (root?.callId !== undefined && root.remainingMs(0) <= 0) root.expire(this.owner.name)
      if (this.#frames.size === 0) this.#onIdle?.()
    }
  }

  /** Asks from inside another realm's slice, and gets the answer at once. */
  askNow<Name extends keyof WorkerQueries>(name: Name, payload: WorkerQueries[Name]['payload']): unknown {
    const reply = this.#realm.ask(name, payload) as { value: unknown } | { error: WireError }
    if ('error' in reply) throw new RemoteError(reply.error)
    return reply.value
  }

  tell<Name extends keyof WorkerToGuest>(name: Name, payload: WorkerToGuest[Name]['payload']): void {
    this.#peer.notify(name, payload)
  }

  /** Resolves when the realm has been given all that is on its way to it. */
  delivered(): Promise<void> | undefined {
    return this.#realm.delivered()
  }

  /** Counts the request that is being served while `work` lasts. What it holds lies outside the realm's cap. */
  async counted<Result>(work: () => Promise<Result>): Promise<Result> {
    const { openRequests, memoryBytes } = this.#setting.limits
    const open = this.#open
    const bytes = this.#messageBytes
    if (open.requests >= openRequests)
      throw new Refusal(`more requests are open than limits.openRequests (${openRequests})`)
    if (open.bytes > memoryBytes)
      throw new Refusal(`the open requests hold more than limits.memoryBytes (${memoryBytes})`)
    open.requests += 1
    open.bytes += bytes
    try {
      return await work()
    } finally {
      open.requests -= 1
      open.bytes -= bytes
    }
  }

  close(reason: Error): void {
    this.#realm.drop()
    this.#peer.fail(reason)
  }

  /** Lets the hooks that are in flight finish first. */
  closeWhenIdle(reason: Error): void {
    this.#onIdle = (): void => this.close(reason)
    if (this.#frames.size === 0) this.#onIdle()
  }

  receive({ op, id, value, bytes }: Message): void {
    this.#messageBytes = bytes
    try {
      this.#peer.receive(op, id, value)
    } catch {
      this.lost('crash', 'it sent a malformed message')
    }
  }

  query(name: string, args: unknown[]): unknown {
    return this.#answer(guestQueries.name(name), args)
  }

  resolveImport(importer: string, specifier: string): string {
    return this.modules.resolve(importer, specifier)
  }

  moduleSource(name: string): string {
    return this.modules.source(name)
  }

  mayRunJobs(): boolean {
    return this.#frames.size > 0 || this.owner.mayRunJobs()
  }

  beat(isRunning: boolean): void {
    this.#setting.heartbeat.beat(this.owner.slot, isRunning)
  }

  charge(id: number, ms: number): number {
    const frame = this.#frames.get(id)
    if (!frame) return this.#quota.spend(ms)
    frame.budget.charge(ms)
    const root = frame.dispatch?.root
    if (!root) return frame.budget.remainingMs
    if (this.#setting.heartbeat.isAborted(root.callId)) return 0
    return Math.min(frame.budget.remainingMs, root.remainingMs(frame.budget.spentMs))
  }

  stopped(id: number, cause: StopCause): void {
    const frame = this.#frames.get(id)
    const root = frame?.dispatch?.root
    if (root && this.#setting.heartbeat.isAborted(root.callId)) {
      root.cancel.cancel(new ModError('ABORTED', { message: 'the call was aborted' }))
    } else if (root && root.remainingMs(frame!.budget.spentMs) <= 0) root.expire(this.owner.name)

    if (frame && cause === 'timeout') return frame.expire()
    const failure = this.#failureOf(cause)
    if (frame) frame.fail(failure)
    // A frame can be ended, but timers would start the same work again.
    else if (cause === 'timeout' && this.#setting.profile.worksBetweenEvents) this.lost('timeout', failure.message)
    else this.owner.onStopped(failure)
  }

  lost(cause: LossCause, message: string): void {
    this.owner.onLost(cause, message)
    this.close(realmLost(this.owner.name, cause, message))
  }

  #serve<Name extends keyof GuestToWorker>(name: Name, payload: unknown, request: Incoming): unknown {
    const service: Services<GuestToWorker, Incoming>[Name] | undefined = this.owner.services[name]
    if (!service) throw new Refusal(`there is no service "${name}"`)
    return service(guestMessages.check(name, payload), request)
  }

  #answer<Name extends keyof GuestQueries>(name: Name, args: unknown[]): unknown {
    return this.#queries[name](guestQueries.check(name, args))
  }

  #failureOf(cause: StopCause): HookFailure {
    const { backgroundCpuMs, sliceMs, memoryBytes, queuedMessages } = this.#setting.limits
    const failures: Record<StopCause, ConstructorParameters<typeof HookFailure>> = {
      timeout: ['timeout', `its work between events used up limits.backgroundCpuMs (${backgroundCpuMs} ms)`],
      slice: ['timeout', `its code ran without a pause past limits.sliceMs (${sliceMs} ms)`],
      memory: ['memory', `it ran out of memory, limits.memoryBytes (${memoryBytes})`],
      limit: [
        'limit',
        `it made more requests at once than limits.queuedMessages (${queuedMessages}) or its memory allow`,
      ],
    }
    return new HookFailure(...failures[cause])
  }
}

export function realmLost(plugin: string, cause: LossCause, message: string): ModError {
  const failure = new HookFailure(cause === 'stall' ? 'timeout' : cause, message)
  return new ModError('REALM_LOST', { plugin, message: `its realm was discarded: ${message}`, cause: failure })
}
