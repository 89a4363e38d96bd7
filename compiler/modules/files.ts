import { createHash } from 'node:crypto'
import { closeSync, constants, lstatSync, openSync, readFileSync, realpathSync } from 'node:fs'
import { join, relative, sep } from 'node:path'

export type Entry =
  | { kind: 'file'; bytes: number }
  | { kind: 'absent' | 'folder' | 'special' }
  | { kind: 'link'; path: string }

export function hashOf(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex')
}

/** The size comes first, so that a file which has grown is known to differ without being read. */
export function fingerprintOf(content: Uint8Array): string {
  return `${content.length}:${hashOf(content)}`
}

/** One look at a plugin's folder that follows no link. Paths are normalised, from the root, with forward slashes. */
export class PluginFiles {
  readonly #root: string
  readonly #entries = new Map<string, Entry>()

  constructor(root: string) {
    this.#root = root
  }

  entry(path: string): Entry {
    let entry: Entry = { kind: 'folder' }
    let walked = ''
    for (const name of path.split('/')) {
      if (entry.kind !== 'folder') return entry.kind === 'link' ? entry : { kind: 'absent' }
      walked = walked === '' ? name : `${walked}/${name}`
      entry = this.#entries.get(walked) ?? this.#inspect(walked)
      this.#entries.set(walked, entry)
    }
    return entry
  }

  /** The path as the disk spells it, which makes two spellings on a case-insensitive disk one module. */
  spelling(path: string): string {
    const real = realpathSync.native(join(this.#root, path))
    return relative(realpathSync.native(this.#root), real).replaceAll(sep, '/')
  }

  read(path: string): Uint8Array {
    // The flags hold if the file has become a link or a pipe since it was inspected.
    const descriptor = openSync(
      join(this.#root, path),
      constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK,
    )
    try {
      return readFileSync(descriptor)
    } finally {
      closeSync(descriptor)
    }
  }

  #inspect(path: string): Entry {
    const stats = lstatSync(join(this.#root, path), { throwIfNoEntry: false })
    if (!stats) return { kind: 'absent' }
    if (stats.isSymbolicLink()) return { kind: 'link', path }
    if (stats.isFile()) return { kind: 'file', bytes: stats.size }
    return { kind: stats.isDirectory() ? 'folder' : 'special' }
  }
}
