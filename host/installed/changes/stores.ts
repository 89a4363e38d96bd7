import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { Notice } from '../../base/reports.js'
import { commit } from '../../effects/store/commit.js'
import { pluginFolder } from '../../effects/store/folder.js'
import { encodeTable } from '../../effects/store/format.js'
import { Table } from '../../effects/store/table.js'
import { INLINE } from '../../plugins/dependencies.js'
import { storesPath } from '../home.js'
import type { LockedMod } from '../lock.js'
import { addressOf } from '../sources/place.js'

const idOf = ({ name, marketplace = INLINE }: LockedMod): string => `${name}@${marketplace}`
const folderOf = (home: string, mod: LockedMod): string => pluginFolder(storesPath(home), idOf(mod))

/**
 * A store outlives `remove`, and is found by an id that any source can choose. So it records its source, and is set
 * aside when a mod from another one takes the id. A renamed mod takes its store along.
 */
export function claimStore(home: string, mod: LockedMod, previous: LockedMod | undefined): Notice[] {
  const folder = folderOf(home, mod)
  const record = join(folder, 'source')
  const owner = existsSync(record) ? readFileSync(record, 'utf8') : ''
  const notices: Notice[] = []
  if (owner !== '' && owner !== addressOf(mod.source) && existsSync(join(folder, 'store.json'))) {
    const aside = `${folder}-${Date.now()}`
    renameSync(folder, aside)
    const message = `It starts with an empty store. What the mod from ${owner} had stored is now in ${aside}.`
    notices.push({ code: 'STORE_SET_ASIDE', plugin: mod.name, message })
  }
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const former = previous && previous.name !== mod.name ? folderOf(home, previous) : undefined
  if (former && existsSync(former)) cpSync(former, folder, { recursive: true, force: false })
  writeFileSync(record, addressOf(mod.source))
  return notices
}

/** Fills a mod's `$.store`, unless it has one already. */
export async function importStore(home: string, mod: LockedMod, values: Fields, signal: AbortSignal): Promise<void> {
  const file = join(folderOf(home, mod), 'store.json')
  const table = new Table()
  for (const [key, value] of Object.entries(values)) table.set(key, JSON.stringify(value), Infinity)
  await commit(file, async () => (existsSync(file) ? undefined : encodeTable(table, idOf(mod))), signal)
}
