import { isRecord } from '../../runtime/base/equal.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { EVENT_NAMES } from '../../runtime/contract/table.js'
import type { EventName, EventResult } from '../../runtime/contract/types.js'
import type { CallContext, CoreContext } from '../base/calls.js'
import { didYouMean } from '../base/suggest.js'
import type { ToolCall } from '../base/tool-event.js'
import type { FunctionHook, HookCallback, HookModel, HookPayload, HooksConfig } from '../classic/format/types.js'
import type { ToolHost } from '../gate/types.js'
import { refusal, sessionClosed } from '../rpc/errors.js'
import { firstIssue } from '../rpc/first-issue.js'
import { mapHookEntries } from '../rpc/hook-entries.js'
import type { RpcId } from '../rpc/json-rpc.js'
import type { RequestOptions, RpcPeer } from '../rpc/peer.js'
import { CALLBACKS, type ClientCallbacks, type Notifications, type ToolHostParams } from '../rpc/protocol.js'
import type { PortableToolHost } from '../session/mod-session.js'
import type { Handlers } from '../session/options.js'

/** The server's end of a connection. */
export type PeerOfServer = RpcPeer<ClientCallbacks, Notifications>

/** The functions that the library takes from a host, each as a request to the client of one session. */
export class Callbacks {
  readonly #peer: PeerOfServer
  readonly #session: string
  readonly #ended: AbortSignal
  /** The ids of the requests that the client has yet to answer. */
  readonly #open = new Set<number>()

  constructor(peer: PeerOfServer, session: string, ended: AbortSignal) {
    this.#peer = peer
    this.#session = session
    this.#ended = ended
    // The library aborts only the cores that a worker waits for. The others would hold their room on the server.
    ended.addEventListener('abort', () => this.#open.forEach((id) => peer.cancel(id, sessionClosed())))
  }

  core<Name extends EventName>(
    call: RpcId | undefined,
    event: Name,
  ): (input: object, context: CoreContext) => Promise<EventResult<Name>> {
    const session = this.#session
    return async (input, context) => {
      const params = { session, call, event, input: input as Fields, origin: context.origin }
      // The library checks the answer against the event's row.
      return ((await this.ask('core', params, streamed(context))) ?? undefined) as EventResult<Name>
    }
  }

  handlers(events: readonly string[]): Handlers {
    const session = this.#session
    const handlerOf = (event: string): ((input: Fields, context: CoreContext) => Promise<unknown>) => {
      if (!isEvent(event))
        throw refusal('EVENT_UNKNOWN', `"${event}" is not an event.${didYouMean(event, EVENT_NAMES)}`)
      return async (input, context) =>
        (await this.ask('handler', { session, event, input, origin: context.origin }, streamed(context)))?.value
    }
    return Object.fromEntries(events.map((event) => [event, handlerOf(event)]))
  }

  toolHost(call: RpcId | undefined, { steps = [], exempt, results }: ToolHostParams): PortableToolHost {
    const session = this.#session
    const about = (toolCall: ToolCall, reason?: string): ClientCallbacks['tool.execute']['params'] => {
      return { session, call, toolCall, reason }
    }
    const all = {
      validate: async (toolCall, { signal }) =>
        (await this.ask('tool.validate', about(toolCall), { signal })) ?? undefined,
      unwrap: async (toolCall) => (await this.ask('tool.unwrap', about(toolCall), {})) ?? undefined,
      permission: (toolCall, { signal }) => this.ask('tool.permission', about(toolCall), { signal }),
      judge: (toolCall, { signal }) => this.ask('tool.judge', about(toolCall), { signal }),
      approve: (toolCall, { signal, reason }) => this.ask('tool.approve', about(toolCall, reason), { signal }),
      execute: (toolCall, { signal }) => this.ask('tool.execute', about(toolCall), { signal }),
    } satisfies ToolHost
    const asked = Object.fromEntries(steps.map((step) => [step, all[step]]))
    return { ...asked, execute: all.execute, exempt, results }
  }

  hooks(config: object): HooksConfig {
    const ask = async (callback: string, input: HookPayload, signal: AbortSignal): Promise<object | boolean | void> =>
      (await this.ask('hook', { session: this.#session, callback, input }, { signal })) ?? undefined
    return mapHookEntries(config, (entry) => {
      if (typeof entry === 'string') {
        const hook: HookCallback = (input, _id, { signal }) => ask(entry, input, signal)
        return Object.defineProperty(hook, 'name', { value: entry })
      }
      if (!isRecord(entry) || typeof entry.callback !== 'string') return entry
      const name = entry.callback
      const callback: FunctionHook['callback'] = (input, { signal }) => ask(name, input, signal)
      return { ...entry, callback }
    })
  }

  model(): HookModel {
    return ({ signal, ...request }) => this.ask('model', { session: this.#session, ...request }, { signal })
  }

  async ask<Name extends keyof ClientCallbacks>(
    name: Name,
    params: ClientCallbacks[Name]['params'],
    options: RequestOptions,
  ): Promise<ClientCallbacks[Name]['result']> {
    if (this.#ended.aborted) throw sessionClosed()
    const { id, result } = this.#peer.start(name, params, options)
    this.#open.add(id)
    const answer = await result.finally(() => this.#open.delete(id))
    const problem = firstIssue(CALLBACKS[name].result, answer)
    if (problem) throw refusal('ANSWER_INVALID', `The client's answer to ${name} does not fit: ${problem}`)
    return answer
  }
}

function isEvent(name: string): name is EventName {
  return EVENT_NAMES.includes(name)
}

/** The client cannot know whether anyone reads its chunks. Those that nobody reads are dropped. */
function streamed(context: CoreContext & Partial<CallContext>): RequestOptions {
  return { signal: context.signal, onChunk: context.emit ?? (async () => {}) }
}
