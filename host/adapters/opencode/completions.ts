import type { CompletionRequest, RequestUsage } from '../../conversation/types.js'
import { untilAborted } from '../../base/waiting.js'
import type { Config, ModelName } from './api.js'
import { textOf, usageOf } from './messages.js'
import type { Server } from './server.js'

const AGENT = 'mod-run'

/** `$.model.*`. A plugin reaches a model only through a session, so each request gets a short one, with no tools. */
export class Completions {
  readonly #server: Server
  /** By the id of its session: the system prompt of each running request. */
  readonly systems = new Map<string, string>()
  #smallModel: string | undefined

  constructor(server: Server) {
    this.#server = server
  }

  configure(config: Config): void {
    const agent = { mode: 'primary', hidden: true, prompt: 'Answer the user.', permission: { '*': 'deny' } }
    config.agent = { ...config.agent, [AGENT]: agent }
    this.#smallModel = config.small_model
  }

  async complete(
    { model: wanted, system, prompt }: CompletionRequest,
    session: { id: string; model: ModelName | undefined },
    signal: AbortSignal,
  ): Promise<{ text: string; usage: RequestUsage }> {
    const server = this.#server
    const [, providerID, modelID] = /^([^/]+)\/(.+)$/.exec((/haiku/.test(wanted) && this.#smallModel) || wanted) ?? []
    const model = providerID && modelID ? { providerID, modelID } : session.model
    const { id } = await server.createSession(session.id, 'A mod asks the model')
    this.systems.set(id, typeof system === 'string' ? system : 'Answer the user.')
    try {
      const asking = server.prompt(id, { agent: AGENT, model, parts: [{ type: 'text', text: prompt }] })
      const { info, parts } = await untilAborted(asking, signal)
      if (info.error) throw new Error(info.error.data?.message ?? info.error.name)
      return { text: textOf(parts), usage: usageOf(info, info.modelID) }
    } finally {
      if (signal.aborted) await server.abort(id).catch(() => {})
      await server.deleteSession(id).catch(() => {})
      this.systems.delete(id)
    }
  }
}
