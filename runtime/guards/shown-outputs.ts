import { toJson } from '../base/data.js'
import { isSameData } from '../base/equal.js'
import type { Fields } from '../contract/rows/row.js'
import type { ReviewRequest } from '../wire/session-messages.js'

/** Has the host's gate say what an answer comes to. Absent where no gate stands behind the event. */
export type Review = (request: Omit<ReviewRequest, 'callId'>) => Promise<Fields>

/** With no gate to seal an answer: where a guard has changed `result` or `text` alone, the other follows it. */
function agreeing(answer: Fields, below: Fields): Fields {
  const { result, text } = answer
  const isSameResult = isSameData(result, below.result)
  if (typeof text !== 'string' || isSameResult === (text === below.text)) return answer
  if (isSameResult) return { ...answer, result: text }
  return { ...answer, text: typeof result === 'string' ? result : (toJson(result) ?? '') }
}

/**
 * The outputs on their way up a `tool.call` or `tool.run` chain. An answer names the host's copy of a result by `ref`,
 * and the host's copy wins. So the fields of an answer need not be what the model gets, and only the host can tell.
 */
export class ShownOutputs {
  readonly #review: Review | undefined
  /** By `ref`: the core's answers that show all there is to the result. */
  readonly #complete = new Map<unknown, Fields>()
  /** For each answer: the refs that its author was given. It may stand on no other. */
  readonly #refs = new WeakMap<Fields, readonly number[]>()

  constructor(review: Review | undefined) {
    this.#review = review
  }

  refsOf(answer: Fields): readonly number[] {
    return this.#refs.get(answer) ?? []
  }

  fromCore({ hasMore, ...answer }: Fields): Fields {
    if (!hasMore) this.#complete.set(answer.ref, answer)
    return this.#ownRef(answer)
  }

  fromNeighbour(answer: Fields, below: readonly Fields[]): Fields {
    if (!below.includes(answer)) this.#refs.set(answer, [...new Set(below.flatMap((given) => this.refsOf(given)))])
    return answer
  }

  /** What a guard is shown of `below`: what the model would really get. */
  async forGuard(below: Fields): Promise<Fields> {
    if (typeof below.deny === 'string') return { deny: below.deny, text: below.deny }
    if (!this.#review || this.#isComplete(below)) return below
    return this.#ownRef(await this.#review({ step: 'reveal', answer: below, refs: this.refsOf(below) }))
  }

  /** A guard's answer in a form that nothing above can turn back into what the guard was shown. */
  async fromGuard(answer: Fields, shown: readonly Fields[]): Promise<Fields> {
    const refusal = shown.at(-1)?.deny
    if (typeof answer.deny === 'string')
      return { deny: answer.deny === refusal && typeof answer.text === 'string' ? answer.text : answer.deny }
    // A redactor that masks the text of a refusal has masked its reason.
    if (refusal !== undefined && typeof answer.result === 'string') return { deny: answer.result }
    if (shown.length === 0) return answer
    if (!this.#review) return agreeing(answer, shown.at(-1)!)
    if (this.#isComplete(answer) && shown.some(({ ref }) => ref === answer.ref)) return this.#ownRef(answer)
    const refs = shown.flatMap((given) => this.refsOf(given))
    return this.fromCore(await this.#review({ step: 'seal', answer, refs }))
  }

  #isComplete(answer: Fields): boolean {
    const isGiven = !this.#refs.has(answer) || this.refsOf(answer).some((ref) => ref === answer.ref)
    return isGiven && isSameData(answer, this.#complete.get(answer.ref))
  }

  #ownRef(answer: Fields): Fields {
    this.#refs.set(answer, typeof answer.ref === 'number' ? [answer.ref] : [])
    return answer
  }
}
