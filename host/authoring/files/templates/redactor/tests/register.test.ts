import { expect, test } from 'claude-code/testing'

const TOKEN = `ghp_${'x'.repeat(20)}`

test('a token in the output is hidden', async ($, on) => {
  on('tool.call', () => ({ result: { stdout: `TOKEN=${TOKEN}`, stderr: '', interrupted: false } }))
  const answer = await $.tool.call({ tool: 'Bash', command: 'env' })
  expect(answer.result).toMatchObject({ stdout: 'TOKEN=[redacted]' })
})

test('so is one in an error', async ($, on) => {
  on('tool.call', () => ({ isError: true, result: `Error: bad token ${TOKEN}`, text: `bad token ${TOKEN}` }))
  const answer = await $.tool.call({ tool: 'Bash', command: 'gh auth status' })
  expect(answer.deny).toBe('bad token [redacted]')
})
