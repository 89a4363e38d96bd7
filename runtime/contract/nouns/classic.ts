import * as z from 'zod'
import { event } from '../rows/define.js'
import type { EventEntries, Fields } from '../rows/row.js'
import { fields, newToolUseId, onlyTrue, optionalText, record, texts, typed } from '../rows/shapes.js'
import { classic } from './classic-row.js'
import { CALL_IDENTITY, toolCall } from './tool.js'

const text = (): z.ZodString => z.string()
const context = () => ({ additionalContext: texts() })
const blocks = (block: string): Fields => ({ block })

const tool = () => ({
  tool_name: text(),
  tool_input: record(),
  tool_use_id: text(),
  mcp_server: record(() => z.object({ name: z.string(), source: z.string() })).optional(),
})
const batchedCall = (): z.ZodType<Fields> =>
  z.looseObject({
    tool_name: z.string(),
    tool_input: record(),
    tool_use_id: z.string(),
    tool_response: z.unknown().optional(),
  })
const stop = () => ({
  stop_hook_active: z.boolean(),
  last_assistant_message: optionalText(),
  background_tasks: z
    .array(typed(() => z.looseObject({ id: text(), type: text(), status: text(), description: text() })))
    .optional(),
  session_crons: z.array(typed(() => z.looseObject({ id: text(), schedule: text(), prompt: text() }))).optional(),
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
const subagent = () => ({ agent_id: text(), agent_type: text() })
const teammate = () => ({ teammate_name: text(), team_name: text() })
const task = () => ({ task_id: text(), task_subject: text(), task_description: optionalText(), ...teammate() })
const elicitation = () => ({ mcp_server_name: text(), mode: optionalText(), elicitation_id: optionalText() })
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

const inTurn = <Row>(about: string, build: () => Row) => ({ about, isRaisable: true, holdsTurn: true, build }) as const
const outsideTurn = <Row>(about: string, build: () => Row) => ({ about, isRaisable: true, build }) as const

export const CLASSIC_EVENTS = {
  'classic.PreToolUse': {
    about: 'A tool call is about to be checked, and may be allowed, questioned, denied or changed.',
    holdsTurn: true,
    build: () =>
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
  },
  'classic.PostToolUse': inTurn('A tool has run and succeeded.', () =>
    classic(
      'PostToolUse',
      { ...tool(), tool_response: z.unknown(), duration_ms: z.number().optional() },
      { ...context(), updatedToolOutput: z.unknown(), updatedMCPToolOutput: z.unknown() },
    ),
  ),
  'classic.PostToolUseFailure': inTurn('A tool has run and failed.', () =>
    classic(
      'PostToolUseFailure',
      { ...tool(), error: text(), is_interrupt: z.boolean().optional(), duration_ms: z.number().optional() },
      context(),
    ),
  ),
  'classic.PostToolBatch': inTurn('All tool calls of one reply of the model have ended.', () =>
    classic('PostToolBatch', { tool_calls: z.array(record(batchedCall)) }, context()),
  ),
  'classic.PermissionRequest': inTurn('The person is about to be asked whether a tool may run.', () =>
    classic(
      'PermissionRequest',
      { ...tool(), permission_suggestions: z.array(z.unknown()).optional() },
      { decision: permissionDecision() },
      (message) => ({ decision: { behavior: 'deny', message } }),
    ),
  ),
  'classic.PermissionDenied': inTurn('A tool call was refused.', () =>
    classic('PermissionDenied', { ...tool(), reason: text() }, { retry: onlyTrue() }),
  ),
  'classic.UserPromptSubmit': inTurn('A prompt is about to enter the conversation.', () =>
    classic(
      'UserPromptSubmit',
      { prompt: text(), source: text(), session_title: optionalText(), attachments: z.array(z.unknown()).optional() },
      { ...context(), sessionTitle: text(), suppressOriginalPrompt: onlyTrue() },
      blocks,
    ),
  ),
  'classic.UserPromptExpansion': inTurn('A command is about to be expanded into a prompt.', () =>
    classic(
      'UserPromptExpansion',
      {
        expansion_type: text(),
        command_name: text(),
        command_args: text(),
        command_source: optionalText(),
        prompt: text(),
      },
      { ...context(), suppressOriginalPrompt: onlyTrue() },
      blocks,
    ),
  ),
  'classic.SessionStart': outsideTurn('A session has started, or was resumed, cleared or compacted.', () =>
    classic(
      'SessionStart',
      {
        source: text(),
        session_title: optionalText(),
        seconds_since_last_response: z.number().optional(),
        context_tokens: z.number(),
        prompt_cache_likely_expired: z.boolean().optional(),
        estimated_cache_write_usd: z.number(),
      },
      { ...context(), initialUserMessage: text(), sessionTitle: text(), watchPaths: texts(), reloadSkills: onlyTrue() },
    ),
  ),
  'classic.SessionEnd': outsideTurn('The session is ending.', () => classic('SessionEnd', { reason: text() })),
  'classic.SessionDelete': inTurn('A stored session was deleted.', () =>
    classic('SessionDelete', { deleted_session_id: text() }),
  ),
  'classic.Setup': outsideTurn('The agent was started to set up or maintain a project.', () =>
    classic('Setup', { trigger: text() }, context()),
  ),
  'classic.Stop': inTurn('The model is about to end its turn. `block` makes it go on.', () =>
    classic('Stop', stop(), context()),
  ),
  'classic.StopFailure': inTurn("The turn has ended with an error of the model's API.", () =>
    classic('StopFailure', { error: text(), error_details: optionalText(), last_assistant_message: optionalText() }),
  ),
  'classic.Interrupt': inTurn('The turn was interrupted.', () =>
    classic('Interrupt', { source: text(), reason: text(), via: optionalText() }),
  ),
  'classic.SubagentStart': inTurn('A subagent has started.', () => classic('SubagentStart', subagent(), context())),
  'classic.SubagentStop': inTurn('A subagent is about to end. `block` makes it go on.', () =>
    classic('SubagentStop', { ...stop(), ...subagent(), agent_transcript_path: text() }, context()),
  ),
  'classic.PreCompact': inTurn('The conversation is about to be compacted.', () =>
    classic('PreCompact', { trigger: text(), custom_instructions: text().nullable() }, context()),
  ),
  'classic.PostCompact': inTurn('The conversation has been compacted.', () =>
    classic('PostCompact', { trigger: text(), compact_summary: text() }),
  ),
  'classic.PreModelSwitch': inTurn('The session is about to change its model.', () =>
    classic(
      'PreModelSwitch',
      modelSwitch(),
      { permissionDecision: z.enum(['allow', 'deny', 'ask']), permissionDecisionReason: text() },
      (permissionDecisionReason) => ({ permissionDecision: 'deny', permissionDecisionReason }),
    ),
  ),
  'classic.PostModelSwitch': inTurn('The session has changed its model.', () =>
    classic('PostModelSwitch', modelSwitch(), context()),
  ),
  'classic.Notification': inTurn("The agent wants the person's attention.", () =>
    classic('Notification', { message: text(), title: optionalText(), notification_type: text() }, context()),
  ),
  'classic.MessageDisplay': inTurn("A piece of the model's reply is about to be shown.", () =>
    classic(
      'MessageDisplay',
      { turn_id: text(), message_id: text(), index: z.number(), final: z.boolean(), delta: text() },
      { displayContent: text() },
    ),
  ),
  'classic.TeammateIdle': inTurn('A teammate has run out of work.', () => classic('TeammateIdle', teammate())),
  'classic.TaskCreated': inTurn('A task is being added to the task list.', () =>
    classic('TaskCreated', task(), {}, blocks),
  ),
  'classic.TaskCompleted': inTurn('A task is being marked as done.', () =>
    classic('TaskCompleted', task(), {}, blocks),
  ),
  'classic.TodoCreated': inTurn('An item is being added to the to-do list.', () =>
    classic('TodoCreated', { ...todo(), todo_status: text() }, {}, blocks),
  ),
  'classic.TodoCompleted': inTurn('An item of the to-do list is being marked as done.', () =>
    classic('TodoCompleted', { ...todo(), previous_status: text() }, {}, blocks),
  ),
  'classic.Elicitation': inTurn('An MCP server asks the person for input.', () =>
    classic(
      'Elicitation',
      { ...elicitation(), message: text(), url: optionalText(), requested_schema: record().optional() },
      {},
      blocks,
    ),
  ),
  'classic.ElicitationResult': inTurn("The person's answer is about to go to the MCP server that asked.", () =>
    classic('ElicitationResult', { ...elicitation(), action: text(), content: record().optional() }, {}, blocks),
  ),
  'classic.ConfigChange': inTurn('A settings file has changed during the session.', () =>
    classic('ConfigChange', { source: text(), file_path: text() }, {}, blocks),
  ),
  'classic.InstructionsLoaded': inTurn('A file of instructions, such as `CLAUDE.md`, was read.', () =>
    classic('InstructionsLoaded', {
      file_path: text(),
      memory_type: text(),
      load_reason: text(),
      globs: texts().optional(),
      trigger_file_path: optionalText(),
      parent_file_path: optionalText(),
    }),
  ),
  'classic.WorktreeCreate': inTurn('A worktree is needed. A hook that makes it answers with its path.', () =>
    classic('WorktreeCreate', { name: text() }, { worktreePath: text() }),
  ),
  'classic.WorktreeRemove': inTurn('A worktree is being removed.', () =>
    classic('WorktreeRemove', { worktree_path: text() }),
  ),
  'classic.CwdChanged': inTurn('The working directory has changed.', () =>
    classic('CwdChanged', { old_cwd: text(), new_cwd: text() }),
  ),
  'classic.FileChanged': inTurn('A watched file was added, changed or removed.', () =>
    classic('FileChanged', { file_path: text(), event: text() }),
  ),
  'classic.DirectoryAdded': inTurn('A folder was added to the workspace.', () =>
    classic('DirectoryAdded', { directory: text(), source: text() }),
  ),
  'classic.PreSkillShellCommand': inTurn('A skill is about to run a shell command from its text.', () =>
    classic(
      'PreSkillShellCommand',
      { ...tool(), command_name: text(), command_source: optionalText(), invoked_by: text() },
      {},
      blocks,
    ),
  ),
} satisfies EventEntries
