import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { connect, ModError } from 'mod-run/client'
import { beforeAll, expect, test, vi } from 'vitest'
import { BASH, CLI, codeOf, failureOf, heldCore, PROJECT, serve, startServer, writeMod } from './support'

const STEP = { model: 'small', turnId: 't' }
const STEPPED = { turnId: 't', index: 0, answer: 'ab', toolUses: [], stopReason: null, usage: null }

let client
beforeAll(async () => {
  client = await (await startServer(['--client-hooks', 'prompt', '--allow-tools'])).connect()
  writeMod(
    'sampler',
    `
    on('tool.call', { tool: 'Bash' }, ($, e, next) => next({ ...e, command: e.command + ' -l' }))
    on('tool.call', { tool: 'Big' }, () => ({ result: 2n ** 70n }))
    on('tool.call', { tool: 'Cycle' }, () => { const result = {}; result.self = result; return { result } })
    on('tool.call', { tool: 'Throw' }, ($) => { $.ui.log('about to'); throw new Error('oops') })
    on('command.run', { command: 'get' }, async ($, e) => ({ text: String(await $.store.get(e.args).catch((error) => error.message)) }))
    on('command.run', { command: 'read' }, async ($) => ({ text: (await $.tool.call({ tool: 'Read', file_path: 'a' })).result }))
    on('turn.step', async function* ($, e, next) {
      const stream = next(e)
      for await (const chunk of stream) yield { ...chunk, text: chunk.text.toUpperCase() }
      return stream.result
    })`,
  )
})
const open = (options?) => client.openSession({ plugins: ['sampler'], ...options })

test('a session over stdio keeps its mods between calls, and the server ends with its input', async () => {
  const child = serve(['--stdio'])
  const piped = await connect(child)
  const log = vi.fn()
  const session = await piped.openSession({
    plugins: [{ dir: 'hello-mod', options: { greeting: 'Hé' } }],
    sessionId: 'mine',
    on: { log },
  })

  await session.runCommand('hello')
  expect(await session.runCommand('/hello', '\u2028😀')).toEqual({ text: 'Hé \u2028😀! Call 2.' })
  expect((await session.registrations()).commands).toMatchObject([{ name: 'hello', plugin: 'hello-mod' }])
  expect(session.id).toBe('mine')
  await piped.close()

  expect(log).toHaveBeenCalledWith({ plugin: 'hello-mod', text: 'Greetings in this session: 2', to: 'debug' })
  expect(await child.exited).toBe(0)
})

test('each of many open calls reaches its own core, after the mods', async () => {
  const session = await open()
  const calls = [1, 2, 3].map((n) =>
    session.dispatch('tool.call', BASH, { core: (e) => ({ result: `${n}: ${e.command}` }) }),
  )
  expect(await Promise.all(calls)).toMatchObject([
    { result: '1: ls -l' },
    { result: '2: ls -l' },
    { result: '3: ls -l' },
  ])
})

test("errors have the library's class, code and place", async () => {
  const error = await failureOf(client.openSession({ plugins: [writeMod('broken', 'const = 1')] }))
  expect(error).toBeInstanceOf(ModError)
  expect(error).toMatchObject({ plugin: 'broken', at: { file: 'hooks/register.js', line: 2 } })
  const session = await open()
  expect(await codeOf(session.dispatch('tool.cal', BASH))).toBe('EVENT_UNKNOWN')
  expect(await codeOf(session.dispatch('tool.call', {}))).toBe('EVENT_INVALID')
  expect(await codeOf(open({ handlers: { 'store.gett': () => 1 } }))).toBe('EVENT_UNKNOWN')
  await expect(
    session.dispatch('tool.call', BASH, { core: () => Promise.reject(new Error('disk full')) }),
  ).rejects.toThrow('disk full')
})

test('a BigInt arrives as its digits, and a cycle fails only its call', async () => {
  const session = await open()
  expect(await codeOf(session.dispatch('tool.call', { tool: 'Cycle' }))).toBe('NOT_JSON')
  expect(await session.dispatch('tool.call', { tool: 'Big' })).toEqual({ result: '1180591620717411303424' })
})

test('a handler can answer with undefined, with null or with an error', async () => {
  const answers = { none: () => undefined, nil: () => null, bad: () => Promise.reject(new Error('store is down')) }
  const session = await open({
    handlers: { 'store.get': ({ key }, { origin }) => (origin.plugin === 'sampler' ? answers[key]() : 0) },
  })
  const texts = await Promise.all(Object.keys(answers).map(async (key) => (await session.runCommand('get', key)).text))
  expect(texts).toEqual(['undefined', 'null', expect.stringContaining('store is down')])
})

test('logs, failures and traces are told before the call is answered', async () => {
  const on = { log: vi.fn(), failure: vi.fn(), trace: vi.fn() }
  await (await open({ on })).dispatch('tool.call', { tool: 'Throw' })
  expect(on.log).toHaveBeenCalledWith({ plugin: 'sampler', text: 'about to', to: 'transcript' })
  expect(on.failure).toHaveBeenCalledWith(
    expect.objectContaining({ plugin: 'sampler', kind: 'throw', outcome: 'skipped' }),
  )
  expect(on.trace).toHaveBeenCalledWith(expect.objectContaining({ event: 'tool.call' }))
})

test("the tool gate asks the client's function hooks, permission and person, and then runs its tool", async () => {
  const order = []
  const step = (name, answer?) => () => (order.push(name), answer)
  const session = await open({ hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [step('hook')] }] } })
  const tools = {
    permission: step('permission', 'ask'),
    approve: step('approve', true),
    execute: ({ input }) => ({ result: input.command }),
  }

  expect(await session.callTool({ tool: 'Bash', input: { command: 'ls' } }, tools)).toMatchObject({
    status: 'ok',
    text: 'ls -l',
  })
  expect(order).toEqual(['hook', 'permission', 'approve'])
})

test.each([['Allow'], [null], [{ decision: 'yes' }]])('the permission %j runs no tool', async (verdict) => {
  const execute = vi.fn()
  const outcome = await (
    await open()
  )
    .callTool({ tool: 'Bash', input: {} }, { permission: () => verdict, execute })
    .catch((error) => error)
  expect(outcome.text ?? outcome.message).toContain("The client's answer to tool.permission does not fit")
  expect(execute).not.toHaveBeenCalled()
})

test("a mod's own tool call is run by the session's tools", async () => {
  const tools = { execute: ({ tool, input }) => ({ result: `${tool} ${input.file_path}` }) }
  const session = await open({ plugins: [{ dir: 'sampler', grants: { tools: ['Read'] } }], tools })
  expect(await session.runCommand('read')).toEqual({ text: 'Read a' })
})

test('function hooks and prompt hooks are answered by the client', async () => {
  const hooks = {
    UserPromptSubmit: [
      { hooks: [{ type: 'function', callback: ({ prompt }) => prompt !== 'bad', errorMessage: 'not that' }] },
    ],
    Stop: [{ hooks: [{ type: 'prompt', prompt: 'Is it done?' }] }],
  }
  const session = await open({
    hooks,
    model: async ({ prompt }) => JSON.stringify({ ok: false, reason: prompt.split('\n')[0] }),
  })
  expect(await session.fireHook('UserPromptSubmit', { prompt: 'bad' })).toMatchObject({
    isBlocked: true,
    reason: 'not that',
  })
  expect(await session.fireHook('Stop', { last_assistant_message: '' })).toMatchObject({
    isBlocked: true,
    reason: 'Is it done?',
  })
})

test('a stream passes the mods, runs no further than it is read, and ends its core when it is closed', async () => {
  const session = await open()
  const made = []
  let isEnded = false
  async function* core() {
    try {
      for (const text of ['a', 'b']) yield (made.push(text), { kind: 'text', index: 0, text })
      return STEPPED
    } finally {
      isEnded = true
    }
  }
  const closedEarly = session.stream('turn.step', STEP, { core })
  expect((await closedEarly.next()).value.text).toBe('A')
  await session.registrations()
  await closedEarly.return()
  await vi.waitUntil(() => isEnded, 30_000)
  expect(made).toEqual(['a'])

  const stream = session.stream('turn.step', STEP, { core })
  const texts = []
  for await (const { text } of stream) texts.push(text)
  expect(texts).toEqual(['A', 'B'])
  expect(await stream.result).toEqual(STEPPED)
})

test('cancelling a call aborts its core, and the session goes on', async () => {
  const session = await open()
  const held = heldCore()
  const abort = new AbortController()
  const code = codeOf(session.dispatch('tool.call', BASH, { core: held.core, signal: abort.signal }))
  await held.entered
  abort.abort()

  expect(await code).toBe('ABORTED')
  await held.aborted
  expect(await session.runCommand('get', 'x')).toEqual({ text: 'undefined' })
})

test('reset empties $.state, and reload loads changed code', async () => {
  const says = (text) => writeMod('changing', `on('command.run', { command: 'say' }, () => ({ text: '${text}' }))`)
  const session = await open({ plugins: ['service/counter', says('old')] })
  await session.dispatch('tool.call', BASH)
  await session.reset()
  says('newer')
  await session.reload('changing')
  expect([await session.runCommand('count'), await session.runCommand('say')]).toEqual([
    { text: '0' },
    { text: 'newer' },
  ])
})

test('the Python example runs', async () => {
  const { stdout } = await promisify(execFile)('python3', [
    `${PROJECT}fixtures/service/example.py`,
    process.execPath,
    CLI,
  ])
  expect(stdout.trim().split(/\r?\n/)).toEqual([
    'Hello Python! Call 1.',
    'ran ls',
    "{('counter', 'notes'): ['milk']}",
    'COMMAND_UNANSWERED',
    '[hello-mod] Greetings in this session: 1',
  ])
})

test('a slip in a call is named as in the library, and a wrong reason leaves the session open', async () => {
  const session = await open()
  expect(await codeOf(session.callTool({ tool: 'A', input: {} }, {}))).toBe('TOOL_CALL_INVALID')
  expect(await codeOf(session.dispatch('tool.call', BASH, () => ({ result: 1 })))).toBe('CORE_INVALID')
  expect(await codeOf(session.close('bye'))).toBe('PARAMS_INVALID')
  expect(await codeOf(connect({ url: 'nonsense', token: 't' }))).toBe('CONNECTION_FAILED')

  const empty = await session.callTool({ tool: 'A', input: {} }, { execute: () => ({ result: undefined }) })
  expect(empty).toMatchObject({ status: 'ok', text: '' })
  await session.close()
  expect(await codeOf(session.registrations())).toBe('SESSION_UNKNOWN')
})

test.each([
  ['permission', false],
  ['execute', true],
])('a tool call that is aborted in %s says whether the tool ran', async (step, coreRan) => {
  const controller = new AbortController()
  const tools = { execute: () => ({ result: 1 }), [step]: () => new Promise(() => controller.abort()) }
  const call = (await open()).callTool({ tool: 'A', input: {} }, tools, { signal: controller.signal })
  expect(await failureOf(call)).toMatchObject({ code: 'ABORTED', coreRan })
})
