import { formatLocation } from '../../runtime/base/errors.js'
import type { Failure, Log } from '../../runtime/contract/reports.js'
import type { Terminal } from './terminal.js'

/** Data up to this length stays on one line. */
const LINE_CHARS = 100

const CONSEQUENCES: Record<NonNullable<Failure['outcome']>, string> = {
  caught: 'its catch answered',
  skipped: 'it was skipped',
  kept: 'the result of its next stands',
  refused: 'the event was refused',
}

export function showLog(terminal: Terminal, { plugin, text, to }: Log, indent: string): void {
  terminal.line(indent, ['dim', to === 'debug' ? 'debug ' : 'log '], ['cyan', plugin], `: ${text}`)
}

export function showFailure(terminal: Terminal, failure: Failure, indent: string): void {
  const { plugin, kind, message, event, outcome, at } = failure
  const facts = [event, kind, outcome && CONSEQUENCES[outcome]].filter(Boolean).join(', ')
  const place = at ? `${formatLocation(at)}: ` : ''
  terminal.line(indent, ['red', 'failed '], ['cyan', plugin], `: ${place}${message}`, ['dim', ` (${facts})`])
}

export function dataText(terminal: Terminal, value: unknown): string {
  const compact = terminal.stringify(value)
  return compact.length <= LINE_CHARS ? compact : terminal.stringify(value, 2)
}
