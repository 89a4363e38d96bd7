import { readlink } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import type { Need } from './needs.js'
import { entryLocation, isWithin, realLocation } from './paths.js'

/** Paths that a plugin cannot reach, whatever it was granted. */
export interface OffLimits {
  paths: string[]
  /** The links on the way to them. Whoever removes one can put a folder of their own in its place. */
  links: string[]
  /** The exceptions: plugins' code, which may be read, and the plugin's own data. */
  readable: readonly string[]
  own: string[]
}

const settle = (path: string): Promise<string> => realLocation(path).catch(() => path)

export async function settleOffLimits(
  paths: readonly string[],
  readable: readonly string[],
  own: readonly string[],
): Promise<OffLimits> {
  const links = new Set<string>()
  for (const path of paths) await findLinks(path, links)
  return {
    paths: await Promise.all(paths.map(settle)),
    links: [...links],
    readable,
    own: await Promise.all(own.map(settle)),
  }
}

async function findLinks(path: string, found: Set<string>): Promise<void> {
  for (let at = path; dirname(at) !== at; at = dirname(at)) {
    const target = await readlink(at).catch(() => undefined)
    if (target === undefined) continue
    const entry = await entryLocation(at)
    if (!found.has(entry)) await findLinks(resolve(dirname(entry), target), found.add(entry))
  }
}

export function isOffLimits({ paths, links, readable, own }: OffLimits, { grant, target }: Need): boolean {
  if (target === undefined || !['read', 'write', 'socket'].includes(grant)) return false
  const isIn = (folders: readonly string[]): boolean => folders.some((folder) => isWithin(folder, target))
  if (isIn(own) || (grant === 'read' && isIn(readable))) return false
  return isIn(paths) || (grant === 'write' && links.includes(target))
}
