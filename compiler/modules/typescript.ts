import { readFileSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, resolve } from 'node:path'
import { Script } from 'node:vm'
import { getEnvironmentData } from 'node:worker_threads'
import type TS from 'typescript'
import { CACHE_OF_THREAD, CacheFolder } from './cache-folder.js'
import { hashOf } from './files.js'

// Only the compile worker imports this file. V8 takes longer over TypeScript's 9 MB of source than TypeScript takes
// over a mod, so its bytecode is kept in the pool's cache: see "The edit loop" in docs/performance.md.

/** One entry of about 4 MB for each installation and version of Node. */
const BOUNDS = { entries: 8, bytes: 64 * 1024 * 1024 }

const directory = getEnvironmentData(CACHE_OF_THREAD)
const folder = typeof directory === 'string' ? new CacheFolder(resolve(directory, 'typescript'), BOUNDS) : undefined
const path = createRequire(import.meta.url).resolve('typescript')
// V8 checks only the length of the source. No edit of the file leaves its time of change as it was.
const key = hashOf(JSON.stringify([path, statSync(path).ctimeMs, process.arch, process.versions]))
const cachedData = folder?.read(key)
const source = `(function (module, require, __filename, __dirname) {${readFileSync(path, 'utf8')}\n})`
const script = new Script(source, { filename: path, cachedData })
let isKept = cachedData !== undefined && !script.cachedDataRejected

const module: { exports: object } = { exports: {} }
script.runInThisContext()(module, createRequire(path), path, dirname(path))

export const ts = module.exports as typeof TS

/** Called after a compile, so that the bytecode includes the functions that compiling runs. */
export function keepTypeScriptBytecode(): void {
  if (!isKept) folder?.write(key, script.createCachedData())
  isKept = true
}
