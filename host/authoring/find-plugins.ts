import { basename, dirname, join, resolve } from 'node:path'
import { unlessFaulty } from '../../runtime/base/errors.js'
import { CLAUDE_LIMITS } from '../../runtime/contract/rows/limits.js'
import { installedSet } from '../installed/installed-set.js'
import { readManifest } from '../plugins/manifest.js'
import { PluginFolder } from '../plugins/plugin-folder.js'
import type { TypedPlugin } from './contract-file.js'

export function openPlugin(dir: string): TypedPlugin {
  const folder = new PluginFolder(resolve(dir), CLAUDE_LIMITS.fileBytes, true)
  return { root: folder.root, manifest: readManifest(folder, basename(resolve(dir))) }
}

function installedDirs(): string[] {
  const specs = unlessFaulty(() => installedSet().options.plugins) ?? []
  return specs.flatMap((spec) => (typeof spec === 'string' ? spec : 'dir' in spec ? spec.dir : []))
}

/** Looks for a dependency among `given`, then in the folder of its name beside `root`, then among installed mods. */
export function pluginFinder(root: string, given: readonly TypedPlugin[]): (name: string) => TypedPlugin | undefined {
  const opened = (dirs: string[]): TypedPlugin[] => dirs.flatMap((dir) => unlessFaulty(() => openPlugin(dir)) ?? [])
  let installed: TypedPlugin[] | undefined
  return (name) => {
    const isIt = ({ manifest }: TypedPlugin): boolean => manifest.name === name
    const near = [...given, ...opened([join(dirname(root), name)])]
    return near.find(isIt) ?? (installed ??= opened(installedDirs())).find(isIt)
  }
}
