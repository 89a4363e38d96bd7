import { MIB } from '../contract/rows/limits.js'
import { decode } from '../wire/decode.js'
import { encode } from '../wire/encode.js'
import { type CodecOptions, type Size, UNLIMITED } from '../wire/format.js'
import type { GuestEntries } from '../wire/host-functions.js'
import { CONTEXT_FIELD, RUNTIME_FIELD } from './pinned.js'
import type { QuickJs, WasmInstance } from './wasm.js'

/** The size of a `JSValue`. */
export const VALUE_BYTES = 8
/** The upper half of a `JSValue` that is a 32-bit integer, and of one that stands for a thrown exception. */
const INTEGER_TAG = 0
const EXCEPTION_TAG = 6
const COLLECT_EVERY_BYTES = 4 * MIB
const MOST_ARGUMENTS = 5
/** The engine's `JS_STRIP_DEBUG`. */
const STRIP_DEBUG = 2

/** A value that the engine cannot write by itself: it holds a function, a getter, a Map or the like. */
export const NOT_NATIVE = Symbol('not native')

/** Where the parts of a booted realm lie. They are the same in every copy of its snapshot. */
export interface Layout {
  runtime: number
  context: number
  /** Room for the argument pointers of one call. */
  scratch: number
  /** The guest's functions, once its script has run. */
  entries?: Record<keyof GuestEntries, number>
}

export class HeapFull extends Error {}

/** Values in and out of one engine. A number named `pointer` is owned by the caller, who frees it. */
export class Heap {
  readonly instance: WasmInstance
  readonly engine: QuickJs
  readonly layout: Layout
  /** The size of the value that `read` decoded last. */
  readonly lastRead: Size = { bytes: 0, values: 0 }
  readonly #memory: WebAssembly.Memory
  readonly #undefined: number
  #view: Buffer
  #uncollectedBytes = 0
  #collectionDueAt = 0

  constructor(instance: WasmInstance, layout?: Layout) {
    const { engine, memory } = (this.instance = instance)
    this.engine = engine
    this.#memory = memory
    this.#undefined = engine._QTS_GetUndefined()
    this.#view = Buffer.from(memory.buffer)
    if (layout) this.layout = layout
    else {
      const runtime = engine._QTS_NewRuntime()
      this.layout = { runtime, context: engine._QTS_NewContext(runtime, 0), scratch: this.allocate(MOST_ARGUMENTS * 4) }
    }
  }

  /** Growing the memory empties every older view of it. */
  get bytes(): Buffer {
    return this.#view.length > 0 ? this.#view : (this.#view = Buffer.from(this.#memory.buffer))
  }

  get hasJobs(): boolean {
    return this.engine._QTS_IsJobPending(this.layout.runtime) !== 0
  }

  /** The library ignores a failed `malloc` and writes over the engine's static data, so nothing goes through it. */
  allocate(size: number): number {
    const address = this.engine._malloc(size)
    if (address === 0) throw new HeapFull()
    return address
  }

  /** A C string, and its length in bytes. */
  allocateText(text: string): [address: number, length: number] {
    const length = Buffer.byteLength(text)
    const address = this.allocate(length + 1)
    this.bytes.write(text, address)
    this.bytes[address + length] = 0
    return [address, length]
  }

  free(pointer: number): void {
    this.engine._QTS_FreeValuePointer(this.layout.context, pointer)
  }

  isException(pointer: number): boolean {
    if (pointer === 0) throw new HeapFull()
    return this.bytes.readInt32LE(pointer + 4) === EXCEPTION_TAG
  }

  integer(pointer: number): number {
    const { bytes, engine, layout } = this
    const isInteger = bytes.readInt32LE(pointer + 4) === INTEGER_TAG
    return isInteger ? bytes.readInt32LE(pointer) : engine._QTS_GetFloat64(layout.context, pointer) | 0
  }

  /** Frees a result, and the exception that it may stand for. */
  discard(pointer: number): void {
    if (this.isException(pointer)) this.free(this.engine._QTS_ResolveException(this.layout.context, pointer))
    this.free(pointer)
  }

  /** Makes the engine collect cycles at its next allocation of an object. */
  requestCollection(): void {
    this.#uncollectedBytes = 0
    this.bytes.writeInt32LE(0, this.layout.runtime + RUNTIME_FIELD.gcThreshold)
  }

  /** Makes the engine ask whether to interrupt at the guest's next jump or call, and not up to 10,000 later. */
  requestPoll(): void {
    this.bytes.writeInt32LE(0, this.layout.context + CONTEXT_FIELD.interruptCounter)
  }

  collect(): void {
    this.requestCollection()
    this.free(this.write({}, UNLIMITED))
  }

  /** For a crowded heap, whose cycles may hold buffers that the guest made. It takes at most a third of the time. */
  collectIfDue(): void {
    const start = performance.now()
    if (start < this.#collectionDueAt) return
    this.collect()
    this.#collectionDueAt = start + 3 * (performance.now() - start)
  }

  write(value: unknown, options: CodecOptions): number {
    let hasStandIns = false
    const encoded = encode(value, options, { onStandIn: () => (hasStandIns = true) })
    // The collector counts allocations, not bytes, so a few cycles that hold large events would fill the heap.
    if ((this.#uncollectedBytes += encoded.length) > COLLECT_EVERY_BYTES) this.requestCollection()
    const address = this.allocate(encoded.length)
    this.bytes.set(encoded, address)
    const buffer = this.engine._QTS_NewArrayBuffer(this.layout.context, address, encoded.length)
    if (this.isException(buffer)) throw new HeapFull()
    const pointer = this.engine._QTS_bjson_decode(this.layout.context, buffer)
    this.free(buffer)
    if (this.isException(pointer)) throw new HeapFull()
    if (hasStandIns) this.discard(this.call(this.layout.entries!.relink, pointer))
    return pointer
  }

  read(pointer: number, options: CodecOptions): unknown {
    const { engine, layout } = this
    const buffer = engine._QTS_bjson_encode(layout.context, pointer)
    if (this.isException(buffer)) {
      this.discard(buffer)
      return NOT_NATIVE
    }
    const length = engine._QTS_GetArrayBufferLength(layout.context, buffer)
    const address = engine._QTS_GetArrayBuffer(layout.context, buffer)
    this.free(buffer)
    if (address === 0) return NOT_NATIVE
    try {
      return decode(this.bytes, options, { start: address, end: address + length, size: this.lastRead })
    } finally {
      engine._free(address)
    }
  }

  call(callee: number, ...args: number[]): number {
    const { engine, layout, bytes } = this
    for (let i = 0; i < args.length; i++) bytes.writeUInt32LE(args[i]!, layout.scratch + i * 4)
    return engine._QTS_Call(layout.context, callee, this.#undefined, args.length, layout.scratch)
  }

  /** Runs a script of our own, and returns its value. */
  evaluate(code: string, name: string): number {
    const [source, length] = this.allocateText(code)
    const [file] = this.allocateText(name)
    const pointer = this.engine._QTS_Eval(this.layout.context, source, length, file, 0, 0)
    this.engine._free(source)
    this.engine._free(file)
    return pointer
  }

  /** Keeps neither the script's text nor its lines. They would take memory, and time whenever an Error is made. */
  evaluateStripped(code: string): number {
    const flags = this.layout.runtime + RUNTIME_FIELD.stripFlags
    this.bytes[flags] = STRIP_DEBUG
    const pointer = this.evaluate(code, 'mod-run')
    this.bytes[flags] = 0
    return pointer
  }
}
