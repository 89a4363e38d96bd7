import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { Script } from 'node:vm'
import { crc32 } from 'node:zlib'

/**
 * Runs a bundle of the build with the bytecode that lies beside it, and returns its exports. Compiling is otherwise
 * most of a short run. V8 ignores bytecode of another version, but of the source it checks only the length. So the
 * bytecode starts with the CRC-32 of its source, and an edited bundle is compiled.
 */
export function runPrecompiled(name: string): unknown {
  const url = new URL(`./${name}.bundle`, import.meta.url)
  const source = readFileSync(url)
  const bytecode = readFileSync(new URL(`./${name}.bytecode`, url))
  // The header has eight bytes, because V8 copies bytecode that is not aligned.
  const cachedData = bytecode.readUInt32LE() === crc32(source) ? bytecode.subarray(8) : undefined
  const script = new Script(source.toString(), { filename: url.href, cachedData })
  const module = { exports: {} }
  script.runInThisContext()(module, createRequire(url), url.href)
  return module.exports
}
