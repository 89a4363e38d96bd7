import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { NoticeCode } from '../../../runtime/base/codes/table.js'
import type { DataFolders } from '../../effects/store/data-folders.js'
import type { HookCondition } from './condition.js'
import type { Dialect } from './dialects.js'
import type { ClassicLimits } from './limits.js'
import type { HookMatcher } from './matcher.js'
import type {
  ClassicOptions,
  CommandHook,
  FunctionHook,
  HookCallback,
  HookEventName,
  HookScope,
  HttpHook,
  PromptHook,
} from './types.js'

export type CallbackHook = { type: 'callback'; callback: HookCallback }
export type HookExecutor = CommandHook | HttpHook | PromptHook | FunctionHook | CallbackHook

export interface HookSource {
  scope: HookScope
  dialect: Dialect
  plugin?: { name: string; root: string; id?: string; options?: Record<string, string>; secrets?: readonly string[] }
  file?: string
}

/** A hook as it was loaded, with its dialect's units already converted. */
export interface ConfiguredHook {
  executor: HookExecutor
  source: HookSource
  label: string
  statusMessage: string | undefined
  /** Hooks with the same key run once for an event. */
  key: string | undefined
  timeoutMs: number
  condition: HookCondition | undefined
  /** Whether it runs in the background and decides nothing. */
  isAsync: boolean
  failureBlocks: boolean
}

export interface ConfiguredGroup {
  event: HookEventName
  source: HookSource
  matcher: HookMatcher | undefined
  isSequential: boolean
  hooks: ConfiguredHook[]
}

export interface NetworkPolicy {
  allowsPrivate: boolean
  /** An empty list allows every URL. */
  allowedUrls: readonly string[]
}

/** What the settings say about how a hook runs. */
export interface HookPolicy extends NetworkPolicy {
  /** A bound on every hook's `allowedEnvVars`. */
  expandableVariables: readonly string[] | undefined
  env: Record<string, string>
  /** The blocks in a row that end a Stop loop. */
  stopBlocks: number
}

/** One run of one hook, as its executor sees it. */
export interface HookCall {
  event: HookEventName
  input: Fields
  hook: ConfiguredHook
  /** Aborts at the timeout, and when the firing is cancelled. */
  signal: AbortSignal
  /** Set on a fire-and-forget event. Aborts when the session closes, which a command may outlive. */
  leaving: AbortSignal | undefined
  cwd: string
  limits: ClassicLimits
  options: ClassicOptions
  policy: HookPolicy
  dataFolders: DataFolders
  /** Gives a notice, whose text goes on from "The <event> hook <name>". */
  warn(code: NoticeCode, what: string): void
}
