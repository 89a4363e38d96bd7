import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { cli } from '../cli/support.js'
import { failureOf, startServer, writeMod } from '../service/support.js'
import { folder } from '../support/folders.js'
import { bash, onBash, replay, SAME } from './support.js'

test('a server records when a client asks, to a file of its own naming, and only with --record-dir', async () => {
  const dir = folder()
  const plugins = [writeMod('dice', onBash('return { result: (await next(e)).result + Math.random() }'))]
  const [allowing, plain] = await Promise.all([startServer(['--record-dir', dir]), startServer()])
  const client = await allowing.connect()
  await (await client.openSession({ plugins })).close()
  const session = await client.openSession({ plugins, record: true, sessionId: '../../out' })
  await bash(session, 'ls')
  await session.close()

  expect(readdirSync(dir)).toEqual([expect.stringMatching(/Z-_out-\w+\.jsonl$/)])
  expect(await replay(join(dir, readdirSync(dir)[0]))).toMatchObject({ ...SAME, totals: { toolCalls: 1 } })
  expect(await failureOf((await plain.connect()).openSession({ record: true }))).toMatchObject({
    code: 'NOT_ALLOWED',
    message: expect.stringContaining('--record-dir'),
  })
})

test('mod-run record turns the switch for attached agents', async () => {
  vi.stubEnv('MOD_RUN_HOME', folder())
  const state = async () => (await cli(['record'])).stdout

  expect(await state()).toBe('Recording is off.\n')
  await cli(['record', 'on'])
  expect(await state()).toBe('Recording is on.\n')
  await cli(['record', 'off'])
  expect(await state()).toBe('Recording is off.\n')
  expect((await cli(['record', 'of'])).status).toBe(2)
})
