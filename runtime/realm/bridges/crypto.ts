import type { TimeAndChance } from '../../base/steps.js'
import { bytes, namedError, number, text, type Bridge } from './arguments.js'

/** The quota of the Web Crypto standard. */
const MAX_RANDOM_BYTES = 65_536
const DIGESTS = ['SHA-1', 'SHA-256', 'SHA-384', 'SHA-512']

/** Loaded on first use, to keep it out of a worker's start. */
const nodeCrypto = (): typeof import('node:crypto') => process.getBuiltinModule('node:crypto')

export function random(count: unknown, source?: TimeAndChance): Uint8Array {
  const length = number(count, 'The number of random bytes')
  if (length > MAX_RANDOM_BYTES) {
    throw namedError('QuotaExceededError', `crypto.getRandomValues fills at most ${MAX_RANDOM_BYTES} bytes at a time`)
  }
  return source ? new Uint8Array(source.bytes(length)) : nodeCrypto().randomFillSync(new Uint8Array(length))
}

function digest(algorithm: unknown, data: unknown): Uint8Array {
  const name = text(algorithm, 'The name of the algorithm', 100).toUpperCase()
  if (!DIGESTS.includes(name)) throw namedError('NotSupportedError', `The digest must be one of ${DIGESTS.join(', ')}`)
  const hash = nodeCrypto().createHash(name.replace('-', ''))
  return new Uint8Array(hash.update(bytes(data, 'The data to digest')).digest())
}

export const CRYPTO_BRIDGES: Record<string, Bridge> = {
  'crypto.random': (count) => random(count),
  'crypto.uuid': () => nodeCrypto().randomUUID(),
  'crypto.digest': digest,
}
