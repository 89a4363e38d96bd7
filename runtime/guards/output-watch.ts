import { isSameData } from '../base/equal.js'
import type { Fields } from '../contract/rows/row.js'
import type { GuardRule } from './rules.js'

/** The fields of an answer that stand for a tool's output or can withhold it, on any stage of a call. */
const OUTPUT_FIELDS = [
  'result',
  'text',
  'content',
  'deny',
  'updatedToolOutput',
  'updatedMCPToolOutput',
  'block',
  'preventContinuation',
]

/** The lists of texts that the model gets beside an output. */
const CONTEXT_FIELDS = ['context', 'additionalContext']

/** Whether `answer` takes anything away from what `next` gave, be it the `ref` to more. Adding context does not. */
export function altersOutput(answer: Fields, below: Fields): boolean {
  const fields = new Set([...OUTPUT_FIELDS, ...Object.keys(below)])
  return [...fields].some((field) => {
    if (!CONTEXT_FIELDS.includes(field)) return !isSameData(answer[field], below[field])
    const kept = new Set([answer[field]].flat())
    return [below[field] ?? []].flat().some((entry) => !kept.has(entry))
  })
}

/** Whether a check's answer has words that may reach the model: context, or the reason of a refusal or a question. */
export function hasWords(verdict: Fields, { isRefusal, isAsk }: GuardRule): boolean {
  const isReasonedAsk = isAsk?.(verdict) === true && Boolean(verdict.reason ?? verdict.ask)
  return isRefusal(verdict) || isReasonedAsk || [verdict.additionalContext ?? []].flat().length > 0
}

/**
 * Who knows what of one tool call's output, across all its stages. A plugin that heard the output before a guard did
 * could put it back afterwards, so from then on its answers are set aside.
 */
export class OutputWatch {
  /** The guard on a stage that has overruled somebody. It cannot judge what a further attempt at the call brings. */
  stageGuard: string | undefined
  readonly #hearers = new Set<string>()
  /** By plugin: the guard that judged an altered output, of which that plugin may have heard more. */
  readonly #overruled = new Map<string, string>()
  /** The guard that withheld something which others had heard. They can tell any plugin, through `$.state`. */
  #withholder: string | undefined
  #isAltered = false

  get isHeard(): boolean {
    return this.#hearers.size > 0
  }

  /** A guard that may have let through less than some other plugin knows. */
  get overruler(): string | undefined {
    return this.#withholder ?? this.#overruled.values().next().value
  }

  heard(plugin: string): void {
    this.#hearers.add(plugin)
  }

  altered(): void {
    this.#isAltered = true
  }

  judged(guard: string, isStage: boolean): void {
    if (!this.#isAltered) return
    for (const plugin of this.#hearers) this.#overruled.set(plugin, guard)
    if (isStage) this.stageGuard = guard
  }

  withheld(guard: string, isStage: boolean): void {
    if (!this.isHeard) return
    this.#withholder = guard
    if (isStage) this.stageGuard = guard
  }

  /** The guard's chain has answered while the output was on its way, so whoever hears it from now on knows more. */
  leftBehind(guard: string): void {
    this.#withholder = guard
  }

  /** The guard whose answer `plugin` may no longer change, if there is one. */
  overrulerOf(plugin: string): string | undefined {
    return this.#withholder ?? this.#overruled.get(plugin)
  }
}
