import { bytes, oneOf, text, type Bridge } from './arguments.js'

const OUTSIDE_ALPHABET = { base64: /[^A-Za-z\d+/]/, base64url: /[^\w-]/ }
const ALPHABETS = ['base64', 'base64url'] as const
const LAST_CHUNK_RULES = ['loose', 'strict', 'stop-before-partial'] as const

/** A copy, because a small Buffer is a view of a pool that holds other realms' data. */
const owned = (buffer: Buffer): Uint8Array => new Uint8Array(buffer)

/** Buffer skips what it cannot read, while `Uint8Array.fromBase64` has to refuse it. */
function decodeBase64(input: unknown, alphabetName: unknown, lastChunkRule: unknown): Uint8Array {
  const alphabet = oneOf(alphabetName, 'alphabet', ALPHABETS)
  const rule = oneOf(lastChunkRule, 'lastChunkHandling', LAST_CHUNK_RULES)
  const padded = text(input, 'The base64 text').replace(/[\t\n\f\r ]+/g, '')
  const digits = padded.replace(/==?$/, '')
  const rest = digits.length % 4
  const padding = padded.length - digits.length
  const isWhole = padded.length % 4 === 0
  const refuse = (why: string): never => {
    throw new SyntaxError(`Invalid ${alphabet}: ${why}`)
  }
  if (OUTSIDE_ALPHABET[alphabet].test(digits)) refuse('a character is outside the alphabet')
  if (padding > 0 && (rest < 2 || rest + padding > 4)) refuse('the padding is misplaced')
  if (!isWhole && rule === 'stop-before-partial') return owned(Buffer.from(digits.slice(0, -rest), alphabet))
  if (!isWhole && (rest === 1 || padding > 0 || rule === 'strict')) refuse('the last chunk is incomplete')
  const decoded = Buffer.from(digits, alphabet)
  if (rule === 'strict' && !decoded.toString(alphabet).startsWith(digits)) refuse('the last chunk has stray bits')
  return owned(decoded)
}

function decodeHex(input: unknown): Uint8Array {
  const digits = text(input, 'The hex text')
  if (digits.length % 2 === 1 || /[^\da-f]/i.test(digits)) {
    throw new SyntaxError('Invalid hex: expected pairs of digits')
  }
  return owned(Buffer.from(digits, 'hex'))
}

export const CODEC_BRIDGES: Record<string, Bridge> = {
  'utf8.encode': (input) => new TextEncoder().encode(text(input, 'The text to encode')),
  'utf8.decode': (input, fatal) =>
    new TextDecoder('utf-8', { fatal: fatal === true, ignoreBOM: true }).decode(bytes(input, 'The data to decode')),
  'base64.encode': (input, alphabet) => bytes(input, 'The data').toString(oneOf(alphabet, 'alphabet', ALPHABETS)),
  'base64.decode': decodeBase64,
  'hex.encode': (input) => bytes(input, 'The data').toString('hex'),
  'hex.decode': decodeHex,
  atob: (input) => atob(text(input, 'The base64 text')),
  btoa: (input) => btoa(text(input, 'The text to encode')),
}
