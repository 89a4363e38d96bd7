import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { sessionOf, socketsIn, succeeds, useAgentsIn } from '../adapters/support.js'
import { folder, mod } from '../support/folders.js'
import { onBash, replay, SAME } from './support.js'

test('an attached session is recorded only while that is on, and says so', async () => {
  const root = folder()
  const home = join(root, 'home')
  useAgentsIn(root, home)
  await succeeds('add', mod('guard', onBash(`return { deny: 'no ' + Math.random() }`)), '--yes')
  await succeeds('attach', 'qwen')
  async function work(id) {
    await using qwen = sessionOf(root, 'qwen', id)
    return await qwen.fire('PreToolUse', { tool_name: 'run_shell_command', tool_input: { command: 'ls' } })
  }

  await succeeds('record', 'on')
  expect((await work('first')).systemMessage).toContain('This session is recorded')
  await succeeds('record', 'off')
  expect((await work('second')).systemMessage).toBeUndefined()
  await expect.poll(() => socketsIn(home), { timeout: 20_000 }).toEqual([])

  const files = readdirSync(join(home, 'recordings'))
  expect(files).toEqual([expect.stringMatching(/Z-qwen-first-\w+\.jsonl$/)])
  expect(await replay(join(home, 'recordings', files[0]))).toMatchObject({ ...SAME, totals: { toolCalls: 1 } })
})
