import type { Stream } from '../../runtime/base/pull-stream.js'
import type { EventChunk, EventInput, EventName, EventPayload, EventResult } from '../../runtime/contract/types.js'
import type { SessionEvents } from '../base/reports.js'
import type { ToolCall } from '../base/tool-event.js'
import type { HookEventName, HookInput, HookOutcome } from '../classic/format/types.js'
import type { ToolHost, ToolOutcome, ToolOutput } from '../gate/types.js'
import type { Command, RegisteredAgent, RegisteredTool } from '../plugins/registry.js'
import type { Drawing, MountOptions, MountSite } from './drawing.js'
import type { DispatchOptions, EventOptions } from './options.js'

export type EndReason = EventPayload<'session.end'>['reason']

export interface Registered {
  commands: readonly Command[]
  tools: readonly RegisteredTool[]
  agents: readonly RegisteredAgent[]
  /** The plugins that are set to fail closed, if there are any. */
  guards?: readonly string[] | undefined
}

/** The part of `ToolHost` that works both in process and over the service. */
export type PortableToolHost<Output extends ToolOutput = ToolOutput> = Omit<
  ToolHost<Output>,
  'takeCall' | 'canUseTool' | 'exempt'
> & {
  exempt?: readonly string[]
}

/** A set of loaded plugins, in this process (`Session`) or on a server (`RemoteSession`). */
export interface ModSession extends AsyncDisposable {
  readonly id: string

  /** The commands, tools and agents that the plugins have registered by now. */
  registrations(): Promise<Registered>

  /** Returns a function that removes the listener. */
  on<Name extends keyof SessionEvents>(name: Name, listener: (report: SessionEvents[Name]) => void): () => void

  /** Runs an event through the mods, with `core` at the end of the chain. */
  dispatch<Name extends EventName>(
    event: Name,
    input: EventInput<Name>,
    options?: DispatchOptions<Name> & EventOptions,
  ): Promise<EventResult<Name>>

  /** `dispatch` for a streaming event. Nothing runs before the first pull, and nothing runs ahead of the reader. */
  stream<Name extends EventName>(
    event: Name,
    input: EventInput<Name>,
    options?: DispatchOptions<Name>,
  ): Stream<EventChunk<Name>, EventResult<Name>>

  /** Runs `/name args` as the user typed it. */
  runCommand(name: string, args?: string, options?: DispatchOptions<'command.run'>): Promise<EventResult<'command.run'>>

  /**
   * The whole tool gate: hooks, mods and the host's permission in the right order, and then the tool. An abort gives
   * the status `aborted` in process, and rejects with `ABORTED` over the service.
   */
  callTool<Output extends ToolOutput>(
    call: ToolCall,
    host: PortableToolHost<Output>,
    options?: { signal?: AbortSignal },
  ): Promise<ToolOutcome<Output>>

  /** Fires a classic event, for settings hooks and mods alike, and merges what they say. */
  fireHook<Name extends HookEventName>(
    event: Name,
    input: HookInput<Name>,
    options?: EventOptions,
  ): Promise<HookOutcome<Name>>

  /** Has the mods draw a site, and keeps its tree up to date until it is unmounted. */
  mount(site: MountSite, options?: MountOptions): Promise<Drawing>

  /** A clear or a resume: raises `session.end` and empties `$.state`. Modules and their variables stay. */
  reset(reason?: EndReason): Promise<void>

  /** Loads a plugin's changed code and raises `session.start` for it. If that fails, the old version goes on. */
  reload(plugin: string): Promise<void>

  /** Raises `session.end`, then ends everything that the session still runs. */
  close(reason?: EndReason): Promise<void>
}
