import { randomUUID } from 'node:crypto'
import { closeSync, openSync, unlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { untilAborted } from '../../base/waiting.js'
import { type Program, startDetached } from '../../system/process.js'
import type { HookCall } from '../format/hook.js'

/**
 * Keeps the time inside the hook's own process group (`kill 0`), since the host may be gone by then. The last line
 * ends the group in the background, once a job has had the time to leave it.
 */
const SELF_TIMED = `
(trap '' TERM; sleep "$1"; kill -TERM 0; sleep "$2"; kill -KILL 0) &
trap : TERM
drain=$3
shift 3
"$@"
(sleep "$drain"; kill -KILL 0) &`

/** Runs a command that may outlive the host. It resolves when the command ends or `leaving` aborts. */
export async function runDetached(
  program: Program,
  stdin: string,
  call: HookCall,
  leaving: AbortSignal,
): Promise<void> {
  const { hook, signal, limits } = call
  signal.throwIfAborted()
  const seconds = [hook.timeoutMs, limits.hookKillGraceMs, limits.hookDrainMs].map((ms) => (ms / 1000).toFixed(3))
  const args = ['--norc', '-c', SELF_TIMED, 'hook', ...seconds, program.file, ...program.args]
  const input = unlinkedFile(stdin)
  const child = await startDetached({ ...program, file: 'bash', args }, [input, 'ignore', 'ignore']).finally(() =>
    closeSync(input),
  )
  try {
    await untilAborted(untilAborted(child.exited, signal), leaving)
  } catch (error) {
    if (!signal.aborted) return
    await child.stop(limits.hookKillGraceMs)
    throw error
  }
}

/** Unlike a pipe, a file still holds the whole input after the host has gone. */
function unlinkedFile(content: string): number {
  const path = join(tmpdir(), `mod-run-${randomUUID()}`)
  writeFileSync(path, content, { flag: 'wx', mode: 0o600 })
  try {
    return openSync(path, 'r')
  } finally {
    unlinkSync(path)
  }
}
