import { jsonSchema, type ModelMessage, type Tool, type ToolResultPart, type ToolSet } from 'ai'
import { parseJson, toJson } from '../../../runtime/base/data.js'
import { isSameData } from '../../../runtime/base/equal.js'
import type { AgentCall, AgentOutput, Conversation, ToolReply } from '../../conversation/index.js'
import { type History, REPLY_TOOL } from './history.js'
import type { Params, SdkPart } from './parts.js'
import { fieldsOf, modelOutputOf, readModelOutput, type SdkToolDescription, validated } from './tools.js'

export type CallPart = Extract<SdkPart, { type: 'tool-call' }>
type Messages = readonly (ModelMessage | Params['prompt'][number])[]

/**
 * The calls that leave the SDK before they run: for the person's approval, or for the program to run. They pass the
 * mods in two steps, and may outlast a call of `generateText`.
 */
export class OutsideCalls {
  /** The tools of the latest turn, with those of the mods. */
  tools: ToolSet = {}
  /** Told when a hook ends the turn. */
  onHalt: () => void = () => {}
  readonly #conversation: Conversation
  readonly #history: History
  readonly #descriptions: Readonly<Record<string, SdkToolDescription>>
  /** By id: the calls between their steps, as they may run. */
  readonly #waiting = new Map<string, AgentCall>()
  /** The ids of all calls that have had a first step, whose results ordinary mods expect too. */
  readonly #begun = new Set<string>()
  /** By id: what the model is to read of a call that must not run. */
  readonly #replies = new Map<string, ToolReply>()

  constructor(
    conversation: Conversation,
    history: History,
    descriptions: Readonly<Record<string, SdkToolDescription>>,
  ) {
    this.#conversation = conversation
    this.#history = history
    this.#descriptions = descriptions
  }

  get isWaiting(): boolean {
    return this.#waiting.size > 0
  }

  takes(toolName: string): boolean {
    const tool = Object.hasOwn(this.tools, toolName) ? this.tools[toolName] : undefined
    return tool !== undefined && (!tool.execute || Boolean(tool.needsApproval))
  }

  /** The SDK cannot refuse a call that it hands out. So a call that must not run becomes a call of this tool. */
  replyTool(): Tool {
    return {
      type: 'dynamic',
      inputSchema: jsonSchema({ type: 'object' }),
      execute: (_input, { toolCallId }) => {
        const reply = this.#replies.get(toolCallId)
        this.#replies.delete(toolCallId)
        if (!reply || reply.isError) throw new Error(reply?.text ?? `No such tool available: ${REPLY_TOOL}`)
        return reply.text
      },
    }
  }

  /** The first step. It gives the call that the SDK is to act on. */
  async clear(part: CallPart, signal: AbortSignal | undefined): Promise<CallPart> {
    const { toolName: tool, toolCallId: id } = part
    const written = parseJson(part.input.trim() || '{}')
    // The SDK refuses this itself.
    if (!this.takes(tool) || written === undefined) return part
    const given = await validated(this.tools[tool]!, written).catch(() => written)
    const shown = fieldsOf(given)
    await this.#conversation.cancelTool({ tool, input: shown, id })
    const decision = await this.#conversation.beforeTool({ tool, input: shown, id }, { signal })
    if (decision.action === 'reply') {
      this.#waiting.delete(id)
      this.#replies.set(id, this.#heed(id, decision))
      return { ...part, toolName: REPLY_TOOL, input: toJson({ tool, input: written }) }
    }
    const { input, isChanged } = decision
    this.#waiting.set(id, { tool, input, id })
    this.#begun.add(id)
    return isChanged ? { ...part, input: toJson(shown === given ? input : input.input) } : part
  }

  /** Whether an approved call is the very one that had the first step. The messages may have come from a browser. */
  async claim(call: AgentCall & { id: string }): Promise<boolean> {
    const cleared = this.#waiting.get(call.id)
    this.#waiting.delete(call.id)
    if (isSameData(cleared, call)) return true
    if (cleared) await this.#conversation.cancelTool(cleared)
    return false
  }

  /** The conversation has ended the calls that waited, or is about to. */
  forget(): void {
    this.#waiting.clear()
  }

  /**
   * The second step, for the results that the program has put in the messages. Those from before this chat was opened
   * pass the mods only if one of them is a guard.
   */
  async judgeResults(messages: Messages, { onlyAwaited = false } = {}): Promise<void> {
    const { hasGuards } = this.#conversation.parts.state
    const inputs = new Map<string, unknown>()
    for (const message of messages) {
      for (const part of typeof message.content === 'string' ? [] : message.content) {
        if (part.type === 'tool-call') inputs.set(part.toolCallId, part.input)
        if (part.type !== 'tool-result' || message.role !== 'tool' || !this.#isFromOutside(part)) continue
        const id = part.toolCallId
        const isDue = onlyAwaited
          ? this.#waiting.has(id)
          : hasGuards || this.#begun.has(id) || message === messages.at(-1)
        if (isDue && !this.#history.hasResult(part)) await this.#judge(part, inputs.get(id))
      }
    }
  }

  #isFromOutside({ toolName, output }: ToolResultPart): boolean {
    return output.type === 'execution-denied' || (toolName !== REPLY_TOOL && !this.tools[toolName]?.execute)
  }

  async #judge(result: ToolResultPart, input: unknown): Promise<void> {
    const { toolCallId: id, toolName: tool, output } = result
    const call = this.#waiting.get(id) ?? { tool, input: fieldsOf(input), id }
    this.#waiting.delete(id)
    if (output.type === 'execution-denied') {
      await this.#conversation.cancelTool(call)
      // The reason is the person's own text.
      const judged = output.reason ? await this.#conversation.judgeOldMessage(output.reason) : undefined
      return this.#history.noteResult(result, {
        ...output,
        reason: judged && 'text' in judged ? judged.text : undefined,
      })
    }
    const reply = this.#heed(id, await this.#conversation.afterTool(call, this.#read(result)))
    const changed = reply.isError ? { type: 'error-text' as const, value: reply.text } : modelOutputOf(reply)
    this.#history.noteResult(result, reply.isChanged ? changed : undefined)
  }

  #read({ toolName, output }: ToolResultPart): AgentOutput {
    const description = this.#descriptions[toolName]
    const isAsGiven = (output.type === 'json' || output.type === 'text') && !this.tools[toolName]?.toModelOutput
    return description?.read && isAsGiven ? description.read(output.value) : readModelOutput(output)
  }

  #heed(id: string, reply: ToolReply): ToolReply {
    this.#history.noteContext(id, reply.context)
    if (reply.halt) this.onHalt()
    return reply
  }
}
