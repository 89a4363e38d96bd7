import { setTimeout as nextTimers } from 'node:timers/promises'
import { isSameData } from '../../../runtime/base/equal.js'
import { safeText } from '../../../runtime/base/text.js'
import type * as Types from '../../conversation/types.js'
import { settlesWithin } from '../../base/waiting.js'
import { AttachedSession } from '../base/attached-session.js'
import { ask } from '../base/dialogs.js'
import { replyText } from '../base/plain-text.js'
import type { PiApi, PiContext, PiEvents, PiMessage, PiModules, PiNote, PiResult } from './api.js'
import { answerOf, historyOf, outputOf, resultOf, withAnswer } from './messages.js'
import { ENTRY_TYPE, Person } from './person.js'
import { PiServices } from './services.js'
import { PI } from './table.js'
import { Widget } from './widget.js'

/** A tool that the model never sees. Only a tool can tell pi to hide or describe others. */
const LOADOUT_TOOL = 'mod_run_loadout'
/** pi does not say when it turns down a prompt that an extension sent. */
const START_MS = 10_000

type Settling = { entries: object[]; continue?: true }

/** The mods in one session of pi. Each method named like an event of pi answers that event. */
export class PiSession {
  readonly #pi: PiApi
  readonly #context: PiContext
  readonly #person: Person
  readonly #services: PiServices
  readonly #widget: Widget | undefined
  #mods!: AttachedSession
  /** For the model, at pi's next chance to add a message. */
  #notes: string[] = []
  #prompts: string[] = []
  #ending: Types.TurnEnding = {}
  #loadout: object = { descriptions: {}, hiddenDeclarations: [LOADOUT_TOOL] }
  #onSettled: (() => void) | undefined
  #isClosed = false
  readonly #commands = new Set<string>()
  readonly #modTools = new Map<string, object>()
  /** By call: a result that a mod gave in place of the tool. */
  readonly #madeUp = new Map<string, Types.ToolReply>()

  private constructor(pi: PiApi, modules: PiModules, context: PiContext) {
    this.#pi = pi
    this.#context = context
    this.#person = new Person(pi, context)
    this.#services = new PiServices(pi, modules, context)
    const complain = (text: string): void => this.#mods.show({ kind: 'notice', text })
    this.#widget = context.mode === 'tui' ? new Widget(context.ui, modules.tui, complain) : undefined
  }

  static async open(pi: PiApi, modules: PiModules, context: PiContext, home: string): Promise<PiSession> {
    const session = new PiSession(pi, modules, context)
    const { cwd, sessionManager } = context
    const facts = {
      table: PI,
      home,
      cwd,
      sessionId: sessionManager.getSessionId(),
      transcriptPath: sessionManager.getSessionFile(),
    }
    session.#mods = await AttachedSession.open(facts, session.#offer())
    const screen = session.#mods.conversation?.screen
    if (screen) session.#widget?.mount(screen)
    await session.#listCommands()
    return session
  }

  #offer(): Types.Agent {
    const { ui, hasUI, model, sessionManager } = this.#context
    const history = historyOf(sessionManager.buildSessionProjection().messages)
    const widget = this.#widget
    return {
      model: model?.id,
      contextWindow: model?.contextWindow || undefined,
      history: history.length > 0 ? history : undefined,
      screen: widget && {
        columns: process.stdout.columns || 80,
        rows: process.stdout.rows || 24,
        onChange: () => widget.update(),
      },
      ...(hasUI && { ask: (question, { signal }) => ask(ui, question, signal) }),
      complete: (request, { signal }) => this.#services.complete(request, signal),
      runTool: (call, { signal }) => this.#services.runTool(call, signal),
      // pi's objects throw once their session is over.
      show: (remark) => void (this.#isClosed || this.#person.show(remark)),
      onPrompt: (text) => void (this.#isClosed || (hasUI ? this.#submit(text) : this.#prompts.push(text))),
      onAbort: () => this.#context.abort(),
    }
  }

  async close({ reason }: PiEvents['session_shutdown']): Promise<void> {
    this.#widget?.unmount()
    await this.#mods.close(reason === 'new' ? 'clear' : reason === 'resume' ? 'resume' : 'other')
    this.#isClosed = true
  }

  modelSelect({ model }: PiEvents['model_select']): void {
    this.#mods.conversation?.setModel(model.id, model.contextWindow)
  }

  async input({ text, streamingBehavior }: PiEvents['input']): Promise<{ action: string; text?: string }> {
    const answer = await this.#mods.prompt(text, { joinsTurn: streamingBehavior !== undefined })
    if (answer.action === 'send') {
      this.#notes.push(...answer.context)
      return answer.isChanged ? { action: 'transform', text: answer.text } : { action: 'continue' }
    }
    if (answer.action === 'dropped')
      this.#person.show({ kind: 'notice', text: `The prompt was not sent: ${answer.reason}` })
    else this.#person.answer(answer.text)
    if (!this.#context.hasUI) await this.#runPrompts(answer.action === 'dropped' ? 1 : answer.exitCode)
    return { action: 'handled' }
  }

  /** Without an interface pi exits after a command, so this waits for the turns that the command asked for. */
  async #runPrompts(exitCode: number | undefined): Promise<void> {
    if (exitCode) process.exitCode = exitCode
    await nextTimers()
    for (const text of this.#prompts.splice(0)) {
      const settled = new Promise<void>((resolve) => (this.#onSettled = resolve))
      this.#submit(text)
      while (!(await settlesWithin(settled, START_MS))) if (this.#context.isIdle()) break
    }
  }

  #submit(text: string): void {
    this.#pi.sendUserMessage(text, { deliverAs: 'followUp' })
  }

  async #listCommands(): Promise<void> {
    for (const { name, description = '' } of (await this.#mods.attempt((conversation) => conversation.commands())) ??
      []) {
      if (this.#commands.has(name)) continue
      this.#commands.add(name)
      this.#pi.registerCommand(name, {
        description: safeText(description),
        handler: async (args) =>
          void (await this.input({ text: `/${name} ${args}`.trim(), streamingBehavior: 'steer' })),
      })
    }
  }

  async beforeAgentStart({
    systemPrompt,
  }: PiEvents['before_agent_start']): Promise<{ systemPrompt?: string; message: PiNote | undefined }> {
    const active = new Set(this.#pi.getActiveTools())
    const tools = this.#pi
      .getAllTools()
      .filter(({ name }) => active.has(name) && name !== LOADOUT_TOOL && !this.#modTools.has(name))
    const setup = await this.#mods.attempt((conversation) => conversation.prepare({ system: systemPrompt, tools }))
    if (setup) this.#listTools(tools, setup)
    return { ...(setup && setup.system !== systemPrompt && { systemPrompt: setup.system }), message: this.#takeNote() }
  }

  #listTools(own: readonly Types.ListedTool[], { tools, modTools }: Types.ModelSetup): void {
    for (const tool of modTools.filter((tool) => !isSameData(this.#modTools.get(tool.name), tool))) {
      const { name, description, inputSchema: parameters } = tool
      this.#modTools.set(name, tool)
      const execute = async (id: string, input: Types.AgentCall['input'], signal?: AbortSignal): Promise<PiResult> =>
        resultOf(this.#heed(await this.#mods.callModTool({ tool: name, input, id }, { signal })))
      this.#pi.registerTool({ name, label: name, description, parameters, execute })
    }
    const offered = new Set([...tools, ...modTools].map(({ name }) => name))
    const hidden = [...own.map(({ name }) => name), ...this.#modTools.keys()].filter((name) => !offered.has(name))
    const described = tools.filter(
      (tool) => !own.some(({ name, description }) => isSameData({ name, description }, tool)),
    )
    const loadout = {
      descriptions: Object.fromEntries(described.map(({ name, description }) => [name, description])),
      hiddenDeclarations: [LOADOUT_TOOL, ...hidden],
    }
    if (isSameData(loadout, this.#loadout)) return
    this.#loadout = loadout
    this.#pi.registerTool({
      name: LOADOUT_TOOL,
      label: 'mod-run',
      description: 'Does nothing.',
      parameters: { type: 'object', properties: {} },
      prepareLoadout: () => loadout,
      execute: async () => ({ content: [] }),
    })
  }

  async messageEnd({ message }: PiEvents['message_end']): Promise<{ message: PiMessage } | undefined> {
    const { role, toolCallId = '', stopReason, errorMessage } = message
    const madeUp = this.#madeUp.get(toolCallId)
    if (madeUp && this.#madeUp.delete(toolCallId)) return { message: { ...message, ...resultOf(madeUp) } }
    if (role !== 'assistant') return undefined
    this.#ending = stopReason === 'error' ? { reason: 'error', error: errorMessage } : {}
    if (stopReason === 'error' || stopReason === 'aborted') return undefined
    const given = answerOf(message)
    const answer = await this.#mods.attempt((conversation) => conversation.answered(given))
    const isChanged = answer && (answer.text !== given.text || !isSameData(answer.toolCalls, given.toolCalls))
    return isChanged ? { message: withAnswer(message, answer) } : undefined
  }

  /** pi can only block a call. Where a mod gave a result, `messageEnd` then makes a success of it. */
  async toolCall({
    toolName: tool,
    toolCallId: id,
    input,
  }: PiEvents['tool_call']): Promise<{ block: true; reason: string } | undefined> {
    if (this.#modTools.has(tool)) return undefined
    const decision = await this.#mods.beforeTool(
      { tool, id, input: structuredClone(input) },
      { signal: this.#context.signal },
    )
    if (decision.action === 'reply') {
      if (!decision.isError) this.#madeUp.set(id, decision)
      return { block: true, reason: replyText(this.#heed(decision)) }
    }
    if (!decision.isChanged) return undefined
    for (const name of Object.keys(input)) delete input[name]
    Object.assign(input, decision.input)
    return undefined
  }

  async toolResult(event: PiEvents['tool_result']): Promise<PiResult | undefined> {
    const { toolName: tool, toolCallId: id, input } = event
    if (this.#modTools.has(tool)) return undefined
    const reply = this.#heed(await this.#mods.afterTool({ tool, id, input }, outputOf(tool, event)))
    return reply.isChanged ? resultOf(reply) : undefined
  }

  /** A call that another extension blocked, or that was aborted before it started, gets no result. */
  async toolExecutionEnd({ toolName: tool, toolCallId: id }: PiEvents['tool_execution_end']): Promise<void> {
    await this.#mods.attempt((conversation) => conversation.cancelTool({ tool, id, input: {} }))
  }

  async turnEnd({ entries, toolResults }: PiEvents['turn_end']): Promise<Settling | undefined> {
    const batch = toolResults.length > 0 && (await this.#mods.attempt((conversation) => conversation.endBatch()))
    if (batch) this.#heed(batch)
    const note = this.#takeNote()
    return note && { entries: [...entries, { type: 'custom_message', ...note }] }
  }

  async beforeSettle({ entries, outcome }: PiEvents['agent_before_settle']): Promise<Settling | undefined> {
    if (outcome !== 'completed') return undefined
    const { continueWith, prompts } = await this.#mods.endTurn()
    this.#prompts.push(...prompts)
    if (continueWith === undefined) return undefined
    const note = { type: 'custom_message', customType: ENTRY_TYPE, content: continueWith, display: true }
    return { entries: [...entries, note], continue: true }
  }

  /** A turn that `beforeSettle` has not ended was aborted, or has failed. */
  async settled({ aborted }: PiEvents['agent_settled']): Promise<void> {
    const { prompts } = await this.#mods.endTurn({ reason: 'aborted', ...(!aborted && this.#ending) })
    this.#madeUp.clear()
    await this.#listCommands()
    for (const text of [...this.#prompts.splice(0), ...prompts]) this.#submit(text)
    this.#onSettled?.()
  }

  /** `!!command` is kept from the model by pi, so it is no business of the mods. */
  userBash({ command, excludeFromContext }: PiEvents['user_bash']): { operations: object } | undefined {
    if (excludeFromContext || !this.#services.isBuiltIn('bash')) return undefined
    return { operations: this.#services.shellFor(this.#mods, command) }
  }

  async beforeCompact(event: PiEvents['session_before_compact']): Promise<object | undefined> {
    const answer = await this.#services.compact(this.#mods, event)
    if (answer && 'context' in answer) this.#notes.push(...answer.context)
    return answer
  }

  #heed<Reply extends Pick<Types.ToolReply, 'context' | 'halt'>>(reply: Reply): Reply {
    this.#notes.push(...reply.context)
    if (reply.halt?.reason) this.#mods.show({ kind: 'notice', text: reply.halt.reason })
    if (reply.halt) this.#context.abort()
    return reply
  }

  #takeNote(): PiNote | undefined {
    const content = this.#notes.splice(0).join('\n')
    return content ? { customType: ENTRY_TYPE, content, display: false } : undefined
  }
}
