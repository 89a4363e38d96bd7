// Claude Code's names for parts of the types above. Mods that were written for it import them.

declare module 'claude-code' {
  type Argument<Method, At extends number = 0> = Method extends (...args: infer Given) => unknown
    ? NonNullable<Given[At]>
    : never
  type Core = CoreEngineInterface
  export type AgentSpec = AgentRegisterArgs
  export type AgentStatus = AgentInfo['status']
  export type AskOptions = Exclude<Argument<Core['ui']['ask'], 1>, readonly unknown[]>
  export type AudioClip = AudioPlayInput['clip']
  export type ClassicEventName = Extract<EventName, `classic.${string}`>
  export type ClassicEventOf = Pick<EngineEventOf, ClassicEventName>
  export type ClassicHookEvent = keyof ClassicHookInputs
  export type ClassicHookInputs = {
    [Name in ClassicEventName as Name extends `classic.${infer Bare}` ? Bare : never]: Args<Name>
  }
  export type ClassicResult = ClassicStopResult
  export type ClassicResultOf = Pick<EngineResultOf, ClassicEventName>
  export type CommandPresentation = CommandRunInput['presentation']
  export type CommandSource = CommandInfo['source']
  export type CommandSpec = CommandRegisterArgs
  export type ConfigKind = ConfigRow['kind']
  export type ConfigOrigin = PromptOrigin
  export type ConfigValue = ConfigSetInput['value']
  export type ContextCategoryKind = ContextCategory['kind']
  export type EngineInterfaceBuilt = EngineInterface
  export type FsBytes = { base64: string }
  export type HttpInit = NonNullable<HttpFetchInput['init']>
  export type InstructionFile = NonNullable<PromptContextInput['instructionFiles']>[number]
  export type InstructionFileKind = InstructionFile['kind']
  export type InvalidatableEventName = UiInvalidateInput['event']
  export type McpContentBlock = ContentBlock
  export type ModelCompleteRequest = ModelCompleteArgs
  export type ModelEffort = Effort
  export type ModelForkRequest = ModelForkArgs
  export type ModelTextBlock = NonNullable<ModelCompleteInput['promptBlocks']>[number]
  export type NotifyOptions = Argument<Core['ui']['notify'], 1>
  export type PaneCloseArgs = UiCloseArgs
  export type PaneCloseInput = UiCloseInput
  export type PaneOpenArgs = UiOpenArgs
  export type PermissionRequestDecision = NonNullable<ClassicPermissionRequestResult['decision']>
  export type PluginRegisterUses = PluginRegisterInput['uses']
  export type PreToolUseResult = ClassicPreToolUseResult
  export type PressedLink = { href: string }
  export type ProcessRunInit = NonNullable<ProcessRunInput['init']>
  export type ProcessSpawnRequest = ProcessSpawnArgs
  export type PromptAutocompleteSuggestion = PromptAutocompleteResult['suggestions'][number]
  export type PromptBox = PromptReadResult
  export type PromptComposeSection = PromptComposeResult['sections'][number]
  export type PromptContextBlock = PromptContextInput['blocks'][number]
  export type PromptDecoration = NonNullable<PromptFillInput['decorations']>[number]
  export type PromptFillMode = PromptFillInput['mode']
  export type PromptFilled = Awaited<ReturnType<Core['prompt']['fill']>>
  export type PromptSubmitAttachment = NonNullable<PromptSubmitInput['attachments']>[number]
  export type SessionAuthorization = SessionAuthorizeResult
  export type SessionCompactTrigger = SessionCompactInput['trigger']
  export type SessionCost = NonNullable<SessionUsage['cost']>
  export type SessionEndReason = SessionEndInput['reason']
  export type SessionInfo = SessionInfoResult
  export type SessionPromptCache = NonNullable<SessionUsage['promptCache']>
  export type SessionVersion = SessionVersionResult
  export type Settings = Readonly<Record<string, unknown>>
  export type SettingsSource = NonNullable<SettingsReadInput['source']>
  export type SiteScroll = RenderPropsOf['Pane']['scroll']
  export type SiteView = RenderPropsOf['Pane']['view']
  export type ToastOptions = Argument<Core['ui']['toast'], 1>
  export type ToolGroupCall = RenderPropsOf['ToolGroup']['calls'][number]
  export type ToolResultSummary = NonNullable<SessionMessage['toolResults']>[number]
  export type ToolSpec = ToolRegisterArgs
  export type ToolUseSummary = SessionToolUse
  export type TurnCompleteReason = TurnCompleteInput['reason']
  export type TurnStepStopChunk = Extract<TurnStepChunk, { kind: 'stop' }>
  export type TurnStepTextChunk = TurnStepChunk & { kind: 'text' }
  export type TurnStepThinkingChunk = TurnStepChunk & { kind: 'thinking' }
  export type TurnStepToolChunk = Extract<TurnStepChunk, { kind: 'tool' }>
  export type TurnStepToolUse = TurnStepResult['toolUses'][number]
  export type UiInputArgument = UiInputInput
  export type UiMessageArgument = UiMessageInput
  export type UiPane = UiPanesResult[number]
  export type UiPressArgument = UiPressInput
  export type UiSelectArgument = UiSelectInput
}
