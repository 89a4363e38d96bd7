import { type ChildProcess, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { closeSync, existsSync, openSync, unlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import type { ClassicLimits } from '../format/limits.js'
import { settlesWithin, untilAborted } from '../../base/waiting.js'

export interface Launch {
  argv: readonly [string, ...string[]]
  cwd: string
  env: NodeJS.ProcessEnv
  stdin: string
  signal: AbortSignal
  limits: ClassicLimits
}

export interface HookExit {
  /** The exit code, or the signal's name. */
  status: number | string
  stdout: string
  stderr: string
}

const POLL_MS = 10

/** Keeps the time inside the hook's own process group (`kill 0`), since the host may be gone by then. */
const SELF_TIMED = `
(trap '' TERM; sleep "$1"; kill -TERM 0; sleep "$2"; kill -KILL 0) &
trap : TERM
shift 2
"$@"
kill -KILL 0`

const running = new Set<ChildProcess>()

function killRunning(): void {
  for (const child of running) signalGroup(child, 'SIGKILL')
}

/** Runs a program in a process group of its own. Nothing in that group is left when this settles. */
export async function runInGroup({
  argv: [file, ...args],
  cwd,
  env,
  stdin,
  signal,
  limits,
}: Launch): Promise<HookExit> {
  signal.throwIfAborted()
  const child = spawn(file, args, { cwd, env, detached: true })
  await started(child, cwd)
  if (running.add(child).size === 1) process.on('exit', killRunning)
  const stdout = keepHead(child.stdout, limits.hookOutputBytes)
  const stderr = keepHead(child.stderr, limits.hookOutputBytes)
  const closed = new Promise((resolve) => child.once('close', resolve))
  // A hook need not read its input.
  child.stdin.on('error', () => {}).end(stdin)
  try {
    const [code, signalName] = (await untilAborted(once(child, 'exit'), signal)) as [number | null, string]
    // The hook has answered, and its answer counts even if a child holds the pipes until the timeout.
    await settlesWithin(untilAborted(closed, signal), limits.hookDrainMs)
    return { status: code ?? signalName, stdout: stdout(), stderr: stderr() }
  } finally {
    await endGroup(child, limits.hookKillGraceMs)
    for (const stream of child.stdio) stream?.destroy()
    running.delete(child)
    if (running.size === 0) process.off('exit', killRunning)
  }
}

/** Runs a program that may outlive this process, and resolves when it ends or `leaving` aborts. */
export async function runDetached(launch: Launch, timeoutMs: number, leaving: AbortSignal): Promise<void> {
  const { argv, cwd, env, signal, limits } = launch
  signal.throwIfAborted()
  const seconds = [timeoutMs, limits.hookKillGraceMs].map((ms) => (ms / 1000).toFixed(3))
  const stdin = unlinkedFile(launch.stdin)
  let child: ChildProcess
  try {
    const args = ['--norc', '-c', SELF_TIMED, 'hook', ...seconds, ...argv]
    child = spawn('bash', args, { cwd, env, detached: true, stdio: [stdin, 'ignore', 'ignore'] })
  } finally {
    closeSync(stdin)
  }
  await started(child, cwd)
  child.unref()
  try {
    await untilAborted(untilAborted(once(child, 'exit'), signal), leaving)
  } catch (error) {
    if (!signal.aborted) return
    await endGroup(child, limits.hookKillGraceMs)
    throw error
  }
}

async function started(child: ChildProcess, cwd: string): Promise<void> {
  try {
    await once(child, 'spawn')
  } catch (cause) {
    // Node blames the program for a missing folder.
    throw existsSync(cwd) ? cause : new Error(`The working directory ${cwd} does not exist.`, { cause })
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

/** Reads on past the cap, so that the writer never blocks. */
function keepHead(stream: Readable, capBytes: number): () => string {
  const chunks: Buffer[] = []
  let room = capBytes
  stream.on('data', (chunk: Buffer) => {
    if (room > 0) chunks.push(chunk.subarray(0, room))
    room -= chunk.length
  })
  return () => new TextDecoder().decode(Buffer.concat(chunks))
}

async function endGroup(child: ChildProcess, graceMs: number): Promise<void> {
  const deadline = performance.now() + graceMs
  let isAlive = signalGroup(child, 'SIGTERM')
  while (isAlive && performance.now() < deadline) {
    await sleep(POLL_MS)
    isAlive = signalGroup(child, 0)
  }
  if (isAlive) signalGroup(child, 'SIGKILL')
}

/** Whether anybody was there to get the signal. */
function signalGroup(child: ChildProcess, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.platform === 'win32' ? child.kill(signal) : process.kill(-child.pid!, signal)
  } catch {
    return false
  }
}
