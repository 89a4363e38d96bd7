import { isRecord } from '../../runtime/base/equal.js'
import type { Stream } from '../../runtime/base/pull-stream.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { newToolUseId } from '../../runtime/contract/rows/shapes.js'
import { eventRow } from '../../runtime/contract/table.js'
import type { EventChunk, EventInput, EventName, EventResult } from '../../runtime/contract/types.js'
import type { Abortable, CallContext } from '../base/calls.js'
import type { HostCall, Tape } from '../base/tape.js'
import type { ToolCall } from '../base/tool-event.js'
import type { HookEventName, HookInput, HookOutcome } from '../classic/format/types.js'
import type { ToolHost, ToolOutcome, ToolOutput } from '../gate/types.js'
import { checkToolCall, checkToolHost } from '../gate/usage.js'
import { coreOf, hearersOf, signalOf } from './call-context.js'
import { Drawing, type MountOptions, type MountSite } from './drawing.js'
import type { EndReason } from './mod-session.js'
import type { DispatchOptions, EventOptions } from './options.js'
import type { SessionParts } from './parts.js'
import { Session } from './session.js'
import { abortableStream } from './stream.js'
import { functionsOf, tapedCore, tapedToolHost } from './taping.js'

/** A session whose calls pass a tape. The ids that it would make up are made first, so that the tape has them. */
export class TapedSession extends Session {
  readonly #parts: SessionParts
  readonly #tape: Tape

  /** Loads ahead what would take real time in the middle of a step. */
  static async prepare(parts: SessionParts): Promise<void> {
    await Promise.all([parts.gate(), parts.drawings()])
  }

  constructor(parts: SessionParts, tape: Tape) {
    super(parts)
    this.#parts = parts
    this.#tape = tape
  }

  open(): Promise<void> {
    return this.#tape.call({ method: 'open' }, { run: () => this.#parts.open() })
  }

  override async dispatch<Name extends EventName>(
    event: Name,
    given: EventInput<Name>,
    options: DispatchOptions<Name> & EventOptions = {},
  ): Promise<EventResult<Name>> {
    const { call, input, core } = this.#event('dispatch', event, given, options)
    const hearers = hearersOf(options)
    const run = (signal?: AbortSignal): Promise<unknown> => this.#parts.raise(event, input, { core, signal, hearers })
    return (await this.#tape.call(
      { ...call, heardBy: hearers?.only },
      { signal: signalOf(options), run },
    )) as EventResult<Name>
  }

  override stream<Name extends EventName>(
    event: Name,
    given: EventInput<Name>,
    options: DispatchOptions<Name> = {},
  ): Stream<EventChunk<Name>, EventResult<Name>> {
    const { call, input, core } = this.#event('stream', event, given, options)
    return abortableStream(signalOf(options), async (toReader, signal) => {
      const emit = (chunk: unknown): Promise<void> =>
        this.#tape.ask({ name: 'reader', input: chunk }, {}, () => toReader(chunk))
      const run = (signal?: AbortSignal): Promise<unknown> => this.#parts.raise(event, input, { core, signal, emit })
      return (await this.#tape.call(call, { signal, run })) as EventResult<Name>
    })
  }

  override async runCommand(
    name: string,
    args = '',
    options: DispatchOptions<'command.run'> = {},
  ): Promise<EventResult<'command.run'>> {
    if (typeof name !== 'string') return super.runCommand(name)
    const own = coreOf('command.run', options)
    const taped = own && tapedCore(this.#tape, 'command.run', own)
    const core: typeof options.core =
      taped && ((input, context) => taped(input, context as CallContext) as EventResult<'command.run'>)
    return this.#tape.call(
      { method: 'runCommand', name, input: args, has: core && ['core'] },
      { signal: signalOf(options), run: (signal) => super.runCommand(name, args, { core, signal }) },
    )
  }

  override async callTool<Output extends ToolOutput>(
    given: ToolCall,
    host: ToolHost<Output>,
    options?: Abortable,
  ): Promise<ToolOutcome<Output>> {
    checkToolCall(given)
    checkToolHost(host)
    const call = { ...given, id: given.id ?? newToolUseId() }
    const exempt = Array.isArray(host.exempt) ? host.exempt : undefined
    return this.#tape.call(
      { method: 'callTool', name: call.tool, input: { call, exempt, results: host.results }, has: functionsOf(host) },
      {
        signal: signalOf(options),
        run: (signal) => super.callTool(call, tapedToolHost(this.#tape, host), { signal }),
        decision: ({ attempts: _attempts, output, answer, ...rest }) => (output ? rest : { ...rest, answer }),
      },
    )
  }

  override async fireHook<Name extends HookEventName>(
    event: Name,
    given: HookInput<Name>,
    options?: EventOptions,
  ): Promise<HookOutcome<Name>> {
    const fields: unknown = given
    const lacksId = isRecord(fields) && fields.tool_name !== undefined && fields.tool_use_id === undefined
    const input = lacksId ? Object.assign({}, given, { tool_use_id: newToolUseId() }) : given
    const heardBy = hearersOf(options)?.only
    return this.#tape.call(
      { method: 'fireHook', name: String(event), input, heardBy },
      {
        signal: signalOf(options),
        run: (signal) => super.fireHook(event, input, { signal, heardBy }),
        decision: ({ runs: _runs, ...rest }) => rest,
      },
    )
  }

  override mount(site: MountSite, { onChange }: MountOptions = {}): Promise<Drawing> {
    const run = async (_: unknown, number: number): Promise<Drawing> => {
      const inner = await super.mount(site, { onChange: () => onChange?.(drawing) })
      const drawing = this.#taped(inner, number)
      return drawing
    }
    const call: HostCall = { method: 'mount', name: String(site?.component), input: site }
    return this.#tape.call(call, { run, decision: ({ tree }) => ({ tree }) })
  }

  override reset(reason: EndReason = 'clear'): Promise<void> {
    return this.#tape.call({ method: 'reset', input: reason }, { run: () => super.reset(reason) })
  }

  override reload(plugin: string): Promise<void> {
    return this.#tape.call({ method: 'reload', name: String(plugin) }, { run: () => super.reload(plugin) })
  }

  #event<Name extends EventName>(
    method: HostCall['method'],
    event: Name,
    given: unknown,
    options: DispatchOptions<Name>,
  ) {
    const own = coreOf(event, options)
    const input = ((isRecord(given) && eventRow(event)?.fill?.(given, this.#parts.facts)) || given) as Fields
    const call: HostCall = { method, name: String(event), input, has: own && ['core'] }
    return { call, input, core: own && tapedCore(this.#tape, event, own) }
  }

  #taped(inner: Drawing, drawing: number): Drawing {
    let unmounting: Promise<void> | undefined
    return new Drawing({
      view: inner,
      act: (name, input) =>
        this.#tape.call<unknown>(
          { method: 'act', name, input, drawing },
          {
            run: () => Reflect.apply(inner[name], inner, [input]),
            decision: (result) => ({ result, tree: inner.tree }),
          },
        ),
      unmount: () => (unmounting ??= this.#tape.call({ method: 'unmount', drawing }, { run: () => inner.unmount() })),
    })
  }
}
