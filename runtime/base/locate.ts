import { SourceMap } from 'node:module'
import type { SourceLocation } from './errors.js'
import type { CompiledModule, ModuleGraph } from './module-graph.js'

const maps = new WeakMap<CompiledModule, SourceMap>()

/** The author's place for a place in a module's compiled code. Lines and columns count from 1. */
export function locate(
  graph: Pick<ModuleGraph, 'modules'>,
  file: string,
  line: number,
  column: number,
): SourceLocation {
  const module = Object.hasOwn(graph.modules, file) ? graph.modules[file] : undefined
  if (!module) return { file, line, column }
  const { mappings } = module
  const map =
    maps.get(module) ??
    new SourceMap({ version: 3, file, sources: [file], sourcesContent: [], sourceRoot: '', names: [], mappings })
  maps.set(module, map)

  // A column before the line's first token would otherwise be given to the line above.
  const indent = Math.max(module.code.split('\n', line)[line - 1]?.search(/\S/) ?? 0, 0)
  const entry = map.findEntry(line - 1, Math.max(column - 1, indent))
  if (!('originalLine' in entry) || entry.originalLine === undefined) return { file }
  return { file, line: entry.originalLine + 1, column: entry.originalColumn + 1 }
}
