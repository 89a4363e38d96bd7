import type { GlobalsHost } from './host.js'

/** An sfc32 generator. The engine's own was seeded before the snapshot, so every realm would repeat its sequence. */
export function createRandom(host: GlobalsHost): () => number {
  let a = 0
  let b = 0
  let c = 0
  let counter = 0
  let isSeeded = false

  function seed(): void {
    const bytes = host.bridge('crypto.random', 12) as Uint8Array
    const words = new DataView(bytes.buffer, bytes.byteOffset)
    a = words.getInt32(0)
    b = words.getInt32(4)
    c = words.getInt32(8)
    isSeeded = true
  }

  function step(): number {
    counter = (counter + 1) | 0
    const word = (a + b + counter) | 0
    a = b ^ (b >>> 9)
    b = (c + (c << 3)) | 0
    c = (((c << 21) | (c >>> 11)) + word) | 0
    return word
  }

  return () => {
    if (!isSeeded) {
      const recorded = host.bridge('random.recorded')
      if (typeof recorded === 'number') return recorded
      seed()
    }
    return ((step() >>> 5) * 2 ** 26 + (step() >>> 6)) / 2 ** 53
  }
}
