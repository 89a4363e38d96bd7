/** The guest is untrusted, so each bridge checks its arguments with these before it does any work. */

export type Bridge = (...args: unknown[]) => unknown

/** For work that grows only with its input. What crosses the bridge is also held to `limits.payloadBytes`. */
const MAX_BULK_LENGTH = 32 * 1024 * 1024

export function namedError(name: string, message: string): Error {
  return Object.assign(new Error(message), { name })
}

function within<Sized extends { length: number }>(value: Sized, max: number, what: string, unit: string): Sized {
  if (value.length > max) throw new RangeError(`${what} is too long: ${value.length} ${unit}, and the limit is ${max}`)
  return value
}

export function text(value: unknown, what: string, max = MAX_BULK_LENGTH): string {
  if (typeof value !== 'string') throw new TypeError(`${what} must be a string`)
  return within(value, max, what, 'characters')
}

export function bytes(value: unknown, what: string): Buffer {
  if (!(value instanceof Uint8Array)) throw new TypeError(`${what} must be a Uint8Array`)
  return within(Buffer.from(value.buffer, value.byteOffset, value.length), MAX_BULK_LENGTH, what, 'bytes')
}

export function list(value: unknown, what: string, max: number): unknown[] {
  if (!Array.isArray(value)) throw new TypeError(`${what} must be an array`)
  return Array.from(within(value, max, what, 'items'))
}

export function number(value: unknown, what: string): number {
  if (typeof value !== 'number') throw new TypeError(`${what} must be a number`)
  return value
}

export function oneOf<Name extends string>(value: unknown, what: string, names: readonly Name[]): Name {
  if (!names.includes(value as Name)) throw new TypeError(`${what} must be one of ${names.join(', ')}`)
  return value as Name
}
