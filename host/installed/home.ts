import { homedir } from 'node:os'
import { isAbsolute, join, resolve } from 'node:path'
import { ModError } from '../../runtime/base/errors.js'

/** The folder of the installed mods. It never depends on the working directory, which a project could fill. */
export function modRunHome(env: Readonly<Record<string, string | undefined>> = process.env): string {
  const { MOD_RUN_HOME, XDG_CONFIG_HOME = '', HOME } = env
  if (!MOD_RUN_HOME) {
    return join(isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : join(HOME || homedir(), '.config'), 'mod-run')
  }
  if (isAbsolute(MOD_RUN_HOME)) return resolve(MOD_RUN_HOME)
  throw new ModError('HOME_INVALID', { message: `MOD_RUN_HOME must be an absolute path, not "${MOD_RUN_HOME}".` })
}

export const lockPath = (home: string): string => join(home, 'lock.json')
export const storesPath = (home: string): string => join(home, 'stores')
export const copiesPath = (home: string): string => join(home, 'copies')
export const copyPath = (home: string, digest: string): string => join(copiesPath(home), digest)
