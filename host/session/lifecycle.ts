import { setMaxListeners } from 'node:events'
import { isUnchanged } from '../../compiler/cache.js'
import { messageOf, ModError } from '../../runtime/base/errors.js'
import type { LossReport, PluginSource } from '../../runtime/wire/session-messages.js'
import { type DiscoveryInput, discoverPlugins, type Plugin, whyStale } from '../plugins/discover.js'
import { compileRequest } from '../plugins/source-rules.js'
import { type HostFacts, loadWarnings } from '../plugins/warnings.js'
import type { CompilePool } from '../pool/compile-pool.js'
import type { WorkerLoss } from '../pool/connection.js'
import type { Mods } from './mods.js'
import type { Reporter } from './reporter.js'

export interface LifecycleSetup {
  discovery: DiscoveryInput
  hostFacts: HostFacts
  compiler: CompilePool
  mods: Mods
  reporter: Reporter
  isShared: boolean
  /** Raises `session.start` for some plugins alone. */
  start(only: readonly string[]): Promise<unknown>
  /** Ends what a plugin's last load registered or left running. */
  release(plugin: string): void
}

interface Member {
  plugin: Plugin
  source: PluginSource
  crashes: number
}

/** Which mods a session has: it loads them, reloads them, and brings them back after a realm or worker is lost. */
export class Lifecycle {
  readonly #setup: LifecycleSetup
  readonly #members = new Map<string, Member>()
  /** The slots of the plugins that crashed too often, which a reload can bring back. */
  readonly #vacated = new Map<string, number>()
  #isShared: boolean
  /** A loss under a load fails that load, whose caller deals with it. */
  #isLoading = false
  #changes: Promise<unknown> = Promise.resolve()

  constructor(setup: LifecycleSetup) {
    this.#setup = setup
    this.#isShared = setup.isShared
  }

  async open(plugins: readonly Plugin[], signal: AbortSignal): Promise<void> {
    const { mods } = this.#setup
    const withModules = plugins.filter(({ entry }) => entry !== undefined)
    if (withModules.length === 0) return
    // The worker starts while the modules compile.
    mods.connect(this.#isShared)
    // Each compile listens to it, and Node would warn of a leak from the eleventh on.
    setMaxListeners(0, signal)
    const compiled = await Promise.allSettled(withModules.map((plugin, slot) => this.#compile(plugin, slot, signal)))
    for (const outcome of compiled) {
      if (outcome.status === 'rejected') throw outcome.reason
      this.#members.set(outcome.value.plugin.name, outcome.value)
    }
    try {
      await this.#load([...this.#members.keys()])
    } catch (error) {
      // A load that is too long for a shared worker gets one of its own. Nothing of the mods has been seen yet.
      if (!this.#isShared || !(error instanceof ModError) || error.code !== 'REALM_LOST') throw error
      this.#leaveSharedWorker(error)
      await this.#load([...this.#members.keys()])
    }
  }

  /** If this fails, the version that was loaded goes on. */
  reload(name: string): Promise<void> {
    return this.#inTurn(async () => {
      const { discovery, release, start } = this.#setup
      const member = this.#members.get(name)
      const slot = member?.source.slot ?? this.#vacated.get(name)
      const plugin = discoverPlugins(discovery).plugins.find(
        (found) => found.name === name && found.entry !== undefined,
      )
      if (!plugin || slot === undefined)
        throw new ModError('PLUGIN_UNKNOWN', { plugin: name, message: 'it is not a loaded mod of this session' })
      const fresh = await this.#compile(plugin, slot, AbortSignal.timeout(discovery.limits.startupMs))
      this.#members.set(name, fresh)
      try {
        await this.#load([name])
      } catch (error) {
        if (member) this.#members.set(name, member)
        else this.#members.delete(name)
        if (this.#setup.mods.connection?.failure) this.#recover(undefined, messageOf(error), true)
        throw error
      }
      release(name)
      await start([name])
    })
  }

  /** Refuses a command whose chain would run code that is no longer what the user has enabled. */
  demandFresh(names: readonly string[]): void {
    for (const name of new Set(names)) {
      const member = this.#members.get(name)
      if (!member) continue
      const why =
        whyStale(member.plugin, this.#setup.discovery) ??
        (isUnchanged(member.source.graph) ? undefined : 'its code has changed')
      if (why)
        throw new ModError('PLUGIN_STALE', {
          plugin: name,
          message: `${why} since it was loaded. Reload it, or start a new session.`,
        })
    }
  }

  onRealmLost({ plugin, cause, message }: LossReport): void {
    const error = new ModError('REALM_LOST', { plugin, message: `its realm was discarded: ${message}` })
    const movesOut = cause === 'stall' && this.#setup.discovery.profile.recovers
    this.#setup.reporter.emit('failure', { plugin, kind: cause === 'stall' ? 'timeout' : cause, message })
    if (movesOut) this.#leaveSharedWorker(error)
    this.#recover(plugin, message, movesOut, error)
  }

  onWorkerLost({ reason, slot }: WorkerLoss): Error {
    const plugin = [...this.#members.values()].find(({ source }) => source.slot === slot)?.plugin.name
    const error = new ModError('WORKER_LOST', { plugin, message: `the worker was lost: ${reason}` })
    if (plugin !== undefined) this.#setup.reporter.emit('failure', { plugin, kind: 'crash', message: reason })
    if (!this.#isLoading) this.#recover(plugin, reason, true, error)
    return error
  }

  async #compile(plugin: Plugin, slot: number, signal: AbortSignal): Promise<Member> {
    const { compiler, discovery, hostFacts, reporter } = this.#setup
    reporter.hide(plugin.secrets)
    const result = await compiler.compile(
      compileRequest({ ...plugin, entry: plugin.entry! }, discovery.profile, discovery.limits),
      signal,
    )
    if ('errors' in result) throw new ModError(result.errors[0].code, result.errors[0])
    for (const warning of loadWarnings(plugin, result.graph.footprint, hostFacts)) reporter.emit('notice', warning)
    const { name, id, version, root, tier, options, secrets, failClosed } = plugin
    return {
      plugin,
      crashes: 0,
      source: { name, id, version, root, tier, options, secrets, failClosed, slot, graph: result.graph },
    }
  }

  async #load(names: readonly string[]): Promise<void> {
    const { mods, reporter } = this.#setup
    if (mods.ending) throw mods.ending
    if (mods.connection?.failure) mods.connect(this.#isShared)
    this.#isLoading = true
    try {
      const { refused } = await mods.load(names.flatMap((name) => this.#members.get(name)?.source ?? []))
      for (const member of this.#members.values()) member.source.wasAdmitted = true
      for (const { plugin, by, reason } of refused) {
        this.#members.delete(plugin)
        reporter.emit('notice', { code: 'PLUGIN_REFUSED', plugin, message: `refused by ${by}: ${reason}` })
      }
    } finally {
      this.#isLoading = false
    }
  }

  #leaveSharedWorker(reason: Error): void {
    this.#isShared = false
    this.#setup.mods.connection?.close(reason)
  }

  #inTurn<Result>(change: () => Promise<Result>): Promise<Result> {
    const result = this.#changes.then(change)
    this.#changes = result.catch(() => {})
    return result
  }

  #recover(culprit: string | undefined, reason: string, isWholeWorker: boolean, error?: Error): void {
    const { mods, reporter, discovery } = this.#setup
    if (mods.ending) return
    const report = {
      ...(culprit !== undefined && { plugin: culprit }),
      reason,
      reloaded: [],
      unloaded: [],
      isEnded: true,
    }
    const end = (): void => {
      mods.ending = new ModError('SESSION_ENDED', { plugin: culprit, message: `the session has ended: ${reason}` })
      // Not at once: the calls in flight are about to be told what became of them.
      setImmediate(() => mods.end(error ?? mods.ending!))
      reporter.emit('recovery', report)
    }
    if (!discovery.profile.recovers) return end()

    const pause: Promise<void> = this.#inTurn(async () => {
      try {
        reporter.emit('recovery', { ...report, ...(await this.#loadAfresh(culprit, isWholeWorker)), isEnded: false })
      } catch {
        if (!mods.ending) end()
      }
      if (mods.pause === pause) mods.pause = undefined
    })
    mods.pause = pause
  }

  async #loadAfresh(
    culprit: string | undefined,
    isWholeWorker: boolean,
  ): Promise<{ reloaded: string[]; unloaded: string[] }> {
    const { mods, release, start, discovery } = this.#setup
    const unloaded: string[] = []
    let names = isWholeWorker ? [...this.#members.keys()] : [culprit!]
    const blame = (name: string | undefined): void => {
      const member = this.#members.get(name!)
      if (!member || member.source.tombstone || ++member.crashes < discovery.limits.crashes) return
      unloaded.push(name!)
      this.#vacated.set(name!, member.source.slot)
      if (member.source.failClosed) member.source = { ...member.source, tombstone: mods.hooks.registrationsOf(name!) }
      else this.#members.delete(name!)
    }

    blame(culprit)
    for (let blameless = 0; ;) {
      if (mods.connection?.failure) names = [...new Set([...names, ...this.#members.keys()])]
      names.forEach(release)
      try {
        await this.#load(names)
        break
      } catch (error) {
        const plugin = error instanceof ModError ? error.plugin : undefined
        const isLive = this.#members.has(plugin!) && !this.#members.get(plugin!)!.source.tombstone
        if (isLive) blame(plugin)
        else if (mods.ending || ++blameless >= discovery.limits.crashes) throw error
      }
    }
    for (const name of unloaded) if (!this.#members.has(name)) await mods.connection!.request('unload', name).result
    const reloaded = names.filter((name) => this.#members.has(name) && !this.#members.get(name)!.source.tombstone)
    // If this loses the realm again, the next recovery is already queued.
    if (reloaded.length > 0) await start(reloaded).catch(() => {})
    return { reloaded, unloaded }
  }
}
