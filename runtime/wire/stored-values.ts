import type { Fields } from '../contract/rows/row.js'

// A store only keeps a value and gives it back, so a large one crosses to the host and back as `json`, in place of
// `value`. The worker does the parsing.

/** Up to this many characters of JSON, a value crosses as it is. */
export const SMALL_JSON_CHARS = 16_384

/** The input of a call, as the host gets it. A hook may have set any field, so `json` is never passed on. */
export function packStored(event: string, input: Fields): Fields {
  if (event !== 'store.set') return input
  const { json: _, value, ...rest } = input
  const json: string | undefined = JSON.stringify(value)
  return json !== undefined && json.length > SMALL_JSON_CHARS ? { ...rest, json } : { ...rest, value }
}

/** Undoes `packStored`, or the like for the answer to `store.get`. */
export function unpackStored(fields: Fields): Fields {
  const { json, ...rest } = fields
  return typeof json === 'string' ? { ...rest, value: JSON.parse(json) } : fields
}

/** A core's answer to `store.get` that is sent as `json`. */
export class StoredJson {
  readonly json: string

  constructor(json: string) {
    this.json = json
  }
}
