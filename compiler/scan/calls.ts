import type TS from 'typescript'
import type { StateReference } from '../../runtime/base/module-graph.js'
import { inner, propertyOf, stringOf } from '../modules/syntax.js'
import { ts } from '../modules/typescript.js'
import type { Registrable } from './findings.js'
import type { Tracker } from './tracker.js'

interface Call {
  method: string
  node: TS.Node
  /** The arguments as the method of `$` takes them. */
  args: readonly (TS.Node | undefined)[]
}

type Reader = (call: Call, tracker: Tracker) => void

/** The methods whose arguments are part of the footprint. */
const READERS = new Map<string, Reader>([
  ['env.get', variable('reads')],
  ['env.set', variable('writes')],
  ['state.get', state('reads')],
  ['state.set', state('writes')],
  ['http.fetch', host],
  ['ui.render', component],
  ['command.register', registered('command')],
  ['tool.register', registered('tool')],
  ['agent.register', registered('agent')],
])

export function recordCall(call: Call, tracker: Tracker): void {
  const first = valueOf(call.args[0], tracker)
  const literal = stringOf(first && ts.isArrayLiteralExpression(first) ? valueOf(first.elements[0], tracker) : first)
  tracker.findings.calls.push({
    method: call.method,
    ...(literal !== undefined && { literal }),
    ...tracker.lineOf(call.node),
  })
  READERS.get(call.method)?.(call, tracker)
}

/** The expression itself, or the value of the `const` that it names. */
function valueOf(node: TS.Node | undefined, { links }: Tracker): TS.Node | undefined {
  return node && (links.constantOf(node) ?? inner(node))
}

function variable(access: 'reads' | 'writes'): Reader {
  return ({ method, node, args }, tracker) => {
    const name = stringOf(args[0])
    if (name !== undefined) tracker.findings.env[access].push(name)
    else tracker.refuse(node, 'ENV_NOT_LITERAL', `$.${method} takes the variable's name as a string literal.`)
  }
}

function registered(kind: Registrable): Reader {
  return ({ method, args }, tracker) => {
    const name = stringOf(valueOf(propertyOf(valueOf(args[0], tracker), 'name'), tracker))
    tracker.findings.registers[name === undefined ? 'unread' : kind].push(name ?? method)
  }
}

function host({ method, args }: Call, tracker: Tracker): void {
  const value = valueOf(args[0], tracker)
  // The start of a template names the host only if the host ends in it.
  const url =
    value && ts.isTemplateExpression(value) ? /^\w+:\/\/[^/?#]+[/?#]/.exec(value.head.text)?.[0] : stringOf(value)
  const name = url !== undefined && URL.canParse(url) ? new URL(url).host : ''
  if (name === '') tracker.findings.hosts.unread.push(method)
  else tracker.findings.hosts.named.push(name)
}

function component({ node, args }: Call, tracker: Tracker): void {
  if (['plugin', 'component'].every((key) => stringOf(propertyOf(args[0], key)) !== undefined)) return
  tracker.refuse(node, 'COMPONENT_NOT_LITERAL', '$.ui.render takes plugin and component as string literals.')
}

function state(access: 'reads' | 'writes'): Reader {
  return ({ node, args }, tracker) => {
    const lasts = access === 'writes' ? propertyOf(args[2], 'lasts') : undefined
    if (lasts && stringOf(lasts) !== 'transcript') {
      tracker.refuse(lasts, 'STATE_NOT_LITERAL', 'lasts takes the string literal "transcript".')
    }
    const references = args[0] && referencesIn(args[0], tracker)
    if (!references) {
      const message =
        'A state reference needs plugin and key as string literals, at the call or in a const of this file.'
      return tracker.refuse(args[0] ?? node, 'STATE_NOT_LITERAL', message)
    }
    for (const reference of references) {
      tracker.findings.state[access].push(reference)
      if (lasts) tracker.findings.state.kept.push(reference)
    }
  }
}

/**
 * The keys of `$.state` behind a reference, an atom or a derived value. Nothing, if the source does not spell one out.
 */
function referencesIn(start: TS.Node, tracker: Tracker): StateReference[] | undefined {
  const references: StateReference[] = []
  const pending = new Set([inner(start)])
  for (const node of pending) {
    const plugin = stringOf(propertyOf(node, 'plugin'))
    const key = stringOf(propertyOf(node, 'key'))
    const isLiteral = plugin !== undefined && key !== undefined
    if (isLiteral) references.push({ plugin, key })
    else if (propertyOf(node, 'plugin') || propertyOf(node, 'key')) return undefined
    const sources = sourcesOf(node, tracker)
    if (!sources || (!isLiteral && sources.length === 0 && !ts.isArrayLiteralExpression(node))) return undefined
    for (const source of sources) pending.add(inner(source))
  }
  return references
}

/** What `node` takes further references from, if that can be followed. */
function sourcesOf(node: TS.Node, { links }: Tracker): readonly TS.Node[] | undefined {
  if (ts.isArrayLiteralExpression(node)) return node.elements
  if (ts.isCallExpression(node)) {
    const isHelper = ['atom', 'memberOf', 'derive'].includes(links.packageExportOf(node.expression) ?? '')
    return isHelper ? node.arguments.slice(0, 1) : undefined
  }
  if (ts.isObjectLiteralExpression(node)) {
    if (node.properties.some(({ name }) => name && ts.isComputedPropertyName(name))) return undefined
    return node.properties.filter(ts.isSpreadAssignment).map(({ expression }) => expression)
  }
  const value = links.constantOf(node)
  return value && [value]
}
