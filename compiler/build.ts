import { isUtf8 } from 'node:buffer'
import { join } from 'node:path'
import type TS from 'typescript'
import { withClientKeys } from './clients.js'
import { messageOf } from './errors.js'
import { fingerprintOf, PluginFiles } from './files.js'
import type { CompiledModule, CompileRequest, GraphLimits } from './graph.js'
import { inspect, type Inspection } from './inspect.js'
import type { Problem } from './problem.js'
import { isRelative, Resolver } from './resolve.js'
import type { Scopes } from './scopes.js'
import { placeAt } from './syntax.js'
import { type EmittedImport, transpile, withImportMeta } from './transpile.js'

const LIMITS: Record<keyof GraphLimits, { code: string; subject: string; unit: string }> = {
  fileBytes: { code: 'FILE_TOO_LARGE', subject: 'This file has', unit: 'bytes' },
  graphInputBytes: { code: 'GRAPH_INPUT_TOO_LARGE', subject: 'With this file the plugin has', unit: 'bytes of source' },
  graphOutputBytes: { code: 'GRAPH_OUTPUT_TOO_LARGE', subject: 'With this file the plugin has', unit: 'bytes of compiled code' },
  graphFiles: { code: 'GRAPH_TOO_MANY_FILES', subject: 'With this file the plugin has', unit: 'source files' },
}

export interface BuiltModule {
  key: string
  source: TS.SourceFile
  scopes: Scopes
  compiled: CompiledModule
}

/** Reads and compiles every file that a request's entry leads to. */
export class GraphBuilder {
  readonly modules = new Map<string, BuiltModule>()
  readonly clients = new Set<string>()
  readonly problems: Problem[] = []
  readonly #request: CompileRequest
  readonly #files: PluginFiles
  readonly #resolver: Resolver
  /** Grows while it is walked. */
  readonly #keys = new Set<string>()
  readonly #fingerprints = new Map<string, string>()
  readonly #totals = { graphInputBytes: 0, graphOutputBytes: 0, graphFiles: 0 }
  #isPastLimit = false

  constructor(request: CompileRequest) {
    this.#request = request
    this.#files = new PluginFiles(request.root)
    this.#resolver = new Resolver(this.#files, request.rules.jsx)
  }

  /** Returns the entry, unless it could not be compiled. */
  build(): BuiltModule | undefined {
    const { entry: path, source } = this.#request
    const entry = source === undefined ? this.#resolver.entry(path) : path
    if (typeof entry !== 'string') return void this.problems.push({ ...entry, at: { file: path } })
    for (const key of this.#keys.add(entry)) {
      const text = this.#read(key)
      if (text !== undefined) this.#compileWithinStack(key, text, key === entry)
      if (this.#isPastLimit) break
    }
    return this.modules.get(entry)
  }

  inputs(): Record<string, string | null> {
    const { absent, found } = this.#resolver
    return Object.fromEntries([
      ...[...found].map(([path, key]) => [path, this.#fingerprints.get(key)]),
      ...[...absent].map((path) => [path, null]),
    ])
  }

  #read(file: string): string | undefined {
    const { source } = this.#request
    if (source !== undefined) return this.#admits(file, Buffer.byteLength(source)) ? source : undefined
    try {
      const entry = this.#files.entry(file)
      if (!this.#admits(file, entry.kind === 'file' ? entry.bytes : 0)) return undefined
      const content = this.#files.read(file)
      this.#fingerprints.set(file, fingerprintOf(content))
      if (isUtf8(content)) return new TextDecoder().decode(content)
      this.problems.push({ code: 'SOURCE_NOT_UTF8', message: 'This file is not UTF-8. Save it as UTF-8.', at: { file } })
    } catch (error) {
      this.problems.push({ code: 'SOURCE_UNREADABLE', message: messageOf(error), at: { file } })
    }
    return undefined
  }

  #admits(file: string, bytes: number): boolean {
    return (
      this.#within('fileBytes', bytes, file) &&
      this.#within('graphFiles', ++this.#totals.graphFiles, file) &&
      this.#within('graphInputBytes', (this.#totals.graphInputBytes += bytes), file)
    )
  }

  #within(limit: keyof GraphLimits, amount: number, file: string): boolean {
    const allowed = this.#request.limits[limit]
    if (amount <= allowed) return true
    const { code, subject, unit } = LIMITS[limit]
    this.problems.push({ code, message: `${subject} ${amount} ${unit}; the limit ${limit} is ${allowed}.`, at: { file } })
    this.#isPastLimit = true
    return false
  }

  #compileWithinStack(file: string, text: string, isEntry: boolean): void {
    try {
      this.#compile(file, text, isEntry)
    } catch (error) {
      if (!(error instanceof RangeError)) throw error
      this.problems.push({ code: 'SOURCE_TOO_DEEP', message: 'This file nests too deeply to compile.', at: { file } })
    }
  }

  #compile(file: string, text: string, isEntry: boolean): void {
    const { kind, root, rules } = this.#request
    const earlier = this.problems.length
    let inspection!: Inspection
    const { code, mappings, imports, syntaxErrors } = transpile(text, {
      file,
      carriesFrames: kind === 'mod',
      prepare: (context) => (source) => {
        inspection = inspect(source, file, isEntry, this.#request)
        const prepared = withClientKeys(source, this.#addClients(file, inspection.clients), context)
        return inspection.readsImportMeta ? withImportMeta(prepared, join(root, file)) : prepared
      },
    })
    // Whatever else is found in a file that does not parse rests on the parser's guesses.
    if (syntaxErrors[0]) return void this.problems.splice(earlier, Infinity, syntaxErrors[0])

    const { source, scopes, refusals, specifiers } = inspection
    for (const { node, ...problem } of refusals) this.#report(problem, file, node)
    const emitted = new Set(imports.map(({ node }) => node))
    for (const node of rules.staticCheck ? specifiers : []) {
      if (!emitted.has(node)) this.#link(file, { specifier: node.text, names: [], node })
    }
    const targets = imports.map((one) => [one.specifier, this.#link(file, one)])
    this.#within('graphOutputBytes', (this.#totals.graphOutputBytes += Buffer.byteLength(code)), file)
    this.modules.set(file, { key: file, source, scopes, compiled: { code, mappings, imports: Object.fromEntries(targets) } })
  }

  #addClients(file: string, literals: TS.StringLiteralLike[]): Map<TS.Node, string> {
    const keys = new Map<TS.Node, string>()
    for (const literal of literals) {
      const key = this.#add(file, literal.text, literal)
      if (key === undefined) continue
      keys.set(literal, key)
      this.clients.add(key)
    }
    return keys
  }

  #link(file: string, { specifier, names, node }: EmittedImport): string | undefined {
    if (isRelative(specifier)) return this.#add(file, specifier, node)
    const { packages } = this.#request.rules
    const exported = Object.hasOwn(packages, specifier) ? packages[specifier] : undefined
    if (!exported) {
      const message = `Cannot import values from "${specifier}". Copy the code into the plugin and use a relative path, or mark the import \`type\`.`
      return void this.#report({ code: 'IMPORT_NOT_RELATIVE', message }, file, node)
    }
    for (const name of names.filter((one) => !exported.includes(one))) {
      const message = `"${specifier}" has no value named "${name}". It has ${exported.join(', ')}.`
      this.#report({ code: 'IMPORT_NOT_EXPORTED', message }, file, node)
    }
    return specifier
  }

  #add(file: string, specifier: string, node: TS.Node | undefined): string | undefined {
    if (this.#request.source !== undefined) {
      const message = `Cannot find "${specifier}": an inline plugin has no files.`
      return void this.#report({ code: 'IMPORT_NOT_FOUND', message }, file, node)
    }
    const key = this.#resolver.resolve(specifier, file)
    if (typeof key !== 'string') return void this.#report(key, file, node)
    this.#keys.add(key)
    return key
  }

  #report(problem: Problem, file: string, node: TS.Node | undefined): void {
    this.problems.push({ ...problem, at: node ? placeAt(file, node.getSourceFile(), node.getStart()) : { file } })
  }
}
