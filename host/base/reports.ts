import type { ErrorCode, NoticeCode, OpenToHosts } from '../../runtime/base/codes/table.js'
import type { SourceLocation } from '../../runtime/base/errors.js'
import type { Failure, Log, Trace } from '../../runtime/contract/reports.js'

/** Something that a person should know and that stops nothing, such as a hook that was not loaded. */
export interface Notice {
  code: OpenToHosts<NoticeCode | ErrorCode>
  message: string
  plugin?: string
  at?: SourceLocation
}

/** A realm or a worker was discarded. */
export interface Recovery {
  /** The plugin that was running, where one was. */
  plugin?: string
  reason: string
  /** The plugins that were loaded afresh. */
  reloaded: string[]
  /** The plugins that stay out for the rest of the session. */
  unloaded: string[]
  /** Whether the session has ended, in a profile without recovery. */
  isEnded: boolean
}

export interface SessionEvents {
  log: Log
  failure: Failure
  notice: Notice
  recovery: Recovery
  /** Recorded only while someone listens. */
  trace: Trace
}

export const REPORTS: readonly (keyof SessionEvents)[] = ['log', 'failure', 'notice', 'recovery', 'trace']

export type SessionListeners = { [Name in keyof SessionEvents]?: (report: SessionEvents[Name]) => void }
