import type { Compaction as Outcome, Summarise } from '../../conversation/types.js'
import type { AttachedSession } from '../base/attached-session.js'

/** One compaction. Its hooks begin before opencode asks for the summary, and end when the summary is there. */
export class Compaction {
  readonly #mods: AttachedSession
  #outcome: Promise<Outcome | undefined> | undefined
  #summary: { resolve(text: string): void; reject(error: Error): void } | undefined

  constructor(mods: AttachedSession) {
    this.#mods = mods
  }

  /** Gives what mods add to the request for a summary. */
  begin(trigger: 'manual' | 'auto'): Promise<string[]> {
    return new Promise((onAsked) => {
      const summarise: Summarise = ({ instructions }) => {
        onAsked(instructions ? [instructions] : [])
        return new Promise<string>((resolve, reject) => (this.#summary = { resolve, reject }))
      }
      this.#outcome = this.#mods.attempt((conversation) => conversation.compact(summarise, { trigger }))
      void this.#outcome.then(() => onAsked([]))
    })
  }

  /** Gives the summary as the mods leave it, and their context. opencode would try a compaction that fails for ever. */
  async finish(text: string): Promise<{ text: string; context: string[] }> {
    this.#summary?.resolve(text)
    const outcome = await this.#outcome
    if (outcome?.action === 'replace')
      return { text: outcome.messages.map((message) => message.text).join('\n\n'), context: outcome.context }
    if (outcome) this.#mods.show({ kind: 'notice', text: `opencode compacts even so: ${outcome.reason}` })
    return { text, context: [] }
  }

  abandon(): void {
    this.#summary?.reject(new Error('There is no summary.'))
  }
}
