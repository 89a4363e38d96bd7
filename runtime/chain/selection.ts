import { missedField } from '../contract/matcher.js'
import { selects } from '../contract/patterns.js'
import type { Fields } from '../contract/rows/row.js'
import type { RaisedEvent, IndexedRegistration, Link } from './link.js'

/** Which of a plugin's hooks are left out of one dispatch, by the index of their registration. */
export interface Selection {
  skipped?: number[]
  /** Running hooks that the event came back to through other code. Their handlers are asked in their place. */
  reentered?: number[]
}

const EVERY_HOOK: Selection = {}

/** Returns why no hook of the plugin can run, or else which ones may not. */
export function select(
  dispatch: RaisedEvent,
  link: Link,
  hooks: readonly IndexedRegistration[],
  input: Fields,
): Selection | string {
  const selection =
    dispatch.cause || dispatch.stageOf || dispatch.audience ? leftOut(dispatch, link, hooks) : EVERY_HOOK
  let reason = dispatch.audience ? 'its matcher does not name this site' : 'its hook raised this event'
  for (const { index, matcher } of hooks) {
    if (selection.skipped?.includes(index)) continue
    const missed = missedField(matcher, dispatch.event, input, link.name, dispatch)
    if (missed === undefined) return selection
    reason = missed
  }
  return reason
}

function leftOut(
  { cause, stageOf, setting, audience }: RaisedEvent,
  link: Link,
  hooks: readonly IndexedRegistration[],
): Selection {
  const skipped = audience ? hooks.filter((hook) => !audience(hook)).map(({ index }) => index) : []
  const reentered: number[] = []
  for (let above = cause; above; above = above.dispatch?.cause) {
    // A hook that has ended misses only what its own work raises.
    if (above !== cause && !above.dispatch) break
    const index = above.link === link ? above.hook : -1
    const hook = index < 0 ? undefined : hooks.find((candidate) => candidate.index === index)
    if (!hook || skipped.includes(index)) continue
    if (above !== cause && hook.hasCatch) reentered.push(index)
    else skipped.push(index)
  }
  if (stageOf && !setting.profile.hearsOwnStages && !link.failClosed) {
    const isHandling = ({ pattern, matcher }: IndexedRegistration): boolean =>
      selects(pattern, stageOf.event, link.tier) &&
      missedField(matcher, stageOf.event, stageOf.input, link.name, setting.profile) === undefined
    skipped.push(...hooks.filter(isHandling).map(({ index }) => index))
  }
  if (reentered.length > 0) return { skipped, reentered }
  return skipped.length > 0 ? { skipped } : EVERY_HOOK
}
