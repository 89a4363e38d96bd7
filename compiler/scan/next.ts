import type TS from 'typescript'
import { accessOn, callOf, type FunctionNode, keyOf, outer, parametersOf, stringOf } from '../modules/syntax.js'
import { ts } from '../modules/typescript.js'
import { BUILT_API } from './api.js'
import type { Role, Tracker } from './tracker.js'

const SPELLING = 'Write next.to(e, "<tier>") on the hook\'s own next.'

/** Follows a hook's `next`. A mod may pass it around, as long as the scan can still find every `next.to`. */
const NEXT: Role = { name: 'next', use: useNext }

const BUILDING_NEXT: Role = {
  name: 'next',
  use(node, tracker) {
    const call = callOf(node)
    if (call) BUILT_API.use(call, tracker)
    else useNext(node, tracker)
  },
}

export function followNext(hook: FunctionNode, buildsApi: boolean, tracker: Tracker): void {
  const role = buildsApi ? BUILDING_NEXT : NEXT
  const parameter = parametersOf(hook)[2]
  if (!parameter || parameter.dotDotDotToken) tracker.followParameter(hook, 2, role)
  else if (ts.isIdentifier(parameter.name)) tracker.followName(parameter.name, role)
  else takeApart(parameter.name, tracker)
}

function takeApart(pattern: TS.BindingPattern, tracker: Tracker): void {
  for (const element of [...pattern.elements].filter(ts.isBindingElement)) {
    const key = keyOf(element.propertyName ?? element.name)
    if (element.dotDotDotToken || key === undefined || key === 'to') {
      tracker.refuse(element, 'NEXT_ALIASED', `next.to may be taken out of next here. ${SPELLING}`)
    }
  }
}

function useNext(node: TS.Node, tracker: Tracker): void {
  const value = outer(node)
  const { parent } = value
  if (ts.isPropertyAccessExpression(parent) && parent.name.text === 'to') return useSkip(node, tracker)
  if (ts.isElementAccessExpression(parent) && parent.expression === value) {
    if ((stringOf(parent.argumentExpression) ?? 'to') !== 'to') return
    return tracker.refuse(node, 'NEXT_ALIASED', `A member of next is computed. ${SPELLING}`)
  }
  if (ts.isVariableDeclaration(parent) && !ts.isIdentifier(parent.name)) return takeApart(parent.name, tracker)
  const isAssigned =
    ts.isBinaryExpression(parent) && parent.right === value && parent.operatorToken.kind === ts.SyntaxKind.EqualsToken
  if (isAssigned || ts.isVariableDeclaration(parent)) {
    tracker.refuse(node, 'NEXT_ALIASED', 'next is assigned to another name. Call it under its own.')
  }
}

function useSkip(node: TS.Node, tracker: Tracker): void {
  const member = accessOn(node)
  const call = member && callOf(member)
  if (!call) return tracker.refuse(node, 'NEXT_ALIASED', `next.to is used as a value. ${SPELLING}`)
  const tier = stringOf(call.arguments[1])
  if (tier === undefined) tracker.refuse(node, 'TIER_NOT_LITERAL', `The tier is not a string literal. ${SPELLING}`)
  else tracker.findings.skipsTo.push({ tier, ...tracker.lineOf(node) })
}
