import { describe, expect, test } from 'vitest'
import { fileHost, heldCore, onCall, onEvent, POOLS, SHORT_MS, sleep, STUCK, until } from './support.js'

const SMALL_HEAP = { memoryBytes: 12 * 2 ** 20 }
const SHORT = { hookMs: SHORT_MS }

/** The code, the limits that shorten it, and the kinds of failure that it may end in. */
const RUNAWAYS: Record<string, [string, object, string[]]> = {
  'a busy loop': ['for (;;);', SHORT, ['timeout']],
  'a loop that catches everything': ['for (;;) try { for (;;); } catch {}', SHORT, ['timeout']],
  'an endless promise chain': [
    'const again = () => Promise.resolve().then(again); again(); await new Promise(() => {})',
    SHORT,
    ['timeout'],
  ],
  'an async retry loop': ['for (;;) try { await Promise.reject(1) } catch {}', SHORT, ['timeout']],
  'a loop around a spinning async function': ['for (;;) (async () => { for (;;); })()', SHORT, ['timeout']],
  'a backtracking regex': [`/(a+)+$/.test('a'.repeat(60) + '!')`, SHORT, ['timeout']],
  'a stuck built-in': [STUCK, SHORT, ['timeout']],
  'a long conversion of a BigInt': ['for (const big = 7n ** 300_000n; ; ) String(big)', SHORT, ['timeout']],
  'deep recursion': ['const down = () => down() + 1; down()', {}, ['throw']],
  'deep recursion in a built-in': [`JSON.parse('['.repeat(1e6))`, {}, ['throw']],
  'a heap filled with small objects': ['for (;;) globalThis.kept = { next: globalThis.kept }', SMALL_HEAP, ['memory']],
  'a heap filled with large strings': [
    `globalThis.kept = []; for (;;) kept.push('x'.repeat(2 ** 20))`,
    SMALL_HEAP,
    ['memory'],
  ],
  'a log flood': [`for (;;) $.ui.log('x')`, { queuedMessages: 2000 }, ['limit']],
  'a flood of next': ['for (;;) next(e)', { queuedMessages: 200 }, ['limit']],
}

describe.each(POOLS)('on the %s pool', (pool) => {
  const open = fileHost({ pool, workers: 1 })

  test.each(Object.keys(RUNAWAYS))('%s ends in a named failure, and costs a neighbour nothing', async (name) => {
    const [code, limits, kinds] = RUNAWAYS[name]!
    const neighbour = await open(
      { calm: `let calls = 0; ${onCall(`calls += 1; await next(e); return { result: calls }`)}` },
      { limits: SHORT },
    )
    // A long slice is what a filling heap needs on a busy machine.
    const slice = limits === SHORT ? {} : { sharedSliceMs: 20_000 }
    const { call, failures } = await open(
      { wild: onCall(`if (e.quick) return { result: 'alive' }; ${code}`) },
      { limits: { ...limits, ...slice } },
    )
    const { core, started, answer } = heldCore()
    const waiting = neighbour.call({}, { core })
    await started

    const ending = call().catch((error) => error)
    await sleep(1)
    answer({ result: null })
    const outcome = await ending

    if (outcome instanceof Error)
      expect(outcome).toMatchObject({
        code: expect.stringMatching(/^(REALM|WORKER)_LOST$/),
        plugin: 'wild',
        coreRan: false,
      })
    else expect(outcome).toEqual({ result: 'ran' })
    expect(failures[0].plugin).toBe('wild')
    expect(kinds).toContain(failures[0].kind)
    expect(await call({ quick: true })).toEqual({ result: 'alive' })
    expect([await waiting, await neighbour.call()]).toEqual([{ result: 1 }, { result: 2 }])
    expect([neighbour.failures, neighbour.recoveries]).toEqual([[], []])
  })

  test('the promises that an interrupt parts from their handlers are not reported as unhandled', async () => {
    const { call, failures } = await open(
      { wild: onCall(`if (e.quick) return next(e); const no = Promise.reject(1); for (;;); await no`) },
      { limits: { ...SHORT, sharedSliceMs: 20_000 } },
    )
    await call()
    await call({ quick: true })
    expect(failures.map(({ kind }) => kind)).toEqual(['timeout'])
  })

  test.each([
    ['spins', 'setTimeout(() => { for (;;); }, 1)'],
    ['never rests', 'setInterval(() => { for (const end = Date.now() + 20; Date.now() < end; ); }, 0)'],
    ['starts an endless promise chain', 'setTimeout(function again() { Promise.resolve().then(again) }, 1)'],
    ['is stuck in a built-in', `setTimeout(() => ${STUCK}, 1)`],
  ])('a timer that %s between events costs its plugin the realm', async (_, code) => {
    const { call, failures, recoveries } = await open(
      {
        wild: onCall(`if (e.quick) return { result: 'alive' }; ${code}; return next(e)`),
      },
      { limits: { backgroundCpuMs: 200, sliceMs: 2000 } },
    )

    await call().catch(() => {})

    await until(() => expect(recoveries).toMatchObject([{ plugin: 'wild', reloaded: ['wild'] }]))
    expect(failures).toMatchObject([{ plugin: 'wild', kind: 'timeout' }])
    expect(await call({ quick: true })).toEqual({ result: 'alive' })
  })

  test("a stuck built-in costs its own realm, and not that of its session's other plugin", async () => {
    const { call, recoveries } = await open(
      {
        calm: `let calls = 0; on('tool.call', { tool: 'Calm' }, () => ({ result: ++calls }))`,
        wild: onCall(STUCK),
      },
      { limits: { ...SHORT, sharedSliceMs: Infinity } },
    )
    await call({ tool: 'Calm' })

    await expect(call()).rejects.toMatchObject({ code: 'REALM_LOST', message: expect.stringContaining('built-in') })

    expect(await call({ tool: 'Calm' })).toEqual({ result: 2 })
    expect(recoveries).toMatchObject([{ reloaded: ['wild'] }])
  })

  // The engine's own count of 10,000 jumps and calls would take minutes to run out.
  test.each([
    ['parses', `for (const text = JSON.stringify(Array(50_000).fill({ a: 1 })); ; ) JSON.parse(text)`],
    ['copies', 'for (const bytes = new Uint8Array(2 ** 25); ; ) bytes.copyWithin(1, 0)'],
    ['calls a bridge', `for (const text = 'é'.repeat(2 ** 19); ; ) text.toLocaleUpperCase('tr')`],
  ])('a loop that %s much in each turn is interrupted in time, and keeps its realm', async (_, code) => {
    const { call, failures, recoveries } = await open(
      {
        wild: `let turns = 0; ${onCall(`if (e.quick) return { result: turns }; ${code.replace('; )', '; turns++)')}`)}`,
      },
      { limits: { ...SHORT, sharedSliceMs: Infinity, abortGraceMs: 20_000 } },
    )

    expect(await call()).toEqual({ result: 'ran' })

    expect((await call({ quick: true })).result).toBeLessThan(2000)
    expect([failures, recoveries]).toMatchObject([[{ kind: 'timeout' }], []])
  })

  test("the host's event loop turns while a guest spins", async () => {
    const { call, session } = await open(
      { wild: onCall('for (;;);') },
      { limits: { hookMs: 600_000, sliceMs: 600_000, sharedSliceMs: 600_000 } },
    )
    const controller = new AbortController()

    const ending = call({}, { signal: controller.signal }).catch((error) => error.code)
    for (let turn = 0; turn < 10; turn++) await sleep(5)
    controller.abort()

    expect(await ending).toBe('ABORTED')
    // Closed before the abort was acknowledged, the session must still let go of its worker.
    await session.close()
    expect(await (await open({ calm: onCall('return { result: 1 }') })).call()).toEqual({ result: 1 })
  })

  test("a hook that waits on its own promise is not charged while another plugin's code runs", async () => {
    const { call, lines, failures } = await open(
      {
        calm: `let wake; on('tool.call', { tool: 'Calm' }, async ($, e) => {
        if (wake) wake(); else await new Promise((resolve) => { wake = resolve; console.log('waits') })
        return { result: 'in time' }
      })`,
        busy: `on('tool.call', { tool: 'Busy' }, () => { for (const end = Date.now() + ${SHORT_MS}; Date.now() < end; ); return { result: 1 } })`,
      },
      { limits: { hookMs: SHORT_MS * 2, sharedSliceMs: 20_000 } },
    )
    const waiting = call({ tool: 'Calm' })
    await until(() => expect(lines).toEqual(['waits']))

    for (let i = 0; i < 3; i++) await call({ tool: 'Busy' })
    await call({ tool: 'Calm' })

    expect(await waiting).toEqual({ result: 'in time' })
    expect(failures).toEqual([])
  })

  test('a matcher whose regex backtracks is the timeout of its own plugin', async () => {
    const { call, failures } = await open(
      {
        wild: `on('tool.call', { text: /^(a|a)*$/ }, ($, e, next) => next(e))`,
      },
      { limits: { ...SHORT, sharedSliceMs: 20_000 } },
    )

    expect(await call({ text: `${'a'.repeat(60)}!` })).toHaveProperty('result')
    expect(failures).toMatchObject([{ plugin: 'wild', kind: 'timeout' }])
  })

  test('two plugins that answer each log line with another come to an end', async () => {
    const echo = onEvent('ui.log', `$.ui.log('a'); $.ui.log('b'); return next(e)`)
    const { call, lines } = await open({ one: echo + onCall(`$.ui.log('go'); return next(e)`), two: echo })

    await call()

    expect(lines).toHaveLength(1 + 2 * 2 + 2 * 2 * 2)
  })
})
