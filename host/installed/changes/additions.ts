import { randomUUID } from 'node:crypto'
import { selects } from '../../../runtime/contract/patterns.js'
import { eventRow } from '../../../runtime/contract/table.js'
import { excessGrant, GRANT_FLAGS, type Grants, mergeGrants } from '../../effects/grants.js'
import type { LockedMod } from '../lock.js'
import { addressOf } from '../sources/place.js'

type Hook = LockedMod['hooks'][number]

/** What a new version asks for beyond what was approved for the old one. */
export interface Additions {
  formerOrigin?: string
  formerName?: string
  hooks: Hook[]
  grants: Grants
  computedGrants: string[]
  /** New classic events; or all of them if they are trusted, since any changed file may be one of their scripts. */
  classicHooks: string[]
}

/** Undefined if the approval of `old` covers `mod`. */
export async function additionsOf(mod: LockedMod, old: LockedMod): Promise<Additions | undefined> {
  const formerOrigin = addressOf(mod.origin) === addressOf(old.origin) ? undefined : addressOf(old.origin)
  const formerName = mod.name === old.name ? undefined : old.name
  const hooks = mod.hooks.filter((hook) => !old.hooks.some((held) => hearsAllOf(held, hook)))
  const grants = await beyond(mod.inferredGrants, mergeGrants(old.inferredGrants, old.givenGrants))
  const given = Object.keys(old.givenGrants)
  const computedGrants = mod.computedGrants.filter(
    (name) => !old.computedGrants.includes(name) && !given.includes(name) && !given.includes('all'),
  )
  const isTrustSpent = old.trustsHooks && mod.digest !== old.digest
  const classicHooks = mod.classicHooks.filter((event) => isTrustSpent || !old.classicHooks.includes(event))
  const count = hooks.length + Object.keys(grants).length + computedGrants.length + classicHooks.length
  if (count === 0 && formerOrigin === undefined && formerName === undefined) return undefined
  return { formerOrigin, formerName, hooks, grants, computedGrants, classicHooks }
}

function hearsAllOf(held: Hook, { pattern, matcher = {} }: Hook): boolean {
  if (held.pattern !== pattern && !(eventRow(pattern) && selects(held.pattern, pattern, 'user'))) return false
  const wanted = new Map(Object.entries(matcher))
  return Object.entries(held.matcher ?? {}).every(([field, values]) =>
    wanted.get(field)?.every((value) => values.includes(value)),
  )
}

async function beyond(asked: Grants, approved: Grants): Promise<Grants> {
  // Sessions run anywhere, so relative paths are compared in a deep folder that no absolute path can name.
  const anywhere = `/${randomUUID()}`.repeat(16)
  const parts = GRANT_FLAGS.flatMap(({ name }): Grants[] => {
    const held = asked[name]
    return typeof held === 'object' ? held.map((target) => ({ [name]: [target] })) : held ? [{ [name]: true }] : []
  })
  const excess = await Promise.all(parts.map((part) => excessGrant(part, approved, anywhere)))
  return parts.filter((_part, index) => excess[index] !== undefined).reduce(mergeGrants, {})
}
