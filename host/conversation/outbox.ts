import { ModError } from '../../runtime/base/errors.js'
import { textOfBlocks } from '../../runtime/contract/tool-results/rules.js'
import type { EventPayload } from '../../runtime/contract/types.js'
import type { Row } from './transcript.js'
import type { Agent, Remark } from './types.js'

const MAX_REMARKS = 100
const MAX_PROMPTS = 100
const MAX_CONTEXT_CHARS = 1_000_000
/** The tags around a note count too, or empty notes could wait without end. */
const NOTE_FRAME_CHARS = 37

/** A prompt that a mod submitted, which has passed `prompt.submit` and waits for its turn. */
export interface QueuedPrompt {
  text: string
  context: string[]
  origin: { kind: string }
  /** What the guards on `prompt.submit` were shown. */
  submitted: Pick<EventPayload<'prompt.submit'>, 'text' | 'context' | 'attachments'>
  /** Whether UserPromptSubmit has heard it. It cannot while the session opens. */
  isScreened: boolean
  isHandedOut?: boolean
}

/** Context that the guards on `session.append` have not seen, or may have refused after their `next`. */
export interface Note extends Pick<EventPayload<'session.append'>, 'door' | 'origin'> {
  row: Row
}

/** What waits for the agent to come by: remarks for the person, context for the model, and prompts. */
export class Outbox {
  readonly #agent: Agent
  #remarks: Remark[] = []
  readonly #context = new Map<string | undefined, (string | Note)[]>()
  #contextChars = 0
  #prompts: QueuedPrompt[] = []

  constructor(agent: Agent) {
    this.#agent = agent
  }

  remark(remark: Remark): void {
    if (this.#agent.show) return this.#agent.show(remark)
    const isReplaced = ({ kind, plugin }: Remark): boolean =>
      kind === 'status' && remark.kind === 'status' && plugin === remark.plugin
    this.#remarks = [...this.#remarks.filter((held) => !isReplaced(held)), remark].slice(-MAX_REMARKS)
  }

  notice(text: string | undefined): void {
    if (text) this.remark({ kind: 'notice', text })
  }

  takeRemarks(): Remark[] {
    return this.#remarks.splice(0)
  }

  addContext(texts: readonly (string | Note)[], agentId?: string): void {
    if (texts.length === 0) return
    this.#context.set(agentId, [...(this.#context.get(agentId) ?? []), ...texts])
    this.#contextChars += charsOf(texts)
  }

  /** For what mods add by their own calls, at any rate. */
  demandRoom(text: string): void {
    if (this.#contextChars + text.length <= MAX_CONTEXT_CHARS) return
    throw full(`${MAX_CONTEXT_CHARS} characters of notes`)
  }

  takeContext(agentId?: string): (string | Note)[] {
    const texts = this.#context.get(agentId) ?? []
    this.#context.delete(agentId)
    this.#contextChars -= charsOf(texts)
    return texts
  }

  queuePrompt(prompt: QueuedPrompt): void {
    // An agent that never starts the prompts that it was handed must not fill the queue for good.
    if (this.#prompts.length >= MAX_PROMPTS && this.#prompts[0]?.isHandedOut) this.#prompts.shift()
    const chars = charsOf([...this.#prompts, prompt].flatMap(({ text, context }) => [text, ...context]))
    if (this.#prompts.length >= MAX_PROMPTS || chars > MAX_CONTEXT_CHARS) {
      throw full(`${MAX_PROMPTS} prompts or ${MAX_CONTEXT_CHARS} characters of them`)
    }
    this.#prompts.push(prompt)
  }

  handOutPrompts(): string[] {
    const fresh = this.#prompts.filter(({ isHandedOut }) => !isHandedOut)
    for (const prompt of fresh) prompt.isHandedOut = true
    return fresh.map(({ text }) => text)
  }

  /** The prompt that the agent was handed with this text. */
  claimPrompt(text: string): QueuedPrompt | undefined {
    const index = this.#prompts.findIndex((prompt) => prompt.isHandedOut && prompt.text === text)
    return index < 0 ? undefined : this.#prompts.splice(index, 1)[0]
  }

  clear(): void {
    this.#context.clear()
    this.#contextChars = 0
    this.#prompts = []
  }
}

function charsOf(texts: readonly (string | Note)[]): number {
  const lengthOf = (text: string | Note): number =>
    typeof text === 'string' ? text.length : NOTE_FRAME_CHARS + textOfBlocks(text.row.message.content).length
  return texts.reduce((sum, text) => sum + lengthOf(text), 0)
}

function full(limit: string): ModError {
  return new ModError('CONVERSATION_FULL', { message: `At most ${limit} may wait for the model.` })
}
