import { describe, expect, test } from 'vitest'
import {
  fileHost,
  HANG,
  heldCore,
  onCall,
  onEvent,
  POOLS,
  PROFILES,
  rejection,
  spunFor,
  STUCK,
  until,
} from './support.js'

const ENDLESS = { hookMs: 600_000, sliceMs: 600_000 }
/** Code that spins sends nothing, so the core's answer is the sign that it is about to. */
const afterNext = (code) =>
  `let calls = 0; ${onCall(`calls += 1; if (e.quick) return { result: calls }; await next(e); ${code}`, `console.log('caught')`)}`

async function abortedAfterCore({ call, tool }) {
  const controller = new AbortController()
  const ending = rejection(call({}, { signal: controller.signal }))
  await until(() => expect(tool).toHaveBeenCalled())
  await spunFor(100)
  controller.abort()
  return ending
}

describe.each(POOLS)('on the %s pool', (pool) => {
  const open = fileHost({ pool, workers: 1 })

  describe.each(PROFILES)('in the %s profile', (profile) => {
    test('a call that is aborted before it starts runs nothing', async () => {
      const { call, tool, lines } = await open({ witness: onCall(`console.log('ran'); return next(e)`) }, { profile })

      expect(await rejection(call({}, { signal: AbortSignal.abort('why') }))).toMatchObject({
        code: 'ABORTED',
        cause: 'why',
      })
      expect([lines, tool.mock.calls]).toEqual([[], []])
    })

    test('an abort reaches next.signal, and starts neither a catch nor a fallback', async () => {
      const { call, tool, lines, failures } = await open(
        {
          waiter: `let signal; ${onCall(`if (e.quick) return { result: signal.aborted }; signal = next.signal; console.log('waits'); ${HANG}`, `console.log('caught'); return next(e)`)}`,
        },
        { profile },
      )
      const controller = new AbortController()

      const ending = rejection(call({}, { signal: controller.signal }))
      await until(() => expect(lines).toEqual(['waits']))
      controller.abort()

      expect(await ending).toMatchObject({ code: 'ABORTED', coreRan: false })
      expect(await call({ quick: true })).toEqual({ result: true })
      expect([lines, failures, tool.mock.calls]).toEqual([['waits'], [], []])
    })

    test('an abort during the core aborts its signal, and a retrying hook cannot run it again', async () => {
      const { call, failures } = await open(
        { retries: onCall(`return e.quick ? { result: 1 } : next(e).catch(() => next(e))`) },
        { profile },
      )
      const [controller, { core, started }] = [new AbortController(), heldCore()]

      const ending = rejection(call({}, { core, signal: controller.signal }))
      const signal = await started
      controller.abort()

      expect(await ending).toMatchObject({ code: 'ABORTED', coreRan: true })
      expect(signal.aborted).toBe(true)
      await call({ quick: true })
      expect(core).toHaveBeenCalledOnce()
      expect(failures).toEqual([])
    })

    test.each([
      ['a busy loop', 'for (;;);'],
      ['a promise chain', 'for (;;) await null'],
    ])('an abort stops %s and keeps the state', async (_, code) => {
      const opened = await open(
        { wild: afterNext(code) },
        { profile, limits: { ...ENDLESS, sharedSliceMs: 600_000, abortGraceMs: 1000 } },
      )

      expect(await abortedAfterCore(opened)).toMatchObject({ code: 'ABORTED', coreRan: true })

      expect(await opened.call({ quick: true })).toEqual({ result: 2 })
      expect([opened.lines, opened.recoveries]).toEqual([[], []])
    })
  })

  test('one signal that aborts several calls stops the one that spins', async () => {
    const { call, tool, recoveries } = await open(
      {
        wild: afterNext('for (;;);'),
      },
      { limits: { ...ENDLESS, sharedSliceMs: 600_000, abortGraceMs: 1000 } },
    )
    const controller = new AbortController()
    const spinning = rejection(call({}, { signal: controller.signal }))
    await until(() => expect(tool).toHaveBeenCalled())
    await spunFor(100)

    const queued = [1, 2].map(() => rejection(call({ quick: true }, { signal: controller.signal })))
    controller.abort()
    await Promise.all([spinning, ...queued])

    expect((await call({ quick: true })).result).toBeGreaterThan(1)
    expect(recoveries).toEqual([])
  })

  test('a worker that is stuck past an abort is replaced in claude', async () => {
    const opened = await open({ wild: afterNext(STUCK) }, { limits: ENDLESS })

    expect(await abortedAfterCore(opened)).toMatchObject({ coreRan: true })

    await until(() => expect(opened.recoveries).toMatchObject([{ plugin: 'wild', reloaded: ['wild'] }]))
    expect(await opened.call({ quick: true })).toEqual({ result: 1 })
  })

  test('a worker that is stuck past an abort ends the session in qwen', async () => {
    const opened = await open({ wild: afterNext(STUCK) }, { profile: 'qwen', limits: ENDLESS })

    await abortedAfterCore(opened)

    await until(() => expect(opened.recoveries).toMatchObject([{ plugin: 'wild', isEnded: true }]))
    expect(await rejection(opened.call({ quick: true }))).toMatchObject({ code: 'SESSION_ENDED' })
  })

  test('an abort of the opening rejects it, wherever the mods have come to', async () => {
    for (const body of ['for (;;);', onEvent('session.start', HANG)]) {
      const opening = open({ slow: body }, { signal: AbortSignal.timeout(300), limits: ENDLESS })

      expect(await rejection(opening)).toMatchObject({ code: 'ABORTED' })
    }
  })

  test('closing a session fails its open calls by name, and aborts their cores', async () => {
    const { session, call } = await open({ pass: onCall('return next(e)') })
    const { core, started } = heldCore()

    const ending = rejection(call({}, { core }))
    const signal = await started
    await session.close()

    expect(await ending).toMatchObject({ code: 'SESSION_CLOSED', coreRan: true })
    expect(signal.aborted).toBe(true)
    expect(await rejection(call())).toMatchObject({ code: 'SESSION_CLOSED' })
  })
})
