import { type Heap, RUNTIME_FIELD } from './heap.js'
import type { WasmInstance } from './wasm.js'

/**
 * (module (import "a" "f" (func $f (param i32 i64 i64 i32 i32))) (export "f" (func $f)))
 * A table takes only WebAssembly functions, and passing through this module makes one of a JavaScript function.
 */
const ADAPTER = '0061736d01000000' + '01090160057f7e7e7f7f00' + '020701016101660000' + '07050101660000'
const BOOLEAN_TAG = 1n << 32n
const VALUE_BYTES = 8

let adapter: WebAssembly.Module | undefined

/** Has the engine call the guest's `tracker` when a promise rejects with no handler, and when it gets one late. */
export function trackRejections(
  heap: Heap,
  { table, spareSlot }: WasmInstance,
  tracker: number,
  onTracked: () => void,
): void {
  const values = heap.allocate(3 * VALUE_BYTES)
  const f = (_context: number, promise: bigint, reason: bigint, isHandled: number): void => {
    const args = [promise, reason, BOOLEAN_TAG | BigInt(isHandled)].map((value, i) => {
      heap.bytes.writeBigInt64LE(value, values + i * VALUE_BYTES)
      return values + i * VALUE_BYTES
    })
    heap.discard(heap.call(tracker, ...args))
    onTracked()
  }
  adapter ??= new WebAssembly.Module(Buffer.from(ADAPTER, 'hex'))
  table.set(spareSlot, new WebAssembly.Instance(adapter, { a: { f } }).exports.f)
  heap.bytes.writeInt32LE(spareSlot, heap.layout.runtime + RUNTIME_FIELD.rejectionTracker)
}
