import { spawnSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { createHost } from '../../dist/index.js'
import { compare, inProject, interleave, scratch, shown, writeMod } from './measure.mjs'

const CALLS = 100_000
const MIB = 2 ** 20
const tools = { execute: ({ input }) => ({ result: `ran ${input.command}` }) }
const guardOf = (pattern) => `export function register(on) {
  on('tool.call', { tool: 'Bash' }, ($, e, next) => (${pattern}.test(e.command) ? { deny: 'no' } : next(e)))
}`
/** Has the replay's own process report its resident memory, ten times a second. */
const SAMPLER = `data:text/javascript,import { isMainThread } from 'node:worker_threads'
  if (isMainThread) setInterval(() => console.error(process.memoryUsage.rss()), 100).unref()`

export async function benchReplay() {
  const host = createHost()
  const plugins = [writeMod('guard', guardOf('/^rm /'))]
  const callOf = (session, n) => session.callTool({ tool: 'Bash', input: { command: `ls ${n}` } }, tools)

  const [plain, taped] = await Promise.all(
    [undefined, join(scratch, 'timed.jsonl')].map((record) => host.openSession({ plugins, record })),
  )
  const times = await interleave({ plain: [() => callOf(plain, 0), 100], taped: [() => callOf(taped, 0), 100] }, 10)
  compare('A recorded callTool, beside a plain one', times.taped.p50, times.plain.p50, 'µs')
  await Promise.all([plain.close(), taped.close()])

  const file = join(scratch, 'long.jsonl')
  const session = await host.openSession({ plugins, record: file })
  const resident = []
  for (let n = 1; n <= CALLS; n++) {
    await callOf(session, n)
    if (n % (CALLS / 10) === 0) resident.push(process.memoryUsage.rss())
  }
  await host.close()
  console.log(`Recorded ${shown(CALLS)} calls in ${shown(statSync(file).size / MIB)} MiB`)
  showTenths(resident)

  writeMod('guard', guardOf('/00$/'))
  const start = performance.now()
  const args = ['--import', SAMPLER.replaceAll('\n', ';'), inProject('dist/cli.cjs'), 'replay', file]
  const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' })
  console.log(`Replayed in ${shown((performance.now() - start) / 1000)} s: ${stdout.split('\n').at(-2)}`)
  showTenths(stderr.trim().split('\n').map(Number))
}

function showTenths(samples) {
  const tenths = Array.from({ length: 10 }, (_, at) => samples[Math.ceil(((at + 1) * samples.length) / 10) - 1])
  console.log(`  Resident MiB after each tenth: ${tenths.map((bytes) => shown(bytes / MIB)).join(' ')}`)
}
