import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { field } from '../plugins/support.js'
import { folder, HOOKS, mod } from '../support/folders.js'
import { isRunning } from '../support/processes.js'
import { bash, cli, slash, spawnCli } from './support.js'

const run = (dir, input, ...flags) => cli([dir, '-', ...flags], { input })
const shown = (dir, input, ...flags) => cli([dir, '-', ...flags], { input, terminal: true })

describe('in a pipe', () => {
  test('stdout has one line for each event, and the rest goes to stderr', async () => {
    const { status, lines, stderr } = await cli(['fixtures/hello-mod', 'fixtures/events/tour.jsonl'])
    expect(lines).toEqual([
      { event: 'command.run', result: { text: 'Hello world! Call 1.' }, reached: [], logs: [], failures: [] },
      {
        event: 'tool.call',
        result: { result: 'a.txt' },
        text: 'a.txt',
        reached: [{ tool: 'Bash', command: 'ls', tool_use_id: expect.any(String) }],
        logs: [],
        failures: [],
      },
      { event: 'PreToolUse', result: {}, reached: [], logs: [], failures: [] },
    ])
    expect([status, stderr]).toEqual([0, 'debug hello-mod: Greetings in this session: 1\n'])
  })

  test('a failed dispatch has an error, the later events run, and the status is 1', async () => {
    const { status, lines } = await run('fixtures/hello-mod', [slash('helo'), slash('hello', 'you')])
    expect(lines).toMatchObject([
      { error: { message: expect.stringContaining('"hello"') } },
      { result: { text: 'Hello you! Call 1.' } },
    ])
    expect([status, 'result' in lines[0]]).toEqual([1, false])
  })

  test('each run of the tool is listed, a deny is an answer, and console.log is a debug log', async () => {
    const dir = mod(
      'p',
      `on('tool.call', async ($, e, next) => {
      if (e.command === 'rm') return { deny: 'No' }
      console.log('twice', 2); $.ui.log('shown')
      await next(e)
      return next({ ...e, command: 'pwd' })
    })`,
    )
    const { status, lines } = await run(dir, [bash('ls'), bash('rm'), { event: 'tool.check', input: { tool: 'Bash' } }])
    expect(lines).toMatchObject([
      {
        result: { result: null },
        reached: [{ command: 'ls' }, { command: 'pwd' }],
        logs: [
          { plugin: 'p', text: 'twice 2', to: 'debug' },
          { text: 'shown', to: 'transcript' },
        ],
      },
      { result: { deny: 'No' }, reached: [], logs: [] },
      { result: { decision: 'allow' }, reached: [{ tool: 'Bash' }] },
    ])
    expect(status).toBe(0)
  })

  test('a tool call passes the gate, where an ask is a deny', async () => {
    const { lines } = await run(mod('p', `on('tool.check', () => ({ decision: 'ask' }))`), bash('ls'))
    expect(lines).toMatchObject([{ result: { deny: expect.any(String) }, reached: [] }])
  })

  test('a failed hook is listed; --strict makes it status 1, and --fail-closed a refusal', async () => {
    const dir = mod('p', `on('tool.call', () => { throw new Error('oops') })`)
    const [plain, strict, closed] = await Promise.all(
      [[], ['--strict'], ['--fail-closed', 'p']].map((flags) => run(dir, bash('ls'), ...flags)),
    )
    expect(plain.lines).toMatchObject([
      { reached: [{}], failures: [{ plugin: 'p', kind: 'throw', message: expect.stringContaining('oops') }] },
    ])
    expect(closed.lines).toMatchObject([{ result: { deny: expect.any(String) }, reached: [] }])
    expect([plain.status, strict.status, closed.status]).toEqual([0, 1, 0])
  })

  test('a plugin that does not load gives status 3, with the file and the line', async () => {
    const outcome = await run(mod('p', 'const = 1'), bash('ls'))
    expect(outcome).toMatchObject({ status: 3, stdout: '', stderr: expect.stringContaining('p: hooks/register.js:2') })
  })

  test('a BigInt is written as its digits, and a cycle is an error of that event alone', async () => {
    const dir = mod(
      'p',
      `on('turn.start', ($, e) => {
      const more = { big: 10n ** 20n, nan: NaN }
      if (e.text === 'cycle') more.self = more
      return { turnId: 't', more }
    })`,
    )
    const { lines } = await run(
      dir,
      ['cycle', 'plain'].map((text) => ({ event: 'turn.start', input: { text } })),
    )
    expect(lines).toMatchObject([
      { error: { code: 'NOT_JSON' } },
      { result: { more: { big: '100000000000000000000', nan: null } } },
    ])
  })

  test('a streaming event lists its chunks', async () => {
    const dir = mod(
      'p',
      `on('turn.step', async function* ($, e, next) {
      for await (const chunk of next(e)) yield { ...chunk, text: chunk.text.toUpperCase() }
    })`,
    )
    const { lines } = await run(dir, {
      event: 'turn.step',
      input: { model: 'm' },
      chunks: [{ kind: 'text', index: 0, text: 'hi' }],
    })
    expect(lines).toMatchObject([{ chunks: [{ text: 'HI' }], result: { toolUses: [] }, reached: [{ model: 'm' }] }])
  })

  test('calls on the interface and the session are answered from memory, and reported', async () => {
    const dir = mod(
      'p',
      `on('command.run', async ($) => {
      $.ui.toast('Hi')
      await $.ui.open({ id: 'side' })
      return { text: JSON.stringify([(await $.ui.panes())[0].id, await $.session.turns()]) }
    })`,
    )
    const { lines } = await run(dir, [{ event: 'prompt.submit', input: { text: 'Go' } }, slash('any')])
    expect(lines[1]).toMatchObject({
      result: { text: '["side",1]' },
      calls: [{ plugin: 'p', call: 'ui.toast', input: { text: 'Hi' } }, { call: 'ui.open' }],
    })
  })

  test('a file is read only with the grant, and the refusal names the flag', async () => {
    const cwd = folder({ 'notes.txt': 'Milk' })
    const dir = mod(
      'p',
      `on('command.run', async ($) => ({ text: await $.fs.read('notes.txt').catch((error) => error.message) }))`,
    )
    const read = async (...flags) =>
      (await cli([dir, '-', ...flags], { input: slash('any'), cwd })).lines[0].result.text
    expect(await Promise.all([read(), read('--allow-read=.')])).toEqual([
      expect.stringContaining('--allow-read'),
      'Milk',
    ])
  })

  test("classic hooks of settings run with no plugin, and a plugin's only with --trust-hooks", async () => {
    const hooks = { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: 'echo No >&2; exit 2' }] }] }
    const input = { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command: 'ls' } }
    const [dir, settings] = [mod('p', '', {}, { [HOOKS]: { hooks } }), join(folder({ 's.json': { hooks } }), 's.json')]
    const [alone, trusted, untrusted] = await Promise.all([
      cli(['-', '--settings', settings], { input }),
      run(dir, input, '--trust-hooks'),
      run(dir, input),
    ])
    for (const { lines } of [alone, trusted]) expect(lines[0].result.hookSpecificOutput.permissionDecision).toBe('deny')
    expect([untrusted.lines[0].result, untrusted.stderr]).toEqual([{}, expect.stringContaining('--trust-hooks')])
  })
})

describe('on a terminal', () => {
  test("the README's first example is readable", async () => {
    const { stdout } = await cli(['fixtures/hello-mod', 'fixtures/events/hello.json'], { terminal: true })
    expect(stdout).toBe('command.run /hello\n  text Hello Qwen! Call 1.\n')
  })

  test('a drawing for another surface is an outline', async () => {
    const dir = mod(
      'p',
      `on('ui.render', ($, e) => {
      const { Box, Text } = $.ui.resolve(e)
      return Box({ gap: 1, children: [Text({ bold: true, children: ['Used ', 5] })] })
    })`,
    )
    const { stdout } = await shown(dir, { event: 'ui.render', input: { surface: 'desktop', component: 'AbovePrompt' } })
    expect(stdout).toBe('ui.render AbovePrompt\n  Box gap=1\n    Text bold=true weight="semibold" "Used 5"\n')
  })

  test('a trace is a tree, and with --json it is data', async () => {
    const plugins = [
      mod('other', `on('tool.call', { tool: 'Read' }, ($, e, next) => next(e))`),
      mod('p', `on('tool.call', ($, e, next) => next({ ...e, command: 'pwd' }))`),
    ]
    const trace = (...flags) => cli([...plugins, '-', '--trace', ...flags], { input: bash('ls'), terminal: true })
    const [tree, data] = await Promise.all([trace(), trace('--json')])
    expect(tree.stdout).toMatch(
      /├─ other unmatched \(.*tool.*\n.*├─ p ran.*\n.*└─ command: .ls. → .pwd.\n.*└─ core ran/,
    )
    expect(data.lines[0].trace).toMatchObject([
      { event: 'tool.call', links: [{ outcome: 'unmatched' }, { outcome: 'ran' }] },
    ])
  })
})

test('no control character and no sensitive option of a mod reaches either stream', async () => {
  const userConfig = { token: field('string', { sensitive: true, default: 'hunter"2' }) }
  const say = `const text = '\\u001b[2J\\u009b\\r' + options.token;`
  const dir = mod(
    'p',
    `${say}
    on('session.start', ($, e, next) => { $.ui.log(text); return next(e) })
    on('tool.call', async ($, e, next) => { $.ui.toast(text); await next({ ...e, [text]: text }); throw new Error(text) })
    on('command.run', () => ({ text }))`,
    { userConfig },
  )
  const events = [bash('ls'), slash('any')]
  const outcomes = await Promise.all([
    run(dir, events, '--trace'),
    shown(dir, events, '--trace'),
    run(mod('p', `${say} throw new Error(text)`, { userConfig }), events),
  ])
  for (const { stdout, stderr } of outcomes) {
    expect(stderr).toContain('\\u001b[2J\\u009b\\u000d[hidden]')
    expect(stdout + stderr).not.toMatch(/hunter|[^\P{Cc}\n]/u)
  }
  expect(outcomes[0].lines[1].result.text).toBe('\u001b[2J\u009b\r[hidden]')
})

describe('the programs that hooks started end with the command', () => {
  async function stopWith(script) {
    const hooks = { Stop: [{ hooks: [{ type: 'command', command: `echo $$ > pid; ${script}; exec sleep 60` }] }] }
    const cwd = folder({ 's.json': { hooks } })
    const outcome = await spawnCli(['-', '--settings', 's.json'], { input: { hook_event_name: 'Stop' }, cwd })
    return { ...outcome, pid: Number(readFileSync(join(cwd, 'pid'), 'utf8')) }
  }

  test.each([
    ['INT', 130],
    ['TERM', 143],
    ['HUP', 129],
  ])('on SIG%s', async (signal, expected) => {
    const { status, pid } = await stopWith(`kill -${signal} $PPID`)
    expect(status).toBe(expected)
    expect(() => process.kill(pid, 0)).toThrow('ESRCH')
  })

  test.each([
    ['SIGQUIT', 'kill -QUIT $PPID'],
    ['SIGHUP', `trap 'kill -HUP $PPID' TERM; kill -INT $PPID; sleep 60`],
  ])('on a %s that leaves no time to tidy up', async (expected, script) => {
    const { signal, pid } = await stopWith(script)
    expect(signal).toBe(expected)
    await expect.poll(() => isRunning(pid), { timeout: 20_000 }).toBe(false)
  })
})
