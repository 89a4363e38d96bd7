import { spawnSync } from 'node:child_process'
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { fire as fireIn, folder, open, PATIENT, says, serve, sh } from './support.js'

const fire = (event, input, hooks, options = {}) => fireIn(event, input, hooks, { dialect: 'claude', ...options })
const prints = (output) => `echo '${JSON.stringify(output)}'`
const BASH = { tool_name: 'Bash', tool_input: { command: 'ls' } }
const START = { source: 'startup' }
const FAILED = { isBlocked: false, runs: [{ status: 'failed' }] }

describe('`if`', () => {
  const fits = async (rule, tool_input, tool_name = rule.split('(')[0]) => {
    const callback = vi.fn()
    await fire('PreToolUse', { tool_name, tool_input }, [{ type: 'function', callback, if: rule }])
    return callback.mock.calls.length === 1
  }

  test.each([
    ['for r in a b; do git push; done', true],
    ['if true; then git push x; fi', true],
    ['{ git push; }', true],
    ['case a in a) git push;; esac', true],
    ['A="b c" git  push', true],
    ['timeout 5 env A=1 git push x', true],
    ['echo a | xargs git push', true],
    ['2>/dev/null "git" \\\npush x', true],
    ["# don't\ngit push\n# won't", true],
    ['$TOOL x', true],
    ['echo "a; git push x"', false],
    ['echo $HOME', false],
    ['git -C . push', false],
    ['git pushes', false],
  ])('Bash(git push *) on %j is %s', async (command, expected) => {
    expect(await fits('Bash(git push *)', { command })).toBe(expected)
  })

  test.each([
    ['/src/**', 'src/a/b.ts', true],
    ['src/**', 'other/src/b.ts', false],
    ['**/src/**', 'other/src/b.ts', true],
    ['src/*.ts', 'src/a/b.ts', false],
    ['/*.ts', 'src/b.ts', false],
    ['*.TS', 'src/b.ts', true],
    ['src', 'other/src/b.ts', true],
    ['src/**', 'src/../b.ts', false],
    ['.env', '/elsewhere/.env', true],
    ['//etc/*', '/etc/hosts', true],
    ['/etc/*', '/etc/hosts', false],
    ['~/.ssh/**', join(homedir(), '.ssh/key'), true],
    ['~/.ssh/**', '.ssh/key', false],
  ])('Edit(%s) on %s is %s', async (pattern, file_path, expected) => {
    expect(await fits(`Edit(${pattern})`, { file_path })).toBe(expected)
  })

  test('reads a pasted no-break space as a space', async () => {
    expect(await fits('Bash(git\u00a0*)', { command: 'git push' })).toBe(true)
  })

  test('knows domains, subagents and whole MCP servers', async () => {
    expect(await fits('WebFetch(domain:a.example)', { url: 'https://a.example/x' })).toBe(true)
    expect(await fits('WebFetch(domain:a.example)', { url: 'https://b.example/x' })).toBe(false)
    expect(await fits('Agent(Explore)', { subagent_type: 'Plan' })).toBe(false)
    expect(await fits('mcp__files', {}, 'mcp__files__read')).toBe(true)
  })
})

test.each([
  ['stderr is a log', 'PreToolUse', BASH, `${prints({ decision: 'block' })} >&2`, { isBlocked: false }],
  ['stderr is no answer at exit 1', 'PreToolUse', BASH, `${prints({ decision: 'block' })} >&2; exit 1`, FAILED],
  ['text may start with a brace', 'SessionStart', START, 'echo "{branch} main"', { context: '{branch} main' }],
  ['a JSON log is text', 'SessionStart', START, `echo '{"a":1}'; echo '{"a":2}'`, { context: '{"a":1}\n{"a":2}' }],
  ['broken JSON is no context', 'SessionStart', START, `echo '{"a":}'`, { ...FAILED, output: {} }],
  [
    'context keeps the agent going',
    'Stop',
    {},
    prints({ hookSpecificOutput: { additionalContext: 'test it' } }),
    { isBlocked: true, reason: 'test it' },
  ],
  [
    'the reason is for the model, and stopReason for the person',
    'PreToolUse',
    BASH,
    prints({ decision: 'block', reason: 'model', continue: false, stopReason: 'person' }),
    { reason: 'model', halt: { reason: 'person' } },
  ],
  ['the model reads a block after a failure', 'PostToolUseFailure', BASH, 'echo hint >&2; exit 2', { context: 'hint' }],
  [
    'a worktree is the last line',
    'WorktreeCreate',
    {},
    'echo Preparing; echo /w',
    { isBlocked: false, output: { hookSpecificOutput: { worktreePath: '/w' } } },
  ],
  ['no worktree comes of a failure', 'WorktreeCreate', {}, 'echo /w; exit 1', { isBlocked: true }],
  ['no worktree comes of silence', 'WorktreeCreate', {}, 'true', { isBlocked: true }],
  [
    'a change of policy cannot be blocked',
    'ConfigChange',
    { source: 'policy_settings' },
    'exit 2',
    { isBlocked: false },
  ],
])('%s', async (_, event, input, command, expected) => {
  expect((await fire(event, input, [sh(command)])).outcome).toMatchObject(expected)
})

test('with onFailure "block", a failure or a timeout blocks a call, but never a stop', async () => {
  for (const hook of [sh('exit 1'), sh('sleep 60', { timeout: 0.05 })]) {
    expect((await fire('PreToolUse', BASH, [{ ...hook, onFailure: 'block' }])).outcome.isBlocked).toBe(true)
  }
  const { outcome, codes } = await fire('Stop', {}, [sh('exit 1', { onFailure: 'block' })])
  expect([outcome.isBlocked, codes()]).toEqual([false, ['HOOK_FIELD_IGNORED', 'HOOK_FAILED']])
})

test("FileChanged is matched by the file's name", async () => {
  const hook = vi.fn()
  const { session } = await open({ hooks: { FileChanged: [{ matcher: 'Makefile', hooks: [hook] }] } })
  for (const file_path of ['/p/Makefile', '/Makefile/p']) await session.fireHook('FileChanged', { file_path })
  expect(hook.mock.calls.map(([e]) => e.file_path)).toEqual(['/p/Makefile'])
})

test('an HTTP body is JSON whatever its type', async () => {
  const { url } = await serve((response) => void response.end('{"decision":"block"}'))
  expect((await fire('PreToolUse', BASH, [{ type: 'http', url }])).outcome.isBlocked).toBe(true)
})

test('asyncRewake decides nothing, and its exit 2 arrives with the next prompt', async () => {
  const { session, outcome, codes } = await fire('Stop', {}, [sh('echo findings >&2; exit 2', { asyncRewake: true })])
  expect([outcome.isBlocked, codes()]).toEqual([false, ['HOOK_FIELD_IGNORED']])
  const prompt = () => session.fireHook('UserPromptSubmit', { prompt: 'next' })
  await expect.poll(prompt, PATIENT).toMatchObject({ transcript: { hookContext: 'findings' } })
})

describe("a plugin's command", () => {
  const option = (more) => ({ type: 'string', title: 'T', description: 'D', ...more })
  async function start(hook, store?) {
    const dir = folder({
      '.claude-plugin/plugin.json': JSON.stringify({
        name: 'lint',
        userConfig: { level: option(), mood: option({ default: 'calm' }), key: option({ sensitive: true }) },
      }),
      'hooks/hooks.json': JSON.stringify({ hooks: { SessionStart: [{ hooks: [hook] }] } }),
    })
    const opened = await open({
      plugins: [{ dir, trustHooks: true, options: { level: 'a $(b)', key: 's3cret' } }],
      store,
    })
    return { ...opened, outcome: await opened.session.fireHook('SessionStart', START) }
  }

  test('has a data folder, which lasts where the session has a store', async () => {
    const store = folder()
    for (const kept of [store, undefined]) {
      const { session, outcome } = await start(sh('ls', { args: ['-d', '${CLAUDE_PLUGIN_DATA}'] }), kept)
      await session.close()
      expect([outcome.context.startsWith(store), existsSync(outcome.context)]).toEqual([!!kept, !!kept])
    }
  })

  test.each([
    [sh('echo "$CLAUDE_PLUGIN_OPTION_LEVEL,$CLAUDE_PLUGIN_OPTION_MOOD"'), { context: 'a $(b),' }],
    [sh('echo', { args: ['${user_config.level}'] }), { context: 'a $(b)' }],
    [sh('echo', { args: ['${user_config.mood}'] }), FAILED],
    [sh('echo ${user_config.level}'), FAILED],
    [sh('echo $CLAUDE_PLUGIN_OPTION_KEY; exit 1'), { runs: [{ message: 'it ended with 1. [hidden]' }] }],
  ])('%j gets only the options that are set, and never as shell code', async (hook, expected) => {
    expect((await start(hook)).outcome).toMatchObject(expected)
  })
})

test('exports go to the CLAUDE_ENV_FILE of the host, or their loss is reported', async () => {
  const hooks = [sh('echo "export A=1" >> "$CLAUDE_ENV_FILE"')]
  expect((await fire('SessionStart', START, hooks)).codes()).toEqual(['HOOK_OUTPUT_INVALID'])
  const file = join(folder(), 'env.sh')
  const { codes } = await fire('SessionStart', START, hooks, { settings: { user: { env: { CLAUDE_ENV_FILE: file } } } })
  expect([codes(), readFileSync(file, 'utf8')]).toEqual([[], 'export A=1\n'])
})

test.runIf(process.platform === 'linux')('a job that is slow to leave the group still outlives its hook', async () => {
  const job = `(sleep 0.1; exec setsid sh -c 'until [ -e go ]; do sleep 0.02; done; touch done') >/dev/null 2>&1 &`
  const { cwd, codes } = await fire('Stop', {}, [sh(job)], { limits: { hookDrainMs: 20_000 } })
  writeFileSync(join(cwd, 'go'), '')
  await vi.waitUntil(() => existsSync(join(cwd, 'done')), PATIENT)
  expect(codes()).toEqual([])
})

test('the time in which the host is busy is not held against a hook', async () => {
  const guard = sh('touch started; until [ -e go ]; do sleep 0.02; done; exit 2', { timeout: 2 })
  const { session, cwd } = await open({ hooks: { PreToolUse: [{ hooks: [guard] }] } })
  const firing = session.fireHook('PreToolUse', BASH)
  await vi.waitUntil(() => existsSync(join(cwd, 'started')), { ...PATIENT, interval: 5 })
  spawnSync('sh', ['-c', 'touch go; sleep 2.1'], { cwd })
  expect((await firing).isBlocked).toBe(true)
})

describe('a notice names', () => {
  const messages = (notices) => notices.map(({ message }) => message)

  test.each([
    ['PreToolUse', { matcher: 'bash' }, {}, 'misses "Bash"'],
    ['PreToolUse', { matcher: '^(Read|edit)$' }, {}, 'misses "Edit"'],
    ['PreToolUse', { matcher: 'Ｂａｓｈ' }, {}, 'Write "Bash"'],
    ['PreToolUse', { matcher: 'Edit Write' }, {}, 'read as one name'],
    ['PreToolUse', { matcher: 'Bash(git *)' }, {}, 'permission rule'],
    ['PreToolUse', { matcher: 'mcp__files' }, {}, 'mcp__files__.*'],
    ['SessionStart', { matcher: 'startups' }, {}, 'Did you mean "startup"?'],
    ['FileChanged', { matcher: 'src/a.ts' }, {}, 'without its folder'],
    ['Stop', { matcher: 'Bash' }, {}, 'nothing to match'],
    ['Stop', { matchers: 'x' }, {}, 'Did you mean "matcher"?'],
    ['Stop', {}, { if: 'Bash(ls)' }, 'not about a tool'],
    ['PreToolUse', {}, { if: 'Bash(ls) || Bash(cat *)' }, 'exactly one rule'],
    ['PreToolUse', {}, { if: 'bash(ls)' }, 'misses "Bash"'],
    ['Stop', {}, { timeout: '10s' }, 'timeout (code scope) is ignored'],
    ['Stop', {}, { once: true }, 'once (code scope) is ignored'],
    ['Stop', {}, { type: 'agent' }, '"agent" is not supported'],
  ])('at load, on %s, %j with %j', async (event, group, hook, cause) => {
    const { notices } = await open({ hooks: { [event]: [{ ...group, hooks: [sh('true', hook)] }] } })
    expect(messages(notices)).toEqual([expect.stringContaining(cause)])
  })

  test.each(['Bash|bash', 'Edit, Write', 'mcp__a__b', 'mcp__a__(.*)', 'Notebook.*', 'deploy', 'read'])(
    'nothing about the matcher %s',
    async (matcher) => {
      const hooks = {
        PreToolUse: [{ matcher, hooks: [sh('true', { statusMessage: 'Checking', description: 'x', if: null })] }],
      }
      expect((await open({ hooks, knownTools: ['read'] })).notices).toEqual([])
    },
  )

  test.each([
    ['CRLF', '#!/bin/sh\r\nexit 0\r\n', sh('"$CLAUDE_PROJECT_DIR"/guard.sh')],
    ['CRLF', '#!/bin/sh\r\nexit 0\r\n', sh('./guard.sh', { args: [] })],
    ['CRLF', 'exit 0\r\n', sh('bash guard.sh')],
    ['byte order mark', '\uFEFF#!/bin/sh\nexit 0\n', sh('./guard.sh')],
  ])('the %s of the script %j', async (cause, script, hook) => {
    const cwd = folder({ 'guard.sh': script })
    chmodSync(join(cwd, 'guard.sh'), 0o755)
    expect(messages((await fire('PreToolUse', BASH, [hook], { cwd })).notices)[0]).toContain(cause)
  })

  const LONG = { hookSpecificOutput: { additionalContext: 'x'.repeat(200) } }
  test.each([
    ['hookOutputBytes', 'SessionStart', sh(prints(LONG))],
    ['hookOutputBytes', 'SessionStart', sh('seq 1000')],
    ['hookOutputBytes', 'Stop', sh('seq 1000 >&2; exit 2')],
    ['hookTextChars', 'UserPromptExpansion', says(LONG)],
    ['hookTextChars', 'Stop', sh(prints(LONG), { async: true })],
    ['hookDrainMs', 'Stop', sh('sleep 60 >/dev/null 2>&1 &')],
  ])('limits.%s where it costs something on %s', async (limit, event, hook) => {
    const { notices } = await fire(event, {}, [hook], { limits: { [limit]: 100 } })
    await expect.poll(() => messages(notices), PATIENT).toEqual([expect.stringContaining(`limits.${limit} (100)`)])
  })

  test('an event that stands beside "hooks" in a hooks file, with its line', async () => {
    const dir = folder({
      '.claude-plugin/plugin.json': '{ "name": "p" }',
      'hooks/hooks.json': '{ "hooks": {},\n"Stop": [] }',
    })
    expect((await open({ plugins: [dir] })).notices).toMatchObject([{ code: 'HOOK_CONFIG_INVALID', at: { line: 2 } }])
  })

  test('an answer that is lost in other text', async () => {
    const noisy = sh(`echo Using node; ${prints({ continue: false })}`)
    for (const event of ['UserPromptSubmit', 'Stop']) {
      const { notices } = await fire(event, { prompt: 'hi' }, [noisy])
      expect(messages(notices)).toEqual([expect.stringContaining('beside its JSON')])
    }
  })
})
