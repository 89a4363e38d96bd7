import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import { ModError } from '../../../runtime/base/errors.js'
import { isWithin } from '../../effects/access/paths.js'
import { BYPRODUCTS } from '../digest.js'

/** Every session hashes every copy. */
const MAX_ENTRIES = 20_000
const MAX_MIB = 256

/** Counts a plugin's files and folders before each is written. */
export class CopySize {
  #entries = 0
  #bytes = 0

  add(bytes: number): void {
    this.#bytes += bytes
    if (++this.#entries <= MAX_ENTRIES && this.#bytes <= MAX_MIB * 1024 * 1024) return
    const message = `The plugin is too large: it may have ${MAX_ENTRIES} files and folders, and ${MAX_MIB} MiB.`
    throw new ModError('SOURCE_TOO_LARGE', { message })
  }
}

export interface PluginFiles {
  /** The plugin's folder. Neither path has a link in it. */
  dir: string
  /** How far a link may lead: the marketplace's folder, or else `dir`. */
  boundary: string
}

/**
 * Copies a plugin as plain files and folders: a link is replaced by what it leads to. `skipped` are folders to pass
 * over. Returns the paths that were left out: links that lead nowhere, outside or in a circle, and special files.
 */
export function copyPlugin({ dir, boundary }: PluginFiles, target: string, skipped: readonly string[]): string[] {
  const size = new CopySize()
  const leftOut: string[] = []
  const mayCopy = (real: string): boolean =>
    isWithin(boundary, real) &&
    !relative(boundary, real)
      .split(sep)
      .some((name) => BYPRODUCTS.has(name))

  function visit(path: string, source: string, above: readonly string[]): void {
    if (skipped.includes(source)) return
    const real = existsSync(source) ? realpathSync(source) : undefined
    const isCircle = real !== undefined && above.some((folder) => isWithin(real, folder))
    if (real === undefined || isCircle || !mayCopy(real)) return void leftOut.push(path)
    const stats = statSync(real)
    size.add(stats.isFile() ? stats.size : 0)
    if (stats.isFile()) {
      writeFileSync(join(target, path), readFileSync(real), { mode: stats.mode & 0o100 ? 0o755 : 0o644, flag: 'wx' })
    } else if (stats.isDirectory()) {
      mkdirSync(join(target, path), { recursive: true })
      const names = readdirSync(real).filter((name) => !BYPRODUCTS.has(name))
      for (const name of names) visit(join(path, name), join(real, name), [...above, real])
    } else leftOut.push(path)
  }
  visit('.', dir, [])
  return leftOut
}
