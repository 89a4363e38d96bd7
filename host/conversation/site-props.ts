import type { UiProps } from '../../runtime/contract/ui/tree.js'

export interface Viewport {
  columns: number
  rows: number
}

/** The props that Claude Code gives a site when nothing special is going on. */
export function usualProps(component: string, { columns, rows }: Viewport, requestId: string = component): UiProps {
  const body = (bodyRows: number): UiProps => ({ bodyColumns: columns, scroll: { offset: 0, bodyRows }, view: {} })
  const bandRows = Math.max(1, Math.floor(rows / 2))
  const band = { ...body(bandRows), hasSurvey: false, isWorking: false, isCollapsed: false, maxRows: bandRows }
  const tool = { tool_use_id: requestId, tool: 'Bash', isErrored: false }
  const sites: Record<string, UiProps> = {
    Pane: { ...body(rows), title: requestId, isFocused: false, placement: 'inline' },
    AbovePrompt: band,
    AbovePromptList: { ...band, rows: [] },
    BesidePrompt: { maxColumns: Math.floor(columns / 4), floatRows: 0, floatColumns: 0, isWorking: false, view: {} },
    Underlay: { columns, rows, isWorking: false, view: {} },
    StatusLine: { text: null, isManaged: false, isWorking: false, maxRows: 1, columns },
    UserMessage: { text: '', origin: { kind: 'composer' }, isExpanded: false },
    AssistantMessage: { text: '', isFirstOfReply: true },
    ToolUse: { ...tool, input: {}, isRunning: false, isInterrupted: false },
    ToolResult: tool,
    ToolGroup: { calls: [], isActive: false, isExpanded: false },
    CommandOutput: { command: '', args: '', text: '', isErrored: false },
    Spinner: { word: 'Working', message: null, mode: 'requesting' },
    TurnDuration: { word: 'Worked', durationMs: 0 },
    InfoNotice: { text: '', command: null },
    SessionMode: { modes: [] },
    PromptHint: { isDraft: false, isWorking: false, isShellMode: false, hint: '' },
    CodeBlock: { language: '', source: '', isClosed: true },
  }
  return Object.hasOwn(sites, component) ? sites[component]! : {}
}
