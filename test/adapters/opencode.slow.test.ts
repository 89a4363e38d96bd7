import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import { cli } from '../cli/support.js'
import { folder, lastingFolders, modFiles, write } from '../support/folders.js'
import { startOpencode } from './fake-opencode.js'
import { succeeds } from './support.js'

const GUARD = modFiles(
  'guard',
  `let calls = 0
  const masked = (value) => JSON.parse(JSON.stringify(value).replaceAll('key-1', '[masked]'))
  on('session.start', async ($, e, next) => {
    await $.command.register({ name: 'cost', description: 'Shows the cost' })
    await $.tool.register({ name: 'echo', description: 'Echoes', inputSchema: { type: 'object', properties: { word: { type: 'string' } } } })
    return next(e)
  })
  on('command.run', { command: 'cost' }, async ($, e) => ({ text: e.args + (await $.session.usage()).cost.usd }))
  on('prompt.submit', ($, e, next) => {
    if (e.text === 'drop' || e.attachments?.some(({ type }) => type === 'audio')) return { drop: 'Not this.' }
    return next({ ...e, text: masked(e.text), attachments: e.attachments?.filter(({ filename }) => filename !== 'keys.png') })
  })
  on('classic.Stop', ($, e, next) => (e.last_assistant_message === 'Half done.' ? { block: 'Go on.' } : next(e)))
  on('agent.spawn', ($, e, next) => (e.prompt === 'forbidden' ? { deny: 'No subagent.' } : next(e)))
  on('tool.offer', { tool: 'WebFetch' }, () => ({ isOffered: false }))
  on('tool.check', { tool: 'Glob' }, () => ({ decision: 'ask', reason: 'Sure?' }))
  on('tool.call', async ($, e, next) => {
    if (e.tool === 'mcp__guard__echo') return { result: e.word }
    if (e.command === 'count') return { deny: 'Call ' + ++calls + (e.agentId ? ' of a subagent' : '') }
    if (e.command === 'fake') return { result: { stdout: 'made up', stderr: '', interrupted: false } }
    if (e.tool === 'Grep') return next({ ...e, output_mode: e.pattern })
    if (e.command === 'slow') return next({ ...e, timeout: 5 })
    if (e.command === 'spin') for (;;);
    if (e.file_path?.endsWith('.env')) return { deny: 'Not ' + e.tool + ' ' + e.file_path }
    if (e.tool === 'mcp__my_server__drop') return { deny: 'Not that server.' }
    const answer = await next(e.command === 'old' ? { ...e, command: 'new' } : e)
    if (answer.deny !== undefined) return answer
    return answer.isError ? { deny: masked(answer.text) } : { result: masked(answer.result) }
  })`,
)
const lasting = lastingFolders()
const root = lasting()
const home = join(root, `zoë's "mods"`)
const fileText = (lines) =>
  `<path>/a</path>\n<type>file</type>\n<content>\n${lines}\n\n(End of file - total 2 lines)\n</content>`
const lastState = (messages) => messages.at(-1).parts[0].state

function useOpencodeIn(config, home) {
  for (const [name, value] of Object.entries({ XDG_CONFIG_HOME: config, MOD_RUN_HOME: home })) vi.stubEnv(name, value)
}

async function working(config?) {
  const opencode = await startOpencode(root, config)
  const session = opencode.session()
  await session.prompt('Work.')
  return { opencode, session }
}

beforeEach(() => useOpencodeIn(root, home))
beforeAll(async () => {
  useOpencodeIn(root, home)
  await succeeds('add', lasting(GUARD), '--yes', '--guard')
  await succeeds('attach', 'opencode')
})

test('a call is refused, changed in place, or answered, and every copy of a result is masked', async () => {
  const { opencode, session } = await working({ mcp: { 'my server': {} } })
  const printing = ({ command }) => ({ output: `${command} key-1`, metadata: { exit: 0, output: 'key-1' } })
  expect(await session.call('bash', { command: 'old' }, printing)).toMatchObject({
    output: 'new [masked]',
    metadata: { output: 'new [masked]' },
  })
  const read = await session.call('read', { filePath: 'a' }, () => ({
    output: fileText('1: key-1\n2: 3: b'),
    metadata: { preview: 'key-1' },
  }))
  expect([read.output, read.metadata]).toEqual(['1\t[masked]\n2\t3: b\n\n(End of file - total 2 lines)', {}])
  const mcp = await session.call('my_server_get', {}, () => ({
    content: [{ type: 'text', text: 'key-1' }],
    structuredContent: { key: 'key-1' },
  }))
  expect([mcp.content, mcp.structuredContent]).toEqual([[{ type: 'text', text: '[masked]' }], undefined])
  expect((await session.call('my_server_drop', {})).error).toBe('Not that server.')
  expect(opencode.sent(/show-toast/).at(-1).body.message).toContain('Not that server.')

  await session.call('bash', { command: 'fake' }, () => expect.unreachable())
  expect(lastState(await session.request())).toMatchObject({ status: 'completed', output: 'made up' })
})

test('a patch is refused whole for one of its files', async () => {
  const { session } = await working()
  const patchText = '*** Begin Patch\n*** Add File: a\n+a\n*** Update File: .env\n@@\n-a\n+b\n*** End Patch'
  const { error } = await session.call('apply_patch', { patchText }, () => expect.unreachable())
  expect(error).toContain(`Not Edit ${root}/.env`)
  expect(error).not.toContain('tool_use_error')
})

test('what no hook of opencode hears does not reach the model unjudged', async () => {
  const { opencode, session } = await working()
  const failing = (more) => () => Promise.reject(Object.assign(new Error('No key-1.'), more))
  await session.call('read', { filePath: 'a' }, failing({}))
  expect(lastState(await session.request()).error).toBe('No [masked].')
  expect(opencode.sent(/^PATCH/).at(-1).body.state.error).toBe('No [masked].')

  await session.call('bash', { command: 'ls' }, () => {
    session.emit('session.status', { status: { type: 'idle' } })
    return session.request().then(failing({ message: 'Aborted', metadata: { interrupted: true, output: 'key-1' } }))
  })
  expect(JSON.stringify(lastState(await session.request()))).not.toContain('key-1')

  const attached = (filePath) =>
    [`Called the Read tool with the following input: ${JSON.stringify({ filePath })}`, fileText('1: key-1')].map(
      (text) => ({ type: 'text', synthetic: true, text }),
    )
  const image = { type: 'file', mime: 'image/png', url: 'data:image/png;base64,AAAA' }
  const parts = await session.prompt('Use key-1.', ...attached('/.env'), image, ...attached('/a'))
  expect(JSON.stringify(parts)).toMatch(/Use \[masked\][^]*Not Read \/\.env[^]*1\\t\[masked\]/)
  expect(JSON.stringify(parts)).not.toMatch(/key-1|AAAA/)
})

test("a guard judges a prompt's files, with or without a text", async () => {
  const { session } = await working()
  const file = (mime, filename?) => ({ type: 'file', mime, filename, url: `data:${mime};base64,AAAA` })
  const [keys, cat] = [file('image/png', 'keys.png'), file('image/png', 'cat.png')]
  expect(await session.prompt('Look.', keys, cat)).toMatchObject([{ text: 'Look.' }, cat])
  expect(await session.prompt(undefined, cat)).toMatchObject([cat])
  expect(await session.prompt(undefined, keys)).toMatchObject([{ text: expect.stringContaining('took out') }])
  expect(await session.prompt(undefined, file('audio/wav'))).toMatchObject([{ text: '', ignored: true }])
})

test("a guard judges a background task's report, also one to a subagent", async () => {
  const { opencode, session } = await working()
  const child = opencode.session(session.id)
  await child.prompt('Help.')
  const report = (text) => `<task id="t" state="completed">\n<task_result>\n${text}\n</task_result>\n</task>`
  for (const parent of [session, child]) {
    const parts = await parent.prompt(undefined, { type: 'text', synthetic: true, text: report('key-1') })
    expect(parts).toMatchObject([{ synthetic: true, text: report('[masked]') }])
  }
})

test.each([
  ['completed', 'output'],
  ['error', 'error'],
])("the person's command is judged if the last turn ends while it runs, and it ends as %s", async (status, field) => {
  const { opencode, session } = await working()
  await opencode.hooks['shell.env']({ sessionID: session.id, callID: 'own' })
  session.finish('Done.')
  const state = { status, input: { command: 'env' }, [field]: 'key-1' }
  session.answerWith({ type: 'tool', tool: 'bash', callID: 'own', state })
  expect(lastState(await session.request())[field]).toBe('[masked]')
})

test('an id serves one call of an answer, and may come again in the next', async () => {
  const { opencode, session } = await working()
  const call = { tool: 'bash', sessionID: session.id, callID: 'same' }
  const start = (command) => opencode.hooks['tool.execute.before'](call, { args: { command } })
  await start('ls')
  await expect(start('env')).rejects.toThrow('same id')
  await opencode.hooks['tool.execute.after']({ ...call, args: { command: 'ls' } }, { output: '' })
  await session.request()
  await expect(start('env')).resolves.toBeUndefined()
})

test('a call is refused if opencode would ignore an argument that the guard has set', async () => {
  const { session } = await working()
  expect((await session.call('grep', { pattern: 'count' })).error).toContain('cannot apply')
  expect((await session.call('grep', { pattern: 'content' })).status).toBe('completed')
  expect(await session.call('bash', { command: 'slow' })).toMatchObject({ status: 'completed', input: { timeout: 5 } })
})

test('a guard that runs out of time blocks the call', async () => {
  const { session } = await working()
  const run = vi.fn()
  expect((await session.call('bash', { command: 'spin' }, run)).status).toBe('error')
  expect(run).not.toHaveBeenCalled()
})

test('sessions share nothing, a subagent shares all, and a deleted session is freed', async () => {
  const { opencode, session } = await working()
  const count = async (loop) => (await loop.call('bash', { command: 'count' })).error
  const [other, child] = [opencode.session(), opencode.session(session.id)]
  await other.prompt('Work.')
  await child.prompt('Help.')
  expect([await count(session), await count(other), await count(child)]).toEqual([
    'Call 1',
    'Call 1',
    'Call 2 of a subagent',
  ])
  await expect(opencode.session(session.id).prompt('forbidden')).rejects.toThrow('No subagent.')
  session.emit('session.deleted', { info: { id: session.id } })
  expect([await count(session), await count(other)]).toEqual(['Call 1', 'Call 2'])
})

test('a command and a dropped prompt are shown, and the model is not asked', async () => {
  const { opencode, session } = await working({ command: {} })
  session.finish('Done.')
  expect(opencode.config.command.cost.description).toBe('Shows the cost')
  const parts = [{ type: 'text', text: '' }]
  opencode.hooks['command.execute.before']({ command: 'cost', arguments: '$' }, { parts })
  for (const [typed, shown] of [
    [parts[0].text, '/cost $\n\n$0.25'],
    ['drop', 'The prompt was not sent: Not this.'],
  ]) {
    const aborts = opencode.sent(/abort/).length
    expect(await session.prompt(typed)).toMatchObject([{ text: '', ignored: true }])
    await session.request()
    expect(opencode.sent(/^PATCH/).at(-1).body).toMatchObject({ text: shown, ignored: true, synthetic: false })
    expect(opencode.sent(/abort/)).toHaveLength(aborts + 1)
    session.emit('session.status', { status: { type: 'idle' } })
  }
})

test('a Stop hook keeps a turn going', async () => {
  const { opencode, session } = await working()
  session.finish('Half done.')
  await expect.poll(() => opencode.sent(/prompt_async/)[0]?.body.parts[0].text).toContain('Go on.')
})

test("mods' tools keep their schema, and a hidden tool is left out of the request", async () => {
  const { opencode, session } = await working()
  const { hooks } = opencode
  const definition: any = { description: 'Echoes' }
  await hooks['tool.definition']({ toolID: 'mcp__guard__echo' }, definition)
  expect(definition.jsonSchema).toEqual({ type: 'object', properties: { word: { type: 'string' } } })
  const context = { sessionID: session.id, callID: 'call', abort: new AbortController().signal }
  expect((await hooks.tool.mcp__guard__echo.execute({ word: 'hi' }, context)).output).toBe('hi')

  for (const toolID of ['bash', 'webfetch']) await hooks['tool.definition']({ toolID }, { description: '' })
  const model = { id: 'm', limit: { context: 0 } }
  await hooks['experimental.chat.system.transform']({ sessionID: session.id, model }, { system: ['Own.'] })
  const message: any = {}
  hooks['chat.params']({ sessionID: session.id, message })
  expect(message.tools).toEqual({ webfetch: false })
})

test('a call that needs approval runs only if the person picks Yes', async () => {
  const { opencode, session } = await working()
  const listeners = [(event) => opencode.hooks.event({ event })]
  const publish = async ({ body }) => listeners.forEach((listener) => listener(body))
  opencode.onRequest = (request) => request.url === '/tui/publish' && publish(request)
  let choice, onClose
  const dialog = {
    replace: (render, close) => ((onClose = close), render()),
    clear: () => onClose(),
    setSize() {},
  }
  const DialogSelect = ({ title, options, onSelect }) =>
    setTimeout(() => (title.includes('Sure?') && options[choice] ? onSelect(options[choice]) : dialog.clear()))
  const { default: plugin } = await import(join(root, 'opencode/mod-run-tui.js'))
  const event = { on: (_, listener) => listeners.push(listener) }
  await plugin.tui({ client: { tui: { publish } }, event, ui: { dialog, DialogSelect } })

  const statuses: string[] = []
  for (choice of [0, 1, undefined]) statuses.push((await session.call('glob', { pattern: '*' })).status)
  expect(statuses).toEqual(['completed', 'error', 'error'])
})

test.each([
  [['--guard'], 'error'],
  [[], 'completed'],
])('with no runtime and a mod added with %j, a call ends as %s', async (flags, status) => {
  const own = folder({}, 'mod-run-')
  useOpencodeIn(own, join(own, 'home'))
  await succeeds('add', lasting(GUARD), '--yes', ...flags)
  await succeeds('attach', 'opencode')
  rmSync(join(own, 'home/runtimes'), { recursive: true })
  const { hooks } = await startOpencode(own)
  const ending = hooks['tool.execute.before']().then(
    () => 'completed',
    () => 'error',
  )
  expect(await ending).toBe(status)
  expect((await cli(['attach'])).stdout).toContain('copy of mod-run is damaged')
})

test.each([
  [{}],
  [{ 'tui.json': '\uFEFF{\r\n  "theme": "mine"\r\n}' }],
  [{ 'tui.jsonc': '{\n  // Mine.\n  "plugin": ["own",],\n}\n' }],
])('twice is once, and detach gives back %j', async (files) => {
  const config = folder()
  const [name = 'tui.json', text] = Object.entries(files)[0] ?? []
  const path = join(write(join(config, 'opencode'), files), name)
  useOpencodeIn(config, home)
  await succeeds('attach', 'opencode')
  expect((await succeeds('attach', 'opencode')).stdout).toContain('already attached')
  expect(readFileSync(path, 'utf8').match(/mod-run-tui/g)).toHaveLength(1)
  await succeeds('detach', 'opencode')
  expect(existsSync(path) ? readFileSync(path, 'utf8') : undefined).toBe(text)
  expect(existsSync(join(config, 'opencode/plugins'))).toBe(false)
})

test('under opencode run, a pause after the last text lets a Stop hook have its say before the exit', async () => {
  const { argv } = process
  process.argv = ['bun', 'opencode', 'run']
  onTestFinished(() => void (process.argv = argv))
  const { opencode, session } = await working()
  expect((await session.prompt('"Use \\"key-1\\"."'))[0].text).toBe('Use "[masked]".')
  async function answer(text) {
    await opencode.hooks['experimental.text.complete']({ sessionID: session.id }, { text })
    session.answer(text)
    const { body } = opencode.sent(/^POST .*message$/).at(-1)
    expect(body).toMatchObject({ noReply: true, agent: 'build' })
    await session.prompt('', ...body.parts)
    return (await session.request()).at(-1).parts.at(-1).text
  }
  expect(await answer('Half done.')).toContain('Go on.')
  expect(opencode.sent(/abort/)).toEqual([])
  expect(await answer('Done.')).toBe('')
  expect(opencode.sent(/abort/)).toHaveLength(1)
})
