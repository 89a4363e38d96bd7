import { setMaxListeners } from 'node:events'
import { isUnchanged } from '../../compiler/cache.js'
import { messageOf, ModError } from '../../runtime/base/errors.js'
import type { ModuleGraph } from '../../runtime/base/module-graph.js'
import type { LossReport } from '../../runtime/wire/session-messages.js'
import { withDeadline } from '../base/waiting.js'
import { hasGrant } from '../effects/grants.js'
import { type DiscoveryInput, discoverPlugins, type Plugin, whyStale } from '../plugins/discover.js'
import { compileRequest } from '../plugins/source-rules.js'
import { type HostFacts, loadWarnings } from '../plugins/warnings.js'
import type { CompilePool } from '../pool/compile-pool.js'
import type { WorkerLoss } from '../pool/connection.js'
import type { UnavailableGuard } from './options.js'
import { type Oversight, recordOf } from './oversight.js'
import { type Member, outOfService, RecoveryPlan } from './recovery-plan.js'
import type { Reporter } from './reporter.js'
import type { SessionState } from './state.js'
import type { WorkerSession } from './worker-session.js'

export interface RosterSetup {
  discovery: DiscoveryInput
  hostFacts: HostFacts
  oversight: Oversight | undefined
  compiler: CompilePool
  worker: WorkerSession
  state: SessionState
  reporter: Reporter
  /** Raises `session.start` for some plugins alone. */
  start(only: readonly string[]): Promise<unknown>
  /** Ends what a plugin's last load registered or left running. */
  release(plugin: string): void
}

interface Loss {
  culprit: string | undefined
  reason: string
  isWholeWorker: boolean
  error?: Error
}

const NO_CODE: ModuleGraph = {
  root: '',
  entry: '',
  modules: {},
  inputs: {},
  footprint: { uses: { events: [], calls: [] }, hooks: [], calls: [], skipsTo: [], clients: [] },
}

/** Which mods a session has. Every change is one load in the worker, which commits whole or changes nothing. */
export class Roster {
  readonly #setup: RosterSetup
  readonly #members = new Map<string, Member>()
  /** The plugins' names by slot, those that are still loading included. */
  readonly #slots = new Map<number | undefined, string>()
  /** A worker that is lost under a load fails that load, whose caller deals with it. */
  #isLoading = false

  constructor(setup: RosterSetup) {
    this.#setup = setup
    setup.worker.onLoss = { realm: (report) => this.#onRealmLost(report), worker: (loss) => this.#onWorkerLost(loss) }
  }

  mayApprove(name: string): boolean {
    return this.#members.get(name)?.source.mayApprove === true
  }

  async open(plugins: readonly Plugin[], unavailable: readonly UnavailableGuard[], signal: AbortSignal): Promise<void> {
    const { worker, oversight } = this.#setup
    for (const plugin of plugins) if (plugin.entry === undefined) oversight?.loaded(recordOf(plugin))
    const withModules = plugins.filter(({ entry }) => entry !== undefined)
    if (withModules.length + unavailable.length === 0) return
    // The worker starts while the modules compile.
    worker.connect()
    // Each compile listens to it, and Node would warn of a leak from the eleventh on.
    setMaxListeners(0, signal)
    const members = unavailable.map((guard) => this.#standIn(guard))
    for (const outcome of await Promise.allSettled(withModules.map((one, slot) => this.#compile(one, slot, signal)))) {
      if (outcome.status === 'rejected') throw outcome.reason
      members.push(outcome.value)
    }
    try {
      await this.#load(members)
    } catch (error) {
      // A load that is too long for a shared worker gets one of its own. Nothing of the mods has been seen yet.
      if (!worker.isShared || !(error instanceof ModError) || error.code !== 'REALM_LOST') throw error
      worker.leaveSharedWorker(error)
      await this.#load(members)
    }
  }

  /** If this fails, the version that was loaded goes on. */
  reload(name: string): Promise<void> {
    const { discovery, state, worker, release, start } = this.#setup
    const replace = async (fresh: Member): Promise<void> => {
      try {
        await this.#load([fresh], name)
      } catch (error) {
        if (worker.isLost) this.#recover({ culprit: undefined, reason: messageOf(error), isWholeWorker: true })
        throw error
      }
      release(name)
      await start([name])
    }
    return state.change(async () => {
      state.demandOpen()
      const slot = this.#members.get(name)?.source.slot
      const plugin = discoverPlugins(discovery).plugins.find((one) => one.name === name && one.entry !== undefined)
      if (!plugin || slot === undefined)
        throw new ModError('PLUGIN_UNKNOWN', { plugin: name, message: 'it is not a loaded mod of this session' })
      const ms = discovery.limits.startupMs
      const message = `it did not compile within limits.startupMs (${ms} ms)`
      const late = (): Error => new ModError('STARTUP_TIMEOUT', { plugin: name, message })
      const fresh = await withDeadline({ ms, late }, (signal) => this.#compile(plugin, slot, signal))
      // Until a guard has started it refuses calls, so they are better off waiting.
      await (plugin.failClosed ? state.holdCalls(replace(fresh)) : replace(fresh))
    })
  }

  /** Refuses a command whose chain would run code that is no longer what the user has enabled. */
  demandFresh(names: readonly string[]): void {
    for (const name of new Set(names)) {
      const { plugin, source } = this.#members.get(name) ?? {}
      if (!plugin || !source) continue
      const why = whyStale(plugin, this.#setup.discovery) ?? (isUnchanged(source.graph) ? '' : 'its code has changed')
      const message = `${why} since it was loaded. Reload it, or start a new session.`
      if (why) throw new ModError('PLUGIN_STALE', { plugin: name, message })
    }
  }

  async #compile(plugin: Plugin, slot: number, signal: AbortSignal): Promise<Member> {
    const { compiler, discovery, hostFacts, reporter, oversight } = this.#setup
    const { profile, limits } = discovery
    reporter.hide(plugin.secrets)
    this.#slots.set(slot, plugin.name)
    const result = await compiler.compile(compileRequest({ ...plugin, entry: plugin.entry! }, profile, limits), signal)
    if ('errors' in result) throw new ModError(result.errors[0].code, result.errors[0])
    const { graph } = result
    await oversight?.admit(recordOf(plugin, graph))
    for (const warning of loadWarnings(plugin, graph.footprint, hostFacts)) reporter.emit('notice', warning)
    const { name, id, version, root, tier, options, secrets, failClosed, grants } = plugin
    const mayApprove = profile.modsCanApprove && hasGrant(grants, 'approve')
    const source = { name, id, version, root, tier, options, secrets, failClosed, mayApprove, slot, graph }
    return { plugin, source, status: 'loaded', crashes: 0 }
  }

  #standIn({ name, reason, hooks }: UnavailableGuard): Member {
    const message = `This guard refuses all that it hooks: ${reason}`
    this.#setup.reporter.emit('notice', { code: 'GUARD_UNAVAILABLE', plugin: name, message })
    const tombstone = hooks.map(({ pattern, matcher }) => ({ pattern, matcher, hasCatch: false }))
    const identity = { name, id: name, root: '', tier: 'user', slot: -1, failClosed: true } as const
    const source = { ...identity, options: {}, secrets: [], graph: NO_CODE, tombstone }
    return { plugin: undefined, source, status: 'unloaded', crashes: 0 }
  }

  /** With `mustAdmit`, the load fails if a `plugin.register` hook refuses that plugin. */
  async #load(changes: readonly Member[], mustAdmit?: string): Promise<void> {
    const { worker, state, reporter, oversight } = this.#setup
    state.demandOpen()
    // A new worker has nobody yet, and must not go without a guard even for a moment.
    const members = new Map(worker.isLost ? this.#members : [])
    for (const member of changes) members.set(member.source.name, member)
    if (worker.isLost) worker.connect()
    const staying = [...members.values()].filter(({ status, source }) => status === 'loaded' || source.failClosed)
    this.#isLoading = true
    const { refused } = await worker
      .request('load', { replaces: [...members.keys()], sources: staying.map(({ source }) => source), mustAdmit })
      .finally(() => (this.#isLoading = false))

    for (const [name, member] of members) {
      const refusal = refused.find(({ plugin }) => plugin === name)
      const admitted: Member = { ...member, source: { ...member.source, wasAdmitted: true } }
      this.#members.set(name, refusal ? outOfService(member, 'refused', worker.hooks.registrationsOf(name)) : admitted)
      if (!refusal && member.plugin && member.status === 'loaded')
        oversight?.loaded(recordOf(member.plugin, member.source.graph))
      if (!refusal) continue
      const effect = member.source.failClosed ? '. It is a guard, so it refuses all that it hooks.' : ''
      const message = `refused by ${refusal.by}: ${refusal.reason}${effect}`
      reporter.emit('notice', { code: 'PLUGIN_REFUSED', plugin: name, message })
    }
  }

  #onRealmLost({ plugin, cause, message }: LossReport): void {
    const { discovery, reporter, worker } = this.#setup
    const error = new ModError('REALM_LOST', { plugin, message: `its realm was discarded: ${message}` })
    reporter.emit('failure', { plugin, kind: cause === 'stall' ? 'timeout' : cause, message })
    if (cause === 'stall' && discovery.profile.recovers) worker.leaveSharedWorker(error)
    this.#recover({ culprit: plugin, reason: message, error, isWholeWorker: worker.isLost })
  }

  #onWorkerLost({ reason, slot, cause }: WorkerLoss): Error {
    const { reporter } = this.#setup
    const plugin = this.#slots.get(slot)
    const error = new ModError('WORKER_LOST', { plugin, cause, message: `the worker was lost: ${reason}` })
    if (plugin !== undefined) reporter.emit('failure', { plugin, kind: 'crash', message: reason })
    if (!this.#isLoading) this.#recover({ culprit: plugin, reason, error, isWholeWorker: true })
    return error
  }

  #recover(loss: Loss): void {
    const { culprit, reason, error } = loss
    const { state, worker, reporter, discovery } = this.#setup
    if (state.error) return
    const report = { ...(culprit !== undefined && { plugin: culprit }), reason }
    const end = (): void => {
      if (state.error) return
      const ended = new ModError('SESSION_ENDED', { plugin: culprit, message: `the session has ended: ${reason}` })
      state.stop('ended', ended)
      // Not at once: the calls in flight are about to be told what became of them.
      setImmediate(() => worker.close(error ?? ended))
      reporter.emit('recovery', { ...report, reloaded: [], unloaded: [], isEnded: true })
    }
    if (!discovery.profile.recovers) return end()
    // Not at once: a connection reports its loss before it counts as lost.
    const loading = Promise.resolve().then(() => state.change(() => this.#loadAfresh(loss)))
    void state.holdCalls(loading.then((done) => reporter.emit('recovery', { ...report, ...done, isEnded: false }), end))
  }

  async #loadAfresh({ culprit, isWholeWorker }: Loss): Promise<{ reloaded: string[]; unloaded: string[] }> {
    const { worker, state, release, start, discovery } = this.#setup
    const plan = new RecoveryPlan(this.#members, discovery.limits.crashes, (name) => worker.hooks.registrationsOf(name))
    plan.crashed(culprit)
    const load = async (): Promise<void> => {
      if (isWholeWorker || worker.isLost) plan.workerLost()
      for (const { source } of plan.changes) release(source.name)
      await this.#load(plan.changes).catch((error: unknown) => {
        if (state.error || !plan.mayRetry(error instanceof ModError ? error.plugin : undefined)) throw error
        return load()
      })
    }
    await load()
    const reloaded = plan.changes
      .map(({ source }) => source.name)
      .filter((name) => this.#members.get(name)?.status === 'loaded')
    // If this loses the realm again, the next recovery is already queued.
    if (reloaded.length > 0) await start(reloaded).catch(() => {})
    return { reloaded, unloaded: plan.unloaded }
  }
}
