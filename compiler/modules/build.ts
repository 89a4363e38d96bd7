import { isUtf8 } from 'node:buffer'
import { join } from 'node:path'
import type TS from 'typescript'
import type { ErrorCode } from '../../runtime/base/codes/table.js'
import { withClientKeys } from './clients.js'
import { messageOf, type SourceLocation } from '../../runtime/base/errors.js'
import { type Exports, exportsOf } from './exports.js'
import { fingerprintOf, hashOf, linkFingerprint, PluginFiles } from './files.js'
import type { CompiledModule, CompileRequest, GraphLimits } from '../../runtime/base/module-graph.js'
import { withClaudeHabits } from './habits.js'
import { inspect, type Inspection } from './inspect.js'
import type { Problem } from './problem.js'
import { isRelative, Resolver } from './resolve.js'
import { Scopes } from './scopes.js'
import { placeOf } from './syntax.js'
import { type EmittedImport, parse, transpile, type Transpiled, withImportMeta } from './transpile.js'

const LIMITS: Record<keyof GraphLimits, { code: ErrorCode; unit: string }> = {
  fileBytes: { code: 'FILE_TOO_LARGE', unit: 'bytes in this file' },
  graphInputBytes: { code: 'GRAPH_INPUT_TOO_LARGE', unit: 'bytes of source' },
  graphOutputBytes: { code: 'GRAPH_OUTPUT_TOO_LARGE', unit: 'bytes of compiled code' },
  graphFiles: { code: 'GRAPH_TOO_MANY_FILES', unit: 'source files' },
}

export interface BuiltModule {
  key: string
  source: TS.SourceFile
  scopes: Scopes
  exports: Exports
  compiled: CompiledModule
}

/** Transpiled files, each by a hash of what it was made from. They are valid for one request, whatever its files hold. */
export type Outputs = Record<string, Transpiled>

type Translation = Transpiled & Pick<BuiltModule, 'source' | 'scopes'>

interface Link extends EmittedImport {
  target: string
}

/** Reads and compiles every file that a request's entry leads to. */
export class GraphBuilder {
  readonly modules = new Map<string, BuiltModule>()
  readonly clients = new Set<string>()
  readonly problems: Problem[] = []
  readonly outputs: Outputs = {}
  readonly #earlier: Outputs
  readonly #request: CompileRequest
  readonly #files: PluginFiles
  readonly #resolver: Resolver
  /** Grows while it is walked. */
  readonly #keys = new Set<string>()
  readonly #links: Link[] = []
  readonly #fingerprints = new Map<string, string>()
  readonly #totals = { graphInputBytes: 0, graphOutputBytes: 0, graphFiles: 0 }
  #isPastLimit = false

  constructor(request: CompileRequest, earlier: Outputs) {
    this.#earlier = earlier
    this.#request = request
    this.#files = new PluginFiles(request.root)
    this.#resolver = new Resolver(this.#files, request.rules)
  }

  /** Returns the entry, unless it could not be compiled. */
  build(): BuiltModule | undefined {
    const { entry: path, source } = this.#request
    const entry = source === undefined ? this.#resolver.entry(path) : path
    if (typeof entry !== 'string') return void this.problems.push({ ...entry, at: { file: path } })
    for (const key of this.#keys.add(entry)) {
      const text = this.#read(key)
      if (text !== undefined) this.#compileWithinStack(key, text, key === entry)
      if (this.#isPastLimit) return undefined
    }
    for (const link of this.#links) this.#checkNames(link)
    return this.modules.get(entry)
  }

  /** Whether `inputs()` names all that the build depended on, as it always does for one without problems. */
  get knowsInputs(): boolean {
    const { hasMetObstacle, found } = this.#resolver
    return !hasMetObstacle && [...found.values()].every((key) => this.#fingerprints.has(key))
  }

  inputs(): Record<string, string | null> {
    const { absent, found, links } = this.#resolver
    return Object.fromEntries([
      ...[...found].map(([path, key]) => [path, this.#fingerprints.get(key)]),
      ...[...links].map(([path, target]) => [path, linkFingerprint(target)]),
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
      this.problems.push({
        code: 'SOURCE_NOT_UTF8',
        message: 'This file is not UTF-8. Save it as UTF-8.',
        at: { file },
      })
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
    const { code, unit } = LIMITS[limit]
    this.problems.push({ code, message: `${amount} ${unit} are past the limit ${limit} (${allowed}).`, at: { file } })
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
    const hash = hashOf(JSON.stringify([file, isEntry, text]))
    const translation = this.#reuse(file, text, hash) ?? this.#transpile(file, text, isEntry, hash)
    if (!translation) return
    const { code, mappings, imports, source, scopes } = translation
    const targets: CompiledModule['imports'] = {}
    for (const imported of imports) {
      const target = this.#link(imported)
      if (target === undefined) continue
      targets[imported.specifier] = target
      this.#links.push({ ...imported, target })
    }
    this.#within('graphOutputBytes', (this.#totals.graphOutputBytes += Buffer.byteLength(code)), file)
    const compiled = { code, mappings, imports: targets }
    this.modules.set(file, { key: file, source, scopes, exports: exportsOf(source, targets), compiled })
  }

  /** The static check follows names across files, so an unchanged file is still parsed. */
  #reuse(file: string, text: string, hash: string): Translation | undefined {
    const output = this.#earlier[hash]
    if (!output) return undefined
    this.outputs[hash] = output
    const source = parse(text, file)
    return { ...output, source, scopes: new Scopes(source, Infinity) }
  }

  #transpile(file: string, text: string, isEntry: boolean, hash: string): Translation | undefined {
    const { kind, root, rules } = this.#request
    const earlier = this.problems.length
    let inspection!: Inspection
    const { syntaxErrors, ...output } = transpile(text, {
      file,
      carriesFrames: kind === 'mod',
      keepsUnusedImports: rules.staticCheck,
      prepare: (context) => (source) => {
        inspection = inspect(source, file, isEntry, this.#request)
        if (inspection.refusals.some(({ code }) => code === 'SOURCE_TOO_DEEP')) {
          return context.factory.updateSourceFile(source, [])
        }
        const adapted = withClaudeHabits(source, inspection.scopes, context)
        const prepared = withClientKeys(adapted, this.#addClients(file, inspection.clients), context)
        return inspection.readsImportMeta ? withImportMeta(prepared, join(root, file)) : prepared
      },
    })
    // Whatever else is found in a file that does not parse rests on the parser's guesses.
    if (syntaxErrors[0]) return void this.problems.splice(earlier, Infinity, syntaxErrors[0])

    const { source, scopes, refusals, clients } = inspection
    for (const { node, ...problem } of refusals) this.#report(problem, placeOf(file, node))
    // The code of a file with a Client depends on where that module was found.
    if (refusals.length === 0 && clients.length === 0) this.outputs[hash] = output
    return { ...output, source, scopes }
  }

  #addClients(file: string, literals: TS.StringLiteralLike[]): Map<TS.Node, string> {
    const keys = new Map<TS.Node, string>()
    for (const literal of literals) {
      const key = this.#add(literal.text, placeOf(file, literal))
      if (key === undefined) continue
      keys.set(literal, key)
      this.clients.add(key)
    }
    return keys
  }

  #link({ specifier, at }: EmittedImport): string | undefined {
    if (isRelative(specifier)) return this.#add(specifier, at)
    if (Object.hasOwn(this.#request.rules.packages, specifier)) return specifier
    const message = `Cannot import values from "${specifier}". Copy the code into the plugin and use a relative path.`
    return void this.#report({ code: 'IMPORT_NOT_RELATIVE', message }, at)
  }

  /** A name that may come through `export *` is left to the engine's linker. */
  #checkNames({ target, specifier, names, at }: Link): void {
    const exports = this.modules.get(target)?.exports
    const offered = this.#request.rules.packages[target]
    for (const name of names) {
      const isMissing = exports
        ? exports.stars.length === 0 && !exports.named.has(name)
        : offered?.includes(name) === false
      if (!isMissing) continue
      const message = `"${specifier}" exports no value named "${name}". If that is a type, mark it with \`type\`.`
      this.#report({ code: 'IMPORT_NOT_EXPORTED', message }, at)
    }
  }

  #add(specifier: string, at: SourceLocation): string | undefined {
    if (this.#request.source !== undefined) {
      const message = `Cannot find "${specifier}": an inline plugin has no files.`
      return void this.#report({ code: 'IMPORT_NOT_FOUND', message }, at)
    }
    const key = this.#resolver.resolve(specifier, at.file)
    if (typeof key !== 'string') return void this.#report(key, at)
    this.#keys.add(key)
    return key
  }

  #report(problem: Problem, at: SourceLocation): void {
    this.problems.push({ ...problem, at })
  }
}
