// A quiet tenant alone, and beside two that flood and spin. Usage: node test/bench/tenants.mjs
import { fork, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { connect } from '../../dist/client.js'
import { inProject, quantile, scratch, shown } from './measure.mjs'

const PLUGINS = ['service/counter', 'bench/pass-through']
const SLICE_MS = 250
const ROUNDS = 2
const CALLS = 300
const PAUSE_MS = 5
/** The quiet tenant is timed once the others have been answered this often. */
const WARM_AFTER = { flooding: 600, spinning: 1 }
const callTool = (session, command = 'ls') =>
  session.dispatch('tool.call', { tool: 'Bash', command }, { core: () => ({ result: 'ok' }) })
const lanes = (count, job) => Promise.all(Array.from({ length: count }, job))

/** Each runs in a process of its own until its input ends, and calls `count` for each thing that it has done. */
const NOISE = {
  /** 512 calls in flight on four connections, a call of 4 MiB again and again, and sessions that open and close. */
  async flooding(target, count) {
    const clients = await lanes(4, () => connect(target))
    const sessions = await Promise.all(clients.map((client) => client.openSession({ plugins: ['bench/pass-through'] })))
    const withoutMods = await clients[0].openSession()
    const forever = async (job) => {
      for (;;) await job().then(count, () => {})
    }
    void lanes(512, (_, n) => forever(() => callTool(sessions[n % 4])))
    void forever(() => callTool(withoutMods, 'x'.repeat(4 * 2 ** 20)))
    void forever(async () => (await clients[1].openSession({ plugins: PLUGINS })).close())
  },
  /** Two sessions that spin on the shared worker, then on workers of their own. */
  async spinning(target, count) {
    const client = await connect(target)
    void lanes(2, async () => {
      for (;;) {
        const session = await client.openSession({ plugins: ['service/spinner'] })
        for (let turn = 0; turn < 3; turn++) await session.runCommand('spin').then(count, count)
        await session.close()
      }
    })
  },
}

async function makeNoise(name, url, token) {
  let done = 0
  await NOISE[name]({ url, token }, () => ++done === WARM_AFTER[name] && process.send('started'))
  process.on('message', () => process.send(done - WARM_AFTER[name], () => process.exit()))
  process.on('disconnect', () => process.exit())
}

async function timeCalls(session, times) {
  for (let call = 0; call < CALLS; call++) {
    const start = performance.now()
    await callTool(session)
    times.push(performance.now() - start)
    await sleep(PAUSE_MS)
  }
}

async function measure() {
  const tokens = { quiet: randomUUID(), flooding: randomUUID(), spinning: randomUUID() }
  const entries = Object.entries(tokens).map(([name, token]) => {
    writeFileSync(join(scratch, name), token)
    return [name, { 'token-file': name, 'plugins-root': inProject('fixtures') }]
  })
  writeFileSync(join(scratch, 'tenants.json'), JSON.stringify(Object.fromEntries(entries)))
  const args = [inProject('dist/cli.cjs'), 'serve', '--port', '0', '--tenants', join(scratch, 'tenants.json')]
  const server = spawn(process.execPath, args, { stdio: ['ignore', 'inherit', 'pipe'] })
  process.once('exit', () => server.kill('SIGKILL'))
  const { url } = JSON.parse((await once(createInterface(server.stderr), 'line'))[0])
  const client = await connect({ url, token: tokens.quiet })
  const session = await client.openSession({ plugins: PLUGINS })
  await timeCalls(session, [])

  const times = { alone: [], beside: [] }
  let floodCalls = 0
  for (let round = 0; round < ROUNDS; round++) {
    await timeCalls(session, times.alone)
    const noisy = Object.keys(NOISE).map((name) => fork(fileURLToPath(import.meta.url), [name, url, tokens[name]]))
    await Promise.all(noisy.map((child) => once(child, 'message')))
    await timeCalls(session, times.beside)
    const [[calls]] = await Promise.all(noisy.map((child) => (child.send('stop'), once(child, 'message'))))
    floodCalls += calls
    // Their sessions take a moment to end.
    await sleep(2000)
  }
  const { text } = await session.runCommand('calls')
  await client.close()
  server.kill('SIGTERM')

  console.log(
    `Tenants: ${availableParallelism()} cores; the flooding tenant was answered ${shown(floodCalls)} times meanwhile`,
  )
  for (const [label, samples] of Object.entries(times)) {
    const [p50, p99, most] = [0.5, 0.99, 1].map((share) => shown(quantile(samples, share)))
    console.log(
      `  quiet tenant ${label.padEnd(7)} p50 ${p50} ms, p99 ${p99} ms, max ${most} ms over ${samples.length} calls`,
    )
  }
  const [alone, beside] = [times.alone, times.beside].map((samples) => quantile(samples, 0.99))
  const isMet = beside <= Math.max(3 * alone, SLICE_MS) && Number(text) === CALLS * (2 * ROUNDS + 1)
  console.log(
    `  p99 ${(beside / alone).toFixed(1)}× (target ≤ 3× or ${SLICE_MS} ms, and no call lost: ${isMet ? 'met' : 'MISSED'})`,
  )
  if (!isMet) process.exitCode = 1
}

await (process.send ? makeNoise(...process.argv.slice(2)) : measure())
