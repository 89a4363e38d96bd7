import { cpSync } from 'node:fs'
import fc from 'fast-check'
import { QWEN_TOOL_ALIASES } from 'mod-run'
import { describe, expect, test, vi } from 'vitest'
import { fitsWildcard } from '../../host/classic/format/pattern.js'
import { fire, fixture, folder, LS, open, says, sh } from './support.js'

const echoes = (word) => ({ hooks: { SessionStart: [{ hooks: [sh(`echo ${word}`)] }] } })
const START = { source: 'startup' }

describe('matchers', () => {
  test.each([
    ['qwen', '', 'edit', true],
    ['qwen', ' * ', 'edit', true],
    ['qwen', 'edit', 'notebook_edit', true],
    ['qwen', '^edit$', 'notebook_edit', false],
    ['qwen', 'read_file | edit |', 'edit', true],
    ['qwen', 'read_file|', 'edit', false],
    ['qwen', 'glob|*', 'edit', true],
    ['qwen', '|', 'edit', false],
    ['qwen', 'edit|*.ts', 'edit', true],
    ['qwen', 'edit|*.ts', 'notebook_edit', false],
    ['qwen', 'x[|]y|w(ri|o)te_.*', 'write_file', true],
    ['qwen', 'WriteFile', 'write_file', true],
    ['qwen', 'Read|Bash', 'run_shell_command', true],
    ['qwen', 'Ba.*', 'run_shell_command', false],
    ['claude', 'Edit', 'NotebookEdit', false],
    ['claude', 'Write, Edit', 'Edit', true],
    ['claude', 'mcp__files__.*', 'mcp__files__read', true],
    ['claude', 'Bash', 'constructor', false],
    ['cortex', 'Bash', 'BashOutput', false],
    ['cortex', 'Write|Edit', 'Write', true],
    ['cortex', '.*', 'Write', true],
  ])('in %s, "%s" against %s is %s', async (dialect, matcher, tool_name, fits) => {
    const hook = vi.fn()
    const { session } = await open({ dialect, hooks: { PreToolUse: [{ matcher, hooks: [hook] }] } })
    await session.fireHook('PreToolUse', { tool_name, tool_input: {} })
    expect(hook).toHaveBeenCalledTimes(Number(fits))
  })

  test('an event without a target ignores the matcher', async () => {
    const { session } = await open({ hooks: { Stop: [{ matcher: 'x', hooks: [says({ decision: 'block' })] }] } })
    expect((await session.fireHook('Stop', {})).isBlocked).toBe(true)
  })

  test('a backtracking matcher is given up and reported, and the other hooks run', async () => {
    const [slow, other] = [vi.fn(), vi.fn()]
    const { session, codes } = await open({
      hooks: { PreToolUse: [{ matcher: '^(a+)+$', hooks: [slow] }, { hooks: [other] }] },
    })
    await session.fireHook('PreToolUse', { tool_name: `${'a'.repeat(60)}!`, tool_input: {} })
    expect([slow.mock.calls.length, other.mock.calls.length, codes()]).toEqual([0, 1, ['HOOK_MATCHER_TIMEOUT']])
  })

  test.each([
    ['Bash(git *)', { command: 'cd x && A=1 git push' }, true],
    ['Bash(git *)', { command: 'gitk' }, false],
    ['Bash(git:*)', { command: 'git' }, true],
    ['Edit(*.ts)', { command: 'git push' }, false],
    ['Bash(src/**/*.ts)', { file_path: 'src/a.ts' }, true],
  ])('`if: %s` on %j is %s', async (rule, tool_input, fits) => {
    const callback = vi.fn()
    await fire('PreToolUse', { tool_name: 'Bash', tool_input }, [{ type: 'function', callback, if: rule }])
    expect(callback).toHaveBeenCalledTimes(Number(fits))
  })

  test('a wildcard means what the same regular expression does', () => {
    const words = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 })
    const agrees = (pattern, text) =>
      fitsWildcard(pattern, text) === new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(text)
    fc.assert(fc.property(words('a', 'b', '*'), words('a', 'b'), agrees), { seed: 3, numRuns: 2000 })
  })

  test.each([
    ['claude', 'Bash'],
    ['qwen', 'run_shell_command'],
  ])('a %s hook reads the tool as %s', async (dialect, name) => {
    const hook = vi.fn()
    const { session } = await open({
      dialect,
      toolAliases: QWEN_TOOL_ALIASES,
      hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [hook] }] },
    })
    await session.fireHook('PreToolUse', LS)
    expect(hook.mock.calls[0][0].tool_name).toBe(name)
  })
})

describe('loading', () => {
  test('a malformed entry is reported by its path, and the rest loads', async () => {
    const hooks = {
      SesionStart: [],
      Stop: {},
      SessionStart: [
        null,
        { matcher: '(', hooks: [] },
        { hooks: [{ type: 'command' }, { type: 'function', callback: 'x' }, sh('echo ok')] },
      ],
    }
    const { session, notices } = await open({ settings: { user: { hooks } } })
    expect((await session.fireHook('SessionStart', START)).context).toBe('ok')
    expect(notices.map(({ message }) => message.split(' ')[0])).toEqual([
      'hooks.SesionStart',
      'hooks.Stop',
      'hooks.SessionStart[0]',
      'hooks.SessionStart[1]',
      'hooks.SessionStart[2].hooks[0]',
      'hooks.SessionStart[2].hooks[1]',
    ])
    expect(notices[0].message).toContain('Did you mean "SessionStart"?')
  })

  test('outputs merge by scope, and the same hook runs once', async () => {
    const settings = {
      system: echoes('system'),
      user: echoes('user'),
      workspace: echoes('workspace'),
      systemDefaults: echoes('system'),
    }
    const { session } = await open({ settings, ...echoes('code') })
    expect((await session.fireHook('SessionStart', START)).context).toBe('workspace\nuser\ncode\nsystem')
  })

  test("an untrusted workspace's hooks are reported and not run", async () => {
    const { session, codes } = await open({
      settings: { workspace: echoes('workspace'), user: echoes('user') },
      trustedWorkspace: false,
    })
    expect((await session.fireHook('SessionStart', START)).context).toBe('user')
    expect(codes()).toContain('HOOKS_NOT_TRUSTED')
  })

  test.each([{ mode: 'safe' }, { mode: 'bare' }, { settings: { user: { disableAllHooks: true } } }])(
    '%j runs no hook',
    async (options) => {
      const { session } = await open({ ...echoes('code'), ...options })
      expect((await session.fireHook('SessionStart', START)).runs).toEqual([])
    },
  )

  const REMOVE = { tool_name: 'Bash', tool_input: { command: 'rm -rf build' } }

  test("a plugin's hooks are reported and not run until the host trusts it", async () => {
    const { session, notices } = await open({ plugins: [fixture('shell-guard')] })
    expect((await session.fireHook('PreToolUse', REMOVE)).runs).toEqual([])
    expect(notices).toMatchObject([{ code: 'HOOKS_NOT_TRUSTED', plugin: 'shell-guard' }])
  })

  test.each(['plain-', "Zoë's $(x) plugins "])(
    'a trusted plugin finds its script in a folder named %s',
    async (prefix) => {
      const dir = folder({}, prefix)
      cpSync(fixture('shell-guard'), dir, { recursive: true })
      const { session } = await open({ plugins: [{ dir, trustHooks: true }] })
      expect(await session.fireHook('PreToolUse', REMOVE)).toMatchObject({
        isBlocked: true,
        reason: 'Recursive deletes are not allowed',
      })
      expect((await session.fireHook('PreToolUse', { ...REMOVE, tool_input: { command: 'ls' } })).isBlocked).toBe(false)
    },
  )

  test.each([
    ['qwen', { timeout: 0.05 }, 50],
    ['qwen', { timeout: '0.05' }, 50],
    ['qwen', { timeout: 1000 }, 1000],
    ['claude', { timeout: 0.05 }, 50],
  ])("in %s, a command's %j is %i ms", async (dialect, timeout, ms) => {
    const { outcome } = await fire('Stop', {}, [sh('sleep 60', timeout)], { dialect })
    expect(outcome.runs).toMatchObject([{ status: 'timeout', message: expect.stringContaining(` ${ms} ms`) }])
  })

  test('a timeout too long for a timer does not fire at once', async () => {
    const { outcome } = await fire('Stop', {}, [sh('sleep 0.05', { timeout: 1e12 })])
    expect(outcome.runs[0].status).toBe('ok')
  })
})

test.each([
  ['PreTooluse', LS, 'HOOK_EVENT_UNKNOWN'],
  ['constructor', {}, 'HOOK_EVENT_UNKNOWN'],
  ['PreToolUse', { tool_input: {} }, 'HOOK_INPUT_INVALID'],
  ['PreToolUse', { tool_name: 'Bash', tool_input: 'ls' }, 'HOOK_INPUT_INVALID'],
  ['Stop', null, 'HOOK_INPUT_INVALID'],
])('firing %s with %j is refused as %s', async (event, input, code) => {
  const { session } = await open()
  await expect(session.fireHook(event, input)).rejects.toMatchObject({ code })
})
