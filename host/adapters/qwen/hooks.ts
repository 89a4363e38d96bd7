import type { HookRow } from '../hooks/hook-settings.js'

/** Whatever its settings say, Qwen Code goes on after 60 seconds, and after 15 for a batch. */
export const QWEN_HOOKS = {
  SessionStart: { fallback: 'warn', seconds: 50 },
  UserPromptSubmit: { fallback: 'block', seconds: 50 },
  PreToolUse: { fallback: 'block', seconds: 50 },
  PostToolUse: { fallback: 'stop', seconds: 50 },
  PostToolUseFailure: { fallback: 'warn', seconds: 50 },
  PostToolBatch: { fallback: 'stop', seconds: 12 },
  Stop: { fallback: 'warn', seconds: 50 },
  SubagentStop: { fallback: 'warn', seconds: 50 },
  SessionEnd: { fallback: 'skip', seconds: 2 },
} satisfies Record<string, HookRow>
