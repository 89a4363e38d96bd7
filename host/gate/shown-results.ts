import { defined, merged } from '../../runtime/base/data.js'
import { isRecord, isSameData } from '../../runtime/base/equal.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { GuardReport, ReviewRequest } from '../../runtime/wire/session-messages.js'
import type { CallOptions } from '../base/calls.js'
import type { Notice } from '../base/reports.js'
import { forMods, replaced, type ResultRules, textOf, type ToolResult, unsuccessful } from './results.js'

/** A result, with what the model gets beside it. */
export interface ShownResult {
  toolResult: ToolResult
  /** From classic hooks. Only guards are shown it. */
  context: readonly string[]
  ran: boolean
}

interface Showing {
  ref: number
  entry: ShownResult
  shown: Fields
}

const TEXT_IGNORED: Notice = Object.freeze({
  code: 'TEXT_IGNORED',
  message: 'A mod changed only the text of a tool result, which has no effect. Return { result: newText } instead.',
})

/** The results that a `tool.call` or `tool.run` chain was shown, each under a `ref`. It reads the chain's answer by them. */
export class ShownResults {
  /** What the chain's dispatch needs for its guards. */
  readonly forGuards: Pick<CallOptions, 'review' | 'onGuards'>
  /** What they have said, once the chain has answered. */
  guards: GuardReport = {}
  readonly #showings: Showing[] = []
  readonly #rules: ResultRules
  readonly #takesBlocks: boolean
  readonly #hasGuards: boolean

  constructor(event: 'tool.call' | 'tool.run', rules: ResultRules, hasGuards: boolean) {
    this.#rules = rules
    this.#takesBlocks = event === 'tool.run'
    this.#hasGuards = hasGuards
    this.forGuards = hasGuards
      ? {
          review: (request) => (request.step === 'reveal' ? this.#reveal(request) : this.#seal(request)),
          onGuards: (report) => (this.guards = report),
        }
      : {}
  }

  /** The core's answer. `hasMore` tells the worker that a guard must be shown more than this. */
  show(entry: ShownResult): Fields {
    const shown = this.#add(entry)
    return this.#hasGuards && (entry.context.length > 0 || entry.toolResult.content)
      ? { ...shown, hasMore: true }
      : shown
  }

  /** What a `{ result }` comes to, and the entry that it stands for. A failure stays one, unless Claude Code's rules hold. */
  settle(answer: Fields, refs = this.guards.refs): { toolResult: ToolResult; entry?: ShownResult } {
    const open = refs ? this.#showings.filter(({ ref }) => refs.includes(ref)) : this.#showings
    const named = open.find(({ ref }) => ref === answer.ref)
    const isUnchanged = ({ shown }: Showing): boolean => isSameData(shown.result, answer.result)
    const entry = (named ?? open.findLast(isUnchanged) ?? open.at(-1))?.entry
    const context = answer.context as string[] | undefined
    const added = defined({
      context,
      content: this.#takesBlocks ? (answer.content as unknown[] | undefined) : undefined,
    })
    const status = (entry ?? this.#showings.at(-1)?.entry)?.toolResult.status ?? 'ok'
    const keepsOriginal = named !== undefined && isUnchanged(named)
    if (keepsOriginal && answer.text !== undefined && answer.text !== named.shown.text) this.#rules.notify(TEXT_IGNORED)
    if (entry && (status === 'denied' || status === 'aborted' || keepsOriginal))
      return { entry, toolResult: merged(entry.toolResult, status === 'ok' ? added : defined({ context })) }
    const isError = status !== 'ok' || answer.isError === true
    return { entry, toolResult: { ...replaced(answer.result, isError, this.#rules), ...added } }
  }

  #add(entry: ShownResult, view = entry.toolResult): Fields {
    const ref = this.#showings.length + 1
    const shown = { ref, ...forMods(view, this.#rules) }
    this.#showings.push({ ref, entry, shown })
    return shown
  }

  #reveal({ answer, refs }: ReviewRequest): Fields {
    const { toolResult, entry = { context: [], ran: false } } = this.settle(answer, refs)
    const blocks = (toolResult.content ?? []).flatMap((block) =>
      isRecord(block) && typeof block.text === 'string' && !toolResult.text.includes(block.text) ? block.text : [],
    )
    const text = [toolResult.text, ...blocks].join('\n')
    const context = [...entry.context, ...(toolResult.context ?? [])]
    const view = { ...toolResult, text, context: context.length > 0 ? context : undefined }
    return defined({ ...this.#add({ ...entry, toolResult }, view), isEnd: answer.isEnd })
  }

  /** Under Claude Code's rules the text of a failure cannot be edited, but a guard's replacement holds. */
  #rewordedFailure(entry: ShownResult | undefined, result: unknown): ToolResult | undefined {
    if (this.#rules.claudeTool === undefined || entry?.toolResult.status !== 'failed' || typeof result !== 'string')
      return undefined
    return unsuccessful('failed', result.replace(/^Error: /, ''), this.#rules)
  }

  /** All that the guard left out of its answer is gone, and what it changed holds, be it only the text. */
  #seal({ answer: given, refs }: ReviewRequest): Fields {
    const { shown, entry } = this.#showings.find(({ ref }) => ref === given.ref && refs.includes(ref)) ?? {}
    const isSame = shown !== undefined && isSameData(shown.result, given.result)
    const isTextEdit = isSame && typeof given.text === 'string' && given.text !== shown.text
    const answer = isTextEdit ? { ref: given.ref, result: given.text, context: given.context } : given
    const failure = isSame && !isTextEdit ? undefined : this.#rewordedFailure(entry, answer.result)
    const settled = failure ? { toolResult: failure, entry } : this.settle(answer, refs)
    const { status } = settled.toolResult
    const isRewordedRefusal = (status === 'denied' || status === 'aborted') && (!isSame || isTextEdit)
    const toolResult = isRewordedRefusal ? unsuccessful(status, textOf(answer.result), this.#rules) : settled.toolResult
    const kept = (answer.context ?? []) as string[]
    const fromHooks = settled.entry?.context ?? []
    const fromMods = kept.filter((text) => !fromHooks.includes(text))
    const sealed: ShownResult = {
      toolResult: { ...toolResult, context: fromMods.length > 0 ? fromMods : undefined },
      context: fromHooks.filter((text) => kept.includes(text)),
      ran: settled.entry?.ran ?? false,
    }
    return defined({ ...this.show(sealed), isEnd: given.isEnd })
  }
}
