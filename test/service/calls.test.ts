import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { connect } from 'mod-run/client'
import { beforeAll, expect, test, vi } from 'vitest'
import { CLI, codeOf, heldCore, PROJECT, serve, startServer, writeMod } from './support'

let client
beforeAll(async () => {
  client = await (await startServer()).connect()
  writeMod(
    'sampler',
    `
    on('tool.call', { tool: 'Big' }, () => ({ result: 2n ** 70n }))
    on('tool.call', { tool: 'Cycle' }, () => { const result = {}; result.self = result; return { result } })`,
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

test.each([
  ['no mods', []],
  ['a mod that does not hear the event', ['sampler']],
  ['a mod that hears it', ['shell-guard']],
])('closing a session with %s fails its open calls, and aborts their cores', async (_, plugins) => {
  const session = await open({ plugins })
  const held = heldCore()
  const code = codeOf(session.dispatch('tool.call', { tool: 'Bash', command: 'ls' }, { core: held.core }))
  await held.entered
  await session.close()
  expect(await code).toBe('SESSION_CLOSED')
  await held.aborted
})

test('a BigInt arrives as its digits, and a cycle fails only its call', async () => {
  const session = await open()
  expect(await codeOf(session.dispatch('tool.call', { tool: 'Cycle' }))).toBe('NOT_JSON')
  expect(await session.dispatch('tool.call', { tool: 'Big' })).toEqual({ result: '1180591620717411303424' })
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

test('what does not fit the protocol has its codes', async () => {
  const session = await open()
  expect(await codeOf(open({ handlers: { 'store.gett': () => 1 } }))).toBe('EVENT_UNKNOWN')
  const drawing = await session.mount({ surface: 'terminal', component: 'Pane', props: {} })
  expect(await codeOf(drawing.press('ok'))).toBe('PARAMS_INVALID')
  expect(await codeOf(connect({ url: 'nonsense', token: 't' }))).toBe('CONNECTION_FAILED')

  const empty = await session.callTool({ tool: 'A', input: {} }, { execute: () => ({ result: undefined }) })
  expect(empty).toMatchObject({ status: 'ok', text: '' })
})
