import type { SourceLocation } from '../base/errors.js'
import type { Origin } from './rows/row.js'

/** A line from `$.ui.log`, or from `console`, which always goes to `debug`. */
export interface Log {
  plugin: string
  text: string
  to: 'transcript' | 'debug'
}

/** `shape` is an answer that the event does not take; `dropped` is a call that returns nothing and was refused. */
export type FailureKind = 'throw' | 'shape' | 'timeout' | 'memory' | 'limit' | 'crash' | 'dropped'

/** Something that went wrong in a mod. It is for people and monitors, and never reaches the model. */
export interface Failure {
  plugin: string
  kind: FailureKind
  message: string
  /** The event whose hook failed. Absent for work between events. */
  event?: string
  /** What became of the event: a `.catch` answered, the plugin was skipped, its `next` stands, or it was refused. */
  outcome?: 'caught' | 'skipped' | 'kept' | 'refused'
  at?: SourceLocation
  /** In the author's own files and lines. */
  stack?: string
}

/** One dispatch, with the dispatches that it caused. */
export interface Trace {
  event: string
  origin: Origin
  ms: number
  /** The plugins with a hook on the event, in the order in which the event reached them. */
  links: LinkTrace[]
  /** How often the event reached the core. */
  coreRuns: number
  /** The events that the core raised, such as the stages of a tool call. */
  stages: Trace[]
}

export interface LinkTrace {
  plugin: string
  /** `replayed`: the hook failed after `next`, whose result stands. */
  outcome: 'ran' | 'unmatched' | 'skipped' | 'caught' | 'replayed' | 'refused'
  /** The field that missed, or why the plugin was skipped or failed. */
  reason?: string
  /** The plugin's own time. */
  ms: number
  /** Each field that a call of `next` changed, with a short preview of both values. */
  rewrites: { field: string; from: string; to: string }[]
  /** The plugin's calls on `$`. */
  calls: Trace[]
}
