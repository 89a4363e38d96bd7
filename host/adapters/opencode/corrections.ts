import type { Message, Part } from './api.js'
import type { Server } from './server.js'

/** Changes to parts that opencode has stored without a hook. It may have read a request's messages before one is saved. */
export class Corrections {
  readonly #server: Server
  readonly #parts = new Map<string, { part: Part; isSaved: boolean }>()

  constructor(server: Server) {
    this.#server = server
  }

  /** A part that cannot be saved is put into every request instead. */
  async save(part: Part): Promise<void> {
    const entry = { part, isSaved: false }
    this.#parts.set(part.id, entry)
    await this.#server.savePart(part).then(
      () => (entry.isSaved = true),
      () => {},
    )
  }

  applyTo(messages: readonly Message[]): void {
    for (const [id, { part, isSaved }] of this.#parts) {
      const parts = messages.findLast(({ info }) => info.id === part.messageID)?.parts
      if (!parts) continue
      const index = parts.findIndex((stored) => stored.id === id)
      parts[index < 0 ? parts.length : index] = part
      if (isSaved) this.#parts.delete(id)
    }
  }
}
