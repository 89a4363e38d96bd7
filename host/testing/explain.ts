import { formatLocation } from '../../runtime/base/errors.js'
import type { Failure } from '../../runtime/contract/reports.js'
import type { TestError } from '../../runtime/wire/test-messages.js'
import { crashesIn, type TestResult } from './results.js'

const UNANSWERED = /no implementation for (\w+(?:\.\w+)+)/g

const FATES: Record<NonNullable<Failure['outcome']>, string> = {
  skipped: 'was skipped',
  kept: 'failed after next(), whose result stands',
  caught: 'failed, and its .catch answered',
  refused: 'failed, and the event was refused',
}

/** What there is to say under a test's verdict, as plain text. It is empty for a test that passed with no crash. */
export function explain({ error, failures }: TestResult): string {
  if (!error) return engineReport(crashesIn(failures))
  const paragraphs = [[headlineOf(error), placeOf(error)].filter(Boolean).join('\n'), ...hints([error, ...failures])]
  return [...paragraphs, engineReport(failures)].filter(Boolean).join('\n\n')
}

function headlineOf({ name, message }: TestError): string {
  return [name, message].filter(Boolean).join(': ')
}

function placeOf({ at, stack }: Pick<Failure, 'at' | 'stack'>): string | undefined {
  return (
    stack?.replaceAll(' at <anonymous> (', ' at (').replace(/ at \((.*)\)$/gm, ' at $1') ??
    (at && `    at ${formatLocation(at)}`)
  )
}

function hints(reports: readonly { message: string }[]): string[] {
  const events = new Set(reports.flatMap(({ message }) => [...message.matchAll(UNANSWERED)].map(([, event]) => event)))
  return [...events].map(
    (event) =>
      `nothing beneath the plugins answers ${event}: add a stub, on('${event}', ...), ` +
      "that returns { value } for a call on $, or else the event's result",
  )
}

/** A report that repeats, as one from a loop does, is given once with its count. */
function engineReport(failures: readonly Failure[]): string {
  const counts = new Map<string, number>()
  for (const line of failures.map(describe)) counts.set(line, (counts.get(line) ?? 0) + 1)
  const lines = [...counts].map(([line, count]) => (count > 1 ? `${line} (${count} times)` : line))
  return lines.length === 0 ? '' : ['the engine reported:', ...lines].join('\n').replaceAll('\n', '\n  ')
}

function describe({ plugin, kind, event, outcome, message, at }: Failure): string {
  const text = `${message.replace(/\n+/g, '\n  ')}${at ? ` (${formatLocation(at)})` : ''}`
  if (kind === 'dropped') return `[${plugin}] ${text}`
  if (event === undefined) return `${plugin}: ${text}`
  return `${plugin}'s ${event} hook ${outcome ? FATES[outcome] : 'failed'}: ${plugin}: ${text}`
}
