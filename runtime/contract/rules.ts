import { MIB } from './limits.js'
import { Refusal, type Caller, type Fields } from './row.js'

const STORED_BYTES = 4 * MIB

/** A `settle` for an event whose core cannot be undone: a refusal counts only if nothing beneath went ahead. */
export function refusalComesFirst(key: string): <Result extends Fields>(
  answer: Result,
  context: { below: readonly Result[] },
) => Result {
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

/** For a call that waits for an idle session, which never comes while one of these hooks waits for the call. */
export function refuseWithin(caller: Caller, events: readonly string[]): void {
  const event = caller.within.find((name) => events.includes(name))
  if (event) {
    throw new Refusal(`called from a ${event} hook, which the turn waits on; call it from turn.complete or a timer`)
  }
}

/** The events whose hooks hold up a turn. */
export const TURN_HOLDERS: readonly string[] = ['tool.call', 'command.run', 'prompt.submit']

/** `value` has already been through JSON, in the guest. */
export function demandStorable(value: unknown): void {
  if (value === undefined) throw new Refusal('value: must be JSON data, not undefined or a function')
  const bytes = Buffer.byteLength(JSON.stringify(value))
  if (bytes > STORED_BYTES) throw new Refusal(`value: ${bytes} bytes of JSON are over the limit of 4 MiB`)
}

export function hasUniqueValues<Item>(field: keyof Item): (items: readonly Item[]) => boolean {
  return (items) => new Set(items.map((item) => item[field])).size === items.length
}
