import { basename } from 'node:path'
import { messageOf, ModError } from '../../compiler/errors.js'
import type { ModuleGraph } from '../../compiler/graph.js'
import type { Failure, Log } from '../../runtime/contract/reports.js'
import { type Cast, type DeclaredTest, type TestError, TESTING_PACKAGE, type TestOutcome } from '../../runtime/wire/test-messages.js'
import { compileRequest } from '../plugins/source-rules.js'
import type { CompilePool } from '../pool/compile-pool.js'
import { Connection } from '../pool/connection.js'
import type { WorkerPool } from '../pool/worker-pool.js'
import { compileOrThrow, PROFILE, sourcesOf } from './cast.js'

export interface TestResult {
  title: string
  /** Absent for a verdict on the file as a whole. */
  ms?: number
  error?: TestError | undefined
  /** What went wrong in hooks, whether or not the test minded. */
  failures: Failure[]
  /** `console` lines of the test and of the mods. */
  logs: Log[]
}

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
  return error instanceof ModError ? { name: 'Error', message: error.reason, at: error.at } : { name: 'Error', message: messageOf(error) }
}

/** One test file on a worker of its own. */
class TestFile {
  readonly logs: Log[] = []
  readonly #run: FileRun
  #connection: Connection | undefined

  constructor(run: FileRun) {
    this.#run = run
  }

  async load(): Promise<DeclaredTest[]> {
    const { workers, compiler, root } = this.#run
    const serve = (name: string, payload: never): unknown =>
      name === 'cast' ? sourcesOf(compiler, root, payload as Cast) : void this.logs.push(payload)
    const onLost = ({ reason }: { reason: string }): Error => new ModError('WORKER_LOST', { message: `the worker was lost: ${reason}` })
    const setting = { profile: PROFILE, limits: PROFILE.limits, isShared: false, usesSnapshot: true }
    const connection = (this.#connection = new Connection(workers, { ...setting, job: 'tests', serve, onLost }))
    return connection.request<DeclaredTest[]>('loadFile', { graph: await this.#compile() }).result
  }

  /** A test that takes its realm or worker down fails alone: the file is loaded afresh for the next. */
  async runTest(index: number): Promise<TestOutcome> {
    try {
      if (!this.#connection) await this.load()
      return await this.#connection!.request<TestOutcome>('runTest', index).result
    } catch (error) {
      this.close()
      return { error: errorOf(error), failures: [], rejections: [] }
    }
  }

  close(): void {
    this.#connection?.close(new Error('the test file has ended'))
    this.#connection = undefined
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
  const verdict = (title: string, error: TestError): number => results.push({ title, error, failures: [], logs: file.logs.splice(0) })
  try {
    const tests = await file.load()
    if (tests.length === 0) throw new Error('it declares no test(): nothing ran')
    for (const [index, { title }] of tests.entries()) {
      if (run.selects && !run.selects(title)) continue
      const startedAt = performance.now()
      const { error, failures, rejections: unhandled } = await file.runTest(index)
      results.push({ title, ms: performance.now() - startedAt, error, failures, logs: file.logs.splice(0) })
      rejections.push(...unhandled)
    }
    const [first] = rejections
    if (first) verdict('the file ran to its end', { name: 'Error', message: rejections.map(({ message }) => message).join('\n'), at: first.at, stack: first.stack })
  } catch (error) {
    verdict('the file did not load', errorOf(error))
  } finally {
    file.close()
  }
  return results
}
