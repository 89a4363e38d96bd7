import { closest } from 'fastest-levenshtein'
import type TS from 'typescript'
import type { ScannedHook } from '../../runtime/base/module-graph.js'
import { accessOn, callOf, hasModifier, inner, isFunction, keyOf, outer, stringOf } from '../modules/syntax.js'
import { ts } from '../modules/typescript.js'
import { API } from './api.js'
import { followNext } from './next.js'
import type { Role, Tracker } from './tracker.js'

const BUILDS_API = 'engine.create'
const PATTERN = /^(?:\*|!?(?<noun>[^\s.*!]+)\.(?:\*|[^\s.*!]+))$/

/** The first parameter of `register`. */
export const ON: Role = {
  name: 'on',
  use(node, tracker) {
    const call = callOf(node)
    if (call) return useRegistration(call, tracker)
    const callee = tracker.followArgument(node, ON)
    if (callee) return void tracker.registrars.add(callee)
    const message =
      'on can only be called, or passed to a function that is declared at the top of a file of the plugin.'
    tracker.refuse(node, 'ON_ALIASED', message)
  },
}

function useRegistration(call: TS.CallExpression, tracker: Tracker): void {
  const [name, ...rest] = call.arguments
  const pattern = stringOf(name)
  const hook = rest.at(-1)
  const matcher = rest.length > 1 ? rest[0] : undefined
  const member = accessOn(call)
  const caught = member?.name.text === 'catch' ? callOf(member) : undefined

  if (pattern === undefined)
    tracker.refuse(name ?? call, 'EVENT_NOT_LITERAL', 'The event name is not a string literal.')
  else {
    checkPattern(pattern, call, tracker)
    checkRepeat(pattern, matcher !== undefined, caught ?? call, tracker)
    const fields = matcher && matcherOf(matcher, tracker)
    const hasCatch = caught !== undefined
    tracker.findings.hooks.push({ pattern, ...(fields && { matcher: fields }), hasCatch, ...tracker.lineOf(call) })
  }
  if (isKept(caught ?? call, tracker)) {
    const message = 'The value of on(...) is kept, passed or returned. It takes one .catch(handler), right at the call.'
    tracker.refuse(call, 'REGISTRATION_KEPT', message)
  }
  if (caught && pattern === BUILDS_API)
    tracker.refuse(call, 'CATCH_REFUSED', `A hook on ${BUILDS_API} takes no .catch.`)
  if (caught) useHook(caught.arguments[0] ?? caught, pattern, tracker)
  useHook(hook ?? call, pattern, tracker)
}

function isSingleEvent(pattern: string): boolean {
  return !/[*!]/.test(pattern)
}

/** A noun that the profile lacks may come from another plugin, which only the loader knows. */
function checkPattern(pattern: string, call: TS.Node, tracker: Tracker): void {
  const name = pattern.replace(/^!/, '')
  if (tracker.rules.events.includes(name)) return
  const match = PATTERN.exec(pattern)
  if (!match) {
    const message = `"${pattern}" is not an event. Write "noun.event", "noun.*", one of those after "!", or "*".`
    return tracker.refuse(call, 'PATTERN_INVALID', message)
  }
  const noun = match.groups?.noun
  const siblings = name.endsWith('*') ? [] : tracker.rules.events.filter((event) => event.startsWith(`${noun}.`))
  if (siblings.length > 0) {
    tracker.refuse(call, 'EVENT_UNKNOWN', `"${name}" is not an event. Did you mean "${closest(name, siblings)}"?`)
  }
}

/** Only for statements of `register` itself. Whether any other call is reached shows when it runs. */
function checkRepeat(pattern: string, hasMatcher: boolean, registration: TS.Node, tracker: Tracker): void {
  const statement = outer(registration).parent
  const [register] = tracker.registrars
  if (!ts.isExpressionStatement(statement) || statement.parent.parent !== register) return
  if (hasMatcher && isSingleEvent(pattern)) return
  if (tracker.takenPatterns.has(pattern)) {
    const how = isSingleEvent(pattern) ? 'twice without a matcher' : 'twice'
    tracker.refuse(registration, 'HOOK_DUPLICATE', `"${pattern}" is registered ${how}. Join the two hooks.`)
  }
  tracker.takenPatterns.add(pattern)
}

function isKept(registration: TS.Node, { registrars }: Tracker): boolean {
  const passesValueOn = (node: TS.Node): boolean =>
    ts.isAwaitExpression(node) ||
    ts.isConditionalExpression(node) ||
    (ts.isBinaryExpression(node) && ['&&', '||', '??', ','].includes(node.operatorToken.getText()))
  let { parent } = outer(registration)
  while (passesValueOn(parent)) parent = outer(parent).parent
  if (ts.isExpressionStatement(parent) || ts.isVoidExpression(parent)) return false
  const isReturned = ts.isReturnStatement(parent) || ts.isArrowFunction(parent)
  return !isReturned || !registrars.has(ts.findAncestor(parent, isFunction) ?? parent)
}

function useHook(node: TS.Node, pattern: string | undefined, tracker: Tracker): void {
  const hook = tracker.links.functionOf(node)
  if (!hook) {
    const message = 'A hook must be a function literal, or name a function at the top of a file of the plugin.'
    return tracker.refuse(node, 'HOOK_NOT_FUNCTION', message)
  }
  followNext(hook, pattern === BUILDS_API, tracker)
  tracker.followParameter(hook, 0, API)
  if (pattern === undefined) return

  const { events, streamingEvents } = tracker.rules
  const isGenerator = hook.asteriskToken !== undefined
  if (streamingEvents.includes(pattern)) {
    if (isGenerator && hasModifier(hook, ts.SyntaxKind.AsyncKeyword)) return
    tracker.refuse(
      node,
      'HOOK_WRONG_KIND',
      `"${pattern}" streams, so this must be an async generator (async function*).`,
    )
  } else if (isGenerator && (events.includes(pattern) || !isSingleEvent(pattern))) {
    tracker.refuse(node, 'HOOK_WRONG_KIND', `"${pattern}" does not stream, so this cannot be a generator.`)
  }
}

function matcherOf(node: TS.Node, { links }: Tracker): ScannedHook['matcher'] {
  const object = links.constantOf(node) ?? inner(node)
  const properties = ts.isObjectLiteralExpression(object) ? object.properties.filter(ts.isPropertyAssignment) : []
  const fields = properties.flatMap(({ name, initializer }) => {
    const value = links.constantOf(initializer) ?? inner(initializer)
    const items = (ts.isArrayLiteralExpression(value) ? [...value.elements] : [value]).map(stringOf)
    const key = keyOf(name)
    return key !== undefined && items.every((item) => item !== undefined) ? [[key, items] as const] : []
  })
  return Object.fromEntries(fields)
}
