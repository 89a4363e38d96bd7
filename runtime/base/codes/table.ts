import { AGENTS } from './agents.js'
import { AUTHORING } from './authoring.js'
import { CALLS } from './calls.js'
import { CLASSIC } from './classic.js'
import { CLI } from './cli.js'
import { COMPILER } from './compiler.js'
import { CONVERSATION } from './conversation.js'
import { DRAWING } from './drawing.js'
import { EFFECTS } from './effects.js'
import { INSTALLED } from './installed.js'
import { PLUGINS } from './plugins.js'
import { RECORDING } from './recording.js'
import { SCAN } from './scan.js'
import { SERVICE } from './service.js'

/**
 * Every code of an error or a notice with its meaning, by area, in the order of docs/reference.md. Codes are stable:
 * programs act on them. A notice may also carry the code of an error that it survived.
 */
export const CODE_AREAS = [
  CALLS,
  PLUGINS,
  COMPILER,
  SCAN,
  EFFECTS,
  DRAWING,
  CLASSIC,
  CONVERSATION,
  INSTALLED,
  AGENTS,
  RECORDING,
  SERVICE,
  CLI,
  AUTHORING,
] as const

type KeysOfEach<Table> = Table extends unknown ? keyof Table : never

export type ErrorCode = KeysOfEach<(typeof CODE_AREAS)[number]['errors']>
export type NoticeCode = KeysOfEach<(typeof CODE_AREAS)[number]['notices']>

/** The build strips the member from the published declarations, which is how `OpenToHosts` tells the two apart. */
interface Build {
  /** @internal */
  isSource: true
}

/** mod-run's own source can use only the listed codes. A host may also make, and meet, codes of its own. */
export type OpenToHosts<Listed> = 'isSource' extends keyof Build ? Listed : Listed | (string & {})
