import { randomUUID } from 'node:crypto'
import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf, ModError } from '../../runtime/base/errors.js'
import { checkInput } from '../../runtime/contract/check.js'
import { isRecord } from '../../runtime/base/equal.js'
import type { Profile } from '../../runtime/contract/profiles.js'
import type { Fields, SessionFacts } from '../../runtime/contract/rows/row.js'
import { EVENT_NAMES, eventRow } from '../../runtime/contract/table.js'
import type { ClassicHooks } from '../classic/classic-hooks.js'
import { Effects } from '../effects/effects.js'
import { hasGrant } from '../effects/grants.js'
import type { ToolGate } from '../gate/tool-gate.js'
import { type Limits, limitsOf, profileNamed } from './limits.js'
import { type Discovery, discoverPlugins } from '../plugins/discover.js'
import { Registrations } from '../plugins/registry.js'
import { didYouMean } from '../base/suggest.js'
import type { CompilePool } from '../pool/compile-pool.js'
import type { WorkerPool } from '../pool/worker-pool.js'
import { Answers } from './answers.js'
import type { Core, Dispatch } from '../base/calls.js'
import { checkSessionOptions } from './check-options.js'
import type { MountedDrawings } from './drawings.js'
import type { Notice } from '../base/reports.js'
import { Lifecycle } from './lifecycle.js'
import { Mods } from './mods.js'
import { aborted, type RouteOptions } from './open-calls.js'
import type { SessionOptions } from './options.js'
import { Reporter } from './reporter.js'

/** What the sessions of one host share. */
export interface HostParts {
  workers: WorkerPool
  compiler: CompilePool
  isShared: boolean
  usesSnapshot: boolean
  onClosed(session: Assembly): void
}

type RaiseOptions = Omit<RouteOptions, 'core'> & { core?: Core | undefined }

/** The parts of one session, wired together. `Session` is its public face. */
export class Assembly {
  readonly options: SessionOptions
  readonly profile: Profile
  readonly limits: Limits
  readonly facts: SessionFacts
  readonly reporter: Reporter
  readonly registry: Registrations
  readonly mods: Mods
  readonly lifecycle: Lifecycle
  readonly #host: HostParts
  readonly #discovery: Discovery
  readonly #effects: Effects
  readonly #answers: Answers
  readonly #dispatch: Dispatch
  #classic: Promise<ClassicHooks> | undefined
  #gate: Promise<ToolGate> | undefined
  #drawings: Promise<MountedDrawings> | undefined
  #closing: Promise<void> | undefined

  /** Throws for a bad manifest, option or dependency, before any worker has started. */
  constructor(host: HostParts, options: SessionOptions) {
    checkSessionOptions(options)
    const { plugins: specs = [], settings, trustedWorkspace = true, mode = 'normal', store, toolAliases } = options
    const profile = (this.profile = profileNamed(options.profile))
    const limits = (this.limits = limitsOf(profile, options.limits))
    const facts = (this.facts = { sessionId: options.sessionId ?? randomUUID(), cwd: resolve(options.cwd ?? '.') })
    const discovery = { plugins: specs, settings, profile, limits, cwd: facts.cwd, trustedWorkspace, mode }
    const { plugins } = (this.#discovery = discoverPlugins(discovery))
    const reporter = (this.reporter = new Reporter(options.on))
    reporter.hide(plugins.flatMap(({ secrets }) => secrets))
    const notify = (notice: Notice): void => reporter.emit('notice', notice)
    const registry = (this.registry = new Registrations({ ...options, limits }))
    const effects = (this.#effects = new Effects({ ...facts, plugins, store, settings, toolAliases, limits, notify }))
    const answers = (this.#answers = new Answers({
      options,
      registry,
      effects,
      reporter,
      gate: () => this.gate(),
    }))
    const mods = (this.mods = new Mods({
      pool: host.workers,
      setting: { profile, limits, isShared: host.isShared, usesSnapshot: host.usesSnapshot },
      facts,
      toolAliases,
      reporter,
      answers,
      onRealmLost: (report) => this.lifecycle.onRealmLost(report),
      onWorkerLost: (loss) => this.lifecycle.onWorkerLost(loss),
    }))
    this.lifecycle = new Lifecycle({
      discovery,
      hostFacts: options,
      compiler: host.compiler,
      mods,
      reporter,
      isShared: host.isShared,
      start: (only) => this.#start({ only }),
      release(plugin) {
        registry.release(plugin)
        effects.release(plugin)
      },
    })
    const failClosed = plugins.filter((plugin) => plugin.failClosed).map(({ name }) => name)
    const guarded: Dispatch = (event, input, routing) =>
      mods
        .dispatch(event, input, routing)
        .catch((error: unknown) => mods.refusalAfterLoss(error, event, input, failClosed))
    this.#dispatch = failClosed.length > 0 ? guarded : mods.dispatch
    this.#host = host
    this.options = options
  }

  async open(): Promise<void> {
    const { signal } = this.options
    const { startupMs } = this.limits
    const opening = new AbortController()
    const giveUp = (reason: Error): void => {
      opening.abort(reason)
      this.mods.end(reason)
    }
    const onAbort = (): void => giveUp(aborted('Opening the session', signal!))
    const message = `The session did not open within limits.startupMs (${startupMs} ms).`
    const expire = (): void => giveUp(new ModError('STARTUP_TIMEOUT', { message }))
    const timer = setTimeout(expire, startupMs)
    const deadline = performance.now() + startupMs
    signal?.addEventListener('abort', onAbort)
    try {
      if (signal?.aborted) throw aborted('Opening the session', signal)
      for (const notice of this.#discovery.notices) this.reporter.emit('notice', notice)
      await this.#effects.ready
      await this.lifecycle.open(this.#discovery.plugins, opening.signal)
      if (this.#hasClassicHooks()) await this.classic()
      await this.#start({})
    } catch (error) {
      // The worker keeps the same limit, and on a busy machine its word can come before the timer.
      if (performance.now() >= deadline) expire()
      const cause: unknown = opening.signal.reason ?? error
      await (this.#closing ??= this.#shutDown())
      throw cause
    } finally {
      clearTimeout(timer)
      signal?.removeEventListener('abort', onAbort)
    }
  }

  /** Completes and checks an event of the host, and sends it down the chain. */
  async raise(event: string, given: Fields, options: RaiseOptions): Promise<unknown> {
    const input = this.#completed(event, given)
    if (event === 'command.run' && !options.only)
      this.lifecycle.demandFresh(this.mods.hooks.on(event).map(({ plugin }) => plugin))
    options.core ??= this.#answers.coreForHost(event)
    return await this.#dispatch(event, input, options as RouteOptions)
  }

  classic(): Promise<ClassicHooks> {
    const { options, profile, limits, facts } = this
    const { settings = {}, trustedWorkspace = true, toolAliases } = options
    const { plugins, hooksAreDisabled: isDisabled } = this.#discovery
    const sources = {
      options,
      settings,
      trustedWorkspace,
      isDisabled,
      plugins,
      dialect: options.dialect ?? profile.dialect,
    }
    const setup = { ...sources, ...facts, ...this.#stageParts(), toolAliases, limits, modDialect: profile.dialect }
    return (this.#classic ??= import('../classic/classic-hooks.js').then(({ ClassicHooks }) => new ClassicHooks(setup)))
  }

  gate(): Promise<ToolGate> {
    const { profile, limits, options } = this
    const isHooked = (event: string): boolean => this.mods.hooks.on(event).length > 0
    return (this.#gate ??= Promise.all([import('../gate/tool-gate.js'), this.classic()]).then(
      ([{ ToolGate }, classic]) =>
        new ToolGate({ ...this.#stageParts(), profile, limits, classic, isHooked, toolAliases: options.toolAliases }),
    ))
  }

  drawings(): Promise<MountedDrawings> {
    return (this.#drawings ??= import('./drawings.js').then(({ MountedDrawings }) => new MountedDrawings(this)))
  }

  async reload(plugin: string): Promise<void> {
    await this.lifecycle.reload(plugin)
    await (await this.#drawings)?.redrawAll()
  }

  async reset(reason: string): Promise<void> {
    if (this.mods.ending) throw this.mods.ending
    await this.#end(reason)
    this.mods.resetState()
    await (await this.#drawings)?.redrawAll()
  }

  async close(reason: string): Promise<void> {
    // A wrong reason must not cost the mods their `session.end`.
    this.#completed('session.end', { reason })
    return (this.#closing ??= this.#finishWork()
      .then(() => this.#end(reason))
      .finally(() => this.#shutDown()))
  }

  #completed(event: string, given: Fields): Fields {
    const row = eventRow(event)
    if (!row)
      throw new ModError('EVENT_UNKNOWN', {
        message: `"${event}" is not an event.${didYouMean(String(event), EVENT_NAMES)}`,
      })
    const input = row.fill && isRecord(given) ? row.fill(given, this.facts) : given
    try {
      checkInput(row, input)
    } catch (error) {
      throw new ModError('EVENT_INVALID', { message: `The input of ${event} does not fit: ${messageOf(error)}` })
    }
    return input
  }

  #stageParts(): { dispatch: Dispatch; canApprove(plugin: string): boolean; notify(notice: Notice): void } {
    const holdsApprove = (plugin: string): boolean =>
      this.#discovery.plugins.some(({ name, grants }) => name === plugin && hasGrant(grants, 'approve'))
    return {
      dispatch: this.#dispatch,
      canApprove: (plugin) => this.profile.modsCanApprove && holdsApprove(plugin),
      notify: (notice) => this.reporter.emit('notice', notice),
    }
  }

  #hasClassicHooks(): boolean {
    const { hooks, dialect, settings = {} } = this.options
    const sources: unknown[] = [...this.#discovery.plugins, ...Object.values(settings)]
    return (
      hooks !== undefined ||
      dialect !== undefined ||
      sources.some((source) => isRecord(source) && source.hooks !== undefined)
    )
  }

  #start(routing: RaiseOptions): Promise<unknown> {
    const { surface = null, isInteractive = false } = this.options
    const wall = { ms: this.limits.startupMs, limit: 'startupMs' }
    return this.raise('session.start', { cwd: this.facts.cwd, surface, isInteractive }, { ...routing, wall })
  }

  async #finishWork(): Promise<void> {
    if (!this.#answers.isAskedToWait) return
    const finished = this.mods.connection?.request('finish', undefined).result.catch(() => {})
    await Promise.race([finished, sleep(this.limits.waitUntilMs, undefined, { ref: false })])
  }

  /** A `session.end` that fails is reported, and stops nothing. */
  async #end(reason: string): Promise<void> {
    if (this.mods.ending) return
    const { sessionEndMs, abortGraceMs } = this.limits
    // The worker keeps the limit itself. The signal is for one that is stuck, or is still loading plugins afresh.
    const signal = AbortSignal.timeout(sessionEndMs + abortGraceMs)
    try {
      await this.raise('session.end', { reason }, { wall: { ms: sessionEndMs, limit: 'sessionEndMs' }, signal })
    } catch (error) {
      if (error instanceof ModError && error.code === 'EVENT_INVALID') throw error
      const plugin =
        (error instanceof ModError && error.plugin) || this.mods.hooks.on('session.end')[0]?.plugin || 'engine'
      const isLate = signal.aborted || (error instanceof ModError && error.code === 'CALL_TIMEOUT')
      const message = signal.aborted ? `the call ran past limits.sessionEndMs (${sessionEndMs} ms)` : messageOf(error)
      this.reporter.emit('failure', { plugin, kind: isLate ? 'timeout' : 'throw', message, event: 'session.end' })
    }
  }

  async #shutDown(): Promise<void> {
    this.mods.end(new ModError('SESSION_CLOSED', { message: 'The session is closed.' }))
    const classic = await this.#classic?.catch(() => undefined)
    await Promise.all([classic?.close(), this.#effects.close()])
    this.#host.onClosed(this)
  }
}
