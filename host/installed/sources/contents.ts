import { existsSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { isWithin } from '../../effects/access/paths.js'
import type { LockedMod, Place } from '../lock.js'
import { readJson } from '../read-json.js'
import { Catalog, CATALOG_FILE } from './catalog.js'
import type { PluginFiles } from './copy.js'
import { type Download, type Downloads, folderIn } from './downloads.js'
import { addressOf, beneath, sourceError } from './place.js'

/** A plugin's files on this machine, and where they are from. */
export interface Offer extends PluginFiles, Pick<LockedMod, 'source' | 'marketplace' | 'entry' | 'origin' | 'commit'> {
  /** What its catalog says of it. There is always a name. */
  listing: Fields
  /** What it had in Claude Code. */
  options?: LockedMod['options']
  store?: Fields
}

/** The plugins that one source has. */
export interface SourceContents {
  /** Absent where the source is one plugin, and has no catalog. */
  keys?: string[]
  /** The key of a plugin, if the source has it. */
  find(name: string, marketplace?: string): string | undefined
  /** `ranges` are the versions that other mods accept. */
  offer(key: string, ranges: readonly string[]): Promise<Offer>
}

export async function openContents(source: Place, downloads: Downloads): Promise<SourceContents> {
  const download = await downloads.get(source)
  if (statSync(download.root).isDirectory()) {
    const catalog = catalogIn(download.root, source)
    return catalog ? marketplaceContents(source, catalog, download, downloads) : pluginContents(source, download)
  }
  const path = download.root
  const root = basename(dirname(path)) === dirname(CATALOG_FILE) ? dirname(dirname(path)) : dirname(path)
  const file = readJson(path, { file: path, code: 'CATALOG_INVALID' })
  if (!file) throw sourceError(`There is no file ${path}.`)
  return marketplaceContents(source, new Catalog(file), { root }, downloads)
}

export function catalogIn(root: string, source: Place): Catalog | undefined {
  const path = join(root, CATALOG_FILE)
  if (existsSync(path) && !isWithin(root, realpathSync(path))) {
    throw sourceError(`${CATALOG_FILE} in ${addressOf(source)} is a link that leaves its source.`)
  }
  const file = readJson(path, { file: source.kind === 'folder' ? path : CATALOG_FILE, code: 'CATALOG_INVALID' })
  return file && new Catalog(file)
}

function pluginContents(source: Place, { root, commit }: Download): SourceContents {
  const listing = { name: basename(addressOf(source)) }
  return {
    find: () => undefined,
    offer: async () => ({ source, origin: source, commit, dir: root, boundary: root, listing }),
  }
}

function marketplaceContents(
  source: Place,
  catalog: Catalog,
  download: Download,
  downloads: Downloads,
): SourceContents {
  const base: Place = source.kind === 'folder' ? { kind: 'folder', path: download.root } : source
  return {
    keys: catalog.names,
    find: (name, marketplace = catalog.name) => (marketplace === catalog.name ? catalog.find(name) : undefined),
    async offer(entry, ranges) {
      const { location, fields } = catalog.entry(entry)
      const [place, path] = typeof location === 'string' ? [base, location] : [location, '.']
      const release = await downloads.release(place, entry, ranges)
      const files = await downloads.get(release)
      const origin = beneath(release, path)
      const where = { dir: folderIn(files, path, origin), boundary: files.root, commit: files.commit }
      return { source, marketplace: catalog.name, entry, origin, listing: fields, ...where }
    },
  }
}
