import type { ElementName } from './surfaces.js'
import type { RenderInput } from './tree.js'

type PropType = 'string' | 'string or null' | 'number' | 'boolean' | 'array' | 'object'

/** A place that the host asks to have drawn. */
export interface SiteRow {
  /** The props that a hook cannot change. Claude Code holds hooks to fewer than it declares read-only. */
  pinned?: readonly string[] | 'all'
  /** The other props that a rewrite cannot leave out, each with its type. */
  typed?: Readonly<Record<string, PropType>>
  /** The list whose entries a hook may drop or reorder, but not add to or change. */
  narrowed?: string
  /** The elements that it draws, where that is not all. */
  elements?: readonly ElementName[]
  /** Set where a hook may only rewrite the props, and must answer with the engine node. */
  takesNoTree?: true
  /** Set on a dialog, which a hook may draw above but not replace: the rows that it may add. */
  rowsAbove?: { terminal: number; elsewhere: number }
  /** Set where each plugin that hooks the site is asked apart, with `e.plugin` naming it. */
  isPerPlugin?: true
  /** The site that arranges what the plugins drew here. */
  list?: string
  /**
   * Set where a hook that names no component does not hear it: `string` needs a matcher that gives the name as a
   * string, `matcher` any matcher on `component`, and `matcher or *` is also heard by the pattern `*`.
   */
  heardBy?: 'string' | 'matcher' | 'matcher or *'
}

const BAND_PROPS = {
  hasSurvey: 'boolean',
  isWorking: 'boolean',
  isCollapsed: 'boolean',
  maxRows: 'number',
  bodyColumns: 'number',
  scroll: 'object',
} as const

const PLUGIN_LIST: SiteRow = {
  typed: { plugins: 'array' },
  narrowed: 'plugins',
  takesNoTree: true,
  heardBy: 'matcher or *',
}

export const SITES = {
  Pane: {
    pinned: ['placement', 'view'],
    typed: { title: 'string', isFocused: 'boolean', bodyColumns: 'number', scroll: 'object' },
  },
  AbovePrompt: { pinned: ['view'], typed: BAND_PROPS, isPerPlugin: true, list: 'AbovePromptList' },
  AbovePromptList: {
    pinned: ['view'],
    typed: { ...BAND_PROPS, rows: 'array' },
    narrowed: 'rows',
    heardBy: 'matcher or *',
  },
  BesidePrompt: {
    pinned: ['view'],
    typed: { maxColumns: 'number', floatRows: 'number', floatColumns: 'number', isWorking: 'boolean' },
    elements: ['Box', 'Text', 'Client', 'Image'],
    isPerPlugin: true,
    list: 'BesidePromptList',
  },
  BesidePromptList: PLUGIN_LIST,
  Underlay: {
    pinned: ['view'],
    typed: { columns: 'number', rows: 'number', isWorking: 'boolean' },
    elements: ['Box', 'Text', 'Raster', 'Client'],
    isPerPlugin: true,
    list: 'UnderlayList',
  },
  UnderlayList: PLUGIN_LIST,
  ContextMenu: { pinned: ['row', 'link', 'selection', 'code'], isPerPlugin: true },
  UserMessage: { pinned: ['origin', 'isExpanded', 'task', 'from', 'onScreen'], typed: { text: 'string' } },
  AssistantMessage: { pinned: ['isSummary', 'onScreen'], typed: { text: 'string', isFirstOfReply: 'boolean' } },
  ToolUse: {
    pinned: ['tool_use_id', 'onScreen'],
    typed: { tool: 'string', isRunning: 'boolean', isErrored: 'boolean', isInterrupted: 'boolean' },
  },
  ToolResult: { pinned: ['tool_use_id', 'onScreen'], typed: { tool: 'string', isErrored: 'boolean' } },
  ToolGroup: { pinned: ['onScreen'], typed: { calls: 'array', isActive: 'boolean', isExpanded: 'boolean' } },
  ToolProgress: { pinned: ['tool_use_id', 'kind'], typed: { hint: 'string' } },
  CommandOutput: { pinned: ['command', 'onScreen'], typed: { args: 'string', text: 'string', isErrored: 'boolean' } },
  AskUserQuestion: {
    pinned: ['tool_use_id'],
    typed: { tool: 'string', questions: 'array' },
    rowsAbove: { terminal: 12, elsewhere: 48 },
  },
  Ask: {
    pinned: 'all',
    elements: ['Box', 'Text', 'Link', 'Code', 'Markdown'],
    rowsAbove: { terminal: Infinity, elsewhere: Infinity },
    heardBy: 'string',
  },
  Spinner: { typed: { word: 'string', message: 'string or null', mode: 'string' } },
  TurnDuration: { pinned: ['onScreen'], typed: { word: 'string', durationMs: 'number' } },
  InfoNotice: { pinned: ['onScreen'], typed: { text: 'string', command: 'string or null' } },
  SessionMode: { typed: { modes: 'array' } },
  PromptHint: { typed: { isDraft: 'boolean', isWorking: 'boolean', isShellMode: 'boolean', hint: 'string' } },
  CodeBlock: { pinned: ['isClosed'], typed: { language: 'string', source: 'string' } },
  Welcome: {
    typed: {
      version: 'string',
      model: 'string',
      plan: 'string',
      cwd: 'string',
      agent: 'string or null',
      isLive: 'boolean',
    },
  },
  StatusLine: {
    pinned: ['isManaged', 'isWorking', 'maxRows', 'columns'],
    typed: { text: 'string or null' },
    elements: ['Box', 'Text', 'Link'],
  },
  Placeholder: {
    pinned: ['sessionId', 'file'],
    typed: { text: 'string or null' },
    takesNoTree: true,
    heardBy: 'matcher',
  },
  AgentRow: {
    pinned: ['id', 'description', 'type', 'status', 'name', 'parentId', 'rowIds', 'columns'],
    typed: { label: 'string', isHidden: 'boolean' },
  },
  CommandRow: { pinned: 'all', elements: ['Box', 'Text'], heardBy: 'string' },
  Placed: { pinned: ['id', 'plugin', 'onScreen'] },
  Backdrop: { pinned: ['scene', 'plugin', 'glass', 'overrideColorScheme'], elements: ['Box', 'Text', 'Svg', 'Shader'] },
} satisfies Record<string, SiteRow>

export type SiteName = keyof typeof SITES

/** The row of a component. A plugin's own site has no rules of its own. */
export function siteOf(component: string): SiteRow {
  return Object.hasOwn(SITES, component) ? SITES[component as SiteName] : {}
}

/** What tells one instance of a site from all others. */
export function addressOf({ surface, component, requestId }: RenderInput): string {
  return JSON.stringify([surface, component, requestId])
}

/** Whether a component is one that a plugin draws through `$.ui.render`. */
export function isPluginSite(component: string): boolean {
  return /^[a-z]/.test(component)
}
