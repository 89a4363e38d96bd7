import type { ErrorCode } from '../../runtime/base/codes/table.js'
import { isRecord } from '../../runtime/base/equal.js'
import { messageOf, ModError } from '../../runtime/base/errors.js'
import type { RecordedError } from './format.js'
import { StandIns } from './stand-ins.js'

/** Data with shared parts is written out in full, and could be endless. */
const MAX_PARTS = 2_000_000
const MAX_DEPTH = 1000
/** What the line, the last object's entries and a last tag add. */
const MAX_PACKED_DEPTH = MAX_DEPTH + 5
const TAG = '$recorded'
const NO_SECRETS = new StandIns([])

/**
 * A value as JSON data, with a tag for each part that JSON lacks. With `isExact` it can be unpacked again; without, it
 * is for comparing, and a field that holds `undefined` is left out.
 */
export function pack(value: unknown, isExact: boolean, standIns: StandIns = NO_SECRETS): unknown {
  const above = new Set<object>()
  let parts = 0

  function visit(item: unknown, depth: number): unknown {
    if (++parts > MAX_PARTS) throw new RangeError(`a value has more than ${MAX_PARTS} parts`)
    if (typeof item === 'string') return standIns.inText(item)
    if (typeof item === 'boolean' || item === null) return item
    if (typeof item === 'number')
      return Number.isFinite(item) ? standIns.inNumber(item) + 0 : { [TAG]: 'number', value: String(item) }
    if (typeof item === 'bigint') return { [TAG]: 'bigint', value: String(item) }
    if (typeof item !== 'object') return { [TAG]: typeof item }
    if (above.has(item) || depth >= MAX_DEPTH) return { [TAG]: 'cycle' }
    above.add(item)
    const packed = visitObject(item, depth)
    above.delete(item)
    return packed
  }

  function visitObject(item: object, depth: number): unknown {
    if (Array.isArray(item)) return Array.from(item, (part) => visit(part, depth + 1))
    if (item instanceof Uint8Array)
      return { [TAG]: Buffer.isBuffer(item) ? 'buffer' : 'bytes', value: standIns.inBytes(item).toString('base64') }
    if ('toJSON' in item && typeof item.toJSON === 'function') return visit(item.toJSON(), depth + 1)
    const hasTag = Object.hasOwn(item, TAG)
    const entries = Object.entries(item)
      .filter(([, field]) => isExact || field !== undefined)
      .map(([key, field]) => [standIns.inKey(key), visit(field, depth + (hasTag ? 3 : 1))])
    return hasTag ? { [TAG]: 'entries', value: entries } : Object.fromEntries(entries)
  }

  return value === undefined ? undefined : visit(value, 0)
}

/** Whether `pack` could not have written it. Comparing or printing it would overflow the stack. */
export function isTooDeep(packed: unknown, depth: number = 1): boolean {
  if (typeof packed !== 'object' || packed === null) return false
  return depth > MAX_PACKED_DEPTH || Object.values(packed).some((part) => isTooDeep(part, depth + 1))
}

/** Throws for a tag that `pack` would not have written. */
export function unpack(packed: unknown): unknown {
  if (Array.isArray(packed)) return packed.map(unpack)
  if (!isRecord(packed)) return packed
  const { [TAG]: tag, value } = packed
  const fields = (entries: [string, unknown][]): object =>
    Object.fromEntries(entries.map(([key, field]) => [key, unpack(field)]))
  switch (tag) {
    case undefined:
      return fields(Object.entries(packed))
    case 'entries':
      return fields(value as [string, unknown][])
    case 'undefined':
      return undefined
    case 'number':
      return Number(value)
    case 'bigint':
      return BigInt(String(value))
    case 'buffer':
      return Buffer.from(String(value), 'base64')
    case 'bytes':
      return new Uint8Array(Buffer.from(String(value), 'base64'))
    case 'symbol':
      return Symbol('recorded')
    case 'function':
      return (): void => {}
    case 'cycle': {
      const cycle: unknown[] = []
      cycle.push(cycle)
      return cycle
    }
    default:
      throw new TypeError(`"${TAG}" names no kind of value`)
  }
}

export function packError(error: unknown, standIns: StandIns = NO_SECRETS): RecordedError {
  const name = error instanceof Error ? String(error.name) : 'Error'
  if (!(error instanceof ModError)) return { name, message: standIns.inText(String(messageOf(error))) }
  return {
    name,
    message: standIns.inText(error.reason),
    code: error.code,
    ...(error.plugin && { plugin: error.plugin }),
  }
}

export function unpackError({ name, message, code, plugin }: RecordedError): Error {
  return code === undefined
    ? Object.assign(new Error(message), { name })
    : new ModError(code as ErrorCode, { message, plugin })
}
