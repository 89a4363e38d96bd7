import { ModError } from '../../runtime/base/errors.js'
import type { Stream } from '../../runtime/base/pull-stream.js'
import { wellFormed } from '../../runtime/base/text.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { EventChunk, EventInput, EventName, EventResult } from '../../runtime/contract/types.js'
import type { HookEventName, HookInput, HookOutcome } from '../classic/format/types.js'
import type { ToolHost, ToolOutcome, ToolOutput } from '../gate/types.js'
import type { ToolCall } from '../base/tool-event.js'
import type { Command, RegisteredAgent, RegisteredTool } from '../plugins/registry.js'
import type { Dispatch } from '../base/calls.js'
import { coreOf, hearersOf, signalOf } from './call-context.js'
import type { Drawing, MountOptions, MountSite } from './drawing.js'
import type { SessionEvents } from '../base/reports.js'
import type { EndReason, ModSession, Registered } from './mod-session.js'
import type { DispatchOptions, EventOptions } from './options.js'
import type { SessionParts } from './parts.js'
import { abortableStream } from './stream.js'

/** A set of loaded plugins, with their state. Open one with `host.openSession`. */
export class Session implements ModSession {
  readonly #parts: SessionParts

  /** @internal */
  constructor(parts: SessionParts) {
    this.#parts = parts
  }

  get id(): string {
    return this.#parts.facts.sessionId
  }

  /** What the plugins have registered. */
  get commands(): readonly Command[] {
    return this.#parts.registry.commands
  }

  get tools(): readonly RegisteredTool[] {
    return this.#parts.registry.tools
  }

  get agents(): readonly RegisteredAgent[] {
    return this.#parts.registry.agents
  }

  async registrations(): Promise<Registered> {
    const { hasGuards, guards } = this.#parts.worker.hooks
    return { commands: this.commands, tools: this.tools, agents: this.agents, ...(hasGuards && { guards }) }
  }

  on<Name extends keyof SessionEvents>(name: Name, listener: (report: SessionEvents[Name]) => void): () => void {
    const { reporter, worker } = this.#parts
    const remove = reporter.on(name, listener)
    if (name === 'trace') worker.announceTracing()
    return () => {
      remove()
      if (name === 'trace') worker.announceTracing()
    }
  }

  async dispatch<Name extends EventName>(
    event: Name,
    input: EventInput<Name>,
    options: DispatchOptions<Name> & EventOptions = {},
  ): Promise<EventResult<Name>> {
    return (await this.#parts.raise(event, input as Fields, {
      core: coreOf(event, options),
      signal: signalOf(options),
      hearers: hearersOf(options),
    })) as EventResult<Name>
  }

  stream<Name extends EventName>(
    event: Name,
    input: EventInput<Name>,
    options: DispatchOptions<Name> = {},
  ): Stream<EventChunk<Name>, EventResult<Name>> {
    const core = coreOf(event, options)
    return abortableStream(
      signalOf(options),
      (emit, signal) => this.#parts.raise(event, input as Fields, { core, signal, emit }) as Promise<EventResult<Name>>,
    )
  }

  async runCommand(
    name: string,
    args = '',
    options: DispatchOptions<'command.run'> = {},
  ): Promise<EventResult<'command.run'>> {
    if (typeof name !== 'string') throw new ModError('EVENT_INVALID', { message: "A command's name is a string." })
    const {
      registry,
      profile,
      options: { builtinCommands },
    } = this.#parts
    const typed = name.replace(/^\//, '')
    const command = registry.findCommand(typed)?.name
    // A mod whose command was renamed still matches the bare name, which now means the host's own command.
    const isRenamed = registry.commands.some(({ registeredName }) => registeredName === typed)
    const isHostsOwn =
      command === undefined && builtinCommands?.includes(typed) && (isRenamed || !profile.interceptsBuiltinCommands)
    const routing = {
      core: coreOf('command.run', options),
      signal: signalOf(options),
      only: isHostsOwn ? [] : undefined,
    }
    return (await this.#parts.raise(
      'command.run',
      { command: command ?? typed, args },
      routing,
    )) as EventResult<'command.run'>
  }

  async callTool<Output extends ToolOutput>(
    call: ToolCall,
    host: ToolHost<Output>,
    options?: { signal?: AbortSignal },
  ): Promise<ToolOutcome<Output>> {
    this.#parts.state.demandOpen()
    return (await this.#parts.gate()).call(call, host, { signal: signalOf(options) })
  }

  async fireHook<Name extends HookEventName>(
    event: Name,
    input: HookInput<Name>,
    options?: EventOptions,
  ): Promise<HookOutcome<Name>> {
    this.#parts.state.demandOpen()
    const hearers = hearersOf(options)
    const dispatch: Dispatch | undefined =
      hearers && ((name, e, call) => this.#parts.worker.dispatch(name, e, { ...call, hearers }))
    return wellFormed(await (await this.#parts.classic()).fire(event, input, { signal: signalOf(options), dispatch }))
  }

  async mount(site: MountSite, options?: MountOptions): Promise<Drawing> {
    return (await this.#parts.drawings()).mount(site, options)
  }

  reset(reason: EndReason = 'clear'): Promise<void> {
    return this.#parts.reset(reason)
  }

  reload(plugin: string): Promise<void> {
    return this.#parts.reload(plugin)
  }

  close(reason: EndReason = 'other'): Promise<void> {
    return this.#parts.close(reason)
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }
}
