import { availableParallelism } from 'node:os'
import { ModError } from '../../runtime/base/errors.js'
import { CompilePool } from '../pool/compile-pool.js'
import { WorkerPool } from '../pool/worker-pool.js'
import { type Target, testFilesOf } from './find-tests.js'
import { type FileResult, type RunResult, strictly } from './results.js'
import { TEST_WORKER } from './setting.js'

/** A new worker takes about this long to get up to speed, so a shorter run is fastest on the workers it has. */
const WIDEN_EVERY_MS = 400

export interface RunOptions {
  selects?(title: string): boolean
  isStrict: boolean
  /** Hears of each file that had a test to run, in path order. */
  onFile(result: FileResult): void
}

/** Runs test files side by side, and keeps its workers warm from one run to the next. */
export class TestRunner {
  readonly #workers = new WorkerPool()
  readonly #compiler = new CompilePool({ cache: undefined })

  constructor() {
    // The first worker boots while this thread still loads its own code and reads the mod.
    this.#workers.lease(TEST_WORKER).release()
  }

  /** Rejects if there is no mod or no test file. */
  async run(target: Target, { selects, isStrict, onFile }: RunOptions): Promise<RunResult> {
    const startedAt = performance.now()
    const { root } = target
    const { modRequest, runFile } = await import('./run-file.js')
    const mod = modRequest(root)
    const paths = testFilesOf(target)
    if (paths.length === 0) throw new ModError('NO_TESTS', { message: `no *.test.ts or *.test.tsx under ${root}` })
    // After an edit, the compiler starts while the worker boots. The tests that load the mod report its errors.
    this.#compiler.compile(mod).catch(() => {})

    const files: FileResult[] = []
    const common = { workers: this.#workers, compiler: this.#compiler, root, selects }
    for (const running of inLanes(paths, async (file) => ({ file, tests: await runFile({ ...common, file }) }))) {
      const { file, tests } = await running
      if (tests.length === 0) continue
      const result = { file, tests: isStrict ? tests.map(strictly) : tests }
      files.push(result)
      onFile(result)
    }
    const tests = files.flatMap((file) => file.tests)
    const failed = tests.filter(({ error }) => error).length
    return { root, files, passed: tests.length - failed, failed, ms: performance.now() - startedAt }
  }

  async close(): Promise<void> {
    await Promise.all([this.#workers.close(), this.#compiler.close()])
  }
}

/** Starts with one lane, and doubles the lanes up to one for each core while items still wait. */
function inLanes<Item, Result>(items: readonly Item[], work: (item: Item) => Promise<Result>): Promise<Result>[] {
  const waiting: (() => Promise<unknown>)[] = []
  const results = items.map(
    (item) => new Promise<Result>((resolve, reject) => waiting.push(() => work(item).then(resolve, reject))),
  )
  const drain = async (): Promise<void> => {
    while (waiting.length > 0) await waiting.shift()!()
  }
  let lanes = 0
  const widen = (width: number): void => {
    for (; lanes < Math.min(width, availableParallelism()); lanes++) void drain()
    if (waiting.length > 0 && lanes === width) setTimeout(widen, WIDEN_EVERY_MS, width * 2).unref()
  }
  widen(1)
  return results
}
