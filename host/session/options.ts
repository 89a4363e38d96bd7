import type { ProfileName } from '../../runtime/contract/profiles.js'
import type { EventChunk, EventName, EventPayload, EventResult, OpValue } from '../../runtime/contract/types.js'
import type { Surface } from '../../runtime/contract/ui/tree.js'
import type { ClassicOptions } from '../classic/format/types.js'
import type { ToolHost } from '../gate/types.js'
import type { ToolAliases } from '../base/aliases.js'
import type { Limits } from './limits.js'
import type { PluginSpec } from '../plugins/discover.js'
import type { Mode, Settings } from '../plugins/settings.js'
import type { HostFacts } from '../plugins/warnings.js'
import type { CoreContext } from '../base/calls.js'
import type { SessionListeners } from '../base/reports.js'

/** An answer now, later, or after a stream of chunks. */
type Answer<Name extends EventName, Value> = Value | Promise<Value> | AsyncGenerator<EventChunk<Name>, Value>

/** The host's own behaviour at the end of an event's chain. */
export type CoreFunction<Name extends EventName> = (
  e: EventPayload<Name>,
  context: CoreContext,
) => Answer<Name, EventResult<Name>>

type HandlerValue<Name extends EventName> = [Extract<EventResult<Name>, { value: unknown }>] extends [never]
  ? EventResult<Name>
  : Name extends 'config.set' | 'ui.input' | 'ui.select'
    ? EventResult<Name>
    : OpValue<Name>

/** By event. For a method of `$`, a handler returns what the call resolves to, and throws to reject it. */
export type Handlers = {
  [Name in EventName]?: (e: EventPayload<Name>, context: CoreContext) => Answer<Name, HandlerValue<Name>>
}

export interface DispatchOptions<Name extends EventName> {
  /** Without it, the event's handler answers, or else its neutral answer stands. */
  core?: CoreFunction<Name>
  signal?: AbortSignal
}

/** A guard that cannot be loaded, such as one whose files are damaged. It refuses the events of its hooks. */
export interface UnavailableGuard {
  name: string
  reason: string
  hooks: readonly { pattern: string; matcher?: Record<string, unknown> | undefined }[]
}

export interface SessionOptions extends ClassicOptions, HostFacts {
  plugins?: readonly PluginSpec[]
  unavailableGuards?: readonly UnavailableGuard[]
  profile?: ProfileName
  limits?: Partial<Limits>
  cwd?: string
  /** Aborts the opening. It has no say over the open session. */
  signal?: AbortSignal
  /** The host's own name for the session. By default it is a new UUID. */
  sessionId?: string
  /** What `session.start` says about the person. By default there is none. */
  surface?: Surface
  isInteractive?: boolean
  settings?: Settings
  trustedWorkspace?: boolean
  mode?: Mode
  builtinCommands?: readonly string[]
  disabledCommands?: readonly string[]
  toolAliases?: ToolAliases
  /** Runs the tools that mods call with `$.tool.call`. */
  tools?: ToolHost
  handlers?: Handlers
  /** A directory for `$.store`. Without it, stores last as long as the session. */
  store?: string
  /** Listeners from the start, which also hear what loading and `session.start` report. */
  on?: SessionListeners
}
