import { randomUUID } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { fingerprintOf, hashOf, linkFingerprint, PluginFiles } from './modules/files.js'
import type { CompileErrors, CompileRequest, ModuleGraph } from '../runtime/base/module-graph.js'

/** Set by the build, so that no version of the compiler reads what another one wrote. */
declare const BUILD_ID: string

const BOUNDS = { entries: 1024, bytes: 256 * 1024 * 1024 }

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

/** Compiled graphs on disk, one file each: a checksum, a line break, JSON. Whatever goes wrong is a miss. */
export class GraphCache {
  readonly #folder: string
  readonly #bounds: typeof BOUNDS

  constructor(directory: string, bounds: typeof BOUNDS = BOUNDS) {
    // A folder of its own, since it is made private and old files in it are deleted.
    this.#folder = resolve(directory, 'graphs')
    this.#bounds = bounds
  }

  read(key: string): Cached | undefined {
    try {
      if (!this.#isPrivate()) return undefined
      const [checksum, json = ''] = readFileSync(join(this.#folder, key), 'utf8').split('\n', 2)
      if (checksum !== hashOf(key + json)) return undefined
      const graph: Cached = JSON.parse(json)
      return isUnchanged(graph) ? graph : undefined
    } catch {
      return undefined
    }
  }

  write(key: string, graph: Cached): void {
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
      if (!this.#isPrivate()) return
      const json = JSON.stringify(graph)
      const draft = join(this.#folder, `${key}.${randomUUID()}`)
      this.#makeRoom(Buffer.byteLength(json))
      writeFileSync(draft, `${hashOf(key + json)}\n${json}`, { mode: 0o600 })
      renameSync(draft, join(this.#folder, key))
    } catch {
      // The graph is compiled again next time.
    }
  }

  /** Whoever can write here chooses the code that runs with a plugin's grants. Windows has no such mode bits. */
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
