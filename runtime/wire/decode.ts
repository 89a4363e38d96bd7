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
  TYPED_ARRAYS,
} from './format.js'

/** What an item of a typed array is charged once it is a field of an object. */
const DECAYED_ITEM_BYTES = 8

/** Up to here a loop is quicker than a call into Node, and V8 still makes a flat string. */
const SHORT_STRING = 12

/** Reads what `encode` or the engine wrote between `start` and `end`, as plain data. `size` is filled in. */
export function decode(
  bytes: Buffer,
  options: CodecOptions,
  { start = 0, end = bytes.length, size }: { start?: number; end?: number; size?: Size } = {},
): unknown {
  const decoder = new Decoder(bytes, options, start, end)
  const value = decoder.finish()
  if (size) {
    size.bytes = end - start
    size.values = decoder.values
  }
  return value
}

class Decoder {
  /** Those that were built: a shared part counts once. */
  values = 0
  readonly #bytes: Buffer
  readonly #options: CodecOptions
  readonly #end: number
  #at: number
  /** Bytes that may still be added by expansion: a shared object or key costs what a copy would, as in JSON. */
  #room: number
  #expanded = 0
  readonly #keys: string[] = []
  readonly #objects: unknown[] = []
  readonly #sizes: number[] = []
  /** How many levels each object has, so that references cannot stack them past the limit. */
  readonly #heights: number[] = []
  #leastDepthLeft = Infinity

  constructor(bytes: Buffer, options: CodecOptions, start: number, end: number) {
    this.#bytes = bytes
    this.#options = options
    this.#at = start
    this.#end = end
    this.#room = options.payloadBytes + ENVELOPE_BYTES - (end - start)
  }

  finish(): unknown {
    this.#expand(0)
    if (this.#byte() !== FORMAT_VERSION) throw new RangeError('unknown version of the value format')
    for (let count = this.#varint(); count > 0; count--) this.#keys.push(this.#string())
    this.values = this.#keys.length * NEW_KEY
    for (const key of this.#keys) this.#room += key.length
    return this.#value(this.#options.payloadDepth + this.#options.envelopeDepth)
  }

  #expand(size: number): void {
    this.#expanded += size
    if (this.#expanded > this.#room) throw tooLarge(this.#options)
  }

  #reach(depthLeft: number): void {
    if (depthLeft < 0) throw tooDeep(this.#options)
    if (depthLeft < this.#leastDepthLeft) this.#leastDepthLeft = depthLeft
  }

  /** Moves on by `size` bytes and returns where they start. */
  #take(size: number): number {
    const start = this.#at
    this.#at += size
    if (this.#at > this.#end) throw new RangeError('an encoded value is cut short')
    return start
  }

  #byte(): number {
    return this.#bytes[this.#take(1)]!
  }

  #varint(): number {
    let value = 0
    for (let shift = 0; ; shift += 7) {
      const byte = this.#byte()
      value |= (byte & 0x7f) << shift
      if (byte < 0x80) return value >>> 0
    }
  }

  #string(): string {
    const header = this.#varint()
    const isWide = (header & 1) === 1
    const start = this.#take((header >>> 1) * (isWide ? 2 : 1))
    if (isWide || this.#at - start > SHORT_STRING)
      return this.#bytes.toString(isWide ? 'utf16le' : 'latin1', start, this.#at)
    let text = ''
    for (let i = start; i < this.#at; i++) text += String.fromCharCode(this.#bytes[i]!)
    return text
  }

  #value(depthLeft: number): unknown {
    const tag = this.#byte()
    switch (tag) {
      case TAG.string:
        return this.#string()
      case TAG.int: {
        const zigzag = this.#varint()
        return (zigzag >>> 1) ^ -(zigzag & 1)
      }
      case TAG.null:
        return null
      case TAG.undefined:
        return undefined
      case TAG.false:
        return false
      case TAG.true:
        return true
      case TAG.float:
        return this.#bytes.readDoubleLE(this.#take(8))
      case TAG.bigint:
        return this.#bigint()
      case TAG.reference: {
        const index = this.#varint()
        this.#expand(this.#sizes[index] ?? 0)
        this.#reach(depthLeft - (this.#heights[index] ?? 0))
        return this.#objects[index]
      }
      default:
        return this.#numbered(tag, depthLeft)
    }
  }

  #bigint(): bigint {
    const size = this.#varint()
    if (size === 0) return 0n
    const digits = Buffer.from(this.#bytes.subarray(this.#take(size), this.#at))
      .reverse()
      .toString('hex')
    return BigInt.asIntN(size * 8, BigInt(`0x${digits}`))
  }

  /** A value that later references can name. */
  #numbered(tag: number, depthLeft: number): unknown {
    const leastOutside = this.#leastDepthLeft
    this.#leastDepthLeft = Infinity
    this.#reach(depthLeft - 1)
    const index = this.#objects.push(undefined) - 1
    const before = this.#at + this.#expanded
    this.#sizes.push(0)
    this.#heights.push(0)
    if (tag === TAG.object) this.#fields((this.#objects[index] = {}), depthLeft - 1)
    else if (tag === TAG.array) this.#items((this.#objects[index] = []), depthLeft - 1)
    else this.#objects[index] = this.#builtIn(tag)
    this.#sizes[index] = this.#at + this.#expanded - before
    if (depthLeft !== Infinity) this.#heights[index] = depthLeft - this.#leastDepthLeft
    this.#reach(leastOutside)
    return this.#objects[index]
  }

  #items(list: unknown[], depthLeft: number): void {
    for (let count = this.#varint(); count > 0; count--) {
      const item = this.#value(depthLeft)
      this.values += countOf(item)
      list.push(item)
    }
  }

  #fields(object: Record<string, unknown>, depthLeft: number): void {
    for (let count = this.#varint(); count > 0; count--) {
      const name = this.#varint()
      this.values += 1
      const key = name & 1 ? name >>> 1 : this.#keys[(name >>> 1) - 1]
      if (key === undefined) throw new RangeError('an encoded value names a key that it lacks')
      if (typeof key === 'string') this.#expand(key.length)
      const value = this.#value(depthLeft)
      if (key !== '__proto__') object[key] = value
      else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true })
    }
  }

  #builtIn(tag: number): unknown {
    if (tag === TAG.date) {
      const time = this.#value(0)
      if (typeof time !== 'number') throw new RangeError('an encoded date holds no time')
      return new Date(time).toJSON()
    }
    if (tag === TAG.boxed) return this.#value(0)
    if (tag === TAG.arrayBuffer) {
      const size = this.#varint()
      this.#varint() // the length that it may grow to
      const decayed = {}
      buffers.set(decayed, new Uint8Array(this.#bytes.subarray(this.#take(size), this.#at)).buffer)
      return decayed
    }
    const View = tag === TAG.typedArray ? TYPED_ARRAYS[this.#byte()] : undefined
    if (!View) throw new RangeError(`unknown tag ${tag} in an encoded value`)
    const [length, offset] = [this.#varint(), this.#varint()]
    const buffer = buffers.get(this.#value(1) as object)
    if (!buffer) throw new RangeError('a typed array has no buffer')
    const view = new View(buffer, offset, length)
    if (this.#options.keepsBytes) return view
    this.#expand(length * DECAYED_ITEM_BYTES)
    this.values += length
    return { ...view }
  }
}

/** An ArrayBuffer arrives as an empty object; the views on it find its bytes here. */
const buffers = new WeakMap<object, ArrayBuffer>()
