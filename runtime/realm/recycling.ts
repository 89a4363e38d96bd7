import { INITIAL_BYTES, type WasmInstance } from './wasm.js'

const MOST_SPARES = 8
const BLOCK_BYTES = 16_384
const ZEROS = Buffer.alloc(BLOCK_BYTES)

/** V8 counts each new memory at its full size, and answers every few of them with a full collection. */
const spares: WasmInstance[] = []

/** Takes an engine that no call is inside of, and that no exception has ever unwound. */
export function recycle(instance: WasmInstance): void {
  if (instance.memory.buffer.byteLength !== INITIAL_BYTES || spares.length >= MOST_SPARES) return
  instance.hooks = instance.engine.callbacks = undefined
  spares.push(instance)
}

/** An engine with this cap whose memory is all zeros, if one is spare. Nothing of its last realm is left in it. */
export function takeSpare(heapBytes: number): WasmInstance | undefined {
  const at = spares.findLastIndex((spare) => spare.heapBytes === heapBytes)
  // With none of this size, the last one goes, so that spares of another size do not hold the places for ever.
  const [instance] = spares.splice(at, 1)
  if (!instance || at < 0) return undefined
  const bytes = Buffer.from(instance.memory.buffer)
  // Pages that were never written stay untouched, and so cost no memory.
  for (let start = 0; start < bytes.length; start += BLOCK_BYTES) {
    if (ZEROS.compare(bytes, start, start + BLOCK_BYTES) !== 0) bytes.fill(0, start, start + BLOCK_BYTES)
  }
  return instance
}
