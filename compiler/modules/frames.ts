import type TS from 'typescript'
import { FORWARD } from './forwards.js'
import { childrenOf, hasModifier, isFunction, walk } from './syntax.js'
import { ts } from './typescript.js'

const FRAME = '__frame'
const NOW = '__frameNow'
const RESUME = '__frameResume'
export const FRAME_NAMES: readonly string[] = [FRAME, NOW, RESUME, FORWARD]

const { factory } = ts

/** The part of `node` that runs at another time than the code around it. A computed key does not. */
function deferredPartOf(node: TS.Node): TS.Node | undefined {
  if (isFunction(node) || ts.isClassStaticBlockDeclaration(node)) return node.body
  return ts.isPropertyDeclaration(node) ? node.initializer : undefined
}

function isForAwait(node: TS.Node): node is TS.ForOfStatement {
  return ts.isForOfStatement(node) && node.awaitModifier !== undefined
}

function suspends(node: TS.Node): boolean {
  if (ts.isVariableDeclarationList(node)) return (node.flags & ts.NodeFlags.BlockScoped) === ts.NodeFlags.AwaitUsing
  return ts.isAwaitExpression(node) || ts.isYieldExpression(node) || isForAwait(node)
}

/** The first place at which a file or a function's body itself gives way to other code. */
export function firstSuspension(body: TS.Node): TS.Node | undefined {
  let found: TS.Node | undefined
  walk(body, (node) => {
    if (!found && suspends(node)) found = node
    const deferred = deferredPartOf(node)
    return found ? [] : childrenOf(node).filter((child) => child !== deferred)
  })
  return found
}

function resume(...value: TS.Expression[]): TS.Expression {
  return factory.createCallExpression(factory.createIdentifier(RESUME), [], [factory.createIdentifier(FRAME), ...value])
}

function capture(): TS.Statement {
  const now = factory.createCallExpression(factory.createIdentifier(NOW), [], [])
  const declaration = factory.createVariableDeclaration(FRAME, undefined, undefined, now)
  return factory.createVariableStatement(
    undefined,
    factory.createVariableDeclarationList([declaration], ts.NodeFlags.Const),
  )
}

function resuming(...statements: TS.Statement[]): TS.Block {
  return factory.createBlock([factory.createExpressionStatement(resume()), ...statements], true)
}

function capturing(body: TS.Node): TS.Block {
  if (ts.isBlock(body)) return factory.updateBlock(body, [capture(), ...body.statements])
  return factory.createBlock([capture(), factory.createReturnStatement(body as TS.Expression)], true)
}

function isLabelledForAwait(node: TS.Node): node is TS.Statement {
  while (ts.isLabeledStatement(node)) node = node.statement
  return isForAwait(node)
}

/**
 * QuickJS has no async context, yet each call on `$` must be traced to the hook that led to it. So a function notes
 * the current frame when it starts, and restores it at every point where it can wake.
 */
export const carryFrames: TS.TransformerFactory<TS.SourceFile> = (context) => {
  const children = <Node extends TS.Node>(node: Node, visit: (child: TS.Node) => TS.Node): Node =>
    ts.visitEachChild(node, visit, context)

  function around(node: TS.Node, visit: (child: TS.Node) => TS.Node): TS.Node {
    const deferred = deferredPartOf(node)
    if (!deferred) return children(node, visit)
    const wakes = hasModifier(node, ts.SyntaxKind.AsyncKeyword) && firstSuspension(deferred) !== undefined
    return children(node, (child) => {
      if (child !== deferred) return visit(child)
      return wakes ? capturing(framed(child)) : plain(child)
    })
  }

  function plain(node: TS.Node): TS.Node {
    return around(node, plain)
  }

  function framed(node: TS.Node): TS.Node {
    if (ts.isAwaitExpression(node) || ts.isYieldExpression(node)) return resume(children(node, framed))
    // Leaving the loop awaits the iterator, also on a jump to an outer label. The loop's own labels stay on it.
    if (isLabelledForAwait(node))
      return factory.createTryStatement(factory.createBlock([loop(node)]), undefined, resuming())
    if (ts.isCatchClause(node)) return resumingIn(node, node.block)
    if (ts.isTryStatement(node)) return resumingIn(node, node.finallyBlock)
    return around(node, framed)
  }

  function loop(node: TS.Statement): TS.Statement {
    if (isForAwait(node)) return resumingIn(node, node.statement)
    return children(node, (child) => (ts.isStatement(child) ? loop(child) : child))
  }

  function resumingIn<Node extends TS.Node>(node: Node, part: TS.Statement | undefined): Node {
    return children(node, (child) => (child === part ? resuming(framed(child) as TS.Statement) : framed(child)))
  }

  return (file) => {
    if (!firstSuspension(file)) return children(file, plain)
    const visited = children(file, framed)
    return factory.updateSourceFile(visited, [capture(), ...visited.statements])
  }
}
