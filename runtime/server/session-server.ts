import type { Cancel } from '../base/cancel.js'
import { merged } from '../base/data.js'
import { messageOf, ModError } from '../base/errors.js'
import { Steps } from '../base/steps.js'
import type { ChainRun } from '../chain/chain-run.js'
import type { RaisedEvent } from '../chain/link.js'
import { OpenTable } from '../base/open-table.js'
import { RootCall } from '../chain/root-call.js'
import { Semaphore } from '../base/semaphore.js'
import { ENGINE_ORIGIN, type Fields, Refusal } from '../contract/rows/row.js'
import type { DrawingServer } from '../drawing/server.js'
import { Engine, type EngineCore, type EngineHost, type RaiseOptions } from '../engine/engine.js'
import type { GateLine } from '../guards/guards.js'
import type { Incoming } from '../wire/peer.js'
import { loadPlugins } from '../engine/loading.js'
import type { SandboxSetting } from '../engine/sandbox.js'
import { PortPeer } from '../wire/port-peer.js'
import type { Branch } from '../wire/trunk.js'
import type {
  ChangeRequest,
  CoreRequest,
  DispatchReply,
  DispatchRequest,
  HookSummary,
  HostToWorker,
  LoadReport,
  SavedState,
  OpenRequest,
  WaitRequest,
  WorkerToHost,
} from '../wire/session-messages.js'
import { inputForHost, resultForHost } from './model-text.js'
import { packStored, unpackStored } from '../wire/stored-values.js'
import { weightOf } from '../wire/format.js'
import { ValueLimit } from './value-limit.js'

interface OpenCore {
  dispatch: RaisedEvent
  input: Fields
}

/** The worker's end of one session: it serves the host's requests, and asks the host for cores. */
export class SessionServer {
  readonly peer: PortPeer<WorkerToHost, HostToWorker>
  readonly #setting: SandboxSetting
  readonly #openCores = new OpenTable<number, OpenCore>()
  readonly #values: ValueLimit
  #engine!: Engine
  #drawings: Promise<DrawingServer> | undefined
  #lastCoreId = 0

  constructor(setting: SandboxSetting, branch: Branch) {
    this.#setting = setting
    this.#values = new ValueLimit(setting.limits.payloadValues)
    this.peer = new PortPeer<WorkerToHost, HostToWorker>(branch, {
      limitsOf: (op, name, value) => this.#values.limitsOf(op, name, value),
      topicOf: (name, payload) => (name === 'state' ? (payload as SavedState)[0] : name === 'hooks' ? name : undefined),
      digested: () => Promise.all(this.#engine?.plugins.map(({ sandbox }) => sandbox?.delivered()) ?? []),
      services: {
        open: (request) => this.#open(request),
        load: (change) => this.#load(change),
        dispatch: (request, incoming) => this.#dispatch(request, incoming),
        finish: async () => void (await Promise.allSettled(this.#engine.unfinished)),
        drawing: async (request) => (await this.#loadDrawings()).serve(request),
        resetState: () => this.#engine.state.clear(),
        tracing: (isOn) => void (this.#engine.isTracing = isOn),
        step: (step) => void (this.#engine.setting.recorded!.steps.current = step),
        settle: () => this.#settle(),
      },
    })
  }

  close(): void {
    void this.#drawings?.then((drawings) => drawings.close())
    this.#engine?.close()
  }

  #open(request: OpenRequest): void {
    const { steps } = request
    const wait = (asked: WaitRequest, cancel?: Cancel): Promise<void> => {
      const { id, result } = this.peer.request('wait', asked)
      cancel?.listen(() => this.peer.cancel(id))
      return result
    }
    const setting = steps
      ? { ...this.#setting, recorded: { steps: new Steps(steps.seed, steps.current), wait } }
      : this.#setting
    this.#engine = new Engine(setting, request, this.#engineHost())
  }

  async #settle(): Promise<void> {
    do await new Promise(setImmediate)
    while (this.#engine.plugins.some(({ sandbox }) => sandbox?.isBusy))
  }

  #loadDrawings(): Promise<DrawingServer> {
    return (this.#drawings ??= import('../drawing/server.js').then(
      ({ DrawingServer }) => new DrawingServer(this.#engine, (update) => this.peer.notify('view', update)),
    ))
  }

  #engineHost(): EngineHost {
    const peer = this.peer
    return {
      core: (input, chainRun, dispatch) => this.#coreForMod(input, chainRun, dispatch),
      render: async (input, options) => (await this.#loadDrawings()).raise(input, options),
      // Who may hear a store does not depend on what is stored.
      holds: (plugin, event, input) =>
        peer.request('holds', { plugin, event, input: event.startsWith('store.') ? {} : input }).result,
      report: (failure) => peer.notify('failure', failure),
      notice: (notice) => peer.notify('notice', notice),
      console: (log) => peer.notify('console', log),
      trace: (trace) => peer.notify('trace', trace),
      hooksChanged: () => this.#announceHooks(),
      stateWritten: (saved) => peer.notify('state', saved),
      unregister: (what) => peer.request('unregister', what).result,
      lost: (report) => peer.notify('lost', report),
    }
  }

  #announceHooks(): void {
    const summary: HookSummary = this.#engine.plugins.map(({ name, tier, failClosed, announcedHooks }) => ({
      plugin: name,
      tier,
      isGuard: failClosed,
      registrations: announcedHooks,
    }))
    this.peer.notify('hooks', summary)
  }

  async #load({ replaces, sources, mustAdmit }: ChangeRequest): Promise<LoadReport> {
    const engine = this.#engine
    const replaced = engine.plugins.filter(({ name }) => replaces.includes(name))
    const kept = engine.plugins.filter((plugin) => !replaced.includes(plugin))
    const { plugins, refused } = await loadPlugins(engine, sources, kept, mustAdmit)
    engine.install(plugins)
    for (const old of replaced) {
      old.successor = plugins.find(({ name }) => name === old.name)
      old.sandbox?.closeWhenIdle(new ModError('RELOADED', { plugin: old.name, message: 'it was reloaded' }))
    }
    this.#announceHooks()
    return { refused }
  }

  async #dispatch(request: DispatchRequest, { cancel, emit }: Incoming): Promise<DispatchReply> {
    const engine = this.#engine
    const { event, input, callId, only, aliases, hearers } = request
    // The input of a stage may be a mod's own rewrite.
    const ofMods = request.parent === undefined ? 0 : this.peer.line.lastReceived.values
    this.#values.allow(this.peer.line.lastReceived.values - ofMods)
    const core: EngineCore = (reached, chainRun, dispatch) =>
      this.#askHost(reached, chainRun, dispatch, ofMods, {
        coreId: ++this.#lastCoreId,
        event,
        callId,
        input: reached === input ? undefined : inputForHost(event, reached),
      })
    const authorship: RaisedEvent['authorship'] = request.wantsAuthor ? {} : undefined
    const parent = request.parent === undefined ? undefined : this.#openCores.get(request.parent)
    // Such a stage would start afresh, and nothing would record who heard its output.
    if (engine.hasGuards && request.parent !== undefined && !parent)
      throw new ModError('ABORTED', { message: 'the attempt was given up' })
    const gate = engine.hasGuards ? this.#gateLine(request, parent) : undefined
    const options = { emit, core, aliases, authorship, gate, hearers }

    let result: Promise<unknown>
    if (parent) result = this.#raiseStage(parent, event, input, { cancel, ...options })
    else {
      const root = new RootCall(engine.limits, request)
      const links = only && engine.plugins.filter(({ name }) => only.includes(name))
      cancel.listen(() => root.cancel.cancel(new ModError('ABORTED', { message: 'the call was aborted' })))
      result = engine.raiseAsRoot(event, input, { root, links, ...options })
    }
    const reply = { result: resultForHost(event, await result), author: authorship?.plugin, guards: gate?.report }
    return event === 'ui.render' ? { ...reply, isTree: true } : reply
  }

  /** A stage shares the limits, the origin and the trace of the event whose core raised it. */
  #raiseStage(
    parent: OpenCore,
    event: string,
    input: Fields,
    options: Omit<RaiseOptions, 'root'> & { cancel: Cancel },
  ): Promise<unknown> {
    const { root, origin, cause, needsGrantToHear, trace } = parent.dispatch
    const stageOf = parent.dispatch.stageOf ?? { event: parent.dispatch.event, input: parent.input }
    const abort = (reason: Error): void => options.cancel.cancel(reason)
    root.cancel.listen(abort)
    return this.#engine
      .raise(event, input, merged(options, { root, origin, cause, needsGrantToHear, stageOf, traces: trace?.stages }))
      .finally(() => root.cancel.unlisten(abort))
  }

  #gateLine({ callId, isReviewed }: DispatchRequest, parent: OpenCore | undefined): GateLine {
    const review: GateLine['review'] = (asked) => this.peer.request('review', { ...asked, callId }).result
    return { review: isReviewed ? review : undefined, parent: parent?.dispatch, report: {} }
  }

  async #coreForMod(input: Fields, chainRun: ChainRun, dispatch: RaisedEvent): Promise<unknown> {
    const { plugin } = dispatch.origin
    try {
      const answer = await this.#askHost(input, chainRun, dispatch, Infinity, {
        coreId: ++this.#lastCoreId,
        event: dispatch.event,
        input: packStored(dispatch.event, inputForHost(dispatch.event, input)),
        method: dispatch.method,
        rootId: dispatch.root.callId,
      })
      return dispatch.event === 'store.get' ? unpackStored(answer as Fields) : answer
    } catch (error) {
      throw new Refusal(
        `${plugin}: ${error instanceof ModError && error.plugin === plugin ? error.reason : messageOf(error)}`,
      )
    }
  }

  /** `ofMods` is how many values of the answer may be a mod's own, besides those of the request. */
  #askHost(
    input: Fields,
    chainRun: ChainRun,
    dispatch: RaisedEvent,
    ofMods: number,
    request: CoreRequest,
  ): Promise<unknown> {
    const ask = async (): Promise<unknown> => {
      const { coreId } = request
      if (dispatch.origin !== ENGINE_ORIGIN)
        Object.assign(request, { origin: dispatch.origin, listeners: chainRun.lineage.listeners })
      const { lastSent, lastReceived } = this.peer.line
      const isKept = dispatch.row.queue === 'attempts' && request.callId !== undefined
      if (isKept) this.#demandRoomForAttempt(dispatch.root)
      const { id, result } = this.peer.request('core', request, chainRun.emit)
      const sentValues = lastSent.values
      if (isKept) dispatch.root.attemptBytes += weightOf(lastSent)
      const abort = (): void => this.peer.cancel(id)
      this.#openCores.set(coreId, { dispatch, input })
      chainRun.cancel.listen(abort)
      try {
        const answer = await result
        this.#values.allow(lastReceived.values - sentValues - ofMods)
        if (isKept) dispatch.root.attemptBytes += weightOf(lastReceived)
        return answer
      } finally {
        chainRun.cancel.unlisten(abort)
        this.#openCores.delete(coreId)
      }
    }
    // Stages and what their hooks call must not queue behind the tool attempts that wait for them.
    if (dispatch.row.queue === 'attempts') return this.#attemptsOf(dispatch).run(ask, chainRun.cancel)
    if (dispatch.stageOf || dispatch.row.queue === 'none') return ask()
    return dispatch.root.hostOperations.run(ask, chainRun.cancel)
  }

  #demandRoomForAttempt({ attemptBytes }: RootCall): void {
    const { memoryBytes } = this.#setting.limits
    if (attemptBytes <= memoryBytes / 2) return
    const message = `the arguments and results of one call's attempts fill half of limits.memoryBytes (${memoryBytes})`
    throw new ModError('TOO_MANY_ATTEMPTS', { message })
  }

  #attemptsOf(dispatch: RaisedEvent): Semaphore {
    const { profile, limits } = this.#setting
    if (++dispatch.root.toolAttempts > limits.toolAttempts) {
      const message = `one call ran its tool more often than limits.toolAttempts (${limits.toolAttempts})`
      throw new ModError('TOO_MANY_ATTEMPTS', { message })
    }
    return (dispatch.attempts ??= new Semaphore(profile.serialisesTools ? 1 : limits.pendingHostOperations))
  }
}
