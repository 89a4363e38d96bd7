import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { Script } from 'node:vm'

/**
 * Runs a bundle of the build with the bytecode that lies beside it, and returns its exports. Compiling is otherwise
 * most of a short run. V8 ignores bytecode of another version and compiles the source.
 */
export function runPrecompiled(name: string): unknown {
  const url = new URL(`./${name}.bundle`, import.meta.url)
  const cachedData = readFileSync(new URL(`./${name}.bytecode`, url))
  const script = new Script(readFileSync(url, 'utf8'), { filename: url.href, cachedData })
  const module = { exports: {} }
  ;(script.runInThisContext() as (...context: unknown[]) => void)(module, createRequire(url), url.href)
  return module.exports
}
