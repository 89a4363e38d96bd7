import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import type { OutputStore } from './compile.js'
import { type CacheBounds, CacheFolder } from './modules/cache-folder.js'
import { fingerprintOf, hashOf, linkFingerprint, PluginFiles } from './modules/files.js'
import type { CompileErrors, CompileRequest, ModuleGraph } from '../runtime/base/module-graph.js'

/** Set by the build, so that no version of the compiler reads what another one wrote. */
declare const BUILD_ID: string

const BOUNDS = { entries: 1024, bytes: 256 * 1024 * 1024 }
/** Only the mods that are being edited gain from these. */
const OUTPUT_BOUNDS = { entries: 64, bytes: 64 * 1024 * 1024 }

/** Errors are kept too, so that a mod which does not compile, or a test that expects so, loads TypeScript once. */
export type Cached = ModuleGraph | (Required<CompileErrors> & { root: string })

export function defaultCacheDirectory(): string {
  const { MOD_RUN_CACHE, XDG_CACHE_HOME } = process.env
  return MOD_RUN_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'mod-run')
}

export function cacheKey({ plugin, root, entry, kind, source, rules, limits }: CompileRequest): string {
  const sizes = [limits.fileBytes, limits.graphInputBytes, limits.graphOutputBytes, limits.graphFiles]
  return hashOf(JSON.stringify([BUILD_ID, plugin, root, entry, kind, source, rules, sizes]))
}

/** For each graph's inputs, the stamp that each file had when its content was last found to be right. */
const verified = new WeakMap<ModuleGraph['inputs'], Map<string, string | undefined>>()

/** Whether compiling again would read the same files with the same content. It reads only files that were touched. */
export function isUnchanged({ root, inputs }: Pick<ModuleGraph, 'root' | 'inputs'>): boolean {
  const files = new PluginFiles(root)
  const stamps = verified.get(inputs) ?? new Map<string, string | undefined>()
  verified.set(inputs, stamps)
  try {
    return Object.entries(inputs).every(([path, fingerprint]) => {
      const entry = files.entry(path)
      if (fingerprint === null) return entry.kind === 'absent' || entry.kind === 'folder'
      if (entry.kind === 'link') return fingerprint === linkFingerprint(files.throughLink(path, entry.path))
      if (entry.kind !== 'file' || !fingerprint.startsWith(`${entry.bytes}:`)) return false
      if (entry.stamp !== undefined && entry.stamp === stamps.get(path)) return true
      if (fingerprintOf(files.read(path)) !== fingerprint) return false
      stamps.set(path, entry.stamp)
      return true
    })
  } catch {
    return false
  }
}

/** The transpiled files of the request with this key, on disk, as JSON. */
export function outputStore(directory: string, key: string): OutputStore {
  const folder = new CacheFolder(resolve(directory, 'outputs'), OUTPUT_BOUNDS)
  return {
    read: () => JSON.parse(folder.read(key)?.toString() ?? '{}'),
    write: (outputs) => folder.write(key, Buffer.from(JSON.stringify(outputs))),
  }
}

/** Compiled graphs on disk, as JSON. */
export class GraphCache {
  readonly #folder: CacheFolder

  constructor(directory: string, bounds: CacheBounds = BOUNDS) {
    this.#folder = new CacheFolder(resolve(directory, 'graphs'), bounds)
  }

  read(key: string): Cached | undefined {
    const json = this.#folder.read(key)
    const graph: Cached | undefined = json && JSON.parse(json.toString())
    return graph && isUnchanged(graph) ? graph : undefined
  }

  write(key: string, graph: Cached): void {
    this.#folder.write(key, Buffer.from(JSON.stringify(graph)))
  }
}
