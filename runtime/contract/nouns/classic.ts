import * as z from 'zod'
import { event, type TypedRow } from '../rows/define.js'
import type { Fields } from '../rows/row.js'
import { fields, newToolUseId, onlyTrue, optionalText, record, texts } from '../rows/shapes.js'
import { CALL_IDENTITY, toolCall } from './tool.js'

// The dialects send different fields and values under one name, so an event's own fields are all optional and its
// choices are plain strings.

const text = (): z.ZodString => z.string()
const context = () => ({ additionalContext: texts() })

const envelope = () => ({
  hook_event_name: text(),
  session_id: text(),
  transcript_path: text(),
  cwd: text(),
  scratchpad_dir: optionalText(),
  prompt_id: optionalText(),
  permission_mode: optionalText(),
  agent_id: optionalText(),
  agent_type: optionalText(),
  served_call: z.unknown().optional(),
  caller_session_id: optionalText(),
  effort: record<{ level: string }>().optional(),
  model: optionalText(),
  context_window: record<{ context_window_size: number }>().optional(),
})

const opinion = () => ({ block: optionalText(), preventContinuation: onlyTrue(), stopReason: optionalText() })

type Optional<Shape extends z.ZodRawShape> = { [Field in keyof Shape]?: z.output<Shape[Field]> }
type Output<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>
type ClassicRow<Own extends z.ZodRawShape, Answers extends z.ZodRawShape> = TypedRow<
  Output<ReturnType<typeof envelope>> & Optional<Own> & Fields,
  Output<ReturnType<typeof opinion>> & Optional<Answers>,
  'hook_event_name' | 'session_id' | 'transcript_path' | 'cwd'
>

function classic<Own extends z.ZodRawShape, Answers extends z.ZodRawShape = Record<never, never>>(
  name: string,
  own: Own,
  answers?: Answers,
  refuse?: (reason: string) => Fields,
): ClassicRow<Own, Answers> {
  const pinned = envelope()
  const decision = z.never('belongs to settings hooks; a mod answers { block: reason }')
  const row = event({
    input: z.looseObject({ ...z.object(own as z.ZodRawShape).partial().shape, ...pinned }),
    pinned: Object.keys(pinned),
    result: z.looseObject({ ...z.object({ decision, ...answers }).partial().shape, ...opinion() }) as z.ZodType<Fields>,
    neutral: () => ({}),
    ...(refuse && { refuse }),
  })
  return {
    ...(row as Omit<typeof row, 'types'>),
    fill: (input, { sessionId, cwd }) => ({
      ...input,
      hook_event_name: name,
      session_id: input.session_id ?? sessionId,
      transcript_path: input.transcript_path ?? '',
      cwd: input.cwd ?? cwd,
    }),
  }
}

const blocks = (block: string): Fields => ({ block })

const tool = () => ({
  tool_name: text(),
  tool_input: record(),
  tool_use_id: text(),
  mcp_server: record<{ name: string; source: string }>(),
})
const stop = () => ({
  stop_hook_active: z.boolean(),
  last_assistant_message: text(),
  background_tasks: z.array(z.unknown()),
  session_crons: z.array(z.unknown()),
})
const modelSwitch = () => ({
  from_model: text(),
  to_model: text(),
  requested_model: text().nullable(),
  source: text(),
  context_tokens: z.number(),
  prompt_cache_warm: z.boolean(),
  cache_ttl: text(),
  estimated_cache_write_usd: z.number(),
  pricing: z.unknown(),
})
const teammate = () => ({ teammate_name: text(), team_name: text() })
const task = () => ({ task_id: text(), task_subject: text(), task_description: text(), ...teammate() })
const elicitation = () => ({ mcp_server_name: text(), mode: text(), elicitation_id: text() })
const todo = () => ({ todo_id: text(), todo_content: text(), all_todos: z.array(z.unknown()), phase: text() })

const permissionDecision = () =>
  z.discriminatedUnion('behavior', [
    fields({
      behavior: z.literal('allow'),
      updatedInput: record().optional(),
      updatedPermissions: z.array(z.unknown()).optional(),
    }),
    fields({ behavior: z.literal('deny'), message: optionalText(), interrupt: z.boolean().optional() }),
  ])

export const CLASSIC_EVENTS = {
  'classic.PreToolUse': () =>
    event({
      input: toolCall(),
      pinned: CALL_IDENTITY,
      demanded: ['tool', 'tool_use_id'],
      defaults: { tool_use_id: newToolUseId },
      result: fields({
        allow: onlyTrue(),
        ask: optionalText(),
        deny: optionalText(),
        updatedInput: record().optional(),
        additionalContext: texts().optional(),
      }).refine(
        ({ allow, ask, deny }) => [allow, ask, deny].filter((verdict) => verdict !== undefined).length <= 1,
        'more than one of allow, ask and deny',
      ),
      neutral: () => ({}),
      refuse: (deny) => ({ deny }),
    }),
  'classic.PostToolUse': () =>
    classic(
      'PostToolUse',
      { ...tool(), tool_response: z.unknown(), duration_ms: z.number() },
      { ...context(), updatedToolOutput: z.unknown(), updatedMCPToolOutput: z.unknown() },
    ),
  'classic.PostToolUseFailure': () =>
    classic(
      'PostToolUseFailure',
      { ...tool(), error: text(), is_interrupt: z.boolean(), duration_ms: z.number() },
      context(),
    ),
  'classic.PostToolBatch': () => classic('PostToolBatch', { tool_calls: z.array(record()) }, context()),
  'classic.PermissionRequest': () =>
    classic(
      'PermissionRequest',
      { ...tool(), permission_suggestions: z.array(z.unknown()) },
      { decision: permissionDecision() },
      (message) => ({ decision: { behavior: 'deny', message } }),
    ),
  'classic.PermissionDenied': () => classic('PermissionDenied', { ...tool(), reason: text() }, { retry: onlyTrue() }),
  'classic.UserPromptSubmit': () =>
    classic(
      'UserPromptSubmit',
      { prompt: text(), source: text(), session_title: text(), attachments: z.array(z.unknown()) },
      { ...context(), sessionTitle: text(), suppressOriginalPrompt: onlyTrue() },
      blocks,
    ),
  'classic.UserPromptExpansion': () =>
    classic(
      'UserPromptExpansion',
      { expansion_type: text(), command_name: text(), command_args: text(), command_source: text(), prompt: text() },
      { ...context(), suppressOriginalPrompt: onlyTrue() },
      blocks,
    ),
  'classic.SessionStart': () =>
    classic(
      'SessionStart',
      {
        source: text(),
        session_title: text(),
        seconds_since_last_response: z.number(),
        context_tokens: z.number(),
        prompt_cache_likely_expired: z.boolean(),
        estimated_cache_write_usd: z.number(),
      },
      { ...context(), initialUserMessage: text(), sessionTitle: text(), watchPaths: texts(), reloadSkills: onlyTrue() },
    ),
  'classic.SessionEnd': () => classic('SessionEnd', { reason: text() }),
  'classic.SessionDelete': () => classic('SessionDelete', { deleted_session_id: text() }),
  'classic.Setup': () => classic('Setup', { trigger: text() }, context()),
  'classic.Stop': () => classic('Stop', stop(), context()),
  'classic.StopFailure': () =>
    classic('StopFailure', { error: text(), error_details: text(), last_assistant_message: text() }),
  'classic.Interrupt': () => classic('Interrupt', { source: text(), reason: text(), via: text() }),
  'classic.SubagentStart': () => classic('SubagentStart', {}, context()),
  'classic.SubagentStop': () => classic('SubagentStop', { ...stop(), agent_transcript_path: text() }, context()),
  'classic.PreCompact': () =>
    classic('PreCompact', { trigger: text(), custom_instructions: text().nullable() }, context()),
  'classic.PostCompact': () => classic('PostCompact', { trigger: text(), compact_summary: text() }),
  'classic.PreModelSwitch': () =>
    classic(
      'PreModelSwitch',
      modelSwitch(),
      { permissionDecision: z.enum(['allow', 'deny', 'ask']), permissionDecisionReason: text() },
      (permissionDecisionReason) => ({ permissionDecision: 'deny', permissionDecisionReason }),
    ),
  'classic.PostModelSwitch': () => classic('PostModelSwitch', modelSwitch(), context()),
  'classic.Notification': () =>
    classic('Notification', { message: text(), title: text(), notification_type: text() }, context()),
  'classic.MessageDisplay': () =>
    classic(
      'MessageDisplay',
      { turn_id: text(), message_id: text(), index: z.number(), final: z.boolean(), delta: text() },
      { displayContent: text() },
    ),
  'classic.TeammateIdle': () => classic('TeammateIdle', teammate()),
  'classic.TaskCreated': () => classic('TaskCreated', task(), {}, blocks),
  'classic.TaskCompleted': () => classic('TaskCompleted', task(), {}, blocks),
  'classic.TodoCreated': () => classic('TodoCreated', { ...todo(), todo_status: text() }, {}, blocks),
  'classic.TodoCompleted': () => classic('TodoCompleted', { ...todo(), previous_status: text() }, {}, blocks),
  'classic.Elicitation': () =>
    classic('Elicitation', { ...elicitation(), message: text(), url: text(), requested_schema: record() }, {}, blocks),
  'classic.ElicitationResult': () =>
    classic('ElicitationResult', { ...elicitation(), action: text(), content: record() }, {}, blocks),
  'classic.ConfigChange': () => classic('ConfigChange', { source: text(), file_path: text() }, {}, blocks),
  'classic.InstructionsLoaded': () =>
    classic('InstructionsLoaded', {
      file_path: text(),
      memory_type: text(),
      load_reason: text(),
      globs: texts(),
      trigger_file_path: text(),
      parent_file_path: text(),
    }),
  'classic.WorktreeCreate': () => classic('WorktreeCreate', { name: text() }, { worktreePath: text() }),
  'classic.WorktreeRemove': () => classic('WorktreeRemove', { worktree_path: text() }),
  'classic.CwdChanged': () => classic('CwdChanged', { old_cwd: text(), new_cwd: text() }),
  'classic.FileChanged': () => classic('FileChanged', { file_path: text(), event: text() }),
  'classic.DirectoryAdded': () => classic('DirectoryAdded', { directory: text(), source: text() }),
  'classic.PreSkillShellCommand': () =>
    classic(
      'PreSkillShellCommand',
      { ...tool(), command_name: text(), command_source: text(), invoked_by: text() },
      {},
      blocks,
    ),
}
