import { messageOf, ModError } from '../base/errors.js'
import type { ModuleGraph } from '../base/module-graph.js'
import { Frame } from '../chain/frame.js'
import { eventsWith, METHOD_NAMES, methodRow } from '../contract/table.js'
import { Modules } from '../engine/modules.js'
import { Sandbox, type SandboxSetting } from '../engine/sandbox.js'
import type { ApiShape } from '../wire/guest-messages.js'
import type { Peer } from '../wire/peer.js'
import { PortPeer } from '../wire/port-peer.js'
import type { Branch } from '../wire/trunk.js'
import {
  type DeclaredTest,
  type RunnerToWorker,
  type TestFileRequest,
  TESTING_PACKAGE,
  type TestOutcome,
  type WorkerToRunner,
} from '../wire/test-messages.js'
import { verdictOn } from './verdict.js'
import { TestWorld } from './world.js'

/**
 * In Claude Code a test and its mods share one queue of promise jobs, so a loop of `await`s lets a mod finish.
 * Here each has its own, and the test's gives way this often.
 */
const JOBS_PER_TURN = 2

/** The worker's end of one test file. The file has one realm, and each of its tests a world of its own. */
export class TestServer {
  readonly peer: Peer<WorkerToRunner>
  readonly #setting: SandboxSetting
  #graph!: ModuleGraph
  #sandbox!: Sandbox
  #world: TestWorld | undefined
  #tests: DeclaredTest[] = []
  /** Rejections from before the first test. */
  #carried: TestOutcome['rejections'] = []

  constructor(setting: SandboxSetting, branch: Branch) {
    this.#setting = setting
    this.peer = new PortPeer<WorkerToRunner, RunnerToWorker>(branch, {
      services: { loadFile: (request) => this.#loadFile(request), runTest: (index) => this.#runTest(index) },
    })
  }

  close(): void {
    this.#world?.close()
    this.#sandbox?.close(new Error('the test file has ended'))
  }

  #newWorld(): TestWorld {
    this.#world?.close()
    const world = (this.#world = new TestWorld(this.#setting, this.peer, this.#graph))
    world.stubs.sandbox = this.#sandbox
    if (this.#sandbox) this.#sandbox.owner = world.stubs
    return world
  }

  async #loadFile({ graph }: TestFileRequest): Promise<DeclaredTest[]> {
    const { profile, limits } = this.#setting
    this.#graph = graph
    const { stubs, rejections } = this.#newWorld()
    const modules = new Modules(graph, { ...profile.source.packages, ...TESTING_PACKAGE })
    stubs.sandbox = this.#sandbox = await Sandbox.create(this.#setting, modules, stubs)
    this.#sandbox.jobsPerTurn = JOBS_PER_TURN
    this.#carried = rejections
    stubs.tell('extend', { script: 'kit', ...stubs.identity })
    stubs.tell('api', stubApi(graph))
    const raisable = eventsWith('isRaisable')
    try {
      return (this.#tests = await stubs.ask('declare', { entry: graph.entry, raisable }, new Frame(limits.hookMs)))
    } catch (error) {
      throw new ModError('TEST_FILE_FAILED', { message: messageOf(error), at: stubs.locate(error).at })
    }
  }

  /** Rejects only if the file's realm is lost. */
  async #runTest(index: number): Promise<TestOutcome> {
    const { timeoutMs } = this.#tests[index]!
    const world = this.#newWorld()
    const { error, isSpent } = await verdictOn(world, index, timeoutMs)
    // A module that throws while it loads also leaves a rejection, and its failed load has said all there is to say.
    const loaded = new Set([world.stubs, ...world.engine.plugins].map(({ name }) => name))
    const rejections = [...this.#carried, ...world.rejections.filter(({ plugin }) => loaded.has(plugin))]
    const outcome = { error: world.breach ?? error, failures: [...world.failures], rejections, isSpent }
    this.#carried = this.#newWorld().rejections
    return outcome
  }
}

/** A stub's `$` has the methods that the file mentions, so that a call is refused by name. */
function stubApi({ modules }: ModuleGraph): ApiShape {
  const isMentioned = (method: string): boolean =>
    Object.values(modules).some(({ code }) => code.includes(`.${method}(`))
  return Object.fromEntries(
    METHOD_NAMES.filter(isMentioned).map((method) => [method, { kind: methodRow(method)!.kind }]),
  )
}
