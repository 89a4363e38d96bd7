import { addAbortListener } from 'node:events'
import type { ModelMessage } from 'ai'
import type { Conversation, PromptAnswer, TurnEnding, TurnResult } from '../../conversation/index.js'
import { removedFiles } from '../base/prompt-files.js'
import { filesOf, type History, textOf, type Typed } from './history.js'
import type { OutsideCalls } from './outside-calls.js'
import type { Model, Params } from './parts.js'

/** What the runs of one chat share. */
export interface Chat {
  conversation: Conversation
  history: History
  outside: OutsideCalls
  modelNamed(id: string): Model | undefined
  /** A mod has submitted a prompt. */
  onPrompt(text: string): void
  /** The provider has run a tool, which no mod could judge. */
  onProviderCall(toolName: string): void
  notice(text: string): void
}

/** One call of `generateText` or `streamText`. It is one turn, unless it stops to wait for an approval or a result. */
export class Run {
  readonly chat: Chat
  /** What is shown in place of the model's answer, after a command or a dropped prompt. */
  reply: string | undefined
  isHalted = false
  readonly #signal: AbortSignal | undefined
  #isOver = false
  #isPaused = false
  #listener: Disposable | undefined

  constructor(chat: Chat, signal: AbortSignal | undefined) {
    this.chat = chat
    this.#signal = signal
    chat.outside.onHalt = () => (this.isHalted = true)
  }

  /** Hands the new messages to the mods. With no prompt among them, the turn of `previous` goes on. */
  async start(messages: readonly ModelMessage[], previous: Run | undefined): Promise<void> {
    const { conversation, history, outside } = this.chat
    const signal = this.#signal
    await outside.judgeResults(messages, { onlyAwaited: true })
    const prompts = unansweredOf(messages).filter(
      (typed, at, all) => at === all.length - 1 || !history.hasPrompt(typed),
    )
    if (prompts.length > 0) await previous?.endPause()
    let joinsTurn = false
    for (const [index, typed] of prompts.entries()) {
      const attachments = filesOf(typed)
      const answer: PromptAnswer = await conversation.prompt(textOf(typed), { signal, joinsTurn, attachments })
      if (answer.action === 'send') {
        joinsTurn = true
        const removed = removedFiles(attachments, answer.attachments)
        history.notePrompt(typed, { text: answer.text, context: answer.context, removed })
        continue
      }
      const isUnanswered = index < prompts.length - 1
      const reply = answer.action === 'answered' ? answer.text : answer.reason
      history.notePrompt(typed, { context: [], isUnanswered })
      if (isUnanswered) this.chat.notice(reply)
      else this.reply = reply
    }
    if (this.reply === undefined)
      this.#listener = signal && addAbortListener(signal, () => void this.end({ reason: 'aborted' }))
    else if (joinsTurn) await this.end({ reason: 'aborted' })
    else this.#isOver = true
  }

  /** For each request: here the messages are as `prepareStep` and the SDK have left them. */
  async judgeMessages({ prompt, abortSignal: signal }: Params): Promise<void> {
    const { conversation, history, outside } = this.chat
    for (const { role, content } of prompt) {
      if (role !== 'user' || history.hasPrompt(content)) continue
      const attachments = filesOf(content)
      const judged = await conversation.judgeOldMessage(textOf(content), { signal, attachments })
      // An abort is no verdict to remember.
      signal?.throwIfAborted()
      if ('drop' in judged) this.chat.notice(`An earlier message is withheld: ${judged.drop}`)
      const sent = 'text' in judged && { text: judged.text, removed: removedFiles(attachments, judged.attachments) }
      history.notePrompt(content, { ...sent, context: [] })
    }
    await outside.judgeResults(prompt)
    outside.forget()
  }

  async end(ending: TurnEnding): Promise<TurnResult | undefined> {
    if (this.#isOver) return undefined
    this.#isOver = true
    this.chat.outside.forget()
    const result = await this.chat.conversation.endTurn(ending)
    this.#isOver = result.continueWith === undefined
    if (this.#isOver) this.#listener?.[Symbol.dispose]()
    for (const text of result.prompts) this.chat.onPrompt(text)
    return result
  }

  /** The SDK has stopped. */
  async finish(): Promise<void> {
    this.#isPaused = this.chat.outside.isWaiting
    if (this.#isPaused) this.#listener?.[Symbol.dispose]()
    else await this.#stop()
  }

  /** What the turn waited for will not come. */
  async endPause(): Promise<void> {
    if (this.#isPaused) await this.#stop()
  }

  /** The SDK makes no further request, so a Stop hook cannot have it go on. */
  async #stop(): Promise<void> {
    if ((await this.end({}))?.continueWith !== undefined) await this.end({ reason: 'aborted' })
  }
}

/** The user's last messages, which nothing follows but the start of an answer for the model to continue. */
function unansweredOf(messages: readonly ModelMessage[]): Typed[] {
  const isPrefill = ({ role, content }: ModelMessage): boolean =>
    role === 'assistant' && (typeof content === 'string' || content.every(({ type }) => type === 'text'))
  const spoken = messages.filter(({ role }) => role !== 'system')
  const before = spoken.slice(0, spoken.findLastIndex((message) => !isPrefill(message)) + 1)
  return before.slice(before.findLastIndex(({ role }) => role !== 'user') + 1).map(({ content }) => content)
}
