import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import { defaultCacheDirectory } from '../../compiler/cache.js'
import type { Notice } from '../base/reports.js'
import { mergeGrants } from '../effects/grants.js'
import type { PluginDetails, PluginSpec } from '../plugins/plugin-spec.js'
import type { UnavailableGuard } from '../session/options.js'
import { fitsDigest } from './digest.js'
import { copyPath, lockPath, modRunHome, storesPath } from './home.js'
import { type LockedMod, readLock } from './lock.js'

export interface InstalledSet {
  /** For `openSession`, alone or spread into the host's own options. */
  options: { plugins: PluginSpec[]; unavailableGuards: UnavailableGuard[]; store: string; cwd: string }
  /** Which mods do not run, and why. Show them to the person. The session itself reports the guards among them. */
  notices: Notice[]
}

interface SetOptions {
  home?: string
  /** Where relative grants start. Nothing is read there. */
  cwd?: string
  /** By name, the message of each mod that kept a session from opening. These count as unavailable. */
  failed?: ReadonlyMap<string, string>
}

/** The installed mods, each checked against its digest. */
export function installedSet({ home = modRunHome(), cwd = '.', failed }: SetOptions = {}): InstalledSet {
  const mods = readLock(home)
  const problems = problemsOf(home, mods, failed)
  const notices: Notice[] = []
  const unavailableGuards: UnavailableGuard[] = []
  const plugins = mods.flatMap((mod): PluginSpec[] => {
    const problem = problems.get(mod)
    if (problem === undefined) return [specOf(home, mod)]
    if (mod.isGuard) unavailableGuards.push({ name: mod.name, reason: problem, hooks: hooksOf(mod) })
    else notices.push({ code: 'MOD_UNAVAILABLE', plugin: mod.name, message: `It does not run: ${problem}.` })
    return []
  })
  return { options: { plugins, unavailableGuards, store: resolve(storesPath(home)), cwd: resolve(cwd) }, notices }
}

/** Whether a failure to run the installed mods must block the agent. A lock file that cannot be read may name a guard. */
export function hasInstalledGuard(home?: string): boolean {
  try {
    return readLock(home ?? modRunHome()).some(({ isGuard }) => isGuard)
  } catch {
    return true
  }
}

/** A text that changes whenever the lock file does, for the price of one `stat`. */
export function installedStamp(home: string = modRunHome()): string {
  try {
    const stats = statSync(lockPath(home), { bigint: true, throwIfNoEntry: false })
    return stats ? `${stats.ino}-${stats.size}-${stats.ctimeNs}` : 'none'
  } catch {
    return 'unreadable'
  }
}

function hooksOf({ hooks, classicHooks, trustsHooks }: LockedMod): LockedMod['hooks'] {
  return [...hooks, ...(trustsHooks ? classicHooks : []).map((event) => ({ pattern: `classic.${event}` }))]
}

export function specOf(home: string, mod: LockedMod): PluginDetails {
  return {
    dir: resolve(copyPath(home, mod.digest)),
    marketplace: mod.marketplace,
    options: mod.options,
    grants: mergeGrants(mod.inferredGrants, mod.givenGrants),
    // The home has each mod's grants and secrets, and the cache its compiled code. The lock file may be a link.
    offLimits: [home, lockPath(home), defaultCacheDirectory()].map((path) => resolve(path)),
    failClosed: mod.isGuard,
    trustHooks: mod.trustsHooks,
  }
}

/** The mods that cannot run, each with the reason as a clause. One mod's fault must not keep the others from loading. */
export function problemsOf(
  home: string,
  mods: readonly LockedMod[],
  failed?: SetOptions['failed'],
): Map<LockedMod, string> {
  const problems = new Map<LockedMod, string>()
  for (const mod of mods) if (failed?.has(mod.name)) problems.set(mod, `it did not load (${failed.get(mod.name)})`)
  for (const mod of mods.filter(({ digest }) => !fitsDigest(copyPath(home, digest), digest))) {
    problems.set(mod, `its copy no longer fits its digest (mod-run update ${mod.name} restores it)`)
  }
  for (let known = -1; known < problems.size;) {
    known = problems.size
    const running = new Set(mods.filter((mod) => !problems.has(mod)).map(({ name }) => name))
    for (const mod of mods.filter(({ name }) => running.has(name))) {
      const lost = mod.dependencies.find(({ name }) => !running.has(name))
      if (lost) problems.set(mod, `it needs ${lost.name}, which does not run`)
    }
  }
  return problems
}
