import type TS from 'typescript'
import { childrenOf, isFunction, walk } from './syntax.js'
import { ts } from './typescript.js'

export const FORWARD = '__forward'

const { factory } = ts

type HookLiteral = TS.ArrowFunction | TS.FunctionExpression

/** The hook of `on('event', …, hook)`, where it is written in place with its three parameters. */
function hookOf(node: TS.Node): HookLiteral | undefined {
  if (!ts.isCallExpression(node) || !ts.isIdentifier(node.expression)) return undefined
  const [pattern, hook] = [node.arguments[0], node.arguments.at(-1)]
  if (!pattern || !hook || !ts.isStringLiteralLike(pattern) || !/[.*]/.test(pattern.text)) return undefined
  if (!(ts.isArrowFunction(hook) || ts.isFunctionExpression(hook)) || hook.asteriskToken) return undefined
  const isPlain = ({ initializer, dotDotDotToken }: TS.ParameterDeclaration): boolean => !initializer && !dotDotDotToken
  return hook.parameters.length === 3 && hook.parameters.every(isPlain) ? hook : undefined
}

/** Whether the hook only calls `next` and reads its members, and lets no closure keep it. */
function staysInHook(next: string, { body }: HookLiteral): boolean {
  const isNext = (node: TS.Node): boolean => ts.isIdentifier(node) && node.text === next
  const isMentionedIn = (root: TS.Node, allowsUse: boolean): boolean => {
    let isFound = false
    walk(root, (node) => {
      const isDeferred = allowsUse && (isFunction(node) || ts.isClassLike(node))
      isFound ||= isNext(node) || (isDeferred && isMentionedIn(node, false))
      if (isFound || isDeferred) return []
      if (ts.isPropertyAccessExpression(node)) return allowsUse && isNext(node.expression) ? [] : [node.expression]
      return allowsUse && ts.isCallExpression(node) && isNext(node.expression) ? [...node.arguments] : childrenOf(node)
    })
    return isFound
  }
  return !isMentionedIn(body, true)
}

/**
 * Most hooks end in `return next(e)`. Their code provably never holds that result, so it need not enter their realm
 * at all. Such a hook gets a fourth parameter, through which the runtime can offer it the short way.
 */
export const forwardTailCalls: TS.TransformerFactory<TS.SourceFile> = (context) => {
  function rewrite(hook: HookLiteral, next: string): HookLiteral {
    let isRewritten = false

    function tail(node: TS.Node): TS.Node {
      if (ts.isParenthesizedExpression(node) || ts.isAwaitExpression(node))
        return ts.visitEachChild(node, tail, context)
      if (ts.isConditionalExpression(node))
        return ts.visitEachChild(node, (child) => (child === node.condition ? child : tail(child)), context)
      if (!ts.isCallExpression(node) || !ts.isIdentifier(node.expression) || node.expression.text !== next) return node
      isRewritten = true
      const callee = factory.createBinaryExpression(
        factory.createIdentifier(FORWARD),
        ts.SyntaxKind.QuestionQuestionToken,
        node.expression,
      )
      return factory.updateCallExpression(node, callee, undefined, node.arguments)
    }

    // Inside a `try`, or a loop that must close its iterator, more of the hook runs after the call.
    function statement(node: TS.Node): TS.Node {
      if (ts.isReturnStatement(node)) return ts.visitEachChild(node, tail, context)
      const isOpaque =
        isFunction(node) ||
        ts.isClassLike(node) ||
        ts.isExpression(node) ||
        ts.isTryStatement(node) ||
        ts.isForOfStatement(node)
      return isOpaque ? node : ts.visitEachChild(node, statement, context)
    }

    const body = (ts.isBlock(hook.body) ? statement(hook.body) : tail(hook.body)) as TS.Block
    if (!isRewritten) return hook
    const parameters = [...hook.parameters, factory.createParameterDeclaration(undefined, undefined, FORWARD)]
    return ts.isArrowFunction(hook)
      ? factory.updateArrowFunction(
          hook,
          hook.modifiers,
          undefined,
          parameters,
          undefined,
          hook.equalsGreaterThanToken,
          body,
        )
      : factory.updateFunctionExpression(
          hook,
          hook.modifiers,
          undefined,
          hook.name,
          undefined,
          parameters,
          undefined,
          body,
        )
  }

  function visit(node: TS.Node): TS.Node {
    const hook = hookOf(node)
    const next = hook?.parameters[2]!.name
    if (!hook || !next || !ts.isIdentifier(next) || !staysInHook(next.text, hook))
      return ts.visitEachChild(node, visit, context)
    return ts.visitEachChild(node, (child) => (child === hook ? rewrite(hook, next.text) : child), context)
  }

  return (file) => ts.visitEachChild(file, visit, context)
}
