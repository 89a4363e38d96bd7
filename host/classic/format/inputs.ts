import type { Fields } from '../../../runtime/contract/rows/row.js'

/** What every hook reads, whatever its event. The session fills in the fields that a host leaves out. */
export interface HookEnvelope {
  session_id: string
  transcript_path: string
  cwd: string
  timestamp: string
  permission_mode: string
  agent_id?: string
  agent_type?: string
  prompt_id?: string
  source_type?: string
  source_id?: string
}

export interface Todo {
  id: string
  content: string
  status: 'pending' | 'in_progress' | 'completed'
}

export type StopFailureKind =
  | 'rate_limit'
  | 'authentication_failed'
  | 'billing_error'
  | 'invalid_request'
  | 'server_error'
  | 'max_output_tokens'
  | 'loop_detected'
  | 'unknown'

/** Known values are offered, and those of other hosts are taken. */
type OneOf<Known extends string> = Known | (string & {})

type ToolFields = { tool_name: string; tool_input: Fields; tool_use_id?: string; tool_call_id?: string }
type Stopping = {
  stop_hook_active?: boolean
  last_assistant_message?: string
  background_tasks?: unknown[]
  crons?: unknown[]
}
type TodoChange = {
  todo_id: string
  todo_content: string
  all_todos: readonly Todo[]
  phase: 'validation' | 'postWrite'
}
type TaskFields = {
  task_id: string
  task_subject: string
  task_description?: string
  teammate_name?: string
  team_name?: string
}
type ModelSwitch = { from_model: string; to_model: string; requested_model?: string; source?: string }

/** Each event's own fields. */
export interface HookFields {
  PreToolUse: ToolFields
  PostToolUse: ToolFields & { tool_response: unknown; duration_ms?: number }
  PostToolUseFailure: ToolFields & { error: string; is_interrupt?: boolean; duration_ms?: number }
  PostToolBatch: {
    tool_calls: (ToolFields & { status?: 'success' | 'error' | 'cancelled'; tool_response?: unknown })[]
  }
  PermissionRequest: ToolFields & { permission_suggestions?: unknown[] }
  PermissionDenied: ToolFields & { reason: OneOf<'classifier_blocked' | 'classifier_unavailable'> }
  UserPromptSubmit: { prompt: string; submitted_prompt?: string }
  UserPromptExpansion: { command_name: string; command_args: string; prompt: string; expansion_type?: string }
  SessionStart: { source: OneOf<'startup' | 'resume' | 'clear' | 'compact'>; model?: string }
  SessionEnd: { reason: OneOf<'clear' | 'logout' | 'prompt_input_exit' | 'bypass_permissions_disabled' | 'other'> }
  SessionDelete: { deleted_session_id: string }
  MessageDisplay:
    | { message_id: string; displayed_text: string; is_final: boolean }
    | { message_id: string; turn_id?: string; index: number; delta: string; final: boolean }
  Stop: Stopping & { context_usage?: number; context_limit?: number; input_tokens?: number }
  StopFailure: { error: OneOf<StopFailureKind>; error_details?: string; last_assistant_message?: string }
  SubagentStart: { agent_id: string; agent_type: string }
  SubagentStop: Stopping & { agent_id: string; agent_type: string; agent_transcript_path?: string }
  PreCompact: { trigger: 'manual' | 'auto'; custom_instructions?: string | null }
  PostCompact: { trigger: 'manual' | 'auto'; compact_summary: string }
  Notification: {
    message: string
    title?: string
    notification_type: OneOf<'permission_prompt' | 'idle_prompt' | 'auth_success'>
  }
  TodoCreated: TodoChange & { todo_status: Todo['status'] }
  TodoCompleted: TodoChange & { previous_status: Todo['status'] }
  InstructionsLoaded: {
    file_path: string
    memory_type: string
    load_reason: string
    trigger_file_path?: string
    parent_file_path?: string
  }
  Setup: { trigger: 'init' | 'maintenance' }
  Interrupt: { source: string; reason: string; via?: string }
  PreModelSwitch: ModelSwitch
  PostModelSwitch: ModelSwitch
  TeammateIdle: { teammate_name: string; team_name: string }
  TaskCreated: TaskFields
  TaskCompleted: TaskFields
  Elicitation: { mcp_server_name: string; message: string; mode?: string; url?: string; requested_schema?: Fields }
  ElicitationResult: { mcp_server_name: string; action: 'accept' | 'decline' | 'cancel'; content?: Fields }
  ConfigChange: { source: string; file_path?: string }
  WorktreeCreate: { name: string }
  WorktreeRemove: { worktree_path: string }
  CwdChanged: { old_cwd: string; new_cwd: string }
  FileChanged: { file_path: string; event: 'change' | 'add' | 'unlink' }
  DirectoryAdded: { directory: string; source: string }
  PreSkillShellCommand: ToolFields & { command_name: string; command_source?: string; invoked_by?: string }
}
