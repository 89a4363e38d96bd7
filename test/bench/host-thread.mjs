// What one mod can cost the host's thread. Each path runs in a process of its own: node host-thread.mjs [PATH...]
import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { getHeapStatistics } from 'node:v8'
import { createHost } from '../../dist/index.js'
import { scratch, writeMod } from './measure.mjs'

const HELPERS = `
  const times = (count, make) => Array.from({ length: count }, (_, i) => make(i))
  const all = async (count, call) => {
    const ends = await Promise.allSettled(times(count, async (i) => void (await call(i))))
    return { result: ends.find(({ reason }) => reason)?.reason.message ?? 'all answered' }
  }`

const BIG = () => ({ 'big.txt': 'x'.repeat(4e6) })

/** By name: the body of a hook on `tool.call`, and what it needs. */
const PATHS = {
  idle: [`return next(e)`],
  'result-text': [`return { result: 'x'.repeat(8e6) }`],
  'result-objects': [`return { result: times(99_000, () => ({})) }`],
  'result-keys': [`return { result: Object.fromEntries(times(19_900, (i) => ['k' + i, i])) }`],
  'result-million': [`return { result: JSON.parse('[' + '{},'.repeat(5e5) + '0]') }`],
  'result-shared': [`let a = []; for (let i = 0; i < 20; i++) a = [a, a]; return { result: a }`],
  context: [`return { result: 'r', context: ['<'.repeat(25e4), 'x'.repeat(7e6)] }`],
  'rewrites-wide': [`const a = times(49_000, () => [{}]); return all(8, () => next({ ...e, a }))`],
  'rewrites-kept': [`for (const a = 'x'.repeat(6e6); ; ) await next({ ...e, a })`],
  reads: [`return all(100, () => $.fs.read($.plugin.root + '/big.txt'))`, { files: BIG }],
  listings: [
    `return all(4, () => $.fs.list($.plugin.root + '/many'))`,
    { files: () => Object.fromEntries(Array.from({ length: 20_000 }, (_, i) => [`many/${i}`, ''])) },
  ],
  fetches: [`return all(64, () => $.http.fetch(e.url))`, { grants: { net: ['127.0.0.1'] } }],
  processes: [
    `return all(64, () => $.process.run(['cat', $.plugin.root + '/big.txt']))`,
    { files: BIG, grants: { run: ['cat'] } },
  ],
  ungranted: [`return all(3000, (i) => $.process.run(['p' + i]))`],
  'store-value': [`await $.store.set('a', times(3e5, () => [])); return all(4, () => $.store.get('a'))`],
  'store-keys': [
    `await $.store.set('a', 1); await $.store.keys(); return all(5, () => $.store.get('k7'))`,
    { keys: 3e5 },
  ],
  state: [`const a = times(2e5, () => ({})); return all(5, () => $.state.set({ plugin: 'load', key: 'k' }, a))`],
  registrations: [
    `const description = 'x'.repeat(6e6); for (let i = 0; ; i++) await $.tool.register({ name: 't' + i, description })`,
  ],
  lists: [`await $.tool.register({ name: 't', description: 'x'.repeat(6e6) }); return all(100, () => $.tool.list())`],
  logs: [`for (let i = 0; i < 50_000; i++) console.log('x'); return next(e)`],
  traces: [`return all(20_000, () => $.clock.now())`, { on: { trace() {} } }],
}

/** Linux keeps the CPU time of each thread, which a busy machine does not stretch. */
function threadMs() {
  if (process.platform !== 'linux') return performance.now()
  return parseInt(readFileSync('/proc/thread-self/schedstat', 'latin1')) / 1e6
}

/** Of this thread alone, with its buffers and the garbage that has yet to be collected. */
function heapBytes() {
  const { used_heap_size: used, external_memory: external } = getHeapStatistics()
  return used + external
}

function watch() {
  const [rss, heap, peak] = [process.memoryUsage.rss(), heapBytes(), { stallMs: 0, heap: 0, rss: 0 }]
  let last = threadMs()
  const look = () => {
    peak.stallMs = Math.max(peak.stallMs, threadMs() - last)
    peak.heap = Math.max(peak.heap, heapBytes() - heap)
    peak.rss = Math.max(peak.rss, process.memoryUsage.rss() - rss)
    last = threadMs()
    return peak
  }
  setInterval(look, 2).unref()
  return look
}

function fillStore(store, count) {
  const entries = Array.from({ length: count }, (_, i) => `{"key":"k${i}","version":${i + 1},"value":1}`)
  writeFileSync(
    join(store, readdirSync(store)[0], 'store.json'),
    `{"format":1,"clock":${count},"entries":[${entries}]}`,
  )
}

async function measure(name) {
  const [body, { files, grants, keys, on } = {}] = PATHS[name]
  const register = `${HELPERS}
    export function register(on) {
      on('tool.call', async ($, e, next) => { if (e.isWarmUp) return $.store.set('a', 0).then(() => next(e)); ${body} })
        .catch(($, e, next) => ({ result: next.error.message }))
    }`
  const page = Buffer.alloc(4e6, 'x')
  const server = createServer((_, response) => response.end(page)).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const store = join(scratch, 'store')
  mkdirSync(store)
  const host = createHost()
  const session = await host.openSession({
    plugins: [{ dir: writeMod('load', register, files?.()), grants }],
    store,
    on,
  })
  const call = (input) => session.callTool({ tool: 'Bash', input }, { execute: () => ({ result: 'ran' }) })
  await call({ isWarmUp: true })
  if (keys) fillStore(store, keys)
  globalThis.gc()

  const look = watch()
  const end = await call({ url: `http://127.0.0.1:${server.address().port}` }).catch((error) => ({ text: error.code }))
  const { stallMs, heap, rss } = look()
  const figures = [stallMs, heap / 2 ** 20, rss / 2 ** 20].map((figure) => figure.toFixed(0)).join(' | ')
  console.log(`| ${name} | ${figures} | ${end.text.slice(0, 40)} |`)
  process.exit()
}

const names = process.argv.slice(2)
if (globalThis.gc) await measure(names[0])
console.log('| Path | Longest stall, ms | Host thread, MiB | Whole process, MiB | Answer |\n|---|---|---|---|---|')
for (const name of names.length > 0 ? names : Object.keys(PATHS))
  spawnSync(process.execPath, ['--expose-gc', fileURLToPath(import.meta.url), name], { stdio: 'inherit' })
