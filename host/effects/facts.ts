import { machine, release, type } from 'node:os'
import which from 'which'
import { runProgram } from '../system/process.js'
import { inTime } from './shared/deadline.js'
import type { Call, Noun, World } from './shared/world.js'

/** The release of Claude Code whose API is implemented. Mods compare this to tell which features they can use. */
const API_VERSION = '2.1.358'

export function open({ cwd, sessionId, limits }: World): Noun {
  async function git(signal: AbortSignal, ...args: string[]): Promise<string | undefined> {
    const program = { file: 'git', args: ['-C', cwd, ...args] }
    const output = await inTime('git', limits.processMs, signal, (signal) =>
      runProgram(program, { signal, maxOutputBytes: limits.processOutputBytes }),
    ).catch(() => undefined)
    // Without git, as outside a repository, there is nothing to tell.
    return output?.code === 0 ? output.stdout : undefined
  }

  async function repo(_: unknown, { signal }: Call): Promise<object | null> {
    const [worktrees = '', remote] = await Promise.all([
      git(signal, 'worktree', 'list', '--porcelain'),
      git(signal, 'remote', 'get-url', '--push', 'origin'),
    ])
    const root = /^worktree (.+)/.exec(worktrees)?.[1]
    if (root === undefined) return null
    return { root, remote: remote === undefined ? null : withoutSecrets(remote.trim()), internal: false, name: null }
  }

  return {
    methods: {
      cwd: () => cwd,
      root: () => cwd,
      id: () => sessionId,
      version: () => ({ version: API_VERSION, base: API_VERSION }),
      surfaces: () => [],
      surface: () => null,
      waitUntil: () => undefined,
      repo,
      machine: async () => ({
        sysname: type(),
        release: release(),
        machine: machine(),
        packageManagers: await installed('npm', 'yarn', 'pnpm'),
        runtimes: await installed('bun', 'deno', 'node'),
      }),
    },
  }
}

async function installed(...programs: string[]): Promise<string[]> {
  const files = await Promise.all(programs.map((program) => which(program, { nothrow: true })))
  return programs.filter((_, index) => files[index] !== null)
}

function withoutSecrets(remote: string): string | null {
  const url = URL.canParse(remote) ? new URL(remote) : undefined
  if (url?.host) return Object.assign(url, { username: '', password: '', search: '', hash: '' }).href
  // A path or `git@host:path`. With a colon before the `@`, it could show a password.
  return /^[^@]*:[^@]*@/.test(remote) ? null : remote
}
