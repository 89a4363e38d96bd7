import type { Fields } from '../../../runtime/contract/rows/row.js'

/** The part of the extension API of pi 1.10 that the carrier uses. */

export type PiBlock =
  | { type: 'text'; text: string }
  | { type: 'image'; data: string; mimeType: string }
  | { type: 'toolCall'; id: string; name: string; arguments: Fields }
  | { type: 'thinking' }

export interface PiUsage {
  input: number
  output: number
  cacheRead: number
  cacheWrite: number
  cost?: { total: number }
}

export interface PiMessage {
  role: string
  content?: string | PiBlock[]
  summary?: string
  toolCallId?: string
  isError?: boolean
  model?: string
  usage?: PiUsage
  stopReason?: string
  errorMessage?: string
  timestamp?: number
}

export interface PiResult {
  content: PiBlock[]
  details?: unknown
  structuredContent?: unknown
  isError?: boolean
}

export interface PiModel {
  id: string
  provider: string
  contextWindow?: number
}

export interface PiTerminal {
  terminal: { columns: number; rows: number }
  requestRender(): void
  getFocusedComponent(): object | null
}

export interface PiComponent {
  render(width: number): string[]
  invalidate(): void
}

type Cancellable = { signal?: AbortSignal | undefined }

export interface PiUi {
  theme: { appearance?: 'dark' | 'light'; fg(color: string, text: string): string }
  select(title: string, options: string[], how?: Cancellable): Promise<string | undefined>
  input(title: string, placeholder?: string, how?: Cancellable): Promise<string | undefined>
  notify(message: string, type?: 'info' | 'warning'): void
  setStatus(key: string, text: string | undefined): void
  setWidget(key: string, content: string[] | ((tui: PiTerminal) => PiComponent) | undefined): void
  addAutocompleteProvider(wrap: (current: object) => object): void
  getEditorText(): string
  setEditorText(text: string): void
  pasteToEditor(text: string): void
  onTerminalInput(handler: (data: string) => { consume: boolean } | undefined): () => void
}

export interface PiContext extends Cancellable {
  ui: PiUi
  mode: 'tui' | 'rpc' | 'json' | 'print'
  hasUI: boolean
  cwd: string
  model: PiModel | undefined
  thinkingLevel?: string
  sessionManager: {
    getSessionId(): string
    getSessionFile(): string | undefined
    buildSessionProjection(): { messages: PiMessage[] }
  }
  modelRegistry: {
    find(provider: string, id: string): PiModel | undefined
    streamSimple(model: PiModel, context: object, options?: object): { result(): Promise<PiMessage> }
  }
  isIdle(): boolean
  hasPendingMessages(): boolean
  abort(): void
}

export type PiCall = { toolName: string; toolCallId: string; parentToolCallId?: string; input: Fields }
export type PiNote = { customType: string; content: string; display: boolean }
export type PiBoundary = { entries: object[]; outcome: 'completed' | 'aborted' | 'error' }
export type PiSummary = { summary: string; firstKeptEntryId: string; tokensBefore: number; usage?: PiUsage }

export interface PiShell {
  exec(
    command: string,
    cwd: string,
    options: Cancellable & { onData(data: Buffer): void },
  ): Promise<{ exitCode: number | null }>
}

export interface PiEvents {
  session_start: object
  session_shutdown: { reason: 'quit' | 'reload' | 'new' | 'resume' | 'fork' }
  session_before_compact: {
    preparation: Omit<PiSummary, 'summary'>
    customInstructions?: string
    reason: string
    signal: AbortSignal
  }
  model_select: { model: PiModel }
  input: { text: string; images?: { mimeType: string }[]; streamingBehavior?: string }
  before_agent_start: { systemPrompt: string }
  message_end: { message: PiMessage }
  tool_call: PiCall
  tool_result: PiCall & PiResult
  tool_execution_end: Omit<PiCall, 'input'>
  turn_end: PiBoundary & { toolResults: unknown[] }
  agent_before_settle: PiBoundary
  agent_settled: { aborted: boolean }
  user_bash: { command: string; excludeFromContext: boolean }
}

export interface PiTool {
  execute(id: string, input: Fields, signal: AbortSignal | undefined): Promise<PiResult>
}

export interface PiApi {
  on<Name extends keyof PiEvents>(name: Name, handler: (event: PiEvents[Name], context: PiContext) => unknown): void
  registerCommand(name: string, command: { description: string; handler(args: string): Promise<void> }): void
  registerTool(
    tool: PiTool & { name: string; label: string; description: string; parameters: object; prepareLoadout?(): object },
  ): void
  registerEntryRenderer(type: string, render: (entry: { data: string }) => PiComponent): void
  appendEntry(type: string, data: string): void
  sendUserMessage(text: string, options: { deliverAs: 'followUp' }): void
  getActiveTools(): string[]
  getAllTools(): { name: string; description: string; sourceInfo: { source: string } }[]
  getSettings(): { shellPath?: string; shellCommandPrefix?: string }
}

/** pi's own modules, which only a file that pi loads can import. */
export interface PiModules {
  agent: {
    copyToClipboard(text: string): Promise<void>
    createLocalBashOperations(options: { shellPath?: string | undefined }): PiShell
    compact(
      preparation: object,
      model: PiModel,
      apiKey: undefined,
      headers: undefined,
      instructions: string | undefined,
      signal: AbortSignal,
      thinkingLevel: string | undefined,
      stream: PiContext['modelRegistry']['streamSimple'],
    ): Promise<PiSummary>
  } & Record<`create${string}Tool`, (cwd: string, options?: object) => PiTool>
  tui: {
    Text: new (text: string, paddingX: number, paddingY: number) => PiComponent
    matchesKey(data: string, key: string): boolean
    isKeyRelease(data: string): boolean
    visibleWidth(line: string): number
    truncateToWidth(line: string, width: number, ellipsis?: string): string
  }
}
