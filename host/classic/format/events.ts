import type { HookEventName } from './types.js'

export interface EventRule {
  /** The input field that matchers test. Without one, every matcher fits. */
  target?: string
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
  /** A bound on each hook's timeout. */
  capMs?: number
}

const PROMPT = { power: 'block', plainTextIs: 'additionalContext', growsPrompt: true } as const

export const HOOK_EVENTS: Record<HookEventName, EventRule> = {
  PreToolUse: { target: 'tool_name', power: 'block', verdictIn: 'permissionDecision' },
  PostToolUse: { target: 'tool_name', power: 'block', ownFields: ['updatedToolOutput', 'updatedMCPToolOutput'] },
  PostToolUseFailure: { target: 'tool_name', power: 'inform' },
  PostToolBatch: { power: 'block', capMs: 15_000 },
  PermissionRequest: { target: 'tool_name', power: 'block', verdictIn: 'behavior', ownFields: ['decision'] },
  PermissionDenied: { target: 'tool_name', power: 'log', ownFields: ['retry'] },
  UserPromptSubmit: { ...PROMPT, ownFields: ['sessionTitle', 'suppressOriginalPrompt'] },
  UserPromptExpansion: { ...PROMPT, target: 'command_name', cutsContext: true, ownFields: ['suppressOriginalPrompt'] },
  SessionStart: {
    target: 'source',
    power: 'inform',
    plainTextIs: 'additionalContext',
    ownFields: ['initialUserMessage', 'sessionTitle', 'watchPaths', 'reloadSkills'],
  },
  SessionEnd: { target: 'reason', power: 'log' },
  SessionDelete: { power: 'detach' },
  MessageDisplay: { power: 'log', ownFields: ['displayContent'] },
  Stop: { power: 'resume' },
  StopFailure: { target: 'error', power: 'detach' },
  SubagentStart: { target: 'agent_type', power: 'inform' },
  SubagentStop: { target: 'agent_type', power: 'resume' },
  PreCompact: { target: 'trigger', power: 'block' },
  PostCompact: { target: 'trigger', power: 'log' },
  Notification: { target: 'notification_type', power: 'inform' },
  TodoCreated: { power: 'block' },
  TodoCompleted: { power: 'block' },
  InstructionsLoaded: { target: 'load_reason', power: 'log' },
  Setup: { target: 'trigger', power: 'inform' },
  Interrupt: { power: 'log' },
  PreModelSwitch: {
    power: 'block',
    verdictIn: 'permissionDecision',
    ownFields: ['permissionDecision', 'permissionDecisionReason'],
  },
  PostModelSwitch: { power: 'inform' },
  TeammateIdle: { power: 'block' },
  TaskCreated: { power: 'block' },
  TaskCompleted: { power: 'block' },
  Elicitation: { target: 'mcp_server_name', power: 'block' },
  ElicitationResult: { target: 'mcp_server_name', power: 'block' },
  ConfigChange: { target: 'source', power: 'block' },
  WorktreeCreate: { power: 'block', plainTextIs: 'worktreePath', ownFields: ['worktreePath'] },
  WorktreeRemove: { power: 'log' },
  CwdChanged: { power: 'log' },
  FileChanged: { target: 'file_path', power: 'log' },
  DirectoryAdded: { target: 'source', power: 'log' },
  PreSkillShellCommand: { target: 'tool_name', power: 'block' },
}

export function isHookEvent(name: string): name is HookEventName {
  return Object.hasOwn(HOOK_EVENTS, name)
}
