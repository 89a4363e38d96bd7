import type { HookRow } from '../hooks/hook-settings.js'

export const CODEX_HOOKS = {
  SessionStart: { fallback: 'warn', seconds: 600 },
  UserPromptSubmit: { fallback: 'block', seconds: 600 },
  PreToolUse: { fallback: 'block', seconds: 600 },
  PostToolUse: { fallback: 'block', seconds: 600 },
  Stop: { fallback: 'warn', seconds: 600 },
  SubagentStop: { fallback: 'warn', seconds: 600 },
  // Codex waits at most three seconds for these two.
  Interrupt: { fallback: 'skip', seconds: 2 },
  SessionEnd: { fallback: 'skip', seconds: 2 },
} satisfies Record<string, HookRow>
