import { join } from 'node:path'
import { expect, test } from 'vitest'
import { bash, cli } from '../cli/support.js'
import { folder } from '../support/folders.js'

test('--trace names each classic hook that matched', async () => {
  const hook = (name) => ({ type: 'command', command: 'exit 2', name })
  const groups = [{ hooks: [hook('audit')] }, { matcher: 'Read', hooks: [hook('other')] }]
  const settings = join(folder({ 's.json': { hooks: { PreToolUse: groups } } }), 's.json')
  const trace = (terminal) => cli(['--settings', settings, '--trace', '-'], { input: bash('ls'), terminal })

  expect((await trace(false)).lines[0].classicHooks).toMatchObject([{ hook: 'audit', status: 'ok', decision: 'deny' }])
  expect((await trace(true)).stdout).toMatch(/user settings.*: audit.*\(ok, deny, /)
})
