import { expect, test } from 'vitest'
import { CALL, gate } from './support.js'

const DENY_ALL = `on('tool.call', () => ({ deny: 'no' }))`

test.each([
  [async () => false, 'denied'],
  [() => 'no', 'denied'],
  [async () => true, 'ok'],
])('only an answer of true exempts a tool: %s', async (exempt, status) => {
  const { call } = await gate(DENY_ALL)
  expect((await call({ exempt })).status).toBe(status)
})

test('a string is no list of exempt tools', async () => {
  const { call, execute } = await gate(DENY_ALL)
  await expect(call({ exempt: 'BashOutput' })).rejects.toMatchObject({ code: 'TOOL_CALL_INVALID' })
  expect(execute).not.toHaveBeenCalled()
})

test.each([false, true, new Error('bad')])('no tool runs when validate returns %s', async (answer) => {
  const { call } = await gate('')
  const outcome = await call({ validate: () => answer })
  expect(outcome).toMatchObject({ status: 'failed', ran: false, text: expect.stringContaining('a message or nothing') })
})

test('a controller in place of its signal is named', async () => {
  const { call, session } = await gate('')
  const options: any = { signal: new AbortController() }
  await expect(call({}, CALL, options)).rejects.toMatchObject({ code: 'SIGNAL_INVALID' })
  await expect(session.dispatch('tool.call', { tool: 'A' }, options)).rejects.toMatchObject({ code: 'SIGNAL_INVALID' })
})

test("a mod's call says so when the session's tools have no execute", async () => {
  const body = `on('command.run', async ($) => ({ text: await $.tool.call({ tool: 'A' }).catch((error) => error.message) }))`
  const { session } = await gate(body, { grants: { tools: true }, tools: {} })
  expect((await session.runCommand('go')).text).toContain('a host with an execute function')
})
