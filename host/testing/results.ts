import type { Failure, Log } from '../../runtime/contract/reports.js'
import type { TestError } from '../../runtime/wire/test-messages.js'

export interface TestResult {
  title: string
  /** Absent for a file that did not load. */
  ms?: number
  /** Absent when the test passed. */
  error?: TestError | undefined
  /** What went wrong in hooks, whether or not the test minded. */
  failures: Failure[]
  /** `console` lines of the test and of the mods. */
  logs: Log[]
}

export interface FileResult {
  /** From the mod's folder, with forward slashes. */
  file: string
  tests: TestResult[]
}

export interface RunResult {
  root: string
  files: FileResult[]
  passed: number
  failed: number
  ms: number
}

/** A call such as `$.ui.log` that met no stub is usual in a test, and no fault of the mod. */
export function crashesIn(failures: readonly Failure[]): Failure[] {
  return failures.filter(({ kind }) => kind !== 'dropped')
}

/** The verdict of `--strict`: a test does not pass if a hook crashed under it. */
export function strictly(result: TestResult): TestResult {
  const [crash] = crashesIn(result.failures)
  if (result.error || !crash) return result
  const { plugin, event, at } = crash
  const message = `${event === undefined ? plugin : `${plugin}'s ${event} hook`} failed, which --strict does not allow`
  return { ...result, error: { name: 'HooksError', message, at } }
}
