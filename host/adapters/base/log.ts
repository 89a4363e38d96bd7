import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { cut, parseJson } from '../../../runtime/base/data.js'
import { isRecord } from '../../../runtime/base/equal.js'

/** The log is this file and the one before it. */
const MAX_FILE_BYTES = 1024 * 1024
const MAX_TEXT_CHARS = 2000

export interface LogEntry {
  format: 1
  time: string
  agent: string
  session: string
  /** One word, such as `refused`, `changed`, `toast` or `failure`. */
  kind: string
  plugin?: string | undefined
  /** The call or the prompt that it is about. */
  subject?: string | undefined
  text: string
}

export const logPath = (home: string): string => join(home, 'logs', 'log.jsonl')

/** Never throws: a full disk must not change what becomes of a call. */
export function appendLog(home: string, entry: Omit<LogEntry, 'format' | 'time'>): void {
  const path = logPath(home)
  const line = { format: 1, time: new Date().toISOString(), ...entry, text: cut(entry.text, MAX_TEXT_CHARS) }
  try {
    const size = statSync(path, { throwIfNoEntry: false })?.size
    if (size === undefined) mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    else if (size > MAX_FILE_BYTES) renameSync(path, `${path}.1`)
    appendFileSync(path, `${JSON.stringify(line)}\n`, { mode: 0o600 })
  } catch {}
}

/** Oldest first. A line that a crash cut short is left out. */
export function readLog(home: string): LogEntry[] {
  return [`${logPath(home)}.1`, logPath(home)]
    .filter((path) => existsSync(path))
    .flatMap((path) => readFileSync(path, 'utf8').split('\n'))
    .map(parseJson)
    .filter((entry): entry is LogEntry => isRecord(entry) && entry.format === 1)
}
