import { spawn } from 'node:child_process'
import { readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, onTestFinished, test } from 'vitest'
import { cli, PROJECT } from '../cli/support.js'
import { folder, IMPORTS, mod, report, untimed, write } from './support.js'

const CRASHES = `on('tool.call', () => { throw new Error('boom') })`
const CALLS_A_TOOL = `test('calls', async ($, on) => { on('tool.call', () => ({ result: 1 })); await $.tool.call({ tool: 'A' }) })`
const passing = (title) => `test(${JSON.stringify(title)}, () => {})\n`

test.each([false, true])('the output has the layout of claude plugin test (terminal: %s)', async (terminal) => {
  const root = mod({
    'tests/a.test.ts': `describe('group', () => test('passes', () => console.log('seen', { a: 1 })))
test('fails', () => {
  expect({ a: [], b: 2 }).toEqual({ a: [], b: 3 })
})`,
    'tests/b.test.tsx': '',
  })
  const { status, stdout, stderr } = await cli(['test'], { cwd: root, terminal })
  expect([status, stderr]).toEqual([1, '[test] seen { a: 1 }\n'])
  expect(untimed(stdout).replace(/ +$/gm, '')).toBe(`Testing the mod in ${root}

tests/a.test.ts:
(pass) group > passes [time]
(fail) fails [time]
  AssertionError: expect(received).toEqual()

  Expected: { a: [], b: 3 }
  Received: { a: [], b: 2 }

  - Expected
  + Received

    {
      a: []
  -   b: 3
  +   b: 2
    }
      at tests/a.test.ts:4:34

tests/b.test.tsx:
(fail) the file did not load
  it declares no test(): nothing ran

 1 pass
 2 fail
Ran 3 tests across 2 files. [time]
`)
})

test('a hook that crashed is shown under a passing test, which --strict fails', async () => {
  const root = mod({ 'a.test.ts': CALLS_A_TOOL }, CRASHES)
  const { status, stdout } = await cli(['test', root])
  expect(status).toBe(0)
  expect(untimed(stdout)).toMatch(
    /^\(pass\) calls.*\n {2}the engine reported:\n {4}sample's tool.call hook was skipped: sample: boom \(hooks\/register.ts:2:/m,
  )
  expect(stdout).toContain('Ran 1 test across 1 file.')
  expect(await report(root, '--strict')).toMatchObject({
    status: 1,
    failed: 1,
    tests: [{ error: { at: { line: 2 } } }],
  })
})

test('a log that meets no stub is no crash, and is explained only under a failure', async () => {
  const root = mod(
    { 'a.test.ts': `${CALLS_A_TOOL}\ntest('bare', ($) => $.tool.call({ tool: 'A' }))` },
    `on('tool.call', ($, e, next) => { $.ui.log('x'); return next(e) })`,
  )
  const { stdout } = await cli(['test', root, '--strict'])
  expect(stdout).toMatch(/^\(pass\) calls.*\n\(fail\) bare/m)
  expect(stdout).toContain('nothing beneath the plugins answers tool.call')
  expect(stdout).toContain('[sample] $.ui.log dropped')
})

test('files are reported in path order, without links, dot-folders, node_modules and .js', async () => {
  const slow = `test('slow', () => new Promise((resolve) => setTimeout(resolve, 1000)))`
  const others = ['b/a.test.ts', 'c.test.tsx', '.git/a.test.ts', 'node_modules/a.test.ts', 'd.test.js']
  const root = mod({ 'a.test.ts': slow, ...Object.fromEntries(others.map((path) => [path, passing(path)])) })
  symlinkSync('a.test.ts', join(root, 'link.test.ts'))
  expect((await report(root)).tests.map(({ file }) => file)).toEqual(['a.test.ts', 'b/a.test.ts', 'c.test.tsx'])
})

test('one file can be named, and -t picks titles by text or by expression', async () => {
  const root = mod({ 'x/a.test.ts': passing('$.fs.read(') + passing('one'), 'b.test.ts': passing('two') })
  const titles = async (...args: [string, ...string[]]) => Object.keys((await report(...args)).byTitle)
  expect(await titles(join(root, 'x/a.test.ts'))).toEqual(['$.fs.read(', 'one'])
  expect(await titles(root, '-t', '^(one|two)$')).toEqual(['two', 'one'])
  expect(await titles(root, '-t', '$.fs')).toEqual(['$.fs.read('])
  expect(await titles(root, '--title', 'read(')).toEqual(['$.fs.read('])
})

test.each<[string, () => string[]]>([
  ['no such plugin folder', () => [join(folder(), 'absent')]],
  ['no such test file', () => [join(mod({}), 'absent.test.ts')]],
  ['in no plugin folder', () => [join(folder({ 'a.test.ts': '' }), 'a.test.ts')]],
  ['no hooks module to load', () => [folder({ 'a.test.ts': passing('a') })]],
  ['no *.test.ts or *.test.tsx under', () => [mod({})]],
  ['unknown option --wacth. Did you mean', () => ['--wacth']],
  ['not several', () => ['a', 'b']],
  ['no test\'s title matches "b"', () => [mod({ 'a.test.ts': passing('a') }), '-t', 'b']],
])('"%s" is one line on stderr, and status 1', async (message, args) => {
  const { status, stdout, stderr } = await cli(['test', ...args()])
  expect([status, stdout]).toEqual([1, ''])
  expect(stderr).toMatch(/^mod-run test: .*\n$/)
  expect(stderr).toContain(message)
})

test('a file saved with a BOM and CRLF fails on the same line', async () => {
  const root = mod({})
  writeFileSync(
    join(root, 'ä b.test.ts'),
    `\ufeff${IMPORTS}\ntest('a', () => expect(1).toBe(2))\n`.replaceAll('\n', '\r\n'),
  )
  expect((await report(root)).tests).toMatchObject([
    { error: { name: 'AssertionError', at: { file: 'ä b.test.ts', line: 3 } } },
  ])
})

test('text from a mod reaches neither the terminal nor the JUnit report as anything but text', async () => {
  const text = String.raw`'\x1b[2J\x00\x9b\ud800\uffff\r</failure>&"\n(pass) forged'`
  const root = mod(
    { 'a.test.ts': `test(${text}, () => { console.log(${text}); throw new Error(${text}) })\n${CALLS_A_TOOL}` },
    CRASHES,
  )
  const path = join(root, 'reports/junit.xml')
  const { stdout, stderr } = await cli(['test', root, '--junit', path])
  const xml = readFileSync(path, 'utf8')
  for (const output of [stdout, stderr, xml]) expect(output).not.toMatch(/[^\P{Cc}\n]/u)
  expect((stdout + stderr).match(/^\(\w+\)/gm)).toEqual(['(fail)', '(pass)'])
  expect(xml).not.toMatch(/\uffff|&(?!#\d+;)/)
  expect(xml).toContain('<testsuite name="a.test.ts" tests="2" failures="1"')
  expect(xml.match(/(?<=<)[^\s>]+/g)!.join(' ')).toBe(
    '?xml testsuites testsuite testcase failure /failure system-out /system-out /testcase ' +
      'testcase system-err /system-err /testcase /testsuite /testsuites',
  )
})

test('a JUnit report that cannot be written fails the run', async () => {
  const root = mod({ 'a.test.ts': passing('a') })
  expect(await cli(['test', root, '--junit', root])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('cannot write the JUnit report'),
  })
})

test('--watch runs again when a hook is replaced or a test is added', async () => {
  const root = mod({ 'a.test.ts': CALLS_A_TOOL })
  const child = spawn(process.execPath, [`${PROJECT}dist/cli.cjs`, 'test', root, '--watch', '--json', '--strict'])
  onTestFinished(() => void child.kill())
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]()
  const runWith = async (counts) => {
    for (;;) {
      const { passed, failed } = JSON.parse((await lines.next()).value)
      if (passed === counts.passed && failed === counts.failed) return true
    }
  }
  expect(await runWith({ passed: 1, failed: 0 })).toBe(true)
  for (const [hooks, failed] of [
    [CRASHES, 1],
    ['', 0],
  ] as const) {
    write(root, { 'hooks/draft': `export function register(on) { ${hooks} }` })
    renameSync(join(root, 'hooks/draft'), join(root, 'hooks/register.ts'))
    expect(await runWith({ passed: 1 - failed, failed })).toBe(true)
  }
  write(root, { 'new/b.test.ts': passing('b') })
  expect(await runWith({ passed: 2, failed: 0 })).toBe(true)
})
