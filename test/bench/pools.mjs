import { join } from 'node:path'
import { createHost } from '../../dist/index.js'
import { compare, quantile, scratch, writeMod } from './measure.mjs'

const [ROUNDS, WARM_UP, CALLS] = [30, 20, 300]
const cache = join(scratch, 'cache')
const hooking = (name, body) =>
  writeMod(name, `export function register(on) { on('tool.call', async ($, e, next) => { ${body} }) }`)
const callTool = (session) =>
  session.callTool({ tool: 'Bash', input: { command: 'ls' } }, { execute: () => ({ result: 'ok' }) })
const dispatch = (session) =>
  session.dispatch('tool.call', { tool: 'Bash', command: 'ls' }, { core: () => ({ result: 'ok' }) })
const awaiting = () => [1, 2, 3].map((n) => hooking(`awaiting-${n}`, 'const answer = await next(e); return answer'))

/** The CPU time of the whole process for one run of each job, in microseconds. They take turns, round after round. */
async function cpuTimesOf(jobs) {
  const samples = jobs.map(() => [])
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const [at, job] of jobs.entries()) {
      const before = process.cpuUsage()
      for (let call = 0; call < CALLS; call++) await job()
      const { user, system } = process.cpuUsage(before)
      if (round >= 0) samples[at].push((user + system) / CALLS)
    }
  }
  return samples.map((times) => quantile(times, 0.5))
}

/** Through three mods that await `next`. */
export async function benchCallTool() {
  const host = createHost({ cache })
  const session = await host.openSession({ plugins: awaiting() })
  const [gated, bare] = await cpuTimesOf([() => callTool(session), () => dispatch(session)])
  compare('callTool, beside dispatch', gated, bare, 'µs of CPU', 1.3)
  await host.close()
}

/** The same `callTool` on each pool. */
export async function benchPools() {
  const plugins = awaiting()
  const hosts = [createHost({ pool: 'shared', workers: 1, cache }), createHost({ cache })]
  const sessions = await Promise.all(hosts.map((host) => host.openSession({ plugins })))
  const [shared, dedicated] = await cpuTimesOf(sessions.map((session) => () => callTool(session)))
  compare('callTool on the shared pool, beside the dedicated one', shared, dedicated, 'µs of CPU', 1.3)
  await Promise.all(hosts.map((host) => host.close()))
}

/** The longest wait of a session while another on its worker runs away. The median of five runs of each kind. */
export async function benchStall() {
  const host = createHost({ pool: 'shared', workers: 1, cache })
  const neighbour = await host.openSession({ plugins: [hooking('calm', 'return next(e)')] })
  const runaways = [
    hooking('stuck', 'Array.prototype.includes.call({ length: 2 ** 50 }, 1)'),
    hooking('looping', 'for (;;);'),
  ]
  const samples = runaways.map(() => [])
  for (let round = 0; round < 5; round++) {
    for (const [at, plugin] of runaways.entries()) {
      const session = await host.openSession({ plugins: [plugin] })
      const state = { isRunning: true, longest: 0 }
      const running = Promise.allSettled([callTool(session)]).then(() => (state.isRunning = false))
      while (state.isRunning) {
        const start = performance.now()
        await callTool(neighbour)
        state.longest = Math.max(state.longest, performance.now() - start)
      }
      await running
      await session.close()
      samples[at].push(state.longest)
    }
  }
  const [stuck, looping] = samples.map((times) => quantile(times, 0.5))
  compare("A neighbour's stall behind a stuck built-in, beside that behind a loop", stuck, looping, 'ms')
  await host.close()
}
