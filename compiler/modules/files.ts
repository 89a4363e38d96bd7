import { createHash } from 'node:crypto'
import { type BigIntStats, closeSync, constants, lstatSync, openSync, readFileSync, realpathSync } from 'node:fs'
import { join, posix, relative, sep } from 'node:path'

export type Entry =
  | { kind: 'file'; bytes: number; stamp: string | undefined }
  | { kind: 'absent' | 'folder' | 'special' }
  | { kind: 'link'; path: string }

export function hashOf(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex')
}

/** The size comes first, so that a file which has grown is known to differ without being read. */
export function fingerprintOf(content: Uint8Array): string {
  return `${content.length}:${hashOf(content)}`
}

export function linkFingerprint(target: string): string {
  return `link:${target}`
}

/** How coarse a disk's clock may be: some keep whole seconds, or only every second one. */
const TICK_MS = { fine: 50, coarse: 2000 }

/**
 * A text that differs once the file is changed or replaced. A file that has only just changed has none, since a second
 * change within the same tick of the disk's clock would leave it the same.
 */
export function stampOf({ dev, ino, size, mtimeNs, ctimeNs, ctimeMs }: BigIntStats): string | undefined {
  const tickMs = ctimeNs % 1_000_000_000n === 0n ? TICK_MS.coarse : TICK_MS.fine
  return Date.now() - Number(ctimeMs) > tickMs ? `${dev}:${ino}:${size}:${mtimeNs}:${ctimeNs}` : undefined
}

/** One look at a plugin's folder that follows no link unasked. Paths are normalised, from the root, with forward slashes. */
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

  /** What `path` comes to once `link`, the first link on it, is followed. It may lead out of the plugin. */
  throughLink(path: string, link: string): string {
    return posix.join(this.spelling(link), path.slice(link.length))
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
    const stats = lstatSync(join(this.#root, path), { bigint: true, throwIfNoEntry: false })
    if (!stats) return { kind: 'absent' }
    if (stats.isSymbolicLink()) return { kind: 'link', path }
    if (stats.isFile()) return { kind: 'file', bytes: Number(stats.size), stamp: stampOf(stats) }
    return { kind: stats.isDirectory() ? 'folder' : 'special' }
  }
}
