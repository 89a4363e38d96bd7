import { readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { takeSnapshot } from '../snapshot.js'
import { patchBinary } from './patch.js'

/** The engine's part of build.mjs. It runs from dist/, once the guest's scripts are there. */
export async function buildEngine(): Promise<void> {
  const library = createRequire(import.meta.url).resolve('quickjs-emscripten')
  const binary = readFileSync(createRequire(library).resolve('@jitl/quickjs-wasmfile-release-sync/wasm'))
  writeFileSync(new URL('./guest/quickjs.wasm', import.meta.url), patchBinary(binary))
  writeFileSync(new URL('./guest/snapshot.bin', import.meta.url), await takeSnapshot())
}
