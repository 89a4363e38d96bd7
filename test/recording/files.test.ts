import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { bash as bashEvent, cli, PROJECT } from '../cli/support.js'
import { until } from '../engine/support.js'
import { folder, mod } from '../support/folders.js'
import { bash, onBash, recordingHost, replay, SAME } from './support.js'

const record = recordingHost()
const CUT_SHORT = expect.stringContaining('ends before its session did')
const DEEP = '['.repeat(20_000) + ']'.repeat(20_000)

/** Line 4 is a call, 5 and 6 are the tool's question and answer, and 7 is the result. */
async function sample() {
  const plugins = [mod('guard', onBash(`return e.command === 'rm' ? { deny: 'nö' } : next(e)`))]
  const file = await record({ plugins }, async (session) => {
    for (const command of ['ls é', 'rm']) await bash(session, command)
  })
  return readFileSync(file, 'utf8')
}

function saved(content) {
  const file = join(folder(), 'séance (copy 2).jsonl')
  writeFileSync(file, content)
  return file
}

const onLine = (number, edit) => (text) =>
  text
    .split('\n')
    .map((line, at) => (at + 1 === number ? edit(line) : line))
    .join('\n')

test('a byte order mark, CRLF, blank lines and a missing last line end change nothing', async () => {
  const text = `\uFEFF\r\n${(await sample()).replaceAll('\n', '\r\n \t\r\n').trimEnd()}`

  expect(await replay(saved(text))).toMatchObject({ ...SAME, totals: { toolCalls: 2 } })
})

test('a recording that is cut anywhere, even within a character, replays as far as it goes', async () => {
  const bytes = Buffer.from(await sample())
  const ends = [
    bytes.indexOf('\n') + 1,
    bytes.indexOf('ls é') + 4,
    bytes.indexOf('ran ls'),
    bytes.indexOf('nö'),
    bytes.length - 3,
  ]
  const replays = []
  for (const end of ends) replays.push(await replay(saved(bytes.subarray(0, end))))

  expect(replays).toMatchObject(
    [0, 0, 0, 1, 2].map((toolCalls) => ({ ...SAME, stderr: CUT_SHORT, totals: { toolCalls } })),
  )
})

test('a session that was killed replays, and still shows what a changed mod does', async () => {
  const file = join(folder(), 'killed.jsonl')
  const dir = mod('waiter', onBash(`if (e.command === 'wait') await $.clock.sleep(60000); return next(e)`))
  const child = spawn(process.execPath, [`${PROJECT}dist/cli.cjs`, dir, '-', '--record', file])
  onTestFinished(() => void child.kill('SIGKILL'))
  child.stdin.end(JSON.stringify(['ls', 'rm', 'wait'].map((command) => bashEvent(command))))
  await until(() => expect(readFileSync(file, 'utf8')).toContain('clock.sleep'))
  child.kill('SIGKILL')
  await once(child, 'close')
  const changed = mod(
    'guard',
    onBash(`if (e.command === 'ls') throw new Error('oops'); return e.command === 'rm' ? { deny: 'no' } : next(e)`),
  )

  expect(await replay(file)).toMatchObject({ ...SAME, stderr: CUT_SHORT, totals: { toolCalls: 2 } })
  expect((await replay(file, changed)).totals.differences).toEqual({ refused: 1, failed: 1 })
})

test.each([
  ['is empty', () => '', /It is empty/],
  ['is an event file', () => `${JSON.stringify(bashEvent('ls'))}\n`, /not a recording/],
  ['is UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'), /not UTF-8/],
  ['is Latin-1', (text) => Buffer.from(text, 'latin1'), /not UTF-8/],
  ['has a newer format', (text) => text.replace('"format":1', '"format":2'), /format 2.*Update mod-run/],
  ['is two recordings', (text) => text + text, /:12: A second recording/],
  ['has a broken line', onLine(5, (line) => line.slice(0, 20)), /:5: .*not JSON/],
  ['has lost a call', onLine(4, () => ''), /:7: .*no open "call"/],
  ['has a call twice', onLine(4, (line) => `${line}\n${line}`), /:5: .*has begun already/],
  ['has an unknown tag', onLine(6, (line) => line.replace('"ran ls é"', '{"$recorded":"x"}')), /:6: .*no kind/],
  ['has a bad option', (text) => text.replace('"options":{', '"options":{"surface":1.5,'), /:1: .*surface/],
  ['has an endless answer', onLine(6, (line) => line.replace('"ran ls é"', DEEP)), /:6: .*nested/],
  ['has an endless result', onLine(7, (line) => line.replace('"ran ls é"', DEEP)), /:7: .*nested/],
])('a file that %s is refused with the cause', async (_name, edit, cause) => {
  const { status, stderr } = await cli(['replay', saved(edit(await sample()))])

  expect(stderr).toMatch(cause)
  expect(stderr).toContain('RECORDING_INVALID')
  expect(status).toBe(2)
})
