import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { pathToFileURL } from 'node:url'
import { compare, inProject, quantile, shown } from './measure.mjs'

export const CONNECTIONS = 10
export const IN_FLIGHT = 32
const PLUGINS = ['service/counter', 'bench/pass-through']
const [SESSIONS, ROUNDS, WARM_UP, CALLS] = [1000, 7, 2, 5000]

/** Starts the service of the build in `project`, and connects with that build's client. */
export async function startServer(project = inProject('')) {
  const { connect } = await import(pathToFileURL(resolve(project, 'dist/client.js')).href)
  const token = randomUUID()
  const args = [resolve(project, 'dist/cli.cjs'), 'serve', '--port', '0', '--plugins-root', inProject('fixtures')]
  const child = spawn(process.execPath, args, {
    env: { ...process.env, MOD_RUN_TOKEN: token },
    stdio: ['ignore', 'inherit', 'pipe'],
  })
  process.once('exit', () => child.kill('SIGKILL'))
  const [line] = await once(createInterface(child.stderr), 'line')
  const { url } = JSON.parse(line)
  const clients = await Promise.all(Array.from({ length: CONNECTIONS }, () => connect({ url, token })))
  async function metric(name) {
    const response = await fetch(`${url.replace('ws', 'http')}/metrics`, {
      headers: { authorization: `Bearer ${token}` },
    })
    return Number(new RegExp(`^${name} (.*)$`, 'm').exec(await response.text())[1])
  }
  return {
    metric,
    residentMib: async () => (await metric('process_resident_memory_bytes')) / 2 ** 20,
    open: (n, plugins = PLUGINS) => clients[n % CONNECTIONS].openSession({ plugins }),
    async stop() {
      await Promise.all(clients.map((client) => client.close()))
      child.kill('SIGTERM')
      await once(child, 'exit')
    },
  }
}

/** Runs `job` for 0 to `count - 1`, so many at a time. Resolves to the seconds that it took. */
export async function inLanes(count, job) {
  const start = performance.now()
  let next = 0
  await Promise.all(
    Array.from({ length: IN_FLIGHT }, async () => {
      while (next < count) await job(next++)
    }),
  )
  return (performance.now() - start) / 1000
}

/** Through both mods, back to this process for the core, and up again. Resolves to the milliseconds that it took. */
export async function callTool(tenant) {
  const command = `ls ${(tenant.calls += 1)}`
  const start = performance.now()
  const { result } = await tenant.session.dispatch(
    'tool.call',
    { tool: 'Bash', command },
    { core: (e) => ({ result: e.command }) },
  )
  if (result !== command) throw new Error(`"${command}" was answered with "${result}"`)
  return performance.now() - start
}

/** Dispatches a second over 1,000 sessions. With `baseline`, the folder of another build, the two take turns. */
export async function benchThroughput(baseline) {
  const sides = []
  for (const project of baseline ? [undefined, baseline] : [undefined]) {
    const [server, tenants] = [await startServer(project), []]
    await inLanes(SESSIONS, async (n) => (tenants[n] = { session: await server.open(n), calls: 0 }))
    sides.push({ server, tenants, rates: [], costs: [] })
  }
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const { server, tenants, rates, costs } of sides) {
      const cpuUs = async () => {
        const { user, system } = process.cpuUsage()
        return user + system + (await server.metric('process_cpu_seconds_total')) * 1e6
      }
      const before = await cpuUs()
      const seconds = await inLanes(CALLS, (n) => callTool(tenants[n % SESSIONS]))
      if (round < 0) continue
      rates.push(CALLS / seconds)
      costs.push(((await cpuUs()) - before) / CALLS)
    }
  }
  const [ours, theirs] = sides.map(({ rates, costs }) => ({ rate: quantile(rates, 0.5), cost: quantile(costs, 0.5) }))
  if (theirs) {
    const ratio = ours.rate / theirs.rate
    const verdict = `(target ≥ 3×: ${ratio >= 3 ? 'met' : 'MISSED'})`
    console.log(`Throughput: ${shown(ours.rate)}/s beside ${shown(theirs.rate)}/s = ${ratio.toFixed(2)}×  ${verdict}`)
    compare('One dispatch, in the server and its client', ours.cost, theirs.cost, 'µs of CPU')
  } else
    console.log(`Throughput: ${shown(ours.rate)}/s; ${shown(ours.cost)} µs of CPU each, in the server and its client`)
  for (const { server } of sides) await server.stop()
}
