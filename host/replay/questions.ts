import { AsyncResource } from 'node:async_hooks'
import { ModError } from '../../runtime/base/errors.js'
import type { Asker, Question } from '../base/tape.js'
import { unpackError } from '../recording/values.js'
import type { NumberedLine } from './read.js'

export const UNANSWERED = 'the recording has no answer to'

/** The recorded clock can answer these, so a mod is free to change them. */
const WAITS = new Set(['timer', 'redraw', 'clock.sleep', 'clock.after', 'clock.every'])

type Reply = NumberedLine<'chunk' | 'answer'>

/** A question that the replayed session asks. Its input is packed. */
export interface LiveQuestion extends Question {
  call: number | undefined
  asker: Asker
  answer(): unknown
  scope: AsyncResource
  /** For a wait: when it is over. */
  dueAt: number | undefined
  /** The chunks on their way, which the answer must not overtake. */
  sending: Promise<unknown>
  resolve(value: unknown): void
  reject(error: unknown): void
}

/** A question of the recording. Replies wait in it until the replayed session asks the same. */
interface RecordedQuestion extends NumberedLine<'ask'> {
  replies: Reply[]
  live?: LiveQuestion
}

/**
 * Pairs what the replayed session asks with what the recorded one asked. Within a call the order is free, since a
 * changed mod may ask the same things sooner or later.
 */
export class Questions {
  /** Until they are answered, or given up. */
  readonly #recorded = new Map<number, RecordedQuestion>()
  readonly #unasked = new Set<RecordedQuestion>()
  readonly #unpaired = new Set<LiveQuestion>()
  readonly #isSame: (recorded: unknown, live: unknown) => boolean

  constructor(isSame: (recorded: unknown, live: unknown) => boolean) {
    this.#isSame = isSame
  }

  asked(question: Pick<LiveQuestion, keyof Question | 'call' | 'asker' | 'answer'>, now: number): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const { ms = 0 }: { ms?: number } = Object(question.input)
      const dueAt = WAITS.has(question.name) ? now + ms : undefined
      const scope = new AsyncResource('mod-run')
      const live = { ...question, scope, dueAt, sending: Promise.resolve(), resolve, reject }
      const recorded = [...this.#unasked].find((each) => this.#fit(each, live))
      if (recorded) this.#pair(recorded, live)
      else this.#unpaired.add(live)
    })
  }

  read(line: NumberedLine<'ask'>): void {
    const recorded: RecordedQuestion = { ...line, replies: [] }
    this.#recorded.set(line.n, recorded)
    const live = [...this.#unpaired].find((each) => this.#fit(recorded, each))
    if (live) this.#pair(recorded, live)
    else this.#unasked.add(recorded)
  }

  reply(line: Reply): void {
    const recorded = this.#recorded.get(line.n)
    recorded?.replies.push(line)
    if (recorded?.live) this.#deliver(recorded, recorded.live)
  }

  /** The replayed question for a recorded one that is still open. */
  liveFor(n: number | undefined): LiveQuestion | undefined {
    return this.#recorded.get(n ?? 0)?.live
  }

  /** Whether the call waits for an answer that comes later in the recording. */
  awaitsRecording(call: number): boolean {
    return [...this.#recorded.values()].some(({ live }) => live?.call === call)
  }

  /** Gives up the recorded questions of a call that were not asked again. */
  takeUnasked(call: number | undefined): NumberedLine<'ask'>[] {
    const taken = [...this.#unasked].filter((each) => each.call === call)
    for (const recorded of taken) {
      this.#unasked.delete(recorded)
      this.#recorded.delete(recorded.n)
    }
    return taken.filter(({ name }) => !WAITS.has(name) && name !== 'holds')
  }

  /** Fails the questions of a call that the recording lacks. A stream's reader has nothing to say, and reads on. */
  refuseUnrecorded(call: number | undefined): LiveQuestion[] {
    const taken = [...this.#unpaired].filter((each) => each.call === call && each.dueAt === undefined)
    for (const live of taken) {
      this.#unpaired.delete(live)
      if (live.name === 'reader') live.resolve(undefined)
      else live.reject(new ModError('NOT_RECORDED', { message: `${UNANSWERED} this ${live.name}` }))
    }
    return taken
  }

  /** Grants are the replay's own to decide, where the recording does not say. */
  takeGrantChecks(): LiveQuestion[] {
    const taken = [...this.#unpaired].filter(({ name }) => name === 'holds')
    for (const live of taken) this.#unpaired.delete(live)
    return taken
  }

  /** Ends the unrecorded waits that are due by `time`, and says whether there were any. */
  endWaits(time: number): boolean {
    const over = this.#waits().filter(({ dueAt, asker }) => dueAt! <= time || asker.signal?.aborted)
    for (const live of over) this.#endWait(live)
    return over.length > 0
  }

  /** For a call that can end no other way: ends the first unrecorded wait that it may be held up by. */
  skipWait(call: number): boolean {
    const own = this.#waits().filter(
      (each) => each.name === 'timer' || (each.call === call && each.name !== 'clock.every'),
    )
    const [first] = own.sort((a, b) => a.dueAt! - b.dueAt!)
    if (first) this.#endWait(first)
    return first !== undefined
  }

  #waits(): LiveQuestion[] {
    return [...this.#unpaired].filter(({ dueAt }) => dueAt !== undefined)
  }

  #endWait(live: LiveQuestion): void {
    this.#unpaired.delete(live)
    live.resolve(live.name.startsWith('clock.') ? { value: undefined } : undefined)
  }

  #fit(recorded: RecordedQuestion, live: LiveQuestion): boolean {
    const isOfOneCall = (recorded.call ?? live.call) === (live.call ?? recorded.call)
    return (
      recorded.name === live.name && recorded.by === live.by && isOfOneCall && this.#isSame(recorded.input, live.input)
    )
  }

  #pair(recorded: RecordedQuestion, live: LiveQuestion): void {
    this.#unasked.delete(recorded)
    this.#unpaired.delete(live)
    this.#deliver(recorded, (recorded.live = live))
  }

  #deliver(recorded: RecordedQuestion, live: LiveQuestion): void {
    for (const reply of recorded.replies.splice(0)) {
      if (reply.type === 'chunk') {
        live.sending = live.sending.then(() => live.asker.emit?.(reply.value)).catch(() => {})
        continue
      }
      this.#recorded.delete(recorded.n)
      const { error, value } = reply
      if (error) live.reject(unpackError(error))
      else void live.sending.then(() => live.resolve(value))
    }
  }
}
