import { MIB } from './limits.js'
import { Refusal, type Fields } from './row.js'

const STORED_BYTES = 4 * MIB

/** The budget of a hook that the person waits for while typing. */
export const KEYSTROKE_MS = 50

/** A `settle` for an event whose core cannot be undone: a refusal counts only if nothing beneath went ahead. */
export function refusalComesFirst(
  key: string,
): <Result extends Fields>(answer: Result, context: { below: readonly Result[] }) => Result {
  return (answer, { below }) => {
    if (answer[key] !== undefined && below.some((result) => result[key] === undefined)) {
      throw new Refusal(`returned a ${key} after next() had gone ahead; return it instead of calling next()`)
    }
    return answer
  }
}

type WithContext = { context?: readonly string[] }

/** An answer may stand on any one of its hook's `next` results, and must keep all of that one's context. */
export function demandContextKept(answer: WithContext, below: readonly WithContext[]): void {
  if (below.some((result) => !result.context?.length) || below.length === 0) return
  const kept = new Set(answer.context)
  if (below.some((result) => result.context?.every((entry) => kept.has(entry)))) return
  throw new Refusal('returned a context that leaves out an entry from next(); add to that list instead')
}

/** `value` has already been through JSON, in the guest. */
export function demandStorable(value: unknown): void {
  if (value === undefined) throw new Refusal('value: must be JSON data, not undefined or a function')
  const bytes = Buffer.byteLength(JSON.stringify(value))
  if (bytes > STORED_BYTES) throw new Refusal(`value: ${bytes} bytes of JSON are over the limit of 4 MiB`)
}

type Content = { text: string; base64?: string }

/** Bytes reach hooks as text too, so that a hook which reads only `text` is not bypassed. */
export function contentOf(given: string | { base64: string }): Content {
  if (typeof given === 'string') return { text: given }
  return { text: Buffer.from(given.base64, 'base64').toString(), base64: given.base64 }
}

/** A `rewrite` that keeps `text` and `base64` in step: the one that a hook changed decides. */
export function followChangedContent<Input extends Content>(given: Input, received: Input): Input {
  if (given.base64 === undefined) return given
  if (given.base64 !== received.base64) return { ...given, ...contentOf({ base64: given.base64 }) }
  return given.text === received.text ? given : { ...given, base64: undefined }
}

export function hasUniqueValues<Item>(field: keyof Item): (items: readonly Item[]) => boolean {
  return (items) => new Set(items.map((item) => item[field])).size === items.length
}
