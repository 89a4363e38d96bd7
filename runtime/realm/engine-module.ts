import { readFileSync } from 'node:fs'

let compiled: WebAssembly.Module | undefined

/** QuickJS's binary, as the build has patched it. */
export function engineModule(): WebAssembly.Module {
  return (compiled ??= new WebAssembly.Module(readFileSync(new URL('./guest/quickjs.wasm', import.meta.url))))
}
