import { dirname } from 'node:path'
import { pathToFileURL } from 'node:url'
import type TS from 'typescript'
import type { SourceLocation } from '../../runtime/base/errors.js'
import { listPatternExports } from './exports.js'
import { markForwardingHooks } from './forwards.js'
import { carryFrames } from './frames.js'
import type { Problem } from './problem.js'
import { syntaxOf } from './resolve.js'
import { isErased, placeAt, placeOf } from './syntax.js'
import { ts } from './typescript.js'

const OPTIONS = {
  // The last target for which `using` and decorators are lowered.
  target: ts.ScriptTarget.ES2022,
  module: ts.ModuleKind.ESNext,
  moduleDetection: ts.ModuleDetectionKind.Force,
  jsx: ts.JsxEmit.React,
  jsxFactory: 'h',
  jsxFragmentFactory: 'Fragment',
  newLine: ts.NewLineKind.LineFeed,
  removeComments: true,
  sourceMap: true,
} satisfies TS.CompilerOptions

/** An import or re-export that is left in the compiled code. */
export interface EmittedImport {
  specifier: string
  /** The exports that it asks for by name. */
  names: string[]
  /** The author's specifier. An import that a JSX pragma adds has only a file. */
  at: SourceLocation
}

interface TranspileOptions {
  file: string
  carriesFrames: boolean
  /** Whether an import that is not marked `type` stays although no value of it is used. */
  keepsUnusedImports: boolean
  /** Sees the parsed source before anything is stripped, and may rewrite it. */
  prepare: TS.TransformerFactory<TS.SourceFile>
}

export interface Transpiled {
  code: string
  mappings: string
  imports: EmittedImport[]
}

/** Under its own name a .cts file would become CommonJS, and a .d.ts file nothing at all. */
const standInFor = (file: string): string => `module.${syntaxOf(file)}`

/** The tree that `transpile` would hand to `prepare`. */
export function parse(text: string, file: string): TS.SourceFile {
  const options = {
    languageVersion: OPTIONS.target,
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    // What `moduleDetection: Force` does. Only in a module is `await` an operator at the top level.
    setExternalModuleIndicator: (source: TS.SourceFile) => Object.assign(source, { externalModuleIndicator: true }),
  }
  return ts.createSourceFile(standInFor(file), text, options, true)
}

export function transpile(text: string, options: TranspileOptions): Transpiled & { syntaxErrors: Problem[] } {
  const { file, carriesFrames, keepsUnusedImports, prepare } = options
  let imports: EmittedImport[] = []
  const listImports: TS.TransformerFactory<TS.SourceFile> = () => (emitted) => {
    imports = emitted.statements.flatMap((statement) => importsOf(statement, file))
    return emitted
  }
  const {
    outputText,
    sourceMapText,
    diagnostics = [],
  } = ts.transpileModule(text, {
    fileName: standInFor(file),
    compilerOptions: { ...OPTIONS, verbatimModuleSyntax: keepsUnusedImports },
    reportDiagnostics: true,
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    transformers: {
      before: [prepare, dropTypeLists],
      after: [listImports, listPatternExports, ...(carriesFrames ? [markForwardingHooks, carryFrames] : [])],
    },
  })
  const { mappings }: { mappings: string } = JSON.parse(sourceMapText!)
  const syntaxErrors = diagnostics.map(({ file: source, start = 0, messageText }) => ({
    code: 'SYNTAX_ERROR' as const,
    message: ts.flattenDiagnosticMessageText(messageText, ' '),
    at: source ? placeAt(file, source, start) : { file },
  }))
  const code = escapeUnsafe(outputText.slice(0, outputText.lastIndexOf('//# sourceMappingURL=')))
  return { code, mappings, imports, syntaxErrors }
}

/** Fills in `import.meta`, which the engine leaves empty. */
export function withImportMeta(source: TS.SourceFile, path: string): TS.SourceFile {
  const { factory } = ts
  const fields = { url: pathToFileURL(path).href, dir: dirname(path), file: path }
  const assignments = Object.entries(fields).map(([name, value]) => {
    const meta = factory.createMetaProperty(ts.SyntaxKind.ImportKeyword, factory.createIdentifier('meta'))
    const field = factory.createPropertyAccessExpression(meta, name)
    return factory.createExpressionStatement(factory.createAssignment(field, factory.createStringLiteral(value)))
  })
  return factory.updateSourceFile(source, [...assignments, ...source.statements])
}

/** `import { type A } from './a'` must not touch its file, which TypeScript would keep for its side effects. */
function dropTypeLists(): TS.Transformer<TS.SourceFile> {
  const isTypeList = (statement: TS.Statement): boolean => {
    if (ts.isImportDeclaration(statement) && statement.importClause?.name) return false
    const list = listOf(statement)
    return list.length > 0 && list.every(isErased)
  }
  return (source) =>
    source.statements.some(isTypeList)
      ? ts.factory.updateSourceFile(
          source,
          source.statements.filter((statement) => !isTypeList(statement)),
        )
      : source
}

function listOf(statement: TS.Statement): readonly (TS.ImportSpecifier | TS.ExportSpecifier)[] {
  if (!ts.isImportDeclaration(statement) && !ts.isExportDeclaration(statement)) return []
  const list = ts.isImportDeclaration(statement) ? statement.importClause?.namedBindings : statement.exportClause
  return list && 'elements' in list ? list.elements : []
}

function importsOf(statement: TS.Statement, file: string): EmittedImport[] {
  if (!ts.isImportDeclaration(statement) && !ts.isExportDeclaration(statement)) return []
  const node = statement.moduleSpecifier
  if (!node || !ts.isStringLiteral(node)) return []
  const names = listOf(statement).map(({ propertyName, name }) => (propertyName ?? name).text)
  if (ts.isImportDeclaration(statement) && statement.importClause?.name) names.push('default')
  return [{ specifier: node.text, names, at: placeOf(file, ts.getParseTreeNode(node)) }]
}

/** Code reaches the engine as a C string in UTF-8, which holds neither a NUL nor half a surrogate pair. */
function escapeUnsafe(code: string): string {
  // oxlint-disable-next-line no-control-regex
  return code.replace(/\\\\|\\?([\0\p{Surrogate}])/gu, (match, unsafe: string | undefined) =>
    unsafe === undefined ? match : `\\u${unsafe.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}
