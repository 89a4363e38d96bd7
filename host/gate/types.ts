import type { Later } from '../base/calls.js'
import type { ToolCall } from '../base/tool-event.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { Decision, HookRun } from '../classic/format/types.js'

/** What a tool gave. Mods see `result`, `text` and the flags. The host may keep anything else here, such as media. */
export interface ToolOutput {
  result: unknown
  /** What the model reads. Defaults to the result, as JSON unless it is a string. */
  text?: string
  isError?: boolean
  isReadOnly?: boolean
}

export interface Permission {
  decision: Decision
  reason?: string
  /** The host's rule that decided, for mods to see on `tool.check`. */
  rule?: string
  /** On an ask: no hook, mod or judge may answer for the person. */
  needsPerson?: boolean
  /** Handed to PermissionRequest hooks as `permission_suggestions`. */
  suggestions?: unknown[]
}

export type Approval =
  | boolean
  | { behavior: 'allow'; updatedInput?: Fields }
  | { behavior: 'deny'; message?: string; interrupt?: boolean }

type Context = { signal: AbortSignal }

/** The host's part in a tool call. Each function runs in the async context of `callTool`'s caller. */
export interface ToolHost<Output extends ToolOutput = ToolOutput> {
  /** Says what is wrong with the call, if anything. It is asked again after each rewrite. */
  validate?(call: ToolCall, context: Context): Later<string | undefined | void>
  /** The host's own rules. Without them, everything is allowed. */
  permission?(call: ToolCall, context: Context): Later<Decision | Permission>
  /** Settles an ask without a person, as the classifier of an automatic mode does. */
  judge?(call: ToolCall, context: Context): Later<Decision | Permission>
  /** Asks the person. Without this and `canUseTool`, an ask is a deny. */
  approve?(call: ToolCall, context: Context & { reason?: string }): Later<Approval>
  /** `approve`, as the agent SDKs write it. */
  canUseTool?(tool: string, input: Fields, context: Context & { toolUseID: string; reason?: string }): Later<Approval>
  /** Runs the tool. A throw is a failed run, and `{ deny }` says that it declined to run. */
  execute(call: ToolCall, context: Context): Later<Output | { deny: string }>
  /** The tools that mods never see. Classic hooks and permissions still apply. */
  exempt?: readonly string[] | ((call: ToolCall) => Later<boolean>)
  /** Finds the real target in a deferred call, and gives nothing for any other call. */
  unwrap?(call: ToolCall): Later<Pick<ToolCall, 'tool' | 'input'> | undefined>
  /** Takes one call from the host's budget, before each attempt. `false` refuses the attempt. */
  takeCall?(call: ToolCall): boolean
  /**
   * With `'claude'`, the tools have Claude Code's names and shapes, and its rules hold: a changed result is checked
   * and rendered by its tool's rule, errors and refusals have its forms, and context is labelled rather than escaped.
   */
  results?: 'claude'
}

export type ToolStatus = 'ok' | 'failed' | 'denied' | 'aborted'

export type ToolStage =
  | 'budget'
  | 'validation'
  | 'PreToolUse'
  | 'permission'
  | 'tool.check'
  | 'tool.judge'
  | 'PermissionRequest'
  | 'approval'
  | 'tool.run'
  | 'execution'
  | 'PostToolUse'

/** One `next` that reached the end of the `tool.call` chain. */
export interface ToolAttempt<Output extends ToolOutput = ToolOutput> {
  /** The arguments after every rewrite. */
  input: Fields
  status: ToolStatus
  /** The stage that decided it. */
  stage: ToolStage
  /** Whether `execute` was called and did not decline. */
  ran: boolean
  reason?: string
  /** What `execute` returned. */
  output?: Output
  hooks: HookRun[]
}

export type ToolAnswer = { result: unknown; isError?: true; context?: string[] } | { deny: string }

export interface ToolOutcome<Output extends ToolOutput = ToolOutput> {
  status: ToolStatus
  /** What the model reads: the result, the error or the refusal. */
  text: string
  /** The same in the shape of a `tool.call` result. */
  answer: ToolAnswer
  /** The very object that `execute` returned, unless its result was replaced or withheld. */
  output?: Output
  /** Blocks that a mod gave on `tool.run`, for the model to read in place of the result. */
  content?: unknown[]
  /** Whether the tool ran in any attempt. */
  ran: boolean
  /** Further text for the model from hooks and mods, with `<` and `>` escaped unless `results` is set. */
  context: string[]
  /** For the person. */
  systemMessages: string[]
  /** Set when a hook or the person ends the turn. */
  halt?: { reason?: string }
  /** Rules that a PermissionRequest hook wants the host to keep. */
  updatedPermissions?: unknown[]
  /** A guard that has kept from the model what other plugins may have heard. They must not add to this outcome. */
  guardedBy?: string
  attempts: ToolAttempt<Output>[]
}
