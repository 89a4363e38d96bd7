import { ModError } from '../base/errors.js'

/**
 * QuickJS's own object format, which the engine reads and writes natively. It keeps what JSON loses (`undefined`,
 * NaN, BigInt, lone surrogates, cycles) and copies long strings without scanning them. Threads use it too, so that a
 * value means the same on every hop.
 */
export const FORMAT_VERSION = 5

export const TAG = {
  null: 1,
  undefined: 2,
  false: 3,
  true: 4,
  int: 5,
  float: 6,
  string: 7,
  object: 8,
  array: 9,
  bigint: 10,
  typedArray: 14,
  arrayBuffer: 15,
  date: 17,
  boxed: 18,
  reference: 19,
} as const

/** By the engine's number for each. */
export const TYPED_ARRAYS = [
  Uint8ClampedArray,
  Int8Array,
  Uint8Array,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  BigInt64Array,
  BigUint64Array,
  // Node 20 has no Float16Array, so its items arrive as their bits.
  Uint16Array,
  Float32Array,
  Float64Array,
] as const

export interface CodecOptions {
  payloadBytes: number
  payloadDepth: number
  /** Only `encode` heeds it. */
  payloadValues?: number
  /** How many levels of our own message lie around the payload. */
  envelopeDepth: number
  /** Whether bytes stay a `Uint8Array`. In events they decay to an object keyed by index. */
  keepsBytes?: boolean
}

/** What a value comes to. `encode` counts a shared part as a copy, since whoever walks the value meets it again. */
export interface Size {
  bytes: number
  /** A few bytes can stand for an object, which costs far more to build and to walk than so much text. */
  values: number
}

/** The share of a value that a number, a boolean or a null counts for in an array. */
const PLAIN_ITEM = 1 / 8

/** What a key adds where it first appears. An object with thousands of keys is slow to build, and to list. */
export const NEW_KEY = 4

const BYTES_PER_VALUE = 32

/** About the memory that it takes once it is decoded. */
export function weightOf({ bytes, values }: Size): number {
  return bytes + values * BYTES_PER_VALUE
}

/** What an item of an array adds to `values`. */
export function countOf(item: unknown): number {
  return typeof item === 'string' || (typeof item === 'object' && item !== null) ? 1 : PLAIN_ITEM
}

export const UNLIMITED: CodecOptions = { payloadBytes: Infinity, payloadDepth: Infinity, envelopeDepth: 0 }

/** Room for the fields of our own message, so that a payload at the limit still passes. */
export const ENVELOPE_BYTES = 256

export function tooLarge({ payloadBytes }: CodecOptions): ModError {
  return new ModError('PAYLOAD_TOO_LARGE', {
    message: `the value is larger than limits.payloadBytes (${payloadBytes})`,
  })
}

export function tooMany({ payloadValues }: CodecOptions): ModError {
  return new ModError('PAYLOAD_TOO_LARGE', {
    message: `a mod's value has more fields and items than limits.payloadValues allows (${payloadValues})`,
  })
}

export function tooDeep({ payloadDepth }: CodecOptions): ModError {
  return new ModError('PAYLOAD_TOO_DEEP', {
    message: `the value nests deeper than limits.payloadDepth (${payloadDepth})`,
  })
}
