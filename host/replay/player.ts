import { setTimeout as sleep } from 'node:timers/promises'
import { isSameData } from '../../runtime/base/equal.js'
import { mapText } from '../../runtime/base/text.js'
import type { Failure } from '../../runtime/contract/reports.js'
import type { Asker, CallHandling, HostCall, Question, Tape } from '../base/tape.js'
import { settlesWithin } from '../base/waiting.js'
import type { Ending, RecordingHeader } from '../recording/format.js'
import { ABORT_PATIENCE_MS, Lockstep } from '../recording/lockstep.js'
import { pack, packError } from '../recording/values.js'
import type { Limits } from '../session/limits.js'
import { type Difference, differenceOf, needsAnswer } from './differences.js'
import { Failures } from './failures.js'
import { type LiveQuestion, Questions, UNANSWERED } from './questions.js'
import type { NumberedLine } from './read.js'

/** How long a call that waits for nothing in the recording gets to end by itself, before the replay goes on. */
const PATIENCE_MS = 2000
const POLL_MS = 2
/** A mod may ask again each time that it is refused. */
const MAX_ROUNDS = 100

export interface PlayerSetup {
  header: RecordingHeader
  /** The folders of the plugins that now stand for recorded ones, each with the recorded folder. */
  moved: ReadonlyMap<string, string>
  onComparing(call: HostCall): void
  onDifference(difference: Difference): void
}

/** Makes a recorded call. `within` is the open question whose answerer made it. Gives nothing if it cannot be made. */
export type CallMaker = (
  line: NumberedLine<'call'>,
  signal: AbortSignal,
  within: LiveQuestion | undefined,
) => Promise<unknown> | undefined

interface PlayedCall {
  entry: NumberedLine<'call'>
  controller: AbortController
  recorded?: Ending
  replayed?: Ending
  unrecorded: Question[]
  hasWaited?: boolean
}

/** Plays the world's part from a recording, step by step, and compares what the session does with what it did. */
export class Player extends Lockstep implements Tape {
  readonly hookedStages: readonly string[]
  readonly #setup: PlayerSetup
  readonly #questions = new Questions((recorded, live) => this.#isSame(recorded, live))
  readonly #calls = new Map<number, PlayedCall>()
  readonly #failures = new Failures()
  #starting: PlayedCall | undefined
  /** The step that an early abort did not wait for. */
  #overtaken: Promise<void> | undefined
  #stepLine = 1
  #isOver = false

  constructor(setup: PlayerSetup) {
    super(setup.header.seed, setup.header.at)
    this.#setup = setup
    this.hookedStages = setup.header.hookedStages
  }

  async call<Result>(call: HostCall, { signal, run, decision }: CallHandling<Result>): Promise<Result> {
    const played = this.#starting
    this.#starting = undefined
    if (!played) return run(signal, 0)
    const { n } = played.entry
    try {
      const result = await this.runCall(n, call, () => run(signal, n))
      played.replayed = { value: pack(decision ? decision(result) : result, false) }
      return result
    } catch (error) {
      played.replayed = { error: packError(error) }
      throw error
    }
  }

  async ask<Answer>(question: Question, asker: Asker, answer: (emit: undefined) => Answer): Promise<Awaited<Answer>> {
    const played = this.#calls.get(this.cause.call ?? 0)
    const call = played?.replayed ? undefined : played?.entry.n
    const packed = { ...question, input: pack(question.input, false), call, asker, answer: () => answer(undefined) }
    const answering = this.#questions.asked(packed, this.steps.current.time)
    this.noteAsk()
    if (this.#isOver) this.#questions.refuseUnrecorded(call)
    return (await answering) as Awaited<Answer>
  }

  end(): void {}

  noteFailure(failure: Failure): void {
    if (!failure.message.includes(UNANSWERED) && !this.#isOver) this.#failures.replayed(failure, this.#stepLine)
  }

  async play(entry: NumberedLine, make: CallMaker, limits: Limits): Promise<void> {
    if ('at' in entry) {
      const isEarly = 'isEarly' in entry
      if (isEarly) await settlesWithin((this.#overtaken ??= this.#settleWithGrants()), ABORT_PATIENCE_MS)
      else await this.#endStep(limits)
      this.#stepLine = entry.line
      this.beginStep(entry.at)
      if (!isEarly && this.#questions.endWaits(entry.at)) await this.settle()
    }
    switch (entry.type) {
      case 'call':
        return this.#start(entry, make)
      case 'abort':
        return this.#calls.get(entry.n)?.controller.abort()
      case 'ask':
        // A stage is not played if its effect was not asked for again.
        return entry.call === undefined || this.#calls.has(entry.call) ? this.#questions.read(entry) : undefined
      case 'chunk':
      case 'answer':
        return this.#questions.reply(entry)
      case 'result': {
        const played = this.#calls.get(entry.n)
        if (played) played.recorded = { value: entry.value, error: entry.error }
        return
      }
      case 'failure':
        this.#failures.recorded(entry)
        // A hook's budget runs out in real time.
        if (entry.kind === 'timeout')
          await until(() => this.#failures.hasCaughtUp(entry) || this.#isIdle, limits.hookMs + PATIENCE_MS)
    }
  }

  /** What the last step of a recording that was cut short asked may not have been written. */
  async finish(isWhole: boolean, limits: Limits): Promise<void> {
    await this.#endStep(limits, isWhole)
    for (const played of this.#calls.values()) if (played.recorded) this.#compare(played)
    for (const failed of this.#failures.differences(isWhole ? undefined : this.#stepLine)) this.#report(failed)
  }

  /** Lets go of all that the session still waits for, so that it can close. */
  stop(): void {
    this.#isOver = true
    for (const { controller } of this.#calls.values()) controller.abort()
    for (const call of [undefined, ...this.#calls.keys()]) this.#questions.refuseUnrecorded(call)
  }

  async #settleWithGrants(): Promise<void> {
    for (let round = 0; round < MAX_ROUNDS; round += 1) {
      await this.settle()
      const checks = this.#questions.takeGrantChecks()
      if (checks.length === 0) return
      for (const { answer, resolve, reject } of checks) await Promise.resolve(answer()).then(resolve, reject)
    }
  }

  get #isIdle(): boolean {
    return [...this.#calls.values()].every(({ replayed }) => replayed)
  }

  #start(entry: NumberedLine<'call'>, make: CallMaker): void {
    const played: PlayedCall = { entry, controller: new AbortController(), unrecorded: [] }
    if (entry.isAborted) played.controller.abort()
    const within = this.#questions.liveFor(entry.within)
    const start = (): Promise<unknown> | undefined => make(entry, played.controller.signal, within)
    this.#starting = played
    this.#calls.set(entry.n, played)
    const running = within ? within.scope.runInAsyncScope(start) : start()
    // A call that is refused before it reaches the tape ends here.
    const ended = (ending: Ending): void => {
      if (this.#starting === played) this.#starting = undefined
      played.replayed ??= ending
    }
    if (running)
      return void running.then(
        () => ended({}),
        (error: unknown) => ended({ error: packError(error) }),
      )
    ended({})
    this.#calls.delete(entry.n)
  }

  async #endStep(limits: Limits, isWhole = true): Promise<void> {
    await this.#overtaken
    this.#overtaken = undefined
    await this.#settleWithGrants()
    for (const played of this.#calls.values()) if (played.recorded) await this.#conclude(played, limits)
    const omitted = this.#questions.takeUnasked(undefined)
    const unrecorded = isWhole ? this.#questions.refuseUnrecorded(undefined) : []
    this.#report(differenceOf({ line: this.#stepLine, endsAlike: true, unrecorded, omitted }))
    if (unrecorded.length > 0) await this.#settleWithGrants()
  }

  /** The recorded call has ended, so it has no more answers to give. */
  async #conclude(played: PlayedCall, limits: Limits): Promise<void> {
    const { n } = played.entry
    for (let round = 0; round < MAX_ROUNDS; round += 1) {
      const unrecorded = this.#questions.refuseUnrecorded(n)
      // What a mod asks after a question that got no answer is not what it would have asked.
      if (!played.unrecorded.some(needsAnswer)) played.unrecorded = played.unrecorded.concat(unrecorded)
      if (unrecorded.length === 0 && (played.replayed || !(await this.#helpAlong(played, limits)))) break
      await this.#settleWithGrants()
    }
    if (played.replayed) this.#compare(played)
  }

  /** False if the call must wait for later steps. */
  async #helpAlong(played: PlayedCall, { rootMs }: Limits): Promise<boolean> {
    const { n } = played.entry
    const ranOutOfTime = played.recorded?.error?.code === 'CALL_TIMEOUT'
    if (!ranOutOfTime && this.#questions.awaitsRecording(n)) return false
    if (this.#questions.skipWait(n)) return true
    if (played.hasWaited) return false
    played.hasWaited = true
    await until(() => played.replayed !== undefined, PATIENCE_MS + (ranOutOfTime ? rootMs : 0))
    return true
  }

  #compare({ entry, recorded, replayed, unrecorded }: PlayedCall): void {
    const { n, line, method, name, input } = entry
    this.#calls.delete(n)
    this.#setup.onComparing(entry)
    const call = { method, name, input: pack(input, false) }
    const omitted = this.#questions.takeUnasked(n)
    const endsAlike = this.#isSame(recorded, replayed)
    this.#report(differenceOf({ line, call, recorded, replayed, unrecorded, omitted, endsAlike }))
  }

  #report(difference: Difference | undefined): void {
    if (!difference) return
    const bare = ({ name, by, input }: Question): Question => ({ name, by, input })
    const { unrecorded, omitted } = difference
    this.#setup.onDifference({ ...difference, unrecorded: unrecorded.map(bare), omitted: omitted.map(bare) })
  }

  /** A mod that has moved may speak of its own folder. */
  #isSame(recorded: unknown, live: unknown): boolean {
    const { moved } = this.#setup
    const asRecorded = (text: string): string =>
      [...moved].reduce((all, [now, then]) => all.replaceAll(now, () => then), text)
    return isSameData(recorded, live) || (moved.size > 0 && isSameData(recorded, mapText(live, asRecorded)))
  }
}

async function until(isDone: () => boolean, ms: number): Promise<void> {
  for (const end = performance.now() + ms; !isDone() && performance.now() < end;) await sleep(POLL_MS)
}
