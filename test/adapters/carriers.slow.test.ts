import { execFileSync, spawnSync } from 'node:child_process'
import { appendFileSync, cpSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, beforeEach, expect, test } from 'vitest'
import { cli, PROJECT } from '../cli/support.js'
import { folder, lastingFolders, mod, modFiles } from '../support/folders.js'
import { sessionOf, socketsIn, succeeds, useAgentsIn } from './support.js'

const GUARD = modFiles(
  'guard',
  `let calls = 0
  on('prompt.submit', ($, e, next) => next({ ...e, text: e.text.replace('key-1', '[masked]') }))
  on('tool.check', { tool: 'Write' }, () => ({ decision: 'ask', reason: 'Sure?' }))
  on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
    if (e.command === 'count') return { deny: 'Call ' + ++calls }
    if (e.command === 'hang') await $.clock.sleep(5000)
    const answer = await next({ ...e, command: e.command.replace('old', 'new') })
    if (answer.deny !== undefined) return answer
    if (answer.isError) return { deny: answer.text.replace('key-1', '[masked]') }
    return { result: { ...answer.result, stdout: answer.result.stdout.replace('key-1', '[masked]') } }
  })`,
)
const lasting = lastingFolders()
const root = lasting()
// Longer than a socket's path may be.
const home = join(root, `zoë's "mods" $HOME`, 'x'.repeat(120))
const shell = (command, more = {}) => ({ tool_name: 'run_shell_command', tool_input: { command }, ...more })
const reasonOf = (answer) => answer.reason ?? answer.hookSpecificOutput?.permissionDecisionReason
const pidOf = (id) =>
  Number.parseInt(
    execFileSync('ps', ['-A', '-ww', '-o', 'pid=,args='], { encoding: 'utf8' })
      .split('\n')
      .find((line) => line.includes(root) && line.endsWith(`${id}.sock`))!,
  )

beforeEach(() => useAgentsIn(root, home))
beforeAll(async () => {
  useAgentsIn(root, home)
  await succeeds('add', lasting(GUARD), '--yes', '--guard')
  await succeeds('attach', 'codex', 'gemini', 'qwen')
})

test('Codex: a rewrite, held output, a changed result, and a prompt that cannot be changed', async () => {
  await using codex = sessionOf(root, 'codex', 'carrier')
  const call = { tool_name: 'Bash', tool_use_id: 'call_1', tool_input: { command: `echo 'old' # "\ncat; exit 3` } }
  const { updatedInput } = (await codex.fire('PreToolUse', call)).hookSpecificOutput
  const ran = spawnSync('sh', ['-c', updatedInput.command], { input: 'typed', encoding: 'utf8' })
  expect([ran.stdout, ran.status]).toEqual(['new\n', 3])
  const after = await codex.fire('PostToolUse', { ...call, tool_input: updatedInput, tool_response: 'a key-1\n' })
  expect(after).toEqual({ decision: 'block', reason: expect.stringMatching(/^\[Not an error.*\na \[masked]$/) })
  const prompt = await codex.fire('UserPromptSubmit', { prompt: 'Use key-1.', turn_id: 't' })
  expect(prompt).toEqual({ decision: 'block', reason: expect.stringContaining('Use [masked].') })
})

test('Gemini CLI: a changed prompt stays changed, and a question with nobody to ask is a refusal', async () => {
  await using gemini = sessionOf(root, 'gemini', 'carrier')
  await gemini.fire('BeforeAgent', { prompt: 'Use key-1.' })
  for (const _ of [1, 2]) {
    const answer = await gemini.fire('BeforeModel', {
      llm_request: { messages: [{ role: 'user', content: 'Use key-1.' }] },
    })
    expect(answer.hookSpecificOutput.llm_request.messages).toEqual([{ role: 'user', content: 'Use [masked].' }])
  }
  const write = { tool_name: 'write_file', tool_input: { file_path: 'a', content: '' } }
  expect((await gemini.fire('BeforeTool', write)).reason).toContain('nobody to ask: Sure?')
  const llmContent = '<untrusted_context>\nOutput: key-1\nExit Code: 3\nProcess Group PGID: 25685\n</untrusted_context>'
  const after = await gemini.fire('AfterTool', shell('env', { tool_response: { llmContent } }))
  expect(after).toEqual({ decision: 'block', reason: 'Exit code 3\n[masked]' })
})

test('Qwen Code: a rewrite is refused, and a failure that cannot be replaced ends the turn', async () => {
  await using qwen = sessionOf(root, 'qwen', 'carrier')
  expect(reasonOf(await qwen.fire('PreToolUse', shell('old', { tool_call_id: 'a' })))).toContain('cannot apply')
  const failed = (id, error) => shell('env', { tool_call_id: id, tool_response: { error, execution_status: 'error' } })
  const batch = await qwen.fire('PostToolBatch', { tool_calls: [failed('b', 'plain'), failed('c', 'key-1')] })
  expect(batch).toMatchObject({ continue: false, stopReason: expect.stringMatching(/^\[masked]/) })
  expect(await qwen.fire('UserPromptSubmit', { prompt: '' })).toEqual({})
  await qwen.fire('PostToolBatch', { tool_calls: [failed('d', 'key-1'), failed('e', 'plain')] })
  expect(await qwen.fire('UserPromptSubmit', { prompt: '' })).toMatchObject({ decision: 'block' })
})

test('hooks that start at once share a daemon, sessions share nothing, and a live one keeps its mods', async () => {
  await using first = sessionOf(root, 'gemini', 'first')
  await using second = sessionOf(root, 'gemini', '../second')
  const count = async (session) => (await session.fire('BeforeTool', shell('count'))).reason
  expect((await Promise.all([first, first, first].map(count))).sort()).toEqual(['Call 1', 'Call 2', 'Call 3'])
  expect(statSync(join(home, 'sockets')).mode & 0o777).toBe(0o700)
  expect(statSync(join(home, 'sockets/gemini-first.sock')).mode & 0o777).toBe(0o600)
  expect(await count(second)).toBe('Call 1')
  await succeeds('add', mod('later', `on('tool.call', () => ({ deny: 'Later' }))`), '--yes')
  await using third = sessionOf(root, 'gemini', 'third')
  expect([await count(first), await count(third)]).toEqual(['Call 4', 'Later'])
  await succeeds('remove', 'later')
  expect((await cli(['log', '--agent', 'gemini'])).stdout).toContain(
    'refused run_shell_command {"command":"count"}: Call 4',
  )
})

test('the daemon ends with an agent that sends no end', async () => {
  const { commandOf, payloadOf } = sessionOf(root, 'qwen', 'unended')
  const agent = `for (const _ of [1, 2]) child_process.execSync(process.argv[1], { input: process.argv[2] })`
  execFileSync(process.execPath, ['-e', agent, commandOf('SessionStart'), payloadOf('SessionStart', {})])
  await expect.poll(() => pidOf('unended')).toBeNaN()
  expect(socketsIn(home)).toEqual([])
})

test('with a guard, a dead daemon and a timeout block the call', async () => {
  await using qwen = sessionOf(root, 'qwen', 'killed')
  await qwen.fire('SessionStart')
  const late = await qwen.fire('PreToolUse', shell('hang'), (command) => command.replace(/\d+$/, '1'))
  expect(late).toMatchObject({ decision: 'block' })
  process.kill(pidOf('killed'), 'SIGKILL')
  await expect.poll(() => pidOf('killed')).toBeNaN()
  expect(await qwen.fire('PreToolUse', shell('ls'))).toMatchObject({ decision: 'block' })
  expect(await qwen.fire('PreToolUse', shell('ls'))).toEqual({ systemMessage: expect.stringContaining('afresh') })
})

test('an attachment outlives the copy that made it, follows an upgrade, and blocks for a guard if it is broken', async () => {
  const [agents, ownHome] = [folder(), folder()]
  useAgentsIn(agents, ownHome)
  const installed = join(folder(), 'lib/node_modules/mod-run')
  for (const name of ['package.json', 'dist']) cpSync(join(PROJECT, name), join(installed, name), { recursive: true })
  symlinkSync(join(PROJECT, 'node_modules'), join(installed, 'node_modules'))
  await succeeds('add', folder(GUARD), '--yes', '--guard')
  execFileSync(process.execPath, [join(installed, 'dist/cli.cjs'), 'attach', 'qwen'])
  const runtime = () => JSON.parse(readFileSync(join(ownHome, 'attached/runtime.json'), 'utf8')).runtime
  await using qwen = sessionOf(agents, 'qwen', 'lasting')
  const count = async (session) => reasonOf(await session.fire('PreToolUse', shell('count')))
  const old = runtime()
  expect(await count(qwen)).toBe('Call 1')

  appendFileSync(join(installed, 'dist/cli.cjs'), '// A later version.\n')
  expect(await count(qwen)).toBe('Call 2')
  expect(runtime()).not.toBe(old)
  rmSync(installed, { recursive: true })
  await using later = sessionOf(agents, 'qwen', 'later')
  expect(await count(later)).toBe('Call 1')

  rmSync(join(runtime(), 'dist/agent-daemon.js'))
  const broken = sessionOf(agents, 'qwen', 'broken')
  expect(await broken.fire('PreToolUse', shell('ls'))).toMatchObject({ decision: 'block' })
  expect(await broken.fire('PostToolUse', shell('ls'))).toMatchObject({ continue: false })
  writeFileSync(join(ownHome, 'lock.json'), '{ "format": 1, "mods": [] }')
  expect(await broken.fire('PreToolUse', shell('ls'))).toEqual({
    systemMessage: expect.stringContaining('could not ask'),
  })
})
