import type { BuiltModule } from '../modules/build.js'
import type { Footprint, SourceRules } from '../../runtime/base/module-graph.js'
import type { Problem } from '../modules/problem.js'
import { emptyFootprint } from './findings.js'
import { Links } from './links.js'
import { ON } from './registrations.js'
import { Tracker } from './tracker.js'

/**
 * The static check: follows `on` from `register` to each hook, and `$` and `next` from there. Whatever would take one
 * of them out of sight is a problem, so a footprint without problems is complete.
 */
export function scan(
  entry: BuiltModule,
  modules: ReadonlyMap<string, BuiltModule>,
  rules: SourceRules,
): { footprint: Footprint; problems: Problem[] } {
  const links = new Links(modules)
  const exported = links.exported(entry, 'register')
  if (!exported) {
    const message = 'There is no export named register. Write `export function register(on)`, in any kind of file.'
    return { footprint: emptyFootprint(), problems: [{ code: 'REGISTER_MISSING', message, at: { file: entry.key } }] }
  }

  const tracker = new Tracker(links, rules)
  const register = links.functionOf(exported)
  if (links.moduleOf(exported) !== entry) {
    tracker.refuse(
      exported,
      'REGISTER_REEXPORTED',
      `register must be declared in ${entry.key}, not re-exported from here.`,
    )
  }
  if (register) {
    tracker.registrars.add(register)
    tracker.followParameter(register, 0, ON)
    tracker.run()
  } else
    tracker.refuse(exported, 'REGISTER_NOT_FUNCTION', 'register must be a function declaration or a const function.')

  const problems = rules.staticCheck ? [...tracker.problems.values()].toSorted(byPlace) : []
  return { footprint: tracker.findings.footprint(), problems }
}

function byPlace({ at: a }: Problem, { at: b }: Problem): number {
  if (a?.file !== b?.file) return (a?.file ?? '') < (b?.file ?? '') ? -1 : 1
  return (a?.line ?? 0) - (b?.line ?? 0) || (a?.column ?? 0) - (b?.column ?? 0)
}
