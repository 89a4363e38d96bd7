import { Cancel } from '../../runtime/base/cancel.js'
import { merged } from '../../runtime/base/data.js'
import { ModError, withCoreRan } from '../../runtime/base/errors.js'
import type { Step } from '../../runtime/base/steps.js'
import { ENGINE_ORIGIN, type Fields, type SessionFacts } from '../../runtime/contract/rows/row.js'
import { eventRow } from '../../runtime/contract/table.js'
import type { ViewUpdate } from '../../runtime/wire/drawing-messages.js'
import type { Incoming } from '../../runtime/wire/peer.js'
import type { Services } from '../../runtime/wire/protocol.js'
import type { HostToWorker, LossReport, WorkerSetting, WorkerToHost } from '../../runtime/wire/session-messages.js'
import type { ToolAliases } from '../base/aliases.js'
import { aborted, type Dispatch } from '../base/calls.js'
import type { SteppedWorker, Tape } from '../base/tape.js'
import { untilAborted } from '../base/waiting.js'
import { WorkerConnection, type WorkerLoss } from '../pool/connection.js'
import type { WorkerPool } from '../pool/worker-pool.js'
import type { Answers } from './answers.js'
import { LazyContext } from './call-context.js'
import { HookIndex } from './hook-index.js'
import { OpenCalls, type RouteOptions, type SessionConnection } from './open-calls.js'
import type { Reporter } from './reporter.js'
import type { SessionState } from './state.js'
import { waitOnTape } from './taping.js'

export interface WorkerSessionSetup {
  pool: WorkerPool
  setting: WorkerSetting
  facts: SessionFacts
  toolAliases: ToolAliases | undefined
  state: SessionState
  reporter: Reporter
  answers: Answers
  tape: Tape | undefined
}

interface LossListeners {
  realm(report: LossReport): void
  /** Returns the error with which the calls in flight fail. */
  worker(loss: WorkerLoss): Error
}

/** The way from the host's thread to a session's mods, and back. A session without mods never connects. */
export class WorkerSession implements SteppedWorker {
  hooks = new HookIndex()
  onLoss!: LossListeners
  onView: ((update: ViewUpdate) => void) | undefined
  readonly #setup: WorkerSessionSetup
  readonly #calls: OpenCalls
  readonly #services: Services<WorkerToHost, Incoming>
  /** The worker's `$.state`, which a new worker starts from. */
  readonly #modState = new Map<string, string>()
  #connection: SessionConnection | undefined
  #isShared: boolean

  constructor(setup: WorkerSessionSetup) {
    const { reporter, answers } = setup
    this.#setup = setup
    this.#isShared = setup.setting.isShared
    this.#calls = new OpenCalls({
      stage: (parent) => this.#stagesOf(parent),
      answer: (request, context, incoming) => answers.answerMod(request, context, incoming),
    })
    this.#services = {
      core: (request, incoming) => this.#calls.runCore(request, incoming),
      review: (request) => this.#calls.review(request),
      holds: ({ plugin, event, input }) => answers.holds(plugin, event, input),
      unregister: ({ plugin, kind, name }) => answers.unregister(plugin, kind, name),
      wait: (request, { cancel }) => waitOnTape(setup.tape!, request, cancel.signal),
      failure: (failure) => reporter.emit('failure', failure),
      notice: (notice) => reporter.emit('notice', notice),
      console: (log) => answers.log(log),
      trace: (trace) => reporter.emit('trace', trace),
      hooks: (summary) => void (this.hooks = new HookIndex(summary)),
      state: (saved) => void this.#modState.set(...saved),
      view: (update) => this.onView?.(update),
      lost: (report) => this.onLoss.realm(report),
    }
  }

  get hasMods(): boolean {
    return this.#connection !== undefined
  }

  get isShared(): boolean {
    return this.#isShared
  }

  /** Whether the mods need a new worker. */
  get isLost(): boolean {
    return this.#connection?.failure !== undefined
  }

  connect(): void {
    const { pool, setting, facts, toolAliases = {}, tape } = this.#setup
    this.#connection = new WorkerConnection(pool, {
      ...setting,
      isShared: this.#isShared,
      job: 'session',
      services: this.#services,
      onLost: (loss) => this.onLoss.worker(loss),
    })
    const toolNames = Object.entries(toolAliases).map((names) => names.flat())
    const steps = tape && { seed: tape.steps.seed, current: tape.steps.current }
    this.#connection.notify('open', { facts, toolNames, state: [...this.#modState], steps })
    this.announceTracing()
  }

  /** The next worker will be the session's own. */
  leaveSharedWorker(reason: Error): void {
    this.#isShared = false
    this.close(reason)
  }

  /** Fails the calls in flight with `reason`. */
  close(reason: Error): void {
    this.#connection?.close(reason)
  }

  request<Name extends keyof HostToWorker>(
    name: Name,
    payload: HostToWorker[Name]['payload'],
  ): Promise<HostToWorker[Name]['result']> {
    return this.#connection!.request(name, payload).result
  }

  /** Events that mods raise between the host's calls are traced too. */
  announceTracing(): void {
    this.#connection?.notify('tracing', this.#setup.reporter.has('trace'))
  }

  announce(step: Step): void {
    const connection = this.#connection
    if (!connection) return
    const { hasNews } = connection
    connection.notify('step', step)
    connection.hasNews = hasNews
  }

  async catchUp(): Promise<boolean> {
    const connection = this.#connection
    if (!connection || connection.failure) return false
    if (connection.backlog) return connection.backlog.then(() => true)
    if (!connection.hasNews) return false
    const { result } = connection.request('settle', undefined)
    connection.hasNews = false
    await result.catch(() => {})
    return true
  }

  resetState(): void {
    this.#modState.clear()
    this.#connection?.notify('resetState', undefined)
  }

  readonly dispatch = (event: string, input: Fields, options: RouteOptions): Promise<unknown> => {
    const { state, setting, reporter } = this.#setup
    const { parent, only, signal, aliases } = options
    // A stage belongs to a call that is under way, and `only` is how a recovery starts its plugins.
    if (state.phase === 'recovering' && parent === undefined && !only)
      return state.whenOpen(event, signal).then(() => this.dispatch(event, input, options))
    if (state.error) return Promise.reject(state.error)
    if (signal?.aborted) return Promise.reject(aborted(event, signal))
    const { profile, limits } = setting
    const connection = this.#connection
    const isTraced = reporter.has('trace')
    const rules = aliases ? { matchesArrayItems: profile.matchesArrayItems, aliases } : profile
    const hasEvent = profile.events?.includes(event) ?? true
    if (!connection || !hasEvent || !(isTraced || this.hooks.needsWorker(event, input, rules)))
      return this.#runCore(event, input, options)

    const isWalled = profile.rootCountsHostTime && !options.wall
    const routed = isWalled ? merged(options, { wall: { ms: limits.rootMs, limit: 'rootMs' } }) : options
    const answering = this.#calls.dispatch(connection, event, input, routed, isTraced)
    if (!this.hooks.hasGuards || parent !== undefined) return answering
    return answering.catch((error: unknown) => this.#refusalAfterLoss(error, event, input, options))
  }

  /** False if raising the event would only run its core. */
  mayBeHeard(event: string): boolean {
    const { state, reporter } = this.#setup
    return state.phase !== 'open' || reporter.has('trace') || this.hooks.hasGuards || this.hooks.on(event).length > 0
  }

  /** An empty chain, for the calls that mods must not see. */
  readonly withoutMods: Dispatch = async (_event, input, { core, signal }) => {
    this.#setup.state.demandOpen()
    const context = new LazyContext(signal ? { signal } : new Cancel(), ENGINE_ORIGIN, [], undefined, this.withoutMods)
    return core(input, context)
  }

  #stagesOf(parent: number): Dispatch {
    return (event, input, options) => this.dispatch(event, input, merged(options, { parent }))
  }

  /** A worker that is lost under an event takes its guards' answers with it. */
  #refusalAfterLoss(error: unknown, event: string, input: Fields, { onGuards }: RouteOptions): unknown {
    const isLoss = error instanceof ModError && (error.code === 'WORKER_LOST' || error.code === 'REALM_LOST')
    const plugin = this.hooks.guardOn(event)
    const row = eventRow(event)
    if (!isLoss || plugin === undefined || !row?.refuse) throw error
    this.#setup.reporter.emit('failure', { plugin, kind: 'crash', message: error.message, event, outcome: 'refused' })
    // Other plugins may have heard the output, and kept it in `$.state`.
    onGuards?.({ guardedBy: plugin })
    return row.refuse(`${plugin} failed (crash) and is set to fail closed`, input)
  }

  async #runCore(event: string, input: Fields, options: RouteOptions): Promise<unknown> {
    const { core, signal, emit, onAnswer, parent } = options
    const stages = parent === undefined ? this.dispatch : this.#stagesOf(parent)
    const context = new LazyContext(signal ? { signal } : new Cancel(), ENGINE_ORIGIN, [], emit, stages)
    try {
      const result = await untilAborted(Promise.resolve(core(input, context)), signal)
      onAnswer?.(undefined)
      return result
    } catch (error) {
      throw signal?.aborted ? withCoreRan(aborted(event, signal), true) : error
    }
  }
}
