import { isSameData } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { withoutErrorTags } from '../../../runtime/contract/tool-results/render.js'
import type { AgentCall, AgentOutput, BeforeToolOptions, PromptOptions, ToolReply } from '../../conversation/types.js'
import type { AttachedSession } from '../base/attached-session.js'
import { MCP_SERVER, mcpNameOf } from './hook-settings.js'

/** What a hook is to bring about. Each agent has its own words for it. */
export interface HookVerdict {
  /** Stops the prompt or the call, or takes the place of the result. It holds the context too. */
  block?: string | undefined
  context?: string[] | undefined
  /** The arguments to run with, if they were changed. */
  input?: Fields | undefined
  /** The text to send, if it was changed. */
  text?: string | undefined
  ask?: string | undefined
  halt?: ToolReply['halt']
}

/** These agents report each block as an error, so the model is told when it is none. */
const CHANGED = '[Not an error: the tool ran, and a mod changed its result to this.]'
const ANSWERED = '[Not an error: a mod answered this call with this result.]'
const MAX_EXPECTED_CALLS = 64

/** The steps of a session whose agent can only block, add context, and at best change arguments. */
export class HookSteps {
  #toldSystem = ''
  /** What the end of a turn had the agent send. Some agents announce it as a prompt. */
  #sentOn: string | undefined
  /** Calls of mods' tools that a hook has announced, and that the MCP server has yet to bring. */
  #expected: { call: AgentCall; name: string }[] = []
  /** Calls of mods' tools that have run, and whose second hook has yet to come. */
  #served: AgentCall[] = []

  constructor(
    readonly session: AttachedSession,
    readonly home: string,
  ) {}

  /** What mods add to the system prompt, unless the model already has it. */
  async system({ again = false } = {}): Promise<string[]> {
    const setup = await this.session.conversation?.prepare().catch(() => undefined)
    const added = setup?.addedSystem ?? this.#toldSystem
    const isNews = again || added !== this.#toldSystem
    this.#toldSystem = added
    return isNews && added ? [added] : []
  }

  async prompt(typed: string, options: PromptOptions & { canRewrite?: boolean }): Promise<HookVerdict> {
    const isOurs = typed.trim() === this.#sentOn?.trim()
    this.#sentOn = undefined
    if (isOurs) return {}
    const answer = await this.session.prompt(typed, options)
    if (answer.action === 'answered') return { block: answer.text.trim() || 'Done.' }
    if (answer.action === 'dropped') return { block: answer.reason.trim() || 'A mod dropped the prompt.' }
    const { text, context } = answer
    if (text.trim() === typed.trim()) return { context: [...(await this.system()), ...context] }
    // Where nothing was taken out, the new text can follow the old.
    const isLonger = text.includes(typed.trim())
    if (isLonger)
      return { context: [...(await this.system()), `A mod extended the prompt to this:\n${text}`, ...context] }
    if (options.canRewrite) return { text, context: [...(await this.system()), ...context] }
    await this.session.endTurn({ reason: 'aborted' })
    const block = 'A mod changed this prompt, which this agent cannot apply, so it was not sent.'
    this.session.log({ kind: 'refused', subject: 'prompt', text: block })
    return { block: `${block} The mod would have sent:\n${text}` }
  }

  async before(call: AgentCall, options: BeforeToolOptions): Promise<HookVerdict> {
    const name = await this.#modToolOf(call)
    if (name !== undefined) {
      this.#expected = [...this.#expected, { call, name }].slice(-MAX_EXPECTED_CALLS)
      return {}
    }
    const decision = await this.session.beforeTool(call, options)
    if (decision.action === 'reply') return { block: textOf(decision, ANSWERED), halt: decision.halt }
    return { input: decision.isChanged ? decision.input : undefined, ask: decision.ask }
  }

  /** For a call that mods cannot be asked about. */
  refuse({ tool }: AgentCall, block: string): HookVerdict {
    this.session.log({ kind: 'refused', subject: tool, text: block })
    return { block }
  }

  /** With `agentHasMore`, the output is only a part of the agent's, so what mods have read takes the place of that. */
  async after(call: AgentCall, output: AgentOutput, { agentHasMore = false } = {}): Promise<HookVerdict> {
    const served = this.#served.findIndex(({ tool, id, input }) =>
      id === undefined ? tool === call.tool && isSameData(input, call.input) : id === call.id,
    )
    if (served >= 0) {
      this.#served.splice(served, 1)
      return {}
    }
    const reply = await this.session.afterTool(call, output)
    const { isChanged, context, halt } = reply
    return (isChanged && !saysTheSame(reply, output)) || agentHasMore
      ? { block: textOf(reply, CHANGED), halt }
      : { context, halt }
  }

  /** Runs a mod's tool for the MCP server. It gives nothing if no hook of this session has announced the call. */
  async serve(mcpName: string, input: unknown, signal: AbortSignal): Promise<Fields | undefined> {
    const index = this.#expected.findIndex(
      ({ name, call }) => mcpNameOf(name) === mcpName && isSameData(call.input, input),
    )
    if (index < 0) return undefined
    const { call, name } = this.#expected.splice(index, 1)[0]!
    const reply = await this.session.callModTool({ ...call, tool: name }, { signal })
    this.#served = [...this.#served, call].slice(-MAX_EXPECTED_CALLS)
    return { content: [{ type: 'text', text: textOf(reply) }], isError: reply.isError }
  }

  /** A block keeps the turn going: for a Stop hook, or with the prompts that mods have submitted. */
  async endTurn(answer: string | null | undefined, agentId?: string): Promise<HookVerdict> {
    const { continueWith, prompts } = await this.session.endTurn({ answer: answer ?? undefined, agentId })
    const texts = continueWith === undefined ? [] : [continueWith]
    for (const prompt of prompts) {
      const sent = await this.session.prompt(prompt, { joinsTurn: texts.length > 0 })
      if (sent.action === 'send') texts.push(sent.text, ...sent.context)
    }
    if (agentId === undefined) this.#expected = []
    this.#sentOn = texts.join('\n').trim() || undefined
    return { block: this.#sentOn }
  }

  async #modToolOf({ tool }: AgentCall): Promise<string | undefined> {
    const prefix = `mcp__${MCP_SERVER}__`
    if (!tool.startsWith(prefix)) return undefined
    const { tools = [] } = (await this.session.conversation?.session.registrations()) ?? {}
    return tools.find(({ name }) => prefix + mcpNameOf(name) === tool)?.name
  }
}

/** A redactor that builds each result anew has often found nothing, and a block would show that as an error. */
function saysTheSame(reply: ToolReply, { text, isError, exitCode, blocks }: AgentOutput): boolean {
  const arePlain = !(reply.isError || reply.blocks || isError || exitCode || blocks)
  return arePlain && reply.text.trim() === text.trim()
}

/** An agent ignores a block that has no reason. */
function textOf({ text, isError, context }: ToolReply, preface?: string): string {
  return [!isError && preface, withoutErrorTags(text).trim() ? withoutErrorTags(text) : '(no output)', ...context]
    .filter(Boolean)
    .join('\n')
}
