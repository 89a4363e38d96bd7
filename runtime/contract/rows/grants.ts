/** What a host can grant a plugin. No row names the last two: they decide whose verdict counts and who hears what. */
export const GRANT_NAMES = [
  'read',
  'write',
  'run',
  'net',
  'env',
  'tools',
  'model',
  'agent',
  'mcp',
  'prompt',
  'settings',
  'config',
  'command',
  'audio',
  'vcs',
  'telemetry',
  'turn',
  'session',
  'approve',
  'intercept',
] as const

export type GrantName = (typeof GRANT_NAMES)[number]
