import type TS from 'typescript'
import type { ErrorCode } from '../../runtime/base/codes/table.js'
import type { SourceRules } from '../../runtime/base/module-graph.js'
import type { Problem } from '../modules/problem.js'
import { type FunctionNode, outer, parametersOf, type Place, placeAt } from '../modules/syntax.js'
import { ts } from '../modules/typescript.js'
import { Findings } from './findings.js'
import type { Links } from './links.js'

/** A value whose every use the scan must be able to find: `on`, `$` or `next`. */
export interface Role {
  name: string
  /** Judges one expression that holds the value. */
  use(node: TS.Node, tracker: Tracker): void
}

/** `void $` is how authors quiet a linter about an unused parameter. The value goes nowhere. */
function isDiscarded(node: TS.Node): boolean {
  const { parent } = outer(node)
  return ts.isVoidExpression(parent) || ts.isExpressionStatement(parent)
}

/** Follows values from name to name. Each name is visited once for each role, however many paths lead to it. */
export class Tracker {
  readonly findings = new Findings()
  readonly links: Links
  readonly rules: SourceRules
  /** By code and place, since a function that serves two hooks is judged twice. */
  readonly problems = new Map<string, Problem>()
  /** The functions that were handed `on`, with `register` first. */
  readonly registrars = new Set<TS.Node>()
  /** The patterns that `register` registers unconditionally, so that a second hook on one is an error. */
  readonly takenPatterns = new Set<string>()
  readonly #followed = new Map<Role, Set<TS.Node>>()
  readonly #shadows = new Set<TS.Identifier>()
  readonly #pending: [TS.Node, Role][] = []

  constructor(links: Links, rules: SourceRules) {
    this.links = links
    this.rules = rules
  }

  /** Depth first, so that hooks are found in the order in which they register. */
  run(): void {
    for (let next = this.#pending.pop(); next; next = this.#pending.pop()) next[1].use(next[0], this)
    for (const shadow of this.#shadows) {
      // A hook that is registered inside another names its own `$` and `next`.
      if (ts.isParameter(shadow.parent) && [...this.#followed.values()].some((names) => names.has(shadow))) continue
      this.refuse(shadow, 'NAME_SHADOWED', `"${shadow.text}" is declared again (shadowed). Rename the inner one.`)
    }
  }

  placeOf(node: TS.Node): Place {
    const { key, source } = this.links.moduleOf(node)
    return placeAt(key, source, node.getStart())
  }

  lineOf(node: TS.Node): { file: string; line: number } {
    const { file, line } = this.placeOf(node)
    return { file, line }
  }

  refuse(node: TS.Node, code: ErrorCode, message: string): void {
    const at = this.placeOf(node)
    this.problems.set(JSON.stringify([code, at]), { code, message, at })
  }

  followName(name: TS.Identifier, role: Role): void {
    const followed = this.#followed.get(role) ?? new Set()
    if (followed.has(name)) return
    this.#followed.set(role, followed.add(name))
    const { references = [], shadows = [] } = this.links.bindingOf(name) ?? {}
    for (const shadow of shadows) this.#shadows.add(shadow)
    for (const reference of references.toReversed()) if (!isDiscarded(reference)) this.#pending.push([reference, role])
  }

  followParameter(fn: FunctionNode, index: number, role: Role): void {
    const read = this.links.moduleOf(fn).scopes.argumentReads.get(fn)
    if (read) this.refuse(read, 'ARGUMENTS_READ', `"arguments" holds ${role.name} here. Name the parameters instead.`)
    const parameters = parametersOf(fn)
    const parameter = parameters.slice(0, index).find(({ dotDotDotToken }) => dotDotDotToken) ?? parameters[index]
    if (!parameter) return
    if (ts.isIdentifier(parameter.name) && !parameter.dotDotDotToken && !parameter.initializer) {
      return this.followName(parameter.name, role)
    }
    const message = `The parameter that receives ${role.name} must be a plain name: no pattern, rest or default.`
    this.refuse(parameter, 'PARAMETER_NOT_PLAIN', message)
  }

  /** If `node` is an argument of a function that can be known, follows it there and returns that function. */
  followArgument(node: TS.Node, role: Role): FunctionNode | undefined {
    const argument = outer(node)
    const call = argument.parent
    if (!ts.isCallExpression(call) || call.arguments.some(ts.isSpreadElement)) return undefined
    const index = call.arguments.findIndex((one) => one === argument)
    const callee = index < 0 ? undefined : this.links.functionOf(call.expression)
    if (callee) this.followParameter(callee, index, role)
    return callee
  }
}
