import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { MessageChannel, Worker } from 'node:worker_threads'
import { createHost } from '../../dist/index.js'
import { compare, inProject, interleave, relays, shown } from './measure.mjs'

const PASS_THROUGH = inProject('fixtures/bench/pass-through')
const core = () => ({ result: 'ok' })
const commandOf = (bytes) => 'x'.repeat(bytes)
const caller = (session, tool, command) => () => session.dispatch('tool.call', { tool, command }, { core })

function barePort() {
  const { port1, port2 } = new MessageChannel()
  const echo =
    "const port = require('worker_threads').workerData; port.on('message', (message) => port.postMessage(message))"
  const worker = new Worker(echo, { eval: true, workerData: port2, transferList: [port2] })
  const event = { tool: 'Bash', command: commandOf(200) }
  let answered
  port1.on('message', () => answered())
  const trip = () => new Promise((resolve) => ((answered = resolve), port1.postMessage(event)))
  return { trip, close: () => worker.terminate() }
}

async function shellHook() {
  const child = spawn('sh', ['-c', 'cat > /dev/null; echo {}'])
  child.stdin.end(JSON.stringify({ tool_name: 'Bash', tool_input: { command: commandOf(200) } }))
  child.stdout.resume()
  await once(child, 'close')
}

export async function benchDispatch() {
  const [dedicated, shared, port] = [createHost(), createHost({ pool: 'shared', workers: 1 }), barePort()]
  const one = await dedicated.openSession({ plugins: [PASS_THROUGH] })
  const eight = await dedicated.openSession({ plugins: relays(8) })
  const sharing = await shared.openSession({ plugins: [PASS_THROUGH] })
  const small = commandOf(200)
  const times = await interleave(
    {
      'bare MessagePort round trip': [port.trip, 300],
      'one mod, dedicated pool': [caller(one, 'Bash', small), 300],
      'one mod, shared pool': [caller(sharing, 'Bash', small), 100],
      'no hook matches': [caller(one, 'Read', small), 300],
      'eight mods, 200 B': [caller(eight, 'Bash', small), 100],
      'eight mods, 100 KB': [caller(eight, 'Bash', commandOf(100_000)), 30],
      'command hook through sh -c': [shellHook, 5],
    },
    20,
  )
  for (const [name, { p50, p99 }] of Object.entries(times))
    console.log(`${name}: p50 ${shown(p50)} µs, p99 ${shown(p99)} µs`)
  const [bare, oneMod, , unmatched, narrow, wide, shell] = Object.values(times).map(({ p50 }) => p50)
  compare('One mod, beside a bare round trip', oneMod, bare, 'µs')
  compare('One mod, beside sh -c', oneMod, shell, 'µs', 1 / 15)
  compare('No match, beside a bare round trip', unmatched, bare, 'µs', 0.2)
  compare('100 KB, beside 200 B', wide, narrow, 'µs', 5)
  await Promise.all([dedicated.close(), shared.close(), port.close()])
}

export async function benchOpening() {
  const hosts = [createHost({ pool: 'shared', workers: 1 }), createHost({ pool: 'shared', workers: 1, cache: false })]
  const opened = []
  const [warm, bare] = hosts.map(
    (host) => async () => opened.push(await host.openSession({ plugins: [inProject('fixtures/bench/hello-mod')] })),
  )
  const times = await interleave({ warm: [warm, 5], bare: [bare, 5] }, 10)
  compare('Opening a session, beside no snapshot or cache', times.warm.p50 / 1000, times.bare.p50 / 1000, 'ms', 0.25)
  await Promise.all(hosts.map((host) => host.close()))
}
