import { describe, expect, test } from 'vitest'
import { fileHost, HANG, heldCore, onCall, onEvent, PROFILES, rejection, SHORT_MS, until } from './support.js'

const open = fileHost()
const THROW = `throw new Error('boom')`
/** A further hook of the same plugin. */
const alsoOnCall = (body, handler?) => onCall(body, handler).replace(`'tool.call',`, `'tool.call', {},`)

describe.each(PROFILES)('in the %s profile', (profile) => {
  const short = { profile, limits: { hookMs: SHORT_MS, catchMs: SHORT_MS } }

  test('a hook that throws or answers in a wrong shape is skipped, and only the diagnostics hear of it', async () => {
    const { call, tool, failures, logs } = await open(
      { broken: onCall(`if (e.throws) ${THROW}; return e.answer`) },
      { profile },
    )

    for (const input of [
      { throws: true },
      {},
      { answer: null },
      { answer: 'text' },
      { answer: {} },
      { answer: { deny: 'a', result: 1 } },
    ]) {
      expect(await call(input)).toEqual({ result: 'ran' })
    }

    expect(tool).toHaveBeenCalledTimes(6)
    expect(failures.map(({ kind }) => kind)).toEqual(['throw', 'shape', 'shape', 'shape', 'shape', 'shape'])
    expect(failures[0]).toMatchObject({ plugin: 'broken', event: 'tool.call', message: 'boom', outcome: 'skipped' })
    expect(logs).toEqual([])
  })

  test('after two calls of next and a failure, the one started last stands, though it is pending or rejects', async () => {
    const { call, tool, failures } = await open(
      {
        twice: onCall(`await next({ ...e, text: 'first' }); next({ ...e, text: e.second }); ${THROW}`),
      },
      { profile },
    )
    tool.mockImplementation(async ({ text }) =>
      text === 'bad' ? Promise.reject(new Error('tool failed')) : { result: text },
    )

    expect(await call({ second: 'second' })).toEqual({ result: 'second' })
    expect((await rejection(call({ second: 'bad' }))).message).toBe('tool failed')
    expect(tool).toHaveBeenCalledTimes(4)
    expect(failures).toMatchObject([{ outcome: 'kept' }, { outcome: 'kept' }])
  })

  test('a catch is told why its hook failed, and has one second', async () => {
    const { call, failures } = await open(
      {
        guard: onCall(
          `if (e.says) throw new Error(e.says)`,
          `return { result: { ...next.error, called: next.called, ms: next.budget.ms } }`,
        ),
      },
      { profile },
    )

    expect((await call({ says: 'interrupted' })).result).toEqual({
      kind: 'throw',
      message: 'interrupted',
      budget: 1000,
      called: false,
      ms: 1000,
    })
    expect((await call()).result).toMatchObject({ kind: 'throw', message: 'returned no result' })
    expect(failures).toMatchObject([{ outcome: 'caught' }, { outcome: 'caught' }])
  })

  test("a catch's next replays the earlier call, its rejection too, without reading its argument", async () => {
    const { call, tool, lines } = await open(
      {
        guard: onCall(
          `await next({ ...e, text: 'first' }).catch(() => {}); ${THROW}`,
          `
        const trap = new Proxy({}, { get() { console.log('read') }, ownKeys() { console.log('read'); return [] } })
        return { result: [next.called, await next(trap).catch((error) => error.message), await next().catch(() => 'again')] }`,
        ),
      },
      { profile },
    )

    expect((await call()).result).toEqual([true, { result: 'first' }, { result: 'first' }])
    tool.mockRejectedValue(new Error('tool failed'))
    expect((await call()).result).toEqual([true, 'tool failed', 'again'])
    expect(tool).toHaveBeenCalledTimes(2)
    expect(lines).toEqual([])
  })

  test('without an earlier next, the tool runs once however the catch ends', async () => {
    const { call, tool } = await open(
      {
        guard: onCall(
          THROW,
          `
        await next({ ...e, text: 'first' }); const again = await next({ ...e, text: 'second' })
        if (e.end === 'throw') ${THROW}
        if (e.end === 'hang') ${HANG}
        return { answer: again, nothing: undefined, shape: 5 }[e.end]`,
        ),
      },
      short,
    )

    for (const end of ['answer', 'throw', 'hang', 'nothing', 'shape'])
      expect(await call({ end })).toEqual({ result: 'first' })
    expect(tool).toHaveBeenCalledTimes(5)
  })

  test('catches are tried in order until one answers or calls next, and a wrong shape ends the choice', async () => {
    const { call } = await open(
      {
        guard:
          onCall(
            'return next(e)',
            `if (e.first === 'throw') ${THROW}; if (e.first === 'next') { await next(e); ${THROW} } return e.answer`,
          ) +
          `on('tool.call', { tool: 'Other' }, ($, e, next) => next(e)).catch(() => ({ result: 'unmatched' }));` +
          alsoOnCall(THROW, `return { result: 'last' }`),
      },
      { profile },
    )

    expect(await call({ answer: { result: 'first' } })).toEqual({ result: 'first' })
    expect(await call()).toEqual({ result: 'last' })
    expect(await call({ first: 'throw' })).toEqual({ result: 'last' })
    expect(await call({ first: 'next' })).toEqual({ result: 'ran' })
    expect(await call({ answer: 5 })).toEqual({ result: 'ran' })
  })

  test('each catch sees the event that its own hook got, and called stays false inside the plugin', async () => {
    const says = `console.log(e.text + ' ' + next.called)`
    const { call, lines } = await open(
      { guard: onCall(`return next({ ...e, text: 'inner' })`, says) + alsoOnCall(THROW, says) },
      { profile },
    )

    expect(await call({ text: 'outer' })).toEqual({ result: 'outer' })
    expect(lines).toEqual(['outer false', 'inner false'])
  })

  test("one plugin's failure is not caught by the plugin above it", async () => {
    const { call } = await open(
      { above: onCall('return next(e)', `return { deny: 'caught' }`), broken: onCall(THROW) },
      { profile },
    )

    expect(await call()).toEqual({ result: 'ran' })
  })

  test.each([
    ['a busy loop', 'for (;;);'],
    ['a promise that never settles', HANG],
  ])('%s times out with the state intact, and the catch gets a fresh signal', async (_, runaway) => {
    const { call } = await open(
      {
        guard: `let calls = 0, signal; ${onCall(
          `calls += 1; if (e.quick) return { result: [calls, signal.aborted] }; signal = next.signal; ${runaway}`,
          `return { result: [next.error.kind, next.signal.aborted] }`,
        )}`,
      },
      short,
    )

    expect((await call()).result).toEqual(['timeout', false])
    expect((await call({ quick: true })).result).toEqual([2, true])
  })

  test("one call's timeout spares a sibling in the same realm", async () => {
    const { call, failures } = await open(
      { guard: onCall(`if (e.spins) for (;;); return { result: (await next(e)).result + '!' }`) },
      short,
    )
    const { core, started, answer } = heldCore()

    const sibling = call({}, { core })
    await started
    await call({ spins: true })
    answer({ result: 'sibling' })

    expect(await sibling).toEqual({ result: 'sibling!' })
    expect(failures).toMatchObject([{ kind: 'timeout' }])
  })

  test('an answer that comes after its budget lands nowhere', async () => {
    const { call, tool } = await open(
      {
        late: `let wake; ${onCall(`
        if (wake) { wake(); return next(e) }
        await new Promise((resolve) => { wake = resolve }); next({ ...e, text: 'late' }).catch(() => {}); return { deny: 'late' }`)}`,
      },
      short,
    )

    expect(await call({ text: 'first' })).toEqual({ result: 'first' })
    expect(await call({ text: 'second' })).toEqual({ result: 'second' })
    expect(tool).toHaveBeenCalledTimes(2)
  })

  test("a hook is left out of its own call, which the plugin's other hooks hear", async () => {
    const { call, lines } = await open(
      {
        echo:
          `on('ui.log', { text: /^a/ }, ($, e, next) => { $.ui.log('again'); return next(e) }).catch(() => ({ deny: 'asked' }));` +
          `on('ui.log', { text: 'again' }, ($, e, next) => next({ ...e, text: 'heard again' }));` +
          onCall(`$.ui.log('a'); return next(e)`),
      },
      { profile },
    )

    await call()

    expect(lines.sort()).toEqual(['a', 'heard again'])
  })

  test("an event that returns through another plugin goes to the running hook's catch, which cannot call $", async () => {
    const register = (name) => `$.command.register({ name: '${name}', description: 'd' })`
    const { call, session, lines } = await open(
      {
        guard: `on('command.register', async ($, e, next) => { if (e.name === 'first') await ${register('second')}; return next(e) })
        .catch(async ($, e, next) => {
          const refusal = await ${register('never')}.catch((error) => error.message)
          console.log([e.name, next.error.kind, next.called, next.budget.ms, /re-entry/.test(refusal)].join())
          await next({ ...e, name: 'rewritten' }); return next(e)
        })`,
        relay: `on('command.register', { name: 'second' }, async ($, e, next) => { await ${register('third')}; return next(e) })`,
        caller: onCall(`await ${register('first')}; return next(e)`),
      },
      { profile },
    )

    await call()

    expect(lines).toEqual(['third,re-entry,false,1000,true'])
    expect(session.commands.map(({ name }) => name).sort()).toEqual(['first', 'second', 'third'])
  })

  test('a failure in session.start is reported, and the session opens', async () => {
    const { call, failures } = await open(
      { broken: onEvent('session.start', THROW) + onCall(`return { result: 'alive' }`) },
      { profile },
    )

    expect(await call()).toEqual({ result: 'alive' })
    expect(failures).toMatchObject([{ event: 'session.start', outcome: 'skipped' }])
  })

  test("a failure carries the author's TypeScript file and line", async () => {
    const files = {
      'hooks/hooks.json': { modules: ['./main.ts'] },
      'hooks/main.ts': `import { check } from './rules/check.js'\ntype A = {\n  a: 1\n}\nexport const register = (on: any) => {\n  ${onCall('await null; check(e); return next(e)')}\n}`,
      'hooks/rules/check.ts': `interface E {\r\n  tool: string\r\n}\r\nenum Kind { A, B }\r\nexport function check(e: E): Kind {\r\n  throw new Error(e.tool)\r\n}`,
    }
    const { call, failures } = await open({ typed: { files } }, { profile })

    await call()

    expect(failures).toMatchObject([{ at: { file: 'hooks/rules/check.ts', line: 6 } }])
    expect(failures[0].stack).toContain('hooks/main.ts:6')
  })

  test('whatever is thrown becomes a message of at most 4,000 characters', async () => {
    const { call, failures } = await open(
      {
        odd: onCall(
          `throw [null, Symbol('s'), Object.create(null), { get message() { throw 1 } }, new Error('x'.repeat(5000))][e.i]`,
        ),
      },
      { profile },
    )

    for (let i = 0; i < 5; i++) expect(await call({ i })).toEqual({ result: 'ran' })

    const unshown = 'a value that cannot be shown as text'
    expect(failures.map(({ message }) => message)).toEqual(['null', 'Symbol(s)', unshown, unshown, 'x'.repeat(4000)])
  })
})

test.each(['qwen', 'claude'])('in %s, an inner hook without a result fails its plugin', async (profile) => {
  const { call } = await open(
    { layered: onCall(`await next(e); return { result: 'wrapped' }`) + alsoOnCall('return e.answer') },
    { profile },
  )

  for (const answer of [undefined, null, false]) expect(await call({ answer })).toEqual({ result: 'ran' })
})

test("a plugin's hooks share one budget", async () => {
  const waits = `await new Promise((resolve) => setTimeout(resolve, ${SHORT_MS * 0.6})); return next(e)`
  const { call, failures } = await open({ slow: onCall(waits) + alsoOnCall(waits) }, { limits: { hookMs: SHORT_MS } })

  await call()

  await until(() => expect(failures).toMatchObject([{ kind: 'timeout', outcome: 'skipped' }]))
})
