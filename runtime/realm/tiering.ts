import { setFlagsFromString } from 'node:v8'
import { engineModule } from './engine-module.js'
import { GIANTS, INITIAL_PAGES } from './pinned.js'

type EngineFunction = (...args: string[]) => unknown

const V8_DEFAULT_BUDGET = 1_800_000
/** What a function may use up before V8 optimises it. V8 charges the bytes of code that it jumps back over. */
const BUDGET = 100_000_000
/** The most that a jump in one of the `GIANTS` is charged: a million operations of a guest use up the budget. */
const GIANT_CHARGE = 100

/**
 * For a process that ends with its command, before it starts a worker. V8 optimises a function in the background once
 * it has used up a budget, and a process cannot exit before that is done. For the `GIANTS` that takes as long as a short
 * command, and their long jumps would use up the budget first. docs/performance.md has the gain.
 */
export function optimiseLate(): void {
  // V8 gives this module's code and budgets to each thread that compiles the same binary.
  const module = withBudget(BUDGET, engineModule)
  const exports = inertExports(module)
  if (!exports) return
  // V8 compiles a function at its first call, and caps each charge in it at a quarter of the budget at that time.
  withBudget(4 * GIANT_CHARGE, () => {
    for (const name of Object.keys(GIANTS)) callInVain(exports[name] as EngineFunction)
  })
}

/** A text converts to either size of integer. */
function callInVain(giant: EngineFunction): void {
  try {
    giant(...Array.from({ length: giant.length }, () => '-1'))
  } catch {
    // It begins by reading through a pointer, and that address traps.
  }
}

function withBudget<Result>(budget: number, compile: () => Result): Result {
  setFlagsFromString(`--wasm-tiering-budget=${budget}`)
  try {
    return compile()
  } finally {
    // While any flag differs from its default, V8 refuses stored bytecode on every thread.
    setFlagsFromString(`--wasm-tiering-budget=${V8_DEFAULT_BUDGET}`)
  }
}

/** The functions of an engine whose imports do nothing. */
function inertExports(module: WebAssembly.Module): WebAssembly.Exports | undefined {
  let memory: WebAssembly.Memory
  try {
    memory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum: INITIAL_PAGES })
  } catch {
    // There is no address space, which the first realm reports by name.
    return undefined
  }
  const imports: WebAssembly.Imports = {}
  for (const { module: from, name, kind } of WebAssembly.Module.imports(module)) {
    imports[from] = { ...imports[from], [name]: kind === 'memory' ? memory : () => {} }
  }
  return new WebAssembly.Instance(module, imports).exports
}
