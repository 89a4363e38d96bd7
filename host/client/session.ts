import { ModError, withCoreRan } from '../../runtime/base/errors.js'
import { merged } from '../../runtime/base/data.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { Stream } from '../../runtime/base/pull-stream.js'
import type { EventChunk, EventInput, EventName, EventResult } from '../../runtime/contract/types.js'
import type { View } from '../../runtime/contract/ui/drawing.js'
import type { HookEventName, HookInput, HookOutcome } from '../classic/format/types.js'
import { refusal } from '../rpc/errors.js'
import type { ToolOutcome, ToolOutput } from '../gate/types.js'
import type { Abortable } from '../base/calls.js'
import type { ToolCall } from '../base/tool-event.js'
import { coreOf, hearersOf, signalOf } from '../session/call-context.js'
import { Drawing, type Mounted, type MountOptions, type MountSite } from '../session/drawing.js'
import type { SessionEvents } from '../base/reports.js'
import type { DispatchOptions, EventOptions } from '../session/options.js'
import { Reporter } from '../session/reporter.js'
import type { EndReason, ModSession, Registered } from '../session/mod-session.js'
import { abortableStream } from '../session/stream.js'
import type { RpcPeer, RequestOptions } from '../rpc/peer.js'
import type { Params, Result, ServerMethods } from '../rpc/protocol.js'
import {
  ClientAnswers,
  type CallAnswers,
  describeTools,
  type RemoteSessionOptions,
  type RemoteToolHost,
} from './answers.js'

type SessionMethod = Exclude<keyof ServerMethods, 'initialize'>

/** A session on a server. */
export class RemoteSession implements ModSession {
  /** @internal */
  readonly answers: ClientAnswers
  /** @internal */
  readonly reporter: Reporter
  readonly #peer: RpcPeer<ServerMethods>
  readonly #name: string
  readonly #onClosed: () => void
  readonly #mounts = new Map<string, Mounted & { onChange?(): void }>()
  #lastDrawing = 0
  #id = ''
  #closing: Promise<void> | undefined

  /** @internal */
  constructor(peer: RpcPeer<ServerMethods>, name: string, options: RemoteSessionOptions, onClosed: () => void) {
    this.answers = new ClientAnswers(options)
    this.reporter = new Reporter(options.on)
    this.#peer = peer
    this.#name = name
    this.#onClosed = onClosed
  }

  get id(): string {
    return this.#id
  }

  /** @internal */
  async open(signal: AbortSignal | undefined): Promise<void> {
    this.#id = (await this.#call('session.open', this.answers.params, { signal })).sessionId
  }

  registrations(): Promise<Registered> {
    return this.#call('session.registrations', {})
  }

  on<Name extends keyof SessionEvents>(name: Name, listener: (report: SessionEvents[Name]) => void): () => void {
    return this.reporter.on(name, listener)
  }

  async dispatch<Name extends EventName>(
    event: Name,
    input: EventInput<Name>,
    options: DispatchOptions<Name> & EventOptions = {},
  ): Promise<EventResult<Name>> {
    const params = {
      event,
      input: input as Fields,
      core: coreOf(event, options) !== undefined,
      heardBy: hearersOf(options)?.only,
    }
    return (await this.#call('session.dispatch', params, options)) as EventResult<Name>
  }

  stream<Name extends EventName>(
    event: Name,
    input: EventInput<Name>,
    options: DispatchOptions<Name> = {},
  ): Stream<EventChunk<Name>, EventResult<Name>> {
    const params = { event, input: input as Fields, core: coreOf(event, options) !== undefined, stream: true }
    return abortableStream(signalOf(options), async (onChunk, signal) => {
      return (await this.#call('session.dispatch', params, {
        core: options.core,
        signal,
        onChunk,
      })) as EventResult<Name>
    })
  }

  async runCommand(
    name: string,
    args: string = '',
    options: DispatchOptions<'command.run'> = {},
  ): Promise<EventResult<'command.run'>> {
    return this.#call('session.runCommand', { name, args, core: coreOf('command.run', options) !== undefined }, options)
  }

  async callTool<Output extends ToolOutput>(
    toolCall: ToolCall,
    tools: RemoteToolHost<Output>,
    options?: Abortable,
  ): Promise<ToolOutcome<Output>> {
    if (typeof tools?.execute !== 'function' || !Array.isArray(tools.exempt ?? []))
      throw refusal('TOOL_CALL_INVALID', 'Calling a tool needs an execute function, and exempt is a list of names.')
    const answers = merged(options ?? {}, { tools, hasExecuted: false })
    try {
      const params = { toolCall, ...describeTools(tools) }
      return (await this.#call('session.callTool', params, answers)) as ToolOutcome<Output>
    } catch (error) {
      if (!(error instanceof ModError) || error.coreRan !== undefined) throw error
      // After an abort or a lost connection, only this side can say.
      throw withCoreRan(error, answers.hasExecuted)
    }
  }

  async fireHook<Name extends HookEventName>(
    event: Name,
    input: HookInput<Name>,
    options?: EventOptions,
  ): Promise<HookOutcome<Name>> {
    return (await this.#call(
      'session.fireHook',
      { event, input, heardBy: hearersOf(options)?.only },
      options,
    )) as HookOutcome<Name>
  }

  async mount(site: MountSite, { onChange }: MountOptions = {}): Promise<Drawing> {
    const name = String(++this.#lastDrawing)
    const mount: Mounted & { onChange?(): void } = {
      view: { tree: { type: 'engine' }, engineProps: {}, clients: [] },
      act: async (act, argument) => (await this.#call('drawing.act', { drawing: name, act, argument })) ?? undefined,
      unmount: async () => {
        if (this.#mounts.delete(name)) await this.#call('drawing.unmount', { drawing: name }).catch(rethrowUnlessGone)
      },
    }
    this.#mounts.set(name, mount)
    try {
      await this.#call('drawing.mount', { drawing: name, site })
    } catch (error) {
      this.#mounts.delete(name)
      throw error
    }
    const drawing = new Drawing(mount)
    mount.onChange = (): void => onChange?.(drawing)
    return drawing
  }

  /** @internal */
  show({ drawing, ...view }: View & { drawing: string }): void {
    const mount = this.#mounts.get(drawing)
    if (!mount) return
    mount.view = view
    // A throw is the host's own bug, which the connection would swallow.
    if (mount.onChange) queueMicrotask(mount.onChange)
  }

  async reset(reason?: EndReason): Promise<void> {
    await this.#call('session.reset', { reason })
  }

  async reload(plugin: string): Promise<void> {
    await this.#call('session.reload', { plugin })
  }

  close(reason?: EndReason): Promise<void> {
    return (this.#closing ??= this.#close(reason))
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  async #close(reason: EndReason | undefined): Promise<void> {
    try {
      await this.#call('session.close', { reason }).catch(rethrowUnlessGone)
    } catch (error) {
      // It may still be open on the server.
      this.#closing = undefined
      throw error
    }
    this.#onClosed()
  }

  async #call<Name extends SessionMethod>(
    method: Name,
    params: Omit<Params<Name>, 'session'>,
    options: RequestOptions & CallAnswers = {},
  ): Promise<Result<Name>> {
    const { id, result } = this.#peer.start(method, merged(params, { session: this.#name }) as Params<Name>, {
      signal: signalOf(options),
      onChunk: options.onChunk,
    })
    this.answers.calls.set(id, options)
    try {
      return await result
    } finally {
      this.answers.calls.delete(id)
    }
  }
}

/** A drawing ends with its session and a session with its connection, so there is nothing left to close. */
function rethrowUnlessGone(error: { code: string }): void {
  if (!['CONNECTION_CLOSED', 'DRAINING', 'SESSION_UNKNOWN', 'SESSION_CLOSED'].includes(error.code)) throw error
}
