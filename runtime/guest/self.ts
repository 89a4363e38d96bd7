import type { MatchRules } from '../contract/matcher.js'
import type { Identity } from '../wire/guest-messages.js'
import { sealRegExp } from './globals/regexp-statics.js'

/** The plugin that lives in this realm. It is filled in at load, since every realm starts from one snapshot. */
export const self = { rules: { payloadDepth: 512 } } as Identity

/** For an event whose tool has no other names. */
export const matchRules: MatchRules = { matchesArrayItems: false, isInRealm: true }

/** Called before any code of the plugin runs. */
export function becomePlugin(identity: Identity): void {
  Object.assign(self, identity)
  matchRules.matchesArrayItems = identity.rules.matchesArrayItems
  sealRegExp(identity.readsLastMatch)
}
