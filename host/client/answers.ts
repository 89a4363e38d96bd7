import { isRecord } from '../../runtime/base/equal.js'
import { OpenTable } from '../../runtime/base/open-table.js'
import type { Fields, Origin } from '../../runtime/contract/rows/row.js'
import type { CallContext, CoreContext } from '../base/calls.js'
import type { FunctionHook, HookCallback, HookPayload } from '../classic/format/types.js'
import type { ToolOutput } from '../gate/types.js'
import { refusal } from '../rpc/errors.js'
import { mapHookEntries } from '../rpc/hook-entries.js'
import type { RpcId } from '../rpc/json-rpc.js'
import type { Implementation, RpcIncoming } from '../rpc/peer.js'
import type { ClientCallbacks, Params, ToolHostParams } from '../rpc/protocol.js'
import { asCore } from '../session/call-context.js'
import type { PortableToolHost } from '../session/mod-session.js'
import type { SessionOptions } from '../session/options.js'

/** Without the parts that must answer at once, which a connection cannot. */
export type RemoteToolHost<Output extends ToolOutput = ToolOutput> = PortableToolHost<Output>

/** The library's options, without those that are the server's own. Traces need `on.trace` from the start. */
export interface RemoteSessionOptions extends Omit<
  SessionOptions,
  'store' | 'hiddenEnv' | 'resolveHost' | 'tools' | 'record'
> {
  tools?: RemoteToolHost
  /** Has the server record the session. It chooses the file, so a path counts as `true`. */
  record?: boolean | string
}

type HostFunction = (input: never, context: CoreContext) => unknown
type NamedHook = (input: HookPayload, signal: AbortSignal) => ReturnType<HookCallback>

/** The functions that were given to one call. */
export interface CallAnswers {
  core?: HostFunction | undefined
  tools?: RemoteToolHost | undefined
  hasExecuted?: boolean
}

const STEPS = ['validate', 'permission', 'judge', 'approve', 'unwrap'] as const

export function describeTools(tools: RemoteToolHost): ToolHostParams {
  const local = ['takeCall', 'canUseTool'].find((name) => name in tools)
  // Leaving it out in silence would drop a guard.
  if (local) throw refusal('PARAMS_INVALID', `${local} is not offered over a connection. Use permission or approve.`)
  return { steps: STEPS.filter((step) => tools[step]), exempt: tools.exempt, results: tools.results }
}

/** This client runs a conversation on its own side, so it opens none on the server. */
function neverAsked(): never {
  throw refusal('METHOD_UNKNOWN', 'This client has opened no conversation.')
}

/** Keeps the functions of one session on this side, and runs them when the server asks. */
export class ClientAnswers {
  /** The options as data. */
  readonly params: Omit<Params<'session.open'>, 'session'>
  /** By the id of the request. */
  readonly calls = new OpenTable<RpcId | undefined, CallAnswers>()
  readonly #options: RemoteSessionOptions
  readonly #hooks = new Map<string, NamedHook>()

  /** The server asks only for what `params` and each call have told it of. */
  readonly #table: Implementation<ClientCallbacks, [RpcIncoming]> = {
    'agent.ask': neverAsked,
    'agent.complete': neverAsked,
    'agent.step': neverAsked,
    'agent.summarise': neverAsked,
    core: (request, incoming) => runCore(this.#call(request.call).core!, request, incoming),
    handler: async (request, incoming) => ({
      value: await runCore(this.#options.handlers![request.event]!, request, incoming),
    }),
    hook: ({ callback, input }, { signal }) => this.#hooks.get(callback)!(input, signal),
    model: ({ session: _session, ...request }, { signal }) => this.#options.model!({ ...request, signal }),
    'tool.validate': ({ call, toolCall }, { signal }) => this.#tools(call).validate!(toolCall, { signal }),
    'tool.unwrap': ({ call, toolCall }) => this.#tools(call).unwrap!(toolCall),
    'tool.permission': ({ call, toolCall }, { signal }) => this.#tools(call).permission!(toolCall, { signal }),
    'tool.judge': ({ call, toolCall }, { signal }) => this.#tools(call).judge!(toolCall, { signal }),
    'tool.approve': ({ call, toolCall, reason }, { signal }) =>
      this.#tools(call).approve!(toolCall, { signal, reason }),
    'tool.execute': async ({ call, toolCall }, { signal }) => {
      if (call !== undefined) this.#call(call).hasExecuted = true
      return withResultKept(await this.#tools(call).execute(toolCall, { signal }))
    },
  }

  constructor(options: RemoteSessionOptions) {
    const { handlers = {}, hooks, tools, model, on, signal: _signal, record, ...plain } = options
    this.#options = options
    this.params = {
      ...plain,
      record: record ? true : undefined,
      handlers: Object.entries(handlers).flatMap(([event, handler]) => (handler === undefined ? [] : event)),
      hooks: hooks && mapHookEntries(hooks, (entry) => this.#nameHook(entry)),
      tools: tools && describeTools(tools),
      model: model !== undefined,
      trace: on?.trace !== undefined,
    }
  }

  answer<Name extends keyof ClientCallbacks>(
    method: Name,
    params: ClientCallbacks[Name]['params'],
    incoming: RpcIncoming,
  ): unknown {
    return this.#table[method](params, incoming)
  }

  #call(id: RpcId | undefined): CallAnswers {
    const answers = this.calls.get(id)
    if (!answers) throw refusal('ABORTED', 'That call is over.')
    return answers
  }

  /** A tool that a mod calls belongs to no call of the host. */
  #tools(call: RpcId | undefined): RemoteToolHost {
    return (call === undefined ? this.#options : this.#call(call)).tools!
  }

  #nameHook(entry: unknown): unknown {
    const keep = (label: string, hook: NamedHook): string => {
      const name = label === '' || this.#hooks.has(label) ? `${label || 'function'} ${this.#hooks.size + 1}` : label
      this.#hooks.set(name, hook)
      return name
    }
    const idOf = ({ tool_use_id: id }: Fields): string | undefined => (typeof id === 'string' ? id : undefined)
    if (typeof entry === 'function')
      return keep(entry.name, (input, signal) => entry(input, idOf(input) ?? null, { signal }))
    if (!hasCallback(entry)) return entry
    const callback = keep('', (input, signal) => entry.callback(input, { signal, toolUseID: idOf(input) }))
    return { ...entry, callback }
  }
}

function hasCallback(entry: unknown): entry is FunctionHook {
  return isRecord(entry) && typeof entry.callback === 'function'
}

/** JSON would drop an undefined `result`, and a tool that gave nothing would seem to have failed. */
function withResultKept(output: ToolOutput | { deny: string }): ToolOutput | { deny: string } {
  if (!isRecord(output) || !('result' in output) || output.result !== undefined) return output
  const { text }: ToolOutput = output
  return { ...output, result: null, text: text ?? '' }
}

function runCore(
  core: HostFunction,
  { input, origin }: { input: Fields; origin: Origin },
  incoming: RpcIncoming,
): unknown {
  const context = {
    origin,
    emit: incoming.emit,
    get signal(): AbortSignal {
      return incoming.signal
    },
  }
  return asCore(core)(input, context as CallContext)
}
