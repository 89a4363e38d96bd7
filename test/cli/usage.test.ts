import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { readEventFile } from '../../host/cli/run/event-file.js'
import { takeGrantFlags } from '../../host/cli/base/grant-flags.js'
import { safeText } from '../../runtime/base/text.js'
import { field } from '../plugins/support.js'
import { folder, mod } from '../support/folders.js'
import { bash, cli, PROJECT } from './support.js'

const HELLO = ['fixtures/hello-mod', 'fixtures/events/hello.json']

test('--version is that of the package, and --help names the commands and the grants', async () => {
  const [version, help] = await Promise.all([cli(['--version']), cli(['--help'])])
  expect(version.stdout.trim()).toBe(JSON.parse(readFileSync(`${PROJECT}package.json`, 'utf8')).version)
  expect(help).toMatchObject({ status: 0, stdout: expect.stringMatching(/mod-run check.*--allow-read\[=PATHS\]/s) })
})

test.each([
  ['check', '--profile', '--store'],
  ['test', '--junit', '--profile'],
  ['serve', '--plugins-root', '--junit'],
])('%s --help lists its own flags only', async (command, own, foreign) => {
  const { status, stdout } = await cli([command, '--help'])
  expect([status, stdout.includes(own), stdout.includes(foreign)]).toEqual([0, true, false])
})

test('--fail-closed takes a folder in any spelling', async () => {
  expect((await cli([...HELLO, '--fail-closed', `./${HELLO[0]}/`])).status).toBe(0)
})

test.each([
  [[], 'Usage:'],
  [['chek', HELLO[0]], 'Did you mean "check"?'],
  [['help'], 'Did you mean "--help"?'],
  [[...HELLO, '--allow-run', 'git'], '--allow-run=git'],
  [[...HELLO, '--allow-read', 'docs'], '--allow-read=docs'],
  [[...HELLO, '--store', ''], '--store takes a folder'],
  [[...HELLO, '--store', 'package.json'], '--store takes a folder'],
  [[HELLO[0]], 'Name an event file'],
  [[HELLO[0]], 'See mod-run --help.'],
  [['serve'], 'See mod-run serve --help.'],
  [['check'], 'This folder holds no plugin'],
  [[...HELLO, '--jsno'], 'Did you mean "--json"?'],
  [[...HELLO, '--profile', 'gemini'], 'claude or qwen'],
  [[...HELLO, '--option', 'helo-mod.greeting=x'], 'Did you mean "hello-mod"?'],
  [[...HELLO, '--fail-closed', 'guard'], 'no plugin "guard"'],
  [[...HELLO, '--settings', 'absent.json'], 'absent.json: Cannot read'],
  [[HELLO[0], '-'], 'standard input: There is no event'],
])('%j exits with 2 and says why', async (args, reason) => {
  expect(await cli(args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(reason) })
})

test.each([
  ['{\n// one\n// two\n"a": 1 /* three */ "b": 2 }', 's.json:4:20: Not valid JSON: comma expected'],
  ['\uFEFF\r\n// one\r\n/* two */ []', 's.json:3:11: Settings are an object'],
])('a fault after the comments of %j is shown at its own line and column', async (text, reason) => {
  const settings = join(folder({ 's.json': text }), 's.json')
  const { stderr } = await cli(['check', mod('plain', ''), '--settings', settings])
  expect(stderr).toContain(reason)
})

test('--option is read as the type that the manifest declares, and wins over a settings file with comments', async () => {
  const userConfig = {
    n: field('number'),
    b: field('boolean'),
    s: field('string'),
    l: field('string', { multiple: true }),
    kept: field('string'),
  }
  const dir = mod('my.mod', `on('tool.call', () => ({ result: options }))`, { userConfig })
  const settings = join(
    folder({
      's.json':
        '// Mine\r\n{ "theme": 1, "pluginConfigs": { "my.mod": { "options": { "n": 1, "kept": "http://x" } } } }',
    }),
    's.json',
  )
  const options = ['n=2.5', 'b=false', 's=a.b=3', 'l=a,b', 'l=["c,d"]'].flatMap((option) => [
    '--option',
    `my.mod.${option}`,
  ])
  const { lines } = await cli([dir, '-', '--settings', settings, ...options], { input: bash('ls') })
  expect(lines[0].result).toEqual({ result: { n: 2.5, b: false, s: 'a.b=3', l: ['a', 'b', 'c,d'], kept: 'http://x' } })
  expect(await cli([dir, '-', '--option', 'my.mod.n=2,5'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('takes a number'),
  })
})

describe('a grant flag', () => {
  test('takes a list after "=" and never the next argument', () => {
    const args = ['--allow-read=a,b', 'dir', '--allow-net', '-', '--allow-read=c', '--', '--allow-all']
    expect(takeGrantFlags(args)).toEqual({
      grants: { read: ['a', 'b', 'c'], net: true },
      rest: ['dir', '-', '--', '--allow-all'],
    })
  })

  test.each([
    ['--allow-read=', 'empty entry'],
    ['--allow-model=x', 'takes no list'],
    ['--allow-raed', '--allow-read'],
  ])('cannot be %s', (flag, reason) => {
    expect(() => takeGrantFlags([flag])).toThrow(reason)
  })
})

describe('an event file', () => {
  const read = (text) => readEventFile(join(folder({ 'e.json': text }), 'e.json'))
  const [one, two] = [JSON.stringify(bash('one')), JSON.stringify(bash('two'))]

  test.each([
    `[${one},${two}]`,
    `[\n${one},\n${two}\n]\n`,
    `${one}\n${two}`,
    `\ufeff\r\n${one}\r\n \r\n${two}\r\n\r\n`,
  ])('gives the same events when it is written as %j', async (text) => {
    expect((await read(text)).map(({ input }) => input.command)).toEqual(['one', 'two'])
  })

  test.each([
    [`${one}\n\n{"event": }`, 3, 'An event is { "event"'],
    [`[\n${one}\n${two}]`, 3, 'comma expected'],
    [`[${one},\n]`, 2, 'remove the comma'],
    [`// Mine\n${one}`, 1, 'takes no comments'],
    ['{\n“event”: 1 }', 2, 'straight double quotes'],
    [`[${one},\n7]`, 2, 'not an event'],
    ['{\n"event": "tool.cal" }', 2, 'Did you mean "tool.call"?'],
    ['{\n"event": "tol.call" }', 2, 'Did you mean "tool.call"?'],
    ['{\n"hook_event_name": "PreTooluse" }', 2, 'Did you mean "PreToolUse"?'],
    ['{\n"hook_event_name": { "toString": null } }', 2, '"hook_event_name" must name the event'],
    ['{\n"hook_event_name": ["Stop"] }', 2, '"hook_event_name" must name the event'],
    ['{"event": "tool.call",\n"inputs": {} }', 2, 'Did you mean "input"?'],
    ['{"event": "command.run", "input": {\n"command": 5 } }', 2, 'command: expected string'],
    ['{"event": "tool.call", "input": { "tool": "A" },\n"core": "a.txt" }', 2, '"core" does not fit tool.call'],
    ['{"event": "turn.start",\n"chunks": [] }', 2, 'only for an event that streams'],
  ])('%j is refused at line %i', async (text, line, reason) => {
    await expect(read(text)).rejects.toMatchObject({
      code: 'EVENT_FILE_INVALID',
      at: { line },
      message: expect.stringContaining(reason),
    })
  })
})

test('safe text keeps letters, tabs and line feeds, and nothing else that a terminal obeys', () => {
  expect(safeText('é\t👩‍💻\r\n\r\u001b[2J\u009b\u202e')).toBe('é\t👩‍💻\n\\u000d\\u001b[2J\\u009b\\u202e')
})
