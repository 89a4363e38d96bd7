import { describe, expect, test } from 'vitest'
import { write } from '../plugins/support.js'
import { HANGS_WORKER, letWorkersHang } from './hanging-worker.js'
import { fileHost, heldCore, onCall, onEvent, POOLS, rejection, SHORT_MS, STUCK, until } from './support.js'

const limits = { hookMs: SHORT_MS }
/** Ways to lose a realm alone, and a whole worker. */
const LOSSES = { realm: STUCK, worker: HANGS_WORKER }
const STATE = `{ plugin: 'wild', key: 'n' }`

/** Counts in a variable, in `$.state` and in `$.store`, and crashes before or after `next` when it is told to. */
const counter = (crash) => `let calls = 0
  ${onEvent('session.start', `console.log('start'); await $.command.register({ name: 'go', description: 'Go' }); return next(e)`)}
  on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
    if (e.crashes === 'after') await next(e)
    if (e.crashes) ${crash}
    if (e.waits) return next(e)
    const [state, store] = [((await $.state.get(${STATE})).value ?? 0) + 1, ((await $.store.get('n')) ?? 0) + 1]
    await $.state.set(${STATE}, state); await $.store.set('n', store)
    return { result: { calls: ++calls, state, store } }
  })`

letWorkersHang()
const open = fileHost()

describe.each(Object.entries(LOSSES))('when a %s is lost', (lost, crash) => {
  const code = `${lost.toUpperCase()}_LOST`

  test('the call fails by name and is not repeated; the plugin starts afresh with its state and store', async () => {
    const { session, call, tool, lines, recoveries } = await open({ wild: counter(crash) }, { limits })
    await call()

    expect(await rejection(call({ crashes: 'before' }))).toMatchObject({ code, plugin: 'wild', coreRan: false })
    expect(await rejection(call({ crashes: 'after' }))).toMatchObject({ code, plugin: 'wild', coreRan: true })

    expect(await call()).toEqual({ result: { calls: 1, state: 2, store: 2 } })
    expect(tool).toHaveBeenCalledOnce()
    expect(lines).toEqual(['start', 'start', 'start'])
    expect(session.commands).toMatchObject([{ name: 'go' }])
    expect(recoveries).toMatchObject(
      [1, 2].map(() => ({ plugin: 'wild', reloaded: ['wild'], unloaded: [], isEnded: false })),
    )
  })

  test('a call in flight fails with it, its core is aborted, and no hook above can retry', async () => {
    const { call } = await open(
      { retries: onCall('return next(e).catch(() => next(e))'), wild: counter(crash) },
      { limits },
    )
    const { core, started } = heldCore()
    const sibling = rejection(call({ waits: true }, { core }))
    const signal = await started

    await rejection(call({ crashes: 'before' }))

    expect(await sibling).toMatchObject({ code, plugin: 'wild', coreRan: true })
    await until(() => expect(signal.aborted).toBe(true))
    expect(core).toHaveBeenCalledOnce()
  })

  test('the other plugins keep their variables unless the worker went too', async () => {
    const calm = `let calls = 0; on('tool.call', { tool: 'Calm' }, () => ({ result: ++calls }))`
    const { call } = await open({ calm, wild: counter(crash) }, { limits })
    await call({ tool: 'Calm' })

    await rejection(call({ crashes: 'before' }))

    expect(await call({ tool: 'Calm' })).toEqual({ result: lost === 'realm' ? 2 : 1 })
  })

  test('the third crash unloads the plugin, until it is reloaded', async () => {
    const { session, call, recoveries } = await open({ wild: counter(crash) }, { limits })

    for (let i = 0; i < 3; i++) await rejection(call({ crashes: 'before' }))

    expect(await call({ crashes: 'before' })).toEqual({ result: 'ran' })
    expect(recoveries.map(({ unloaded }) => unloaded)).toEqual([[], [], ['wild']])
    expect(session.commands).toEqual([])
    await session.reload('wild')
    expect(await call()).toMatchObject({ result: { calls: 1 } })
  })

  test('an unloaded failClosed plugin goes on refusing the events that it guarded, and no others', async () => {
    const { session, call, tool, recoveries } = await open(
      { wild: { body: counter(crash), failClosed: true } },
      { limits: { ...limits, crashes: 1 } },
    )

    expect(await call({ crashes: 'before' })).toHaveProperty('deny')

    expect((await call()).deny).toContain('wild')
    expect(recoveries).toMatchObject([{ unloaded: ['wild'] }])
    expect(tool).not.toHaveBeenCalled()
    expect(await call({ tool: 'Read' })).toEqual({ result: 'ran' })
    await session.reload('wild')
    expect(await call()).toMatchObject({ result: { calls: 1 } })
  })

  test('an unloaded failClosed plugin does not fail the events that cannot be refused', async () => {
    const body = `on('*', async ($, e, next) => { if (e.crashes) ${crash}; return next(e) })`
    const { session, call, lines } = await open(
      {
        wild: { body, failClosed: true },
        calm:
          onEvent('session.start', `console.log('start'); return next(e)`) +
          onEvent('session.end', `console.log('end'); return next(e)`),
      },
      { limits: { ...limits, crashes: 1 } },
    )

    await call({ crashes: true })
    expect(await call()).toHaveProperty('deny')
    await session.close()

    expect(lines).toEqual(lost === 'realm' ? ['start', 'end'] : ['start', 'start', 'end'])
  })

  test('a plugin that crashes again in each session.start is unloaded', async () => {
    const wild =
      onEvent('session.start', `if (await $.store.get('broken')) ${crash}; return next(e)`) +
      onCall(`await $.store.set('broken', true); ${crash}`)
    const { call, recoveries } = await open({ wild }, { limits })

    await rejection(call())

    expect(await call()).toEqual({ result: 'ran' })
    expect(recoveries.at(-1)).toMatchObject({ unloaded: ['wild'] })
  })

  test('a crash in the first session.start rejects the opening', async () => {
    expect(await rejection(open({ wild: onEvent('session.start', crash) }, { limits }))).toMatchObject({
      code,
      plugin: 'wild',
    })
  })

  test('a session in qwen ends, and closes quietly', async () => {
    const { session, call, tool, recoveries } = await open({ wild: onCall(crash) }, { profile: 'qwen', limits })

    expect(await rejection(call())).toMatchObject({ code, plugin: 'wild' })

    expect(await rejection(call())).toMatchObject({ code: 'SESSION_ENDED', plugin: 'wild' })
    expect(recoveries).toMatchObject([{ plugin: 'wild', isEnded: true }])
    expect(tool).not.toHaveBeenCalled()
    await session.close()
  })
})

describe('on a shared worker', () => {
  const openShared = fileHost({ pool: 'shared', workers: 1 })
  const WORK = 'for (const end = Date.now() + 500; Date.now() < end; );'

  test('a session that stalls it moves to a worker of its own, where the same work passes', async () => {
    const { call, recoveries } = await openShared({ wild: counter(`{ ${WORK} }`) }, { limits: { sharedSliceMs: 100 } })
    await call()

    expect(await rejection(call({ crashes: 'before' }))).toMatchObject({
      code: 'REALM_LOST',
      message: expect.stringContaining('sharedSliceMs'),
    })

    expect(await call({ crashes: 'before' })).toEqual({ result: { calls: 1, state: 2, store: 2 } })
    expect(recoveries).toHaveLength(1)
  })

  test('a load that is too long for it gets a worker of its own at once', async () => {
    const { call, recoveries } = await openShared(
      { heavy: WORK + onCall('return { result: 1 }') },
      { limits: { sharedSliceMs: 100 } },
    )

    expect(await call()).toEqual({ result: 1 })
    expect(recoveries).toEqual([])
  })
})

describe.each(POOLS)('on the %s pool', (pool) => {
  const openOn = pool === 'shared' ? fileHost({ pool }) : open
  const rewrite = (dir, body) => write(dir, { 'hooks/register.js': `export function register(on) {\n${body}\n}` })

  test('reset raises session.end and empties $.state, and keeps variables and the store', async () => {
    const { session, call, lines } = await openOn({
      wild: `${counter('0')}\n${onEvent('session.end', '$.ui.log(e.reason); return next(e)')}`,
    })
    await call()

    await session.reset('resume')

    expect(await call()).toEqual({ result: { calls: 2, state: 1, store: 2 } })
    expect(lines).toEqual(['start', 'resume'])
  })

  test('reload runs the new code and its session.start, with state and store, and ends the old timers', async () => {
    const ticks = `on('tool.call', { tool: 'Tick' }, ($, e, next) => { $.clock.every(1, () => console.log('tick')); return next(e) })`
    const { session, call, lines, dirs } = await openOn({
      wild: `${counter('0')}\n${ticks}`,
      calm: onEvent('session.start', `console.log('calm'); return next(e)`),
    })
    await call()
    await call({ tool: 'Tick' })
    rewrite(dirs[0], counter('0').replace(`name: 'go'`, `name: 'went'`))

    await session.reload('wild')

    expect(lines.splice(0).filter((line) => line !== 'tick')).toEqual(['start', 'calm', 'start'])
    expect(await call()).toEqual({ result: { calls: 1, state: 2, store: 2 } })
    expect(session.commands).toMatchObject([{ name: 'went' }])
    expect(lines).toEqual([])
  })

  test('a hook in flight finishes in the old copy', async () => {
    const { session, call, dirs } = await openOn({ wild: onCall(`await next(e); return { result: 'old' }`) })
    const { core, started, answer } = heldCore()
    const inFlight = call({}, { core })
    await started
    rewrite(dirs[0], onCall(`return { result: 'new' }`))

    await session.reload('wild')

    expect(await call()).toEqual({ result: 'new' })
    answer({ result: null })
    expect(await inFlight).toEqual({ result: 'old' })
  })

  test('an event that is on its way to a plugin while that is reloaded is still answered', async () => {
    const { core, started, answer } = heldCore()
    const { session, call } = await openOn(
      {
        slow: onCall(`await $.ui.toast('x'); await $.command.list(); return next(e)`),
        guard: onCall(`return { deny: 'no' }`),
      },
      { handlers: { 'command.list': core, 'ui.toast': () => {} } },
    )
    const inFlight = call()
    await started

    await session.reload('guard')
    answer([])

    expect(await inFlight).toEqual({ deny: 'no' })
  })

  test.each([
    ['does not compile', 'let let'],
    ['throws in register', `throw new Error('boom')`],
    ['hooks an unknown event', `on('tool.cal', () => {})`],
  ])('after a reload that %s, the old version goes on', async (_, body) => {
    const { session, call, dirs } = await openOn({ wild: counter('0') })
    await call()
    rewrite(dirs[0], body)

    expect(await rejection(session.reload('wild'))).toMatchObject({ plugin: 'wild', at: { line: 2 } })

    expect(await call()).toMatchObject({ result: { calls: 2 } })
    expect(session.commands).toMatchObject([{ name: 'go' }])
  })

  test.each([
    ['never settles', 'return new Promise(() => {})'],
    ['spins', 'for (;;);'],
    ['is stuck', STUCK],
  ])('after a reload whose register %s, the old code answers', async (_, body) => {
    const { session, call, dirs } = await openOn(
      { wild: counter('0') },
      { limits: { startupMs: 2000, sliceMs: SHORT_MS } },
    )
    await call()
    rewrite(dirs[0], body)

    expect(await rejection(session.reload('wild'))).toMatchObject({ plugin: 'wild' })

    expect(await call()).toMatchObject({ result: { state: 2 } })
  })

  test('reload names a plugin that the session lacks, and a session that is closed', async () => {
    const { session } = await openOn({ calm: '' })

    expect(await rejection(session.reload('other'))).toMatchObject({ code: 'PLUGIN_UNKNOWN' })
    await session.close()
    expect(await rejection(session.reload('calm'))).toMatchObject({ code: 'SESSION_CLOSED' })
  })
})
