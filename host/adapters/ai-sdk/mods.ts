import { type generateText, jsonSchema, type LanguageModel, type streamText, type Tool, type ToolSet } from 'ai'
import { ModError } from '../../../runtime/base/errors.js'
import {
  type Agent,
  type AgentCall,
  type AgentOutput,
  type Conversation,
  type ConversationOptions,
  openConversation,
  type Remark,
  type SessionOpener,
} from '../../conversation/index.js'
import { History, REPLY_TOOL, textOf, textParts } from './history.js'
import { wrapModel } from './model.js'
import { OutsideCalls } from './outside-calls.js'
import { type Model, usageOf } from './parts.js'
import { type Chat, Run } from './run.js'
import { execute, readOutput, type SdkToolDescription, validated, wrapTool } from './tools.js'

export interface SdkAgent extends Omit<Agent, 'tools'> {
  tools?: Readonly<Record<string, SdkToolDescription>>
  /** Finds the model that a mod names. By default every request goes to the call's own. */
  modelNamed?(id: string): LanguageModel | undefined
  /** The provider's tools that stay on offer beside a guard, although it cannot judge what the provider runs. */
  unguardedTools?: readonly string[]
}

type GenerateSettings<Tools extends ToolSet> = Parameters<typeof generateText<Tools>>[0]
/** What `generateText` or `streamText` takes. */
export type CallSettings<Tools extends ToolSet = ToolSet> = GenerateSettings<Tools> &
  Parameters<typeof streamText<Tools>>[0]

const MAX_REMARKS = 100

/** The mods of one chat. Its turns run one after the other. */
export class Mods implements AsyncDisposable {
  /** What mods had for the person, where the agent gave no `show`. Take them out as you show them. */
  readonly remarks: Remark[] = []
  /** What mods submitted. Take each out, and send it as the next prompt. */
  readonly prompts: string[] = []
  readonly #agent: SdkAgent
  #chat!: Chat
  #run: Run | undefined
  /** The provider's tools of which the person has been told. */
  readonly #leftOut = new Set<string>()
  #latest: { model: Model; tools: ToolSet } | undefined

  private constructor(agent: SdkAgent) {
    this.#agent = agent
  }

  /** @internal */
  static async open(opener: SessionOpener, options: ConversationOptions, agent: SdkAgent): Promise<Mods> {
    const mods = new Mods(agent)
    const { tools = {}, modelNamed: _modelNamed, unguardedTools: _unguardedTools, ...own } = agent
    const conversation = await openConversation(opener, options, {
      show: (remark) => void (mods.remarks.push(remark) > MAX_REMARKS && mods.remarks.shift()),
      onPrompt: (text) => void mods.prompts.push(text),
      complete: (request, { signal }) => mods.#complete(request, signal),
      runTool: (call, { signal }) => mods.#runTool(call, signal),
      ...own,
      tools: Object.fromEntries(
        Object.entries(tools).map(([name, { read: _read, ...description }]) => [name, description]),
      ),
    })
    const history = new History()
    const notice = (text: string): void => conversation.parts.state.outbox.notice(text)
    mods.#chat = {
      conversation,
      history,
      outside: new OutsideCalls(conversation, history, tools),
      notice,
      modelNamed: (id) => mods.#modelNamed(id),
      onPrompt: (text) => (agent.onPrompt ? agent.onPrompt(text) : void mods.prompts.push(text)),
      onProviderCall(name) {
        if (mods.#needsGuarding(name))
          notice(`The provider ran ${name}, and no guard could judge the call or its result.`)
      },
    }
    return mods
  }

  get conversation(): Conversation {
    return this.#chat.conversation
  }

  /** Starts a turn, and gives the settings with which `generateText` or `streamText` runs it through the mods. */
  async turn<Tools extends ToolSet>(settings: CallSettings<Tools>): Promise<CallSettings<Tools>> {
    const { conversation, outside } = this.#chat
    const { stopWhen, prepareStep, onFinish, abortSignal, activeTools, experimental_repairToolCall: repair } = settings
    const model = modelOf(settings.model)
    const tools: ToolSet = settings.tools ?? {}
    this.#latest = { model, tools }
    const systems =
      typeof settings.system === 'string'
        ? [settings.system]
        : [settings.system ?? []].flat().map(({ content }) => content)
    const listed = Object.entries(tools)
      .filter(([name, tool]) => this.#mayOffer(name, tool))
      .map(([name, { description }]) => ({ name, description }))
    const setup = await conversation.prepare({ system: systems.join('\n\n'), tools: listed, model: model.modelId })
    const run = new Run(this.#chat, abortSignal)

    const offered: ToolSet = {}
    for (const { name, description } of setup.tools) {
      const tool: Tool = { ...tools[name]!, ...(description && { description }) }
      offered[name] = tool.execute ? wrapTool(name, tool, this.#agent.tools?.[name], run) : tool
    }
    for (const { name, description, inputSchema } of setup.modTools) {
      offered[name] = wrapTool(
        name,
        { type: 'dynamic', description, inputSchema: jsonSchema(inputSchema) },
        undefined,
        run,
      )
    }
    outside.tools = { ...tools, ...offered }
    const added = Object.keys(offered).some((name) => outside.takes(name)) ? [REPLY_TOOL] : []
    if (added.length > 0) offered[REPLY_TOOL] = outside.replyTool()
    const given = settings.messages ?? settings.prompt ?? []
    await run.start(typeof given === 'string' ? [{ role: 'user', content: given }] : given, this.#run)
    this.#run = run
    return {
      ...settings,
      model: wrapModel(model, run),
      system: setup.system === systems.join('\n\n') ? settings.system : setup.system,
      // The mods' tools are dynamic ones, which the SDK's types allow beside any set.
      tools: offered as Tools,
      activeTools: activeTools && [...activeTools, ...setup.modTools.map(({ name }) => name), ...added],
      stopWhen: [...[stopWhen ?? (() => true)].flat(), () => run.isHalted],
      async prepareStep(step) {
        const prepared = await prepareStep?.({ ...step, model })
        return (
          prepared && {
            ...prepared,
            model: prepared.model && wrapModel(modelOf(prepared.model), run),
            activeTools: prepared.activeTools && [...prepared.activeTools, ...added],
          }
        )
      },
      experimental_repairToolCall:
        repair &&
        (async (broken) => {
          const repaired = await repair(broken)
          return repaired && outside.clear(repaired, abortSignal)
        }),
      async onFinish(event: Parameters<NonNullable<GenerateSettings<Tools>['onFinish']>>[0]) {
        await run.finish()
        await onFinish?.(event)
      },
    }
  }

  async close(): Promise<void> {
    await this.#run?.endPause()
    return this.conversation.close()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  /** What the provider runs is over before any mod hears of it. */
  #mayOffer(name: string, tool: Tool): boolean {
    if (tool.type !== 'provider' || tool.execute || !this.#needsGuarding(name)) return true
    const text = `The provider's tool ${name} is not offered, since no guard can judge it. To offer it, list it in unguardedTools.`
    if (!this.#leftOut.has(name)) this.#chat.notice(text)
    this.#leftOut.add(name)
    return false
  }

  #needsGuarding(toolName: string): boolean {
    return this.conversation.parts.state.hasGuards && !this.#agent.unguardedTools?.includes(toolName)
  }

  #modelNamed(id: string): Model | undefined {
    const model = this.#agent.modelNamed?.(id)
    return model === undefined ? undefined : modelOf(model)
  }

  async #complete(
    request: Parameters<NonNullable<Agent['complete']>>[0],
    abortSignal: AbortSignal,
  ): Promise<Awaited<ReturnType<NonNullable<Agent['complete']>>>> {
    const model = this.#modelNamed(request.model) ?? this.#latest?.model
    if (!model) throw new ModError('MODEL_UNANSWERED', { message: 'There is no model before the first turn.' })
    const system = request.system ? [{ role: 'system' as const, content: request.system }] : []
    const prompt = [...system, { role: 'user' as const, content: textParts([request.prompt]) }]
    const { content, usage } = await model.doGenerate({
      prompt,
      maxOutputTokens: request.maxTokens ?? 1024,
      abortSignal,
    })
    return { text: textOf(content), usage: { ...usageOf(usage), model: model.modelId } }
  }

  /** A tool that needs approval is not for mods: the SDK asks only about the model's calls. */
  async #runTool(
    { tool: name, input: given, id: toolCallId = '' }: AgentCall,
    abortSignal: AbortSignal,
  ): Promise<AgentOutput | undefined> {
    const tool = this.#latest?.tools[name]
    if (!tool?.execute || tool.needsApproval) return undefined
    const input = await validated(tool, given)
    const output = await execute(tool, input, { toolCallId, messages: [], abortSignal })
    return readOutput(tool, this.#agent.tools?.[name], { toolCallId, input, output })
  }
}

function modelOf(model: LanguageModel): Model {
  if (typeof model === 'object' && model?.specificationVersion === 'v3') return model
  const message = "The model must be an object from a provider of AI SDK 6. For a name, use gateway('provider/model')."
  throw new ModError('CONVERSATION_INVALID', { message })
}
