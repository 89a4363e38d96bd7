import { expect, test } from 'claude-code/testing'

test('a forced push is refused', async ($) => {
  const answer = await $.tool.call({ tool: 'Bash', command: 'git push --force' })
  expect(answer.deny).toContain('No forced pushes')
})

test('any other command reaches the tool', async ($, on) => {
  on('tool.call', () => ({ result: { stdout: 'pushed', stderr: '', interrupted: false } }))
  const answer = await $.tool.call({ tool: 'Bash', command: 'git push' })
  expect(answer.result).toMatchObject({ stdout: 'pushed' })
})
