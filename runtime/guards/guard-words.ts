import { defined } from '../base/data.js'
import { isSameData } from '../base/equal.js'
import type { RaisedEvent } from '../chain/link.js'
import type { EventRow, Fields } from '../contract/rows/row.js'
import { altersOutput } from './output-watch.js'
import type { GuardSetting } from './setting.js'

interface Word {
  guard: string
  answer: Fields
}

/** What the guards of one event have refused, asked, rewritten or replaced. It holds the outcome to that. */
export class GuardWords {
  refusal: Word | undefined
  ask: Word | undefined
  replacement: (Word & { isOfRealOutput: boolean }) | undefined
  readonly #dispatch: RaisedEvent
  readonly #input: Fields
  readonly #setting: GuardSetting

  constructor(dispatch: RaisedEvent, input: Fields, setting: GuardSetting) {
    this.#dispatch = dispatch
    this.#input = input
    this.#setting = setting
  }

  /** Notes a guard's answer, so that nothing above it can undo it. `below` is what its `next` gave. */
  record(guard: string, answer: Fields, below: Fields = {}, isOfRealOutput = true): void {
    const { rule, outputs, report, isStage } = this.#setting
    if (rule.isRefusal(answer)) this.refusal = { guard, answer }
    else if (rule.isAsk?.(answer)) this.ask = { guard, answer }
    if (rule.kind === 'verdict' && answer.updatedInput && !isSameData(answer.updatedInput, report.rewrite?.input)) {
      const isOwn = !isSameData(answer.updatedInput, below.updatedInput)
      report.rewrite = { guard, input: answer.updatedInput as Fields, isOwn }
    }
    if (rule.kind !== 'review' || !(altersOutput(answer, below) || altersOutput(answer, {}))) return
    outputs.withheld(guard, isStage)
    // A plugin above can ask again about an output that it has made up.
    if (isOfRealOutput || !this.replacement?.isOfRealOutput) this.replacement = { guard, answer, isOfRealOutput }
    report.replacedBy = guard
  }

  /** Refuses the event in a guard's name. */
  refuse(guard: string, reason: string): Fields {
    const answer = this.rowFor(guard).refuse!(reason, this.#input) as Fields
    this.record(guard, answer)
    return answer
  }

  clamp(answer: Fields): Fields {
    const { rule, report } = this.#setting
    const { authorship } = this.#dispatch
    const { refusal, ask, replacement } = this
    if (rule.isRefusal(answer)) return answer
    // A guard can finish after the plugin above it has answered.
    if (replacement && !altersOutput(answer, {})) return replacement.answer
    const word = refusal ?? ask
    if (word && authorship) authorship.plugin = word.guard
    if (refusal) return refusal.answer
    const rewrite = report.rewrite && !answer.updatedInput && { updatedInput: report.rewrite.input }
    if (!ask) return rewrite ? defined({ ...answer, ...rewrite }) : answer
    report.askedBy = ask.guard
    const { decision, reason, ask: question } = ask.answer
    return defined({ ...ask.answer, ...answer, decision, reason, ask: question, allow: undefined, ...rewrite })
  }

  /** The event's row, as it binds a guard. */
  rowFor(guard: string): EventRow {
    const { row } = this.#dispatch
    const { rule, report } = this.#setting
    if (rule.kind === 'review') {
      const refuse = (reason: string): Fields => {
        report.refusal = { guard, reason }
        return { block: reason, updatedToolOutput: reason }
      }
      return { ...row, refuse }
    }
    if (rule.kind !== 'run') return row
    // Other plugins must keep the context from beneath, but that is one of the things that a guard may withhold.
    const withoutContext = (result: unknown): Fields => ({ ...(result as Fields), context: undefined })
    return {
      ...row,
      settle: (answer, context) => row.settle!(answer, { ...context, below: context.below.map(withoutContext) }),
    }
  }
}
