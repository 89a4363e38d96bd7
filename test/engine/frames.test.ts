import { describe, expect, test } from 'vitest'
import { fileHost, heldCore, onCall, onEvent, SHORT_MS, sleep, until } from './support.js'

const open = fileHost()
const REGISTER = `$.command.register({ name: 'c', description: 'd' })`

/** Ways in which a hook's code goes on later. Each ends by calling `work`. */
const CONTINUATIONS = {
  'an await': 'await pause(); await work()',
  'a rejected await': 'try { await pause().then(() => { throw 1 }) } catch { await work() }',
  'a then': 'await pause().then(work)',
  'a catch': 'await pause().then(() => { throw 1 }).catch(work)',
  'a finally': 'await pause().finally(work)',
  'for await': 'for await (const _ of (async function* () { await pause(); yield 1 })()) await work()',
  'the end of a for await': 'for await (const _ of (async function* () { await pause() })()); await work()',
  'an async generator': 'await (async function* () { await pause(); yield work() })().next()',
  'Promise.all': 'await Promise.all([pause(), null]); await work()',
  'an async helper': 'await (async () => { await pause() })(); await work()',
}

describe('a call through a $ kept from session.start belongs to the hook that makes it', () => {
  // Another call wakes the hook, so that a frame which was not carried would be that other call's.
  const ways = Object.entries(CONTINUATIONS).map(([way, code]) => `${JSON.stringify(way)}: async () => { ${code} }`)
  const keeper = `let work, wake
    const pause = () => new Promise((resolve) => { wake = resolve; console.log('paused') })
    const ways = { ${ways.join(',\n')} }
    ${onEvent('session.start', `work = () => ${REGISTER}; return next(e)`)}
    ${onCall(`if (e.way) await ways[e.way](); else wake(); return { result: 1 }`)}`

  test('across every kind of continuation', async () => {
    const traces: any[] = []
    const { call, session, lines } = await open({ keeper })
    session.on('trace', (trace) => traces.push(trace))

    for (const way of Object.keys(CONTINUATIONS)) {
      const paused = call({ way })
      await until(() => expect(lines.splice(0)).toEqual(['paused']))
      await Promise.all([call(), paused])

      const calls = traces.splice(0).map(({ links }) => links[0].calls.length)
      expect({ way, calls }).toEqual({ way, calls: [0, 1] })
    }
  })

  test("and pauses that hook's budget", async () => {
    const handlers = { 'command.register': () => sleep(SHORT_MS * 1.5).then(() => ({ command: 'c' })) }
    const { call } = await open(
      {
        keeper: `let work; ${onEvent('session.start', `work = () => ${REGISTER}; return next(e)`)} ${onCall(`await null; await work(); return { result: 'in time' }`)}`,
      },
      { handlers, limits: { hookMs: SHORT_MS } },
    )

    expect(await call()).toEqual({ result: 'in time' })
  })
})

test('a tool.call hook that calls $.tool.call ends, while it still hears an overlapping call', async () => {
  const { core, started, answer } = heldCore()
  const { call, lines } = await open(
    {
      nested: {
        body: onCall(
          `console.log(e.tool); await null; return e.tool === 'Quick' ? next(e) : $.tool.call({ tool: 'Inner' })`,
        ),
        grants: { tools: true },
      },
    },
    { handlers: { 'tool.call': core } },
  )

  const outer = call({ tool: 'Outer' })
  await started
  await call({ tool: 'Quick' })
  answer({ result: 'inner' })

  expect(await outer).toMatchObject({ result: 'inner' })
  expect(lines).toEqual(['Outer', 'Quick'])
})

test('a hook does not hear the calls of a timer that it set', async () => {
  const { lines } = await open({
    timer:
      onEvent(
        'command.register',
        `console.log(e.name); if (e.name === 'first') await new Promise((resolve) => setTimeout(() => resolve(${REGISTER}), 1)); return next(e)`,
      ) + onEvent('session.start', `await $.command.register({ name: 'first', description: 'd' }); return next(e)`),
  })

  expect(lines).toEqual(['first'])
})

describe('after its hook has ended', () => {
  const saver = `let saved; ${onCall(`
    if (saved) return { result: await saved().then(() => 'worked', (error) => error.message) }
    saved = () => { $.ui.log('late'); return ${REGISTER} }; return { result: 'saved' }`)}`

  test.each([
    ['claude', 'worked', ['late']],
    ['qwen', 'after its hook had ended', []],
  ])('a saved $ in %s: %s', async (profile, result, logged) => {
    const { call, lines } = await open({ saver }, { profile })

    await call()

    expect((await call()).result).toContain(result)
    expect(lines).toEqual(logged)
  })

  test('timers go on in claude, and one that throws is reported and goes on too', async () => {
    const { call, lines, failures } = await open({
      ticker: onCall(
        `let n = 0; const timer = $.clock.every(1, () => { if (++n === 3) { timer.cancel(); $.ui.log('done') } else throw new Error('tick') }); return next(e)`,
      ),
    })

    await call()

    await until(() => expect(lines).toEqual(['done']))
    expect(failures).toMatchObject(
      [1, 2].map(() => ({ kind: 'throw', message: expect.stringContaining('tick'), at: { line: 2 } })),
    )
  })

  test('no timer fires in qwen', async () => {
    const { call } = await open(
      { ticker: `let fired = 0; ${onCall(`setTimeout(() => fired++, 1); return { result: fired }`)}` },
      { profile: 'qwen' },
    )

    await call()
    await sleep(50)

    expect(await call()).toEqual({ result: 0 })
  })

  test('an endless promise chain stands still between requests in qwen', async () => {
    const { call, failures } = await open(
      {
        looper: `let last, pause = 0; const loop = () => { const now = Date.now(); pause = Math.max(pause, now - (last ?? now)); last = now; Promise.resolve().then(loop) }
        ${onCall(`if (!last) loop(); await null; await null; return { result: pause }`)}`,
      },
      { profile: 'qwen' },
    )

    await call()
    await sleep(300)

    expect((await call()).result).toBeGreaterThanOrEqual(250)
    expect(failures).toEqual([])
  })
})
