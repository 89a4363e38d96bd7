import * as z from 'zod'
import type { Fields } from '../../../runtime/contract/rows/row.js'

const requestSchema = z.object({ messages: z.array(z.object({ role: z.string(), content: z.string() })) })

/** Gemini CLI keeps a prompt as it was typed, so a mod's change is made again in every request. */
export class ChangedPrompts {
  /** The whole text of a message, and what is sent in its place. */
  readonly #messages = new Map<string, string>()
  #next: { typed: string; text: string } | undefined

  /** `text` is absent for a prompt that was not changed. */
  expect(typed: string, text: string | undefined): void {
    this.#next = text === undefined ? undefined : { typed, text }
  }

  /** The answer to BeforeModel. */
  apply(request: unknown): Fields {
    if (!this.#next && this.#messages.size === 0) return {}
    const { messages } = requestSchema.parse(request)
    if (this.#next) {
      const { typed, text } = this.#next
      const found = messages.findLast(({ role, content }) => role === 'user' && content.includes(typed))
      if (!found) return { decision: 'block', reason: 'A mod changed the prompt, and the change could not be applied.' }
      this.#messages.set(
        found.content,
        found.content.replace(typed, () => text),
      )
      this.#next = undefined
    }
    const changed = messages.map(({ role, content }) => ({
      role,
      content: (role === 'user' ? this.#messages.get(content) : undefined) ?? content,
    }))
    return { hookSpecificOutput: { hookEventName: 'BeforeModel', llm_request: { messages: changed } } }
  }
}
