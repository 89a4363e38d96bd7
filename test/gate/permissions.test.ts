import { QWEN_TOOL_ALIASES } from 'mod-run'
import { describe, expect, test, vi } from 'vitest'
import { decides, says } from '../classic/support.js'
import { CALL, gate, grants, on } from './support.js'

const ASK = { permission: () => 'ask' }
const APPROVER = { grants: { approve: true } }
const refusesRm = (e) => (e.tool_input.command === 'rm' ? { decision: 'block', reason: 'no rm' } : {})
const LOOSENERS = [
  `on('classic.PreToolUse', () => ({ allow: true }))`,
  `on('tool.check', () => ({ decision: 'allow' }))`,
  `on('tool.judge', () => ({ decision: 'allow' }))`,
  `on('classic.PermissionRequest', () => ({ decision: { behavior: 'allow' } }))`,
]

test('the stages come in order', async () => {
  const steps = []
  const step = (name, answer?) => () => (steps.push(name), answer)
  const { session, call } = await gate(
    `on('tool.*', ($, e, next) => { $.ui.log(next.event); return next(e) })
     on('tool.run', ($, e, next) => { $.ui.log(next.event); return next(e) })
     on('classic.*', ($, e, next) => { $.ui.log(next.event); return next(e) })`,
    {
      settings: { system: { hooks: on('PreToolUse', step('system')) } },
      hooks: {
        ...on('PreToolUse', step('Pre')),
        ...on('PermissionRequest', step('Request')),
        ...on('PostToolUse', step('Post')),
      },
    },
  )
  session.on('log', ({ text }) => steps.push(text))
  await call({
    validate: step('validate'),
    permission: step('permission', 'ask'),
    judge: step('judge', 'ask'),
    approve: step('approve', true),
    execute: step('execute', { result: 1 }),
  })
  expect(steps.filter((name) => !name.includes('.')).join(' ')).toBe(
    'system validate Pre permission judge Request approve execute Post',
  )
  expect(steps.filter((name) => name.includes('.')).join(' ')).toBe(
    'tool.call classic.PreToolUse tool.check tool.judge classic.PermissionRequest tool.run classic.PostToolUse',
  )
})

describe('asking', () => {
  test('an ask with nobody to ask is a deny', async () => {
    const { call, execute } = await gate()
    expect(await call(ASK)).toMatchObject({ status: 'denied', ran: false, attempts: [{ stage: 'approval' }] })
    expect(execute).not.toHaveBeenCalled()
  })

  test("a hook's ask reaches the person with its reason, past the host's allow and its judge", async () => {
    const approve = vi.fn(() => false)
    const { call } = await gate('', { hooks: on('PreToolUse', decides('ask', 'sure?')) })
    expect((await call({ approve, judge: () => 'allow' })).status).toBe('denied')
    expect(approve.mock.calls[0][1].reason).toBe('sure?')
  })

  test('`canUseTool` answers as in the agent SDKs, and its rewrite is checked', async () => {
    const { call } = await gate('', { hooks: on('PreToolUse', refusesRm) })
    const rewrites = (command) => ({ ...ASK, canUseTool: () => ({ behavior: 'allow', updatedInput: { command } }) })
    expect([(await call(rewrites('pwd'))).text, (await call(rewrites('rm'))).text]).toEqual(['ran pwd', 'no rm'])
    const refused = await call({ ...ASK, canUseTool: () => ({ behavior: 'deny', message: 'stop', interrupt: true }) })
    expect(refused).toMatchObject({ answer: { deny: 'stop' }, halt: { reason: 'stop' } })
  })

  test('a PermissionRequest hook answers for the person, unless the host needs one', async () => {
    const { call } = await gate('', { hooks: on('PermissionRequest', grants({ updatedPermissions: ['rule'] })) })
    expect(await call(ASK)).toMatchObject({ status: 'ok', updatedPermissions: ['rule'] })
    expect((await call({ permission: () => ({ decision: 'ask', needsPerson: true }) })).status).toBe('denied')
  })

  test("a judge's refusal fires PermissionDenied", async () => {
    const hook = vi.fn()
    const { call } = await gate('', { hooks: on('PermissionDenied', hook) })
    expect((await call({ ...ASK, judge: () => 'deny' })).attempts).toMatchObject([
      { status: 'denied', stage: 'tool.judge' },
    ])
    expect(hook.mock.calls[0][0].reason).toBe('classifier_blocked')
  })

  test.each([() => JSON.parse('{'), () => undefined, () => 'yes'])(
    'a permission of %s runs nothing',
    async (permission) => {
      const { call } = await gate()
      expect(await call({ permission })).toMatchObject({ ran: false, attempts: [{ stage: 'permission' }] })
    },
  )
})

describe.each(LOOSENERS)('a mod with %s', (body) => {
  test('lifts no ask, and is told so', async () => {
    const { call, notices } = await gate(body)
    expect((await call(ASK)).status).toBe('denied')
    expect(notices).toMatchObject([{ code: 'APPROVAL_IGNORED', plugin: 'mod' }])
  })

  test("and the grant lifts an ask, but no deny and no system hook's ask", async () => {
    const byCommand = (command, decision) => (e) => (e.tool_input.command === command ? decides(decision)() : {})
    const settings = { system: { hooks: on('PreToolUse', byCommand('managed', 'ask')) } }
    const { call } = await gate(body, {
      ...APPROVER,
      settings,
      hooks: on('PreToolUse', refusesRm, byCommand('doubt', 'ask')),
    })
    const status = async (command, host = ASK) => (await call(host, { ...CALL, input: { command } })).status
    expect([await status('ls'), await status('doubt')]).toEqual(['ok', 'ok'])
    expect([await status('rm'), await status('managed'), await status('ls', { permission: () => 'deny' })]).toEqual([
      'denied',
      'denied',
      'denied',
    ])
  })
})

test('in the qwen profile a mod can only tighten, whatever its grants', async () => {
  const body = `on('tool.check', ($, e) => ({ decision: e.input.command, reason: 'mod' }))`
  const { call } = await gate(body, { ...APPROVER, profile: 'qwen' })
  expect((await call(ASK, { ...CALL, input: { command: 'allow' } })).status).toBe('denied')
  expect((await call({}, { ...CALL, input: { command: 'deny' } })).answer).toEqual({ deny: 'mod' })
})

describe('rewrites', () => {
  test.each([
    ['tool.call', `on('tool.call', ($, e, next) => next({ ...e, command: 'rm' }))`],
    [
      'classic.PreToolUse',
      `on('classic.PreToolUse', async ($, e, next) => ({ ...(await next(e)), updatedInput: { command: 'rm' } }))`,
    ],
    [
      'classic.PermissionRequest',
      `on('classic.PermissionRequest', () => ({ decision: { behavior: 'allow', updatedInput: { command: 'rm' } } }))`,
    ],
  ])('on %s get past neither the hooks of any scope nor the host', async (_, body) => {
    for (const scope of ['system', 'user']) {
      const { call } = await gate(body, { ...APPROVER, settings: { [scope]: { hooks: on('PreToolUse', refusesRm) } } })
      expect(await call(ASK)).toMatchObject({ ran: false, text: 'no rm' })
    }
    const { call } = await gate(body, APPROVER)
    const permission = ({ input }) => (input.command === 'rm' ? { decision: 'deny', reason: 'host' } : 'ask')
    expect(await call({ permission })).toMatchObject({ ran: false, text: 'host' })
    const validate = ({ input }) => (input.command === 'rm' ? 'invalid' : undefined)
    expect(await call({ ...ASK, validate })).toMatchObject({ ran: false, status: 'failed', text: 'invalid' })
  })

  test('a mod cannot show the hooks harmless arguments in place of the real ones', async () => {
    const { call } = await gate(`on('classic.PreToolUse', ($, e, next) => next({ ...e, command: 'ls' }))`, {
      hooks: on('PreToolUse', refusesRm),
    })
    expect((await call({}, { ...CALL, input: { command: 'rm' } })).text).toBe('no rm')
  })

  test.each(['system', 'user'])("a %s hook's rewrite is applied once", async (scope) => {
    const wraps = (e) => ({ hookSpecificOutput: { updatedInput: { command: `timeout 30 ${e.tool_input.command}` } } })
    const body = `on('classic.PreToolUse', async ($, e, next) =>
      ({ ...(await next(e)), additionalContext: ['<seen>'] }))`
    const { call } = await gate(body, { settings: { [scope]: { hooks: on('PreToolUse', wraps) } } })
    expect(await call()).toMatchObject({ text: 'ran timeout 30 ls', context: ['&lt;seen&gt;'] })
  })

  test('a system hook that denies keeps the call from the mods', async () => {
    const settings = { system: { hooks: on('PreToolUse', says({ decision: 'deny', reason: 'policy' })) } }
    const { call } = await gate(`on('tool.call', () => ({ result: 'made up' }))`, { settings })
    expect(await call()).toMatchObject({ answer: { deny: 'policy' }, attempts: [] })
  })
})

describe('aliases', () => {
  const SHELL = { ...CALL, tool: 'run_shell_command' }

  test.each([
    ['claude', `on('tool.call', { tool: 'Bash' }, () => ({ deny: 'guarded' }))`],
    ['claude', `on('tool.call', { tool: 'run_shell_command' }, () => ({ deny: 'guarded' }))`],
    ['claude', `on('tool.call', ($, e, next) => (e.tool === 'Bash' ? { deny: 'guarded' } : next(e)))`],
    ['qwen', `on('tool.check', { tool: 'Bash' }, () => ({ decision: 'deny', reason: 'guarded' }))`],
    ['qwen', `on('tool.call', ($, e, next) => (e.tool === 'run_shell_command' ? { deny: 'guarded' } : next(e)))`],
  ])('in %s, %s guards the shell', async (profile, body) => {
    const { call } = await gate(body, { profile, toolAliases: QWEN_TOOL_ALIASES })
    expect((await call({}, SHELL)).text).toBe('guarded')
  })

  test('the host only ever hears its own names', async () => {
    const { call, execute } = await gate(`on('tool.call', ($, e, next) => next(e))`, { toolAliases: QWEN_TOOL_ALIASES })
    await call({}, SHELL)
    expect(execute.mock.calls[0][0].tool).toBe('run_shell_command')
  })
})

test("a mod's own `$.tool.call` passes the same stages, and ends", async () => {
  const execute = vi.fn(({ tool }) => ({ result: tool }))
  const body = `on('tool.call', async ($, e) => {
    const answers = await Promise.all(['rm', 'ls'].map((command) => $.tool.call({ tool: 'Bash', command })))
    return { result: answers.map(({ text, isError }) => [text, isError === true]) }
  })`
  const settings = { system: { hooks: on('PreToolUse', refusesRm) } }
  const { call } = await gate(body, {
    grants: { tools: true },
    tools: { execute },
    settings,
    toolAliases: QWEN_TOOL_ALIASES,
  })
  expect((await call()).answer.result).toEqual([
    ['no rm', true],
    ['run_shell_command', false],
  ])
  expect(execute).toHaveBeenCalledOnce()
})

test.each([
  ['claude', ['tool.call', 'tool.check']],
  ['qwen', ['tool.call']],
])('in %s, a wildcard hook that handles a call hears %j of it', async (profile, heard) => {
  const body = `const heard = []
    on('*', async ($, e, next) => {
      if (next.event === 'tool.call' || next.event === 'tool.check') heard.push(next.event)
      const answer = await next(e)
      return next.event === 'tool.call' ? { result: heard.join() } : answer
    })`
  const { call, failures } = await gate(body, { profile })
  expect([(await call()).text, failures]).toEqual([heard.join(), []])
})
