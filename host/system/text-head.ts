import { StringDecoder } from 'node:string_decoder'

/** Keeps the start of a stream of bytes, as text. */
export class TextHead {
  readonly #decoder = new StringDecoder()
  #text = ''
  #room: number

  constructor(maxBytes: number) {
    this.#room = maxBytes
  }

  get isTruncated(): boolean {
    return this.#room < 0
  }

  add(bytes: Buffer): void {
    if (this.#room > 0) this.#text += this.#decoder.write(bytes.subarray(0, this.#room))
    this.#room -= bytes.length
  }

  /** A character that the cut went through is left out. */
  text(): string {
    return this.isTruncated ? this.#text : this.#text + this.#decoder.end()
  }
}
