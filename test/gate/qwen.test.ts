import { expect, test, vi } from 'vitest'
import { deferred, fileHost, onCall } from '../engine/support.js'

const open = fileHost()
const QWEN = { profile: 'qwen' }
const native = { execute: () => ({ result: 'native' }) }

test('without a hook on tools, calls run side by side', async () => {
  const { session } = await open({ mod: `on('command.run', () => ({ text: '' }))` }, QWEN)
  const second = deferred()
  const first = session.callTool({ tool: 'a', input: {} }, { execute: () => second.promise })
  second.resolve(await session.callTool({ tool: 'b', input: {} }, native).then(() => ({ result: 'after b' })))
  expect((await first).text).toBe('after b')
})

test("a subagent's call does not wait for the call that started it, from whichever context it comes", async () => {
  const { session } = await open({ mod: onCall('return next(e)') }, QWEN)
  const [started, child] = [deferred(), deferred()]
  const execute = () => (started.resolve(), child.promise)
  const parent = session.callTool({ tool: 'agent', input: {} }, { execute })
  await started.promise
  child.resolve({ result: (await session.callTool({ tool: 'read_file', input: {}, agentId: 'child' }, native)).text })
  expect((await parent).text).toBe('native')
})

test("subagents and Qwen's own tools pass no mod, but the host's permission", async () => {
  const mod = `${onCall(`return { deny: 'mod' }`)} on('tool.check', () => ({ decision: 'deny', reason: 'mod' }))`
  const [qwen, claude] = await Promise.all([open({ mod }, QWEN), open({ mod })])
  const unwrap = ({ input }) => (input.name ? { tool: input.name, input: {} } : undefined)
  const tools = ['structured_output', 'tool_search', 'search_memory', 'update_goal'].map((tool) => ({ tool }))
  for (const call of [
    ...tools,
    { tool: 'edit', agentId: 'child' },
    { tool: 'tool_call', input: { name: 'get_goal' } },
  ]) {
    const textIn = async ({ session }, more = {}) =>
      (await session.callTool({ input: {}, ...call }, { ...native, unwrap, ...more })).text
    expect([await textIn(qwen), await textIn(claude)]).toEqual(['native', 'mod'])
    expect(await textIn(qwen, { permission: () => ({ decision: 'deny', reason: 'host' }) })).toBe('host')
  }
})

test.each(['qwen', 'claude'])('in %s, an answer to tool.call gives no media', async (profile) => {
  const { session } = await open(
    { mod: onCall(`return { ...(await next(e)), content: [{ type: 'image' }] }`) },
    { profile },
  )
  expect(await session.callTool({ tool: 't', input: {} }, native)).not.toHaveProperty('content')
})

test.each([
  ['command.run', { command: 'a' }, 'command'],
  ['tool.call', { tool: 'a' }, 'tool'],
  ['tool.check', { tool: 'a', input: {} }, 'input'],
])('a pinned field of %s holds between the hooks of one plugin', async (event, input, field) => {
  const mod = `on('${event}', {}, ($, e, next) => next({ ...e, ${field}: 'b' })); on('${event}', ($) => $.ui.log('inner'))`
  const { session, lines, failures } = await open({ mod }, QWEN)
  const core = vi.fn(() => ({ result: 'core', decision: 'ask' }))
  await session.dispatch(event, input, { core })
  expect(lines).toEqual([])
  expect(failures).toMatchObject([{ message: expect.stringContaining(`a changed ${field}`) }])
  expect(core.mock.calls).toMatchObject([[input, {}]])
})
