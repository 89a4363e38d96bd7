import { setTimeout as delay } from 'node:timers/promises'
import { isSameData } from '../../../runtime/base/equal.js'
import { safeText } from '../../../runtime/base/text.js'
import { settlesWithin } from '../../base/waiting.js'
import { ToolMap } from '../../conversation/tool-map.js'
import type * as Types from '../../conversation/types.js'
import { AttachedSession } from '../base/attached-session.js'
import { ask } from '../base/dialogs.js'
import { describeFiles, removedFiles } from '../base/prompt-files.js'
import type { PiApi, PiContext, PiEvents, PiMessage, PiModules, PiNote } from './api.js'
import { PiCalls } from './calls.js'
import { answerOf, historyOf, withAnswer } from './messages.js'
import { ENTRY_TYPE, Person } from './person.js'
import { PiServices } from './services.js'
import { PI, toolsIn } from './table.js'
import { terminalHandlers } from './terminal-handlers.js'
import { Widget } from './widget.js'

/** pi does not say when it turns down a prompt that an extension sent. */
const START_MS = 10_000
/** A command cannot submit a prompt itself, so it sets a timer that does. */
const SUBMIT_MS = 250

type Settling = { entries: object[]; continue?: true }

/** The mods in one session of pi. Each method named like an event of pi answers that event. */
export class PiSession {
  calls!: PiCalls
  readonly #pi: PiApi
  readonly #context: PiContext
  readonly #person: Person
  readonly #services: PiServices
  readonly #widget: Widget | undefined
  readonly #commands = new Set<string>()
  #mods!: AttachedSession
  /** pi's objects throw once their session is closed. */
  #phase: 'opening' | 'open' | 'closed' = 'opening'
  /** For the model, at pi's next chance to add a message. */
  #notes: string[] = []
  #prompts: string[] = []
  #system = ''
  #ending: Types.TurnEnding = {}
  #onSettled: (() => void) | undefined

  private constructor(pi: PiApi, modules: PiModules, context: PiContext) {
    this.#pi = pi
    this.#context = context
    this.#person = new Person(pi, context)
    this.#services = new PiServices(pi, modules, context)
    this.#widget = context.mode === 'tui' ? new Widget(context.ui, modules.tui) : undefined
  }

  static async open(pi: PiApi, modules: PiModules, context: PiContext, home: string): Promise<PiSession> {
    const session = new PiSession(pi, modules, context)
    const { cwd, sessionManager, ui } = context
    const widget = session.#widget
    const facts = {
      table: PI,
      home,
      cwd,
      sessionId: sessionManager.getSessionId(),
      transcriptPath: sessionManager.getSessionFile(),
      handlers: widget && terminalHandlers(ui, modules.agent, widget),
    }
    const mods = (session.#mods = await AttachedSession.open(facts, session.#offer()))
    session.calls = new PiCalls(pi, context, mods, (outcome) => session.#heed(outcome))
    session.#phase = 'open'
    if (mods.conversation) widget?.mount(mods.conversation.screen, (text) => mods.show({ kind: 'notice', text }))
    await session.#listCommands()
    return session
  }

  #offer(): Types.Agent {
    const { ui, hasUI, mode, model, cwd, sessionManager } = this.#context
    const history = historyOf(sessionManager.buildSessionProjection().messages, new ToolMap(PI.tools, cwd))
    // In RPC mode pi reads no answer until the session has started.
    const canAnswer = (): boolean => mode !== 'rpc' || this.#phase === 'open'
    return {
      tools: toolsIn(cwd),
      model: model?.id,
      contextWindow: model?.contextWindow || undefined,
      history: history.length > 0 ? history : undefined,
      screen: this.#widget?.screenOptions,
      ...(hasUI && { ask: (question, { signal }) => (canAnswer() ? ask(ui, question, signal) : undefined) }),
      complete: (request, { signal }) => this.#services.complete(request, signal),
      runTool: (call, { signal }) => this.#services.runTool(call, signal),
      show: (remark) => {
        if (this.#phase !== 'closed') this.#person.show(remark)
      },
      onPrompt: (text) => {
        if (!hasUI) this.#prompts.push(text)
        else if (this.#phase !== 'closed') this.#submit(text)
      },
      onAbort: () => this.#context.abort(),
    }
  }

  async close({ reason }: PiEvents['session_shutdown']): Promise<void> {
    this.#widget?.unmount()
    await this.#mods.close(reason === 'new' ? 'clear' : reason === 'resume' ? 'resume' : 'other')
    this.#phase = 'closed'
  }

  modelSelect({ model }: PiEvents['model_select']): void {
    this.#mods.conversation?.setModel(model.id, model.contextWindow)
  }

  async input({
    text,
    images = [],
    streamingBehavior,
  }: PiEvents['input']): Promise<{ action: string; text?: string; images?: object[] }> {
    const attachments = describeFiles(images.map(({ mimeType }) => ({ mediaType: mimeType })))
    const answer = await this.#mods.prompt(text, { attachments, joinsTurn: streamingBehavior !== undefined })
    if (answer.action === 'send') {
      this.#notes.push(...answer.context)
      if (!answer.isChanged && !answer.attachments) return { action: 'continue' }
      const removed = removedFiles(attachments, answer.attachments)
      return {
        action: 'transform',
        text: answer.text,
        images: images.filter((_, index) => !removed.includes(index)),
      }
    }
    if (this.#phase === 'closed') return { action: 'handled' }
    if (answer.action === 'dropped') this.#person.warn(`The prompt was not sent: ${answer.reason}`)
    else this.#person.answer(answer.text)
    await this.#listCommands()
    if (!this.#context.hasUI) await this.#runPrompts(answer.action === 'dropped' ? 1 : answer.exitCode)
    return { action: 'handled' }
  }

  /** Without an interface pi exits after a command, so this waits for the turns that the command asked for. */
  async #runPrompts(exitCode: number | undefined): Promise<void> {
    if (exitCode) process.exitCode = exitCode
    await delay(SUBMIT_MS)
    // A prompt that is dropped as the turn before it settles must not wait for itself.
    if (this.#onSettled) return this.#onSettled()
    for (let text; (text = this.#prompts.shift()) !== undefined;) {
      const settled = new Promise<void>((resolve) => (this.#onSettled = resolve))
      this.#submit(text)
      while (!(await settlesWithin(settled, START_MS))) if (this.#context.isIdle()) break
      this.#onSettled = undefined
    }
  }

  #submit(text: string): void {
    this.#pi.sendUserMessage(text, { deliverAs: 'followUp' })
  }

  /** For pi's menu. A command that pi does not know yet reaches `input` all the same. */
  async #listCommands(): Promise<void> {
    const commands = await this.#mods.attempt((conversation) => conversation.commands())
    const added = commands?.filter(({ name }) => !this.#commands.has(name)) ?? []
    for (const { name, description = '' } of added) {
      this.#commands.add(name)
      this.#pi.registerCommand(name, {
        description: safeText(description).replace(/\s+/g, ' '),
        handler: async (args) =>
          void (await this.input({ text: `/${name} ${args}`.trim(), streamingBehavior: 'steer' })),
      })
    }
    // Only this makes pi build its menu again.
    if (added.length > 0 && this.#widget) this.#context.ui.addAutocompleteProvider((current) => current)
  }

  async beforeAgentStart(
    event: PiEvents['before_agent_start'],
  ): Promise<{ systemPrompt?: string; message: PiNote | undefined }> {
    this.#system = event.systemPrompt
    const systemPrompt = await this.#prepare()
    return { ...(systemPrompt !== this.#system && { systemPrompt }), message: this.#takeNote() }
  }

  /** Tells pi of the tools, and gives the system prompt. */
  async #prepare(): Promise<string> {
    const { tools } = this.calls
    const setup = await this.#mods.attempt((conversation) =>
      conversation.prepare({ system: this.#system, tools: tools.own }),
    )
    if (setup) tools.apply(setup)
    return setup?.system ?? this.#system
  }

  async messageEnd({ message }: PiEvents['message_end']): Promise<{ message: PiMessage } | undefined> {
    const { role, stopReason, errorMessage } = message
    const stored = role === 'toolResult' && this.calls.stored(message)
    if (stored) return { message: stored }
    if (role !== 'assistant') return undefined
    this.#ending = stopReason === 'error' ? { reason: 'error', error: errorMessage } : {}
    if (stopReason === 'error' || stopReason === 'aborted') return undefined
    const given = answerOf(message)
    const answer = await this.#mods.attempt((conversation) => conversation.answered(given))
    const isChanged = answer && (answer.text !== given.text || !isSameData(answer.toolCalls, given.toolCalls))
    return isChanged ? { message: withAnswer(message, answer) } : undefined
  }

  /** One request and its calls are over. Notes go in only if another follows: `-p` prints the session's last message. */
  async turnEnd({ entries, toolResults }: PiEvents['turn_end']): Promise<Settling | undefined> {
    if (toolResults.length === 0 && !this.#context.hasPendingMessages()) return undefined
    const batch = await this.#mods.attempt((conversation) => conversation.endBatch())
    if (batch) this.#heed(batch)
    // A mod may have registered a tool in the meantime.
    const { tools = [] } = (await this.#mods.attempt(({ session }) => session.registrations())) ?? {}
    if (tools.some(({ name }) => !this.calls.tools.isModTool(name))) await this.#prepare()
    const note = this.#takeNote()
    return note && { entries: [...entries, { type: 'custom_message', ...note }] }
  }

  async beforeSettle({ entries, outcome }: PiEvents['agent_before_settle']): Promise<Settling | undefined> {
    if (outcome !== 'completed') return undefined
    const { continueWith, prompts } = await this.#mods.endTurn()
    this.#prompts.push(...prompts)
    if (continueWith === undefined) return undefined
    const note = { type: 'custom_message', customType: ENTRY_TYPE, content: safeText(continueWith), display: true }
    return { entries: [...entries, note], continue: true }
  }

  /** A turn that `beforeSettle` has not ended was aborted, or has failed. */
  async settled({ aborted }: PiEvents['agent_settled']): Promise<void> {
    const { prompts } = await this.#mods.endTurn({ reason: 'aborted', ...(!aborted && this.#ending) })
    await this.#listCommands()
    this.#prompts.push(...prompts)
    if (this.#onSettled) return this.#onSettled()
    for (const text of this.#prompts.splice(0)) this.#submit(text)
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

  #heed({ context, halt }: Pick<Types.ToolReply, 'context' | 'halt'>): void {
    this.#notes.push(...context)
    if (halt?.reason) this.#mods.show({ kind: 'notice', text: halt.reason })
    if (halt) this.#context.abort()
  }

  #takeNote(): PiNote | undefined {
    const content = this.#notes.splice(0).join('\n')
    return content ? { customType: ENTRY_TYPE, content, display: false } : undefined
  }
}
