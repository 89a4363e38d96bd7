import type TS from 'typescript'
import { accessOn, callOf, inner, outer } from '../modules/syntax.js'
import { ts } from '../modules/typescript.js'
import { recordCall } from './calls.js'
import type { Role, Tracker } from './tracker.js'

const SPELLING = 'Write $.noun.method(...) at each call.'
const PLUGIN_FIELDS = ['name', 'root']

/** A hook's first parameter. */
export const API: Role = {
  name: '$',
  use(node, tracker) {
    if (useMember(node, tracker) || useStateHelper(node, tracker) || tracker.followArgument(node, API)) return
    const message = ts.isCallExpression(outer(node).parent)
      ? '$ can be passed only to a function that is declared at the top of a file of the plugin, and without a spread.'
      : `$ is assigned, returned, spread or read. ${SPELLING}`
    tracker.refuse(node, 'API_ALIASED', message)
  },
}

/** What `next` gives a hook on `engine.create`: a `$` that can also be named, taken apart, spread and returned. */
export const BUILT_API: Role = {
  name: 'the value of next(e)',
  use(node, tracker) {
    if (useMember(node, tracker)) return
    const { parent } = outer(node)
    if (ts.isAwaitExpression(parent)) return BUILT_API.use(parent, tracker)
    if (ts.isVariableDeclaration(parent) && !ts.isArrayBindingPattern(parent.name))
      return bindBuilt(parent.name, tracker)
    const passesOn = [ts.isSpreadAssignment, ts.isReturnStatement, ts.isArrowFunction, ts.isExpressionStatement]
    if (passesOn.some((test) => test(parent)) || ts.isConditionalExpression(parent)) return
    tracker.refuse(
      node,
      'API_ALIASED',
      `At engine.create the value of next(e) is $, and cannot be passed on. ${SPELLING}`,
    )
  },
}

/**
 * A member that an `engine.create` hook takes out of `$` (`const { fs, ...rest } = built`) to keep it from other
 * plugins.
 */
const WITHHELD_NOUN: Role = {
  name: 'a noun',
  use(node, tracker) {
    tracker.refuse(
      node,
      'API_USED_AS_VALUE',
      `"${node.getText()}" is a noun taken out of $, and must stay unread. ${SPELLING}`,
    )
  },
}

function bindBuilt(name: TS.Identifier | TS.ObjectBindingPattern, tracker: Tracker): void {
  if (ts.isIdentifier(name)) return tracker.followName(name, BUILT_API)
  for (const element of name.elements) {
    if (ts.isIdentifier(element.name))
      tracker.followName(element.name, element.dotDotDotToken ? BUILT_API : WITHHELD_NOUN)
    else tracker.refuse(element, 'API_USED_AS_VALUE', `A noun of $ is taken apart. ${SPELLING}`)
  }
}

function isComputedOrOptional(node: TS.Node): boolean {
  const { parent } = outer(node)
  if (ts.isElementAccessExpression(parent)) return inner(parent.expression) === node
  return ts.isPropertyAccessExpression(parent) && parent.questionDotToken !== undefined
}

/** Judges `node.noun.method(...)` and its misspellings. Returns false if no member of `node` is read. */
function useMember(node: TS.Node, tracker: Tracker): boolean {
  const noun = accessOn(node)
  const member = noun && accessOn(noun)
  if (!member && isComputedOrOptional(noun ?? node)) {
    tracker.refuse(node, 'API_COMPUTED', `A member of $ is computed or optional. ${SPELLING}`)
    return true
  }
  if (!noun) return false
  const method = member ? `${noun.name.text}.${member.name.text}` : noun.name.text
  const call = member && callOf(member)
  if (noun.name.text === 'plugin') {
    const isField = member !== undefined && PLUGIN_FIELDS.includes(member.name.text)
    if (!isField) tracker.refuse(node, 'API_USED_AS_VALUE', '$.plugin is read only as $.plugin.name or $.plugin.root.')
  } else if (call) recordCall({ method, node, args: call.arguments }, tracker)
  else tracker.refuse(node, 'API_USED_AS_VALUE', `$.${method} is used as a value. ${SPELLING}`)
  return true
}

/** Records `read($, source)` and `update($, source, change, options)` as the calls that they make. */
function useStateHelper(node: TS.Node, tracker: Tracker): boolean {
  const call = outer(node).parent
  if (!ts.isCallExpression(call) || call.arguments[0] !== outer(node)) return false
  const helper = tracker.links.packageExportOf(call.expression)
  if (helper !== 'read' && helper !== 'update') return false
  const args = call.arguments.slice(1)
  recordCall({ method: 'state.get', node: call, args }, tracker)
  if (helper === 'update') recordCall({ method: 'state.set', node: call, args }, tracker)
  return true
}
