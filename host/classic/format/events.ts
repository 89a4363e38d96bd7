import type { HookEventName } from './types.js'

export interface EventRule {
  /** The input field that matchers test. Without one, every matcher fits. */
  target?: string
  /** The values of that field which agents are known to send. */
  values?: readonly string[]
  matchesBaseName?: true
  /**
   * What the output can do. `inform`: give context and messages, and halt. `block`: that, and refuse.
   * `resume`: a block keeps the agent going. `log`: nothing, but it is awaited and reported. `detach`: nothing at all.
   */
  power: 'block' | 'resume' | 'inform' | 'log' | 'detach'
  /** Where a verdict stands, if not in the top-level `decision`. */
  verdictIn?: 'permissionDecision' | 'behavior'
  /** The field of `hookSpecificOutput` that plain stdout fills. Otherwise it is a message for the person. */
  plainTextIs?: string
  /** The fields of `hookSpecificOutput` that keep their name in a mod's answer. */
  ownFields?: readonly string[]
  /** Whether sequential hooks read the context so far at the end of `prompt`. */
  growsPrompt?: true
  cutsContext?: true
  /** Whether the hook does the work itself, so that the work has failed when the hook has. */
  failureBlocks?: true
  /** Whether a block sends an agent back to work, which a broken hook must not do for ever. */
  blockKeepsWorking?: true
  /** Whether the reason of a block is for the model, although there is nothing left to block. */
  blockIsContext?: true
  /** Whether context alone keeps the agent going, so that it can act on it. */
  contextResumes?: true
  hasEnvFile?: true
  /** A bound on each hook's timeout. */
  capMs?: number
}

const PROMPT = { power: 'block', plainTextIs: 'additionalContext', growsPrompt: true } as const
const COMPACTION = { target: 'trigger', values: ['manual', 'auto'] }

export const HOOK_EVENTS: Record<HookEventName, EventRule> = {
  PreToolUse: { target: 'tool_name', power: 'block', verdictIn: 'permissionDecision' },
  PostToolUse: { target: 'tool_name', power: 'block', ownFields: ['updatedToolOutput', 'updatedMCPToolOutput'] },
  PostToolUseFailure: { target: 'tool_name', power: 'inform' },
  PostToolBatch: { power: 'block' },
  PermissionRequest: { target: 'tool_name', power: 'block', verdictIn: 'behavior', ownFields: ['decision'] },
  PermissionDenied: { target: 'tool_name', power: 'log', ownFields: ['retry'] },
  UserPromptSubmit: { ...PROMPT, ownFields: ['sessionTitle', 'suppressOriginalPrompt'] },
  UserPromptExpansion: { ...PROMPT, target: 'command_name', cutsContext: true, ownFields: ['suppressOriginalPrompt'] },
  SessionStart: {
    target: 'source',
    values: ['startup', 'resume', 'clear', 'compact', 'fork'],
    hasEnvFile: true,
    power: 'inform',
    plainTextIs: 'additionalContext',
    ownFields: ['initialUserMessage', 'sessionTitle', 'watchPaths', 'reloadSkills'],
  },
  SessionEnd: { target: 'reason', values: ['clear', 'resume', 'logout', 'prompt_input_exit', 'other'], power: 'log' },
  SessionDelete: { power: 'detach' },
  MessageDisplay: { power: 'log', ownFields: ['displayContent'] },
  Stop: { power: 'resume' },
  StopFailure: {
    target: 'error',
    values: ['rate_limit', 'authentication_failed', 'billing_error', 'invalid_request', 'server_error'],
    power: 'detach',
  },
  SubagentStart: { target: 'agent_type', power: 'inform' },
  SubagentStop: { target: 'agent_type', power: 'resume' },
  PreCompact: { ...COMPACTION, power: 'block' },
  PostCompact: { ...COMPACTION, power: 'log' },
  Notification: {
    target: 'notification_type',
    values: ['permission_prompt', 'idle_prompt', 'auth_success'],
    power: 'inform',
  },
  TodoCreated: { power: 'block' },
  TodoCompleted: { power: 'block' },
  InstructionsLoaded: { target: 'load_reason', power: 'log' },
  Setup: { target: 'trigger', values: ['init', 'maintenance'], hasEnvFile: true, power: 'inform' },
  Interrupt: { power: 'log' },
  PreModelSwitch: {
    target: 'to_model',
    power: 'block',
    verdictIn: 'permissionDecision',
    ownFields: ['permissionDecision', 'permissionDecisionReason'],
  },
  PostModelSwitch: { target: 'to_model', power: 'inform' },
  TeammateIdle: { power: 'block', blockKeepsWorking: true },
  TaskCreated: { power: 'block' },
  TaskCompleted: { power: 'block', blockKeepsWorking: true },
  Elicitation: { target: 'mcp_server_name', power: 'block' },
  ElicitationResult: { target: 'mcp_server_name', power: 'block' },
  ConfigChange: { target: 'source', power: 'block' },
  WorktreeCreate: { power: 'block', failureBlocks: true, plainTextIs: 'worktreePath', ownFields: ['worktreePath'] },
  WorktreeRemove: { power: 'log' },
  CwdChanged: { power: 'log', hasEnvFile: true },
  FileChanged: { target: 'file_path', power: 'log', hasEnvFile: true },
  DirectoryAdded: { target: 'source', power: 'log' },
  PreSkillShellCommand: { target: 'tool_name', power: 'block' },
}

export function isHookEvent(name: string): name is HookEventName {
  return Object.hasOwn(HOOK_EVENTS, name)
}
