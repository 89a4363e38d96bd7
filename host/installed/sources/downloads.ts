import { existsSync, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ModError } from '../../../runtime/base/errors.js'
import { isWithin } from '../../effects/access/paths.js'
import type { Place } from '../lock.js'
import { checkOut, highestTag } from './git.js'
import { unpack } from './npm.js'
import { addressOf, checked, sourceError } from './place.js'
import type { ToolSetting } from './tool.js'

export interface Download {
  /** With no link in it. */
  root: string
  commit?: string
}

/** Brings places to this machine, each once, into a temporary folder that lasts until `close`. */
export class Downloads {
  readonly folder: string = realpathSync(mkdtempSync(join(tmpdir(), 'mod-run-install-')))
  readonly #setting: Omit<ToolSetting, 'cwd'>
  readonly #started = new Map<string, Promise<Download>>()

  constructor(setting: Omit<ToolSetting, 'cwd'>) {
    this.#setting = setting
  }

  newFolder(): string {
    return mkdtempSync(join(this.folder, 'part-'))
  }

  async get(place: Place): Promise<Download> {
    // A place from the lock file has not been through the parsers.
    checked(place)
    if (place.kind === 'folder') {
      if (existsSync(place.path)) return { root: realpathSync(place.path) }
      throw new ModError('SOURCE_UNREACHABLE', { message: `There is no folder ${place.path}.` })
    }
    const key = JSON.stringify(place.kind === 'git' ? [place.url, place.ref] : place)
    const started =
      this.#started.get(key) ?? (place.kind === 'git' ? checkOut(place, this.#tool()) : unpack(place, this.#tool()))
    this.#started.set(key, started)
    const download = await started
    return place.kind === 'git' && place.path ? { ...download, root: folderIn(download, place.path, place) } : download
  }

  /** The place at the highest release of `name` that fits `ranges`, or as it is if it has no such tag. */
  async release(place: Place, name: string, ranges: readonly string[]): Promise<Place> {
    if (place.kind !== 'git' || ranges.length === 0) return place
    checked(place)
    return { ...place, ref: (await highestTag(place.url, name, ranges, this.#tool())) ?? place.ref }
  }

  close(): void {
    rmSync(this.folder, { recursive: true, force: true })
  }

  #tool(): ToolSetting {
    return { ...this.#setting, cwd: this.newFolder() }
  }
}

/** The real folder at `path`, which no link may take out of the download. `place` names it in errors. */
export function folderIn({ root }: Download, path: string, place: Place): string {
  // macOS finds a name however its accents are encoded, so its users' catalogs may differ from their folders.
  const spellings = [path, path.normalize('NFC'), path.normalize('NFD')].map((spelling) => join(root, spelling))
  const found = spellings.find(existsSync)
  const real = found && realpathSync(found)
  if (!real || !statSync(real).isDirectory()) throw sourceError(`There is no folder ${addressOf(place)}.`)
  if (!isWithin(root, real)) throw sourceError(`${addressOf(place)} is a link that leaves its source.`)
  return real
}
