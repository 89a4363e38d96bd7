import { expect, test } from 'vitest'
import { BASH, codeOf, failureOf, heldCore, startServer, writeMod } from './support'

const overloaded = (flag) => ({ code: 'OVERLOADED', message: expect.stringContaining(flag) })

test('connections, sessions and realms past their limits are refused until there is room', async () => {
  const server = await startServer(['--max-connections', '2', '--max-sessions', '2', '--max-realms', '1'])
  const [first, second] = await Promise.all([server.connect(), server.connect()])
  expect(await failureOf(server.connect())).toMatchObject(overloaded('--max-connections'))
  expect(await codeOf(first.openSession({ plugins: ['missing'] }))).toBe('PLUGIN_NOT_FOUND')

  await first.openSession({ plugins: ['hello-mod'] })
  expect(await failureOf(second.openSession({ plugins: ['hello-mod'] }))).toMatchObject(overloaded('--max-realms'))
  await second.openSession()
  expect(await failureOf(second.openSession())).toMatchObject(overloaded('--max-sessions'))
  expect(await server.metric('overloads_total{limit="sessions"}')).toBe(1)

  await first.close()
  await server.reaches('connections', 1)
  await expect((await server.connect()).openSession({ plugins: ['hello-mod'] })).resolves.toBeDefined()
})

test('a client that answers nothing fills its own share of calls, and can still close its session', async () => {
  const server = await startServer(['--max-connection-calls', '4', '--max-calls', '6'])
  const [silent, other, third] = await Promise.all(
    [1, 2, 3].map(async () => (await server.connect()).openSession({ plugins: ['bench/pass-through'] })),
  )
  async function hold(session) {
    const held = heldCore()
    const code = codeOf(session.dispatch('tool.call', BASH, { core: held.core }))
    await held.entered
    return { code }
  }
  const { code } = await hold(silent)
  await hold(silent)
  expect(await failureOf(silent.runCommand('calls'))).toMatchObject(overloaded('--max-connection-calls'))
  await hold(other)
  expect(await failureOf(third.runCommand('calls'))).toMatchObject(overloaded('--max-calls'))

  await silent.close()
  expect(await code).toBe('SESSION_CLOSED')
  await server.reaches('calls', 2)
  expect(await third.runCommand('calls')).toEqual({ text: '0' })
})

test("the bytes of open calls and of sessions' options are bounded", async () => {
  const server = await startServer(['--max-connection-bytes', '100000', '--max-held-bytes', '120000'])
  const [first, second] = await Promise.all([server.connect(), server.connect()])
  const session = await first.openSession({ settings: { user: { padding: 'x'.repeat(45_000) } } })
  expect(await failureOf(session.runCommand('x', 'x'.repeat(60_000)))).toMatchObject(
    overloaded('--max-connection-bytes'),
  )
  expect(await failureOf((await second.openSession()).runCommand('x', 'x'.repeat(80_000)))).toMatchObject(
    overloaded('--max-held-bytes'),
  )
})

test('answers that wait for the rest of their batch count as held', async () => {
  const server = await startServer(['--max-connection-bytes', '100000'])
  const raw = await server.raw()
  await raw.call('session.open', {
    session: 's',
    plugins: [writeMod('wordy', `on('command.run', () => ({ text: 'x'.repeat(60_000) }))`)],
  })
  raw.write(
    JSON.stringify(
      ['a', 'b'].map((id) => ({
        jsonrpc: '2.0',
        id,
        method: 'session.runCommand',
        params: { session: 's', name: id },
      })),
    ),
  )
  expect((await raw.next()).map(({ error }) => error?.data.code).sort()).toEqual(['OVERLOADED', undefined])
  expect(await server.metric('calls')).toBe(0)
})

test('a client that stops reading loses logs first, and then its connection', async () => {
  const server = await startServer(['--max-connection-bytes', '2000000'])
  writeMod(
    'loud',
    `
    on('command.run', { command: 'log' }, ($) => { for (let n = 0; n < 9; n++) $.ui.log('x'.repeat(99_000)); return {} })
    on('command.run', { command: 'big' }, () => ({ text: 'x'.repeat(900_000) }))`,
  )
  const raw = await server.raw()
  await raw.call('session.open', { session: 's', plugins: ['loud'] })
  raw.socket.pause()
  const runUntil = (name, metric) =>
    expect.poll(() => (raw.request('session.runCommand', { session: 's', name }), server.metric(metric)), {
      timeout: 50_000,
      interval: 100,
    })

  await runUntil('log', 'dropped_reports_total').toBeGreaterThan(0)
  expect(await server.metric('sessions')).toBe(1)
  await runUntil('big', 'sessions').toBe(0)
  expect(await server.metric('overloads_total{limit="connection-bytes"}')).toBe(1)
})

test('a client that answers no ping is disconnected', async () => {
  const server = await startServer(['--ping-ms', '100'])
  const raw = await server.raw({ autoPong: false, initialize: false })
  expect(await raw.closed).toBe(1006)
  await server.reaches('connections', 0)
})
