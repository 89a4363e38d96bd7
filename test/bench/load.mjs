// The service under load, on loopback. Usage: node test/bench/load.mjs [--quick]
import { availableParallelism } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { callTool, CONNECTIONS, IN_FLIGHT, inLanes, startServer } from './service.mjs'

const { quick } = parseArgs({ options: { quick: { type: 'boolean' } } }).values
const SIZE = quick
  ? { sessions: 100, dispatches: 3000, noisyDispatches: 3000, rounds: 4, roundSessions: 100 }
  : { sessions: 1000, dispatches: 100_000, noisyDispatches: 30_000, rounds: 10, roundSessions: 1000 }
const MOST_RESIDENT_MIB = 3072
/** What the last rounds of opening and closing may stand above the first. A leak of 16 KiB a session would pass it. */
const MOST_GROWTH_MIB = 96
const DEADLINE_MS = 15 * 60_000

const show = (number, digits = 0) =>
  number.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits })
const row = (label, text) => console.log(`  ${label.padEnd(42)}${text}`)

function verdict(isMet) {
  if (!isMet) process.exitCode = 1
  return isMet ? 'ok' : 'MISSED'
}

async function measure(label, tenants, count) {
  const times = new Float64Array(count)
  const seconds = await inLanes(count, async (n) => (times[n] = await callTool(tenants[n % tenants.length])))
  times.sort()
  const at = (share) => show(times[Math.ceil(count * share) - 1], 1)
  row(label, `${show(count / seconds)}/s over ${show(count)}; p50 ${at(0.5)} ms, p99 ${at(0.99)} ms, max ${at(1)} ms`)
}

/** One counter is in `$.state` and one in a module variable, which a reload would lose. */
async function checkCounters(tenants) {
  let right = 0
  await inLanes(tenants.length, async (n) => {
    const { session, calls } = tenants[n]
    const answers = await Promise.all([session.runCommand('count'), session.runCommand('calls')])
    if (answers.every(({ text }) => text === String(calls))) right += 1
  })
  row(
    'sessions with both counters right',
    `${show(right)} of ${show(tenants.length)}: ${verdict(right === tenants.length)}`,
  )
}

/** Spins on the shared worker, then on its own, and comes back as a new session once it is unloaded. */
async function keepSpinning(server, signal) {
  while (!signal.aborted) {
    await withSession(await server.open(0, ['service/spinner']), async (session) => {
      for (let turn = 0; turn < 3 && !signal.aborted; turn += 1)
        await session.runCommand('spin', '', { signal }).catch(() => {})
    })
  }
}

const withSession = (session, use) => use(session).finally(() => session.close())

/** The longest that a neighbour waits, on a server that has nothing else to do. */
async function measureStall(label, server, tenants, command) {
  await withSession(await server.open(0, ['service/spinner']), async (session) => {
    const neighbours = tenants.slice(0, 4 * availableParallelism())
    const state = { isSpinning: true }
    const spinning = session
      .runCommand(command)
      .catch(() => {})
      .then(() => (state.isSpinning = false))
    let longest = 0
    while (state.isSpinning) longest = Math.max(longest, ...(await Promise.all(neighbours.map(callTool))))
    await spinning
    row(label, `${show(longest)} ms`)
  })
}

async function holdSessions() {
  const server = await startServer()
  const tenants = []
  const seconds = await inLanes(SIZE.sessions, async (n) => (tenants[n] = { session: await server.open(n), calls: 0 }))
  const resident = [await server.residentMib()]
  row(
    `open ${show(SIZE.sessions)} sessions of 2 mods`,
    `${show(seconds, 1)} s on ${await server.metric('mod_run_workers')} workers; ${show(resident[0])} MiB resident`,
  )
  const sampler = setInterval(async () => resident.push(await server.residentMib()), 2000)

  await measure('dispatches', tenants, SIZE.dispatches)
  await checkCounters(tenants)
  const stop = new AbortController()
  const spinning = keepSpinning(server, stop.signal)
  await measure('dispatches beside a spinning mod', tenants, SIZE.noisyDispatches)
  stop.abort()
  await spinning
  await measureStall('stall behind a loop', server, tenants, 'spin')
  await measureStall('stall behind a stuck built-in', server, tenants, 'stick')
  await checkCounters(tenants)

  clearInterval(sampler)
  const peak = Math.max(...resident, await server.residentMib())
  row(
    'most resident memory',
    `${show(peak)} MiB (at most ${show(MOST_RESIDENT_MIB)}): ${verdict(peak <= MOST_RESIDENT_MIB)}`,
  )
  await server.stop()
}

/** On a new server, where no memory that was freed earlier could hide a leak. */
async function churnSessions() {
  const server = await startServer()
  const resident = []
  for (let round = 0; round < SIZE.rounds; round += 1) {
    await inLanes(SIZE.roundSessions, async (n) =>
      withSession(await server.open(n), (session) => callTool({ session, calls: 0 })),
    )
    await sleep(500)
    resident.push(await server.residentMib())
  }
  row(`MiB after each ${show(SIZE.roundSessions)} opened and closed`, resident.map((mib) => show(mib)).join(' '))
  // Garbage makes single readings swing, so the low points are compared. The first round only warms up.
  const span = Math.max(1, Math.floor((SIZE.rounds - 1) / 3))
  const growth = Math.min(...resident.slice(-span)) - Math.min(...resident.slice(1, 1 + span))
  row('growth', `${show(growth)} MiB (at most ${MOST_GROWTH_MIB}): ${verdict(growth <= MOST_GROWTH_MIB)}`)
  await server.stop()
}

setTimeout(() => {
  throw new Error(`The load benchmark did not end within ${DEADLINE_MS / 60_000} minutes.`)
}, DEADLINE_MS).unref()
console.log(
  `Service: WebSocket on loopback, ${CONNECTIONS} connections, ${IN_FLIGHT} calls in flight, ${availableParallelism()} cores`,
)
await holdSessions()
await churnSessions()
