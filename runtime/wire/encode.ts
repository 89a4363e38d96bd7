import { types } from 'node:util'
import {
  type CodecOptions,
  countOf,
  ENVELOPE_BYTES,
  FORMAT_VERSION,
  NEW_KEY,
  type Size,
  TAG,
  tooDeep,
  tooLarge,
  tooMany,
  TYPED_ARRAYS,
} from './format.js'

/** The table of keys precedes the values but is known last, so the values start behind a gap. */
const HEADER_GAP = 4096
const SCRATCH_BYTES = 256 * 1024
/** Its header fits one byte. */
const SHORT_STRING = 63
const BEYOND_LATIN1 = /[\u0100-\uffff]/

const scratch = Buffer.allocUnsafeSlow(SCRATCH_BYTES)

/**
 * Writes plain data: own enumerable string keys, dates as their ISO text, no functions or symbols.
 * The bytes are valid until the next call. The engine writes references but does not read them, so with `onStandIn`
 * each is written as a date. `size` is filled in.
 */
export function encode(
  value: unknown,
  options: CodecOptions,
  { onStandIn, size }: { onStandIn?: () => void; size?: Size } = {},
): Buffer {
  return new Encoder(options, onStandIn).finish(value, size)
}

class Encoder {
  #bytes = scratch
  #at = HEADER_GAP
  readonly #limit: number
  /** What shared objects and keys would add as copies. The decoder charges it, and both must refuse the same values. */
  #expanded = 0
  #values = 0
  readonly #sizes: number[] = []
  readonly #counts: number[] = []
  readonly #options: CodecOptions
  readonly #keys = new Map<string, number>()
  readonly #objects = new Map<object, number>()
  readonly #onStandIn: (() => void) | undefined

  constructor(options: CodecOptions, onStandIn: (() => void) | undefined) {
    this.#onStandIn = onStandIn
    this.#options = options
    this.#limit = HEADER_GAP + options.payloadBytes + ENVELOPE_BYTES
  }

  finish(value: unknown, size: Size | undefined): Buffer {
    this.#value(value, this.#options.payloadDepth + this.#options.envelopeDepth)
    const bodyEnd = this.#at
    this.#reserve(6)
    this.#bytes[this.#at++] = FORMAT_VERSION
    this.#varint(this.#keys.size)
    for (const key of this.#keys.keys()) this.#string(key)
    if (this.#at + this.#expanded > this.#limit) throw tooLarge(this.#options)
    this.#values += this.#keys.size * NEW_KEY
    if (this.#values > (this.#options.payloadValues ?? Infinity)) throw tooMany(this.#options)
    if (size) {
      size.bytes = this.#at - HEADER_GAP + this.#expanded
      size.values = this.#values
    }

    const bytes = this.#bytes
    const start = HEADER_GAP - (this.#at - bodyEnd)
    if (start < 0) return Buffer.concat([bytes.subarray(bodyEnd, this.#at), bytes.subarray(HEADER_GAP, bodyEnd)])
    bytes.copyWithin(start, bodyEnd, this.#at)
    return bytes.subarray(start, bodyEnd)
  }

  #reserve(size: number): void {
    const needed = this.#at + size
    if (needed > this.#limit + ENVELOPE_BYTES) throw tooLarge(this.#options)
    if (needed <= this.#bytes.length) return
    const larger = Buffer.allocUnsafe(Math.max(needed + HEADER_GAP, this.#bytes.length * 2))
    this.#bytes.copy(larger, 0, 0, this.#at)
    this.#bytes = larger
  }

  #varint(value: number): void {
    let rest = value >>> 0
    for (; rest > 0x7f; rest >>>= 7) this.#bytes[this.#at++] = rest | 0x80
    this.#bytes[this.#at++] = rest
  }

  #tagged(tag: number, count: number): void {
    this.#bytes[this.#at++] = tag
    this.#varint(count)
  }

  #string(text: string): void {
    if (text.length <= SHORT_STRING && this.#shortLatin1(text)) return
    const isWide = BEYOND_LATIN1.test(text)
    this.#reserve(5 + text.length * (isWide ? 2 : 1))
    this.#varint(text.length * 2 + Number(isWide))
    this.#at += this.#bytes.write(text, this.#at, isWide ? 'utf16le' : 'latin1')
  }

  /** Most strings are keys and names, for which a loop is quicker than a call into Node. */
  #shortLatin1(text: string): boolean {
    this.#reserve(1 + text.length)
    const bytes = this.#bytes
    let at = this.#at
    bytes[at++] = text.length * 2
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i)
      if (code > 0xff) return false
      bytes[at++] = code
    }
    this.#at = at
    return true
  }

  #value(value: unknown, depthLeft: number): void {
    this.#reserve(16)
    if (typeof value === 'string') {
      this.#bytes[this.#at++] = TAG.string
      this.#string(value)
    } else if (typeof value === 'number') this.#number(value)
    else if (typeof value === 'boolean') this.#bytes[this.#at++] = value ? TAG.true : TAG.false
    else if (typeof value === 'bigint') this.#bigint(value)
    else if (value === null) this.#bytes[this.#at++] = TAG.null
    else if (typeof value === 'object') this.#object(value, depthLeft)
    else this.#bytes[this.#at++] = TAG.undefined
  }

  #number(value: number): void {
    if (Object.is(value, value | 0)) return this.#tagged(TAG.int, (value << 1) ^ (value >> 31))
    this.#bytes[this.#at++] = TAG.float
    this.#at = this.#bytes.writeDoubleLE(value, this.#at)
  }

  /** Two's complement, little-endian, in the fewest bytes. */
  #bigint(value: bigint): void {
    const magnitude = value < 0n ? ~value : value
    const size = value === 0n ? 0 : (magnitude.toString(2).length >> 3) + 1
    this.#reserve(6 + size)
    this.#tagged(TAG.bigint, size)
    if (size === 0) return
    // Its digits take long to work out.
    this.#values += size >> 1
    const digits = BigInt.asUintN(size * 8, value)
      .toString(16)
      .padStart(size * 2, '0')
    this.#at += Buffer.from(digits, 'hex').reverse().copy(this.#bytes, this.#at)
  }

  #object(value: object, depthLeft: number): void {
    const known = this.#objects.get(value)
    if (known !== undefined) return this.#reference(known)
    const isArray = Array.isArray(value)
    if (!isArray && Object.getPrototypeOf(value) !== Object.prototype) {
      if (types.isDate(value)) return this.#value(value.toJSON(), depthLeft)
      if (types.isBoxedPrimitive(value)) return this.#value(value.valueOf(), depthLeft)
      if (this.#options.keepsBytes && value instanceof Uint8Array) return this.#byteArray(value)
    }
    if (depthLeft === 0) throw tooDeep(this.#options)
    const index = this.#objects.size
    const before = this.#at + this.#expanded
    const valuesBefore = this.#values
    this.#objects.set(value, index)
    this.#sizes[index] = this.#counts[index] = 0
    if (isArray) this.#items(value, depthLeft - 1)
    else this.#fields(value as Record<string, unknown>, depthLeft - 1)
    this.#sizes[index] = this.#at + this.#expanded - before
    this.#counts[index] = this.#values - valuesBefore
  }

  #items(list: unknown[], depthLeft: number): void {
    this.#tagged(TAG.array, list.length)
    for (let i = 0; i < list.length; i++) {
      const item = list[i]
      this.#values += countOf(item)
      this.#value(item, depthLeft)
    }
  }

  #reference(index: number): void {
    this.#expanded += this.#sizes[index] ?? 0
    this.#values += this.#counts[index] ?? 0
    if (this.#expanded > this.#limit) throw tooLarge(this.#options)
    if (!this.#onStandIn) return this.#tagged(TAG.reference, index)
    this.#onStandIn()
    this.#bytes[this.#at++] = TAG.date
    this.#number(index)
  }

  #fields(object: Record<string, unknown>, depthLeft: number): void {
    const keys = Object.keys(object).filter((key) => typeof object[key] !== 'function')
    this.#tagged(TAG.object, keys.length)
    this.#values += keys.length
    for (const key of keys) {
      let index = this.#keys.get(key)
      if (index === undefined) this.#keys.set(key, (index = this.#keys.size + 1))
      else this.#expanded += key.length
      this.#reserve(5)
      this.#varint(index * 2)
      this.#value(object[key], depthLeft)
    }
  }

  #byteArray(value: Uint8Array): void {
    // The view and its buffer each take a number among the objects.
    this.#objects.set(value, this.#objects.size).set({}, this.#objects.size)
    this.#reserve(24 + value.length)
    this.#tagged(TAG.typedArray, TYPED_ARRAYS.indexOf(Uint8Array))
    this.#varint(value.length)
    this.#varint(0)
    this.#tagged(TAG.arrayBuffer, value.length)
    this.#varint(-1) // not resizable
    this.#bytes.set(value, this.#at)
    this.#at += value.length
  }
}
