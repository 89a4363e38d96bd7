import type TS from 'typescript'
import { childrenOf, isFunction, isFunctionLiteral, walk } from './syntax.js'
import { ts } from './typescript.js'

/** The runtime's function that notes a hook as forwarding, and returns it. */
export const FORWARD = '__forward'

/** The last argument of a call that looks like `on('event', …, hook)`. Noting any other function does no harm. */
function hookOf(node: TS.Node): TS.ArrowFunction | TS.FunctionExpression | undefined {
  if (!ts.isCallExpression(node)) return undefined
  const [pattern, hook] = [node.arguments[0], node.arguments.at(-1)]
  if (!pattern || !hook || !ts.isStringLiteralLike(pattern) || !/[.*]/.test(pattern.text)) return undefined
  return isFunctionLiteral(hook) && !hook.asteriskToken ? hook : undefined
}

/** The callees of the calls whose result a function returns, with nothing left of it to run. */
function tailCalleesOf(body: TS.ConciseBody): Set<TS.Node> {
  const returned: TS.Node[] = ts.isBlock(body) ? [] : [body]
  walk(body, (node) => {
    if (ts.isReturnStatement(node) && node.expression) returned.push(node.expression)
    // Inside a `try`, or a loop that must close its iterator, more of the function runs after the call.
    const isOpaque = isFunction(node) || ts.isExpression(node) || ts.isTryStatement(node) || ts.isForOfStatement(node)
    return isOpaque ? [] : childrenOf(node)
  })
  const callees = new Set<TS.Node>()
  for (const value of returned) {
    if (ts.isParenthesizedExpression(value) || ts.isAwaitExpression(value)) returned.push(value.expression)
    else if (ts.isConditionalExpression(value)) returned.push(value.whenTrue, value.whenFalse)
    else if (ts.isCallExpression(value)) callees.add(value.expression)
  }
  return callees
}

/** Whether the name of the third parameter stands nowhere but in `return next(…)`, and nothing else leads to it. */
function onlyForwards(hook: TS.ArrowFunction | TS.FunctionExpression): boolean {
  const next = hook.parameters[2]?.name
  if (!next || !ts.isIdentifier(next) || hook.parameters.some(({ dotDotDotToken }) => dotDotDotToken)) return false
  const tails = tailCalleesOf(hook.body)
  const uses: TS.Node[] = []
  walk(hook, (node) => {
    if (ts.isIdentifier(node) && node !== next && (node.text === next.text || node.text === 'arguments'))
      uses.push(node)
    return childrenOf(node)
  })
  return uses.length > 0 && uses.every((use) => tails.has(use))
}

/**
 * Many hooks use `next` only in `return next(e)`. They never hold that result, so it need not enter their realm and
 * leave it again. Such a function is passed through `__forward`, and is not changed: the runtime hands it a cheaper
 * `next` when it calls it as a hook. docs/performance.md has the gain.
 */
export const markForwardingHooks: TS.TransformerFactory<TS.SourceFile> = (context) => {
  const { factory } = context
  function visit(node: TS.Node): TS.Node {
    const hook = hookOf(node)
    if (!hook || !onlyForwards(hook)) return ts.visitEachChild(node, visit, context)
    const marked = factory.createCallExpression(factory.createIdentifier(FORWARD), undefined, [hook])
    return ts.visitEachChild(node, (child) => (child === hook ? marked : child), context)
  }
  return (file) => ts.visitEachChild(file, visit, context)
}
