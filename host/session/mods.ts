import { ModError, withCoreRan } from '../../runtime/base/errors.js'
import { Cancel } from '../../runtime/base/cancel.js'
import { ENGINE_ORIGIN, type Fields, type SessionFacts } from '../../runtime/contract/rows/row.js'
import { eventRow } from '../../runtime/contract/table.js'
import { stateKey } from '../../runtime/engine/state.js'
import type { Incoming } from '../../runtime/wire/peer.js'
import type { Services } from '../../runtime/wire/protocol.js'
import type {
  LoadReport,
  LossReport,
  PluginSource,
  StateEntry,
  WorkerSetting,
  WorkerToHost,
} from '../../runtime/wire/session-messages.js'
import type { ToolAliases } from '../base/aliases.js'
import { WorkerConnection, type WorkerLoss } from '../pool/connection.js'
import type { WorkerPool } from '../pool/worker-pool.js'
import { untilAborted } from '../base/waiting.js'
import type { Answers } from './answers.js'
import { LazyContext } from './call-context.js'
import type { Dispatch } from '../base/calls.js'
import { HookIndex } from './hook-index.js'
import { aborted, OpenCalls, type RouteOptions, type SessionConnection } from './open-calls.js'
import type { Reporter } from './reporter.js'

export interface ModsSetup {
  pool: WorkerPool
  setting: WorkerSetting
  facts: SessionFacts
  toolAliases: ToolAliases | undefined
  reporter: Reporter
  answers: Answers
  onRealmLost(report: LossReport): void
  onWorkerLost(loss: WorkerLoss): Error
}

/** The way from the host's thread to a session's mods, and back. */
export class Mods {
  hooks = new HookIndex()
  /** While it is set, new calls wait for it: the plugins are being loaded afresh. */
  pause: Promise<void> | undefined
  /** Once it is set, every call fails with it. */
  ending: Error | undefined
  /** What the worker may ask of the host. */
  readonly services: Services<WorkerToHost, Incoming>
  readonly #setup: ModsSetup
  readonly #calls: OpenCalls
  /** The worker's `$.state`, which a new worker starts from. */
  readonly #state = new Map<string, StateEntry>()
  #connection: SessionConnection | undefined

  constructor(setup: ModsSetup) {
    const { reporter, answers } = setup
    this.#setup = setup
    this.#calls = new OpenCalls({
      stage: (parent) => (event, input, options) => this.dispatch(event, input, { ...options, parent }),
      answer: (request, context) => answers.answerMod(request, context),
    })
    this.services = {
      core: (request, incoming) => this.#calls.runCore(request, incoming),
      holds: ({ plugin, event, input }) => answers.holds(plugin, event, input),
      unregister: ({ plugin, kind, name }) => answers.unregister(plugin, kind, name),
      failure: (failure) => reporter.emit('failure', failure),
      console: (log) => answers.log(log),
      trace: (trace) => reporter.emit('trace', trace),
      hooks: (summary) => void (this.hooks = new HookIndex(summary)),
      state: (entry) => void this.#state.set(stateKey(entry), entry),
      view: () => {},
      lost: (report) => setup.onRealmLost(report),
    }
  }

  /** Absent for a session without mods, which needs no worker. */
  get connection(): SessionConnection | undefined {
    return this.#connection
  }

  connect(isShared: boolean): void {
    const { pool, setting, facts, toolAliases = {}, onWorkerLost } = this.#setup
    this.#connection = new WorkerConnection(pool, {
      ...setting,
      isShared,
      job: 'session',
      services: this.services,
      onLost: onWorkerLost,
    })
    const toolNames = Object.entries(toolAliases).map((names) => names.flat())
    this.#connection.notify('open', { facts, toolNames, state: [...this.#state.values()] })
    this.announceTracing()
  }

  /** Events that mods raise between the host's calls are traced too. */
  announceTracing(): void {
    this.#connection?.notify('tracing', this.#setup.reporter.has('trace'))
  }

  load(sources: readonly PluginSource[]): Promise<LoadReport> {
    return this.#connection!.request('load', sources).result
  }

  resetState(): void {
    this.#state.clear()
    this.#connection?.notify('resetState', undefined)
  }

  end(reason: Error): void {
    this.ending ??= reason
    this.#connection?.close(reason)
  }

  readonly dispatch = (event: string, input: Fields, options: RouteOptions): Promise<unknown> => {
    if (this.pause && options.parent === undefined && !options.only) return this.#afterPause(event, input, options)
    if (this.ending) return Promise.reject(this.ending)
    if (options.signal?.aborted) return Promise.reject(aborted(event, options.signal))
    const { profile, limits } = this.#setup.setting
    const connection = this.#connection
    const isTraced = this.#setup.reporter.has('trace')
    const rules = options.aliases ? { matchesArrayItems: profile.matchesArrayItems, aliases: options.aliases } : profile
    const hasEvent = profile.events?.includes(event) ?? true
    if (!connection || !hasEvent || !(isTraced || this.hooks.mayMatch(event, input, rules)))
      return this.#runCore(event, input, options)

    const isWalled = profile.rootCountsHostTime && !options.wall
    const routed = isWalled ? { ...options, wall: { ms: limits.rootMs, limit: 'rootMs' } } : options
    return this.#calls.dispatch(connection, event, input, routed, isTraced)
  }

  /** What an event comes to when the worker is lost under it, if one of its plugins must not fail open. */
  refusalAfterLoss(error: unknown, event: string, input: Fields, failClosed: readonly string[]): unknown {
    const isLoss = error instanceof ModError && (error.code === 'WORKER_LOST' || error.code === 'REALM_LOST')
    const plugin = this.hooks.on(event).find((listener) => failClosed.includes(listener.plugin))?.plugin
    const row = eventRow(event)
    if (!isLoss || plugin === undefined || !row?.refuse) throw error
    this.#setup.reporter.emit('failure', { plugin, kind: 'crash', message: error.message, event, outcome: 'refused' })
    return row.refuse(`${plugin} failed (crash) and is set to fail closed`, input)
  }

  async #afterPause(event: string, input: Fields, options: RouteOptions): Promise<unknown> {
    const { signal } = options
    await new Promise<void>((resolve) => {
      const done = (): void => {
        signal?.removeEventListener('abort', done)
        resolve()
      }
      if (signal?.aborted) return resolve()
      signal?.addEventListener('abort', done)
      void this.pause!.then(done)
    })
    if (signal?.aborted) throw aborted(event, signal)
    return this.dispatch(event, input, options)
  }

  async #runCore(
    event: string,
    input: Fields,
    { core, signal, emit, onAnswer, parent }: RouteOptions,
  ): Promise<unknown> {
    const stages: Dispatch =
      parent === undefined ? this.dispatch : (name, e, options) => this.dispatch(name, e, { ...options, parent })
    const answering = core(input, new LazyContext(signal ? { signal } : new Cancel(), ENGINE_ORIGIN, [], emit, stages))
    const result = await (signal ? unlessAborted(answering, event, signal) : answering)
    onAnswer?.(undefined)
    return result
  }
}

async function unlessAborted(work: unknown, event: string, signal: AbortSignal): Promise<unknown> {
  try {
    return await untilAborted(Promise.resolve(work), signal)
  } catch (error) {
    if (!signal.aborted) throw error
    throw withCoreRan(aborted(event, signal), true)
  }
}
