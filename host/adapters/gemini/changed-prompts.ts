import * as z from 'zod'
import type { Fields } from '../../../runtime/contract/rows/row.js'

const requestSchema = z.object({ messages: z.array(z.object({ role: z.string(), content: z.string() })) })

/** A shorter prompt, such as "yes", may stand in any message by chance. */
const DISTINCT_CHARS = 12

/**
 * Gemini CLI keeps a prompt as it was typed, so a mod's change is made again in every request. It joins a prompt with
 * other texts, and not always with the same, so the prompt is looked for inside each message.
 */
export class ChangedPrompts {
  /** A prompt as it was typed, and what is sent in its place. */
  readonly #prompts = new Map<string, string>()
  /** For short prompts: the whole text of the message, and what is sent in its place. */
  readonly #messages = new Map<string, string>()
  #next: { typed: string; text: string } | undefined

  /** `text` is absent for a prompt that was not changed. */
  expect(typed: string, text: string | undefined): void {
    this.#next = text === undefined ? undefined : { typed, text }
    if (text !== undefined && typed.length >= DISTINCT_CHARS) this.#prompts.set(typed, text)
  }

  /** The answer to BeforeModel. */
  apply(request: unknown): Fields {
    if (!this.#next && this.#prompts.size + this.#messages.size === 0) return {}
    const { messages } = requestSchema.parse(request)
    if (this.#next) {
      const { typed, text } = this.#next
      const found = messages.findLast(({ role, content }) => role === 'user' && content.includes(typed))?.content
      if (!found) return { decision: 'block', reason: 'A mod changed the prompt, and the change could not be applied.' }
      if (!this.#prompts.has(typed)) this.#messages.set(found, withPromptChanged(found, typed, text))
      this.#next = undefined
    }
    // One prompt may quote another, so the longest goes first.
    const prompts = [...this.#prompts].sort(([a], [b]) => b.length - a.length)
    const changed = messages.map(({ role, content }) => ({
      role,
      content: role === 'user' ? withAllChanged(this.#messages.get(content) ?? content, prompts) : content,
    }))
    return { hookSpecificOutput: { hookEventName: 'BeforeModel', llm_request: { messages: changed } } }
  }
}

/** The prompt comes after Gemini CLI's own context, and before that of hooks. */
function withPromptChanged(message: string, typed: string, text: string): string {
  const end = message.lastIndexOf('<hook_context>')
  const start = message.lastIndexOf(typed, end < 0 ? undefined : end - typed.length)
  return start < 0
    ? message.replaceAll(typed, () => text)
    : message.slice(0, start) + text + message.slice(start + typed.length)
}

function withAllChanged(message: string, prompts: readonly [typed: string, text: string][]): string {
  const index = prompts.findIndex(([typed]) => message.includes(typed))
  if (index < 0) return message
  const [typed, text] = prompts[index]!
  return message
    .split(typed)
    .map((rest) => withAllChanged(rest, prompts.slice(index + 1)))
    .join(text)
}
