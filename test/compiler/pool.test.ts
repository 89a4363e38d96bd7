import { execFile } from 'node:child_process'
import { copyFileSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { build } from 'esbuild'
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { compile } from '../../compiler/compile.js'
import { untilAborted } from '../../host/base/waiting.js'
import { CompileLanes, MOST_AT_ONCE } from '../../host/pool/compile-lanes.js'
import { PROFILES } from '../../runtime/contract/profiles.js'
import { codesOf, folder, REGISTER, request } from './support.js'

let bundle
let CompilePool

// The pool is not public and finds its worker beside itself, so it is bundled here, beside the build's worker.
beforeAll(async () => {
  const outdir = mkdtempSync(join(tmpdir(), 'compile-pool-'))
  symlinkSync(resolve('node_modules'), join(outdir, 'node_modules'))
  writeFileSync(join(outdir, 'package.json'), '{ "type": "module" }')
  const entryPoints = { pool: 'host/pool/compile-pool.ts' }
  for (const file of ['cjs', 'bundle', 'bytecode'].map((ending) => `compile-worker.${ending}`))
    copyFileSync(join('dist', file), join(outdir, file))
  const define = { BUILD_ID: '"test"' }
  await build({ entryPoints, outdir, define, bundle: true, format: 'esm', platform: 'node', packages: 'external' })
  bundle = pathToFileURL(join(outdir, 'pool.js')).href
  ;({ CompilePool } = await import(bundle))
  return () => rmSync(outdir, { recursive: true })
})

function open(options) {
  const pool = new CompilePool(options)
  onTestFinished(() => pool.close())
  return pool
}

const plugin = (source = '') => request(folder({ 'main.ts': `${source}\n${REGISTER}` }))

test('a graph is reused until one of its files changes', async () => {
  const pool = open({ cache: folder() })
  const asked = plugin()
  const { graph } = await pool.compile(asked)
  expect((await pool.compile(asked)).graph).toBe(graph)
  writeFileSync(join(asked.root, 'main.ts'), 'const = 1')
  expect(codesOf(await pool.compile(asked))).toEqual(['SYNTAX_ERROR'])
})

test('without a cache only concurrent requests share their work, and one that aborts leaves the others', async () => {
  const pool = open({ cache: false })
  const asked = plugin()
  const abort = new AbortController()
  const [left, first, second] = [abort.signal, undefined, undefined].map((signal) => pool.compile(asked, signal))
  abort.abort(new Error('gave up'))
  await expect(left).rejects.toThrow('gave up')
  expect((await first).graph).toBe((await second).graph)
  const again = await pool.compile(asked)
  expect(again.graph).toEqual((await first).graph)
  expect(again.graph).not.toBe((await first).graph)
})

test('a request that was aborted can be made again, and closing rejects what is open', async () => {
  const pool = open({ cache: false })
  const asked = plugin()
  await expect(pool.compile(asked, AbortSignal.timeout(1))).rejects.toMatchObject({ name: 'TimeoutError' })
  expect(codesOf(await pool.compile(asked))).toEqual([])
  const unfinished = expect(pool.compile(asked)).rejects.toMatchObject({ code: 'HOST_CLOSED' })
  await pool.close()
  await unfinished
})

test('aborting the compiles that run strands none that waits behind them', async () => {
  const pool = open({ cache: false })
  await pool.compile(plugin())
  const abort = new AbortController()
  const large = () => pool.compile(plugin('a(b);'.repeat(100_000)), abort.signal).catch(({ name }) => name)
  const ahead = Array.from({ length: MOST_AT_ONCE }, large)
  const behind = pool.compile(plugin())
  await new Promise(setImmediate)

  abort.abort()

  expect(new Set(await Promise.all(ahead))).toEqual(new Set(['AbortError']))
  expect(codesOf(await behind)).toEqual([])
})

test('any number of slow compiles let a quick one pass, and each of them ends', async () => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const lanes = new CompileLanes()
  const running = { now: 0, most: 0 }
  const taking = (ms) =>
    lanes.run(new AbortController().signal, (signal) => {
      running.most = Math.max(running.most, ++running.now)
      return untilAborted(new Promise((resolve) => setTimeout(resolve, ms, ms)), signal).finally(() => running.now--)
    })
  const slow = Array.from({ length: 10 }, () => taking(600_000))
  const ended = vi.fn()
  void taking(10).then(ended)

  await vi.advanceTimersByTimeAsync(11_000)
  expect(ended).toHaveBeenCalledWith(10)

  await vi.runAllTimersAsync()
  expect(await Promise.all(slow)).toEqual(Array(10).fill(600_000))
  expect(running.most).toBeLessThanOrEqual(MOST_AT_ONCE + 1)
})

const UNUSUAL = {
  'enums.ts':
    'enum A { B = 1 << 2, C = `c` }\nconst enum D { E = A.B }\nexport namespace N.M { export let x = D.E }\nimport y = N.M.x',
  'classes.ts': `@sealed export abstract class A<T> extends B<T> implements C {
    static #n = 1; @bound accessor a = 1; declare b: T; static { this.#n++ }
    constructor(private readonly c: T) { super() }
    @bound async *d(): AsyncGenerator<T> { for await (const e of this.c) yield* e }
  }`,
  'using.ts': 'export async function f() { using a = b(); await using c = d(); return e.stack ?? import.meta.url }',
  'view.tsx': '/** @jsx make */\nexport const v = <><A {...b} c="&amp;">\n é {d satisfies E}</A></>',
  'typed.js': '/** @param {string} a */\nexport function f(a: string) {}',
  'broken.ts': 'const a = /(?<b/v; let c = (1',
  'names.ts': 'export const \\u{61}𠮷 = 0x1n, { b: [c] } = process.env.NODE_ENV; label: for (;;) break label',
}

test("the worker's part of TypeScript gives the graphs and errors of the whole", async () => {
  const pool = open({ cache: false })
  const unusual = folder(UNUSUAL)
  const fixtures = readdirSync('fixtures', { recursive: true, encoding: 'utf8' })
    .filter((path) => /register\.[jt]sx?$/.test(path))
    .filter((_, at) => at % 8 === 0)
  const requests = [
    ...fixtures.map((entry) => request(resolve('fixtures'), { entry })),
    ...Object.keys(PROFILES).flatMap((profile) =>
      Object.keys(UNUSUAL).map((entry) => request(unusual, { entry, profile, kind: 'test' })),
    ),
  ]
  expect(fixtures.length).toBeGreaterThan(5)
  for (const asked of requests) expect(await pool.compile(asked), asked.entry).toEqual(compile(asked))
})

test('processes share one cache, start no worker on a hit, and end without closing the pool', async () => {
  const cache = folder()
  const script = `
    let workers = 0
    process.on('worker', () => workers++)
    const { CompilePool } = await import(${JSON.stringify(bundle)})
    const { graph } = await new CompilePool({ cache: undefined }).compile(${JSON.stringify(plugin())})
    console.log(graph.entry, workers)`
  const env = { ...process.env, MOD_RUN_CACHE: cache }
  const run = async () =>
    (await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { env })).stdout
  expect(await Promise.all([run(), run()])).toContain('main.ts 1\n')
  expect(await run()).toBe('main.ts 0\n')
  expect(readdirSync(join(cache, 'graphs'))).toHaveLength(1)
})

test('scopes nest 2,000 deep, and deeper nesting is refused by name', async () => {
  const pool = open({ cache: false })
  const nested = async (depth) => codesOf(await pool.compile(plugin('{'.repeat(depth) + '}'.repeat(depth))))
  expect(await nested(2000)).toEqual([])
  expect(await nested(2001)).toEqual(['SOURCE_TOO_DEEP'])
  expect(codesOf(await pool.compile(plugin(`a${' + a'.repeat(10_000)}`)))).toEqual(['SOURCE_TOO_DEEP'])
  expect(await nested(400_000)).toEqual(['SOURCE_TOO_DEEP'])
})

test('running out of memory is a named error, and the pool goes on', async () => {
  const pool = open({ cache: false, heapMb: 64 })
  const { errors } = await pool.compile(plugin('a(b);'.repeat(200_000)))
  expect(errors).toMatchObject([{ code: 'COMPILE_OUT_OF_MEMORY', plugin: 'demo' }])
  expect(codesOf(await pool.compile(plugin()))).toEqual([])
})
