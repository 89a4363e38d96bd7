import type { Link } from '../chain/link.js'
import type { GuardNotice, GuardReport } from '../wire/session-messages.js'
import type { OutputWatch } from './output-watch.js'
import type { GuardRule } from './rules.js'
import type { Review } from './shown-outputs.js'

/** What the parts of one guarded event share. */
export interface GuardSetting {
  rule: GuardRule
  outputs: OutputWatch
  /** Whether the event lies inside a call's own `tool.call` chain. */
  isStage: boolean
  review: Review | undefined
  /** Filled in for the host's gate. */
  report: GuardReport
  notify(notice: GuardNotice): void
  /** Starts a guard at once, if it is waiting for its turn in `session.start`. */
  hurry(guard: Link): Promise<unknown> | undefined
}
