export { ModError } from '../compiler/errors.js'
export { openAiModel } from './classic/openai-model.js'
export { stopFailureKindOf } from './classic/stop-failure.js'
export { writeTodos } from './classic/todos.js'
export { QWEN_TOOL_ALIASES } from './gate/aliases.js'
export { createHost } from './host.js'

export type { SourceLocation } from '../compiler/errors.js'
export type { Stream } from '../runtime/chain/pull-stream.js'
export type { ProfileName } from '../runtime/contract/profiles.js'
export type { Failure, LinkTrace, Log, Trace } from '../runtime/contract/reports.js'
export type { Origin } from '../runtime/contract/row.js'
export type { EventChunk, EventInput, EventName, EventPayload, EventResult } from '../runtime/contract/types.js'
export type { Acts as DrawingActs, ClientView, View as DrawingView } from '../runtime/contract/ui/drawing.js'
export type { Surface, UiElement, UiNode } from '../runtime/contract/ui/tree.js'
export type {
  Decision,
  DialectName,
  HookCallback,
  HookEventName,
  HookGroup,
  HookInput,
  HookModel,
  HookOutcome,
  HookOutput,
  HookPayload,
  HookRun,
  HooksConfig,
  ModelRequest,
  Todo,
} from './classic/types.js'
export type { Grants } from './effects/grants.js'
export type {
  Approval,
  Permission,
  ToolAliases,
  ToolAttempt,
  ToolCall,
  ToolHost,
  ToolOutcome,
  ToolOutput,
  ToolStatus,
} from './gate/types.js'
export type { Host, HostOptions } from './host.js'
export type { Limits } from './limits.js'
export type { PluginSpec } from './plugins/discover.js'
export type { Command, RegisteredAgent, RegisteredTool } from './plugins/registry.js'
export type { Settings } from './plugins/settings.js'
export type { CoreContext } from './session/calls.js'
export type { Drawing, MountOptions, MountSite } from './session/drawing.js'
export type { Notice, Recovery, SessionEvents } from './session/events.js'
export type { CoreFunction, DispatchOptions, Handlers, SessionOptions } from './session/options.js'
export type { Session } from './session/session.js'
