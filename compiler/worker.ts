import { GraphCache, outputStore } from './cache.js'
import { compile } from './compile.js'
import type { CompileRequest, CompileResult } from '../runtime/base/module-graph.js'

export interface CompileTask {
  request: CompileRequest
  /** Where to keep the result. Writing it here keeps that work off the host's thread. */
  cache?: { directory: string; key: string } | undefined
}

export default function compileTask({ request, cache }: CompileTask): CompileResult {
  const result = compile(request, cache && outputStore(cache.directory, cache.key))
  const kept =
    'graph' in result ? result.graph : result.inputs && { ...result, inputs: result.inputs, root: request.root }
  if (cache && kept) new GraphCache(cache.directory).write(cache.key, kept)
  return result
}
