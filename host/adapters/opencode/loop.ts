import { messageOf } from '../../../runtime/base/errors.js'
import type { StopReason, ToolReply, TurnEnding } from '../../conversation/types.js'
import type { AttachedSession } from '../base/attached-session.js'
import type { BusEvent, Message, Model, Part, StepPart, TextPart, UserMessage } from './api.js'
import { Calls } from './calls.js'
import { Corrections } from './corrections.js'
import { isText, noteAfter, usageOf, withContext } from './messages.js'
import type { Project } from './project.js'
import type { Prompt } from './server.js'

const TITLE_REQUEST = 'You are a title generator'

/** Marks the parts that the carrier sends itself, and that are no prompt. */
export const OWN = { modRun: 1 }
export const isOwn = (part: Part): boolean => isText(part) && part.metadata?.modRun !== undefined

/** One session of opencode: what the person's own and a subagent's have in common. */
export abstract class Loop {
  readonly id: string
  readonly project: Project
  readonly calls = new Calls(this)
  abstract readonly mods: AttachedSession
  agentId: string | undefined
  protected readonly corrections: Corrections
  protected lastPrompt: UserMessage | undefined
  /** How the turn would end if opencode fell idle now. */
  protected ending: TurnEnding = { reason: 'aborted' }
  /** The message that opencode has made for the model's next answer. */
  protected answerId: string | undefined
  protected isCompacting = false
  protected isHalted = false
  /** For the model, with the next request. */
  notes: string[] = []
  /** Unknown in a session that was already at work when its mods opened. */
  #isBusy: boolean | undefined
  #hiddenTools: string[] = []
  /** By id: the parts of the running step. */
  readonly #parts = new Map<string, Part>()
  #work: Promise<void> = Promise.resolve()

  constructor(id: string, project: Project) {
    this.id = id
    this.project = project
    this.corrections = new Corrections(project.server)
  }

  get isBusy(): boolean {
    return this.#isBusy === true
  }

  /** A message is about to be stored. */
  abstract prompt(message: UserMessage, parts: Part[]): Promise<void>

  protected abstract fallIdle(): Promise<void> | void

  /** opencode does not wait for a plugin to hear an event. So events queue up, and the next hook waits for them. */
  hear(event: BusEvent): void {
    if (event.type === 'session.status') {
      const isIdle = event.properties.status.type === 'idle'
      // An abort is reported twice.
      if (isIdle && this.#isBusy !== false) this.#enqueue(() => this.fallIdle())
      this.#isBusy = !isIdle
    } else if (event.type === 'session.error') {
      const { name, data } = event.properties.error ?? {}
      const ending =
        name === 'MessageAbortedError'
          ? { reason: 'aborted' as const }
          : { reason: 'error' as const, error: data?.message ?? name }
      this.#enqueue(() => void (this.ending = ending))
    } else if (event.type === 'message.updated') {
      if (event.properties.info.role === 'assistant') this.answerId = event.properties.info.id
    } else if (event.type === 'message.part.updated') {
      const { part } = event.properties
      this.#enqueue(() => this.#hearPart(part))
    }
  }

  /** Resolves when the mods have heard every event so far. */
  caughtUp(): Promise<void> {
    return this.#work
  }

  /** These messages are about to go to the model. */
  async request(messages: Message[]): Promise<void> {
    await this.caughtUp()
    for (const part of messages.flatMap(({ parts }) => parts)) {
      // The model would read what a command had printed when it was stopped, which no mod has seen.
      if (part.type === 'tool' && part.state.metadata?.interrupted) delete part.state.metadata.output
    }
    this.corrections.applyTo(messages)
    if (this.isCompacting || !(await this.goesOn(messages))) return
    this.ending = { reason: 'aborted' }
    this.#parts.clear()
    this.calls.startStep()
    await this.#sendNotes(messages)
    this.corrections.applyTo(messages)
  }

  /** opencode is about to ask for a summary. This gives what to add to its request. */
  async compact(): Promise<string[]> {
    await this.caughtUp()
    this.isCompacting = true
    return []
  }

  /** Whether the request is to be made. */
  protected async goesOn(_messages: Message[]): Promise<boolean> {
    if (!this.isHalted) return true
    this.isHalted = false
    await this.project.server.abort(this.id)
    return false
  }

  async prepare(system: string[], model: Model): Promise<void> {
    if (this.isCompacting || system[0]?.startsWith(TITLE_REQUEST)) return
    if (this.agentId === undefined) this.mods.conversation?.setModel(model.id, model.limit.context)
    const own = { system: system.join('\n'), tools: this.project.ownTools }
    const setup = await this.mods.attempt((conversation) => conversation.prepare(own))
    if (!setup) return
    if (setup.system !== own.system) system.splice(0, system.length, setup.system)
    const offered = new Set([...setup.tools, ...setup.modTools].map(({ name }) => name))
    const listed = [...own.tools, ...this.project.listing.tools]
    this.#hiddenTools = listed.map(({ name }) => name).filter((name) => !offered.has(name))
  }

  /** opencode picks a request's tools by its copy of the last prompt, which it does not save again. */
  hideTools(message: UserMessage): void {
    for (const name of this.#hiddenTools) message.tools = { ...message.tools, [name]: false }
  }

  heed({ halt }: Pick<ToolReply, 'halt'>): void {
    if (halt?.reason) this.mods.show({ kind: 'notice', text: halt.reason })
    if (halt) this.isHalted = true
  }

  /** A prompt for the same agent and model as the last one. */
  protected promptOf(part: Partial<TextPart>): Prompt {
    const { agent, model, system } = this.lastPrompt ?? {}
    const named = model && { providerID: model.providerID, modelID: model.modelID }
    return { agent, model: named, variant: model?.variant, system, parts: [{ type: 'text', text: '', ...part }] }
  }

  #enqueue(work: () => Promise<void> | void): void {
    this.#work = this.#work
      .then(work)
      .catch((error: unknown) => this.mods.show({ kind: 'notice', text: `An event was lost: ${messageOf(error)}` }))
  }

  async #hearPart(part: Part): Promise<void> {
    if (part.type === 'step-finish') return this.#finishStep(part)
    this.#parts.set(part.id, part)
    const judged = part.type === 'tool' && (await this.calls.ended(part))
    if (judged) await this.corrections.save(judged)
  }

  async #finishStep(step: StepPart): Promise<void> {
    const { mods, agentId } = this
    const parts = [...this.#parts.values()].filter(({ messageID }) => messageID === step.messageID)
    this.#parts.clear()
    if (this.isCompacting) return void (this.isCompacting = false)
    const hasCalls = parts.some((part) => part.type === 'tool' && part.tool !== 'StructuredOutput')
    const batch = hasCalls && (await mods.attempt((conversation) => conversation.endBatch({ agentId })))
    if (batch) {
      this.heed(batch)
      this.notes.push(...batch.context)
    }
    const texts = parts.filter(isText)
    const text = texts.map((part) => part.text).join('')
    const stopReason: StopReason = hasCalls ? 'tool_use' : step.reason === 'length' ? 'max_tokens' : 'end_turn'
    const usage = usageOf(step, this.lastPrompt?.model.modelID)
    if (!hasCalls) this.ending = { reason: 'answer' }
    const answer = await mods.attempt((conversation) => conversation.answered({ text, stopReason, usage }, { agentId }))
    if (!answer || answer.text === text) return
    for (const [index, part] of texts.entries())
      await this.corrections.save({ ...part, text: index === 0 ? answer.text : '' })
  }

  /** They join the newest part, so that all before it stays as the provider has cached it. */
  async #sendNotes(messages: readonly Message[]): Promise<void> {
    const last = messages.findLast(({ info, parts }) =>
      info.role === 'user'
        ? parts.some((part) => !isText(part) || !part.ignored)
        : parts.some(({ type }) => type === 'tool'),
    )
    if (!last || this.notes.length === 0) return
    const notes = this.notes.splice(0)
    const call = last.parts.findLast((part) => part.type === 'tool')
    if (!call) return this.corrections.save(noteAfter(last.parts, notes.join('\n')))
    const field = call.state.status === 'completed' ? 'output' : 'error'
    await this.corrections.save({
      ...call,
      state: { ...call.state, [field]: withContext(call.state[field] ?? '', notes) },
    })
  }
}
