import { randomBytes } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join } from 'node:path'

/** A new file in the folder. Such names sort by time, and `label` may be any text. */
export function newRecordingIn(folder: string, label: string): string {
  const time = new Date().toISOString().slice(0, 19).replaceAll(':', '-')
  const safe = label.replace(/[^\w-]+/g, '_').slice(0, 64)
  return join(folder, `${time}Z-${safe}-${randomBytes(4).toString('hex')}.jsonl`)
}

export const recordingsPath = (home: string): string => join(home, 'recordings')

/** Attached agents record their sessions while this file exists. */
export const recordingSwitchPath = (home: string): string => join(recordingsPath(home), 'on')

export const isRecordingOn = (home: string): boolean => existsSync(recordingSwitchPath(home))
