declare module 'claude-code' {
  type OtherTool =
    | `Artifact${'' | 'Check' | 'Comments' | 'Data'}`
    | `Cron${'Create' | 'Delete' | 'List'}`
    | `${'Enter' | 'Exit'}Worktree`
    | `${'Get' | 'Set' | 'Pause'}Goal`
    | `List${'Agents' | 'Connectors' | 'McpResourcesTool' | 'Plugins' | 'Skills'}`
    | `Read${'McpResourceTool' | 'McpResourceDirTool' | 'Notifications'}`
    | `Send${'File' | 'Message' | 'UserFile' | 'UserMessage'}`
    | `Task${'Output' | 'Stop'}`
    | 'EnterPlanMode'
    | 'LS'
    | 'LSP'
    | 'Monitor'
    | 'PushNotification'
    | 'RemoteTrigger'
    | 'ScheduleWakeup'
    | 'SwitchModel'
    | 'ToolSearch'
    | 'Workflow'

  type ShellArguments = {
    command: string
    timeout?: number
    description?: string
    run_in_background?: boolean
    dangerouslyDisableSandbox?: boolean
  }
  type AgentArguments = {
    description: string
    prompt: string
    subagent_type?: string
    model?: string
    run_in_background?: boolean
    name?: string
    isolation?: string
  }
  type Replacement = { old_string: string; new_string: string; replace_all?: boolean }
  type TodoItem = { content: string; status: 'pending' | 'in_progress' | 'completed'; activeForm: string }
  type Question = {
    question: string
    header: string
    options: readonly { label: string; description: string }[]
    multiSelect: boolean
  }

  /** The arguments of the host's tools, by Claude Code's names. Add those of another host's tools here. */
  export interface BuiltinToolInputs extends Record<OtherTool, Record<string, unknown>> {
    Bash: ShellArguments
    PowerShell: ShellArguments
    Read: { file_path: string; offset?: number; limit?: number; pages?: string }
    Edit: { file_path: string } & Replacement
    MultiEdit: { file_path: string; edits: readonly Replacement[] }
    Write: { file_path: string; content: string }
    NotebookEdit: {
      notebook_path: string
      new_source: string
      cell_id?: string
      cell_type?: 'code' | 'markdown'
      edit_mode?: 'replace' | 'insert' | 'delete'
    }
    Glob: { pattern: string; path?: string }
    Grep: {
      pattern: string
      path?: string
      glob?: string
      type?: string
      output_mode?: 'content' | 'files_with_matches' | 'count'
      head_limit?: number
      multiline?: boolean
      '-i'?: boolean
      '-n'?: boolean
    }
    WebFetch: { url: string; prompt: string }
    WebSearch: { query: string; allowed_domains?: readonly string[]; blocked_domains?: readonly string[] }
    Agent: AgentArguments
    Task: AgentArguments
    Skill: { skill: string; args?: string }
    AskUserQuestion: { questions: readonly Question[]; answers?: Record<string, string> }
    ExitPlanMode: { plan?: string; [argument: string]: unknown }
    TodoWrite: { todos: readonly TodoItem[] }
    TaskCreate: { subject: string; description: string; activeForm?: string; metadata?: Record<string, unknown> }
    TaskGet: { taskId: string }
    TaskList: {}
    TaskUpdate: {
      taskId: string
      subject?: string
      description?: string
      activeForm?: string
      status?: TodoItem['status'] | 'deleted'
      owner?: string
      addBlocks?: readonly string[]
      addBlockedBy?: readonly string[]
      metadata?: Record<string, unknown>
    }
  }

  type Hunk = { oldStart: number; oldLines: number; newStart: number; newLines: number; lines: string[] }
  type Patched = { filePath: string; originalFile: string | null; structuredPatch: Hunk[] }
  type TaskRow = { id: string; subject: string; status: TodoItem['status']; owner?: string; blockedBy: string[] }

  /** The results of the host's tools. That of a tool which is not listed is `unknown`. */
  export interface BuiltinToolResults {
    Bash: {
      stdout: string
      stderr: string
      interrupted: boolean
      isImage?: boolean
      backgroundTaskId?: string
      persistedOutputPath?: string
      returnCodeInterpretation?: string
    }
    Read:
      | {
          type: 'text'
          file: { filePath: string; content: string; numLines: number; startLine: number; totalLines: number }
        }
      | { type: 'image'; file: { base64: string; type: string; originalSize?: number } }
      | { type: 'notebook' | 'pdf' | 'parts' | 'file_unchanged'; file: { filePath: string; [field: string]: unknown } }
    Edit: Patched & { oldString: string; newString: string; userModified: boolean; replaceAll: boolean }
    Write: Patched & { type: 'create' | 'update'; content: string; userModified?: boolean }
    Glob: { filenames: string[]; numFiles: number; durationMs: number; truncated: boolean }
    Grep: {
      mode?: 'content' | 'files_with_matches' | 'count'
      filenames: string[]
      numFiles: number
      content?: string
      numMatches?: number
    }
    WebFetch: { url: string; result: string; bytes: number; code: number; codeText: string; durationMs: number }
    WebSearch: { query: string; results: unknown[]; durationSeconds: number }
    Agent:
      | { status: 'completed'; agentId: string; content: { type: 'text'; text: string }[]; [field: string]: unknown }
      | { status: 'async_launched'; agentId: string; [field: string]: unknown }
    Skill: { success: boolean; commandName: string }
    AskUserQuestion: { questions?: readonly Question[]; answers: Record<string, string> }
    TodoWrite: { oldTodos: readonly TodoItem[]; newTodos: readonly TodoItem[] }
    TaskCreate: { task: { id: string; subject: string } }
    TaskGet: { task: (TaskRow & { description: string; blocks: string[] }) | null }
    TaskList: { tasks: TaskRow[] }
    TaskUpdate: { success: boolean; taskId: string; updatedFields: string[]; error?: string }
  }

  /** The arguments of tools named `mcp__<server>__<tool>`, such as a mod's own. While it is empty, any such name is a tool. */
  export interface McpToolInputs {}

  export type BuiltinToolName = keyof BuiltinToolInputs
  export type McpToolName = `mcp__${string}`
  export type ToolRequestMeta = { 'anthropic/sources'?: string }
  export type ToolCallEnvelope = { tool_use_id: string; agentId?: string; requestMeta?: ToolRequestMeta }

  type CallsWith<Inputs, Envelope> = { [Tool in keyof Inputs]: { tool: Tool } & Envelope & Inputs[Tool] }[keyof Inputs]
  type McpCalls<Envelope> = [keyof McpToolInputs] extends [never]
    ? { tool: McpToolName; [argument: string]: unknown } & Envelope
    : CallsWith<McpToolInputs, Envelope>

  export type BuiltinToolCallInput = CallsWith<BuiltinToolInputs, ToolCallEnvelope>
  export type McpToolCallInput = McpCalls<ToolCallEnvelope>
  /** A tool call: a union on `tool`, with the tool's arguments beside it. */
  export type ToolCallInput = BuiltinToolCallInput | McpToolCallInput
  export type ToolCallArgs =
    | CallsWith<BuiltinToolInputs, Partial<ToolCallEnvelope>>
    | McpCalls<Partial<ToolCallEnvelope>>
  export type ToolRunInput = ToolCallInput
  export type ClassicPreToolUseInput = ToolCallInput

  export type ToolResultOf<Tool = string> = Tool extends keyof BuiltinToolResults ? BuiltinToolResults[Tool] : unknown

  interface ToolAnswer {
    /** Notes that only the model reads. A hook must keep those that `next` gave. */
    context?: readonly string[]
    /** What the model reads. Changing it has no effect: return another `result`. */
    text?: string
    ref?: number
    isReadOnly?: boolean
    isAbridged?: boolean
  }

  /** A refusal, the tool's result, or its error. */
  export type ToolCallResult<Tool extends string = string> =
    | ({ deny: string; result?: undefined; isError?: undefined } & { [Key in keyof ToolAnswer]?: undefined })
    | ({ result: ToolResultOf<Tool>; deny?: undefined; isError?: false } & ToolAnswer)
    | ({ result: unknown; deny?: undefined; isError: true } & ToolAnswer)
}
