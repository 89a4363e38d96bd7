import type { GlobalsHost } from '../globals/host.js'
import { bytesOf } from './shared/buffers.js'
import { named } from './shared/classes.js'

const UTF8_LABELS = ['utf-8', 'utf8', 'unicode-1-1-utf-8', 'unicode11utf8', 'unicode20utf8', 'x-unicode20utf8']
const isContinuation = (byte = 0): boolean => (byte & 0xc0) === 0x80

/** Where the last character starts if the bytes end in the middle of it, else their length. */
function endOfWholeCharacters(bytes: Uint8Array): number {
  let start = bytes.length - 1
  while (start > bytes.length - 3 && isContinuation(bytes[start])) start--
  const lead = bytes[start] ?? 0
  const needed = lead >= 0xc2 && lead <= 0xf4 ? Math.clz32(~lead << 24) : 0
  return bytes.length - start < needed ? start : bytes.length
}

function concat(head: Uint8Array, tail: Uint8Array): Uint8Array {
  const joined = new Uint8Array(head.length + tail.length)
  joined.set(head)
  joined.set(tail, head.length)
  return joined
}

export default (host: GlobalsHost): object => {
  class TextEncoder {
    get encoding(): string {
      return 'utf-8'
    }

    encode(text: unknown = ''): Uint8Array {
      return host.bridge('utf8.encode', `${text}`) as Uint8Array
    }

    encodeInto(text: unknown, target: Uint8Array): { read: number; written: number } {
      // One unit more than can fit, so that a surrogate pair at the edge is not taken for a lone surrogate.
      const all = this.encode(`${text}`.slice(0, target.length + 1))
      let written = Math.min(all.length, target.length)
      while (isContinuation(all[written])) written--
      const bytes = all.subarray(0, written)
      target.set(bytes)
      return { read: (host.bridge('utf8.decode', bytes, false) as string).length, written }
    }
  }

  class TextDecoder {
    readonly #fatal: boolean
    readonly #ignoreBOM: boolean
    /** The start of a character that the next chunk of a stream completes. */
    #held: Uint8Array | undefined
    #isAtStart = true

    constructor(label: unknown = 'utf-8', options?: { fatal?: boolean; ignoreBOM?: boolean }) {
      if (!UTF8_LABELS.includes(`${label}`.trim().toLowerCase())) {
        throw new RangeError(`The "${label}" encoding is not supported: TextDecoder reads UTF-8 only`)
      }
      this.#fatal = Boolean(options?.fatal)
      this.#ignoreBOM = Boolean(options?.ignoreBOM)
    }

    get encoding(): string {
      return 'utf-8'
    }

    get fatal(): boolean {
      return this.#fatal
    }

    get ignoreBOM(): boolean {
      return this.#ignoreBOM
    }

    decode(input: unknown = new Uint8Array(), options?: { stream?: boolean }): string {
      const chunk = bytesOf(input, 'TextDecoder.decode')
      const bytes = this.#held ? concat(this.#held, chunk) : chunk
      const end = options?.stream ? endOfWholeCharacters(bytes) : bytes.length
      const dropsMark = this.#isAtStart && !this.#ignoreBOM
      this.#held = end < bytes.length ? bytes.slice(end) : undefined
      this.#isAtStart = !options?.stream || (this.#isAtStart && end === 0)
      const text = host.bridge('utf8.decode', bytes.subarray(0, end), this.#fatal) as string
      return dropsMark && text[0] === '\ufeff' ? text.slice(1) : text
    }
  }

  return {
    ...named({ TextEncoder, TextDecoder }),
    atob: (text: unknown): string => host.bridge('atob', `${text}`) as string,
    btoa: (text: unknown): string => host.bridge('btoa', `${text}`) as string,
  }
}
