import type { ScannedHook } from '../../../runtime/base/module-graph.js'
import { covers, isWildcard } from '../../../runtime/contract/patterns.js'
import { EVENT_NAMES, isOpEvent, METHOD_NAMES } from '../../../runtime/contract/table.js'
import { ABILITIES, type Ability, type AbilityName, type Support } from './abilities.js'
import type { AgentTable } from './agent-table.js'

type HookPattern = Pick<ScannedHook, 'pattern' | 'matcher'>

export type SupportLevel = 'yes' | 'partly' | 'no'

/** How one hook or one call of a mod fares in an agent. */
export interface AgentFit {
  /** An event's pattern, or a method such as `$.ui.ask`. */
  name: string
  works: SupportLevel
  notes: string[]
}

/** What every session raises, whatever the agent. */
const ALWAYS_RAISED = ['session.start', 'session.end', 'classic.SessionEnd', 'plugin.register', 'engine.create']
/** The calls that need an agent's help and that no ability names. They get the answer of Claude Code without a screen. */
const UNSERVED = `
  agent.* audio.* config.* mcp.* vcs.* prompt.fill prompt.suggest prompt.read prompt.paint prompt.media
  session.compact session.load session.send session.identity session.authorize ui.copy ui.selection
  ui.place ui.view ui.notice`
  .trim()
  .split(/\s+/)

export function levelOf(support: Support): SupportLevel {
  return typeof support === 'string' ? support : 'no' in support ? 'no' : 'partly'
}

export function noteOf(support: Support): string | undefined {
  return typeof support === 'string' ? undefined : 'no' in support ? support.no : support.partly
}

export function fitOf(table: AgentTable, hooks: readonly HookPattern[], calls: readonly string[]): AgentFit[] {
  const fits = [...hooks.map((hook) => fitOfHook(table, hook)), ...calls.map((call) => fitOfCall(table, call))]
  return [...new Map(fits.map((fit) => [fit.name, fit])).values()]
}

function fitOfHook(table: AgentTable, { pattern, matcher }: HookPattern): AgentFit {
  const tools = (pattern.startsWith('tool.') && matcher?.tool) || []
  const name = tools.length > 0 ? `${pattern}{tool=${tools.join('|')}}` : pattern
  if (tools.length > 0 && tools.every((tool) => tool.startsWith('mcp__'))) return { name, works: 'yes', notes: [] }
  const lacking = tools.filter((tool) => !tool.startsWith('mcp__') && !table.claudeTools.includes(tool))
  const note = `Mods see no call of ${lacking.join(' or ')} in this agent.`
  if (lacking.length > 0 && lacking.length === tools.length) return { name, works: 'no', notes: [note] }
  const fit = fitOfAbilities(table, name, ({ events = [] }) => events.some((event) => covers(pattern, event)))
  if (fit) return lacking.length > 0 ? { name, works: 'partly', notes: [note, ...fit.notes] } : fit
  // The events of `$` come from other mods, and so do those that the table of events does not know.
  const comesFromMods = (event: string): boolean => isOpEvent(event) || METHOD_NAMES.includes(event)
  const raised = [...ALWAYS_RAISED, ...(table.alsoRaises ?? []), ...EVENT_NAMES.filter(comesFromMods)]
  const isKnown = isWildcard(pattern) || EVENT_NAMES.includes(pattern)
  if (!isKnown || raised.some((event) => covers(pattern, event))) return { name, works: 'yes', notes: [] }
  return { name, works: 'no', notes: ['This agent never raises it.'] }
}

function fitOfCall(table: AgentTable, method: string): AgentFit {
  const name = `$.${method}`
  const fit = fitOfAbilities(table, name, ({ calls = [] }) => calls.includes(method))
  if (fit) return fit
  const isServed = table.alsoServes?.includes(method) || !UNSERVED.some((pattern) => covers(pattern, method))
  return isServed ? { name, works: 'yes', notes: [] } : { name, works: 'no', notes: ['The agent has no part in it.'] }
}

function fitOfAbilities(
  table: AgentTable,
  name: string,
  isNeeded: (ability: Ability) => boolean,
): AgentFit | undefined {
  const needed = (Object.keys(ABILITIES) as AbilityName[]).filter((key) => isNeeded(ABILITIES[key]))
  const levels = new Set(needed.map((key) => levelOf(table.abilities[key])))
  const [level] = levels
  const notes = needed
    .filter((key) => table.abilities[key] !== 'yes')
    .map((key) => `${ABILITIES[key].title}: ${noteOf(table.abilities[key]) ?? 'Not possible.'}`)
  return level && { name, works: levels.size > 1 ? 'partly' : level, notes }
}
