import { readFileSync } from 'node:fs'
import { stripComments } from 'jsonc-parser'
import { ModError, messageOf } from '../../runtime/base/errors.js'
import { isRecord } from '../../runtime/base/equal.js'
import { decodeText, JsonFile, type JsonSource } from '../plugins/json-file.js'

export function readText(source: JsonSource): string {
  try {
    return decodeText(readFileSync(source.file), source)
  } catch (cause) {
    if (cause instanceof ModError) throw cause
    const message = `Cannot read the file: ${messageOf(cause)}`
    throw new ModError(source.code, { at: { file: source.file }, message, cause })
  }
}

/** A host's settings file: JSON, with comments allowed. */
export function readSettingsFile(file: string): unknown {
  const source = { file, code: 'SETTINGS_INVALID' } as const
  // Blanks in place of the comments keep every position.
  const settings = new JsonFile(stripComments(readText(source), ' '), source)
  if (!isRecord(settings.value)) throw settings.fault([], 'Settings are an object, such as { "pluginConfigs": {} }.')
  return settings.value
}
