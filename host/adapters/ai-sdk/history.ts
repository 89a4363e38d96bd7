import type { Params } from './parts.js'

type Prompt = Params['prompt']
type Message = Prompt[number]

/** What became of a prompt. Without `text`, the model is not to read it. */
export interface SentPrompt {
  text?: string
  context: string[]
}

export const textParts = (texts: readonly string[]): { type: 'text'; text: string }[] =>
  texts.map((text) => ({ type: 'text', text }))

export function textOf(content: string | readonly { type: string; text?: string }[]): string {
  if (typeof content === 'string') return content
  return content.flatMap(({ type, text = '' }) => (type === 'text' ? text : [])).join('\n')
}

/**
 * The caller keeps the messages, as the person typed them and the model wrote them. This remembers what mods made of
 * each, and applies it to every request.
 */
export class History {
  /** By the text as typed, oldest first. */
  readonly #prompts = new Map<string, SentPrompt[]>()
  /** By the id of the call whose result it follows. */
  readonly #context = new Map<string, string[]>()
  /** The answers that `session.append` changed. */
  readonly #answers = new Map<string, string>()

  notePrompt(typed: string, sent: SentPrompt): void {
    this.#prompts.set(typed, [...(this.#prompts.get(typed) ?? []), sent])
  }

  noteContext(callId: string, texts: readonly string[]): void {
    if (texts.length > 0) this.#context.set(callId, [...(this.#context.get(callId) ?? []), ...texts])
  }

  noteAnswer(shown: string, stored: string): void {
    if (shown !== stored) this.#answers.set(shown, stored)
  }

  /** Adds context behind the last message of a request. */
  noteLatest(prompt: Prompt, texts: readonly string[]): void {
    const last = prompt.at(-1)
    if (last?.role === 'tool') this.noteContext(callIdsOf(last).at(-1) ?? '', texts)
    else if (last?.role === 'user')
      this.#prompts
        .get(textOf(last.content))
        ?.at(-1)
        ?.context.push(...texts)
  }

  /** From the end, since callers cut their history at the front and the same text may have been typed twice. */
  apply(prompt: Prompt): Prompt {
    const seen = new Map<string, number>()
    const reversed: Prompt = []
    for (const message of prompt.toReversed()) {
      if (message.role === 'user') {
        const typed = textOf(message.content)
        const count = (seen.get(typed) ?? 0) + 1
        seen.set(typed, count)
        const sent = this.#prompts.get(typed)?.at(-count) ?? this.#prompts.get(typed)?.[0]
        if (!sent) reversed.push(message)
        else if (sent.text !== undefined) {
          const own =
            sent.text === typed
              ? message.content
              : [...textParts([sent.text]), ...message.content.filter(({ type }) => type !== 'text')]
          reversed.push({ ...message, content: [...textParts(sent.context), ...own] })
        } else if (reversed.at(-1)?.role === 'assistant') reversed.pop()
      } else if (message.role === 'tool') {
        const context = callIdsOf(message).flatMap((id) => this.#context.get(id) ?? [])
        if (context.length > 0) reversed.push({ role: 'user', content: textParts(context) })
        reversed.push(message)
      } else reversed.push(message.role === 'assistant' ? this.#answered(message) : message)
    }
    return reversed.reverse()
  }

  #answered(message: Extract<Message, { role: 'assistant' }>): Message {
    const stored = this.#answers.get(message.content.map((part) => (part.type === 'text' ? part.text : '')).join(''))
    if (stored === undefined) return message
    const first = message.content.find(({ type }) => type === 'text')
    const content = message.content.flatMap((part): typeof message.content =>
      part.type !== 'text' ? [part] : part === first && stored ? textParts([stored]) : [],
    )
    return { ...message, content }
  }
}

function callIdsOf({ content }: Extract<Message, { role: 'tool' }>): string[] {
  return content.flatMap((part) => (part.type === 'tool-result' ? part.toolCallId : []))
}
