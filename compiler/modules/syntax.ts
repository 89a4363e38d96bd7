import type TS from 'typescript'
import { ts } from './typescript.js'

export type FunctionNode = TS.FunctionLikeDeclaration

export interface Place {
  file: string
  line: number
  column: number
}

export function placeAt(file: string, source: TS.SourceFile, position: number): Place {
  const { line, character } = source.getLineAndCharacterOfPosition(position)
  return { file, line: line + 1, column: character + 1 }
}

/** Where a node starts, or for none just the file. */
export function placeOf(file: string, node: TS.Node | undefined): Place | { file: string } {
  return node ? placeAt(file, node.getSourceFile(), node.getStart()) : { file }
}

export function childrenOf(node: TS.Node): TS.Node[] {
  const children: TS.Node[] = []
  ts.forEachChild(node, (child) => void children.push(child))
  return children
}

/** Visits in source order, without recursion. `visit` returns the nodes to go on with. */
export function walk(root: TS.Node, visit: (node: TS.Node) => readonly TS.Node[]): void {
  const pending = [root]
  for (let node = pending.pop(); node; node = pending.pop()) {
    for (const child of visit(node).toReversed()) pending.push(child)
  }
}

export function hasModifier(node: TS.Node, kind: TS.SyntaxKind): boolean {
  return ts.canHaveModifiers(node) && ts.getModifiers(node)?.some((modifier) => modifier.kind === kind) === true
}

export function isFunction(node: TS.Node): node is FunctionNode {
  return ts.isFunctionLike(node) && 'body' in node && node.body !== undefined
}

export function isFunctionLiteral(node: TS.Node): node is TS.ArrowFunction | TS.FunctionExpression {
  return ts.isArrowFunction(node) || ts.isFunctionExpression(node)
}

/** Whether nothing of the node is left once types are stripped. */
export function isErased(node: TS.Node): boolean {
  if (ts.isHeritageClause(node)) return node.token === ts.SyntaxKind.ImplementsKeyword
  if (ts.isExpressionWithTypeArguments(node)) return false
  if (ts.isImportDeclaration(node)) return node.importClause?.phaseModifier === ts.SyntaxKind.TypeKeyword
  return (
    ts.isTypeNode(node) ||
    ts.isTypeParameterDeclaration(node) ||
    ts.isInterfaceDeclaration(node) ||
    ts.isTypeAliasDeclaration(node) ||
    ('isTypeOnly' in node && node.isTypeOnly === true) ||
    (ts.isFunctionLike(node) && !isFunction(node)) ||
    hasModifier(node, ts.SyntaxKind.DeclareKeyword)
  )
}

function isWrapper(node: TS.Node): node is TS.Node & { expression: TS.Expression } {
  return (
    ts.isParenthesizedExpression(node) ||
    ts.isAssertionExpression(node) ||
    ts.isSatisfiesExpression(node) ||
    ts.isNonNullExpression(node) ||
    ts.isExpressionWithTypeArguments(node)
  )
}

/** The expression inside any parentheses and type assertions. */
export function inner(node: TS.Node): TS.Node {
  while (isWrapper(node)) node = node.expression
  return node
}

/** The expression with the parentheses and type assertions around it. */
export function outer(node: TS.Node): TS.Node {
  while (isWrapper(node.parent)) node = node.parent
  return node
}

export function stringOf(node: TS.Node | undefined): string | undefined {
  const value = node && inner(node)
  return value && ts.isStringLiteralLike(value) ? value.text : undefined
}

export function keyOf(name: TS.Node | undefined): string | undefined {
  return name && (ts.isIdentifier(name) || ts.isStringLiteralLike(name)) ? name.text : undefined
}

/** What an object literal writes for `key`. */
export function propertyOf(object: TS.Node | undefined, key: string): TS.Node | undefined {
  const literal = object && inner(object)
  if (!literal || !ts.isObjectLiteralExpression(literal)) return undefined
  const property = literal.properties.findLast(({ name }) => keyOf(name) === key)
  return property && (ts.isPropertyAssignment(property) ? property.initializer : property.name)
}

/** The `node.name` that `node` is the object of. */
export function accessOn(node: TS.Node): TS.PropertyAccessExpression | undefined {
  const { parent } = outer(node)
  return ts.isPropertyAccessExpression(parent) && !parent.questionDotToken ? parent : undefined
}

/** The `node(...)` that `node` is the callee of. */
export function callOf(node: TS.Node): TS.CallExpression | undefined {
  const callee = outer(node)
  const { parent } = callee
  return ts.isCallExpression(parent) && parent.expression === callee && !parent.questionDotToken ? parent : undefined
}

/** The parameters that are left once types are stripped. */
export function parametersOf(fn: FunctionNode): TS.ParameterDeclaration[] {
  return fn.parameters.filter(({ name }) => keyOf(name) !== 'this')
}
