import { isRecord } from '../../../runtime/base/equal.js'
import type { ToolReply } from '../../conversation/types.js'
import type { AttachedSession } from '../base/attached-session.js'
import { replyText } from '../base/plain-text.js'
import type { PiApi, PiContext, PiEvents, PiMessage, PiResult } from './api.js'
import { outputOf, resultOf } from './messages.js'
import { ToolList } from './tool-list.js'

type Outcome = Pick<ToolReply, 'context' | 'halt'>

/** The model's tool calls in one session of pi. */
export class PiCalls {
  readonly tools: ToolList
  readonly #mods: AttachedSession
  readonly #context: PiContext
  readonly #heed: (outcome: Outcome) => void
  /** By call: a result that a mod gave in place of the tool. */
  readonly #madeUp = new Map<string, ToolReply>()

  /** `heed` takes what a reply holds beside its result. */
  constructor(pi: PiApi, context: PiContext, mods: AttachedSession, heed: (outcome: Outcome) => void) {
    this.#mods = mods
    this.#context = context
    this.#heed = heed
    this.tools = new ToolList(pi, async (tool, id, input, signal) => {
      const reply = await mods.callModTool({ tool, input, id }, { signal })
      heed(reply)
      return resultOf(reply)
    })
  }

  /** pi can only block a call. Where a mod gave a result, `stored` then makes a success of it. */
  async before(event: PiEvents['tool_call']): Promise<{ block: true; reason: string } | undefined> {
    const { toolName: tool, toolCallId: id, input, parentToolCallId } = event
    if (this.tools.isModTool(tool)) return undefined
    const { signal } = this.#context
    const decision = await this.#mods.beforeTool({ tool, id, input: structuredClone(input) }, { signal })
    if (decision.action === 'reply') {
      this.#heed(decision)
      if (!decision.isError && parentToolCallId === undefined) this.#madeUp.set(id, decision)
      return { block: true, reason: replyText(decision) }
    }
    if (!decision.isChanged) return undefined
    for (const name of Object.keys(input)) delete input[name]
    Object.assign(input, decision.input)
    return undefined
  }

  async after(event: PiEvents['tool_result']): Promise<PiResult | undefined> {
    const { toolName: tool, toolCallId: id, input, parentToolCallId, structuredContent } = event
    if (this.tools.isModTool(tool)) return undefined
    const output = outputOf(tool, event)
    // A script in code mode reads the structured result, where a command's output is much longer than in the text.
    const forScript = parentToolCallId !== undefined && isRecord(structuredContent) ? structuredContent : undefined
    const printed = tool === 'bash' && typeof forScript?.output === 'string' ? forScript.output : undefined
    const reply = await this.#mods.afterTool({ tool, id, input }, { ...output, text: printed ?? output.text })
    this.#heed(reply)
    if (!reply.isChanged) return undefined
    const keepsShape = printed !== undefined && reply.status !== 'denied'
    return { ...resultOf(reply), ...(keepsShape && { structuredContent: { ...forScript, output: replyText(reply) } }) }
  }

  /** A call that another extension blocked, or that was aborted before it started, gets no result. */
  async ended({ toolName: tool, toolCallId: id }: PiEvents['tool_execution_end']): Promise<void> {
    await this.#mods.attempt((conversation) => conversation.cancelTool({ tool, id, input: {} }))
  }

  /** The message of a result as pi is to store it, if that differs. */
  stored(message: PiMessage): PiMessage | undefined {
    const { toolCallId: id = '' } = message
    const madeUp = this.#madeUp.get(id)
    this.#madeUp.delete(id)
    return madeUp && { ...message, ...resultOf(madeUp) }
  }
}
