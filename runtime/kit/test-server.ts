import { messageOf, ModError } from '../../compiler/errors.js'
import type { ModuleGraph } from '../../compiler/graph.js'
import { Frame, HookFailure } from '../chain/frame.js'
import { EVENT_NAMES, METHOD_NAMES, methodRow } from '../contract/table.js'
import { Modules } from '../engine/modules.js'
import { Sandbox, type SandboxSetting } from '../engine/sandbox.js'
import { allQuiet } from '../realm/scheduler.js'
import type { ApiShape } from '../wire/guest-messages.js'
import type { Peer } from '../wire/peer.js'
import { type DeclaredTest, type TestError, type TestFileRequest, TESTING_PACKAGE, type TestOutcome } from '../wire/test-messages.js'
import { World } from './world.js'

const BUSY_TEST = 'the test was in a busy loop, and was interrupted'
const LAST_TURN_MS = 20
/** A timer may fire this much early by `performance.now()`. */
const TIMER_SLACK_MS = 2

/** The worker's end of one test file. The file has one realm, and each of its tests a world of its own. */
export class TestServer {
  readonly #setting: SandboxSetting
  readonly #peer: Peer
  #graph!: ModuleGraph
  #sandbox!: Sandbox
  #world: World | undefined
  #tests: DeclaredTest[] = []
  /** Rejections from before the first test. */
  #carried: TestOutcome['rejections'] = []

  constructor(setting: SandboxSetting, peer: Peer) {
    this.#setting = setting
    this.#peer = peer
  }

  serve(name: string, payload: never): unknown {
    return name === 'loadFile' ? this.#loadFile(payload) : this.#runTest(payload)
  }

  close(): void {
    this.#world?.close()
    this.#sandbox?.close(new Error('the test file has ended'))
  }

  #newWorld(): World {
    this.#world?.close()
    const world = (this.#world = new World(this.#setting, this.#peer, this.#graph))
    world.stubs.sandbox = this.#sandbox
    if (this.#sandbox) this.#sandbox.tenant = world.stubs
    return world
  }

  async #loadFile({ graph }: TestFileRequest): Promise<DeclaredTest[]> {
    const { profile, limits } = this.#setting
    this.#graph = graph
    const { stubs, rejections } = this.#newWorld()
    const modules = new Modules(graph, { ...profile.source.packages, ...TESTING_PACKAGE })
    stubs.sandbox = this.#sandbox = await Sandbox.create(this.#setting, modules, stubs)
    this.#carried = rejections
    stubs.tell('extend', { script: 'kit', ...stubs.identity })
    stubs.tell('api', stubApi(graph))
    const classicEvents = EVENT_NAMES.filter((event) => event.startsWith('classic.'))
    try {
      return (this.#tests = await stubs.ask('declare', { entry: graph.entry, classicEvents }, new Frame(limits.hookMs)))
    } catch (error) {
      throw new ModError('TEST_FILE_FAILED', { message: messageOf(error), at: stubs.locate(error).at })
    }
  }

  /** Rejects only if the file's realm is lost. */
  async #runTest(index: number): Promise<TestOutcome> {
    const { timeoutMs } = this.#tests[index]!
    const world = this.#newWorld()
    const error = await runBody(world, index, timeoutMs)
    await lastTurn()
    const outcome = { error: world.breach ?? error, failures: [...world.failures], rejections: [...this.#carried.splice(0), ...world.rejections] }
    this.#carried = this.#newWorld().rejections
    return outcome
  }
}

/** The clock of one test. It stands still while the host compiles, or a cold cache would change verdicts. */
function startClock(world: World, timeoutMs: number, onTimeout: () => void): () => void {
  let timer: NodeJS.Timeout | undefined
  let isStopped = false
  const runFor = (ms: number): void => {
    world.endsAt = performance.now() + ms
    if (!isStopped) timer = setTimeout(onTimeout, ms)
  }
  world.untimed = (work) => {
    const leftMs = Math.max(world.endsAt - performance.now(), 0)
    clearTimeout(timer)
    world.endsAt = Infinity
    return work.finally(() => runFor(leftMs))
  }
  runFor(timeoutMs)
  return () => {
    isStopped = true
    clearTimeout(timer)
  }
}

/** Resolves to what failed the test's body, if anything did. */
async function runBody(world: World, index: number, timeoutMs: number): Promise<TestError | undefined> {
  const timedOut = new HookFailure('timeout', `timed out after ${timeoutMs} ms`)
  const frame = new Frame(timeoutMs)
  // Waiting is the clock's business, so this budget runs out only under code that keeps running.
  frame.budget.hold()
  const stopClock = startClock(world, timeoutMs, () => frame.fail(timedOut))
  try {
    await world.stubs.ask('runTest', index, frame)
    if (performance.now() < world.endsAt) return undefined
  } catch (thrown) {
    if (thrown instanceof ModError) throw thrown
    if (thrown instanceof HookFailure) {
      const isBusy = thrown !== timedOut && frame.budget.remainingMs === 0
      return { name: 'Error', message: isBusy ? `${timedOut.message}\n\n${BUSY_TEST}` : thrown.message }
    }
    const place = world.stubs.locate(thrown)
    if (performance.now() < world.endsAt - TIMER_SLACK_MS) return { name: (thrown as Error).name, message: messageOf(thrown), ...place }
    return { name: 'Error', message: timedOut.message, ...place }
  } finally {
    stopClock()
  }
  return { name: 'Error', message: timedOut.message }
}

/** What a test left running may still fail. It may also never end, so the wait is short. */
function lastTurn(): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, LAST_TURN_MS)
    void allQuiet().then(() => {
      clearTimeout(timer)
      resolve()
    })
  })
}

/** A stub's `$` has the methods that the file mentions, so that a call is refused by name. */
function stubApi({ modules }: ModuleGraph): ApiShape {
  const isMentioned = (method: string): boolean => Object.values(modules).some(({ code }) => code.includes(`.${method}(`))
  return Object.fromEntries(METHOD_NAMES.filter(isMentioned).map((method) => [method, { kind: methodRow(method)!.kind }]))
}
