/** The grants that a list can narrow. */
export const SCOPED_GRANTS = {
  read: { scope: 'PATHS', description: 'Read files and folders' },
  write: { scope: 'PATHS', description: 'Write, rename and remove files' },
  run: { scope: 'PROGRAMS', description: 'Run programs, and so do whatever they can do' },
  net: { scope: 'HOSTS', description: 'Make HTTP requests' },
  socket: { scope: 'PATHS', description: 'Make HTTP requests over Unix sockets' },
  env: { scope: 'NAMES', description: 'Read environment variables, set them for itself and pass them to programs' },
  tools: { scope: 'TOOLS', description: "Call the host's tools" },
} as const

export const PLAIN_GRANTS = {
  model: 'Ask a model',
  agent: 'Start and list subagents',
  mcp: 'Connect to MCP servers and call their tools',
  prompt: 'Read, fill and submit prompts',
  settings: "Read the host's settings",
  config: "Read and change the host's configuration",
  command: 'Run slash commands',
  audio: 'Play sound and speak',
  vcs: 'Inspect and change working copies',
  telemetry: 'Send telemetry',
  turn: 'Abort a turn',
  session: "Read and change the conversation, and use the session's account",
  approve: 'Turn an ask for permission into an allow',
  intercept: "Hear other plugins' calls of $.store",
} as const

export type ScopedGrant = keyof typeof SCOPED_GRANTS
type PlainGrant = keyof typeof PLAIN_GRANTS
export type GrantName = ScopedGrant | PlainGrant | 'all'

/** What one plugin may do. Whatever is left out is denied; `true` grants without a scope; `all` is every grant. */
export type Grants = { [Name in ScopedGrant]?: boolean | readonly string[] } & {
  [Name in PlainGrant | 'all']?: boolean
}

export function isScoped(name: string): name is ScopedGrant {
  return Object.hasOwn(SCOPED_GRANTS, name)
}

/** Whether the grant is held with no scope. */
export function hasGrant(grants: Grants, name: GrantName): boolean {
  return grants.all === true || grants[name] === true
}

export function scopeOf(grants: Grants, name: GrantName): readonly string[] {
  const held = grants[name]
  return typeof held === 'object' ? held : []
}

export function flagFor(name: GrantName, scope: readonly string[] = []): string {
  return scope.length === 0 ? `--allow-${name}` : `--allow-${name}=${scope.join(',')}`
}
