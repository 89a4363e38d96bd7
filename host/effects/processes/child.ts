import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { EventEmitter, once } from 'node:events'
import { StringDecoder } from 'node:string_decoder'
import type { Launch } from './launch.js'

export type StreamName = 'stdout' | 'stderr'
export type Exit = { code: number | null; signal: string | null }
export type Piece = { stream: StreamName; bytes: Buffer }

const STREAMS = ['stdout', 'stderr'] as const
const HAS_GROUPS = process.platform !== 'win32'

/** Children lead process groups of their own, so the end of the host would not reach them by itself. */
const running = new Set<Child>()
process.on('exit', () => running.forEach((child) => child.kill()))

/** A running program with everything that it starts. Its output waits until it is asked for. */
export class Child {
  /** Rejects if the program could not be started. */
  readonly started: Promise<unknown>
  readonly #process: ChildProcessWithoutNullStreams
  readonly #changes = new EventEmitter().setMaxListeners(0)
  readonly #decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() }
  readonly #unread: Piece[] = []
  #unreadBytes = 0
  #exit: Exit | undefined

  constructor({ file, args, cwd, env }: Launch, maxUnreadBytes: number) {
    const child = spawn(file, args, { cwd, env, detached: HAS_GROUPS, windowsHide: true })
    this.#process = child
    this.started = once(child, 'spawn')
    child.on('close', (code, signal) => {
      this.#exit = { code, signal }
      this.#changes.emit('change')
    })
    if (child.pid === undefined) return
    running.add(this)
    child.on('exit', () => {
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
  async next(signal: AbortSignal): Promise<Piece | { exit: Exit }> {
    for (;;) {
      signal.throwIfAborted()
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
  async nextText(signal: AbortSignal): Promise<{ stream: StreamName; text: string } | { exit: Exit }> {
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

  /** Resolves when the program has ended, or after `waitMs` if it has not. */
  async ended(waitMs: number): Promise<void> {
    if (this.#exit) return
    await once(this.#process, 'close', { signal: AbortSignal.timeout(waitMs) }).catch(() => this.#process.unref())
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
    if (!running.has(this) || this.pid === undefined) return
    try {
      process.kill(to === 'group' && HAS_GROUPS ? -this.pid : this.pid, name)
    } catch (error) {
      // The processes are gone already, or have become another user's.
      if (!['ESRCH', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error
    }
  }

  kill(): void {
    this.signal('SIGKILL', 'group')
    // A descendant that left the group may still hold the pipes.
    for (const stream of this.#process.stdio ?? []) stream?.destroy()
  }
}
