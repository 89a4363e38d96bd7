import { describe, expect, test } from 'vitest'
import { fileHost, HANG, heldCore, onCall, onEvent, PROFILES, rejection, SHORT_MS, sleep, until } from './support.js'

const open = fileHost()
const REGISTER = `$.command.register({ name: 'c' + i, description: 'd' })`
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i))

describe.each(PROFILES)('in the %s profile', (profile) => {
  test('time in next and in calls on $ is not charged to the hook', async () => {
    const handlers = { 'command.register': () => sleep(SHORT_MS * 1.2).then(() => ({ command: 'c' })) }
    const { call, failures } = await open(
      {
        patient: onCall(`const i = 0; await ${REGISTER}; await next(e); return { result: 'in time' }`),
      },
      { profile, handlers, limits: { hookMs: SHORT_MS } },
    )

    expect(await call({}, { core: () => sleep(SHORT_MS * 1.2).then(() => ({ result: 1 })) })).toEqual({
      result: 'in time',
    })
    expect(failures).toEqual([])
  })

  test('a log line is not waited for by its hook, does not pause its budget, and arrives before the answer', async () => {
    const { core, answer } = heldCore()
    const { call, failures } = await open(
      {
        logger: onCall(`console.log(String(await $.ui.log('line'))); ${HANG}`),
      },
      { profile, handlers: { 'ui.log': core }, limits: { hookMs: SHORT_MS } },
    )
    let isAnswered = false

    const answering = call().then(() => (isAnswered = true))
    await until(() => expect(failures).toMatchObject([{ kind: 'timeout' }]))
    await sleep(50)
    expect(isAnswered).toBe(false)
    answer()

    expect(await answering).toBe(true)
  })

  test('log lines keep their order and their destination, and a hook can swallow or deny one', async () => {
    const { call, logs, failures } = await open(
      {
        filter: onEvent(
          'ui.log',
          `return e.text === 'swallowed' ? { value: undefined } : e.text === 'denied' ? { deny: 'no' } : next(e)`,
        ),
        logger: onCall(
          `$.ui.log('a'); $.ui.log('swallowed'); $.ui.log('denied'); $.ui.log('b', { to: 'debug' }); $.ui.log('c', { to: ['debug'] }); return { result: 1 }`,
        ),
      },
      { profile },
    )

    await call()

    expect(logs).toEqual([
      { plugin: 'logger', text: 'a', to: 'transcript' },
      { plugin: 'logger', text: 'b', to: 'debug' },
    ])
    expect(failures).toMatchObject([
      { plugin: 'logger', kind: 'dropped' },
      { plugin: 'logger', kind: 'dropped' },
    ])
  })

  test('all of session.end shares one limit, and the session still closes', async () => {
    const { session, failures } = await open(
      { slow: onEvent('session.end', HANG) },
      { profile, limits: { sessionEndMs: 200 } },
    )

    await session.close()

    expect(failures).toMatchObject([
      { plugin: 'slow', kind: 'timeout', event: 'session.end', message: expect.stringContaining('sessionEndMs') },
    ])
  })

  test('a session.end that spins is ended too', async () => {
    const { session, failures } = await open(
      { slow: onEvent('session.end', 'for (;;);') },
      { profile, limits: { sessionEndMs: 200 } },
    )

    await session.close()

    expect(failures).toContainEqual(expect.objectContaining({ plugin: 'slow', kind: 'timeout', event: 'session.end' }))
  })

  test.each([
    ['a register that spins', 'for (;;);'],
    ['a register that never settles', 'return new Promise(() => {})'],
    ['a session.start that never settles', onEvent('session.start', HANG)],
  ])('%s is ended by the start-up limit', async (_, body) => {
    expect(await rejection(open({ slow: body }, { profile, limits: { startupMs: 500 } }))).toMatchObject({
      code: 'STARTUP_TIMEOUT',
    })
  })

  test.each([
    ['waits', HANG],
    ['spins', 'for (;;);'],
  ])('a hook that %s past rootMs fails the call, and starts no fallback', async (_, body) => {
    const { call, tool } = await open(
      { slow: onCall(`if (e.quick) return { result: 1 }; ${body}`, 'return next(e)') },
      { profile, limits: { rootMs: SHORT_MS, hookMs: 600_000, sliceMs: 600_000 } },
    )

    const error = await rejection(call())

    expect(error).toMatchObject({ code: 'CALL_TIMEOUT', coreRan: false, message: expect.stringContaining('rootMs') })
    expect(await call({ quick: true })).toEqual({ result: 1 })
    expect(tool).not.toHaveBeenCalled()
  })

  test('code that runs without a pause is stopped at sliceMs', async () => {
    const { call, failures } = await open({ slow: onCall('for (;;);') }, { profile, limits: { sliceMs: SHORT_MS } })

    expect(await call()).toEqual({ result: 'ran' })
    expect(failures).toMatchObject([{ kind: 'timeout', message: expect.stringContaining('sliceMs') }])
  })

  test('the cap on chains counts events, not plugins, and starts afresh for each call', async () => {
    const pass = onEvent('command.register', 'return next(e)')
    const { call } = await open(
      {
        one: pass,
        two: pass,
        caller: onCall(
          `let i = 0; try { for (; i < 20; i++) await ${REGISTER} } catch (error) { return { result: [i, error.message] } }`,
        ),
      },
      { profile, limits: { chainsPerCall: 5 } },
    )

    for (let round = 0; round < 2; round++)
      expect((await call()).result).toEqual([5, expect.stringContaining('chainsPerCall')])
  })

  test('calls to the host past the cap wait their turn', async () => {
    let [running, most] = [0, 0]
    const register = async ({ name }) => {
      most = Math.max(most, ++running)
      await until(() => expect(most).toBe(3))
      running -= 1
      return { command: name }
    }
    const { call } = await open(
      {
        caller: onCall(
          `return { result: (await Promise.all(Array.from({ length: 9 }, (_, i) => ${REGISTER}))).length }`,
        ),
      },
      { profile, handlers: { 'command.register': register }, limits: { pendingHostOperations: 3 } },
    )

    expect(await call()).toEqual({ result: 9 })
    expect(most).toBe(3)
  })
})

test('rootMs counts the time of the tool in qwen, and only the time in mods in claude', async () => {
  const core = () => sleep(SHORT_MS * 1.5).then(() => ({ result: 'slow' }))
  const run = async (profile) =>
    (await open({ pass: onCall('return next(e)') }, { profile, limits: { rootMs: SHORT_MS } })).call({}, { core })

  const [claude, qwen] = await Promise.all([run('claude'), rejection(run('qwen'))])

  expect(claude).toEqual({ result: 'slow' })
  expect(qwen).toMatchObject({ code: 'CALL_TIMEOUT', coreRan: true })
})

describe.each([
  { profile: 'qwen', registrations: 128, commands: 64, attempts: 64, lineChars: 10_000, logChars: 100_000 },
  { profile: 'claude', registrations: 1024, commands: 1024, attempts: 1024, lineChars: 100_000, logChars: 1_000_000 },
])('the caps of $profile', ({ profile, registrations, commands, attempts, lineChars, logChars }) => {
  test(`a plugin may register ${registrations} hooks and no more`, async () => {
    const hooks = (count) => ({
      many: `for (let i = 1; i <= ${count}; i++) on('tool.call', { i }, () => ({ result: i }))`,
    })

    expect(await (await open(hooks(registrations), { profile })).call({ i: registrations })).toEqual({
      result: registrations,
    })
    expect((await rejection(open(hooks(registrations + 1), { profile }))).message).toContain('limits.registrations')
  })

  test.each([
    ['commands', commands, REGISTER],
    ['toolAttempts', attempts, 'next(e)'],
  ])('limits.%s is %i', async (limit, most, step) => {
    const { call } = await open(
      {
        greedy: onCall(
          `let i = 0; try { for (; i < 2000; i++) await ${step} } catch (error) { return { result: [i, error.message] } }`,
        ),
      },
      { profile },
    )

    expect((await call()).result).toEqual([most, expect.stringContaining(limit)])
  })

  test('a log line past its limit is dropped silently', async () => {
    const { call, lines, failures } = await open(
      { logger: onCall(`$.ui.log('x'.repeat(e.length)); return next(e)`) },
      { profile },
    )

    await call({ length: lineChars + 1 })
    await call({ length: lineChars })

    expect(lines.map(({ length }) => length)).toEqual([lineChars])
    expect(failures).toEqual([])
  })

  test('the lines of one call share an allowance, each counting one more than its length', async () => {
    const { call, lines, failures } = await open(
      {
        logger: onCall(`for (let i = 0; i < 25; i++) $.ui.log('x'.repeat(e.length)); return next(e)`),
      },
      { profile },
    )

    await call({ length: logChars / 20 - 1 })
    expect(lines.splice(0)).toHaveLength(20)
    await call({ length: logChars / 20 })
    expect(lines).toHaveLength(19)
    expect(failures).toMatchObject(
      times(2, () => ({ kind: 'limit', message: expect.stringContaining('logCharsPerCall') })),
    )
  })
})

test('qwen loads 32 mods and no more', async () => {
  const mods = (count) =>
    Object.fromEntries(times(count, (i) => [`m${i}`, onCall('return next({ ...e, text: e.text + 1 })')]))

  expect(await (await open(mods(32), { profile: 'qwen' })).call({ text: 0 })).toEqual({ result: 32 })
  expect((await rejection(open(mods(33), { profile: 'qwen' }))).message).toMatch(/plugins.* 32/)
})

test('a qwen command may have a description of 2,000 characters and no more', async () => {
  const { call } = await open(
    {
      verbose: onCall(
        `return { result: await $.command.register({ name: 'c' + e.length, description: 'd'.repeat(e.length) }).then(() => true, () => false) }`,
      ),
    },
    { profile: 'qwen' },
  )

  expect([await call({ length: 2000 }), await call({ length: 2001 })]).toEqual([{ result: true }, { result: false }])
})

test('timers and calls past limits.openRequests are refused', async () => {
  const { call } = await open(
    {
      greedy: onCall(
        `const waits = Array.from({ length: 11 }, () => $.clock.sleep(60000)); return { result: await Promise.race(waits).catch((error) => error.message) }`,
      ),
    },
    { limits: { openRequests: 10 } },
  )

  expect((await call()).result).toContain('limits.openRequests')
})
