import { realpathSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { ModError } from '../../../runtime/base/errors.js'
import type { Notice } from '../../base/reports.js'
import { didYouMean } from '../../base/suggest.js'
import { withDeadline } from '../../base/waiting.js'
import { commit } from '../../effects/store/commit.js'
import { INLINE, resolveDependencies } from '../../plugins/dependencies.js'
import { discoverPlugins } from '../../plugins/discover.js'
import { findPlugin } from '../../plugins/plugin.js'
import { copyPath, lockPath } from '../home.js'
import { problemsOf, specOf } from '../installed-set.js'
import { dependsOn, type LockedMod, lockText, readLock } from '../lock.js'
import { addressOf } from '../sources/place.js'
import { compile, DISCOVERY, type InstallContext } from './candidate.js'
import { keepCopy, placeCopy, sweepCopies } from './copies.js'
import { type Change, taken } from './gather.js'
import { claimStore, importStore } from './stores.js'

const LOCK_WAIT_MS = 30_000

function inTime(home: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const late = (): ModError => new ModError('LOCK_BUSY', { message: `Other commands keep writing to ${home}.` })
  return withDeadline({ ms: LOCK_WAIT_MS, late }, work)
}

/** Changes the lock file as one step among all processes. `edit` may run more than once. */
async function editLock(home: string, edit: (mods: LockedMod[]) => LockedMod[]): Promise<void> {
  const revise = async (): Promise<string | undefined> => {
    const before = readLock(home)
    const after = edit(before)
    for (const mod of before) if (!after.includes(mod)) keepCopy(home, mod.digest)
    return lockText(after) === lockText(before) ? undefined : lockText(after)
  }
  await inTime(home, (signal) => commit(lockPath(home), revise, signal))
  sweepCopies(home)
}

/** The mods as they are after the changes. Each was agreed to against a record, which must still be there. */
function withChanges(mods: readonly LockedMod[], changes: readonly Change[]): LockedMod[] {
  const after = [...mods]
  for (const { mod, previous } of changes) {
    const namesake = after.find(({ name }) => name === mod.name)
    if (namesake && lockText([namesake]) === lockText([mod])) continue
    if (namesake && addressOf(namesake.source) !== addressOf(mod.source)) throw taken(namesake)
    const held = previous && after.find(({ name }) => name === previous.name)
    if (!isDeepStrictEqual(held, previous) || (namesake && namesake !== held)) {
      const message = 'Another command has changed this mod in the meantime. Try again.'
      throw new ModError('LOCK_BUSY', { plugin: mod.name, message })
    }
    after.splice(held ? after.indexOf(held) : after.length, 1, mod)
  }
  return after
}

/** Installs what the person has agreed to. The lock file is written last, so a killed command changes no mod. */
export async function install(changes: readonly Change[], { home, compiler }: InstallContext): Promise<Notice[]> {
  for (const { dir, mod } of changes) placeCopy(home, dir, mod.digest)
  const expected = withChanges(readLock(home), changes)
  // Hashing is kept out of the edit, during which other commands wait.
  const idle = new Set([...problemsOf(home, expected).keys()].map(({ name }) => name))
  const checked = (mods: LockedMod[]): LockedMod[] => {
    const plugins = mods.filter(({ name }) => !idle.has(name)).map((mod) => specOf(home, mod))
    // One plugin that does not load would leave every session without any.
    discoverPlugins({ ...DISCOVERY, plugins })
    // A session checks the dependencies only of plugins that have a module.
    const found = plugins.map((details) => findPlugin(details, DISCOVERY))
    resolveDependencies(found, found)
    for (const { name, dependencies } of mods) {
      const lost = dependencies.find((needed) => !mods.some((mod) => mod.name === needed.name))
      if (lost)
        throw new ModError('DEPENDENCY_MISSING', { plugin: name, message: `It needs a mod named ${lost.name}.` })
    }
    return mods
  }
  checked(expected)

  const notices = changes.flatMap(({ mod, previous }) => claimStore(home, mod, previous))
  for (const { mod, offer, module } of changes) {
    const { store } = offer
    if (store) await inTime(home, (signal) => importStore(home, mod, store, signal))
    // The compiler is loaded now; the agent's first session finds the mod in the cache.
    if (module !== undefined) await compile(compiler, mod.name, realpathSync(copyPath(home, mod.digest)), module)
  }
  await editLock(home, (mods) => checked(withChanges(mods, changes)))
  return notices
}

/** Removes mods, and the dependencies that only they needed. Returns all that went. Their stores stay. */
export async function uninstall(home: string, names: readonly string[]): Promise<LockedMod[]> {
  // A misspelt name must not create the home.
  for (const name of names) modNamed(readLock(home), name)
  let removed: LockedMod[] = []
  await editLock(home, (mods) => {
    const named = names.map((name) => modNamed(mods, name))
    let kept = mods.filter((mod) => !named.includes(mod))
    const consumerOf = (mod: LockedMod): LockedMod | undefined => kept.find((other) => dependsOn(other, mod))
    for (let before = Infinity; kept.length < before;) {
      before = kept.length
      kept = kept.filter((mod) => !mod.isDependency || consumerOf(mod))
    }
    for (const mod of named) {
      const consumer = consumerOf(mod)?.name
      if (consumer)
        throw new ModError('MOD_NEEDED', { plugin: mod.name, message: `${consumer} needs it. Remove both.` })
    }
    removed = mods.filter((mod) => !kept.includes(mod))
    return kept
  })
  return removed
}

/** By the manifest's name, or else by the catalog's, each with or without `@marketplace`. */
export function modNamed(mods: readonly LockedMod[], typed: string): LockedMod {
  const by = (key: 'name' | 'entry'): LockedMod | undefined =>
    mods.find((mod) => typed === mod[key] || typed === `${mod[key]}@${mod.marketplace ?? INLINE}`)
  const found = by('name') ?? by('entry')
  if (found) return found
  const names = mods.map(({ name }) => name)
  throw new ModError('MOD_NOT_FOUND', { message: `No mod "${typed}" is installed.${didYouMean(typed, names)}` })
}
