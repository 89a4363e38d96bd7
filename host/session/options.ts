import * as z from 'zod'
import { isRecord } from '../../runtime/base/equal.js'
import { EVENT_NAMES } from '../../runtime/contract/table.js'
import type { EventChunk, EventName, EventPayload, EventResult, OpValue } from '../../runtime/contract/types.js'
import type { CoreContext } from '../base/calls.js'
import { REPORTS, type SessionListeners } from '../base/reports.js'
import { callable, lazily } from '../base/schemas.js'
import type { HookModel, HooksConfig, HostResolver } from '../classic/format/types.js'
import type { ToolHost } from '../gate/types.js'
import { DATA_OPTIONS, names } from './data-options.js'

export type { UnavailableGuard } from './data-options.js'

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

export interface EventOptions {
  signal?: AbortSignal
  /** Keeps the event from other plugins. `trusted` are the guards, and the plugins of every tier but `user`. */
  heardBy?: 'guards' | 'trusted' | undefined
}

export interface DispatchOptions<Name extends EventName> {
  /** Without it, the event's handler answers, or else its neutral answer stands. */
  core?: CoreFunction<Name>
  signal?: AbortSignal
}

const FOLDER_OR_FALSE = 'the path of a folder, or false'
const path = (expected: string): z.ZodString => z.string(expected).min(1, expected)

/** Not a strict object, which would look for each of some 200 events in every session's handlers. */
function functionsNamed(known: readonly string[]): z.ZodType {
  return z
    .object({}, 'an object')
    .catchall(callable().optional())
    .check(({ value, issues }) => {
      const keys = Object.keys(value).filter((key) => !known.includes(key))
      if (keys.length > 0) issues.push({ code: 'unrecognized_keys', keys, input: value })
    })
}

export const SESSION_OPTIONS = {
  ...DATA_OPTIONS,
  /** Aborts the opening. It has no say over the open session. */
  signal: lazily<AbortSignal>(() => z.instanceof(AbortSignal, { error: 'an AbortSignal' })),
  /** Runs the tools that mods call with `$.tool.call`. */
  tools: lazily<ToolHost>(() => z.custom(isRecord, 'an object')),
  handlers: lazily<Handlers>(() => functionsNamed(EVENT_NAMES)),
  /** A directory for `$.store`. Without it, stores last as long as the session. */
  store: z.lazy(() => path('the path of a folder')),
  /** A new file to record the session to, for `mod-run replay`. */
  record: z.lazy(() => path('the path of a file')),
  /** Listeners from the start, which also hear what loading and `session.start` report. */
  on: lazily<SessionListeners>(() => functionsNamed(REPORTS)),
  /** Classic hooks by event. Their loader reports what does not fit. */
  hooks: lazily<HooksConfig>(z.unknown),
  /** Prompt hooks run only where the host gives this. */
  model: lazily<HookModel>(callable),
  /** The host's own secrets: variables that no command inherits and no HTTP hook can expand. */
  hiddenEnv: names,
  /** Finds the addresses of an HTTP hook's host. Defaults to the system's resolver. */
  resolveHost: lazily<HostResolver>(callable),
}

export const HOST_OPTIONS = {
  /** `dedicated`, the default, gives each session a worker. `shared` packs many sessions into each. */
  pool: z.lazy(() => z.enum(['dedicated', 'shared'], 'dedicated or shared')),
  /** The workers of the shared pool. By default there is one for each core. */
  workers: z.lazy(() => z.int('a whole number above 0').positive()),
  /** The directory of the compile cache. With `false`, every module is compiled and every realm booted from source. */
  cache: z.lazy(() => z.union([path(FOLDER_OR_FALSE), z.literal(false)], FOLDER_OR_FALSE)),
}

type OptionsOf<Schemas> = { [Name in keyof Schemas]?: z.input<Schemas[Name]> }

export interface SessionOptions extends OptionsOf<typeof SESSION_OPTIONS> {}
export interface HostOptions extends OptionsOf<typeof HOST_OPTIONS> {}
