import { basename } from 'node:path'
import { timerMs } from '../../runtime/base/timers.js'
import { messageOf, ModError } from '../../runtime/base/errors.js'
import type { ModuleGraph } from '../../runtime/base/module-graph.js'
import type { Failure, Log } from '../../runtime/contract/reports.js'
import type { PluginSource } from '../../runtime/wire/session-messages.js'
import {
  type DeclaredTest,
  type RunnerToWorker,
  type TestError,
  TESTING_PACKAGE,
  type TestOutcome,
  type TestPlugins,
  type WorkerToRunner,
} from '../../runtime/wire/test-messages.js'
import { compileRequest } from '../plugins/source-rules.js'
import type { CompilePool } from '../pool/compile-pool.js'
import { WorkerConnection, type WorkerLoss } from '../pool/connection.js'
import type { WorkerPool } from '../pool/worker-pool.js'
import { compileOrThrow, sourcesOf } from './test-plugins.js'
import type { TestResult } from './results.js'
import { PROFILE, TEST_WORKER } from './setting.js'

export { modRequest } from './test-plugins.js'

/** How long after a test's timeout its worker may take to say so, before the worker is ended. */
const VERDICT_GRACE_MS = 1000

type TestConnection = WorkerConnection<RunnerToWorker, WorkerToRunner>

export interface FileRun {
  workers: WorkerPool
  compiler: CompilePool
  /** The mod's folder, absolute. */
  root: string
  /** From `root`, with forward slashes. */
  file: string
  selects?(title: string): boolean
}

function errorOf(error: unknown): TestError {
  if (error instanceof ModError) return { name: 'Error', message: error.reason, at: error.at }
  return { name: 'Error', message: messageOf(error) }
}

/** One test file on a worker of its own. */
class TestFile {
  readonly logs: Log[] = []
  readonly #run: FileRun
  #connection: TestConnection | undefined
  #sources: PluginSource[] = []
  #openCompiles = 0
  #running: { timeoutMs: number; deadline: NodeJS.Timeout; startedAt: number } | undefined

  constructor(run: FileRun) {
    this.#run = run
  }

  async load(): Promise<DeclaredTest[]> {
    const connection = (this.#connection = new WorkerConnection<RunnerToWorker, WorkerToRunner>(this.#run.workers, {
      ...TEST_WORKER,
      services: { plugins: (wanted) => this.#testPlugins(wanted), console: (log) => void this.logs.push(log) },
      onLost: (loss) => new ModError('WORKER_LOST', { message: this.#describe(loss) }),
    }))
    return connection.request('loadFile', { graph: await this.#compile() }).result
  }

  /** A test that takes its realm or worker down fails alone: the file is loaded afresh for the next. */
  async runTest(index: number, timeoutMs: number): Promise<TestOutcome> {
    try {
      if (!this.#connection || this.#connection.failure) await this.load()
      const outcome = await this.#awaitVerdict(this.#connection!, index, timeoutMs)
      if (outcome.isSpent) this.close()
      return outcome
    } catch (error) {
      this.close()
      return { error: errorOf(error), failures: [], rejections: [] }
    }
  }

  close(): void {
    this.#connection?.close(new Error('the test file has ended'))
    this.#connection = undefined
  }

  /** The worker times the test itself, but cannot while it is inside a built-in or a loop that belongs to no call. */
  async #awaitVerdict(connection: TestConnection, index: number, timeoutMs: number): Promise<TestOutcome> {
    const request = connection.request('runTest', index)
    const onOverdue = (): void => {
      if (this.#openCompiles === 0) connection.abort(request, 0)
    }
    const deadline = setTimeout(onOverdue, timerMs(timeoutMs + VERDICT_GRACE_MS))
    this.#running = { timeoutMs, deadline, startedAt: performance.now() }
    try {
      return await request.result
    } finally {
      clearTimeout(deadline)
      this.#running = undefined
    }
  }

  /** Compiling is not the test's time, or a cold cache would change verdicts. */
  async #testPlugins(testPlugins: TestPlugins): Promise<PluginSource[]> {
    this.#openCompiles += 1
    try {
      return (this.#sources = await sourcesOf(this.#run.compiler, this.#run.root, testPlugins))
    } finally {
      this.#openCompiles -= 1
      this.#running?.deadline.refresh()
    }
  }

  #describe({ reason, slot }: WorkerLoss): string {
    if (slot === undefined) return `the worker was lost: ${reason}`
    const culprit = this.#sources.find((source) => source.slot === slot)?.name ?? 'the test file'
    const stuck = `${culprit} was stuck in a busy loop or a built-in, and its worker was ended`
    const test = this.#running
    const isOverdue = test && performance.now() - test.startedAt >= test.timeoutMs
    return isOverdue ? `timed out after ${test.timeoutMs} ms\n\n${stuck}` : stuck
  }

  #compile(): Promise<ModuleGraph> {
    const { compiler, root, file } = this.#run
    const request = compileRequest({ name: basename(root), root, entry: file }, PROFILE, PROFILE.limits)
    const rules = { ...request.rules, packages: { ...request.rules.packages, ...TESTING_PACKAGE } }
    return compileOrThrow(compiler, { ...request, kind: 'test', rules })
  }
}

/** Runs the tests of one file, in the order in which it declares them. */
export async function runFile(run: FileRun): Promise<TestResult[]> {
  const file = new TestFile(run)
  const results: TestResult[] = []
  const rejections: Failure[] = []
  const add = (result: Omit<TestResult, 'logs'>): void => void results.push({ ...result, logs: file.logs.splice(0) })
  try {
    const tests = await file.load()
    if (tests.length === 0) throw new Error('it declares no test(): nothing ran')
    for (const [index, { title, timeoutMs }] of tests.entries()) {
      if (run.selects && !run.selects(title)) continue
      const startedAt = performance.now()
      const { error, failures, rejections: unhandled } = await file.runTest(index, timeoutMs)
      add({ title, ms: performance.now() - startedAt, error, failures })
      for (const rejection of unhandled) rejections.push(rejection)
    }
    const [first] = rejections
    if (first) {
      const message = rejections.map((rejection) => rejection.message).join('\n')
      const error = { name: '', message, at: first.at, stack: first.stack }
      add({ title: 'the file ran to its end', ms: 0, error, failures: [] })
    }
  } catch (error) {
    add({ title: 'the file did not load', error: { ...errorOf(error), name: '' }, failures: [] })
  } finally {
    file.close()
  }
  return results
}
