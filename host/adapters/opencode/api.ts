import type { Fields } from '../../../runtime/contract/rows/row.js'

/** The part of the plugin API of opencode 1.19 that the carrier uses. */

export interface Attachment {
  type: 'file'
  mime: string
  filename?: string
  url: string
}

export interface ToolState {
  status: 'pending' | 'running' | 'completed' | 'error'
  input: Fields
  output?: string
  error?: string
  title?: string
  metadata?: Fields
  time?: object
}

interface PartBase {
  id: string
  sessionID: string
  messageID: string
}

export interface TextPart extends PartBase {
  type: 'text'
  text: string
  /** The person does not see it. */
  synthetic?: boolean
  /** The model does not see it. */
  ignored?: boolean
  metadata?: Fields
  time?: { start: number; end?: number }
}

export interface ToolPart extends PartBase {
  type: 'tool'
  tool: string
  callID: string
  state: ToolState
}

export interface StepPart extends PartBase {
  type: 'step-finish'
  reason: string
  cost: number
  tokens: Tokens
}

export type Part = TextPart | ToolPart | StepPart | (PartBase & Attachment)

export interface Tokens {
  input: number
  output: number
  reasoning: number
  cache: { read: number; write: number }
}

export interface ModelName {
  providerID: string
  modelID: string
}

export interface UserMessage {
  role: 'user'
  id: string
  sessionID: string
  agent: string
  model: ModelName & { variant?: string }
  system?: string
  /** A tool that is `false` here is not offered. */
  tools?: Record<string, boolean>
}

export interface AssistantMessage extends ModelName {
  role: 'assistant'
  id: string
  sessionID: string
  cost: number
  tokens: Tokens
  error?: Failure
}

export interface Message<Info = UserMessage | AssistantMessage> {
  info: Info
  parts: Part[]
}

export interface Failure {
  name: string
  data?: { message?: string }
}

export interface SessionInfo {
  id: string
  parentID?: string
  time: { archived?: number }
}

export type BusEvent =
  | { type: 'message.updated'; properties: { sessionID: string; info: Message['info'] } }
  | { type: 'message.part.updated'; properties: { sessionID: string; part: Part } }
  | { type: 'session.status'; properties: { sessionID: string; status: { type: string } } }
  | { type: 'session.error'; properties: { sessionID?: string; error?: Failure } }
  | { type: 'session.updated' | 'session.deleted'; properties: { sessionID: string; info: SessionInfo } }
  | { type: 'tui.command.execute'; properties: { sessionID?: undefined; command: string } }

export interface CallInfo {
  tool: string
  sessionID: string
  callID: string
}

/** A tool of an MCP server has `content`, and any other `output`. */
export interface ToolResult {
  output?: string
  metadata?: Fields
  attachments?: Attachment[] | undefined
  content?: Fields[]
  structuredContent?: unknown
  isError?: boolean
}

export interface PluginTool {
  description: string
  args: Fields
  execute(input: Fields, context: Omit<CallInfo, 'tool'> & { abort: AbortSignal }): Promise<ToolResult>
}

export interface Config {
  command?: Record<string, { template: string; description?: string }>
  agent?: Record<string, object>
  mcp?: Fields
  small_model?: string
}

export interface Model {
  id: string
  limit: { context: number }
}

type InSession = { sessionID: string }

export interface Hooks {
  tool: Record<string, PluginTool>
  config(config: Config): void
  event(input: { event: BusEvent }): void
  dispose(): Promise<void>
  'command.execute.before'(input: { command: string; arguments: string }, output: { parts: object[] }): void
  'chat.message'(input: InSession, output: { message: UserMessage; parts: Part[] }): Promise<void>
  'chat.params'(input: InSession & { message: UserMessage }): void
  'shell.env'(input: Partial<CallInfo>): Promise<void>
  'tool.definition'(input: { toolID: string }, output: { description: string; jsonSchema?: Fields }): Promise<void>
  'tool.execute.before'(input: CallInfo, output: { args: Fields }): Promise<void>
  'tool.execute.after'(input: CallInfo & { args: Fields }, output: ToolResult | undefined): Promise<void>
  'experimental.chat.messages.transform'(input: object, output: { messages: Message[] }): Promise<void>
  'experimental.chat.system.transform'(
    input: Partial<InSession> & { model: Model },
    output: { system: string[] },
  ): Promise<void>
  'experimental.session.compacting'(input: InSession, output: { context: string[] }): Promise<void>
  'experimental.text.complete'(input: InSession, output: { text: string }): Promise<void>
}

export interface PluginInput {
  directory: string
  /** The SDK that plugins get lacks the routes for parts. Its HTTP client reaches all. */
  client: {
    _client: {
      request(request: {
        method: string
        url: string
        body?: object | undefined
      }): Promise<{ data?: unknown; error?: unknown }>
    }
  }
}

/** What a plugin of the terminal interface gets. */
export interface TuiApi {
  client: { tui: { publish(event: { body: object }): Promise<unknown> } }
  event: { on(type: 'tui.command.execute', handle: (event: { properties: { command: string } }) => void): void }
  ui: {
    dialog: { replace(render: () => unknown, onClose: () => void): void; clear(): void; setSize(size: 'large'): void }
    DialogSelect(props: {
      title: string
      options: { title: string; value: string }[]
      onSelect(option: { value: string }): void
    }): unknown
    DialogPrompt(props: { title: string; onConfirm(text: string): void }): unknown
  }
}
