import { randomUUID } from 'node:crypto'
import { formatLocation, ModError } from '../base/errors.js'
import type { ModuleGraph } from '../base/module-graph.js'
import { RootCall } from '../chain/root-call.js'
import type { Failure } from '../contract/reports.js'
import { type Fields, Refusal } from '../contract/rows/row.js'
import { eventRow } from '../contract/table.js'
import { TreeRefusal } from '../contract/ui/render-row.js'
import { Drawings } from '../drawing/drawings.js'
import { Engine, type EngineCore } from '../engine/engine.js'
import { LoadedMod } from '../engine/loaded-mod.js'
import { loadPlugins, refusedLoad } from '../engine/loading.js'
import type { SandboxSetting } from '../engine/sandbox.js'
import { allQuiet } from '../realm/scheduler.js'
import type { Emit } from '../base/ops.js'
import { UnhandledRejection } from '../wire/errors.js'
import type { KitToWorker, PlacedRegistration } from '../wire/guest-messages.js'
import type { Incoming, Peer } from '../wire/peer.js'
import type { Services } from '../wire/protocol.js'
import type { PluginSource } from '../wire/session-messages.js'
import type { TestError, TestPlugins, WorkerToRunner } from '../wire/test-messages.js'
import { comesToRest } from './rest.js'
import { TestDrawings } from './drawings.js'
import { toolStages } from './tool-stages.js'

const STUBS = 'test'
/** How long a timer of the test waits for mods that do not come to rest. */
const TIMER_WAIT_MS = 1000

/** The events whose missing fields get defaults, as in Claude Code. A test's other events are raised as written. */
const isFilledIn = (event: string): boolean =>
  event === 'tool.call' || event === 'skill.prompt' || event.startsWith('classic.')

/** What the kit answers beneath every stub. All else is unanswered, so that a test touches nothing real. */
const kitCore: EngineCore = (input, _descent, { event, row }) => {
  if (event === 'session.append') return row.neutral!(input)
  if (event === 'ui.invalidate' && input.event === 'ui.render') return { value: undefined }
  throw new Refusal(`no implementation for ${event}`)
}

/** Tests match on `<name>: hooks module did not load: <reason>`, so the place goes after that. */
function placeLast(error: unknown): never {
  if (!(error instanceof ModError) || !error.at) throw error
  throw new ModError(error.code, { plugin: error.plugin, message: `${error.reason} (${formatLocation(error.at)})` })
}

/** All that one test sees: freshly loaded plugins, empty state, and its stubs as the innermost plugin. */
export class TestWorld {
  readonly engine: Engine
  /** The test file's realm as a plugin. */
  readonly stubs: LoadedMod
  readonly failures: Failure[] = []
  readonly rejections: Failure[] = []
  /** What fails the test even if its body swallowed it. */
  breach: TestError | undefined
  endsAt = Infinity
  /** Stops the test's clock for work that is not the test's. */
  untimed = <Result>(work: Promise<Result>): Promise<Result> => work
  readonly #host: Peer<WorkerToRunner>
  readonly #drawings: Drawings
  readonly #drawn: TestDrawings
  #loading: Promise<void> | undefined
  #isLoaded = false
  #isClosed = false

  constructor(setting: SandboxSetting, host: Peer<WorkerToRunner>, graph: ModuleGraph) {
    const ignore = (): void => {}
    const facts = { sessionId: randomUUID(), cwd: graph.root }
    this.#host = host
    this.engine = new Engine(
      setting,
      { facts, state: [] },
      {
        core: kitCore,
        render: (input, options) => this.#drawings.raise(input, options),
        holds: () => Promise.resolve(true),
        report: (failure, error) => this.#record(failure, error),
        console: (log) => host.notify('console', log),
        lost: ({ plugin, message }) => this.#record({ plugin, kind: 'crash', message }),
        notice: ignore,
        trace: ignore,
        hooksChanged: ignore,
        stateWritten: ignore,
        unregister: ignore,
      },
    )
    const source: PluginSource = {
      name: STUBS,
      id: `${STUBS}@claude-plugin-test`,
      root: graph.root,
      tier: 'builtin',
      slot: 2 ** 30,
      options: {},
      secrets: [],
      failClosed: false,
      graph,
    }
    this.stubs = new LoadedMod(this.engine, source)
    this.#drawings = new Drawings(this.engine, () => this.#newRoot())
    this.#drawn = new TestDrawings(this.#drawings, (work) => this.#whenLoaded('ui.render', work))
    // Only the test file may raise the host's events, so no mod gets these services.
    const kit: Services<KitToWorker, Incoming> = {
      ...this.#drawn.services,
      'kit.load': ({ testPlugins, stubs }) => this.#load(testPlugins, stubs),
      'kit.raise': ({ event, input }, { emit }) => this.raise(event, input, emit),
      'kit.quiet': () => this.quiet(),
    }
    const { timer } = this.stubs.services
    Object.assign(this.stubs.services, kit, {
      // As under one event loop, the promise jobs of every mod come before a timer of the test.
      async timer(ms, request) {
        await timer?.(ms, request)
        await comesToRest(TIMER_WAIT_MS)
      },
    } satisfies typeof this.stubs.services)
  }

  /** Rejects if a plugin did not load, or was refused. */
  get loaded(): Promise<void> {
    return this.#loading ?? Promise.resolve()
  }

  raise(event: string, given: Fields, emit?: Emit): Promise<unknown> {
    const { engine } = this
    return this.#whenLoaded(event, () => {
      const input = isFilledIn(event) ? eventRow(event)!.fill!(given, engine.facts) : given
      return engine.raiseAsRoot(event, input, { root: this.#newRoot(), emit, core: kitCore })
    })
  }

  /** A hook that spins keeps the test's own timer from firing, so each call carries the test's deadline. */
  #newRoot(): RootCall {
    const wall = { ms: Math.max(this.endsAt - performance.now(), 1), limit: 'timeoutMs', isOnlyForCode: true }
    return new RootCall(this.engine.limits, { callId: -1, wall })
  }

  async #whenLoaded<Result>(event: string, work: () => Promise<Result>): Promise<Result> {
    if (!this.#isLoaded) await this.loaded
    try {
      return await work()
    } catch (error) {
      if (error instanceof ModError && error.code === 'CALL_TIMEOUT' && error.plugin !== undefined) {
        this.#record({
          plugin: error.plugin,
          kind: 'timeout',
          event,
          message: 'it was still running when the test ran out of time',
        })
      }
      throw error
    }
  }

  /** Resolves when nothing runs but what sleeps. */
  async quiet(): Promise<void> {
    await this.loaded.catch(() => {})
    await allQuiet()
    await this.#drawn.startDue()
  }

  /** The test file's realm lives on, for the next test. */
  close(): void {
    this.#isClosed = true
    this.#drawings.close()
    this.engine.install(this.engine.plugins.filter((plugin) => plugin !== this.stubs))
    this.engine.close()
  }

  #load(testPlugins: TestPlugins, stubs: PlacedRegistration[]): void {
    const load = async (): Promise<void> => {
      const { engine } = this
      this.stubs.registrations = stubs
      // The stubs come first, since a hook on `plugin.register` may call `$` while the plugins load.
      engine.install([this.stubs])
      const sources = await this.untimed(this.#host.request('plugins', testPlugins).result)
      const {
        plugins,
        refused: [refusal],
      } = await loadPlugins(engine, sources, [this.stubs]).catch(placeLast)
      engine.install(plugins, [...plugins.slice(0, -1), toolStages(engine), this.stubs])
      if (this.#isClosed) this.close()
      if (refusal) throw refusedLoad(refusal)
      this.#isLoaded = true
    }
    // A failed load is not lost here: each call on the test's `$` rejects with it.
    void (this.#loading = load()).catch(() => {})
  }

  #record(failure: Failure, error?: unknown): void {
    const { plugin, kind, event, message, outcome, at, stack } = failure
    if (error instanceof UnhandledRejection) return void this.rejections.push(failure)
    this.failures.push(failure)
    if (event === undefined || outcome === 'caught') return
    const name = error instanceof Error ? error.name : 'Error'
    const isTreeRefused = error instanceof Error && error.cause instanceof TreeRefusal
    if (plugin === STUBS && (kind === 'shape' || name === 'AssertionError')) {
      this.breach ??= { name, message: `${message}\n\nin the test's ${event} hook`, at, stack }
    } else if (plugin !== STUBS && event === 'ui.render' && !isTreeRefused) {
      this.breach ??= { name, message: `${plugin}: ${message}\n\nin ${plugin}'s ${event} hook`, at, stack }
    }
  }
}
