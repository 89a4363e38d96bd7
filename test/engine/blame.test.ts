import { expect, test } from 'vitest'
import { fileHost, onCall, onEvent, rejection } from './support.js'

const open = fileHost()
const PASSES = { body: onCall('const answer = await next(e); return answer'), failClosed: true }

test("a core's answer that does not fit is the host's error, and no failure of a mod", async () => {
  const { call, failures } = await open({ mod: PASSES })

  expect(await rejection(call({}, { core: () => ({ output: 'x' }) }))).toMatchObject({ code: 'CORE_INVALID' })
  expect(failures).toEqual([])
})

test.each([new Error('x'.repeat(100_001)), 'a string'])("a core's throw comes back as it was", async (thrown) => {
  const { call, failures } = await open({ mod: PASSES })

  expect(await rejection(call({}, { core: () => Promise.reject(thrown) }))).toBe(thrown)
  expect(failures).toEqual([])
})

test("a mod's own error is its failure, even in the words of the core's", async () => {
  const { call, failures } = await open({
    mod: onCall('await next(e).catch((x) => { throw new TypeError(x.message) })'),
  })

  await rejection(call({}, { core: () => Promise.reject(new Error('full')) }))
  expect(failures).toMatchObject([{ plugin: 'mod', kind: 'throw', message: 'full' }])
})

test('a closed session runs no tool, be it exempt', async () => {
  const { session, tool } = await open({ mod: PASSES })
  await session.close()

  const calling = session.callTool({ tool: 'Bash', input: {} }, { execute: tool, exempt: ['Bash'] })
  expect(await rejection(calling)).toMatchObject({ code: 'SESSION_CLOSED' })
  expect(tool).not.toHaveBeenCalled()
})

test('a limit of Infinity is no limit', async () => {
  const flushes = onEvent('session.end', `await $.clock.sleep(20); $.ui.log('flushed'); return next(e)`)
  const limits = { sessionEndMs: Infinity, startupMs: Infinity, waitUntilMs: Infinity, abortGraceMs: Infinity }
  const { session, lines } = await open({ flushes }, { limits })
  await session.close()

  expect(lines).toEqual(['flushed'])
})

test('a result with a wide character is sized as it travels', async () => {
  const { session } = await open({ mod: PASSES }, { limits: { payloadBytes: 40_000 } })

  for (const chars of [8000, 12_000, 19_000, 30_000]) {
    const result = `${'x'.repeat(chars)}€`
    const outcome = await session.callTool({ tool: 'Bash', input: {} }, { execute: () => ({ result }) })
    expect(outcome).toMatchObject({ status: 'ok', text: result })
  }
})
