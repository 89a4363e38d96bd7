import { randomBytes } from 'node:crypto'
import { addAbortListener } from 'node:events'
import { closeSync, mkdirSync, openSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { messageOf, ModError } from '../../runtime/base/errors.js'
import type { Emit } from '../../runtime/base/ops.js'
import type { Failure } from '../../runtime/contract/reports.js'
import type { Asker, CallHandling, HostCall, Question, SteppedWorker, Tape } from '../base/tape.js'
import {
  FORMAT,
  MAGIC,
  MAX_FILE_BYTES,
  MAX_LINE_CHARS,
  type RecordedLine,
  type RecordedSetup,
  type RecordingHeader,
} from './format.js'
import { ABORT_PATIENCE_MS, Lockstep } from './lockstep.js'
import { StandIns } from './stand-ins.js'
import { pack, packError } from './values.js'

export interface RecordingStart {
  path: string
  setup: RecordedSetup
  standIns: StandIns
  worker: SteppedWorker
  startupMs: number
  onStopped(message: string): void
}

/** Passes on all that crosses a session's border, one step at a time, and writes it down. */
export class Recorder extends Lockstep implements Tape {
  hookedStages: readonly string[] = []
  #file: { path: string; descriptor: number; bytes: number; onStopped(message: string): void } | undefined
  #standIns = new StandIns([])
  #lastNumber = 0
  /** The calls and questions that have not ended. */
  readonly #open = new Set<number | undefined>()
  #lastTurn: Promise<unknown> = Promise.resolve()

  constructor() {
    super(randomBytes(32).toString('hex'), Date.now())
  }

  begin({ path: given, setup, standIns, worker, startupMs, onStopped }: RecordingStart): void {
    const path = resolve(given)
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
      this.#file = { path, descriptor: openSync(path, 'wx', 0o600), bytes: 0, onStopped }
    } catch (cause) {
      const { code, syscall } = cause as NodeJS.ErrnoException
      const why = code === 'EEXIST' && syscall === 'open' ? 'it exists already. Remove it, or name another file' : code
      throw new ModError('RECORDING_FAILED', { message: `Cannot record to ${path}: ${why}.`, cause })
    }
    this.attach(worker, startupMs)
    this.#standIns = standIns
    this.hookedStages = setup.hookedStages
    const { seed, current } = this.steps
    const { timeZone = 'UTC' } = new Intl.DateTimeFormat().resolvedOptions()
    this.#write(() => ({ type: MAGIC, format: FORMAT, seed, at: current.time, timeZone, ...setup }))
  }

  call<Result>(call: HostCall, { signal, run, decision }: CallHandling<Result>): Promise<Result> {
    const n = ++this.#lastNumber
    const { ask } = this.cause
    const controller = signal && new AbortController()
    let hasBegun = false

    const begin = async (at: number, isEarly?: true): Promise<Result> => {
      hasBegun = true
      if (signal?.aborted) controller?.abort(signal.reason)
      const within = this.#open.has(ask) ? ask : undefined
      const isAborted = signal?.aborted || undefined
      const marks = { within, isAborted, isEarly }
      this.#write(() => ({ type: 'call', at, n, ...call, input: this.#pack(call.input, true), ...marks }))
      this.#open.add(n)
      try {
        const result = await this.runCall(n, call, () => run(controller?.signal, n))
        this.#write(() => ({ type: 'result', n, value: this.#pack(decision ? decision(result) : result, false) }))
        return result
      } catch (error) {
        this.#write(() => ({ type: 'result', n, error: packError(error, this.#standIns) }))
        throw error
      } finally {
        this.#open.delete(n)
      }
    }

    const abort = (at: number, isEarly?: true): void => {
      this.#write(() => ({ type: 'abort', at, n, isEarly }))
      controller?.abort(signal?.reason)
    }

    const beginning = this.#step(begin)
    const listener = signal && addAbortListener(signal, () => (hasBegun ? this.#step(abort) : beginning).hurry())
    return beginning.done.finally(() => listener?.[Symbol.dispose]())
  }

  async ask<Answer>(
    question: Question,
    { emit }: Asker,
    answer: (emit: Emit | undefined) => Answer,
  ): Promise<Awaited<Answer>> {
    const n = ++this.#lastNumber
    const { call } = this.cause
    const cause = this.#open.has(call) ? call : undefined
    this.#write(() => ({ type: 'ask', n, ...question, input: this.#pack(question.input, false), call: cause }))
    this.noteAsk()
    this.#open.add(n)
    const relay: Emit = (chunk) =>
      this.#step((at) => {
        this.#write(() => ({ type: 'chunk', at, n, value: this.#pack(chunk, true) }))
        return emit!(chunk)
      }).done
    const [outcome] = await Promise.allSettled([this.runAnswer(n, async () => answer(emit && relay))])
    await this.#step((at) => {
      this.#open.delete(n)
      this.#write(() =>
        outcome.status === 'fulfilled'
          ? { type: 'answer', at, n, value: this.#pack(outcome.value, true) }
          : { type: 'answer', at, n, error: packError(outcome.reason, this.#standIns) },
      )
    }).done
    if (outcome.status === 'rejected') throw outcome.reason
    return outcome.value
  }

  noteFailure({ plugin, kind, event }: Failure): void {
    this.#write(() => ({ type: 'failure', plugin, kind, event }))
  }

  end(): void {
    const file = this.#file
    this.#file = undefined
    if (file) closeSync(file.descriptor)
  }

  discard(): void {
    const path = this.#file?.path
    this.end()
    if (path) rmSync(path, { force: true })
  }

  /** Runs `work` as a step of its own, after those before it. `hurry` puts a limit on the wait. */
  #step<Result>(work: (time: number, isEarly?: true) => Result | Promise<Result>): {
    done: Promise<Result>
    hurry(): void
  } {
    let start!: (isEarly?: true) => void
    let timer: NodeJS.Timeout | undefined
    const done = new Promise<true | undefined>((resolve) => (start = resolve)).then((isEarly) => {
      clearTimeout(timer)
      this.beginStep(Date.now())
      return work(this.steps.current.time, isEarly)
    })
    this.#lastTurn = this.#lastTurn.then(() => this.#file && this.settle()).then(() => start())
    return { done, hurry: () => void (timer = setTimeout(start, ABORT_PATIENCE_MS, true)) }
  }

  #pack(value: unknown, isExact: boolean): unknown {
    return pack(value, isExact, this.#standIns)
  }

  /** Each line is written at once, so that a crash loses none. A failure ends the recording, never the session. */
  #write(line: () => RecordedLine | RecordingHeader): void {
    const file = this.#file
    if (!file) return
    try {
      const text = `${JSON.stringify(line())}\n`
      if (text.length > MAX_LINE_CHARS) throw new RangeError(`a line has more than ${MAX_LINE_CHARS} characters`)
      if ((file.bytes += Buffer.byteLength(text)) > MAX_FILE_BYTES)
        throw new RangeError(`it has reached ${MAX_FILE_BYTES} bytes`)
      writeFileSync(file.descriptor, text)
    } catch (error) {
      this.end()
      file.onStopped(`The recording has stopped, and the session goes on: ${messageOf(error)}.`)
    }
  }
}
