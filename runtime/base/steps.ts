import type { Cipher } from 'node:crypto'

/** How far each look moves a plugin's clock within a step, so that a loop which waits for it still ends. */
const TICK_MS = 1 / 128
const KEYSTREAM_BYTES = 512

/** One thing that reaches a recorded session from outside, and all that the session does about it. */
export interface Step {
  number: number
  /** In milliseconds since 1970. */
  time: number
}

/** Time and chance in a recorded session. Both follow from the seed and the step, so a replay finds them again. */
export class Steps {
  readonly seed: string
  current: Step
  readonly #sources = new Map<string, TimeAndChance>()

  constructor(seed: string, current: Step) {
    this.seed = seed
    this.current = current
  }

  /** Each plugin has its own, so that a change to one mod moves nothing in the others. */
  of(plugin: string): TimeAndChance {
    const source = this.#sources.get(plugin) ?? new TimeAndChance(this, plugin)
    this.#sources.set(plugin, source)
    return source
  }
}

export class TimeAndChance {
  readonly #steps: Steps
  readonly #plugin: string
  #time = -Infinity
  #keystream: { step: number; cipher: Cipher; unused: Buffer } | undefined

  constructor(steps: Steps, plugin: string) {
    this.#steps = steps
    this.#plugin = plugin
  }

  /** In milliseconds since 1970, with a fraction. */
  now(): number {
    return (this.#time = Math.max(this.#time + TICK_MS, this.#steps.current.time))
  }

  /** As good as the system's own for whoever lacks the seed. They start afresh in each step. */
  bytes(count: number): Buffer {
    const { seed, current } = this.#steps
    if (this.#keystream?.step !== current.number) {
      const { createCipheriv, createHash } = process.getBuiltinModule('node:crypto')
      const key = createHash('sha256').update(`${seed} ${current.number} ${this.#plugin}`).digest()
      const cipher = createCipheriv('aes-256-ctr', key, Buffer.alloc(16))
      this.#keystream = { step: current.number, cipher, unused: Buffer.alloc(0) }
    }
    const stream = this.#keystream
    if (stream.unused.length < count) stream.unused = stream.cipher.update(Buffer.alloc(count + KEYSTREAM_BYTES))
    const taken = stream.unused.subarray(0, count)
    stream.unused = stream.unused.subarray(count)
    return taken
  }

  /** From 0 up to 1, in 53 bits. */
  fraction(): number {
    return Number(this.bytes(8).readBigUInt64BE() >> 11n) / 2 ** 53
  }

  uuid(): string {
    const bytes = this.bytes(16)
    bytes.writeUInt8(0x40 | (bytes.readUInt8(6) & 0x0f), 6)
    bytes.writeUInt8(0x80 | (bytes.readUInt8(8) & 0x3f), 8)
    return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
  }
}
