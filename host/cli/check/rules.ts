import type { ModErrorData } from '../../../runtime/base/errors.js'
import type { Footprint, ScannedHook } from '../../../runtime/base/module-graph.js'
import { covers, selects } from '../../../runtime/contract/patterns.js'
import type { Profile } from '../../../runtime/contract/profiles.js'
import { EVENT_NAMES, eventRow, METHOD_NAMES } from '../../../runtime/contract/table.js'
import { didYouMean } from '../../base/suggest.js'
import type { Notice } from '../../base/reports.js'

interface Facts {
  plugin: string
  profile: Profile
  /** Whether one of the plugins may add nouns to `$`, whose names only running it would tell. */
  addsNouns: boolean
}

/** What fails the load of an installed mod although it compiles. */
export function certainFaults({ hooks, skipsTo }: Footprint, facts: Facts): ModErrorData[] {
  const { plugin } = facts
  return [
    ...skipsTo.map(({ tier, file, line }): ModErrorData => {
      const message = `next.to(e, "${tier}") is only for the prepend and append tiers. Call next(e).`
      return { code: 'TIER_NOT_ALLOWED', plugin, at: { file, line }, message }
    }),
    ...hooks.flatMap((hook) =>
      hookFault(hook, facts).map((fault) => ({ ...fault, plugin, at: { file: hook.file, line: hook.line } })),
    ),
  ]
}

function hookFault({ pattern, matcher }: ScannedHook, { profile, addsNouns }: Facts): ModErrorData[] {
  const events = profile.events ?? EVENT_NAMES
  const name = pattern.replace(/^!/, '')
  const isKnown = events.some((event) => covers(name, event))
  if (!isKnown && !addsNouns) {
    const message = `"${name}" is no event of this profile, and no plugin here adds it.${didYouMean(name, events)}`
    return [{ code: 'EVENT_UNKNOWN', message }]
  }
  // A matcher that is computed shows no `to`, and may still have the right one.
  if (pattern.startsWith('telemetry.') && (!matcher || matcher.to?.some((to) => to !== 'collector'))) {
    return [{ code: 'TELEMETRY_MATCHER', message: `A hook on ${pattern} needs the matcher { to: 'collector' }.` }]
  }
  return []
}

/** The calls on `$` that load, and throw when they are reached. */
export function missingMethods({ calls }: Footprint, { plugin, profile, addsNouns }: Facts): Notice[] {
  const methods = profile.methods ?? [...METHOD_NAMES, 'ui.resolve']
  const isOwnNoun = (method: string): boolean => methods.some((known) => known.split('.')[0] === method.split('.')[0])
  const missing = calls.filter(({ method }) => !methods.includes(method) && (!addsNouns || isOwnNoun(method)))
  return missing.map(({ method, file, line }) => {
    const message = `This profile has no $.${method}.${didYouMean(method, methods)}`
    return { code: 'METHOD_UNKNOWN', plugin, at: { file, line }, message }
  })
}

/** The hooks on events that can be refused, where a throw would let the event through. */
export function uncaughtGuards({ hooks }: Footprint, plugin: string): Notice[] {
  const gates = EVENT_NAMES.filter((event) => {
    const row = eventRow(event)
    return row?.refuse !== undefined && (!row.isOp || row.grant !== undefined)
  })
  const open = hooks.filter(
    ({ pattern, hasCatch }) => !hasCatch && gates.some((gate) => selects(pattern, gate, 'user')),
  )
  return open.map(({ pattern, file, line }) => {
    const message = `If this hook on ${pattern} fails, the event goes on. A guard needs .catch, or --fail-closed.`
    return { code: 'GUARD_WITHOUT_CATCH', plugin, at: { file, line }, message }
  })
}
