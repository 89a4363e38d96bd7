import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { fitsDigest } from '../digest.js'
import { copiesPath, copyPath } from '../home.js'
import { readLock } from '../lock.js'
import { copyPlugin } from '../sources/copy.js'

/** A running session reads its copy again on a command and after a lost worker, so a copy outlives its record. */
const KEPT_MS = 30 * 24 * 60 * 60 * 1000

/** Makes sure that the home has a whole copy of `dir` under its digest. It appears in one step. */
export function placeCopy(home: string, dir: string, digest: string): void {
  const target = copyPath(home, digest)
  keepCopy(home, digest)
  if (fitsDigest(target, digest)) return
  const spare = (): string => join(copiesPath(home), `spare-${randomUUID()}`)
  const [fresh, damaged] = [spare(), spare()]
  mkdirSync(fresh, { recursive: true, mode: 0o700 })
  try {
    copyPlugin({ dir, boundary: dir }, fresh, [])
    if (existsSync(target) && !fitsDigest(target, digest)) renameSync(target, damaged)
    renameSync(fresh, target)
  } catch (error) {
    // Another command may have placed the same files in the meantime.
    if (!fitsDigest(target, digest)) throw error
  } finally {
    for (const folder of [fresh, damaged]) rmSync(folder, { recursive: true, force: true })
  }
}

/** Starts the time for which a copy is kept without a record. */
export function keepCopy(home: string, digest: string): void {
  const now = new Date()
  if (existsSync(copyPath(home, digest))) utimesSync(copyPath(home, digest), now, now)
}

/** Deletes the copies whose time is up, and what killed commands left behind. */
export function sweepCopies(home: string): void {
  const inUse = new Set(readLock(home).map(({ digest }) => digest))
  for (const name of existsSync(copiesPath(home)) ? readdirSync(copiesPath(home)) : []) {
    const path = copyPath(home, name)
    const stats = statSync(path, { throwIfNoEntry: false })
    if (stats && !inUse.has(name) && Date.now() - stats.mtimeMs > KEPT_MS)
      rmSync(path, { recursive: true, force: true })
  }
}
