import { type ChildProcessWithoutNullStreams, spawn, type StdioOptions } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import { StringDecoder } from 'node:string_decoder'
import { setTimeout as sleep } from 'node:timers/promises'
import { settlesWithin, untilAborted } from '../base/waiting.js'
import { TextHead } from './text-head.js'

/** What is started, without a shell. Each program leads a process group, so that it ends with all that it starts. */
export interface Program {
  file: string
  args: readonly string[]
  cwd?: string | undefined
  env?: NodeJS.ProcessEnv | undefined
}

export type ProgramExit = { code: number | null; signal: string | null }

export interface ProgramOutput extends ProgramExit {
  stdout: string
  stderr: string
  isStdoutTruncated: boolean
  isStderrTruncated: boolean
}

export interface ProgramOptions {
  stdin?: string | undefined
  signal?: AbortSignal | undefined
  /** What is kept of each output stream. */
  maxOutputBytes: number
  /** How long what the program has started may go on after its exit. Without this, it is killed at once. */
  lingerMs?: number
  /** From SIGTERM to SIGKILL. Without this, there is no SIGTERM. */
  graceMs?: number
}

export interface DetachedProgram {
  pid: number
  exited: Promise<unknown>
  stop(graceMs: number): Promise<void>
}

type StreamName = 'stdout' | 'stderr'
type OutputPiece = { stream: StreamName; bytes: Buffer }

const STREAMS = ['stdout', 'stderr'] as const
const HAS_GROUPS = process.platform !== 'win32'
const POLL_MS = 10
/** A child that has become another user's, or is stuck in the kernel, does not die. It must not hang its caller. */
const KILL_WAIT_MS = 2000

/** The end of the host would not reach these groups by itself. */
const running = new Set<Child>()
process.on('exit', () => running.forEach((child) => child.signal('SIGKILL', 'group')))

/** Runs a program to its end, whatever its exit code. `leftProcesses` says that some outlasted `lingerMs`. */
export async function runProgram(
  program: Program,
  { stdin, signal, maxOutputBytes, lingerMs, graceMs }: ProgramOptions,
): Promise<ProgramOutput & { leftProcesses: boolean }> {
  signal?.throwIfAborted()
  const child = new Child(program, { lingers: lingerMs !== undefined })
  await child.started
  child.endInput(stdin)
  const output = child.collect(maxOutputBytes)
  let leftProcesses = false
  try {
    await untilAborted(lingerMs === undefined ? output : child.exited, signal)
    if (lingerMs !== undefined) {
      // The program has answered, and its answer counts even if the signal aborts from here on.
      const deadline = performance.now() + lingerMs
      await settlesWithin(untilAborted(output, signal), lingerMs)
      // A job in the background may still be on its way out of the group, through `setsid`.
      leftProcesses = await outlasts(child.pid, deadline - performance.now(), signal)
    }
  } finally {
    await child.stop(graceMs)
  }
  return { ...(await output), leftProcesses }
}

/** Starts a program that neither ends with this process nor keeps it alive. */
export async function startDetached(program: Program, stdio: StdioOptions = 'ignore'): Promise<DetachedProgram> {
  const { file, args, cwd, env } = program
  const child = spawn(file, args, { cwd, env, stdio, detached: true, windowsHide: true })
  const exited = new Promise((resolve) => child.once('exit', resolve))
  await once(child, 'spawn')
  child.unref()
  return { pid: child.pid!, exited, stop: (graceMs) => endGroup(child.pid, graceMs) }
}

/** A running program. Its output waits until it is asked for. Whoever makes one calls `stop`. */
export class Child {
  /** Rejects if the program could not be started. */
  readonly started: Promise<unknown>
  readonly exited: Promise<unknown>
  readonly #closed: Promise<unknown>
  readonly #process: ChildProcessWithoutNullStreams
  readonly #changes = new EventEmitter().setMaxListeners(0)
  readonly #decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() }
  readonly #unread: OutputPiece[] = []
  #unreadBytes = 0
  #exit: ProgramExit | undefined

  /** With `lingers`, the program's group lives on after its exit, until `stop`. */
  constructor({ file, args, cwd, env }: Program, { maxUnreadBytes = Infinity, lingers = false } = {}) {
    const child = spawn(file, args, { cwd, env, detached: HAS_GROUPS, windowsHide: true })
    this.#process = child
    this.started = once(child, 'spawn')
    this.exited = new Promise((resolve) => child.once('exit', resolve))
    this.#closed = new Promise((resolve) => child.once('close', resolve))
    child.on('close', (code, signal) => {
      this.#exit = { code, signal }
      this.#changes.emit('change')
    })
    if (child.pid === undefined) return
    running.add(this)
    child.on('exit', () => {
      if (lingers) return
      this.signal('SIGKILL', 'group')
      // From here on the number may be given to another process.
      running.delete(this)
    })
    // A program may end without reading its input. `send` reports that through its own callback.
    child.stdin.on('error', () => {})
    for (const stream of STREAMS) {
      child[stream].on('data', (bytes: Buffer) => {
        this.#unread.push({ stream, bytes })
        this.#unreadBytes += bytes.length
        if (this.#unreadBytes >= maxUnreadBytes) child[stream].pause()
        this.#changes.emit('change')
      })
    }
  }

  get pid(): number | undefined {
    return this.#process.pid
  }

  get unsentBytes(): number {
    return this.#process.stdin.writableLength
  }

  /** The next piece of output, or how the program ended once there is no more. */
  async next(signal?: AbortSignal): Promise<OutputPiece | { exit: ProgramExit }> {
    for (;;) {
      signal?.throwIfAborted()
      const piece = this.#unread.shift()
      if (piece) {
        this.#unreadBytes -= piece.bytes.length
        if (this.#unread.length === 0) for (const stream of STREAMS) this.#process[stream].resume()
        return piece
      }
      if (this.#exit) return { exit: this.#exit }
      await once(this.#changes, 'change', { signal })
    }
  }

  /** The same as text that is never empty and splits no character. */
  async nextText(signal?: AbortSignal): Promise<{ stream: StreamName; text: string } | { exit: ProgramExit }> {
    for (;;) {
      const piece = await this.next(signal)
      if ('exit' in piece) {
        for (const stream of STREAMS) {
          const text = this.#decoders[stream].end()
          if (text !== '') return { stream, text }
        }
        return piece
      }
      const text = this.#decoders[piece.stream].write(piece.bytes)
      if (text !== '') return { stream: piece.stream, text }
    }
  }

  /** Reads to the end, also past `maxBytes`, so that the program blocks only while `reserve` makes it wait. */
  async collect(
    maxBytes: number,
    signal?: AbortSignal,
    reserve?: (bytes: number) => Promise<void>,
  ): Promise<ProgramOutput> {
    const heads = { stdout: new TextHead(maxBytes), stderr: new TextHead(maxBytes) }
    let piece = await this.next(signal)
    for (; !('exit' in piece); piece = await this.next(signal)) {
      const head = heads[piece.stream]
      if (reserve && !head.isTruncated) await untilAborted(reserve(piece.bytes.length), signal)
      head.add(piece.bytes)
    }
    const { stdout, stderr } = heads
    return {
      ...piece.exit,
      stdout: stdout.text(),
      stderr: stderr.text(),
      isStdoutTruncated: stdout.isTruncated,
      isStderrTruncated: stderr.isTruncated,
    }
  }

  send(bytes: Buffer): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#process.stdin.write(bytes, (error) => (error ? reject(error) : resolve()))
    })
  }

  endInput(text?: string): void {
    this.#process.stdin.end(text)
  }

  signal(name: NodeJS.Signals, to: 'child' | 'group'): void {
    if (running.has(this)) sendSignal(this.pid, name, to)
  }

  /** Ends the program and its group. Without `graceMs`, they are killed before this returns its promise. */
  async stop(graceMs = 0): Promise<void> {
    if (running.has(this)) await endGroup(this.pid, graceMs)
    running.delete(this)
    // A descendant that left the group may still hold the pipes.
    for (const stream of this.#process.stdio ?? []) stream?.destroy()
    if (!this.#exit && !(await settlesWithin(this.#closed, KILL_WAIT_MS))) this.#process.unref()
  }
}

async function endGroup(pid: number | undefined, graceMs: number): Promise<void> {
  if (graceMs === 0 || (sendSignal(pid, 'SIGTERM') && (await outlasts(pid, graceMs)))) sendSignal(pid, 'SIGKILL')
}

/** Whether the group still has a process when the time is up. */
async function outlasts(pid: number | undefined, ms: number, signal?: AbortSignal): Promise<boolean> {
  const deadline = performance.now() + ms
  while (sendSignal(pid, 0)) {
    if (signal?.aborted || performance.now() >= deadline) return true
    await sleep(POLL_MS)
  }
  return false
}

/** Whether anybody was there to get the signal. */
function sendSignal(pid: number | undefined, name: NodeJS.Signals | 0, to: 'child' | 'group' = 'group'): boolean {
  try {
    return pid !== undefined && process.kill(to === 'group' && HAS_GROUPS ? -pid : pid, name)
  } catch (error) {
    // The processes are gone already, or have become another user's.
    if (['ESRCH', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) return false
    throw error
  }
}
