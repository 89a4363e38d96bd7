import { cacheKey, GraphCache } from './cache.js'
import { compile } from './compile.js'
import { keepTypeScriptBytecode } from './modules/typescript.js'
import type { CompileRequest, CompileResult } from '../runtime/base/module-graph.js'

export interface CompileTask {
  request: CompileRequest
  /** The cache's directory. Writing to it here keeps that work off the host's thread. */
  cache: string | false
}

export default function compileTask({ request, cache }: CompileTask): CompileResult {
  const result = compile(request)
  const kept =
    'graph' in result ? result.graph : result.inputs && { ...result, inputs: result.inputs, root: request.root }
  if (cache !== false && kept) new GraphCache(cache).write(cacheKey(request), kept)
  keepTypeScriptBytecode()
  return result
}
