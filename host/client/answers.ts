import { isRecord } from '../../runtime/base/equal.js'
import type { Fields, Origin } from '../../runtime/contract/rows/row.js'
import type { FunctionHook, HookCallback, HookPayload } from '../classic/format/types.js'
import type { ToolOutput } from '../gate/types.js'
import type { ToolCall } from '../base/tool-event.js'
import { asCore } from '../session/call-context.js'
import type { CallContext, CoreContext } from '../base/calls.js'
import type { PortableToolHost } from '../session/mod-session.js'
import type { SessionOptions } from '../session/options.js'
import { refusal } from '../rpc/errors.js'
import { mapHookEntries } from '../rpc/hook-entries.js'
import type { RpcIncoming } from '../rpc/peer.js'
import type { ClientCallback, CallbackParams, ToolHostParams } from '../rpc/protocol.js'

/** Without the parts that must answer at once, which a connection cannot. */
export type RemoteToolHost<Output extends ToolOutput = ToolOutput> = PortableToolHost<Output>

/** The library's options, without those that are the server's own. Traces need `on.trace` from the start. */
export interface RemoteSessionOptions extends Omit<SessionOptions, 'store' | 'hiddenEnv' | 'resolveHost' | 'tools'> {
  tools?: RemoteToolHost
}

type Core = (input: never, context: CoreContext) => unknown
type Hook = (input: HookPayload, signal: AbortSignal) => unknown

/** The functions that were given to one call. */
export interface CallAnswers {
  core?: Core | undefined
  tools?: RemoteToolHost | undefined
  hasExecuted?: boolean
}

const STEPS = ['validate', 'permission', 'judge', 'approve', 'unwrap'] as const

export function describeTools(tools: RemoteToolHost): ToolHostParams {
  const local = ['takeCall', 'canUseTool'].find((name) => name in tools)
  // Leaving it out in silence would drop a guard.
  if (local) throw refusal('PARAMS_INVALID', `${local} is not offered over a connection. Use permission or approve.`)
  return {
    steps: STEPS.filter((step) => tools[step]),
    exempt: tools.exempt as string[] | undefined,
    results: tools.results,
  }
}

/** Keeps the functions of one session on this side, and runs them when the server asks. */
export class ClientAnswers {
  /** The options as data. */
  readonly params: Fields
  /** By the id of the request. */
  readonly calls = new Map<unknown, CallAnswers>()
  readonly #options: RemoteSessionOptions
  readonly #hooks = new Map<string, Hook>()

  constructor(options: RemoteSessionOptions) {
    const { handlers = {}, hooks, tools, model, on, signal: _signal, ...plain } = options
    this.#options = options
    this.params = {
      ...plain,
      handlers: Object.entries(handlers).flatMap(([event, handler]) => (handler === undefined ? [] : event)),
      hooks: hooks && mapHookEntries(hooks, (entry) => this.#nameHook(entry)),
      tools: tools && describeTools(tools),
      model: model !== undefined,
      trace: on?.trace !== undefined,
    }
  }

  async answer(method: ClientCallback, params: unknown, incoming: RpcIncoming): Promise<unknown> {
    const { signal } = incoming
    const { handlers, model, tools } = this.#options
    switch (method) {
      case 'core': {
        const request = params as CallbackParams<'core'>
        return runCore(this.#call(request.call).core!, request, incoming)
      }
      case 'handler': {
        const request = params as CallbackParams<'handler'>
        return { value: await runCore(handlers![request.event as 'ui.log']!, request, incoming) }
      }
      case 'hook': {
        const { callback, input } = params as CallbackParams<'hook'>
        return this.#hooks.get(callback)!(input as HookPayload, signal)
      }
      case 'model': {
        const { session: _session, ...request } = params as CallbackParams<'model'>
        return model!({ ...request, signal })
      }
      default: {
        const { call, toolCall, reason } = params as CallbackParams<typeof method>
        const answers: CallAnswers = call === undefined ? { tools } : this.#call(call)
        if (method === 'tool.execute') {
          answers.hasExecuted = true
          return withResultKept(await answers.tools!.execute(toolCall as ToolCall, { signal }))
        }
        return answers.tools![method.slice('tool.'.length) as 'approve']!(toolCall as ToolCall, { signal, reason })
      }
    }
  }

  #call(id: unknown): CallAnswers {
    const answers = this.calls.get(id)
    if (!answers) throw refusal('ABORTED', 'That call is over.')
    return answers
  }

  #nameHook(entry: unknown): unknown {
    const keep = (label: string, hook: Hook): string => {
      const name = label === '' || this.#hooks.has(label) ? `${label || 'function'} ${this.#hooks.size + 1}` : label
      this.#hooks.set(name, hook)
      return name
    }
    const idOf = (input: HookPayload): string | undefined => input.tool_use_id as string | undefined
    if (typeof entry === 'function')
      return keep(entry.name, (input, signal) => (entry as HookCallback)(input, idOf(input) ?? null, { signal }))
    if (!isRecord(entry) || typeof entry.callback !== 'function') return entry
    const hook = entry as unknown as FunctionHook
    return { ...entry, callback: keep('', (input, signal) => hook.callback(input, { signal, toolUseID: idOf(input) })) }
  }
}

/** JSON would drop an undefined `result`, and a tool that gave nothing would seem to have failed. */
function withResultKept(output: unknown): unknown {
  const isEmpty = isRecord(output) && 'result' in output && output.result === undefined
  return isEmpty ? { ...output, result: null, text: output.text ?? '' } : output
}

function runCore(
  core: Core,
  { input, origin }: { input: Fields; origin: Origin },
  { signal, emit }: RpcIncoming,
): unknown {
  return asCore(core)(input, { signal, origin, emit } as CallContext)
}
