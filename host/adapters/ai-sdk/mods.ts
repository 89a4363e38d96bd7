import { addAbortListener } from 'node:events'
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
import { History, textOf, textParts } from './history.js'
import { type Run, wrapModel } from './model.js'
import { type Model, usageOf } from './parts.js'
import { execute, readOutput, type SdkToolDescription, validated, wrapTool } from './tools.js'

export interface SdkAgent extends Omit<Agent, 'tools'> {
  tools?: Readonly<Record<string, SdkToolDescription>>
  /** Finds the model that a mod names. By default every request goes to the call's own. */
  modelNamed?(id: string): LanguageModel | undefined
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
  readonly #history = new History()
  #conversation!: Conversation
  #latest: { model: Model; tools: ToolSet } | undefined

  private constructor(agent: SdkAgent) {
    this.#agent = agent
  }

  /** @internal */
  static async open(opener: SessionOpener, options: ConversationOptions, agent: SdkAgent): Promise<Mods> {
    const mods = new Mods(agent)
    const { tools = {}, modelNamed: _modelNamed, ...own } = agent
    mods.#conversation = await openConversation(opener, options, {
      show: (remark) => void (mods.remarks.push(remark) > MAX_REMARKS && mods.remarks.shift()),
      onPrompt: (text) => void mods.prompts.push(text),
      complete: (request, { signal }) => mods.#complete(request, signal),
      runTool: (call, { signal }) => mods.#runTool(call, signal),
      ...own,
      tools: Object.fromEntries(
        Object.entries(tools).map(([name, { read: _read, ...description }]) => [name, description]),
      ),
    })
    return mods
  }

  get conversation(): Conversation {
    return this.#conversation
  }

  /** Starts a turn, and gives the settings with which `generateText` or `streamText` runs it through the mods. */
  async turn<Tools extends ToolSet>(settings: CallSettings<Tools>): Promise<CallSettings<Tools>> {
    const conversation = this.#conversation
    const { stopWhen, prepareStep, onFinish, abortSignal, activeTools } = settings
    const model = modelOf(settings.model)
    const tools: ToolSet = settings.tools ?? {}
    this.#latest = { model, tools }
    const systems =
      typeof settings.system === 'string'
        ? [settings.system]
        : [settings.system ?? []].flat().map(({ content }) => content)
    const listed = Object.entries(tools).map(([name, { description }]) => ({ name, description }))
    const setup = await conversation.prepare({ system: systems.join('\n\n'), tools: listed, model: model.modelId })
    const run = await this.#start(settings.messages ?? settings.prompt, abortSignal)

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
    return {
      ...settings,
      model: wrapModel(model, run),
      system: setup.system === systems.join('\n\n') ? settings.system : setup.system,
      // The mods' tools are dynamic ones, which the SDK's types allow beside any set.
      tools: offered as Tools,
      activeTools: activeTools && [...activeTools, ...setup.modTools.map(({ name }) => name)],
      stopWhen: [...[stopWhen ?? (() => true)].flat(), () => run.isHalted],
      async prepareStep(step) {
        const prepared = await prepareStep?.({ ...step, model })
        return prepared?.model ? { ...prepared, model: wrapModel(modelOf(prepared.model), run) } : prepared
      },
      async onFinish(event: Parameters<NonNullable<GenerateSettings<Tools>['onFinish']>>[0]) {
        // The SDK stopped after a tool, so a Stop hook cannot have it go on.
        if ((await run.end({}))?.continueWith !== undefined) await run.end({ reason: 'aborted' })
        await onFinish?.(event)
      },
    }
  }

  close(): Promise<void> {
    return this.#conversation.close()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  async #start(given: CallSettings['prompt'], signal: AbortSignal | undefined): Promise<Run> {
    const conversation = this.#conversation
    const last = typeof given === 'string' ? { role: 'user' as const, content: given } : given?.at(-1)
    let reply: string | undefined
    if (last?.role === 'user') {
      const typed = textOf(last.content)
      const answer = await conversation.prompt(typed, { signal })
      if (answer.action !== 'send') reply = answer.action === 'answered' ? answer.text : answer.reason
      this.#history.notePrompt(
        typed,
        answer.action === 'send' ? { text: answer.text, context: answer.context } : { context: [] },
      )
    }
    let isOver = reply !== undefined
    const end: Run['end'] = async (ending) => {
      if (isOver) return undefined
      isOver = true
      const result = await conversation.endTurn(ending)
      isOver = result.continueWith === undefined
      if (isOver) listener?.[Symbol.dispose]()
      for (const text of result.prompts) {
        if (this.#agent.onPrompt) this.#agent.onPrompt(text)
        else this.prompts.push(text)
      }
      return result
    }
    const listener = signal && !isOver ? addAbortListener(signal, () => void end({ reason: 'aborted' })) : undefined
    return {
      conversation,
      history: this.#history,
      reply,
      isHalted: false,
      end,
      modelNamed: (id) => this.#modelNamed(id),
    }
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
