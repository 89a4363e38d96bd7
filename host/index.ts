export { ModError } from '../runtime/base/errors.js'
export { openAiModel } from './classic/openai-model.js'
export { stopFailureKindOf } from './classic/stop-failure.js'
export { writeTodos } from './classic/todos.js'
export { QWEN_TOOL_ALIASES } from './base/aliases.js'
export { modRunHome } from './installed/home.js'
export { hasInstalledGuard, installedSet, installedStamp } from './installed/installed-set.js'
export { createHost } from './session/host.js'

export type { ErrorCode, NoticeCode } from '../runtime/base/codes/table.js'
export type { ModErrorData, SourceLocation } from '../runtime/base/errors.js'
export type { Stream } from '../runtime/base/pull-stream.js'
export type { ProfileName } from '../runtime/contract/profiles.js'
export type { Failure, FailureKind, LinkTrace, Log, Trace } from '../runtime/contract/reports.js'
export type { Origin, Tier } from '../runtime/contract/rows/row.js'
export type { EventChunk, EventInput, EventName, EventPayload, EventResult } from '../runtime/contract/types.js'
export type {
  Acts as DrawingActs,
  ClientKey,
  ClientPointer,
  ClientRegion,
  ClientTarget,
  ClientView,
  ElementTarget,
  View as DrawingView,
} from '../runtime/contract/ui/drawing.js'
export type { SiteProps } from '../runtime/contract/ui/site-props.js'
export type { TypedElement, TypedNode } from '../runtime/contract/ui/typed-tree.js'
export type { Surface, UiElement, UiNode } from '../runtime/contract/ui/tree.js'
export type {
  CommandHook,
  Decision,
  DialectName,
  FunctionHook,
  HookCallback,
  HookEventName,
  HookGroup,
  HookInput,
  HookModel,
  HookOutcome,
  HookOutput,
  HookPayload,
  HookRun,
  HookSpecificOutput,
  HooksConfig,
  HttpHook,
  ModelRequest,
  PromptHook,
  Todo,
} from './classic/format/types.js'
export type { Grants } from './effects/grants.js'
export type {
  Approval,
  Permission,
  ToolAnswer,
  ToolAttempt,
  ToolHost,
  ToolOutcome,
  ToolOutput,
  ToolStage,
  ToolStatus,
} from './gate/types.js'
export type { ToolCall } from './base/tool-event.js'
export type { ToolAliases } from './base/aliases.js'
export type { Host, HostOptions } from './session/host.js'
export type { Limits } from './session/limits.js'
export type { InstalledSet } from './installed/installed-set.js'
export type { PluginSpec } from './plugins/discover.js'
export type { Command, RegisteredAgent, RegisteredTool } from './plugins/registry.js'
export type { Settings } from './plugins/settings.js'
export type { CoreContext } from './base/calls.js'
export type { Drawing, MountOptions, MountSite } from './session/drawing.js'
export type { Notice, Recovery, SessionEvents, SessionListeners } from './base/reports.js'
export type { CoreFunction, DispatchOptions, Handlers, SessionOptions } from './session/options.js'
export type { EndReason, ModSession, PortableToolHost, Registered } from './session/mod-session.js'
export type { Session } from './session/session.js'
export type { OpenAiModelOptions } from './classic/openai-model.js'
export type { StopFailureKind } from './classic/format/inputs.js'
export type { TodoOutcome, TodoWrite } from './classic/todos.js'
export type { PluginDetails } from './plugins/plugin-spec.js'
