import { createHash } from 'node:crypto'
import { lstatSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** What git, Claude Code, Python and the Finder put beside a plugin's files. It is neither copied nor hashed. */
export const BYPRODUCTS: ReadonlySet<string> = new Set(['.git', '.in_use', '.orphaned_at', '__pycache__', '.DS_Store'])

/** A SHA-256 of the paths, contents and execute bits of a copy's files. It throws on a link: no copy has one. */
export function digestOf(root: string): string {
  const hash = createHash('sha256')
  function visit(path: string): void {
    const stats = lstatSync(join(root, path))
    if (stats.isDirectory()) {
      const names = readdirSync(join(root, path)).filter((name) => !BYPRODUCTS.has(name))
      for (const name of names.sort()) visit(`${path}/${name}`)
      return
    }
    if (!stats.isFile()) throw new Error(`${path} is not a regular file`)
    const content = readFileSync(join(root, path))
    hash.update(`${path}\0${stats.mode & 0o100 ? 'x' : '-'}${content.length}\0`).update(content)
  }
  visit('.')
  return hash.digest('hex')
}

export function fitsDigest(root: string, digest: string): boolean {
  try {
    return digestOf(root) === digest
  } catch {
    return false
  }
}
