import { readFileSync } from 'node:fs'
import { isRecord } from '../../../runtime/base/equal.js'
import { decodeText, JsonFile, type JsonSource, reading } from '../../plugins/json-file.js'

export function readText(source: JsonSource): string {
  return reading(source, () => decodeText(readFileSync(source.file), source))
}

/** A host's settings file: JSON, with comments allowed. */
export function readSettingsFile(file: string): unknown {
  const source = { file, code: 'SETTINGS_INVALID', allowsComments: true } as const
  const settings = new JsonFile(readText(source), source)
  if (!isRecord(settings.value)) throw settings.fault([], 'Settings are an object, such as { "pluginConfigs": {} }.')
  return settings.value
}
