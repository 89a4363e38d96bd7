import type { ModuleGraph } from '../base/module-graph.js'
import type { Failure, Log } from '../contract/reports.js'
import type { Fields, Tier } from '../contract/rows/row.js'
import type { Message } from './protocol.js'
import type { PluginSource } from './session-messages.js'

/** What the test runner asks of the worker that runs one test file. */
export interface RunnerToWorker {
  loadFile: Message<TestFileRequest, DeclaredTest[]>
  runTest: Message<number, TestOutcome>
}

export interface WorkerToRunner {
  plugins: Message<TestPlugins, PluginSource[]>
  console: Message<Log>
}

export const TESTING_PACKAGE = { 'claude-code/testing': ['describe', 'expect', 'mock', 'test', 'tier'] }

export interface TestFileRequest {
  graph: ModuleGraph
}

export interface DeclaredTest {
  title: string
  timeoutMs: number
}

/** What a test asks to have loaded, at its first call on `$`. */
export interface TestPlugins {
  tier: Tier
  options?: Fields | undefined
  inline: { name: string; tier?: Tier | undefined; source: string }[]
}

export interface TestError extends Pick<Failure, 'at' | 'stack'> {
  name: string
  message: string
}

export interface TestOutcome {
  error?: TestError | undefined
  /** All that went wrong in hooks and stubs, whether or not the test minded. */
  failures: Failure[]
  /** Rejections that nothing handled. They fail the file, not the test. */
  rejections: Failure[]
  /** The file's realm is still spinning, so the next test needs a new one. */
  isSpent?: boolean | undefined
}
