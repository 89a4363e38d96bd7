import satisfies from 'semver/functions/satisfies.js'
import { ModError } from '../../../runtime/base/errors.js'
import { type LockedMod, readLock } from '../lock.js'
import { addressOf } from '../sources/place.js'
import type { SourceContents } from '../sources/contents.js'
import { type Candidate, inspect, type InstallContext } from './candidate.js'

/** A candidate, and the installed mod whose place it would take. */
export interface Change extends Candidate {
  previous?: LockedMod
}

/** A mod and then the dependencies that it brings. They are installed together or not at all. */
export type Group = [Change, ...Change[]]

/** Fetches and reads a plugin, and each dependency that is not installed in a version that fits. */
export async function gather(
  contents: SourceContents,
  key: string,
  context: InstallContext,
  updated?: LockedMod,
): Promise<Group> {
  const installed = readLock(context.home)
  const changes: Change[] = []
  const rangesOn = (name: string): string[] =>
    [...installed.filter((mod) => !changes.some(({ previous }) => previous === mod)), ...changes.map(({ mod }) => mod)]
      .flatMap(({ dependencies }) => dependencies)
      .flatMap((dependency) => (dependency.name === name && dependency.version ? [dependency.version] : []))

  async function take(wanted: string, name: string, replaced?: LockedMod): Promise<Change> {
    const candidate = await inspect(await contents.offer(wanted, rangesOn(name)), context)
    const namesake = installed.find((mod) => mod.name === candidate.mod.name)
    if (namesake && namesake.name !== replaced?.name && !isFromOneSource(namesake, candidate.mod)) throw taken(namesake)
    const change = { ...candidate, previous: replaced ?? namesake }
    changes.push(change)
    // A catalog chooses its own name, and may change it. The id, and with it the store, stays.
    if (change.previous) change.mod.marketplace = change.previous.marketplace

    for (const dependency of change.mod.dependencies) {
      const { name: needed, marketplace, version } = dependency
      if (changes.some(({ mod }) => mod.name === needed || mod.entry === needed)) continue
      const held = installed.find((mod) => mod.name === needed)
      if (held && (version === undefined || satisfies(held.version ?? '', version))) continue
      const found = contents.find(needed, marketplace ?? candidate.offer.marketplace)
      if (found === undefined) {
        const spelling = [needed, marketplace && `@${marketplace}`, version && ` ${version}`].filter(Boolean).join('')
        const message = `It needs ${spelling}, which its source does not have. Add that first.`
        throw new ModError('DEPENDENCY_MISSING', { plugin: change.mod.name, message })
      }
      await take(found, needed)
    }
    return change
  }

  const first = await take(key, updated?.name ?? key, updated)
  return [first, ...changes.slice(1)]
}

function isFromOneSource(a: LockedMod, b: LockedMod): boolean {
  return addressOf(a.source) === addressOf(b.source) && a.entry === b.entry
}

/** What was approved for one source must not pass to another through a name. */
export function taken({ name, source }: LockedMod): ModError {
  const message = `A mod of this name is installed from ${addressOf(source)}. Run mod-run remove ${name} first.`
  return new ModError('MOD_NAME_TAKEN', { plugin: name, message })
}
