import { readFileSync } from 'node:fs'
import { CLAUDE_LIMITS } from '../contract/rows/limits.js'
import { UNLIMITED } from '../wire/format.js'
import { Heap, type Layout } from './heap.js'
import { GUEST_ENTRIES, type GuestEntries, HOST_FUNCTIONS } from '../wire/host-functions.js'
import { type WasmInstance, instantiate } from './wasm.js'

const PAGE_BYTES = 4096

/** A realm whose guest script has run. */
export interface BootedLayout extends Layout {
  entries: Record<keyof GuestEntries, number>
  /** Four bytes in which the guest says whose code is running. */
  frameCell: number
}

/** The first line of a snapshot, as JSON. The bytes of the spans follow it. */
interface SnapshotHeader {
  layout: BootedLayout
  /** Only the pages that hold anything, so that the others stay untouched and cost no memory. */
  spans: [start: number, end: number][]
}

const scripts = new Map<string, string>()

/** A bundle of `runtime/guest/`, as an expression for its exports. */
export function guestScript(name: string): string {
  if (!/^[\w-]+$/.test(name)) throw new RangeError(`there is no guest script "${name}"`)
  if (!scripts.has(name)) scripts.set(name, readFileSync(new URL(`./guest/${name}.js`, import.meta.url), 'utf8'))
  return scripts.get(name)!
}

/** Runs the guest script in a new engine. */
export function boot(instance: WasmInstance): BootedLayout {
  const heap = new Heap(instance)
  const { engine } = instance
  const { runtime, context } = heap.layout
  const checked = (pointer: number): number => {
    if (!heap.isException(pointer)) return pointer
    const text = engine._QTS_Dump(context, engine._QTS_ResolveException(context, pointer))
    throw new Error(`the guest script failed: ${heap.bytes.toString('utf8', text, heap.bytes.indexOf(0, text))}`)
  }
  const frameCell = heap.allocate(4)
  const functions = HOST_FUNCTIONS.map((name, i) =>
    engine._QTS_NewFunction(context, heap.allocateText(name)[0], 0, 0, i + 1),
  )
  const importModule = checked(heap.evaluate(`'use strict'; (name) => import(name)`, 'mod-run'))
  const start = checked(heap.evaluateStripped(guestScript('main')))
  const handed = checked(
    heap.call(start, ...functions, engine._QTS_NewArrayBuffer(context, frameCell, 4), importModule),
  )
  const entries = GUEST_ENTRIES.map((name) => [name, engine._QTS_GetProp(context, handed, heap.write(name, UNLIMITED))])
  heap.free(start)
  engine._QTS_RuntimeEnableModuleLoader(runtime, 1)
  engine._QTS_RuntimeEnableInterruptHandler(runtime)
  return { ...heap.layout, frameCell, entries: Object.fromEntries(entries) as BootedLayout['entries'] }
}

/** Run by the build. A copy of the whole memory holds no address of this process, so it is valid in any other. */
export async function takeSnapshot(): Promise<Buffer> {
  const instance = await instantiate(CLAUDE_LIMITS.memoryBytes)
  const blank = Buffer.alloc(PAGE_BYTES)
  const layout = boot(instance)
  const after = Buffer.from(instance.memory.buffer)
  const spans: SnapshotHeader['spans'] = []
  for (let offset = 0; offset < after.length; offset += PAGE_BYTES) {
    const end = offset + PAGE_BYTES
    if (blank.compare(after, offset, end) === 0) continue
    const last = spans.at(-1)
    if (last?.[1] === offset) last[1] = end
    else spans.push([offset, end])
  }
  const header = Buffer.from(`${JSON.stringify({ layout, spans } satisfies SnapshotHeader)}\n`)
  return Buffer.concat([header, ...spans.map(([start, end]) => after.subarray(start, end))])
}

let snapshot: (SnapshotHeader & { pages: Buffer }) | undefined

function readSnapshot(): SnapshotHeader & { pages: Buffer } {
  const file = readFileSync(new URL('./guest/snapshot.bin', import.meta.url))
  const end = file.indexOf('\n')
  const header: SnapshotHeader = JSON.parse(file.toString('utf8', 0, end))
  return { ...header, pages: file.subarray(end + 1) }
}

/** Makes a new or wiped engine what `boot` would make it, in a fraction of the time. */
export function restore({ memory }: WasmInstance): BootedLayout {
  const { layout, spans, pages } = (snapshot ??= readSnapshot())
  const bytes = new Uint8Array(memory.buffer)
  let at = 0
  for (const [start, end] of spans) bytes.set(pages.subarray(at, (at += end - start)), start)
  return layout
}
