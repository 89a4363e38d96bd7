import { inspect } from 'node:util'
import { expect, test, vi } from 'vitest'
import { field } from '../plugins/support.js'
import { fileHost, onCall, onEvent, rejection, until } from './support.js'

const open = fileHost()
const tool = { execute: () => ({ result: 'ran' }) }
const CALL = { tool: 'Bash', input: {} }

test('half an emoji is replaced in all that a mod writes for the model', async () => {
  const half = `'a\\u{1F680}'.slice(0, 2)`
  const body = [
    onCall(`return e.no ? { deny: ${half} } : { result: { note: ${half} }, context: [${half}] }`),
    onEvent('prompt.submit', `return next({ ...e, text: ${half} })`),
    onEvent('classic.SessionStart', `return { additionalContext: [${half}] }`),
    onEvent(
      'command.run',
      `await $.tool.register({ name: 't', description: ${half} })
       await $.model.complete({ model: 'm', prompt: ${half} })
       return { text: ${half} }`,
    ),
  ].join('\n')
  const complete = vi.fn(() => ({ isAnswered: true, text: '' }))
  const { session } = await open(
    { mod: { body, grants: { model: true } } },
    { handlers: { 'model.complete': complete } },
  )
  const { context, answer } = await session.callTool(CALL, tool)
  expect([
    (await session.callTool({ ...CALL, input: { no: true } }, tool)).text,
    context[0],
    answer.result.note,
    (await session.dispatch('prompt.submit', { text: '' })).text,
    (await session.fireHook('SessionStart', { source: 'startup' })).context,
    (await session.runCommand('go')).text,
    session.tools[0].description,
    (complete.mock.calls as any)[0][0].prompt,
  ]).toEqual(Array(8).fill('a\ufffd'))
})

test.each([
  ['a token', 'sk-FAKE/1+2 "3"\n'],
  ['a key of many lines', JSON.stringify({ private_key: `BEGIN\nsk-FAKE${'0'.repeat(120)}\nEND` }, null, 2)],
])('%s in a sensitive option is in no report and no error', async (_, token) => {
  const heard: unknown[] = []
  const on = Object.fromEntries(['log', 'failure', 'notice', 'trace'].map((name) => [name, (it) => heard.push(it)]))
  const manifest = { userConfig: { token: field('string', { sensitive: true }) } }
  const secretive = (body) => ({ body: `const { token } = options; ${body}`, manifest, options: { token } })
  const leaks = [
    onEvent('plugin.register', `if (e.name === 'refused') return { refuse: token }; throw new Error(token)`),
    onCall(`return next({ ...e, auth: token, [token]: { deep: [token] } })`),
    onEvent(
      'command.run',
      `$.ui.log(token.trim()); console.log({ token }, encodeURIComponent(token))
       await $.fs.read('/' + token).catch(() => {})
       void Promise.reject(new Error(token))
       throw new Error(new Error(JSON.stringify(token)).stack)`,
    ),
  ].join('\n')
  const { session } = await open({ leaky: secretive(leaks), other: '', refused: '' }, { on })
  await session.callTool(CALL, tool)
  heard.push(await rejection(session.runCommand('go')))
  heard.push(await rejection(open({ broken: secretive('throw new Error(token)') }, { on })))
  await until(() => expect(inspect(heard)).toContain('a rejection nothing handled'))

  const all = inspect(heard, { depth: null, maxStringLength: null })
  expect(all).not.toContain('sk-FAKE')
  for (const part of ['GRANT_MISSING', 'PLUGIN_REFUSED', 'LOAD_FAILED', "field: 'auth'", '[hidden]'])
    expect(all).toContain(part)
})

test('a refused call gives one notice for each need, though the mod catches the error', async () => {
  const notices: any[] = []
  const body = onEvent(
    'command.run',
    `for (const program of ['git', 'git', 'make']) await $.process.run([program]).catch(() => {})
     for (let n = 0; n < 30; n++) await $.fs.exists('/file-' + n).catch(() => {})
     return { text: '' }`,
  )
  const { session } = await open({ quiet: body }, { on: { notice: (notice) => notices.push(notice) } })
  await session.runCommand('go')
  await session.runCommand('go')
  expect(notices[0]).toMatchObject({ code: 'GRANT_MISSING', plugin: 'quiet' })
  expect(notices.map(({ message }) => /--allow\S+/.exec(message)![0])).toEqual([
    '--allow-run=git',
    '--allow-run=make',
    ...Array.from({ length: 8 }, (_, n) => `--allow-read=/file-${n}`),
    '--allow-read',
  ])
})
