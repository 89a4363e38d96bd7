import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { hostCovers, normalizeHost } from './hosts.js'
import type { ScopedGrant } from './names.js'
import { isWithin, realLocation } from './paths.js'
import { locateProgram } from './programs.js'

interface ScopeRule {
  /** An entry as people write it, in the form that `covers` compares. */
  settle(entry: string, cwd: string): string | Promise<string>
  covers(entry: string, target: string): boolean
}

/** A shell leaves the `~` of `--allow-read=~/notes` alone. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[\\/])/, homedir)
}

const PATHS: ScopeRule = {
  settle(entry, cwd) {
    const path = resolve(cwd, expandHome(entry))
    // Nothing real lies beneath a path that cannot be followed, so such an entry covers nothing.
    return realLocation(path).catch(() => path)
  },
  covers: isWithin,
}

const NAMES: ScopeRule = {
  settle: (entry) => entry,
  covers: (entry, name) => (entry.endsWith('*') ? name.startsWith(entry.slice(0, -1)) : entry === name),
}

export const SCOPE_RULES: Record<ScopedGrant, ScopeRule> = {
  read: PATHS,
  write: PATHS,
  socket: PATHS,
  run: { settle: (entry, cwd) => locateProgram(expandHome(entry), cwd), covers: (entry, file) => entry === file },
  net: { settle: (entry) => normalizeHost(entry) ?? entry, covers: hostCovers },
  env: NAMES,
  tools: NAMES,
}
