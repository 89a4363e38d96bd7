import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { Dialect } from './dialects.js'
import type { ClassicLimits } from './limits.js'
import type { Matcher } from './matcher.js'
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
export type Executor = CommandHook | HttpHook | PromptHook | FunctionHook | CallbackHook

export interface HookSource {
  scope: HookScope
  dialect: Dialect
  plugin?: { name: string; root: string }
  file?: string
}

/** A hook as it was loaded, with its dialect's units already converted. */
export interface ConfiguredHook {
  executor: Executor
  source: HookSource
  label: string
  /** Hooks with the same key run once for an event. */
  key: string | undefined
  timeoutMs: number
  condition: string | undefined
}

export interface ConfiguredGroup {
  event: HookEventName
  source: HookSource
  matcher: Matcher | undefined
  isSequential: boolean
  hooks: ConfiguredHook[]
}

export interface NetworkPolicy {
  allowsPrivate: boolean
  /** An empty list allows every URL. */
  allowedUrls: readonly string[]
}

/** One run of one hook, as its executor sees it. */
export interface Execution {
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
  network: NetworkPolicy
}
