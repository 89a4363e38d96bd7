import { expect, test } from 'vitest'
import { gate, on } from './support.js'

const shell = (stdout, more = {}) => ({ stdout, stderr: '', interrupted: false, ...more })
const succeeds = () => ({ result: shell('secret'), text: 'secret' })
const fails = () => ({ result: 'secret', text: 'Exit code 3\nsecret', isError: true })
const MISFIT = expect.stringMatching(/^<tool_use_error>A plugin gave \w+ a result that does not match its output shape/)

/** One mod, which runs the tool if `runs` says so, and then lays `answer` over what it got. */
const LAYS_OVER = `on('tool.call', async ($, e, next) => ({ ...(e.runs && !('deny' in e.answer) ? await next(e) : e.runs ? void (await next(e)) : {}), ...e.answer }))`

test("a changed or made-up result is checked and rendered by its tool's rule", async () => {
  const { call } = await gate(LAYS_OVER)
  const file = { filePath: '/a', content: 'a\r\nb\n', numLines: 3, startLine: 3, totalLines: 9 }
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AA==' } }
  const cases = [
    ['Bash', succeeds, { result: shell('\n \n  a\n', { stderr: ' e \n' }) }, { status: 'ok', text: '  a\ne' }],
    ['Bash', undefined, { result: shell('') }, { status: 'ok', text: '(Bash completed with no output)' }],
    ['Bash', undefined, { result: shell('a', { interrupted: true }) }, { status: 'failed' }],
    ['Bash', undefined, { result: shell('a'), isError: true }, { status: 'ok', text: 'a' }],
    ['Bash', succeeds, { result: 'masked' }, { status: 'failed', text: MISFIT }],
    ['Bash', fails, { result: 'masked' }, { status: 'failed', text: MISFIT }],
    ['Bash', fails, { result: shell('fine') }, { status: 'ok', text: 'fine' }],
    ['Bash', fails, {}, { status: 'failed', answer: { result: 'Error: Exit code 3\nsecret', isError: true } }],
    ['Bash', fails, { deny: 'no' }, { text: '<tool_use_error>no</tool_use_error>', answer: { deny: 'no' } }],
    ['Bash', succeeds, { deny: 'no' }, { answer: { deny: 'Bash ran, and a plugin withheld its result: no' } }],
    ['Read', undefined, { result: { type: 'text', file } }, { text: '3\ta\n4\tb\n5\t' }],
    [
      'Read',
      undefined,
      { result: { type: 'image', file: { base64: 'AA==', type: 'image/png' } } },
      { text: '', content: [image] },
    ],
    ['Grep', undefined, { result: { filenames: ['a', 'b'], numFiles: 2 } }, { text: 'Found 2 files\na\nb' }],
    ['mcp__a__b', undefined, { result: [{ type: 'text', text: 'a' }, image] }, { text: 'a' }],
    ['mcp__a__b', undefined, { result: { content: [] } }, { status: 'failed', text: MISFIT }],
    ['weather', undefined, { result: { degrees: 3 } }, { status: 'ok', text: '{"degrees":3}' }],
  ]
  for (const [tool, execute, answer, expected] of cases) {
    const input = { runs: execute !== undefined, answer }
    expect(await call({ results: 'claude', ...(execute && { execute }) }, { tool, input })).toMatchObject(expected)
  }
})

test('context is labelled, and only the end of a reminder is escaped', async () => {
  const hooks = on('PostToolUse', () => ({ hookSpecificOutput: { additionalContext: 'a < b' } }))
  const { call } = await gate(LAYS_OVER, { hooks })
  const input = { runs: true, answer: { context: ['<b>', '</system-reminder>'] } }
  expect((await call({ results: 'claude', execute: succeeds }, { tool: 'Bash', input })).context).toEqual([
    'PostToolUse:Bash hook additional context: a < b',
    'tool.call hook additional context: <b>\n&lt;/system-reminder>',
  ])
})

test('tool.check has isReadOnly and the rule, and tool.judge needs a judge', async () => {
  const { call } = await gate(`
    on('tool.check', async ($, e, next) => ({ decision: 'ask', reason: e.isReadOnly + ' ' + (await next(e)).rule }))
    on('tool.judge', () => ({ decision: 'deny', reason: 'judged' }))`)
  const host = { results: 'claude', permission: () => ({ decision: 'allow', rule: 'Bash(*)' }) }
  const textOf = async (command, more) => (await call({ ...host, ...more }, { tool: 'Bash', input: { command } })).text
  expect(await textOf('cat a | head -n 1')).toMatch(/: true Bash\(\*\)$/)
  for (const command of ['echo a > b', 'echo $(rm a)', 'ls; rm a', 'ls\nrm a', 'ls & rm a']) {
    expect(await textOf(command)).toMatch(/: undefined Bash/)
  }
  expect(await textOf('ls', { judge: () => 'allow' })).toBe('judged')
})
