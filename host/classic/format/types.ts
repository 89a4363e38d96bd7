import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { HookEnvelope, HookFields } from './inputs.js'

export type { StopFailureKind, Todo } from './inputs.js'

export type DialectName = 'claude' | 'qwen' | 'cortex'
export type HookEventName = keyof HookFields
export type Decision = 'allow' | 'ask' | 'deny'
export type HookScope = 'system' | 'workspace' | 'user' | 'systemDefaults' | 'plugin' | 'code'

/** What a host hands to `fireHook`. Further fields are passed on. */
export type HookInput<Name extends HookEventName = HookEventName> = HookFields[Name] & Partial<HookEnvelope> & Fields

/** What a hook reads. */
export type HookPayload<Name extends HookEventName = HookEventName> = HookFields[Name] &
  HookEnvelope & { hook_event_name: Name } & Fields

export interface PermissionAnswer {
  behavior: 'allow' | 'deny'
  updatedInput?: Fields
  updatedPermissions?: unknown[]
  message?: string
  interrupt?: boolean
}

export interface HookSpecificOutput {
  hookEventName?: string
  additionalContext?: string
  /** PreToolUse and PreModelSwitch. */
  permissionDecision?: Decision
  permissionDecisionReason?: string
  /** PreToolUse: replaces the tool's whole input. */
  updatedInput?: Fields
  /** PermissionRequest. */
  decision?: PermissionAnswer
  /** PostToolUse: replaces the tool's result. */
  updatedToolOutput?: unknown
  [field: string]: unknown
}

/** What a hook prints or returns. */
export interface HookOutput {
  continue?: boolean
  stopReason?: string
  suppressOutput?: boolean
  systemMessage?: string
  decision?: Decision | 'block' | 'approve'
  reason?: string
  hookSpecificOutput?: HookSpecificOutput
}

/** One hook that matched, and what became of it. */
export interface HookRun {
  /** Its `name`, or else its command, URL or prompt as configured. */
  hook: string
  scope: HookScope
  plugin?: string
  /** `started`: it goes on in the background. */
  status: 'ok' | 'started' | 'failed' | 'timeout' | 'skipped'
  decision?: Decision
  /** Why it failed or was skipped. */
  message?: string
  /** The hook's own words for what it does, for a host that shows them. */
  statusMessage?: string
  ms: number
}

export interface HookOutcome<Name extends HookEventName = HookEventName> {
  event: Name
  /** The strictest opinion, on an event that takes one. */
  decision?: Decision
  /** Whether the host must not do what it announced. On Stop: the agent goes on, with `reason` as its input. */
  isBlocked: boolean
  reason?: string
  /** Set when a hook ends the turn, with `continue: false` or `interrupt`. */
  halt?: { reason?: string }
  /** For the model, with `<` and `>` escaped. On UserPromptSubmit it is a message part of its own, in its tag. */
  context?: string
  /** UserPromptSubmit with context: what the host's transcript records beside the message. */
  transcript?: { displayText: string; hookContext: string }
  /** For the person. */
  systemMessage?: string
  /** PreToolUse and PermissionRequest: the input to use in place of the one given. */
  updatedInput?: Fields
  /** Stop and SubagentStop: the hooks blocked once too often, and the turn ends all the same. */
  isCapped?: true
  /** Everything merged, in the form that a hook would print. */
  output: HookOutput
  runs: HookRun[]
}

type HookReturn = HookOutput | boolean | undefined | void

/** A hook in code, as the Cortex and Claude agent SDKs write it. */
export type HookCallback<Name extends HookEventName = HookEventName> = (
  input: HookPayload<Name>,
  toolUseId: string | null,
  context: { signal: AbortSignal },
) => HookReturn | Promise<HookReturn>

interface HookBase {
  name?: string
  description?: string
  statusMessage?: string
  /** In the unit of the dialect. */
  timeout?: number | string
  /** A rule such as `Bash(git *)` that narrows a tool event further. */
  if?: string
}

export interface CommandHook extends HookBase {
  type: 'command'
  command: string
  /** With `args`, the command is a program that is run without a shell. */
  args?: string[]
  env?: Record<string, string>
  shell?: 'bash' | 'powershell'
  async?: boolean
  /** As `async`, and the reason of an exit 2 arrives as context. */
  asyncRewake?: boolean
  /** With `block`, a failure or a timeout blocks. */
  onFailure?: 'continue' | 'block'
}

export interface HttpHook extends HookBase {
  type: 'http'
  url: string
  headers?: Record<string, string>
  allowedEnvVars?: string[]
  once?: boolean
  onFailure?: 'continue' | 'block'
}

export interface PromptHook extends HookBase {
  type: 'prompt'
  prompt: string
  model?: string
  /** With `false`, a refusal around a tool call also ends the turn. */
  continueOnBlock?: boolean
}

export interface FunctionHook<Name extends HookEventName = HookEventName> extends HookBase {
  type: 'function'
  callback(
    input: HookPayload<Name>,
    context: { signal: AbortSignal; toolUseID?: string },
  ): HookReturn | Promise<HookReturn>
  /** The reason when the callback returns `false`. */
  errorMessage?: string
}

export interface HookGroup<Name extends HookEventName = HookEventName> {
  matcher?: string
  sequential?: boolean
  /** Seconds, for each hook of the group that names no timeout. */
  timeout?: number
  hooks: readonly (CommandHook | HttpHook | PromptHook | FunctionHook<Name> | HookCallback<Name>)[]
}

export type HooksConfig = { [Name in HookEventName]?: readonly HookGroup<Name>[] }

export interface ModelRequest {
  system: string
  prompt: string
  /** The hook's own choice, where it made one. */
  model?: string
  temperature: number
  maxTokens: number
  signal: AbortSignal
}

/** Answers a prompt hook with the text of a model's reply. */
export type HookModel = (request: ModelRequest) => Promise<string>

export type HostResolver = (hostname: string) => Promise<readonly string[]>

export interface ClassicOptions {
  hooks?: HooksConfig
  /** Defaults to the profile's name. */
  dialect?: DialectName
  /** Prompt hooks run only where the host gives this. */
  model?: HookModel
  /** Told to commands as `QWEN_CODE_MODEL`. */
  modelName?: string
  transcriptPath?: string
  permissionMode?: string
  /** The host's own secrets: variables that no command inherits and no HTTP hook can expand. */
  hiddenEnv?: readonly string[]
  /** Finds the addresses of an HTTP hook's host. Defaults to the system's resolver. */
  resolveHost?: HostResolver
}
