import { existsSync } from 'node:fs'
import { rm, stat } from 'node:fs/promises'
import { homedir, tmpdir } from 'node:os'
import { toJson } from '../../../runtime/base/data.js'
import { type Program, runProgram } from '../../system/process.js'
import type { HookCall } from '../format/hook.js'
import type { CommandHook } from '../format/types.js'
import { readAnswer } from './command-output.js'
import { runDetached } from './detached.js'
import { commandEnv, foldersOf, spareEnvFile } from './environment.js'
import { warnOfUnreadableScript } from './script-check.js'
import { argvOf } from './shell.js'

/** What a shell exits with when it cannot start a program. */
const CANNOT_START = new Set<number | null>([126, 127])
/** A carriage return inside a message, as it is or as bash quotes it. */
const STRAY_RETURN = /\r[^\n]|\\r|\uFEFF/

export async function runCommand(command: CommandHook, call: HookCall): Promise<object> {
  const { signal, limits, leaving, warn } = call
  const folders = await foldersOf(call)
  const envFile = await spareEnvFile(call)
  const [file, ...args] = argvOf(command, folders, call.hook.source.plugin?.options)
  const env = { ...commandEnv(call, folders, command.env), ...(envFile && { CLAUDE_ENV_FILE: envFile }) }
  const program: Program = { file, args, env, cwd: workingFolder(call) }
  const stdin = `${toJson(call.input)}\n`
  if (leaving) return runDetached(program, stdin, call, leaving).then(() => ({}))
  const output = await runProgram(program, {
    stdin,
    signal,
    maxOutputBytes: limits.hookOutputBytes,
    lingerMs: limits.hookDrainMs,
    graceMs: limits.hookKillGraceMs,
  }).catch(async (error: unknown) => {
    if (!signal.aborted) await warnOfUnreadableScript(command, folders, call)
    throw error
  })
  if (CANNOT_START.has(output.code) || STRAY_RETURN.test(output.stderr)) {
    await warnOfUnreadableScript(command, folders, call)
  }
  if (output.leftProcesses) {
    const limit = `limits.hookDrainMs (${limits.hookDrainMs})`
    warn('HOOK_JOB_ENDED', `left a process that was ended after ${limit}. Start one that is to stay with setsid.`)
  }
  if (envFile) await warnOfLostExports(envFile, call)
  return readAnswer(output, call)
}

/** Guards must go on running when the session's folder has been deleted, as a removed worktree is. */
function workingFolder({ cwd, warn }: HookCall): string {
  if (existsSync(cwd)) return cwd
  const folder = existsSync(homedir()) ? homedir() : tmpdir()
  warn('HOOK_FOLDER_GONE', `runs in ${folder}, because the working directory ${cwd} does not exist.`)
  return folder
}

async function warnOfLostExports(envFile: string, { warn }: HookCall): Promise<void> {
  if (!(await stat(envFile).catch(() => undefined))?.size) return
  await rm(envFile, { force: true })
  const remedy = 'The host can set that variable itself, and source the file before each shell command.'
  warn('HOOK_OUTPUT_INVALID', `wrote exports to CLAUDE_ENV_FILE, which reach no tool. ${remedy}`)
}
