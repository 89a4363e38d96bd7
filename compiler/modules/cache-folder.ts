import { createHash, randomUUID } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

export interface CacheBounds {
  entries: number
  bytes: number
}

const checksumOf = (key: string, content: Buffer): string =>
  createHash('sha256').update(key).update(content).digest('hex')

/**
 * A private folder of files that can be made again, each named by a SHA-256: a checksum, a line break, the content.
 * Old files in it are deleted. Whatever goes wrong is a miss.
 */
export class CacheFolder {
  readonly #folder: string
  readonly #bounds: CacheBounds

  constructor(folder: string, bounds: CacheBounds) {
    this.#folder = folder
    this.#bounds = bounds
  }

  read(key: string): Buffer | undefined {
    try {
      if (!this.#isPrivate()) return undefined
      const file = readFileSync(join(this.#folder, key))
      const end = file.indexOf('\n')
      const content = file.subarray(end + 1)
      return file.toString('latin1', 0, end) === checksumOf(key, content) ? content : undefined
    } catch {
      return undefined
    }
  }

  write(key: string, content: Buffer): void {
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
      if (!this.#isPrivate()) return
      const draft = join(this.#folder, `${key}.${randomUUID()}`)
      this.#makeRoom(content.length)
      writeFileSync(draft, Buffer.concat([Buffer.from(`${checksumOf(key, content)}\n`), content]), { mode: 0o600 })
      renameSync(draft, join(this.#folder, key))
    } catch {
      // It is made again next time.
    }
  }

  /** Whoever can write here chooses code that will run. Windows has no such mode bits. */
  #isPrivate(): boolean {
    const { uid, mode } = statSync(this.#folder)
    return !process.getuid || (uid === process.getuid() && (mode & 0o077) === 0)
  }

  /** Deletes the oldest files, the drafts of killed processes among them. */
  #makeRoom(needed: number): void {
    const files = readdirSync(this.#folder)
      .filter((name) => /^[0-9a-f]{64}/.test(name))
      .flatMap((name) => {
        const path = join(this.#folder, name)
        const stats = statSync(path, { throwIfNoEntry: false })
        return stats ? [{ path, size: stats.size, writtenMs: stats.mtimeMs }] : []
      })
    let bytes = needed
    for (const [index, { path, size }] of files.toSorted((a, b) => b.writtenMs - a.writtenMs).entries()) {
      bytes += size
      if (index + 1 >= this.#bounds.entries || bytes > this.#bounds.bytes) rmSync(path, { force: true })
    }
  }
}
