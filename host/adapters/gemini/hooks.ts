import type { HookRow } from '../hooks/hook-settings.js'

export const GEMINI_HOOKS = {
  SessionStart: { fallback: 'warn', seconds: 600 },
  BeforeAgent: { fallback: 'block', seconds: 600 },
  BeforeModel: { fallback: 'block', seconds: 600 },
  BeforeTool: { fallback: 'block', seconds: 600 },
  AfterTool: { fallback: 'block', seconds: 600 },
  AfterAgent: { fallback: 'warn', seconds: 600 },
  SessionEnd: { fallback: 'skip', seconds: 2 },
} satisfies Record<string, HookRow>
