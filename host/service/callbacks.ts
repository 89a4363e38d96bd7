import type { JSONRPCID } from 'json-rpc-2.0'
import { isRecord } from '../../runtime/base/equal.js'
import { EVENT_NAMES } from '../../runtime/contract/table.js'
import type { FunctionHook, HookCallback, HookModel, HooksConfig } from '../classic/format/types.js'
import type { ToolHost } from '../gate/types.js'
import type { ToolCall } from '../base/tool-event.js'
import { didYouMean } from '../base/suggest.js'
import type { CallContext, CoreContext } from '../base/calls.js'
import type { Handlers } from '../session/options.js'
import { refusal } from '../rpc/errors.js'
import { mapHookEntries } from '../rpc/hook-entries.js'
import { firstIssue } from '../rpc/first-issue.js'
import type { RpcPeer, RequestOptions } from '../rpc/peer.js'
import { type ClientCallback, CALLBACKS, type ToolHostParams } from '../rpc/protocol.js'

type RemoteCore = (input: unknown, context: CoreContext) => Promise<never>

/** The functions that the library takes from a host, each as a request to the client of one session. */
export class Callbacks {
  readonly #peer: RpcPeer
  readonly #session: string
  /** Aborts when the session is over, for the requests that the library gives no signal. */
  readonly #ended: AbortSignal

  constructor(peer: RpcPeer, session: string, ended: AbortSignal) {
    this.#peer = peer
    this.#session = session
    this.#ended = ended
  }

  core(call: JSONRPCID | undefined, event: string): RemoteCore {
    return (input, context) => this.#ask('core', { call, event, input, origin: context.origin }, streamed(context))
  }

  handlers(events: readonly string[]): Handlers {
    const handlerOf = (event: string): RemoteCore => {
      if (!EVENT_NAMES.includes(event))
        throw refusal('EVENT_UNKNOWN', `"${event}" is not an event.${didYouMean(event, EVENT_NAMES)}`)
      return async (input, context) => {
        const answer = await this.#ask<{ value: never } | undefined>(
          'handler',
          { event, input, origin: context.origin },
          streamed(context),
        )
        return answer?.value as never
      }
    }
    return Object.fromEntries(events.map((event) => [event, handlerOf(event)]))
  }

  toolHost(call: JSONRPCID | undefined, { steps = [], exempt, results }: ToolHostParams): ToolHost {
    const stepOf =
      (step: (typeof steps)[number] | 'execute') =>
      (toolCall: ToolCall, context?: { signal: AbortSignal; reason?: string }) =>
        this.#ask(
          `tool.${step}`,
          { call, toolCall, reason: context?.reason },
          { signal: context?.signal ?? this.#ended },
        )
    return {
      ...Object.fromEntries(steps.map((step) => [step, stepOf(step)])),
      execute: stepOf('execute'),
      exempt,
      results,
    }
  }

  hooks(config: object): HooksConfig {
    return mapHookEntries(config, (entry) => {
      if (typeof entry === 'string') {
        const hook: HookCallback = (input, _id, { signal }) => this.#ask('hook', { callback: entry, input }, { signal })
        return Object.defineProperty(hook, 'name', { value: entry })
      }
      if (!isRecord(entry) || typeof entry.callback !== 'string') return entry
      const callback: FunctionHook['callback'] = (input, { signal }) =>
        this.#ask('hook', { callback: entry.callback, input }, { signal })
      return { ...entry, callback }
    })
  }

  model(): HookModel {
    return ({ signal, ...request }) => this.#ask('model', request, { signal })
  }

  async #ask<Answer = never>(name: ClientCallback, params: object, options: RequestOptions): Promise<Answer> {
    const answer = await this.#peer.request(name, { session: this.#session, ...params }, options)
    const problem = firstIssue(CALLBACKS[name].result, answer)
    if (problem) throw refusal('ANSWER_INVALID', `The client's answer to ${name} does not fit: ${problem}`)
    return (answer ?? undefined) as Answer
  }
}

/** The client cannot know whether anyone reads its chunks. Those that nobody reads are dropped. */
function streamed(context: CoreContext): RequestOptions {
  return { signal: context.signal, onChunk: (context as CallContext).emit ?? (async () => {}) }
}
