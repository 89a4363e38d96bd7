import { decode } from './decode.js'
import { encode } from './encode.js'
import { type CodecOptions, type Size, UNLIMITED, weightOf } from './format.js'
import type { Branch } from './trunk.js'

/** The weight of the messages that may be on their way in one direction. A single message may be heavier. */
export const WINDOW_BYTES = 4 * 1024 * 1024
/** What a message weighs besides its content. */
const MESSAGE_BYTES = 1024

/** A message, or a number: if positive it asks for a receipt for that many bytes, and if negative it is the receipt. */
export type Parcel = string | number

export type Envelope = [op: number, id: number, value: unknown]

export interface LineOptions {
  /** Whether messages past the window wait here. If not, the sender must heed `isFull` itself. */
  holdsBack: boolean
  /** Must pass each parcel to `open`, in order, but may take its time. */
  onParcel(parcel: Parcel): void
  onMessage(envelope: Envelope): void
  /** Resolves when the messages so far have left this end's memory. The other end gets its receipt only then. */
  digested?(): Promise<unknown>
  onRoom?(): void
}

/** One end of a session's messages between threads. A port queues without bound, so each end counts what the other has yet to take. */
export class Line {
  readonly lastSent: Size = { bytes: 0, values: 0 }
  readonly lastReceived: Size = { bytes: 0, values: 0 }
  readonly #branch: Branch
  readonly #options: LineOptions
  /** In order. A key that is a string names a topic, of which only the latest message is worth sending. */
  readonly #held = new Map<string | symbol, [text: string, weight: number]>()
  #unreceipted = 0
  #unasked = 0

  constructor(branch: Branch, options: LineOptions) {
    this.#branch = branch
    this.#options = options
    branch.onParcel = (parcel): void =>
      typeof parcel === 'number' && parcel < 0 ? this.#onReceipt(-parcel) : options.onParcel(parcel)
  }

  get isFull(): boolean {
    return this.#unreceipted >= WINDOW_BYTES
  }

  /** Throws if the message is past `limits`. */
  send(envelope: Envelope, limits: CodecOptions, topic?: string): void {
    // A string is the cheapest thing that a port carries.
    const text = encode(envelope, limits, { size: this.lastSent }).toString('latin1')
    const weight = weightOf(this.lastSent) + MESSAGE_BYTES
    if (this.#options.holdsBack && this.isFull) this.#held.set(topic ?? Symbol(), [text, weight])
    else this.#post(text, weight)
  }

  open(parcel: Parcel): void {
    if (typeof parcel === 'number')
      return void Promise.resolve(this.#options.digested?.()).then(() => this.#branch.post(-parcel))
    this.#options.onMessage(decode(Buffer.from(parcel, 'latin1'), UNLIMITED, { size: this.lastReceived }) as Envelope)
  }

  #post(text: string, weight: number): void {
    this.#branch.post(text)
    this.#unreceipted += weight
    if ((this.#unasked += weight) < WINDOW_BYTES / 2) return
    this.#branch.post(this.#unasked)
    this.#unasked = 0
  }

  #onReceipt(bytes: number): void {
    this.#unreceipted -= bytes
    for (const [key, message] of this.#held) {
      if (this.isFull) return
      this.#held.delete(key)
      this.#post(...message)
    }
    if (!this.isFull) this.#options.onRoom?.()
  }
}
