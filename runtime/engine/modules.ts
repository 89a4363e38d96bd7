import { formatLocation, type SourceLocation } from '../base/errors.js'
import type { ModuleGraph } from '../base/module-graph.js'
import { locate } from '../base/locate.js'
import type { Failure } from '../contract/reports.js'

/** Keeps a package apart from a file of the same name. No key of a module starts with a slash. */
const PACKAGE = '/'
const STACK_LINE = /^ {4}at (?:(.*?) \()?(.+):(\d+):(\d+)\)?$/

/** The compiled modules of one realm, as its engine asks for them. */
export class Modules {
  readonly #graph: ModuleGraph
  readonly #packages: Record<string, readonly string[]>

  constructor(graph: ModuleGraph, packages: Record<string, readonly string[]>) {
    this.#graph = graph
    this.#packages = packages
  }

  /** Our own guest code imports by key. Everything else was resolved by the compiler. */
  resolve(importer: string, specifier: string): string {
    const { modules } = this.#graph
    const imports = Object.hasOwn(modules, importer) ? modules[importer]!.imports : undefined
    const target = imports && Object.hasOwn(imports, specifier) ? imports[specifier]! : specifier
    return Object.hasOwn(this.#packages, specifier) ? PACKAGE + specifier : target
  }

  source(name: string): string {
    const { modules } = this.#graph
    if (name.startsWith(PACKAGE)) {
      const names = this.#packages[name.slice(1)] ?? []
      return `export const { ${names.join(', ')} } = __package(${JSON.stringify(name.slice(1))})`
    }
    if (!Object.hasOwn(modules, name)) return `throw new Error(${JSON.stringify(`there is no module ${name}`)})`
    return modules[name]!.code
  }

  /** A guest's stack in the author's files and lines, without the frames of the runtime. */
  locate(stack: string | undefined): Pick<Failure, 'at' | 'stack'> {
    const frames: { name: string | undefined; at: SourceLocation }[] = []
    for (const line of stack?.split('\n', 50) ?? []) {
      const [, name, file = '', row, column] = STACK_LINE.exec(line) ?? []
      if (Object.hasOwn(this.#graph.modules, file))
        frames.push({ name, at: locate(this.#graph, file, Number(row), Number(column)) })
    }
    if (!frames[0]) return {}
    const lines = frames.map(
      ({ name, at }) => `    at ${name ? `${name} (${formatLocation(at)})` : formatLocation(at)}`,
    )
    return { at: frames[0].at, stack: lines.join('\n') }
  }
}
