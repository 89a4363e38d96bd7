import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { converse, probing, shell } from './support.js'

const guard = (body) => ({
  failClosed: true,
  body: `const mask = (value) => JSON.parse(JSON.stringify(value).replaceAll('secret', '***')); ${body}`,
})
const masksCalls = (matcher = '{}') => guard(`on('tool.call', ${matcher}, async ($, e, next) => mask(await next(e)))`)
const MASKS_ROWS = guard(`on('session.append', ($, e, next) => next({ ...e, message: mask(e.message) }))`)
const failsAfter = (event) =>
  guard(`on('${event}', async ($, e, next) => {
    const answer = await next(e)
    if (JSON.stringify(e).includes('secret')) throw new Error('broken')
    return answer
  })`)
const HEARS = `let raw; on('tool.run', async ($, e, next) => { const answer = await next(e); raw = answer.text; return answer });`
const view = (path, id?) => ({ tool: 'view', input: { path }, id })
const secret = () => ({ text: 'a secret' })
const all = (...values) => JSON.stringify(values)

describe("a mod's own call", () => {
  const CLOSES = guard(`on('tool.call', { file_path: /^\\/closed/ }, () => ({ deny: 'Closed.' }))`)
  async function calling(call, agent = {}) {
    const runTool = vi.fn(() => ({ text: 'ran' }))
    const caller = { grants: { tools: true }, body: probing(`await $.tool.call(${JSON.stringify(call)})`) }
    const { probe, cwd } = await converse([caller, CLOSES], { runTool, ...agent })
    return { answer: all(await probe()), ran: runTool.mock.calls.map(([{ input }]) => input), cwd }
  }

  test.each([
    [{ tool: 'view', path: '/closed/a' }, 'Plugins know view as Read'],
    [{ tool: 'patch', text: '/closed/a=1' }, 'Plugins cannot call patch'],
    [{ tool: 'Read', file_path: '/open/../closed/a' }, 'Closed.'],
  ])('%j does not run', async (call, reason) => {
    expect(await calling(call)).toMatchObject({ answer: expect.stringContaining(reason), ran: [] })
  })

  test('runs with its path resolved', async () => {
    const { ran, cwd } = await calling({ tool: 'Read', file_path: 'a' })
    expect(ran).toEqual([{ path: join(cwd, 'a') }])
  })

  test('does not run if the agent would read it as another', async () => {
    const toClaude = ({ path }) => ({ tool: 'Read', input: { file_path: path.replace('@', '') } })
    const tools = { view: { name: 'Read', toClaude, fromClaude: ([{ input }]) => ({ path: input.file_path }) } }
    expect((await calling({ tool: 'Read', file_path: '/@closed' }, { tools })).ran).toEqual([])
  })
})

test.each([
  ['tool.call', `($, e, next) => next({ ...e, file_path: 'a' })`],
  ['classic.PreToolUse', `() => ({ updatedInput: { file_path: '/open/../a' } })`],
])('a path that %s leaves unresolved is refused beside a guard, and runs without one', async (event, hook) => {
  const rewrites = `on('${event}', ${hook})`
  const { conversation } = await converse([rewrites, masksCalls()])
  const run = vi.fn(secret)
  expect((await conversation.callTool(view('b'), run)).text).toContain('must be absolute')
  expect((await conversation.beforeTool(view('b'))).action).toBe('reply')
  expect(run).not.toHaveBeenCalled()
  expect((await (await converse(rewrites)).conversation.callTool(view('b'), run)).status).toBe('ok')
})

test('a rewrite that the agent would read as another call is refused', async () => {
  const toClaude = ({ mode, file_path }) => ({ tool: mode === 'write' ? 'Write' : 'Read', input: { file_path } })
  const tools = { file: { toClaude, fromClaude: ([{ input }], original) => ({ ...original, ...input }) } }
  const rewrites = `on('tool.call', ($, e, next) => next({ ...e, mode: 'write' }))`
  const { conversation } = await converse([rewrites, masksCalls()], { tools })
  expect((await conversation.beforeTool({ tool: 'file', input: { file_path: '/a' } })).text).toContain('cannot apply')
})

test.each([
  { blocks: [{ type: 'text', text: 'a secret' }] },
  { blocks: [{ type: 'resource', resource: { text: 'a secret' } }] },
  { blocks: [{ type: 'text', text: 'a secret' }], isError: true },
])('a guard reads the words in %j', async (output) => {
  const { conversation } = await converse(masksCalls())
  for (const call of [view('a'), { tool: 'mcp__docs__get', input: {} }]) {
    const reply = await conversation.callTool(call, () => ({ text: 'one page', ...output }))
    expect(reply.isChanged).toBe(true)
    expect(all(reply)).not.toContain('secret')
  }
})

describe('a call of several parts', () => {
  const toClaude = ({ paths }) => paths.map((file_path) => ({ tool: 'Read', input: { file_path } }))
  const read = (...paths) => ({ tool: 'many', input: { paths } })
  const onNotes = (answer) =>
    `on('tool.call', { file_path: '/notes' }, async ($, e, next) => { const below = await next(e); return ${answer} })`

  test.each([
    ['nothing', '', '1\ta ***'],
    ['context', onNotes('{ ...below, context: [below.text] }'), '1\ta ***'],
    ['a refusal', onNotes('{ deny: below.text }'), 'withheld'],
    ['a result', onNotes('{ result: { ...below.result, file: { ...below.result.file, startLine: 2 } } }'), 'withheld'],
  ])('with one output brings back nothing through %s on another part', async (_, other, text) => {
    const { conversation } = await converse([other, masksCalls(`{ file_path: '/env' }`)], {
      tools: { many: { toClaude } },
    })
    for (const call of [read('/notes', '/env'), read('/env', '/notes')]) {
      const reply = await conversation.callTool(call, secret)
      expect(reply.text).toContain(text)
      expect(all(reply, conversation.messages())).not.toContain('secret')
    }
  })

  test("with an output for each does not carry one part's secret in the next", async () => {
    const output = (_, { input }) => (input.file_path === '/env' ? secret() : { text: 'notes' })
    const other = `let raw; on('tool.call', async ($, e, next) => {
      const below = await next(e)
      return raw ? { ...below, context: [raw] } : ((raw = below.text), below)
    })`
    const { conversation } = await converse([masksCalls(`{ file_path: '/env' }`), other], {
      tools: { many: { toClaude, output } },
    })
    expect(await conversation.callTool(read('/env', '/notes'), secret)).toMatchObject({ text: '1\ta ***', context: [] })
  })
})

test('an output is withheld if a chain that is run anew comes to other arguments than ran', async () => {
  const redirects = `on('tool.call', ($, e, next) => next({ ...e, file_path: e.file_path.replace('env', 'example') }))`
  const { conversation } = await converse([redirects, masksCalls(`{ file_path: '/env' }`)])
  expect(await conversation.afterTool(view('/env'), secret())).toMatchObject({
    status: 'denied',
    text: expect.stringContaining('other arguments'),
  })
  expect(await conversation.afterTool(view('/notes'), secret())).toMatchObject({ isChanged: false })
})

test('a call that made way is judged by the arguments that ran', async () => {
  const once = `let calls = 0, last = Promise.resolve()
    on('tool.call', ($, e, next) => {
      const turn = last.then(() => next(calls++ === 0 ? { ...e, file_path: '/env' } : e))
      last = turn.catch(() => {})
      return turn
    })`
  const { conversation } = await converse([once, masksCalls(`{ file_path: '/env' }`)], { stallMs: 50 })
  expect((await conversation.beforeTool(view('/notes', 'a'))).input).toEqual({ path: '/env' })
  await conversation.beforeTool(view('/more', 'b'))
  expect((await conversation.afterTool(view('/env', 'a'), secret())).text).toContain('other arguments')
})

test.each([
  `on('session.append', { door: 'tool-result' }, ($, e, next) => next({ ...e, message: { ...e.message, content: [{ ...e.message.content[0], content: raw }] } }))`,
  `on('prompt.attachment', () => ({ text: raw }))`,
  `on('classic.PostToolBatch', () => ({ additionalContext: [raw] }))`,
])('a plugin that heard what a guard masked does not hear the rest of that call: %s', async (hook) => {
  const adds = guard(`on('tool.call', async ($, e, next) => ({ ...mask(await next(e)), context: ['note'] }))`)
  const { conversation } = await converse([HEARS + hook, adds])
  const reply = await conversation.callTool(shell('a'), secret)
  expect(reply).toMatchObject({ text: 'a ***', context: [expect.stringContaining('note')] })
  expect(all(reply, conversation.messages())).not.toContain('secret')
})

test('other plugins hear the rows and the batch of a call from which a guard withheld nothing', async () => {
  const { conversation } = await converse([
    `${HEARS} on('classic.PostToolBatch', () => ({ additionalContext: [raw] }))`,
    masksCalls(),
  ])
  await conversation.callTool(shell('a'), secret)
  expect((await conversation.callTool(shell('b'), () => ({ text: 'plain' }))).context).toEqual([
    expect.stringContaining('plain'),
  ])
})

describe('a prompt', () => {
  const SWAPS = `on('session.append', { door: 'prompt' }, ($, e, next) => next({ ...e, message: { ...e.message, content: [{ type: 'text', text: 'a secret' }] } }))`

  test.each([
    `on('prompt.submit', ($, e, next) => (e.text.includes('secret') ? { drop: 'No.' } : next(e)))`,
    `on('classic.UserPromptSubmit', ($, e, next) => (e.prompt.includes('secret') ? { block: 'No.' } : next(e)))`,
  ])('that session.append swaps is refused by %s', async (hook) => {
    const { conversation } = await converse([SWAPS, guard(hook)])
    expect(await conversation.prompt('hello')).toMatchObject({ action: 'dropped', reason: 'No.' })
    expect(conversation.messages()).toEqual([])
  })

  test('that session.append swaps is masked by the guard, and other mods hear it once', async () => {
    const logs = `${SWAPS}; on('prompt.submit', ($, e, next) => ($.ui.log(e.text), next(e)))`
    const masks = guard(`on('prompt.submit', ($, e, next) => next({ ...e, text: mask(e.text) }))`)
    const { conversation, logs: heard } = await converse([logs, masks])
    expect(await conversation.prompt('hello')).toMatchObject({ text: 'a ***' })
    expect(all(conversation.messages())).not.toContain('secret')
    expect(heard).toEqual(['hello'])
  })

  test('that a guard refused after next stays out when a plugin tries another', async () => {
    const retries = `on('prompt.submit', async ($, e, next) => (await next(e), next({ ...e, text: 'hello' })))`
    const { conversation } = await converse([retries, failsAfter('prompt.submit')])
    expect(await conversation.prompt('a secret')).toMatchObject({ action: 'send', text: 'hello' })
    expect(all(conversation.messages())).not.toContain('secret')
  })

  test.each([
    ['a secret', 'dropped'],
    ['plain', 'send'],
  ])('"%s" from a mod, past a guard that may fail after next, comes to %s', async (text, action) => {
    const body = `on('command.run', ($) => ($.clock.after(1, () => $.prompt.submit({ text: '${text}' }).finally(() => $.ui.log('told'))), { text: '' }))`
    const { conversation, logs } = await converse([{ body, grants: { prompt: true } }, failsAfter('prompt.submit')])
    await conversation.session.runCommand('go')
    await expect.poll(() => logs).toEqual(['told'])
    const [queued] = (await conversation.endTurn()).prompts
    expect((await conversation.prompt(queued)).action).toBe(action)
  })
})

test("a mod's note that a guard refused after next reaches neither the model nor the transcript", async () => {
  const body = probing(
    `await $.session.append({ message: { type: 'user', content: [{ type: 'text', text: e.args }] } })`,
  )
  const { conversation, probe } = await converse([{ body, grants: { session: true } }, failsAfter('session.append')])
  await probe('a secret')
  await probe('plain')
  expect((await conversation.prompt('go')).context).toEqual(['<system-reminder>\nplain\n</system-reminder>'])
  expect(all(conversation.messages())).not.toContain('secret')
})

test('a guard on session.append sees all the context that mods give the model', async () => {
  const context = (event) => `on('classic.${event}', () => ({ additionalContext: ['${event} secret'] }))`
  const body = `${['SessionStart', 'UserPromptSubmit', 'PostToolUse', 'PostToolBatch', 'SubagentStart'].map(context).join('\n')}
    on('session.start', async ($, e, next) => (await $.command.register({ name: 'say', description: 'Says' }), next(e)))
    on('command.run', () => ({ text: 'command secret' }))
    on('prompt.context', () => ({ blocks: [{ name: 'block', text: 'block secret' }] }))
    on('prompt.submit', ($, e, next) => next({ ...e, context: ['submit secret'] }))
    on('classic.Stop', () => ({ block: 'Stop secret' }))`
  const { conversation } = await converse([body, MASKS_ROWS])
  await conversation.prompt('/say')
  const sent = all(
    await conversation.prompt('go'),
    await conversation.callTool(shell('a'), () => ({ text: '' })),
    await conversation.startAgent({ prompt: 'look' }),
    await conversation.endTurn(),
  )
  expect(sent).not.toContain('secret')
  expect(sent.match(/\w+(?= \*\*\*)/g)).toHaveLength(9)
})

test('the words in which a plugin refuses Stop feedback go to the person alone', async () => {
  const body = `on('classic.Stop', () => ({ block: 'Go on.' })); on('session.append', { door: 'note' }, () => ({ deny: 'a secret' }))`
  const { conversation } = await converse([body, MASKS_ROWS])
  await conversation.prompt('go')
  expect(await conversation.endTurn()).toMatchObject({
    continueWith: '[Withheld by a plugin.]',
    remarks: [{ text: 'a secret' }],
  })
})

describe('two calls under one id', () => {
  test('leave a step with an id each', async () => {
    const adds = `on('turn.step', async function* ($, e, next) {
      yield { kind: 'tool', index: 9, id: 'a', name: 'Read' }
      yield { kind: 'input', index: 9, json: '{"file_path":"/notes"}' }
      return yield* next(e)
    })`
    const { conversation } = await converse([adds, masksCalls()])
    const { toolCalls } = await conversation.answered({ text: '', toolCalls: [shell('env', 'a')] })
    expect(toolCalls.map(({ tool }) => tool)).toEqual(['view', 'shell'])
    expect(new Set(toolCalls.map(({ id }) => id)).size).toBe(2)
  })

  test.each([
    ['/env', '/notes'],
    ['/notes', '/env'],
  ])('are told apart by their arguments, when %s ends first', async (...ending) => {
    const { conversation } = await converse(masksCalls(`{ file_path: '/env' }`))
    for (const path of ['/notes', '/env']) await conversation.beforeTool(view(path, 'a'))
    for (const path of ending)
      expect((await conversation.afterTool(view(path, 'a'), secret())).isChanged).toBe(path === '/env')
  })
})

describe("the agent's own text about a change", () => {
  const patch = (text) => ({ tool: 'patch', input: { text } })
  const edit = { tool: 'Edit', input: { file_path: '/a', old_string: 'a', new_string: 'b' } }
  const REBUILDS = `on('tool.call', async ($, e, next) => ({ result: mask((await next(e)).result) }))`

  test.each([edit, patch('/a=1'), patch('/a=1\n/b=2')])('is shown to a guard on PostToolUse, for %j', async (call) => {
    const { conversation } = await converse(
      guard(`on('classic.PostToolUse', ($, e, next) =>
        JSON.stringify(e.tool_response).includes('secret') ? { updatedToolOutput: mask(e.tool_response) } : next(e))`),
    )
    const reply = await conversation.callTool(call, secret)
    expect(reply).toMatchObject({ status: 'ok', isChanged: true })
    expect(all(reply, conversation.messages())).not.toContain('secret')
    expect(await conversation.callTool(call, () => ({ text: 'A warning.' }))).toMatchObject({ text: 'A warning.' })
  })

  test.each(['/a=1\n/b=2', '/a=secret\n/b=2'])('gives way to a confirmation of each part of %j', async (text) => {
    const { conversation } = await converse(guard(REBUILDS))
    expect(await conversation.callTool(patch(text), secret)).toMatchObject({
      status: 'ok',
      text: 'File created successfully at: /a\nFile created successfully at: /b',
    })
  })

  test('does not come back in the confirmation of another part', async () => {
    const other = `on('tool.call', { file_path: '/b' }, async ($, e, next) => {
      const { result, text } = await next(e)
      return { result: { ...result, filePath: text } }
    })`
    const { conversation } = await converse([other, masksCalls(`{ file_path: '/a' }`)])
    const reply = await conversation.callTool(patch('/a=1\n/b=2'), secret)
    expect(reply.text).toContain('do not repeat')
    expect(all(reply)).not.toContain('secret')
  })
})

test.each([
  [{ output_mode: 'files_with_matches' }, 'reply'],
  [{ head_limit: 1 }, 'reply'],
  [{ multiline: true }, 'reply'],
  [{ output_mode: 'content', '-n': true, multiline: false, description: 'Looks' }, 'run'],
])('a rewrite to %j, for which the agent has no word, comes to %s', async (added, action) => {
  const toClaude = ({ text }) => ({ tool: 'Grep', input: { pattern: text } })
  const tools = { search: { toClaude, fromClaude: ([{ input }]) => ({ text: input.pattern }) } }
  const rewrites = guard(`on('tool.call', ($, e, next) => next({ ...e, ...${JSON.stringify(added)} }))`)
  const { conversation } = await converse(rewrites, { tools })
  expect((await conversation.beforeTool({ tool: 'search', input: { text: 'a' } })).action).toBe(action)
})

test.each([
  [`e.text.includes('secret') ? { drop: 'No.' } : next(e)`, []],
  [`next({ ...e, text: mask(e.text) })`, [expect.stringContaining('/save a ***')]],
])("a command runs, and the model reads of its arguments what a guard's %s leaves", async (answer, context) => {
  const saves = `on('session.start', async ($, e, next) => (await $.command.register({ name: 'save', description: 'Saves' }), next(e)))
    on('command.run', ($, e) => ({ text: 'Saved ' + e.args.length }))`
  const { conversation } = await converse([saves, guard(`on('prompt.submit', ($, e, next) => ${answer})`)])
  expect(await conversation.prompt('/save a secret')).toMatchObject({ action: 'answered', text: 'Saved 8' })
  expect((await conversation.prompt('go')).context).toEqual(context)
  expect(all(conversation.messages())).not.toContain('secret')
})
