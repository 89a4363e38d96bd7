// Every member of ModSession, on the library's Session and on the client's RemoteSession.
import { join, resolve } from 'node:path'
import { createHost, ModError } from 'mod-run'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { write } from '../support/folders.js'
import { BASH, codeOf, failureOf, heldCore, PATIENTLY, PROJECT, ROOT, startServer, writeMod } from './support'

const STEP = { model: 'small', turnId: 't' }
const STEPPED = { turnId: 't', index: 0, answer: 'ab', toolUses: [], stopReason: null, usage: null }

const pane = (requestId) => ({
  surface: 'terminal',
  component: 'Pane',
  plugin: 'form',
  requestId,
  props: { title: 'Form' },
})
const textOf = (drawing) => drawing.tree.children[0].children.join('')

const PAD = `export default function Pad(_props, surface) {
  const add = (text) => surface.setState((surface.state ?? '') + text + ' ')
  surface.onKey(({ key }) => add(key))
  surface.onPointer(({ type }) => add(type))
  return h(surface.elements.Text, null, surface.state + surface.columns + ' ' + surface.isWindowFocused)
}`
const CALL = { tool: 'A', input: {} }

beforeAll(() => {
  writeMod(
    'sampler',
    `
    on('tool.call', { tool: 'Bash' }, ($, e, next) => next({ ...e, command: e.command + ' -l' }))
    on('tool.call', { tool: 'Throw' }, ($) => { $.ui.log('about to'); throw new Error('oops') })
    on('command.run', { command: 'get' }, async ($, e) => ({ text: String(await $.store.get(e.args).catch((error) => error.message)) }))
    on('command.run', { command: 'read' }, async ($) => ({ text: (await $.tool.call({ tool: 'Read', file_path: 'a' })).result }))
    on('session.start', async ($, e, next) => { await $.command.register({ name: 'get', description: 'Reads the store' }); return next(e) })
    on('session.end', ($, e, next) => { $.ui.log('ended by ' + e.reason); return next(e) })
    on('turn.step', async function* ($, e, next) {
      const stream = next(e)
      for await (const chunk of stream) yield { ...chunk, text: chunk.text.toUpperCase() }
      return stream.result
    })`,
  )
  writeMod(
    'form',
    `
    let said = 'nothing'
    on('command.run', { command: 'say' }, ($, e) => { said = e.args; $.ui.invalidate('ui.render'); return {} })
    on('ui.render', { component: 'Pane' }, ($, e) => {
      const { Box, Text, Button, Input, Select, Client } = $.ui.resolve(e)
      const say = (text) => { said = text; $.ui.invalidate('ui.render') }
      return h(Box, null,
        h(Text, null, e.props.title + ': ' + said),
        h(Button, { key: 'ok', label: 'OK', onPress: () => say('pressed') }),
        h(Input, { key: 'name', onSubmit: say }),
        h(Select, { key: 'size', options: [{ value: 'big', label: 'Big' }], onSelect: say }),
        h(Client, { key: 'pad', module: './pad.js' }))
    })`,
  )
  write(join(ROOT, 'form'), { 'hooks/pad.js': PAD })
})

/** Where the two were released with different behaviour, each keeps its own. */
describe.each([
  {
    kind: 'Session',
    start: async () => createHost(),
    codes: { wrongReason: 'EVENT_INVALID', closed: 'SESSION_CLOSED' },
    aborted: (ran) => ({ status: 'aborted', ran }),
  },
  {
    kind: 'RemoteSession',
    start: async () =>
      (await startServer(['--client-hooks', 'prompt', '--allow-tools', '--tiers', 'prepend'])).connect(),
    codes: { wrongReason: 'PARAMS_INVALID', closed: 'SESSION_UNKNOWN' },
    aborted: (coreRan) => ({ code: 'ABORTED', coreRan }),
  },
])('$kind', ({ start, codes, aborted }) => {
  let host
  beforeAll(async () => void (host = await start()))
  afterAll(() => host.close())
  const located = (plugin) =>
    typeof plugin === 'string' ? resolve(ROOT, plugin) : { ...plugin, dir: resolve(ROOT, plugin.dir) }
  const open = ({ plugins = ['sampler'], ...options }: any = {}) =>
    host.openSession({ plugins: plugins.map(located), ...options })

  test('a session has its id, and says what its plugins have registered', async () => {
    await using session = await open({ sessionId: 'mine' })
    expect(session.id).toBe('mine')
    expect(await session.registrations()).toMatchObject({
      commands: [{ name: 'get', plugin: 'sampler' }],
      tools: [],
      agents: [],
    })
  })

  test('heardBy keeps an event from all but guards, or from ordinary plugins', async () => {
    const body = `
      on('prompt.submit', ($, e, next) => ($.ui.log('heard'), next(e)))
      on('classic.Stop', ($, e, next) => ($.ui.log('heard'), next(e)))`
    const plugins = Object.entries({ managed: { tier: 'prepend' }, plain: {}, strict: { failClosed: true } }).map(
      ([name, spec]) => (writeMod(name, body), { dir: name, ...spec }),
    )
    const heard = []
    await using session = await open({ plugins, on: { log: ({ plugin }) => heard.push(plugin) } })
    expect((await session.registrations()).guards).toEqual(['strict'])
    for (const heardBy of ['guards', 'trusted']) {
      await session.dispatch('prompt.submit', { text: 'hi' }, { heardBy })
      await session.fireHook('Stop', {}, { heardBy })
    }
    await expect.poll(() => heard).toEqual(['strict', 'strict', 'managed', 'strict', 'managed', 'strict'])
    expect(await codeOf(session.dispatch('prompt.submit', { text: 'hi' }, { heardBy: 'guard' }))).toBe('EVENT_INVALID')
  })

  test('a listener hears until it is removed', async () => {
    await using session = await open()
    const listener = vi.fn()
    const remove = session.on('log', listener)
    await session.dispatch('tool.call', { tool: 'Throw' })
    remove()
    await session.dispatch('tool.call', { tool: 'Throw' })
    expect(listener.mock.calls).toEqual([[{ plugin: 'sampler', text: 'about to', to: 'transcript' }]])
    expect(() => session.on('logs', listener)).toThrow('Did you mean "log"?')
  })

  test('a command that no mod answers reaches the core', async () => {
    await using session = await open()
    expect(await session.runCommand('/help', 'me', { core: (e) => ({ text: `${e.command} ${e.args}` }) })).toEqual({
      text: 'help me',
    })
    expect(await codeOf(session.runCommand('help'))).toBe('COMMAND_UNANSWERED')
  })

  test('each of many open calls reaches its own core, after the mods', async () => {
    await using session = await open()
    const calls = [1, 2, 3].map((n) =>
      session.dispatch('tool.call', BASH, { core: (e) => ({ result: `${n}: ${e.command}` }) }),
    )
    expect(await Promise.all(calls)).toMatchObject([
      { result: '1: ls -l' },
      { result: '2: ls -l' },
      { result: '3: ls -l' },
    ])
  })

  test('a handler can answer with undefined, with null or with an error', async () => {
    const answers = { none: () => undefined, nil: () => null, bad: () => Promise.reject(new Error('store is down')) }
    await using session = await open({
      handlers: { 'store.get': ({ key }, { origin }) => (origin.plugin === 'sampler' ? answers[key]() : 0) },
    })
    const texts = await Promise.all(
      Object.keys(answers).map(async (key) => (await session.runCommand('get', key)).text),
    )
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

  test("the tool gate asks the host's function hooks, permission and person, and then runs its tool", async () => {
    const order = []
    const step = (name, answer?) => () => (order.push(name), answer)
    await using session = await open({ hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [step('hook')] }] } })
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

  test("a mod's own tool call is run by the session's tools", async () => {
    const tools = { execute: ({ tool, input }) => ({ result: `${tool} ${input.file_path}` }) }
    await using session = await open({ plugins: [{ dir: 'sampler', grants: { tools: ['Read'] } }], tools })
    expect(await session.runCommand('read')).toEqual({ text: 'Read a' })
  })

  test('function hooks and prompt hooks are answered by the host', async () => {
    const hooks = {
      UserPromptSubmit: [
        { hooks: [{ type: 'function', callback: ({ prompt }) => prompt !== 'bad', errorMessage: 'not that' }] },
      ],
      Stop: [{ hooks: [{ type: 'prompt', prompt: 'Is it done?' }] }],
    }
    await using session = await open({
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
    await using session = await open()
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
    await using session = await open()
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
    await using session = await open({ plugins: [`${PROJECT}fixtures/service/counter`, says('old')] })
    await session.dispatch('tool.call', BASH)
    await session.reset()
    says('newer')
    await session.reload('changing')
    expect([await session.runCommand('count'), await session.runCommand('say')]).toEqual([
      { text: '0' },
      { text: 'newer' },
    ])
  })

  test('errors have one class, code and place', async () => {
    const error = await failureOf(open({ plugins: [writeMod('broken', 'const = 1')] }))
    expect(error).toBeInstanceOf(ModError)
    expect(error).toMatchObject({ plugin: 'broken', at: { file: 'hooks/register.js', line: 2 } })
    await using session = await open()
    expect(await codeOf(session.dispatch('tool.cal', BASH))).toBe('EVENT_UNKNOWN')
    expect(await codeOf(session.dispatch('tool.call', {}))).toBe('EVENT_INVALID')
    await expect(
      session.dispatch('tool.call', BASH, { core: () => Promise.reject(new Error('disk full')) }),
    ).rejects.toThrow('disk full')
  })

  test('a drawing shows what an act has caused by the time that the act resolves, and tells of other changes', async () => {
    await using session = await open({ plugins: ['form'] })
    const onChange = vi.fn()
    const drawing = await session.mount(pane('a'), { onChange })
    expect([textOf(drawing), onChange.mock.calls.length]).toEqual(['Form: nothing', 0])

    expect(await drawing.press({ key: 'ok' })).toEqual({ element: 'ok' })
    expect(textOf(drawing)).toBe('Form: pressed')
    await drawing.input({ key: 'name', text: 'typed', kind: 'submit' })
    await drawing.redraw({ props: { title: 'Other' } })
    expect(textOf(drawing)).toBe('Other: typed')
    expect(await codeOf(drawing.press({ key: 'missing' }))).toBe('ELEMENT_NOT_DRAWN')

    onChange.mockClear()
    await session.runCommand('say', 'later')
    await expect.poll(() => textOf(drawing), PATIENTLY).toBe('Other: later')
    expect(onChange).toHaveBeenCalledWith(drawing)
  })

  test('a drawing passes a choice to its mod, and keys, the pointer, its size and the window to a Client', async () => {
    await using session = await open({ plugins: ['form'] })
    const drawing = await session.mount(pane('a'))
    const shown = () => drawing.clients[0].tree.children.join('')
    expect(await drawing.select({ key: 'size', value: 'big' })).toEqual({ element: 'size', value: 'big' })
    expect(await drawing.select({ key: 'size', value: 'other' })).toBeUndefined()
    expect(await drawing.key({ key: 'x' })).toBeUndefined()
    await drawing.pointer({ type: 'down', x: 1, y: 0 })
    await drawing.resize({ columns: 7, rows: 1 })
    await drawing.setWindow({ isWindowFocused: false })
    expect(shown()).toBe('x down 7 false')
    expect(drawing.engineProps).toEqual({})

    expect(await codeOf(drawing.press({ key: 3 }))).toBe('EVENT_INVALID')
    expect(await codeOf(session.mount(pane('a')))).toBe('ALREADY_MOUNTED')
    await drawing[Symbol.asyncDispose]()
    await drawing.unmount()
    expect(await codeOf(drawing.press({ key: 'ok' }))).toBe('DRAWING_UNMOUNTED')
  })

  test('a slip in a call is named', async () => {
    await using session = await open()
    expect(await codeOf(session.callTool(CALL, {}))).toBe('TOOL_CALL_INVALID')
    expect(await codeOf(session.callTool(CALL, { execute: vi.fn(), exempt: 'A' }))).toBe('TOOL_CALL_INVALID')
    expect(await codeOf(session.dispatch('tool.call', BASH, () => ({ result: 1 })))).toBe('CORE_INVALID')
    expect(await codeOf(session.dispatch('tool.call', BASH, { signal: {} }))).toBe('SIGNAL_INVALID')
    expect(await codeOf(session.reload('other'))).toBe('PLUGIN_UNKNOWN')
  })

  test.each([
    ['permission', false],
    ['execute', true],
  ])('a tool call that is aborted in %s says whether the tool ran', async (step, ran) => {
    await using session = await open()
    const controller = new AbortController()
    const tools = { execute: () => ({ result: 1 }), [step]: () => new Promise(() => controller.abort()) }
    expect(await session.callTool(CALL, tools, { signal: controller.signal }).catch((error) => error)).toMatchObject(
      aborted(ran),
    )
  })

  test('close raises session.end once, and a wrong reason leaves the session open', async () => {
    const log = vi.fn()
    const session = await open({ on: { log } })
    expect(await codeOf(session.close('bye'))).toBe(codes.wrongReason)
    await session.close('logout')
    await session[Symbol.asyncDispose]()
    expect(log.mock.calls.map(([{ text }]) => text)).toEqual(['ended by logout'])
    expect(await codeOf(session.dispatch('tool.call', BASH))).toBe(codes.closed)
  })
})
