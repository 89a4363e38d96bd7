import { createReadStream } from 'node:fs'
import type * as z from 'zod'
import { parseJson } from '../../runtime/base/data.js'
import { isRecord } from '../../runtime/base/equal.js'
import { messageOf, ModError } from '../../runtime/base/errors.js'
import { describeIssues } from '../../runtime/contract/rows/issues.js'
import {
  FORMAT,
  HEADER,
  LINE,
  MAGIC,
  MAX_LINE_CHARS,
  type RecordedLine,
  type RecordingHeader,
} from '../recording/format.js'
import { isTooDeep, unpack } from '../recording/values.js'

export type NumberedLine<Type = string> = RecordedLine<Type> & { line: number }

export interface Recording {
  header: RecordingHeader
  /** Read on demand. What came from outside is unpacked; what the session said stays as it is, for comparing. */
  lines: AsyncGenerator<NumberedLine>
}

/** The calls and questions that have not ended. */
type OpenNumbers = Map<number, 'call' | 'ask'>

interface JsonLine {
  line: number
  /** Undefined if it is not JSON. */
  data: unknown
}

export function invalidRecording(file: string, line: number | undefined, message: string): ModError {
  return new ModError('RECORDING_INVALID', { at: { file, line }, message })
}

export async function readRecording(file: string): Promise<Recording> {
  const source = jsonLinesOf(file)
  const fitting = <Schema extends z.ZodType>(schema: Schema, { line, data }: JsonLine): z.output<Schema> => {
    if (isTooDeep(data)) throw invalidRecording(file, line, 'This line is damaged: it is nested too deeply')
    const parsed = schema.safeParse(data)
    if (parsed.success) return parsed.data
    const problem = data === undefined ? 'it is not JSON' : describeIssues(parsed.error.issues)
    throw invalidRecording(file, line, `This line is damaged: ${problem}`)
  }

  async function* lines(): AsyncGenerator<NumberedLine> {
    const open: OpenNumbers = new Map()
    for await (const json of source) {
      if (isHeader(json))
        throw invalidRecording(file, json.line, 'A second recording begins here. Keep each in its own file.')
      const entry = { ...fitting(LINE, json), line: json.line }
      try {
        follow(open, entry)
        if (entry.type === 'call') entry.input = unpack(entry.input)
        if (entry.type === 'answer' || entry.type === 'chunk') entry.value = unpack(entry.value)
      } catch (error) {
        throw invalidRecording(file, json.line, `This line is damaged: ${messageOf(error)}`)
      }
      yield entry
    }
  }

  try {
    const { value: first } = await source.next()
    if (!first) throw invalidRecording(file, undefined, 'It is empty, or was cut off within its first line.')
    if (!isHeader(first))
      throw invalidRecording(file, undefined, 'This is not a recording of mod-run: its first line is no header.')
    const { format } = first.data
    if (typeof format === 'number' && format > FORMAT)
      throw invalidRecording(
        file,
        undefined,
        `It has format ${format}, and this mod-run reads ${FORMAT}. Update mod-run.`,
      )
    return { header: fitting(HEADER, first), lines: lines() }
  } catch (error) {
    await source.return()
    throw error
  }
}

function isHeader(json: JsonLine): json is JsonLine & { data: Record<string, unknown> } {
  return isRecord(json.data) && json.data.type === MAGIC
}

/** Throws where a line was lost or doubled. A replay would otherwise pass over the call, and find no difference. */
function follow(open: OpenNumbers, entry: RecordedLine): void {
  if (entry.type === 'call' || entry.type === 'ask') {
    if (open.has(entry.n)) throw new Error(`number ${entry.n} has begun already`)
    open.set(entry.n, entry.type)
  } else if (entry.type === 'result' || entry.type === 'answer') {
    const begun = entry.type === 'result' ? 'call' : 'ask'
    if (open.get(entry.n) !== begun)
      throw new Error(`it ends number ${entry.n}, and no open "${begun}" has that number`)
    open.delete(entry.n)
  }
}

/** A last line that a crash cut short is left out. */
async function* jsonLinesOf(file: string): AsyncGenerator<JsonLine, void> {
  let line = 0
  let unended = ''
  const utf8 = new TextDecoder('utf-8', { fatal: true })
  try {
    for await (const chunk of createReadStream(file)) {
      const [first = '', ...others] = utf8.decode(chunk, { stream: true }).split('\n')
      const texts = [unended + first, ...others]
      unended = texts.pop()!
      if (unended.length > MAX_LINE_CHARS) throw new RangeError(`a line has more than ${MAX_LINE_CHARS} characters`)
      for (const text of texts) {
        line += 1
        if (text.trim()) yield { line, data: parseJson(text.trim()) }
      }
    }
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    const why = code === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? 'it is not UTF-8' : (code ?? messageOf(error))
    throw invalidRecording(file, undefined, `It cannot be read: ${why}.`)
  }
  const data = parseJson(unended.trim())
  if (data !== undefined) yield { line: line + 1, data }
}
