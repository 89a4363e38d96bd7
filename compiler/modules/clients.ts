import type TS from 'typescript'
import { inner, keyOf, propertyOf } from './syntax.js'
import { ts } from './typescript.js'

function isNamed(node: TS.Node | undefined, name: string): boolean {
  const value = node && inner(node)
  return value !== undefined && keyOf(ts.isPropertyAccessExpression(value) ? value.name : value) === name
}

/** For a Client element, in JSX or as a call: what it writes as `module`, or the element if it writes nothing. */
export function clientModuleOf(node: TS.Node): TS.Node | undefined {
  if (ts.isJsxOpeningLikeElement(node) && isNamed(node.tagName, 'Client')) {
    const attribute = node.attributes.properties.findLast(({ name }) => keyOf(name) === 'module')
    const value = attribute && ts.isJsxAttribute(attribute) ? attribute.initializer : undefined
    return inner((value && ts.isJsxExpression(value) ? value.expression : value) ?? node)
  }
  if (!ts.isCallExpression(node)) return undefined
  const [first, second] = node.arguments
  if (isNamed(node.expression, 'Client')) return inner(propertyOf(first, 'module') ?? node)
  if (isNamed(node.expression, 'h') && isNamed(first, 'Client')) return inner(propertyOf(second, 'module') ?? node)
  return undefined
}

/** Writes each module's key in place of the literal that names it. */
export function withClientKeys(
  file: TS.SourceFile,
  keys: ReadonlyMap<TS.Node, string>,
  context: TS.TransformationContext,
): TS.SourceFile {
  function visit(node: TS.Node): TS.Node {
    const key = keys.get(node)
    if (key === undefined) return ts.visitEachChild(node, visit, context)
    const literal = ts.factory.createStringLiteral(key)
    // JSX would read "&amp;" in a bare attribute as an entity.
    return ts.isJsxAttribute(node.parent) ? ts.factory.createJsxExpression(undefined, literal) : literal
  }
  return keys.size === 0 ? file : ts.visitEachChild(file, visit, context)
}
