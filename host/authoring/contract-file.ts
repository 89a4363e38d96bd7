import { readFileSync, realpathSync, statSync } from 'node:fs'
import { join, relative } from 'node:path'
import { readDependencies } from '../plugins/dependencies.js'
import type { Manifest } from '../plugins/manifest.js'
import { pathInside } from '../plugins/plugin-folder.js'

/** A plugin, as far as its types go. */
export interface TypedPlugin {
  root: string
  manifest: Manifest
}

/** A plugin's contract: the declarations of its state and nouns, for itself and for those who depend on it. */
export interface Contract {
  /** From the plugin's folder. */
  file: string
  text: string
}

export const MAX_CONTRACT_BYTES = 256 * 1024
const DEFAULT_CONTRACT = 'types/index.d.ts'

/** Absent if the file is missing, too large, or outside the plugin. */
export function readContract({ root, manifest: { fields } }: TypedPlugin): Contract | undefined {
  const path = join(root, typeof fields.types === 'string' ? fields.types : DEFAULT_CONTRACT)
  try {
    const stats = statSync(path)
    const isInside = pathInside('.', relative(root, realpathSync(path))) !== undefined
    if (!isInside || !stats.isFile() || stats.size > MAX_CONTRACT_BYTES) return undefined
    return { file: relative(root, path), text: new TextDecoder().decode(readFileSync(path)) }
  } catch {
    return undefined
  }
}

/** The contracts of all that a plugin depends on, directly or not, by name, and the names that `find` did not know. */
export function dependencyContracts(
  plugin: TypedPlugin,
  find: (name: string) => TypedPlugin | undefined,
): { contracts: Map<string, string>; missing: string[] } {
  const namesIn = ({ manifest }: TypedPlugin): string[] => readDependencies(manifest).map(({ name }) => name)
  const contracts = new Map<string, string>()
  const missing: string[] = []
  const wanted = new Set(namesIn(plugin))
  for (const name of wanted) {
    if (name === plugin.manifest.name) continue
    const provider = find(name)
    if (!provider) {
      missing.push(name)
      continue
    }
    const contract = readContract(provider)
    if (contract) contracts.set(name, contract.text)
    for (const further of namesIn(provider)) wanted.add(further)
  }
  return { contracts, missing }
}
