import { messageOf, ModError } from '../../../runtime/base/errors.js'
import { withDeadline } from '../../base/waiting.js'
import { runProgram } from '../../system/process.js'
import { withoutPassword } from './place.js'

const TIMEOUT_MS = 300_000
const MAX_OUTPUT_BYTES = 16 * 1024 * 1024

export interface ToolSetting {
  /** An empty folder of ours, so that no project's git or npm settings apply. */
  cwd: string
  env: NodeJS.ProcessEnv
  signal?: AbortSignal
}

/** Runs the person's own git or npm, and returns what it printed. */
export async function runTool(file: 'git' | 'npm', args: string[], { cwd, env, signal }: ToolSetting): Promise<string> {
  const failure = (problem: string): ModError =>
    new ModError('SOURCE_UNREACHABLE', { message: withoutPassword(`${file} ${problem}`) })
  const late = (): ModError => failure(`did not finish in ${TIMEOUT_MS / 1000} seconds.`)
  const { code, stdout, stderr } = await withDeadline({ ms: TIMEOUT_MS, signal, late }, (deadline) =>
    runProgram({ file, args, cwd, env }, { signal: deadline, maxOutputBytes: MAX_OUTPUT_BYTES }).catch((error) => {
      throw deadline.aborted ? error : failure(`cannot be started, and this source needs it: ${messageOf(error)}`)
    }),
  )
  if (code !== 0) throw failure(`failed: ${stderr.trim().slice(0, 2000)}`)
  return stdout
}
