import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { cli } from '../cli/support.js'
import { folder, mod, modFiles, write } from '../support/folders.js'
import { counter, piped } from './support.js'

test('a call shows what would run and what the model reads, and nothing runs', async () => {
  const file = join(folder({}, 'dev-'), 'made')
  const dir = mod(
    'dry',
    `on('tool.call', { tool: 'Bash' }, ($, e, next) => next({ ...e, command: e.command + ' -v' }))`,
  )
  const { stdout, status } = await piped(dir, `!touch ${file}`)
  expect(stdout).toContain(`Bash would run with {"command":"touch ${file} -v"}\n  model reads: (`)
  expect(existsSync(file)).toBe(false)
  expect(status).toBe(0)
})

test.each([
  ['!env => A=1\\nB=2', 'model reads:\n      A=1\n      B=2'],
  ['!node -e "a => b" => ok', '{"command":"node -e \\"a => b\\""}\n  model reads: ok'],
  ['!false =>! no luck', 'model reads an error: no luck'],
  ['@Grep a b => found', 'Grep would run with {"pattern":"a b"}\n  model reads: found'],
  ['@mcp__db__ask {"q": "x => y"} => 3', '{"q":"x => y"}\n  model reads: 3'],
  ['/etc/hosts is wrong', 'model reads: /etc/hosts is wrong'],
  ['\\@file is wrong', 'model reads: @file is wrong'],
  ['\ufeffhello \r\n\r\n', '> hello\n  model reads: hello\n'],
])('%j is understood', async (line, shown) => {
  expect(await piped(mod('plain'), line)).toMatchObject({ status: 0, stdout: expect.stringContaining(shown) })
})

test.each([
  ['/cuont', 'Did you mean "/count"?'],
  ['@read a', 'Did you mean "Read"?'],
  ['@Write a', '@Write {"file_path": "", "content": ""}'],
  ['@Read {"a": 1,}', 'remove the comma'],
  ['!', 'A command follows'],
  [':hlep', 'Did you mean "help"?'],
  [':trace loud', 'takes off, on or all'],
  [':press Add', 'No Button is drawn'],
])('%j is explained, and ends nothing', async (line, shown) => {
  const { stdout, status } = await piped(mod('counter', counter()), line, 'next')
  expect(stdout).toContain(shown)
  expect(stdout).toContain('model reads: next')
  expect(status).toBe(1)
})

test('the trace, logs and failures show, with file and line', async () => {
  const dir = mod('noisy', `on('tool.call', ($) => {\n$.ui.log('seen')\nthrow new Error('oops') })`)
  const { stdout } = await cli(['dev', dir], { input: '!ls' })
  expect(stdout).toMatch(/log noisy: seen\n {2}failed noisy: hooks\/register.js:4:\d+: .*oops[^]*trace tool.call/)
  expect((await piped(dir, '!ls')).stdout).not.toContain('trace tool.call')
})

test('a pane is printed when it changes, a reload keeps its state and a restart does not', async () => {
  const { stdout } = await piped(
    mod('counter', counter()),
    '/count',
    ':press Add',
    'hi',
    ':reload',
    ':press a',
    ':restart',
    '/count',
  )
  expect(stdout.match(/Count \d/g)).toEqual(['Count 0', 'Count 1', 'Count 2', 'Count 0'])
})

test('a command that waits for its pane lets the next line close it', async () => {
  const dir = mod(
    'dialog',
    `on('session.start', async ($, e, next) => (await $.command.register({ name: 'pick', description: 'Pick' }), next(e)))
    on('command.run', async ($) => ({ text: 'got ' + (await $.ui.open({ id: 'p', wait: true })).value }))
    on('ui.render', { component: 'Pane' }, ($, e) =>
      $.ui.resolve(e).Button({ key: 'ok', label: 'OK', onPress: () => $.ui.close({ id: 'p', value: 7 }) }))`,
  )
  expect((await piped(dir, '/pick', ':press OK', 'more')).stdout).toContain('person sees: got 7')
})

test('the next lines answer for the person, the model and a tool that a mod calls', async () => {
  const dir = mod(
    'curious',
    `on('prompt.submit', async ($, e, next) => {
      const colour = await $.ui.ask('Which?', ['Red', 'Blue'])
      const { text } = await $.model.complete({ model: 'haiku', prompt: 'Sum up' })
      const { result } = await $.tool.call({ tool: 'Bash', command: 'date' })
      return next({ ...e, text: [colour, text, result.stdout].join() })
    })`,
  )
  const { stdout } = await piped([dir, '--allow-model', '--allow-tools=Bash'], 'go', '2', 'Short', 'Monday')
  expect(stdout).toContain('model reads: Blue,Short,Monday')
  expect((await piped(dir, 'go', '2')).stdout).toContain('--allow-model')
})

test('a question of permission offers no free answer', async () => {
  const dir = mod('careful', `on('tool.check', () => ({ decision: 'ask' }))`)
  expect((await piped(dir, '!ls', '1')).stdout).toMatch(/Type a number\. An empty[^]*Bash would run/)
})

test("a mod's tool, its part of the system prompt and its prompts show", async () => {
  const dir = mod(
    'helper',
    `on('session.start', async ($, e, next) => {
      await $.tool.register({ name: 'echo', description: 'Echoes', inputSchema: { type: 'object', properties: { word: { type: 'string' } } } })
      return next(e)
    })
    on('tool.call', { tool: 'mcp__helper__echo' }, ($, e) => ({ result: e.word + e.word }))
    on('prompt.section', { name: 'tone' }, () => ({ text: 'Be brief.' }))
    on('turn.complete', async ($, e, next) => (await $.prompt.submit({ text: 'Again' }), next(e)))`,
  )
  const { stdout } = await piped([dir, '--allow-prompt'], 'hi', '@mcp__helper__echo ho', ':say Done', ':system')
  expect(stdout).toMatch(/gains: Be brief\.[^]*reads: hoho[^]*sees: Done[^]*Again[^]*tool: mcp__helper__echo: Echoes/)
})

test('options are those of the harness, and a fault of the command line ends the command', async () => {
  const hello = (...flags) => piped(['fixtures/hello-mod', ...flags], '/hello you')
  expect((await hello('--option', 'hello-mod.greeting=Ahoy')).stdout).toContain('person sees: Ahoy you!')
  expect(await hello('--option', 'other.greeting=Ahoy')).toMatchObject({ status: 2, stdout: '' })
  expect(await hello('absent')).toMatchObject({ status: 3, stderr: expect.stringContaining('absent: no such plugin') })
  expect(await piped(mod('broken', 'const = 1'))).toMatchObject({
    status: 3,
    stdout: expect.stringContaining('register.js:2:'),
  })
})

test('a plugin folder named dev still runs with an event file', async () => {
  const cwd = folder({ 'event.json': { event: 'tool.call', input: { tool: 'Bash', command: 'ls' } } })
  write(join(cwd, 'dev'), modFiles('dev', `on('tool.call', () => ({ deny: 'no' }))`))
  expect((await cli(['dev', 'event.json'], { cwd })).lines).toMatchObject([{ result: { deny: 'no' } }])
  expect((await cli(['dev', 'dev'], { cwd, input: '!ls' })).stdout).toContain('Bash would not run')
})

test('with no folder named, the current one must be a plugin', async () => {
  expect((await cli(['dev'], { cwd: mod('here') })).stdout).toBe('loaded here\n')
  expect(await cli(['dev'], { cwd: folder() })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no plugin'),
  })
})

test('the profile qwen has its commands, prompts and calls', async () => {
  const { stdout, status } = await piped(
    ['fixtures/hello-mod', '--profile', 'qwen'],
    '/hello',
    'hi',
    '!ls => a',
    ':say ok',
  )
  expect(stdout).toMatch(/person sees: Hello[^]*model reads: hi[^]*model reads: a\n[^]*person sees: ok/)
  expect(stdout).not.toMatch(/notice|error/)
  expect(status).toBe(0)
})

test('a pane that no command opens can be opened by its id', async () => {
  expect((await piped(mod('counter', counter()), ':open c', ':press Add')).stdout).toMatch(/╭─ c ─[^]*Count 1/)
})
