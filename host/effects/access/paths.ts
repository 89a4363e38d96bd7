import { readlink, realpath } from 'node:fs/promises'
import { basename, dirname, join, resolve, sep } from 'node:path'

/** As many as Linux follows. */
const MAX_LINKS = 40
/** Linux takes no longer one. The bound also ends the walk up a path of a million missing folders. */
const MAX_PATH_CHARS = 4096

export function systemError(code: string): Error {
  return Object.assign(new Error(code), { code })
}

/**
 * Where an absolute path leads, with every symbolic link followed, whether or not anything is there yet.
 * A link to nothing is followed too, since a write through it would create its target.
 */
export async function realLocation(path: string, links = { left: MAX_LINKS }): Promise<string> {
  // On Windows, merely looking at such a path signs in to the server that it names.
  if (path.startsWith('\\\\')) throw new Error('network locations are refused')
  if (path.length > MAX_PATH_CHARS) throw systemError('ENAMETOOLONG')
  try {
    return await realpath(path)
  } catch (error) {
    if (dirname(path) === path) throw error
  }
  const entry = await entryLocation(path, links)
  const target = await readlink(entry).catch(() => undefined)
  if (target === undefined) return entry
  if (links.left-- === 0) throw systemError('ELOOP')
  return realLocation(resolve(dirname(entry), target), links)
}

/** Where the path's own name stands: if that is a link, it is not followed. */
export async function entryLocation(path: string, links = { left: MAX_LINKS }): Promise<string> {
  return join(await realLocation(dirname(path), links), basename(path))
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep)
}
