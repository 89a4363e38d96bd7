import { readFileSync, statSync } from 'node:fs'
import { stripComments } from 'jsonc-parser'
import { messageOf, ModError } from '../../runtime/base/errors.js'
import { decodeText, JsonFile, type JsonSource } from '../plugins/json-file.js'

const MAX_BYTES = 32 * 1024 * 1024

/** A JSON file, which may have comments, or undefined if there is none. `source.file` is its name in messages. */
export function readJson(path: string, source: JsonSource): JsonFile | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (!stats) return undefined
    if (!stats.isFile()) throw new Error('it is not a regular file')
    if (stats.size > MAX_BYTES) throw new Error(`it has more than ${MAX_BYTES} bytes`)
    // Blanks in place of the comments keep every position.
    return new JsonFile(stripComments(decodeText(readFileSync(path), source), ' '), source)
  } catch (cause) {
    if (cause instanceof ModError) throw cause
    const message = `Cannot read the file: ${messageOf(cause)}`
    throw new ModError(source.code, { at: { file: source.file }, message, cause })
  }
}
