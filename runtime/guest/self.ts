import type { Identity } from '../wire/guest-messages.js'

/** The plugin that lives in this realm. It is filled in at load, since every realm starts from one snapshot. */
export const self = { rules: { payloadDepth: 512 } } as Identity
