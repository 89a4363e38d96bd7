import type TS from 'typescript'
import type { CompiledModule } from '../../runtime/base/module-graph.js'
import { hasModifier, inner, isErased, stringOf } from './syntax.js'
import { ts } from './typescript.js'

/** An export of the module or package that `target` names. */
export interface ExportName {
  target: string
  name: string
}

export interface Exports {
  /** An identifier or expression of the module itself, or another module's export. */
  named: Map<string, TS.Node | ExportName>
  /** The targets of `export *`. */
  stars: string[]
}

export function targetOf(imports: CompiledModule['imports'], specifier: TS.Node | undefined): string | undefined {
  const text = stringOf(specifier)
  return text !== undefined && Object.hasOwn(imports, text) ? imports[text] : undefined
}

export function exportsOf(source: TS.SourceFile, imports: CompiledModule['imports']): Exports {
  const exports: Exports = { named: new Map(), stars: [] }
  for (const statement of source.statements.filter((node) => !isErased(node))) {
    if (ts.isExportDeclaration(statement)) addList(exports, statement, targetOf(imports, statement.moduleSpecifier))
    else if (ts.isExportAssignment(statement)) exports.named.set('default', inner(statement.expression))
    else if (hasModifier(statement, ts.SyntaxKind.DefaultKeyword)) exports.named.set('default', statement)
    else if (hasModifier(statement, ts.SyntaxKind.ExportKeyword)) {
      for (const name of namesDeclaredBy(statement)) exports.named.set(name.text, name)
    }
  }
  return exports
}

/** QuickJS does not export the names of a nested pattern, so the names of every pattern are exported in a list. */
export function listPatternExports(): TS.Transformer<TS.SourceFile> {
  const { factory } = ts
  function split(statement: TS.Statement): TS.Statement[] {
    if (!ts.isVariableStatement(statement) || !hasModifier(statement, ts.SyntaxKind.ExportKeyword)) return [statement]
    if (statement.declarationList.declarations.every(({ name }) => ts.isIdentifier(name))) return [statement]
    const names = namesDeclaredBy(statement).map(({ text }) => factory.createExportSpecifier(false, undefined, text))
    return [
      factory.updateVariableStatement(statement, undefined, statement.declarationList),
      factory.createExportDeclaration(undefined, false, factory.createNamedExports(names)),
    ]
  }
  return (source) => factory.updateSourceFile(source, source.statements.flatMap(split))
}

function addList({ named, stars }: Exports, { exportClause }: TS.ExportDeclaration, target: string | undefined): void {
  if (!exportClause) return void (target !== undefined && stars.push(target))
  if (ts.isNamespaceExport(exportClause)) return void named.set(exportClause.name.text, exportClause)
  for (const { name, propertyName = name, isTypeOnly } of exportClause.elements) {
    if (!isTypeOnly) named.set(name.text, target === undefined ? propertyName : { target, name: propertyName.text })
  }
}

function namesDeclaredBy(node: TS.Node & { name?: TS.Node }): TS.Identifier[] {
  if (ts.isIdentifier(node)) return [node]
  if (ts.isVariableStatement(node)) return node.declarationList.declarations.flatMap(namesDeclaredBy)
  if (ts.isObjectBindingPattern(node) || ts.isArrayBindingPattern(node))
    return [...node.elements].flatMap(namesDeclaredBy)
  return node.name ? namesDeclaredBy(node.name) : []
}
