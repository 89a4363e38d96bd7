import { randomUUID } from 'node:crypto'
import { resolve } from 'node:path'
import { messageOf, ModError } from '../../runtime/base/errors.js'
import { checkInput } from '../../runtime/contract/check.js'
import { merged } from '../../runtime/base/data.js'
import { isRecord } from '../../runtime/base/equal.js'
import type { Profile } from '../../runtime/contract/profiles.js'
import type { Fields, SessionFacts } from '../../runtime/contract/rows/row.js'
import { EVENT_NAMES, eventRow } from '../../runtime/contract/table.js'
import { aborted, type Core } from '../base/calls.js'
import type { Tape } from '../base/tape.js'
import { settlesWithin, untilAborted, withDeadline } from '../base/waiting.js'
import type { ClassicHooks } from '../classic/classic-hooks.js'
import { Effects } from '../effects/effects.js'
import type { GateSetup, ToolGate } from '../gate/tool-gate.js'
import { checkedCore } from './checked-core.js'
import { type Limits, limitsOf, profileNamed } from './limits.js'
import { type Discovery, discoverPlugins } from '../plugins/discover.js'
import { Registrations } from '../plugins/registry.js'
import { didYouMean } from '../base/suggest.js'
import type { CompilePool } from '../pool/compile-pool.js'
import type { WorkerPool } from '../pool/worker-pool.js'
import { Answers } from './answers.js'
import { checkSessionOptions } from './check-options.js'
import type { MountedDrawings } from './drawings.js'
import type { Notice } from '../base/reports.js'
import { type RouteOptions } from './open-calls.js'
import type { SessionOptions } from './options.js'
import type { Oversight } from './oversight.js'
import { Reporter } from './reporter.js'
import { Roster } from './roster.js'
import { SessionState } from './state.js'
import { TapedAnswers } from './taping.js'
import { WorkerSession } from './worker-session.js'

/** What the sessions of one host share. */
export interface HostParts {
  workers: WorkerPool
  compiler: CompilePool
  isShared: boolean
  usesSnapshot: boolean
  onClosed(session: SessionParts): void
}

type RaiseOptions = Omit<RouteOptions, 'core'> & { core?: Core | undefined }

/** The parts of one session, wired together. `Session` is its public face. */
export class SessionParts {
  readonly options: SessionOptions
  readonly profile: Profile
  readonly limits: Limits
  readonly facts: SessionFacts
  readonly reporter: Reporter
  readonly registry: Registrations
  readonly state = new SessionState()
  readonly worker: WorkerSession
  readonly discovery: Discovery
  readonly #roster: Roster
  readonly #host: HostParts
  readonly #tape: Tape | undefined
  readonly #effects: Effects
  readonly #answers: Answers
  #classic: Promise<ClassicHooks> | undefined
  #gate: Promise<ToolGate> | undefined
  #drawings: Promise<MountedDrawings> | undefined

  /** Throws for a bad manifest, option or dependency, before any worker has started. */
  constructor(host: HostParts, options: SessionOptions, oversight?: Oversight, tape?: Tape) {
    checkSessionOptions(options)
    const { plugins: specs = [], settings, trustedWorkspace = true, mode = 'normal', store, toolAliases } = options
    const profile = (this.profile = profileNamed(options.profile))
    const limits = (this.limits = limitsOf(profile, options.limits))
    const facts = (this.facts = { sessionId: options.sessionId ?? randomUUID(), cwd: resolve(options.cwd ?? '.') })
    const { isConfined, grantRefused } = oversight ?? {}
    const discovery = { plugins: specs, settings, profile, limits, cwd: facts.cwd, trustedWorkspace, mode, isConfined }
    const { plugins } = (this.discovery = discoverPlugins(discovery))
    const reporter = (this.reporter = new Reporter(options.on))
    reporter.hide(plugins.flatMap(({ secrets }) => secrets))
    const notify = (notice: Notice): void => reporter.emit('notice', notice)
    const registry = (this.registry = new Registrations({ ...options, limits }))
    const setup = { ...facts, plugins, store, settings, toolAliases, limits, notify, grantRefused }
    const effects = (this.#effects = new Effects(setup))
    const answering = { options, registry, effects, reporter, gate: () => this.gate() }
    const answers = (this.#answers = tape ? new TapedAnswers(answering, tape) : new Answers(answering))
    const { state } = this
    const setting = { profile, limits, isShared: host.isShared, usesSnapshot: host.usesSnapshot }
    const shared = { state, reporter, answers, facts, toolAliases, setting }
    const worker = (this.worker = new WorkerSession({ ...shared, pool: host.workers, tape }))
    this.#roster = new Roster({
      discovery,
      hostFacts: options,
      oversight,
      compiler: host.compiler,
      worker,
      state,
      reporter,
      start: (only) => this.#start({ only }),
      release(plugin) {
        registry.release(plugin)
        effects.release(plugin)
      },
    })
    this.#host = host
    this.#tape = tape
    this.options = options
  }

  async open(): Promise<void> {
    const { signal } = this.options
    const ms = this.limits.startupMs
    const message = `The session did not open within limits.startupMs (${ms} ms).`
    const late = (): Error => new ModError('STARTUP_TIMEOUT', { message })
    const startedAt = performance.now()
    try {
      signal?.throwIfAborted()
      await withDeadline({ ms, signal, late }, (opening) => untilAborted(this.#open(opening), opening))
      this.state.opened()
    } catch (error) {
      // The worker enforces `startupMs` too, and may report it before the timer here fires.
      const isLate = performance.now() - startedAt >= ms
      await this.abandon()
      throw signal?.aborted ? aborted('Opening the session', signal) : isLate ? late() : error
    }
  }

  /** Ends a session that did not open. */
  abandon(): Promise<void> {
    return this.state.close(() => this.#shutDown())
  }

  /** Completes and checks an event of the host, and sends it down the chain. */
  async raise(event: string, given: Fields, options: RaiseOptions): Promise<unknown> {
    const input = this.#completed(event, given)
    if (event === 'command.run' && !options.only)
      this.#roster.demandFresh(this.worker.hooks.on(event).map(({ plugin }) => plugin))
    const core = checkedCore(event, options.core ?? this.#answers.coreForHost(event))
    return await this.worker.dispatch(event, input, merged(options, { core }))
  }

  classic(): Promise<ClassicHooks> {
    const { options, profile, limits, facts } = this
    const { settings = {}, trustedWorkspace = true, toolAliases } = options
    const { plugins, hooksAreDisabled: isDisabled } = this.discovery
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
    if (this.#gate) return this.#gate
    const { profile, limits, worker, options } = this
    const setup = {
      ...this.#stageParts(),
      profile,
      limits,
      toolAliases: options.toolAliases,
      withoutMods: worker.withoutMods,
      isHooked: (event: string): boolean => worker.hooks.on(event).length > 0,
      mayBeHeard: (event: string): boolean => worker.mayBeHeard(event),
      hasGuards: (): boolean => worker.hooks.hasGuards,
    }
    return (this.#gate = Promise.all([import('../gate/tool-gate.js'), this.classic()]).then(
      ([{ ToolGate }, classic]) => new ToolGate({ ...setup, classic }),
    ))
  }

  drawings(): Promise<MountedDrawings> {
    return (this.#drawings ??= import('./drawings.js').then(({ MountedDrawings }) => new MountedDrawings(this)))
  }

  async reload(plugin: string): Promise<void> {
    await this.#roster.reload(plugin)
    await (await this.#drawings)?.redrawAll()
  }

  async reset(reason: string): Promise<void> {
    this.state.demandOpen()
    await this.#end(reason)
    this.worker.resetState()
    await (await this.#drawings)?.redrawAll()
  }

  async close(reason: string): Promise<void> {
    // A wrong reason must not cost the mods their `session.end`.
    this.#completed('session.end', { reason })
    const run = (): Promise<void> =>
      this.#finishWork()
        .then(() => this.#end(reason))
        .finally(() => this.#shutDown())
    const tape = this.#tape
    return this.state.close(
      tape ? () => tape.call({ method: 'close', input: reason }, { run }).finally(() => tape.end()) : run,
    )
  }

  async #open(signal: AbortSignal): Promise<void> {
    const { plugins, notices, hooksAreDisabled } = this.discovery
    for (const notice of notices) this.reporter.emit('notice', notice)
    await this.#effects.ready
    signal.throwIfAborted()
    await this.#roster.open(plugins, hooksAreDisabled ? [] : (this.options.unavailableGuards ?? []), signal)
    signal.throwIfAborted()
    if (this.#hasClassicHooks()) await this.classic()
    await this.#start({})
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

  #stageParts(): Pick<GateSetup, 'dispatch' | 'canApprove' | 'notify' | 'tape'> {
    return {
      tape: this.#tape,
      dispatch: this.worker.dispatch,
      canApprove: (plugin) => this.#roster.mayApprove(plugin),
      notify: (notice) => this.reporter.emit('notice', notice),
    }
  }

  #hasClassicHooks(): boolean {
    const { hooks, dialect, settings = {} } = this.options
    const sources: unknown[] = [...this.discovery.plugins, ...Object.values(settings)]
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
    await settlesWithin(this.worker.request('finish', undefined), this.limits.waitUntilMs)
  }

  /** A `session.end` that fails is reported, and stops nothing. */
  async #end(reason: string): Promise<void> {
    if (this.state.error) return
    const { sessionEndMs, abortGraceMs } = this.limits
    // The worker keeps the limit itself. The signal is for one that is stuck, or is still loading plugins afresh.
    const ms = sessionEndMs + abortGraceMs
    const late = (): Error =>
      new ModError('CALL_TIMEOUT', { message: `the call ran past limits.sessionEndMs (${sessionEndMs} ms)` })
    const wall = { ms: sessionEndMs, limit: 'sessionEndMs' }
    try {
      await withDeadline({ ms, late }, (signal) => this.raise('session.end', { reason }, { wall, signal }))
    } catch (error) {
      if (error instanceof ModError && error.code === 'EVENT_INVALID') throw error
      const plugin =
        (error instanceof ModError && error.plugin) || this.worker.hooks.on('session.end')[0]?.plugin || 'engine'
      const isLate = error instanceof ModError && error.code === 'CALL_TIMEOUT'
      const message = messageOf(error)
      this.reporter.emit('failure', { plugin, kind: isLate ? 'timeout' : 'throw', message, event: 'session.end' })
    }
  }

  async #shutDown(): Promise<void> {
    const closed = new ModError('SESSION_CLOSED', { message: 'The session is closed.' })
    this.state.stop('closed', closed)
    this.worker.close(closed)
    const classic = await this.#classic?.catch(() => undefined)
    await Promise.all([classic?.close(), this.#effects.close()])
    this.#host.onClosed(this)
  }
}
