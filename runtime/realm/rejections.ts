import { type Heap, VALUE_BYTES } from './heap.js'
import { REJECTION_TRACKER, RUNTIME_FIELD } from './pinned.js'
import type { EngineHooks } from './wasm.js'

const BOOLEAN_TAG = 1n << 32n

/**
 * Has the engine call the guest's `tracker` when a promise rejects with no handler, and when it gets one late.
 * The library does not offer this callback of QuickJS, so its pointer is written into the runtime's structure.
 */
export function rejectionTracker(heap: Heap, tracker: number, onTracked: () => void): EngineHooks['trackRejection'] {
  const values = heap.allocate(3 * VALUE_BYTES)
  heap.bytes.writeInt32LE(REJECTION_TRACKER, heap.layout.runtime + RUNTIME_FIELD.rejectionTracker)
  return (_context, promise, reason, isHandled) => {
    const args = [promise, reason, BOOLEAN_TAG | BigInt(isHandled)].map((value, i) => {
      heap.bytes.writeBigInt64LE(value, values + i * VALUE_BYTES)
      return values + i * VALUE_BYTES
    })
    heap.discard(heap.call(tracker, ...args))
    onTracked()
  }
}
