import { codexCarrier } from './codex/carrier.js'
import { CODEX_HOOKS } from './codex/hooks.js'
import { CODEX } from './codex/table.js'
import { geminiCarrier } from './gemini/carrier.js'
import { GEMINI_HOOKS } from './gemini/hooks.js'
import { GEMINI } from './gemini/table.js'
import type { HookedAgent } from './hooks/hooked-session.js'
import { qwenCarrier } from './qwen/carrier.js'
import { QWEN_HOOKS } from './qwen/hooks.js'
import { QWEN } from './qwen/table.js'

/** The agents whose hooks are commands, by name. */
export const HOOKED_AGENTS: Readonly<Record<string, HookedAgent>> = {
  codex: { table: CODEX, hooks: CODEX_HOOKS, carrier: codexCarrier },
  gemini: { table: GEMINI, hooks: GEMINI_HOOKS, carrier: geminiCarrier },
  qwen: { table: QWEN, hooks: QWEN_HOOKS, carrier: qwenCarrier, maxAnswerChars: 1_000_000 },
}
