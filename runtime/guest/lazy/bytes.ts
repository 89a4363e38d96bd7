import type { GlobalsHost } from '../globals/host.js'

interface Base64Options {
  alphabet?: string
  lastChunkHandling?: string
  omitPadding?: boolean
}
interface Progress {
  read: number
  written: number
}

const LAST_CHUNK_RULES = ['loose', 'strict', 'stop-before-partial'] as const

/** The first of `allowed` is the default. */
function choice(name: string, value: string | undefined, allowed: readonly [string, ...string[]]): string {
  if (value === undefined) return allowed[0]
  if (!allowed.includes(value)) throw new TypeError(`${name} must be one of ${allowed.join(', ')}`)
  return value
}

function checkText(text: unknown): string {
  if (typeof text !== 'string') throw new TypeError('The text to decode must be a string')
  return text
}

function checkBytes(bytes: unknown): Uint8Array {
  if (!(bytes instanceof Uint8Array)) throw new TypeError('The receiver must be a Uint8Array')
  return bytes
}

const alphabetOf = (options?: Base64Options): string => choice('alphabet', options?.alphabet, ['base64', 'base64url'])

/** The index just past the first `count` characters that are not white space. */
function indexAfter(text: string, count: number): number {
  let index = 0
  for (let seen = 0; seen < count; index++) if (text.charCodeAt(index) > 32) seen++
  return index
}

/** The base64 and hex methods of Uint8Array. */
export default (host: GlobalsHost): object => {
  function fromBase64(text: unknown, options?: Base64Options): Uint8Array {
    const lastChunk = choice('lastChunkHandling', options?.lastChunkHandling, LAST_CHUNK_RULES)
    return host.bridge('base64.decode', checkText(text), alphabetOf(options), lastChunk) as Uint8Array
  }

  const fromHex = (text: unknown): Uint8Array => host.bridge('hex.decode', checkText(text)) as Uint8Array

  const methods = {
    toBase64(this: unknown, options?: Base64Options): string {
      const text = host.bridge('base64.encode', checkBytes(this), alphabetOf(options)) as string
      const length = Math.ceil((checkBytes(this).length * 4) / 3)
      return options?.omitPadding ? text.slice(0, length) : text.padEnd(Math.ceil(length / 4) * 4, '=')
    },

    toHex(this: unknown): string {
      return host.bridge('hex.encode', checkBytes(this)) as string
    },

    setFromBase64(this: unknown, text: string, options?: Base64Options): Progress {
      const target = checkBytes(this)
      const bytes = fromBase64(text, options)
      const fits = bytes.length <= target.length
      const written = fits ? bytes.length : target.length - (target.length % 3)
      target.set(bytes.subarray(0, written))
      const mayStopEarly = options?.lastChunkHandling === 'stop-before-partial' && written % 3 === 0
      return { read: fits && !mayStopEarly ? text.length : indexAfter(text, (written / 3) * 4), written }
    },

    setFromHex(this: unknown, text: string): Progress {
      const target = checkBytes(this)
      const bytes = fromHex(text).subarray(0, target.length)
      target.set(bytes)
      return { read: bytes.length * 2, written: bytes.length }
    },
  }

  return { statics: { fromBase64, fromHex }, methods }
}
