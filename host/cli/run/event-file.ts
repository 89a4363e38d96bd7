import { buffer } from 'node:stream/consumers'
import * as z from 'zod'
import { parseJson } from '../../../runtime/base/data.js'
import { ModError, messageOf } from '../../../runtime/base/errors.js'
import { isRecord } from '../../../runtime/base/equal.js'
import { describeIssues } from '../../../runtime/contract/rows/issues.js'
import type { EventRow, Fields } from '../../../runtime/contract/rows/row.js'
import { EVENT_NAMES, eventRow } from '../../../runtime/contract/table.js'
import { envelopeOf } from '../../classic/envelope.js'
import { isHookEvent } from '../../classic/format/events.js'
import { decodeText, JsonFile, type JsonPath, type JsonSource } from '../../plugins/json-file.js'
import { didYouMean } from '../../base/suggest.js'
import { readText } from '../base/input-file.js'
import type { Io } from '../base/io.js'

/** What the person answers to `$.ui.ask`, and the model to `$.model.*`, in order. */
export type Script = { ask?: string[]; model?: string[] }

/** One event of an event file. */
export interface FileEvent {
  event: string
  input: Fields
  /** Whether it is a classic hook's own input, and `event` a classic name. */
  isClassic: boolean
  /** What the host answers at the end of the chain. */
  core?: unknown
  /** What the host streams before it answers. */
  chunks?: unknown[]
  answers?: Script | undefined
}

type Fault = (path: JsonPath, message: string) => ModError

const CODE = 'EVENT_FILE_INVALID'
const SHAPE =
  'An event is { "event": "tool.call", "input": { … } }, or a classic hook\'s input with its "hook_event_name".'
const KEYS = ['event', 'input', 'core', 'chunks', 'answers', 'comment']
/** Stand-ins for what the session fills in, so that an input can be checked before there is a session. */
const FACTS = { sessionId: 'session', cwd: '/' }

/** Reads and checks the whole file, so that a fault in its last event is reported before the first one runs. */
export async function readEventFile(path: string, io: Pick<Io, 'stdin'>): Promise<FileEvent[]> {
  const source = { file: path === '-' ? 'standard input' : path, code: CODE } as const
  const text = path === '-' ? decodeText(await buffer(io.stdin), source) : readText(source)
  if (text.trim() === '')
    throw new ModError(CODE, { at: { file: source.file }, message: `There is no event. ${SHAPE}` })
  return documentsOf(text, source).flatMap((file) => {
    const faultAt =
      (place: JsonPath): Fault =>
      (inner, message) =>
        file.fault([...place, ...inner], message)
    const { value } = file
    return Array.isArray(value)
      ? value.map((item, index) => toEvent(item, faultAt([index])))
      : [toEvent(value, faultAt([]))]
  })
}

/** A file is JSON Lines when its first line is a whole value. */
function documentsOf(text: string, source: JsonSource): JsonFile[] {
  const lines = text
    .split(/\r\n?|\n/)
    .flatMap((line, index) => (line.trim() === '' ? [] : [{ line, firstLine: index + 1 }]))
  try {
    if (lines.length === 1 || parseJson(lines[0]?.line ?? '') === undefined) return [new JsonFile(text, source)]
    return lines.map(({ line, firstLine }) => new JsonFile(line, { ...source, firstLine }))
  } catch (error) {
    if (!(error instanceof ModError)) throw error
    const message = `${error.reason} The file holds one event, an array of events, or one event on each line. ${SHAPE}`
    throw new ModError(CODE, { at: error.at, message })
  }
}

function toEvent(value: unknown, fault: Fault): FileEvent {
  if (!isRecord(value)) throw fault([], `This is not an event. ${SHAPE}`)
  if (typeof value.hook_event_name === 'string') return classicEvent(value.hook_event_name, value, fault)
  if ('hook_event_name' in value) throw fault(['hook_event_name'], `"hook_event_name" must name the event. ${SHAPE}`)

  const { event, input = {}, core, chunks } = value
  const stray = Object.keys(value).find((key) => !KEYS.includes(key))
  if (stray !== undefined) throw fault([stray], `An event has no key "${stray}".${didYouMean(stray, KEYS)} ${SHAPE}`)
  if (typeof event !== 'string') throw fault(['event'], `"event" must name the event. ${SHAPE}`)
  if (!isRecord(input)) throw fault(['input'], `"input" must be an object. ${SHAPE}`)
  const answers = scriptOf(value.answers, fault)
  if (isHookEvent(event)) return { ...classicEvent(event, input, fault), answers }

  const row = eventRow(event)
  if (!row) throw fault(['event'], `"${event}" is not an event.${didYouMean(event, EVENT_NAMES)}`)
  if (chunks !== undefined && !(row.chunk && Array.isArray(chunks))) {
    throw fault(['chunks'], '"chunks" is a list, and only for an event that streams.')
  }
  const checked = { event, input, core, chunks, answers, isClassic: false }
  checkAgainst(row, checked, fault)
  return checked
}

function scriptOf(given: unknown, fault: Fault): Script | undefined {
  if (given === undefined) return undefined
  const texts = z.array(z.string()).optional()
  const { data, error } = z.strictObject({ ask: texts, model: texts }).safeParse(given)
  if (error) throw fault(['answers'], '"answers" is { "ask": [texts], "model": [texts] }.')
  return data
}

function classicEvent(event: string, input: Fields, fault: Fault): FileEvent {
  try {
    envelopeOf(event, input, { ...FACTS, options: {} })
  } catch (error) {
    throw fault(['hook_event_name'], messageOf(error))
  }
  return { event, input, isClassic: true }
}

function checkAgainst(row: EventRow, { event, input, core, chunks = [] }: FileEvent, fault: Fault): void {
  const check = (schema: EventRow['input'] | undefined, value: unknown, path: JsonPath): void => {
    const issues = schema?.safeParse(value).error?.issues
    if (!issues) return
    throw fault(
      [...path, ...(issues[0]?.path ?? [])],
      `"${String(path[0])}" does not fit ${event}: ${describeIssues(issues)}.`,
    )
  }
  check(row.input, row.fill?.(input, FACTS) ?? input, ['input'])
  if (core !== undefined) check(row.result, core, ['core'])
  for (const [index, chunk] of chunks.entries()) check(row.chunk, chunk, ['chunks', index])
}
