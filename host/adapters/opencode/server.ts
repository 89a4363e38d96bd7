import { toJson } from '../../../runtime/base/data.js'
import type { AssistantMessage, Message, Part, PluginInput, SessionInfo, UserMessage } from './api.js'

export interface Prompt extends Partial<Pick<UserMessage, 'agent' | 'model' | 'system'>> {
  parts: object[]
  variant?: string | undefined
  /** The message is stored, and starts no turn. */
  noReply?: boolean
}

/** The server that has loaded the plugin. */
export class Server {
  readonly #client: PluginInput['client']
  /** A request to a server that is shutting down would load the project again. */
  isClosing = false

  constructor(client: PluginInput['client']) {
    this.#client = client
  }

  session(id: string): Promise<SessionInfo> {
    return this.#request('GET', `/session/${id}`)
  }

  createSession(parentID: string, title: string): Promise<SessionInfo> {
    return this.#request('POST', '/session', { parentID, title })
  }

  deleteSession(id: string): Promise<void> {
    return this.#request('DELETE', `/session/${id}`)
  }

  messages(id: string): Promise<Message[]> {
    return this.#request('GET', `/session/${id}/message`)
  }

  /** Resolves when the turn is over. */
  prompt(id: string, prompt: Prompt): Promise<Message<AssistantMessage>> {
    return this.#request('POST', `/session/${id}/message`, prompt)
  }

  startPrompt(id: string, prompt: Prompt): Promise<void> {
    return this.#request('POST', `/session/${id}/prompt_async`, prompt)
  }

  abort(id: string): Promise<void> {
    return this.#request('POST', `/session/${id}/abort`)
  }

  deleteMessage(id: string, messageId: string): Promise<void> {
    return this.#request('DELETE', `/session/${id}/message/${messageId}`)
  }

  /** Adds the part, or replaces the one of its id. */
  savePart(part: Part): Promise<void> {
    return this.#request('PATCH', `/session/${part.sessionID}/message/${part.messageID}/part/${part.id}`, part)
  }

  toast(message: string, variant: 'info' | 'warning', duration: number): Promise<void> {
    return this.#request('POST', '/tui/show-toast', { message, variant, duration })
  }

  publish(event: object): Promise<void> {
    return this.#request('POST', '/tui/publish', event)
  }

  async #request<Answer>(method: string, url: string, body?: object): Promise<Answer> {
    if (this.isClosing) throw new Error('opencode is shutting down.')
    const { data, error } = await this.#client._client.request({ method, url, body })
    if (error !== undefined) throw new Error(`opencode refused ${method} ${url}: ${toJson(error)}`)
    return data as Answer
  }
}
