import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import loadEmscripten from '@jitl/quickjs-wasmfile-release-sync/emscripten-module'
import { MIB } from '../contract/rows/limits.js'
import { withTieringBudget } from './tiering.js'

const PAGE_BYTES = 65_536
/** Room for a small mod. The module asks for 256, and V8 would count all of them towards its next full collection. */
const INITIAL_PAGES = 112
export const INITIAL_BYTES = INITIAL_PAGES * PAGE_BYTES
/** Static data and the C stack, which lie below the heap. */
const FIXED_BYTES = 6 * MIB
/** The allocator tries this many sizes before it gives up. */
const GROWTH_ATTEMPTS = 3
const EXPORT_SECTION = 7

type NumberFunction = (...args: number[]) => number
type FunctionName =
  | 'malloc'
  | 'free'
  | `QTS_${'NewRuntime' | 'NewContext' | 'NewFunction' | 'NewArrayBuffer' | 'Eval' | 'Call' | 'GetProp'}`
  | `QTS_${'GetUndefined' | 'GetFalse' | 'GetFloat64' | 'GetArrayBuffer' | 'GetArrayBufferLength'}`
  | `QTS_${'FreeValuePointer' | 'ResolveException' | 'ArgvGetJSValueConstPointer' | 'Dump' | 'FreeCString'}`
  | `QTS_${'IsJobPending' | 'ExecutePendingJob' | 'bjson_encode' | 'bjson_decode'}`
  | `QTS_Runtime${'SetMaxStackSize' | 'EnableInterruptHandler' | 'EnableModuleLoader'}`

/** What the C side calls. Each gets an unused first argument. */
interface EngineCallbacks {
  callFunction(_: unknown, context: number, self: number, count: number, args: number, functionId: number): number
  shouldInterrupt(): number
  loadModuleSource(_: unknown, runtime: number, context: number, name: string): number
  normalizeModule(_: unknown, runtime: number, context: number, importer: string, specifier: string): number
  freeHostRef(): void
}

/** The raw C functions. The library's handle wrappers double the cost of a hop and misbehave once memory grows. */
export type QuickJs = Record<`_${FunctionName}`, NumberFunction> & { callbacks: EngineCallbacks | undefined }

export interface WasmInstance {
  engine: QuickJs
  memory: WebAssembly.Memory
  heapBytes: number
  /** The engine's table of C function pointers, and a slot in it that is ours. */
  table: WebAssembly.Table
  spareSlot: number
  /** Hears that the heap is at its cap, even when the guest swallows the error. */
  onExhausted: (() => void) | undefined
  /** Lets go of every callback into the realm that used it. */
  forgetRealm(): void
}

let compiled: WebAssembly.Module | undefined

export function engineModule(): WebAssembly.Module {
  const path = (): string => createRequire(import.meta.url).resolve('@jitl/quickjs-wasmfile-release-sync/wasm')
  return (compiled ??= withTieringBudget(
    () => new WebAssembly.Module(withTableExported(withSmallMemory(readFileSync(path())))),
  ))
}

function withSmallMemory(binary: Buffer): Buffer {
  // The import of the memory: its two names, its kind, "has a maximum", and its minimum as a varint of two bytes.
  const declaration = Buffer.from([1, 0x61, 1, 0x61, 2, 1, 0x80, 0x02])
  binary.set([INITIAL_PAGES | 0x80, INITIAL_PAGES >> 7], binary.indexOf(declaration) + declaration.length - 2)
  return binary
}

/** The build offers no way to track unhandled rejections. With its table in reach, we can add that C callback. */
function withTableExported(binary: Buffer): Buffer<ArrayBuffer> {
  let at = 8
  const varint = (): number => {
    let value = 0
    for (let shift = 0, byte = 0x80; byte & 0x80; shift += 7) value |= ((byte = binary[at++]!) & 0x7f) << shift
    return value
  }
  while (binary[at++] !== EXPORT_SECTION) {
    const size = varint()
    at += size
  }
  const start = at
  const end = varint() + at
  const count = varint()
  const twoByteVarint = (value: number): number[] => [value | 0x80, value >> 7]
  const tableExport = [5, ...Buffer.from('table'), 1, 0]
  const body = Buffer.from([...twoByteVarint(count + 1), ...binary.subarray(at, end), ...tableExport])
  return Buffer.concat([binary.subarray(0, start), Buffer.from(twoByteVarint(body.length)), body, binary.subarray(end)])
}

/**
 * One engine with a memory of its own. QuickJS's memory limit does not hold in this build, so the maximum of the
 * WebAssembly memory is the cap.
 */
export async function instantiate(heapBytes: number): Promise<WasmInstance> {
  const maximum = Math.max(INITIAL_PAGES, Math.ceil((heapBytes + FIXED_BYTES) / PAGE_BYTES))
  const memory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum: Math.min(maximum, 32_768) })
  let refusals = 0
  memory.grow = (pages): number => {
    try {
      const before = WebAssembly.Memory.prototype.grow.call(memory, pages)
      refusals = 0
      return before
    } catch (error) {
      if (++refusals % GROWTH_ATTEMPTS === 0) created.onExhausted?.()
      throw error
    }
  }
  let table!: WebAssembly.Table
  const load = loadEmscripten as unknown as (options: object) => Promise<QuickJs>
  const engine = await load({
    wasmMemory: memory,
    thisProgram: 'mod-run',
    // An assertion of the engine ends that realm, by name. It has no business on the host's terminal.
    print() {},
    printErr() {},
    instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void) {
      const instance = new WebAssembly.Instance(engineModule(), imports)
      table = instance.exports.table as WebAssembly.Table
      done(instance)
    },
  })
  const created: WasmInstance = {
    engine,
    memory,
    heapBytes,
    table,
    spareSlot: table.grow(1),
    onExhausted: undefined,
    forgetRealm() {
      table.set(this.spareSlot, null)
      this.onExhausted = engine.callbacks = undefined
    },
  }
  return created
}
