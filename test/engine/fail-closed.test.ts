import { describe, expect, test } from 'vitest'
import { HANGS_WORKER, letWorkersHang } from './hanging-worker.js'
import { fileHost, HANG, onCall, onEvent, SHORT_MS, STUCK } from './support.js'

letWorkersHang()
const open = fileHost()
const closed = (body) => ({ guard: { body, failClosed: true } })
const SHORT = { hookMs: SHORT_MS }
const SMALL_HEAP = { memoryBytes: 12 * 2 ** 20 }

const FAILURES: [string, string, object][] = [
  ['a throw', `throw new Error('s3cret')`, {}],
  ['no result', 'return', {}],
  ['a wrong shape', `return 's3cret'`, {}],
  ['a result that is too large', `return { result: 'x'.repeat(9000) }`, { payloadBytes: 8000 }],
  ['a hang', HANG, SHORT],
  ['a busy loop', 'for (;;);', SHORT],
  ['a flood', `for (;;) console.log('x')`, { queuedMessages: 100 }],
  ['a passing lack of memory', `const kept = []; for (;;) kept.push(new Uint8Array(2 ** 20))`, SMALL_HEAP],
  ['a full heap', 'for (;;) globalThis.kept = [globalThis.kept]', SMALL_HEAP],
  ['code that swallows its interrupts', 'for (;;) (async () => { for (;;); })()', SHORT],
  ['a stuck built-in', STUCK, SHORT],
  ['a lost worker', HANGS_WORKER, SHORT],
]

describe.each(FAILURES)('with failClosed, %s', (_, failing, limits) => {
  test('refuses the call before next, and withholds the result after it', async () => {
    const { call, tool, failures } = await open(closed(onCall(`if (e.text) await next(e); ${failing}`)), { limits })
    const refusal = { deny: expect.stringMatching(/^guard failed \(\w+\) and is set to fail closed$/) }

    expect(await call()).toEqual(refusal)
    expect(tool).not.toHaveBeenCalled()
    expect(await call({ text: 's3cret' })).toEqual(refusal)
    expect(tool).toHaveBeenCalledOnce()
    expect(failures.filter(({ outcome }) => outcome === 'refused')).toMatchObject([
      { plugin: 'guard', event: 'tool.call' },
      { plugin: 'guard' },
    ])
  })
})

test('a prompt is dropped and a check denied, and an event that cannot be refused goes on', async () => {
  const { session, failures } = await open(
    closed(['prompt.submit', 'tool.check', 'session.start'].map((event) => onEvent(event, 'throw 1')).join('')),
  )

  expect(await session.dispatch('prompt.submit', { text: 'hi' })).toHaveProperty('drop')
  expect(await session.dispatch('tool.check', { tool: 'Bash', input: {} })).toMatchObject({ decision: 'deny' })
  expect(failures.map(({ outcome }) => outcome)).toEqual(['skipped', 'refused', 'refused'])
})

test('a catch that answers is believed, and one that fails or has no answer is not', async () => {
  const { call } = await open(
    closed(onCall('throw 1', `if (e.nexts) await next(e); if (e.throws) throw 2; return e.answer`)),
  )

  expect(await call({ answer: { result: 'caught' } })).toEqual({ result: 'caught' })
  for (const input of [{}, { throws: true }, { answer: 5 }, { nexts: true }, { nexts: true, throws: true }]) {
    expect(await call(input)).toHaveProperty('deny')
  }
})

test("the tool's own error is no failure of the plugin that lets it through", async () => {
  const { call, failures } = await open(closed(onCall('return next(e)')))

  await expect(call({}, { core: () => Promise.reject(new Error('no such file')) })).rejects.toThrow('no such file')
  expect(failures).toEqual([])
})

test("a redactor that crashes on the tool's error leaks nothing of it", async () => {
  const { call } = await open(closed(onCall(`return next(e).catch((error) => error.nothing.here)`)))

  expect(await call({}, { core: () => Promise.reject(new Error('s3cret')) })).toEqual({
    deny: expect.not.stringContaining('s3cret'),
  })
})

test('in qwen a lost realm refuses its call before the session ends', async () => {
  const { call } = await open(closed(onCall(STUCK)), {
    profile: 'qwen',
    limits: SHORT,
  })

  expect(await call()).toHaveProperty('deny')
  await expect(call()).rejects.toMatchObject({ code: 'SESSION_ENDED' })
})
