import { createHost } from 'mod-run'
import { afterAll, expect, test } from 'vitest'
import { mod } from '../support/folders.js'

const host = createHost()
afterAll(() => host.close())

test.each([
  [['./guard'], 'options must be an object'],
  [{ plugin: ['./guard'] }, 'Did you mean "plugins"?'],
  [{ plugins: './guard' }, 'options.plugins must be a list'],
  [{ failClosed: true }, 'options has no "failClosed"'],
  [{ mode: 'save' }, 'normal, safe or bare'],
  [{ trustedWorkspace: 'false' }, 'true or false'],
  [{ settings: { hooks: {} } }, 'options.settings has no "hooks"'],
  [{ handlers: { 'ui.tost': () => {} } }, 'Did you mean "ui.toast"?'],
  [{ on: { logs: () => {} } }, 'Did you mean "log"?'],
  [{ store: '' }, 'the path of a folder'],
])('no session opens with the options %j', async (options: any, reason) => {
  await expect(host.openSession(options)).rejects.toMatchObject({
    code: 'SESSION_OPTIONS_INVALID',
    message: expect.stringContaining(reason),
  })
})

test.each([
  [{ pol: 'shared' }, 'Did you mean "pool"?'],
  [{ pool: 'common' }, 'dedicated or shared'],
  [{ workers: 0 }, 'above 0'],
  [{ cache: true }, 'a folder, or false'],
  [{ cache: '' }, 'a folder, or false'],
])('no host is made with the options %j', (options: any, reason) => {
  expect(() => createHost(options)).toThrow(
    expect.objectContaining({ code: 'HOST_OPTIONS_INVALID', message: expect.stringContaining(reason) }),
  )
})

test.each([
  ['claude', 128],
  ['qwen', 32],
])('no %s session opens with more than %i mods', async (profile: any, most) => {
  const plugins = Array.from({ length: most + 1 }, (_, n) => mod(`mod-${n}`))
  await expect(host.openSession({ plugins, profile })).rejects.toMatchObject({
    code: 'TOO_MANY_PLUGINS',
    message: expect.stringContaining(`plugins is ${most}.`),
  })
})

test('an option that is undefined counts as left out', async () => {
  const session = await host.openSession({ store: undefined, on: { trace: undefined } })
  expect(session.commands).toEqual([])
})

test('a slip in a call on a session is named, and costs the session nothing', async () => {
  const session: any = await host.openSession()
  const call = { tool: 'Bash' }

  await expect(session.dispatch('tool.call', call, () => ({ result: 1 }))).rejects.toMatchObject({
    code: 'CORE_INVALID',
  })
  await expect(session.dispatch('tool.call', call, { core() {} })).rejects.toThrow('returned nothing')
  await expect(session.close('because')).rejects.toMatchObject({ code: 'EVENT_INVALID' })
  expect(() => session.on('logs', () => {})).toThrow('log')

  expect(await session.dispatch('tool.call', call)).toEqual({ result: null })
})
