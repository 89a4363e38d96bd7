import { expect, test, vi } from 'vitest'
import { BASH, codeOf, failureOf, heldCore, PATIENTLY, startServer, writeMod } from './support'

/** Lets a test end the server's workers from outside, as a crash would. */
const KILLS_WORKERS = `data:text/javascript,
  const workers = [];
  process.on('worker', (worker) => workers.push(worker));
  process.on('SIGUSR2', () => workers.splice(0).forEach((worker) => worker.terminate()))`

const COUNTER = { plugins: ['service/counter'] }

test("a session that spins moves to a worker of its own, at no cost to its neighbour's budget, while there is one to give", async () => {
  const server = await startServer(['--max-own-workers', '1'])
  const client = await server.connect()
  const failure = vi.fn()
  const neighbour = await client.openSession({ ...COUNTER, limits: { hookMs: 900 }, on: { failure } })
  async function spin() {
    const session = await client.openSession({
      plugins: ['service/spinner', 'hello-mod'],
      limits: { sharedSliceMs: 1000 },
    })
    const recovery = new Promise((resolve) => session.on('recovery', resolve))
    const [error] = await Promise.all([
      failureOf(session.runCommand('spin')),
      neighbour.dispatch('tool.call', BASH, { core: () => ({ result: 1 }) }),
    ])
    expect(error).toMatchObject({ code: 'REALM_LOST', plugin: 'spinner' })
    return { session, recovery: await recovery }
  }

  const first = await spin()
  expect(first.recovery).toMatchObject({ isEnded: false, reloaded: ['spinner', 'hello-mod'] })
  expect(await first.session.runCommand('hello')).toEqual({ text: 'Hello world! Call 1.' })
  expect(await server.metric('own_workers')).toBe(1)
  const second = await spin()
  expect(second.recovery).toMatchObject({ isEnded: true })
  expect(await codeOf(second.session.runCommand('hello'))).toBe('SESSION_ENDED')

  expect(await neighbour.runCommand('count')).toEqual({ text: '2' })
  expect(failure).not.toHaveBeenCalled()
  await first.session.close()
  await server.reaches('own_workers', 0)
})

test('when a worker dies, open calls fail by name and are not repeated, and sessions come back with state and store', async () => {
  const server = await startServer([], ['--import', KILLS_WORKERS])
  const client = await server.connect()
  const [busy, idle, qwen] = await Promise.all([
    client.openSession(COUNTER),
    client.openSession(COUNTER),
    client.openSession({ plugins: ['hello-mod'], profile: 'qwen' }),
  ])
  await idle.runCommand('note', 'kept')
  await idle.dispatch('tool.call', BASH)
  const held = heldCore()
  const error = failureOf(busy.dispatch('tool.call', BASH, { core: held.core }))
  await held.entered
  server.child.kill('SIGUSR2')

  expect(await error).toMatchObject({ code: 'WORKER_LOST', coreRan: true })
  await held.aborted
  await server.reaches('recoveries_total', 3)
  expect(await Promise.all([busy.runCommand('count'), idle.runCommand('count'), idle.runCommand('note')])).toEqual([
    { text: '1' },
    { text: '1' },
    { text: 'kept' },
  ])
  expect(await codeOf(qwen.runCommand('hello'))).toBe('SESSION_ENDED')
  expect([held.runs, await server.metric('workers')]).toEqual([1, 1])
})

test('SIGTERM takes nothing new, lets an open call finish, raises session.end and exits with 0', async () => {
  const server = await startServer()
  const [client, idle] = await Promise.all([server.connect(), server.connect()])
  const set = vi.fn()
  const leaving = writeMod(
    'leaving',
    `on('session.end', async ($, e, next) => { await $.store.set('last', 'bye'); return next(e) })`,
  )
  const session = await client.openSession({ plugins: [leaving], handlers: { 'store.set': set } })
  const held = heldCore()
  const call = session.dispatch('tool.call', BASH, { core: held.core })
  await held.entered
  server.child.kill('SIGTERM')

  await Promise.all([client.draining, idle.closed])
  expect([(await server.get('/readyz')).status, (await server.get('/healthz')).status]).toEqual([503, 200])
  expect([await codeOf(server.connect()), await codeOf(client.openSession())]).toEqual(['DRAINING', 'DRAINING'])
  held.release({ result: 'finished' })
  expect(await call).toEqual({ result: 'finished' })
  expect(await server.child.exited).toBe(0)
  await expect.poll(() => set.mock.calls[0]?.[0], PATIENTLY).toEqual({ key: 'last', value: 'bye' })
})

test('a call that outlasts --drain-ms is aborted', async () => {
  const server = await startServer(['--drain-ms', '50'])
  const held = heldCore()
  const code = codeOf((await (await server.connect()).openSession()).dispatch('tool.call', BASH, { core: held.core }))
  await held.entered
  server.child.kill('SIGTERM')
  expect([await code, await server.child.exited]).toEqual(['ABORTED', 0])
})
