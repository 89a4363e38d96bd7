import { AsyncLocalStorage } from 'node:async_hooks'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test, vi } from 'vitest'
import { latch, PATIENT, says } from '../classic/support.js'
import { CALL, gate, on } from './support.js'

const around = (code) => `on('tool.call', async ($, e, next) => { ${code} })`
const QWEN = { profile: 'qwen' }

describe.each(['claude', 'qwen'])('in %s', (profile) => {
  test('an unchanged result keeps the very output, whatever is claimed beside it', async () => {
    const output = { result: { output: 'a picture' }, media: [new Uint8Array(3)] }
    const { call } = await gate(around(`return { ...(await next(e)), text: 'other', isError: true }`), { profile })
    const outcome = await call({ execute: () => output })
    expect(outcome).toMatchObject({ status: 'ok', text: 'a picture' })
    expect(outcome.output).toBe(output)
  })

  test('an edit of the text alone is reported, since it has no effect', async () => {
    const edit = `const r = await next(e); return e.command === 'ls' ? r : { ...r, text: 'masked' }`
    const { call, codes } = await gate(around(edit), { profile })
    await call()
    expect(codes()).toEqual([])
    await call({}, { tool: 'Bash', input: { command: 'env' } })
    expect(codes()).toEqual(['TEXT_IGNORED'])
  })

  test.each([
    ['nothing', { result: 'short' }, 'ok'],
    ['the result', { result: 'x'.repeat(2000) }, 'denied'],
    ['the text', { result: 'short', text: 'x'.repeat(200_000) }, 'denied'],
  ])('isAbridged tells a mod when %s is kept from it', async (_, output, status) => {
    const body = around(`const r = await next(e); return r.isAbridged ? { deny: 'unread' } : r`)
    const { call } = await gate(body, { profile, limits: { toolResultBytes: 1000, payloadBytes: 100_000 } })
    expect((await call({ execute: () => output })).status).toBe(status)
  })

  test('a result that is edited in place loses the old text', async () => {
    const { call } = await gate(around(`const r = await next(e); r.result.output = 'redacted'; return r`), { profile })
    const outcome = await call({ execute: () => ({ result: { output: 'secret' }, text: 'secret' }) })
    expect([outcome.text, outcome.output]).toEqual(['redacted', undefined])
  })

  test('an error can be redacted, but not turned into success', async () => {
    const hook = vi.fn()
    const body = around(`const { text } = await next(e); return { result: text.replace('hunter2', '***') }`)
    const { call } = await gate(body, { profile, hooks: on('PostToolUseFailure', hook) })
    const outcome = await call({ execute: () => Promise.reject(new Error('bad key hunter2')) })
    expect(outcome).toMatchObject({ status: 'failed', text: 'bad key ***', answer: { isError: true } })
    expect(hook.mock.calls[0][0].error).toBe('bad key hunter2')
  })

  test('a refusal cannot be turned into success', async () => {
    const { call } = await gate(around(`await next(e); return { result: 'fine', ref: 99 }`), { profile })
    expect((await call({ permission: () => ({ decision: 'deny', reason: 'no' }) })).answer).toEqual({ deny: 'no' })
  })

  test('a deny after the tool ran says that it ran, and an empty deny is a deny', async () => {
    const { call } = await gate(around(`if (e.command === 'ls') await next(e); return { deny: '' }`), { profile })
    expect(await call()).toMatchObject({
      status: 'denied',
      ran: true,
      text: 'Bash ran, and a plugin withheld its result: ',
    })
    expect(await call({}, { ...CALL, input: {} })).toMatchObject({ answer: { deny: '' }, ran: false })
  })

  test("each `next` is an attempt on the host's budget, and all are listed", async () => {
    let budget = 1
    const { call } = await gate(around(`await next(e); return next({ ...e, command: 'pwd' })`), { profile })
    const outcome = await call({ takeCall: () => budget-- > 0 })
    expect(outcome.text).toMatch(/^Bash already ran/)
    expect(outcome.attempts).toMatchObject([
      { status: 'ok', ran: true },
      { input: { command: 'pwd' }, stage: 'budget', ran: false },
    ])
  })

  test('a mod may choose an earlier result', async () => {
    const { call } = await gate(
      around(`const first = await next(e); await next({ ...e, command: 'pwd' }); return first`),
      { profile },
    )
    expect(await call()).toMatchObject({ text: 'ran ls', attempts: [{ ran: true }, { ran: true }] })
  })

  test('a replay adds no attempt, and the failure stays out of the text for the model', async () => {
    const { call, failures } = await gate(
      `${around(`await next(e); throw new Error('oops')`)}.catch(($, e, next) => next(e))`,
      { profile },
    )
    expect(await call()).toMatchObject({ text: 'ran ls', context: [], attempts: [{ status: 'ok' }] })
    expect(failures).toHaveLength(1)
  })

  test('attempts end at their limit', async () => {
    const { call, execute } = await gate(around(`for (;;) await next(e)`), { profile, limits: { toolAttempts: 3 } })
    await call().catch(() => {})
    expect(execute).toHaveBeenCalledTimes(3)
  })

  test('an oversized result reaches mods as a notice, and the host and its hooks whole', async () => {
    const hook = vi.fn()
    const output = 'x'.repeat(300_000)
    const body = around(`const r = await next(e); $.ui.log(r.text.length + r.result.output); return r`)
    const limits = { toolResultBytes: 1000, payloadBytes: 100_000 }
    const { call, logs } = await gate(body, { profile, limits, hooks: on('PostToolUse', hook) })
    expect((await call({ execute: () => ({ result: { output } }) })).text).toBe(output)
    expect(logs).toEqual([expect.stringMatching(/^16000.*omitted.*toolResultBytes/)])
    expect(hook.mock.calls[0][0].tool_response).toEqual({ output })
  })

  test('arguments with reserved names are shadowed and restored', async () => {
    const input = JSON.parse('{ "tool": "hammer", "consent": true, "$shadowed": 1, "__proto__": { "a": 1 } }')
    const { call, execute, logs } = await gate(around(`$.ui.log(e.tool + e.$shadowed.tool); return next(e)`), {
      profile,
    })
    await call({}, { ...CALL, input })
    expect(logs).toEqual(['Bashhammer'])
    expect(Object.entries(execute.mock.calls[0][0].input).sort()).toEqual(Object.entries(input).sort())
  })

  test('an abort stays an abort, and the hooks hear of the interrupt', async () => {
    const hook = vi.fn()
    const controller = new AbortController()
    const body = around(`try { await next(e) } catch {} return { result: 'fine' }`)
    const { call } = await gate(body, { profile, hooks: on('PostToolUseFailure', hook) })
    const execute = async (_, { signal }) => (
      await Promise.all([once(signal, 'abort'), controller.abort()]),
      { result: 'late' }
    )
    expect(await call({ execute }, CALL, { signal: controller.signal })).toMatchObject({ status: 'aborted', ran: true })
    await expect.poll(() => hook.mock.calls[0]?.[0].is_interrupt, PATIENT).toBe(true)
  })

  test("overlapping calls each run in their caller's async context", async () => {
    const storage = new AsyncLocalStorage()
    const { call } = await gate(around('return next(e)'), { profile })
    const within = (name) => storage.run(name, () => call({ execute: () => ({ result: storage.getStore() }) }))
    expect((await Promise.all([within('a'), within('b')])).map(({ text }) => text)).toEqual(['a', 'b'])
  })

  test('a tool may call tools itself', async () => {
    const { call } = await gate(around('return next(e)'), { profile })
    expect((await call({ execute: async () => ({ result: (await call()).text }) })).text).toBe('ran ls')
  })
})

test.each([
  [`{ output: 'text' }`, { output: 'text' }],
  [`{ output: 'text', id: 7 }`, { output: '{"output":"text","id":7}' }],
  [`[1]`, { output: '[1]' }],
  [`{ error: 'bad' }`, { error: 'bad' }],
])('in qwen, a made-up result %s becomes %j', async (source, result) => {
  const { call } = await gate(around(`return { result: ${source} }`), QWEN)
  expect(await call()).toMatchObject({ answer: { result }, ran: false, attempts: [] })
})

test.each([
  ['qwen', 1],
  ['claude', 2],
])('in %s, %i calls run at once', async (profile, most) => {
  const both = latch()
  const counts = []
  let running = 0
  const execute = async () => {
    counts.push(++running)
    if (running === 2) both.release()
    await (most === 2 ? both : sleep(30))
    return { result: running-- }
  }
  const { call } = await gate(around('return next(e)'), { profile })
  await Promise.all([call({ execute }), call({ execute })])
  expect(Math.max(...counts)).toBe(most)
})

test('an exempt tool passes no mod, but the hooks and the permission', async () => {
  const hook = vi.fn()
  const { call } = await gate(`${around(`return { deny: 'mod' }`)}; on('tool.check', () => ({ decision: 'deny' }))`, {
    hooks: on('PreToolUse', hook),
  })
  expect((await call({ exempt: ['Bash'] })).status).toBe('ok')
  expect((await call({ exempt: () => true, permission: () => 'deny' })).status).toBe('denied')
  expect(hook).toHaveBeenCalledTimes(2)
})

test("mods see the target of a deferred call, and the wrapper's permission still holds", async () => {
  const deferred = { tool: 'tool_call', input: { name: 'Bash', arguments: { command: 'ls' } } }
  const unwrap = ({ tool, input }) => (tool === 'tool_call' ? { tool: input.name, input: input.arguments } : undefined)
  const { call } = await gate(`on('tool.call', { tool: 'Bash' }, ($, e, next) => next({ ...e, command: 'pwd' }))`)
  expect((await call({ unwrap }, deferred)).text).toBe('ran pwd')
  expect(
    (await call({ unwrap, permission: ({ tool }) => (tool === 'tool_call' ? 'deny' : 'allow') }, deferred)).ran,
  ).toBe(false)
})

test('`tool.run` may serve an allowed call, and runs the tool once however often it asks', async () => {
  const { call, execute } = await gate(`on('tool.run', async ($, e, next) => {
    if (e.command === 'own') return { result: 'served', isEnd: true }
    const first = await next(e)
    await next(e)
    return first
  })`)
  expect(await call({}, { ...CALL, input: { command: 'own' } })).toMatchObject({ text: 'served', ran: false, halt: {} })
  expect((await call()).text).toBe('ran ls')
  expect(execute).toHaveBeenCalledOnce()
})

test("in Claude's dialect, PostToolUse replaces the result, and its block is feedback beside it", async () => {
  const hook = says({ decision: 'block', reason: 'lint <fails>', hookSpecificOutput: { updatedToolOutput: 'short' } })
  const { call } = await gate('', { hooks: on('PostToolUse', hook) })
  expect(await call()).toMatchObject({ status: 'ok', text: 'short', context: ['lint &lt;fails&gt;'] })
})

const cyclic = {}
cyclic.self = cyclic

test.each([
  ['holds a cycle', cyclic],
  ['nests past the limit', JSON.parse('['.repeat(512) + ']'.repeat(512))],
])('a result that %s stays with the host', async (_, result) => {
  const { call } = await gate(around('return next(e)'))
  expect((await call({ execute: () => ({ result }) })).output.result).toBe(result)
})

test('a call too large for the mods is refused, not passed around them', async () => {
  const { call } = await gate(around('return next(e)'), QWEN)
  await expect(call({}, { ...CALL, input: { command: 'x'.repeat(300_000) } })).rejects.toMatchObject({ coreRan: false })
})

test.each([
  [{ tool: 'Bash' }, {}],
  [CALL, { execute: undefined }],
])('a malformed call is refused: %j %j', async (toolCall, host) => {
  const { call } = await gate()
  await expect(call(host, toolCall)).rejects.toMatchObject({ code: 'TOOL_CALL_INVALID' })
})

test('a realm that is lost while the tool runs fails the call, says that it ran, and repeats nothing', async () => {
  const body = around(`if (e.command === 'ls') $.clock.every(1, () => { while (started); }); return next(e)`)
  const arm = `let started = false; on('command.run', () => { started = true; return {} })`
  const { call, session } = await gate(`${arm}; ${body}`, { limits: { backgroundCpuMs: 500 } })
  const execute = vi.fn(() => (void session.runCommand('arm').catch(() => {}), latch()))
  await expect(call({ execute })).rejects.toMatchObject({ code: 'REALM_LOST', coreRan: true })
  expect((await call({}, { ...CALL, input: { command: 'pwd' } })).text).toBe('ran pwd')
  expect(execute).toHaveBeenCalledOnce()
})

test.each(['claude', 'qwen'])('in %s, an early answer stands and cancels the tool', async (profile) => {
  const body = around(`await Promise.race([next(e), next({ ...e, command: 'slow' })]); return { result: 'early' }`)
  const { call } = await gate(body, { profile })
  const execute = async ({ input }, { signal }) => {
    if (input.command === 'slow' && !signal.aborted) await once(signal, 'abort')
    return { result: input.command }
  }
  const { status, text, attempts } = await call({ execute })
  expect([status, text, attempts.filter((attempt) => attempt.status === 'ok').length]).toEqual(['ok', 'early', 1])
})

test("what hooks tell the host about a mod's own tool call arrives as notices", async () => {
  const { session, notices } = await gate(
    `on('command.run', async ($) => ({ text: (await $.tool.call({ tool: 'A' })).text }))`,
    {
      grants: { tools: true },
      tools: { execute: () => ({ result: 'done' }) },
      hooks: on('PostToolUse', says({ continue: false, stopReason: 'enough', systemMessage: 'look' })),
    },
  )
  await session.runCommand('go')
  expect(notices).toEqual([
    { code: 'HOOK_MESSAGE', plugin: 'mod', message: 'look' },
    { code: 'HALT_REQUESTED', plugin: 'mod', message: expect.stringContaining('enough') },
  ])
})
