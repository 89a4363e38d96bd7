import { type EmscriptenModule, type QuickJSFFI, RELEASE_SYNC } from 'quickjs-emscripten'
import { messageOf, ModError } from '../base/errors.js'
import { MIB } from '../contract/rows/limits.js'
import { engineModule } from './engine-module.js'
import { INITIAL_PAGES } from './pinned.js'
import type { Search } from './regex/filter.js'

const PAGE_BYTES = 65_536
export const INITIAL_BYTES = INITIAL_PAGES * PAGE_BYTES
const MOST_PAGES = 32_768
/** Static data and the C stack, which lie below the heap. */
const FIXED_BYTES = 6 * MIB
/** The allocator tries this many sizes before it gives up. */
const GROWTH_ATTEMPTS = 3

/** A function of the library's FFI as C exports it: pointers, texts and flags are all numbers. */
type Raw<Wrapped> = Wrapped extends (...args: infer Args) => infer Result
  ? (...args: { [At in keyof Args]: number }) => Result extends void ? void : number
  : never

/** What the C side calls. Each gets an unused first argument. */
interface EngineCallbacks {
  callFunction(_: unknown, context: number, self: number, count: number, args: number, functionId: number): number
  shouldInterrupt(): number
  loadModuleSource(_: unknown, runtime: number, context: number, name: string): number
  normalizeModule(_: unknown, runtime: number, context: number, importer: string, specifier: string): number
  freeHostRef(): void
}

/** The raw C functions. The library's handle wrappers double the cost of a hop and misbehave once memory grows. */
export type QuickJs = { [Name in keyof QuickJSFFI as `_${Name}`]: Raw<QuickJSFFI[Name]> } & Pick<
  EmscriptenModule,
  '_malloc' | '_free'
> & { callbacks: EngineCallbacks | undefined }

/** The calls that build/patch.ts adds to the binary. What one of them throws unwinds the engine. */
export interface EngineHooks {
  /** Called after every so many turns of the engine's loops, whatever it is doing. */
  meter(): void
  /** Where a regular expression may first match, or a negative number if it cannot. */
  firstCandidate(...search: Search): number
  trackRejection(context: number, promise: bigint, reason: bigint, isHandled: number): void
}

export interface WasmInstance {
  engine: QuickJs
  memory: WebAssembly.Memory
  heapBytes: number
  /** Those of the realm that uses it. `exhausted` hears that the heap is at its cap, even if the guest swallows the error. */
  hooks: (EngineHooks & { exhausted(): void }) | undefined
}

/** QuickJS's memory limit does not hold in this build, so the maximum of the WebAssembly memory is the cap. */
function cappedMemory(heapBytes: number, onExhausted: () => void): WebAssembly.Memory {
  const maximum = Math.min(Math.max(INITIAL_PAGES, Math.ceil((heapBytes + FIXED_BYTES) / PAGE_BYTES)), MOST_PAGES)
  let memory: WebAssembly.Memory
  try {
    memory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum })
  } catch (cause) {
    const message =
      `The system has no address space for another realm (${messageOf(cause)}). WebAssembly reserves about 10 GiB ` +
      'for each, without using it. Lift the limit on virtual memory (ulimit -v), run fewer mods in this process, ' +
      'or start Node with --disable-wasm-trap-handler.'
    throw new ModError('ADDRESS_SPACE_EXHAUSTED', { message, cause })
  }
  let refusals = 0
  memory.grow = (pages): number => {
    try {
      const before = WebAssembly.Memory.prototype.grow.call(memory, pages)
      refusals = 0
      return before
    } catch (error) {
      if (++refusals % GROWTH_ATTEMPTS === 0) onExhausted()
      throw error
    }
  }
  return memory
}

/** One engine with a memory of its own. */
export async function instantiate(heapBytes: number, module = engineModule()): Promise<WasmInstance> {
  let created: WasmInstance | undefined
  const memory = cappedMemory(heapBytes, () => created?.hooks?.exhausted())
  const hooks = {
    meter: () => created?.hooks?.meter(),
    firstCandidate: (...search) => created?.hooks?.firstCandidate(...search) ?? search[2],
    trackRejection: (...args) => created?.hooks?.trackRejection(...args),
  } satisfies EngineHooks
  // The library's type of the loader leaves out most of Emscripten's options, and the raw functions.
  const load = (await RELEASE_SYNC.importModuleLoader()) as (options: object) => Promise<object>
  const engine = await load({
    wasmMemory: memory,
    thisProgram: 'mod-run',
    // An assertion of the engine ends that realm, by name. It has no business on the host's terminal.
    print() {},
    printErr() {},
    instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void) {
      done(new WebAssembly.Instance(module, { ...imports, hooks }))
    },
  })
  return (created = { engine: engine as QuickJs, memory, heapBytes, hooks: undefined })
}
