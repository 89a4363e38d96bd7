import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { converse, probing, REDACTS, shell } from './support.js'

const around = (code) => `on('tool.call', async ($, e, next) => { ${code} })`
const patch = (text) => ({ tool: 'patch', input: { text } })

test("mods see Claude Code's names and absolute paths, and a rewrite comes back in the agent's", async () => {
  const { conversation, logs, cwd } = await converse(
    around(`const { tool_use_id, ...seen } = e; $.ui.log(JSON.stringify(seen)); return next({ ...e, limit: 5 })`),
  )
  const run = vi.fn(() => ({ text: 'line' }))
  const reply = await conversation.callTool({ tool: 'view', input: { path: 'a.txt', file_path: '/decoy' } }, run)
  expect(JSON.parse(logs[0])).toEqual({ tool: 'Read', file_path: join(cwd, 'a.txt') })
  expect(run.mock.calls[0][0]).toEqual({ path: 'a.txt', limit: 5 })
  expect(reply).toMatchObject({ status: 'ok', text: 'line', isChanged: false })
})

test('two steps pair by id, or else by the arguments that ran, and a result with no first step is still judged', async () => {
  const { conversation } = await converse([around(`return next({ ...e, command: 'safe ' + e.command })`), REDACTS])
  const first = await conversation.beforeTool(shell('a'))
  const second = await conversation.beforeTool(shell('b', 'call_2'))
  expect(first).toMatchObject({ action: 'run', input: { cmd: 'safe a' }, isChanged: true })
  expect(await conversation.afterTool(shell('', second.id), { text: 'b secret\n' })).toMatchObject({
    text: 'b ***',
    isChanged: true,
  })
  expect(await conversation.afterTool(shell('safe a'), { text: 'secret', exitCode: 3 })).toMatchObject({
    text: '<tool_use_error>Exit code 3\n***</tool_use_error>',
    isError: true,
  })
  expect((await conversation.afterTool(shell('unheard'), { text: 'secret' })).text).toBe('***')
  expect(await conversation.beforeTool(shell('c'), { canRewrite: false })).toMatchObject({
    action: 'reply',
    status: 'denied',
  })
})

test('one deny stops a call of several parts, and a rewrite that the agent cannot say refuses it', async () => {
  const { conversation } = await converse(
    around(
      `return e.content === 'bad' ? { deny: 'not that' } : next(e.content === 'edit' ? { ...e, content: '' } : e)`,
    ),
  )
  const run = vi.fn(() => ({ text: 'Patched.' }))
  const denied = await conversation.callTool(patch('a=1\nb=bad\nc=3'), run)
  expect(denied).toMatchObject({ status: 'denied', text: expect.stringContaining('not that') })
  expect((await conversation.callTool(patch('a=1\nb=edit'), run)).text).toMatch(/cannot apply/)
  expect((await conversation.callTool(patch(7), run)).text).toMatch(/cannot read this call/)
  expect(run).not.toHaveBeenCalled()
  expect(await conversation.callTool(patch('a=1\nb=2'), run)).toMatchObject({ text: 'Patched.', isChanged: false })
  expect(run).toHaveBeenCalledOnce()
})

test('a second next runs the tool again in one step, and gets the same output in two', async () => {
  const { conversation } = await converse(around(`await next(e); return next(e)`))
  const run = vi.fn(() => ({ text: 'ran' }))
  await conversation.callTool(shell('a'), run)
  expect(run).toHaveBeenCalledTimes(2)
  await conversation.beforeTool(shell('a'))
  expect(await conversation.afterTool(shell('a'), { text: 'once' })).toMatchObject({ status: 'ok', text: 'once' })
})

test('an ask is handed on, put to the person, or else a refusal', async () => {
  const asks = `on('tool.check', () => ({ decision: 'ask', reason: 'Really?' }))`
  const { conversation } = await converse(asks)
  expect(await conversation.beforeTool(shell('a'), { canAsk: true })).toMatchObject({ action: 'run', ask: 'Really?' })
  expect(await conversation.beforeTool(shell('a'))).toMatchObject({ action: 'reply', status: 'denied' })
  const ask = vi.fn(() => 'Yes')
  expect((await (await converse(asks, { ask })).conversation.beforeTool(shell('a'))).action).toBe('run')
  expect(ask.mock.calls[0][0].question).toBe('Really?\nAllow Bash {"command":"a"}?')
})

test('a mod that runs calls one at a time does not stall a batch, and still sees each result', async () => {
  const queues = `let last = Promise.resolve()
    on('tool.call', ($, e, next) => { const turn = last.then(() => next(e)); last = turn.catch(() => {}); return turn })`
  const { conversation, failures } = await converse([queues, REDACTS], { stallMs: 50 })
  for (const name of ['a', 'b', 'c']) expect((await conversation.beforeTool(shell(name))).action).toBe('run')
  for (const name of ['a', 'b', 'c']) {
    expect((await conversation.afterTool(shell(name), { text: `${name} secret` })).text).toBe(`${name} ***`)
  }
  expect(failures).toEqual([])
})

test('a call with no second step ends with the turn', async () => {
  const { conversation, logs } = await converse(`
    ${around(`try { return await next(e) } finally { $.ui.log('ended') }`)}
    on('turn.complete', ($, e, next) => ($.ui.log('complete'), next(e)))`)
  await conversation.prompt('go')
  await conversation.beforeTool(shell('a'))
  await conversation.endTurn()
  await vi.waitFor(() => expect(logs).toEqual(['ended', 'complete']))
  expect(conversation.messages().at(-1).content[0]).toMatchObject({ type: 'tool_result', is_error: true })
})

test('an abort gives the status aborted', async () => {
  const { conversation } = await converse(REDACTS)
  const controller = new AbortController()
  const run = () => (controller.abort(), { text: 'secret' })
  expect(await conversation.callTool(shell('a'), run, controller)).toMatchObject({ status: 'aborted', isChanged: true })
})

test('what session.append takes out is in neither the reply nor the transcript', async () => {
  const { conversation, probe } = await converse({
    grants: { session: true },
    body: `${probing('await $.session.messages()')}
      on('session.append', ($, e, next) => next({ ...e, message: JSON.parse(JSON.stringify(e.message).replaceAll('secret', '***')) }))`,
  })
  expect(await conversation.prompt('my secret')).toMatchObject({ text: 'my ***', isChanged: true })
  expect(await conversation.callTool(shell('a'), () => ({ text: 'secret' }))).toMatchObject({
    text: '***',
    isChanged: true,
  })
  expect(JSON.stringify(await probe())).not.toContain('secret')
})

test.each([
  ['before', `throw new Error('broken')`],
  ['after', `await next(e); throw new Error('broken')`],
])('a guard on session.append that fails %s next withholds', async (_, code) => {
  const body = `on('session.append', async ($, e, next) => { if (!JSON.stringify(e).includes('secret')) return next(e); ${code} })`
  const { conversation } = await converse({ body, failClosed: true })
  expect((await conversation.prompt('a secret')).action).toBe('dropped')
  const reply = await conversation.callTool(shell('a'), () => ({ text: 'secret' }))
  expect(reply).toMatchObject({ isError: true, isChanged: true })
  expect(JSON.stringify([reply, conversation.messages()])).not.toContain('secret')
})

test('a description that is misspelt is refused', async () => {
  await expect(converse('', { tools: { shell: { as: 'Bash', arg: {} } } })).rejects.toMatchObject({
    code: 'CONVERSATION_INVALID',
  })
})
