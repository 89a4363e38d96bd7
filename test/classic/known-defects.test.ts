import { expect, test, vi } from 'vitest'
import { decides, fire, LS, open, says, serve, sh } from './support.js'

// Places where Qwen Code 0.24.4 departs from its own manual. Here the manual holds.

const CALL = { tool: 'run_shell_command', input: { command: 'ls' } }
const execute = async ({ input }) => ({ result: { output: input.command } })

test.each([
  [[decides('deny', 'no'), decides('allow', 'yes')], 'deny'],
  [[sh('echo no >&2; exit 2'), decides('allow', 'yes')], 'deny'],
  [[says({ decision: 'ask', reason: 'no' }), says({ decision: 'allow' })], 'ask'],
])('a later allow erases no objection (%#)', async (hooks, decision) => {
  const { outcome } = await fire('PreToolUse', LS, hooks)
  expect(outcome).toMatchObject({
    decision,
    reason: 'no',
    output: { hookSpecificOutput: { permissionDecision: decision } },
  })
})

test.each([
  'exit 2',
  `echo '{"decision":"allow"}' >&2; exit 2`,
  `echo '{"hookSpecificOutput":{"permissionDecision":"allow"}}'; exit 2`,
])('exit 2 blocks whatever is printed: %s', async (command) => {
  expect((await fire('PreToolUse', LS, [sh(command)])).outcome).toMatchObject({
    isBlocked: true,
    reason: expect.stringContaining('Blocked by'),
  })
})

test("PreToolUse's rewrite and context are applied, and its allow skips the prompt", async () => {
  const hook = decides('allow', 'fine', { updatedInput: { command: 'ls -l' }, additionalContext: 'production' })
  const { session } = await open({ profile: 'qwen', hooks: { PreToolUse: [{ hooks: [hook] }] } })
  const approve = vi.fn()
  const outcome = await session.callTool(CALL, { execute, approve, permission: () => 'ask' })
  expect(outcome).toMatchObject({ status: 'ok', text: 'ls -l', context: ['production'] })
  expect(approve).not.toHaveBeenCalled()
})

test("a lone deny counts on a todo's validation and after a tool", async () => {
  const hooks = [{ hooks: [says({ decision: 'deny', reason: 'no' })] }]
  const { session } = await open({ profile: 'qwen', hooks: { TodoCreated: hooks, PostToolUse: hooks } })
  const todo = { todo_id: '1', todo_content: 'x', todo_status: 'pending', all_todos: [], phase: 'validation' }
  expect((await session.fireHook('TodoCreated', todo)).isBlocked).toBe(true)
  expect(await session.callTool(CALL, { execute })).toMatchObject({
    status: 'denied',
    ran: true,
    text: 'run_shell_command ran, and a hook withheld its result: no',
  })
})

test('two PermissionRequest hooks without a verdict leave the question to the person', async () => {
  const hooks = [says({ systemMessage: 'a' }), says({ hookSpecificOutput: { decision: {} } })]
  const { session } = await open({ profile: 'qwen', hooks: { PermissionRequest: [{ hooks }] } })
  expect((await session.callTool(CALL, { execute, permission: () => 'ask', approve: () => true })).status).toBe('ok')
})

test('an HTTP hook connects to the address that was checked, and not at all if the check fails', async () => {
  const { port, requests } = await serve(() => ({}))
  const resolveHost = vi.fn().mockResolvedValueOnce(['127.0.0.1']).mockRejectedValue(new Error('no such name'))
  const { session } = await fire('PreToolUse', LS, [{ type: 'http', url: `http://hooks.localhost:${port}` }], {
    resolveHost,
  })
  expect(resolveHost).toHaveBeenCalledOnce()
  expect((await session.fireHook('PreToolUse', LS)).runs[0].status).toBe('failed')
  expect(requests).toMatchObject([{ headers: { host: `hooks.localhost:${port}` } }])
})

test("on Stop, `continue: false` halts, while a prompt hook's refusal resumes", async () => {
  const halted = await fire('Stop', {}, [says({ decision: 'block' }), says({ continue: false, stopReason: 'done' })])
  expect(halted.outcome).toMatchObject({ isBlocked: false, halt: { reason: 'done' } })
  const model = async () => '{"ok":false,"reason":"tests fail"}'
  const { outcome } = await fire('Stop', {}, [{ type: 'prompt', prompt: 'Done? $ARGUMENTS' }], { model })
  expect([outcome.isBlocked, outcome.reason, outcome.halt]).toEqual([true, 'tests fail', undefined])
})
