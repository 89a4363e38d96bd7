import { openConversation } from 'mod-run/conversation'
import { beforeAll, expect, test } from 'vitest'
import { startServer, writeMod } from '../service/support.js'
import { REDACTS, shell, TOOLS } from './support.js'

let server
beforeAll(async () => void (server = await startServer()))
const plugins = [writeMod('redacts', `${REDACTS}; on('tool.call', { content: 'bad' }, () => ({ deny: 'Not that.' }))`)]

test('a conversation runs on a client as it does on a host', async () => {
  await using client = await server.connect()
  await using conversation = await openConversation(client, { plugins }, { tools: TOOLS })
  expect((await conversation.prompt('go')).action).toBe('send')
  await conversation.beforeTool(shell('a'))
  expect(await conversation.afterTool(shell('a'), { text: 'secret' })).toMatchObject({ text: '***', isChanged: true })
  expect(await conversation.callTool(shell('a'), () => ({ text: 'plain' }))).toMatchObject({ isChanged: false })
  const controller = new AbortController()
  const run = () => (controller.abort(), { text: 'secret' })
  expect(await conversation.callTool(shell('a'), run, controller)).toMatchObject({ status: 'aborted' })
  expect((await conversation.endTurn({ answer: 'Done.' })).answer).toBe('Done.')
})

test('a client in another language has the conversation run in the server', async () => {
  const raw = await server.raw()
  const call = async (method, params) => {
    const { result, error } = await raw.call(method, { session: 'a', ...params })
    return error ?? result
  }
  await call('session.open', { plugins, agent: { tools: { shell: TOOLS.shell, patch: 'calls' } } })
  expect(await call('conversation.prompt', { text: 'go' })).toMatchObject({ action: 'send' })

  const step = raw.request('conversation.step', { session: 'a', model: 'm' })
  const asked = await raw.next()
  expect(asked).toMatchObject({ method: 'agent.step', params: { call: step, model: 'm' } })
  const sent = raw.request('$/chunk', { id: asked.id, chunk: { kind: 'text', text: 'Hi.' } })
  const shown = await raw.next()
  expect(shown.params.chunk).toEqual({ kind: 'text', text: 'Hi.' })
  raw.send({ id: shown.id, result: null })
  expect((await raw.next()).id).toBe(sent)
  raw.send({ id: asked.id, result: null })
  expect(await raw.next()).toMatchObject({ id: step, result: { text: 'Hi.' } })

  expect(await call('conversation.beforeTool', { call: shell('a') })).toMatchObject({ action: 'run' })
  expect(await call('conversation.afterTool', { call: shell('a'), output: { text: 'secret' } })).toMatchObject({
    text: '***',
  })
  const calls = ['good', 'bad'].map((content) => ({ tool: 'Write', input: { file_path: content, content } }))
  expect(await call('conversation.beforeTool', { call: { tool: 'patch', input: { calls } } })).toMatchObject({
    status: 'denied',
  })
  expect(await call('conversation.endTurn', {})).toMatchObject({ answer: 'Hi.' })
  await call('session.close', {})
  await call('session.open', {})
  expect(await call('conversation.prompt', { text: 'go' })).toMatchObject({ data: { code: 'CONVERSATION_INVALID' } })
})
