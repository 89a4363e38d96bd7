import { type MatchRules, missedField, type Registration } from '../../runtime/contract/matcher.js'
import { selects } from '../../runtime/contract/patterns.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { HookSummary } from '../../runtime/wire/session-messages.js'

interface Listener {
  plugin: string
  matcher: Registration['matcher']
}

/** The session's hooks as the host knows them. An event that none can match never leaves the host's thread. */
export class HookIndex {
  readonly #summary: HookSummary
  readonly #byEvent = new Map<string, Listener[]>()

  constructor(summary: HookSummary = []) {
    this.#summary = summary
  }

  registrationsOf(plugin: string): Registration[] {
    return this.#summary.find((entry) => entry.plugin === plugin)?.registrations ?? []
  }

  on(event: string): readonly Listener[] {
    let listeners = this.#byEvent.get(event)
    if (listeners) return listeners
    listeners = this.#summary.flatMap(({ plugin, tier, registrations }) =>
      registrations.filter(({ pattern }) => selects(pattern, event, tier)).map(({ matcher }) => ({ plugin, matcher })),
    )
    this.#byEvent.set(event, listeners)
    return listeners
  }

  mayMatch(event: string, input: Fields, rules: MatchRules): boolean {
    return this.on(event).some(({ plugin, matcher }) => missedField(matcher, event, input, plugin, rules) === undefined)
  }
}
