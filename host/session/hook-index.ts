import { type MatchRules, missedField, type Registration } from '../../runtime/contract/matcher.js'
import { selects } from '../../runtime/contract/patterns.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { HookSummary } from '../../runtime/wire/session-messages.js'

/** A guard on `tool.call` counts whatever its matcher, which may fit only after a rewrite. */
const OUTPUT_STAGES = ['tool.call', 'tool.run', 'classic.PostToolUse', 'classic.PostToolUseFailure']

interface Listener {
  plugin: string
  isGuard: boolean
  matcher: Registration['matcher']
}

/** The session's hooks as the host knows them. An event that none can match never leaves the host's thread. */
export class HookIndex {
  readonly guards: readonly string[]
  readonly hasGuards: boolean
  readonly #summary: HookSummary
  readonly #byEvent = new Map<string, Listener[]>()

  constructor(summary: HookSummary = []) {
    this.#summary = summary
    this.guards = summary.filter(({ isGuard }) => isGuard).map(({ plugin }) => plugin)
    this.hasGuards = this.guards.length > 0
  }

  registrationsOf(plugin: string): Registration[] {
    return this.#summary.find((entry) => entry.plugin === plugin)?.registrations ?? []
  }

  on(event: string): readonly Listener[] {
    let listeners = this.#byEvent.get(event)
    if (listeners) return listeners
    listeners = this.#summary.flatMap(({ plugin, tier, isGuard, registrations }) =>
      registrations
        .filter(({ pattern }) => selects(pattern, event, tier))
        .map(({ matcher }) => ({ plugin, isGuard, matcher })),
    )
    this.#byEvent.set(event, listeners)
    return listeners
  }

  guardOn(event: string): string | undefined {
    return this.on(event).find(({ isGuard }) => isGuard)?.plugin
  }

  needsWorker(event: string, input: Fields, rules: MatchRules): boolean {
    // The worker learns from the call which stages belong together, and so who has heard the output before a guard.
    if (event === 'tool.call' && this.hasGuards && OUTPUT_STAGES.some((stage) => this.guardOn(stage))) return true
    return this.on(event).some(({ plugin, matcher }) => missedField(matcher, event, input, plugin, rules) === undefined)
  }
}
