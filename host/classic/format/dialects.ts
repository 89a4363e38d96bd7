import { QWEN_TOOL_ALIASES } from '../../base/aliases.js'
import type { ToolAliases } from '../../base/aliases.js'
import { type EventRule, HOOK_EVENTS } from './events.js'
import type { DialectName, HookEventName } from './types.js'

type ExecutorType = 'command' | 'http' | 'prompt' | 'function' | 'callback'

/** Everything in which the three ways of writing hooks differ. */
export interface Dialect {
  timeoutMs(timeout: number, type: ExecutorType): number
  defaultMs: Record<ExecutorType, number>
  /** Defaults that are tighter on some events. */
  eventDefaultMs: Partial<Record<HookEventName, number>>
  events: Partial<Record<HookEventName, Partial<EventRule>>>
  /** Whether a matcher of plain names is an exact list. Otherwise `edit` also hits `notebook_edit`. */
  matchesNamesExactly: boolean
  toolAliases: ToolAliases
  /** Whether its authors know tools by Claude's names, and so are shown a tool's first alias. */
  showsAlias: boolean
  exitTwoDeniesPermission: boolean
  /** Whether stderr is a command's answer when stdout is empty. Otherwise it is a log. */
  readsStderr: boolean
  /** Whether `stopReason` takes the place of `reason`. Otherwise it is for the person alone. */
  prefersStopReason: boolean
  /** Whether a model's `ok: false` counts only with a reason. */
  needsRefusalReason: boolean
  /** Whether the hooks of some events expect `CLAUDE_ENV_FILE`. */
  hasEnvFile: boolean
  /** Whether a callback that times out on PreToolUse denies the call. */
  lateCallbackDenies: boolean
  /** Whether a block on PostToolUse hides the result. Otherwise the model reads the reason beside it. */
  withholdsBlockedResult: boolean
  expandsUrl: boolean
  /** Whether an HTTP body that is not JSON is a message for the person. Otherwise it is an error. */
  takesTextBody: boolean
  /** Whether UserPromptSubmit also fires for text that no person sent. */
  submitsContinuations: boolean
}

const CORTEX_EVENTS: Dialect['events'] = { PostToolUseFailure: { blockIsContext: true } }

const CLAUDE: Dialect = {
  timeoutMs: (timeout, type) => (type === 'function' ? timeout : timeout * 1000),
  defaultMs: { command: 600_000, http: 600_000, prompt: 30_000, function: 5000, callback: 60_000 },
  eventDefaultMs: { UserPromptSubmit: 30_000, MessageDisplay: 10_000, SessionEnd: 1500 },
  events: {
    ...CORTEX_EVENTS,
    Stop: { contextResumes: true },
    SubagentStop: { contextResumes: true },
    FileChanged: { matchesBaseName: true },
  },
  matchesNamesExactly: true,
  toolAliases: {},
  showsAlias: true,
  exitTwoDeniesPermission: false,
  readsStderr: false,
  prefersStopReason: false,
  needsRefusalReason: false,
  hasEnvFile: true,
  lateCallbackDenies: true,
  withholdsBlockedResult: false,
  expandsUrl: false,
  takesTextBody: false,
  submitsContinuations: false,
}

export const DIALECTS: Record<DialectName, Dialect> = {
  claude: CLAUDE,
  cortex: {
    ...CLAUDE,
    defaultMs: { ...CLAUDE.defaultMs, command: 60_000, http: 60_000 },
    eventDefaultMs: {},
    events: CORTEX_EVENTS,
    lateCallbackDenies: false,
  },
  qwen: {
    // Command timeouts used to be milliseconds, and such settings are still about.
    timeoutMs: (timeout, type) => (type === 'command' && timeout >= 1000 ? timeout : CLAUDE.timeoutMs(timeout, type)),
    defaultMs: { ...CLAUDE.defaultMs, command: 60_000 },
    eventDefaultMs: {},
    events: {
      PostToolBatch: { capMs: 15_000 },
      PreCompact: { power: 'inform' },
      InstructionsLoaded: { target: 'file_path' },
    },
    matchesNamesExactly: false,
    toolAliases: QWEN_TOOL_ALIASES,
    showsAlias: false,
    exitTwoDeniesPermission: true,
    readsStderr: true,
    prefersStopReason: true,
    needsRefusalReason: true,
    hasEnvFile: false,
    lateCallbackDenies: false,
    withholdsBlockedResult: true,
    expandsUrl: true,
    takesTextBody: true,
    submitsContinuations: true,
  },
}

export function ruleOf(event: HookEventName, dialect: Dialect): EventRule {
  return { ...HOOK_EVENTS[event], ...dialect.events[event] }
}
