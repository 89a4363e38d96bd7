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
import { unpack } from '../recording/values.js'

export type NumberedLine<Type = string> = RecordedLine<Type> & { line: number }

export interface Recording {
  header: RecordingHeader
  /** Read on demand. What came from outside is unpacked; what the session said stays as it is, for comparing. */
  lines: AsyncGenerator<NumberedLine>
}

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
    const parsed = schema.safeParse(data)
    if (parsed.success) return parsed.data
    const problem = data === undefined ? 'it is not JSON' : describeIssues(parsed.error.issues)
    throw invalidRecording(file, line, `This line is damaged: ${problem}`)
  }

  async function* lines(): AsyncGenerator<NumberedLine> {
    for await (const json of source) {
      const entry = { ...fitting(LINE, json), line: json.line }
      try {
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
    if (!first || !isRecord(first.data) || first.data.type !== MAGIC)
      throw invalidRecording(
        file,
        undefined,
        'This is not a recording of mod-run: its first line is no header, in UTF-8.',
      )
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

/** A last line that a crash cut short is left out. */
async function* jsonLinesOf(file: string): AsyncGenerator<JsonLine, void> {
  let line = 0
  let unended = ''
  try {
    for await (const chunk of createReadStream(file, 'utf8')) {
      const [first = '', ...others]: string[] = chunk.split('\n')
      const texts = [unended + first, ...others]
      unended = texts.pop()!
      if (unended.length > MAX_LINE_CHARS) throw new RangeError(`a line has more than ${MAX_LINE_CHARS} characters`)
      for (const text of texts) {
        line += 1
        // `trim` also takes a byte order mark.
        if (text.trim()) yield { line, data: parseJson(text.trim()) }
      }
    }
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    throw invalidRecording(file, undefined, `It cannot be read: ${code ?? messageOf(error)}.`)
  }
  const data = parseJson(unended.trim())
  if (data !== undefined) yield { line: line + 1, data }
}
