import { dirname, join } from 'node:path'
import type TS from 'typescript'
import { ts } from '../../compiler/modules/typescript.js'
import type { ModErrorData, SourceLocation } from '../../runtime/base/errors.js'
import type { Footprint, StateReference } from '../../runtime/base/module-graph.js'
import { isPluginSite, SITES } from '../../runtime/contract/ui/sites.js'
import type { Notice } from '../base/reports.js'
import { didYouMean } from '../base/suggest.js'
import { manifestObjections, NOT_LOADED, NOT_VALID, type Objections } from './claude-manifest.js'
import { type Contract, MAX_CONTRACT_BYTES, readContract, type TypedPlugin } from './contract-file.js'

/** What `check` has read of a plugin. */
export interface Reading {
  module?: string
  uses?: Footprint['uses']
  hooks: Footprint['hooks']
  warnings: readonly Notice[]
}

type Fault = { message: string; at?: SourceLocation }

const isAugmentation = (node: TS.Node): node is TS.ModuleDeclaration =>
  ts.isModuleDeclaration(node) && ts.isStringLiteral(node.name) && node.name.text === 'claude-code'

function isExportedType(node: TS.Node): boolean {
  if (!ts.isTypeAliasDeclaration(node) && !ts.isInterfaceDeclaration(node)) return false
  return node.modifiers?.some(({ kind }) => kind === ts.SyntaxKind.ExportKeyword) === true
}

function syntaxFaults({ text }: Contract): { start: number; message: string }[] {
  const { diagnostics = [] } = ts.transpileModule(text, { reportDiagnostics: true, fileName: 'contract.ts' })
  return diagnostics.map(({ start = 0, messageText }) => ({
    start,
    message: ts.flattenDiagnosticMessageText(messageText, ' '),
  }))
}

/** A contract stands alone, since Claude Code hands it to the plugins that depend on this one. */
function contractFaults(contract: Contract, source: TS.SourceFile): Fault[] {
  const imports: TS.Node[] = []
  const visit = (node: TS.Node): void => {
    if (ts.isImportTypeNode(node) || (ts.isImportDeclaration(node) && node.parent !== source)) imports.push(node)
    ts.forEachChild(node, visit)
  }
  visit(source)
  const strays = source.statements.filter((node) => !isExportedType(node) && !isAugmentation(node))
  const references = [...source.referencedFiles, ...source.typeReferenceDirectives, ...source.libReferenceDirectives]
  const message =
    "A contract imports nothing, and holds only export type, export interface and declare module 'claude-code'."
  const starts = [...[...strays, ...imports].map((node) => node.getStart()), ...references.map(({ pos }) => pos)]
  return [...syntaxFaults(contract), ...starts.map((start) => ({ start, message }))].map((fault) => ({
    message: fault.message,
    at: { file: contract.file, line: source.getLineAndCharacterOfPosition(fault.start).line + 1 },
  }))
}

function membersOf(source: TS.SourceFile | undefined, name: string): TS.TypeElement[] {
  const declared =
    source?.statements
      .filter(isAugmentation)
      .flatMap(({ body }) => (body && ts.isModuleBlock(body) ? [...body.statements] : [])) ?? []
  return declared.flatMap((node) =>
    ts.isInterfaceDeclaration(node) && node.name.text === name ? [...node.members] : [],
  )
}

const nameOf = ({ name }: TS.NamedDeclaration): string | undefined =>
  name && (ts.isIdentifier(name) || ts.isStringLiteral(name)) ? name.text : undefined

/** Claude Code reads the syntax, so a key behind an alias, or in the second half of an intersection, is not declared. */
function declaredKeys(source: TS.SourceFile | undefined, plugin: string): (string | undefined)[] {
  return membersOf(source, 'PluginState').flatMap((member) => {
    const written = ts.isPropertySignature(member) && nameOf(member) === plugin ? member.type : undefined
    const type = written && ts.isIntersectionTypeNode(written) ? written.types[0] : written
    return type && ts.isTypeLiteralNode(type) ? type.members.map(nameOf) : []
  })
}

/** The references that are written out in calls of `atom`. The footprint has only those that are read or written. */
function atomsBeside(root: string, module: string): StateReference[] {
  const found: StateReference[] = []
  const visit = (node: TS.Node): void => {
    const isAtom = ts.isCallExpression(node) && ts.isIdentifier(node.expression) && node.expression.text === 'atom'
    const [reference] = isAtom ? node.arguments : []
    if (reference && ts.isObjectLiteralExpression(reference)) {
      const [plugin, key] = ['plugin', 'key'].map((field) => {
        const property = reference.properties.filter(ts.isPropertyAssignment).find((it) => nameOf(it) === field)
        return property && ts.isStringLiteralLike(property.initializer) ? property.initializer.text : undefined
      })
      if (plugin !== undefined && key !== undefined) found.push({ plugin, key })
    }
    ts.forEachChild(node, visit)
  }
  const scripts = ['.ts', '.tsx', '.mts', '.cts', '.js', '.jsx', '.mjs', '.cjs']
  for (const path of ts.sys.readDirectory(join(root, dirname(module)), scripts, ['**/*.test.*'], ['**/*'])) {
    visit(ts.createSourceFile(path, ts.sys.readFile(path) ?? '', ts.ScriptTarget.Latest))
  }
  return found
}

function stateFaults(
  { uses, module }: Reading,
  { root, manifest: { name: plugin } }: TypedPlugin,
  source: TS.SourceFile | undefined,
): Fault[] {
  const { reads = [], writes = [] } = uses?.state ?? {}
  const declared = declaredKeys(source, plugin)
  const own = new Set(
    [...reads, ...writes, ...(uses && module ? atomsBeside(root, module) : [])]
      .filter((it) => it.plugin === plugin)
      .map(({ key }) => key),
  )
  const at = source && { file: source.fileName }
  return [
    ...[...own]
      .filter((key) => !declared.includes(key))
      .map((key) => ({
        at,
        message: `The state "${key}" is not declared. In the file that "types" in the manifest names, write interface PluginState { '${plugin}': { ${key}: … } }.`,
      })),
    ...writes
      .filter((it) => it.plugin !== plugin)
      .map((it) => ({ message: `It writes ${it.plugin}.${it.key}, which only that plugin may.` })),
  ]
}

function advice({ hooks, uses }: Reading, source: TS.SourceFile | undefined): Fault[] {
  const sites = Object.keys(SITES)
  const unknownSites = hooks.flatMap(({ pattern, matcher, file, line }) => {
    const named = pattern === 'ui.render' ? (matcher?.component ?? []) : []
    const unknown = named.filter((site) => !sites.includes(site) && !(isPluginSite(site) && matcher?.plugin))
    return unknown.map((site) => ({
      at: { file, line },
      message: `There is no site "${site}".${didYouMean(site, sites)}`,
    }))
  })
  const nouns = uses?.events.includes('engine.create') ? [] : membersOf(source, 'EngineInterface')
  const unmade = nouns.map((noun) => ({
    message: `The contract declares $.${nameOf(noun)}, and no engine.create hook adds it.`,
  }))
  return [...unknownSites, ...unmade]
}

/** What keeps a plugin that mod-run loads from being loaded by Claude Code, or from passing its `validate`. */
export function claudeObjections(plugin: TypedPlugin, reading: Reading): Objections {
  const { name, fields, file } = plugin.manifest
  const { errors, warnings } = manifestObjections(plugin)
  const contract = readContract(plugin)
  const parsed = contract && ts.createSourceFile(contract.file, contract.text, ts.ScriptTarget.Latest, true)
  const faults = contract && parsed ? contractFaults(contract, parsed) : []
  const isNamed = typeof fields.types === 'string'
  // An invalid contract that the manifest does not name is passed over.
  const source = isNamed || faults.length === 0 ? parsed : undefined
  if (isNamed && !contract) {
    faults.push({
      at: file.locate(['types']),
      message: `types must name a file of the plugin, of at most ${MAX_CONTRACT_BYTES / 1024} KiB.`,
    })
  }

  const as =
    (code: ModErrorData['code'], effect: string) =>
    ({ message, at }: Fault): ModErrorData => ({ code, plugin: name, at, message: `${message} ${effect}` })
  const withCode = (code: Notice['code']): Fault[] => reading.warnings.filter((warning) => warning.code === code)
  return {
    errors: [
      ...errors,
      ...withCode('HOOK_CONFIG_INVALID').map(as('CLAUDE_NOT_LOADED', NOT_LOADED)),
      ...[...withCode('NO_HOOKS'), ...(isNamed ? faults : []), ...stateFaults(reading, plugin, source)].map(
        as('CLAUDE_NOT_VALID', NOT_VALID),
      ),
    ],
    warnings: [
      ...warnings,
      ...advice(reading, source).map((fault): Notice => ({ code: 'CLAUDE_WARNING', plugin: name, ...fault })),
    ],
  }
}
