import type TS from 'typescript'
import type { Scopes } from './scopes.js'
import { isErased } from './syntax.js'
import { ts } from './typescript.js'

/** Defined in runtime/guest/globals/error-stack.ts. */
export const WITH_STACK = '__withStack'

const { factory } = ts

/**
 * Rewrites the two things that mods rely on in Claude Code and that no global can give them in QuickJS:
 * `process.env.NODE_ENV` is a constant, and an error's `stack` starts with its name and message. The engine writes
 * `stack` without them and offers no hook, so each read of `x.stack` becomes `__withStack(x).stack`.
 */
export function withClaudeHabits(
  source: TS.SourceFile,
  scopes: Scopes,
  context: TS.TransformationContext,
): TS.SourceFile {
  if (!/\b(stack|NODE_ENV)\b/.test(source.text)) return source

  function isNodeEnv(node: TS.Node): boolean {
    if (!isMember(node, 'NODE_ENV') || !isMember(node.expression, 'env')) return false
    const owner = node.expression.expression
    const isWritten = ts.isBinaryExpression(node.parent) && node.parent.left === node && isAssignment(node.parent)
    return ts.isIdentifier(owner) && owner.text === 'process' && !scopes.bindingOf(owner) && !isWritten
  }

  function visit(node: TS.Node): TS.Node {
    if (isErased(node)) return node
    if (isNodeEnv(node)) return factory.createStringLiteral('development')
    const owner = ownerOfStack(node)
    return ts.visitEachChild(node, (child) => (child === owner ? withStack(owner) : visit(child)), context)
  }

  const withStack = (owner: TS.Expression): TS.Expression =>
    factory.createCallExpression(
      factory.createIdentifier(WITH_STACK),
      [],
      [ts.visitNode(owner, visit, ts.isExpression)],
    )

  return ts.visitEachChild(source, visit, context)
}

function isAssignment({ operatorToken: { kind } }: TS.BinaryExpression): boolean {
  return kind >= ts.SyntaxKind.FirstAssignment && kind <= ts.SyntaxKind.LastAssignment
}

function isMember(node: TS.Node, name: string): node is TS.AccessExpression {
  if (ts.isPropertyAccessExpression(node)) return node.name.text === name
  return ts.isElementAccessExpression(node) && isText(node.argumentExpression, name)
}

function isText(node: TS.Node, text: string): boolean {
  return ts.isStringLiteralLike(node) && node.text === text
}

/** The expression whose `stack` this node reads, where a call can be put around it. */
function ownerOfStack(node: TS.Node): TS.Expression | undefined {
  if (ts.isVariableDeclaration(node) && ts.isObjectBindingPattern(node.name)) {
    const keys = node.name.elements.map(({ propertyName, name }) => propertyName ?? name)
    return keys.some((key) => ts.isIdentifier(key) && key.text === 'stack') ? node.initializer : undefined
  }
  if (!isMember(node, 'stack') || node.expression.kind === ts.SyntaxKind.SuperKeyword) return undefined
  // In `a?.b.stack`, a call around `a?.b` would end the chain. A JSX tag must stay a name.
  const endsChain = ts.isOptionalChain(node) && !node.questionDotToken
  return endsChain || isInJsxTag(node) ? undefined : node.expression
}

function isInJsxTag({ parent }: TS.Node): boolean {
  if (ts.isPropertyAccessExpression(parent)) return isInJsxTag(parent)
  return ts.isJsxOpeningLikeElement(parent) || ts.isJsxClosingElement(parent)
}
