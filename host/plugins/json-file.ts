import { findNodeAtLocation, type ParseError, parseTree, printParseErrorCode, stripComments } from 'jsonc-parser'
import type * as z from 'zod'
import type { ErrorCode } from '../../runtime/base/codes/table.js'
import { abridged } from '../../runtime/base/data.js'
import { ModError, messageOf, type SourceLocation } from '../../runtime/base/errors.js'

export type JsonPath = readonly PropertyKey[]

/** Where a text comes from, and how its faults are reported. */
export interface JsonSource {
  file: string
  code: ErrorCode
  plugin?: string
  /** The line of the file on which the text starts. */
  firstLine?: number
  allowsComments?: boolean
}

/** Runs `read`, and reports what the file system throws as a fault of the file. */
export function reading<Value>({ file, code }: JsonSource, read: () => Value): Value {
  try {
    return read()
  } catch (cause) {
    if (cause instanceof ModError) throw cause
    throw new ModError(code, { at: { file }, message: `Cannot read the file: ${messageOf(cause)}`, cause })
  }
}

export function decodeText(bytes: Uint8Array, { file, code, plugin }: JsonSource): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch (cause) {
    throw new ModError(code, { plugin, at: { file }, message: 'The file is not UTF-8 text. Save it as UTF-8.', cause })
  }
}

/** Parsed JSON that can say on which line each of its values stands. */
export class JsonFile {
  readonly value: unknown

  constructor(
    readonly text: string,
    readonly source: JsonSource,
  ) {
    try {
      // Places are looked up in the text with its comments, since `stripComments` moves lines.
      this.value = JSON.parse(source.allowsComments ? stripComments(text, ' ') : text)
    } catch (error) {
      throw this.#syntaxError(error)
    }
  }

  /** The same file, with faults laid at the door of a plugin whose name is now known. */
  of(plugin: string): JsonFile {
    return new JsonFile(this.text, { ...this.source, plugin })
  }

  /** The place of the value at `path`, or of the nearest value around it that exists. */
  locate(path: JsonPath): SourceLocation {
    const steps = path.filter((step) => typeof step !== 'symbol')
    const tree = unlessTooDeep(() => parseTree(this.text))
    for (let length = steps.length; tree && length >= 0; length--) {
      const node = findNodeAtLocation(tree, steps.slice(0, length))
      if (node) return this.#placeOf(node.offset)
    }
    return { file: this.source.file, line: this.source.firstLine }
  }

  fault(path: JsonPath, message: string, code: ErrorCode = this.source.code): ModError {
    return new ModError(code, { plugin: this.source.plugin, at: this.locate(path), message: abridged(message) })
  }

  /** Checks `value`, which stands at `path` in this file. */
  check<Schema extends z.ZodType>(schema: Schema, value: unknown, path: JsonPath = []): z.output<Schema> {
    const parsed = schema.safeParse(value)
    if (parsed.success) return parsed.data
    const [issue] = parsed.error.issues
    const place = [...path, ...(issue?.path ?? [])]
    const subject = place.length > 0 ? `${place.map(String).join('.')}: ` : ''
    throw this.fault(issue?.code === 'unrecognized_keys' ? [...place, ...issue.keys] : place, subject + issue?.message)
  }

  #syntaxError(cause: unknown): ModError {
    const errors: ParseError[] = []
    unlessTooDeep(() => parseTree(this.text, errors, { disallowComments: !this.source.allowsComments }))
    const [first] = errors
    // JSON.parse quotes the text, which may hold a secret, and on Node 20 often gives no position.
    const problem = first ? describe(first, this.text) : messageOf(cause)
    const { code, plugin } = this.source
    return new ModError(code, { plugin, at: this.#placeOf(first?.offset ?? 0), message: `Not valid JSON: ${problem}.` })
  }

  #placeOf(offset: number): SourceLocation {
    const lines = this.text.slice(0, offset).split(/\r\n?|\n/)
    const { file, firstLine = 1 } = this.source
    return { file, line: firstLine + lines.length - 1, column: (lines.at(-1)?.length ?? 0) + 1 }
  }
}

function describe({ error, offset }: ParseError, text: string): string {
  const name = printParseErrorCode(error)
  if (text.trim() === '') return 'the file is empty'
  if (name === 'InvalidCommentToken') return 'this file takes no comments'
  if (name === 'InvalidSymbol')
    return `${JSON.stringify(text[offset])} is unexpected; keys and strings stand in straight double quotes`
  if (/[\]}]/.test(text[offset] ?? '') && text.slice(0, offset).trimEnd().endsWith(','))
    return 'remove the comma before this bracket'
  return name.replace(/\B[A-Z]/g, ' $&').toLowerCase()
}

/** The locating parser recurses, so it overflows the stack on nesting that JSON.parse takes. */
function unlessTooDeep<Value>(parse: () => Value): Value | undefined {
  try {
    return parse()
  } catch {
    return undefined
  }
}
