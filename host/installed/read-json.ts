import { readFileSync, statSync } from 'node:fs'
import { decodeText, JsonFile, type JsonSource, reading } from '../plugins/json-file.js'

const MAX_BYTES = 32 * 1024 * 1024

/** A JSON file, which may have comments, or undefined if there is none. `source.file` is its name in messages. */
export function readJson(path: string, source: JsonSource): JsonFile | undefined {
  return reading(source, () => {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (!stats) return undefined
    if (!stats.isFile()) throw new Error('it is not a regular file')
    if (stats.size > MAX_BYTES) throw new Error(`it has more than ${MAX_BYTES} bytes`)
    return new JsonFile(decodeText(readFileSync(path), source), { ...source, allowsComments: true })
  })
}
