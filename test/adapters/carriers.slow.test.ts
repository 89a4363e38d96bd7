import { execFileSync, spawnSync } from 'node:child_process'
import {
  appendFileSync,
  cpSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { beforeAll, beforeEach, expect, test, vi } from 'vitest'
import { cli, PROJECT } from '../cli/support.js'
import { folder, lastingFolders, mod, modFiles } from '../support/folders.js'
import { sessionOf, socketsIn, succeeds, useAgentsIn } from './support.js'

const GUARD = modFiles(
  'guard',
  `let calls = 0
  on('prompt.submit', ($, e, next) => next({ ...e, text: e.text.replace('key-1', '[masked]') }))
  on('tool.check', { tool: 'Write' }, () => ({ decision: 'ask', reason: 'Sure?' }))
  on('turn.complete', ($, e, next) => ($.ui.toast('Turn over'), next(e)))
  on('tool.call', { tool: 'Edit' }, ($, e) => ({ deny: 'Not ' + e.file_path + '.' }))
  on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
    if (e.command === 'count') return { deny: 'Call ' + ++calls }
    if (e.command === 'serve') return next({ ...e, run_in_background: undefined })
    if (e.command === 'slow') return next({ ...e, timeout: 5 })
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
const failed = (id, error, more = {}) =>
  shell('env', { tool_call_id: id, tool_response: { error, execution_status: 'error', ...more } })
const patch = (path) => `*** Begin Patch\n*** Update File: ${path}\n-a\n+b\n*** End Patch\n`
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
  expect(prompt).toMatchObject({ decision: 'block', reason: expect.stringContaining('Use [masked].') })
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
  await qwen.fire('SessionStart')
  expect(reasonOf(await qwen.fire('PreToolUse', shell('old', { tool_call_id: 'a' })))).toContain('cannot apply')
  const batch = await qwen.fire('PostToolBatch', { tool_calls: [failed('b', 'plain'), failed('c', 'key-1')] })
  expect(batch).toMatchObject({ continue: false, stopReason: expect.stringMatching(/^\[masked]/) })
  expect(await qwen.fire('UserPromptSubmit', { prompt: '' })).toEqual({})
  await qwen.fire('PostToolBatch', { tool_calls: [failed('d', 'key-1'), failed('e', 'plain')] })
  expect(await qwen.fire('UserPromptSubmit', { prompt: '' })).toMatchObject({ decision: 'block' })
})

test("Codex: a patch's paths start at the turn's folder, and one through the shell must have absolute paths", async () => {
  await using codex = sessionOf(root, 'codex', 'patches')
  let ids = 0
  const before = (tool_name, command, more = {}) =>
    codex.fire('PreToolUse', { tool_name, tool_use_id: `call_${++ids}`, tool_input: { command }, ...more })
  // Something follows the full stop, which Codex would drop.
  expect((await before('apply_patch', patch('~/a'))).reason).toBe(`Not ${root}/~/a. (mod-run)`)
  expect((await before('apply_patch', patch('a'), { cwd: '/other' })).reason).toContain('Not /other/a.')
  for (const [path, reason] of [
    ['a', 'give absolute paths'],
    ['/sub/a', 'Not /sub/a.'],
  ]) {
    expect(await before('Bash', `cd sub && apply_patch <<'EOF'\n${patch(path)}EOF\n`)).toEqual({})
    expect((await before('apply_patch', patch(path))).reason).toContain(reason)
  }
  expect((await before('apply_patch', patch('a'))).reason).toContain(`Not ${root}/a.`)
  for (const command of [`cd .;env && apply_patch <<'EOF'\nEOF`, `apply_patch <<'EOF'\nEOF\nenv\nEOF`])
    expect((await before('Bash', command)).hookSpecificOutput.updatedInput.command).toContain('</dev/null')
})

test('Codex: nothing can be typed into a command past a guard that only checks calls', async () => {
  const agents = folder()
  useAgentsIn(agents, folder())
  await succeeds(
    'add',
    mod('checker', `on('tool.check', { tool: 'Bash' }, ($, e, next) => next(e))`),
    '--yes',
    '--guard',
  )
  await succeeds('attach', 'codex')
  await using codex = sessionOf(agents, 'codex', 'checker')
  const answer = await codex.fire('PreToolUse', { tool_name: 'Bash', tool_input: { command: 'sh' } })
  expect(answer.hookSpecificOutput.updatedInput.command).toContain('</dev/null')
})

test('Codex: a script in code mode gets no more of a long output than the guard has read', async () => {
  await using codex = sessionOf(root, 'codex', 'long')
  const tool_response = 'Warning: truncated output (original token count: 84451)\nhead…9 tokens truncated…tail'
  const after = (tool_use_id) =>
    codex.fire('PostToolUse', { tool_name: 'Bash', tool_use_id, tool_input: { command: 'env' }, tool_response })
  // The guard builds each result anew, which is no change.
  expect(await after('call_1')).toEqual({})
  expect(await after('exec-1')).toEqual({ decision: 'block', reason: expect.stringContaining(tool_response) })
})

test('Gemini CLI: a path that it would mend after the mods have judged it is refused', async () => {
  await using gemini = sessionOf(root, 'gemini', 'paths')
  const before = (tool_name, tool_input) => gemini.fire('BeforeTool', { tool_name, tool_input })
  for (const file_path of ['@secret', `${root}/%73ecret`, 'sec\0ret', '~/secret'])
    expect((await before('read_file', { file_path })).reason).toContain('cannot tell which file')
  expect(await before('read_file', { file_path: '100%/@types/a' })).toEqual({})
  const edit = async (file_path) => (await before('replace', { file_path, old_string: 'a', new_string: 'b' })).reason
  expect(await edit('codex/config.toml')).toBe(`Not ${root}/codex/config.toml.`)
  expect(await edit('config.toml')).toContain('cannot tell which file')
})

test('a call is refused if the agent would ignore an argument that a guard set, or keep one that it took out', async () => {
  await using gemini = sessionOf(root, 'gemini', 'options')
  await using codex = sessionOf(root, 'codex', 'options')
  const answers = [
    await gemini.fire('BeforeTool', shell('slow')),
    await gemini.fire('BeforeTool', shell('', { tool_input: { command: 'serve', is_background: true } })),
    await codex.fire('PreToolUse', shell('slow', { tool_name: 'Bash', tool_use_id: 'a' })),
  ]
  for (const answer of answers) expect(reasonOf(answer)).toContain('cannot apply')
})

test('Gemini CLI: a prompt is changed whatever it is joined with, and a short one only where it was typed', async () => {
  await using gemini = sessionOf(root, 'gemini', 'joined')
  const sent = async (content) =>
    (await gemini.fire('BeforeModel', { llm_request: { messages: [{ role: 'user', content }] } })).hookSpecificOutput
      .llm_request.messages[0].content
  await gemini.fire('BeforeAgent', { prompt: 'Log in with key-1.' })
  expect(await sent('It is Monday. Log in with key-1.')).toBe('It is Monday. Log in with [masked].')
  expect(await sent('It is Tuesday. Log in with key-1.Next')).toBe('It is Tuesday. Log in with [masked].Next')
  await gemini.fire('BeforeAgent', { prompt: 'key-1' })
  expect(await sent('Files: monkey-1. key-1')).toBe('Files: monkey-1. [masked]')
})

test('Qwen Code: a message that goes along with results is judged, and joins the turn', async () => {
  await using qwen = sessionOf(root, 'qwen', 'steered')
  await qwen.fire('UserPromptSubmit', { prompt: 'Go.', submitted_prompt: 'Go.' })
  expect(await qwen.fire('UserPromptSubmit', { prompt: 'Faster.' })).toEqual({})
  expect(await qwen.fire('UserPromptSubmit', { prompt: 'Use key-1.' })).toMatchObject({
    decision: 'block',
    systemMessage: 'guard: Turn over',
  })
})

test('Qwen Code: mods judge what a command printed before its timeout', async () => {
  await using qwen = sessionOf(root, 'qwen', 'timeout')
  await qwen.fire('PostToolUseFailure', shell('env', { tool_call_id: 'a', error: 'Timed out.' }))
  const response_parts = [{ functionResponse: { response: { error: 'Timed out. Output: key-1' } } }]
  const tool_calls = [failed('a', 'Timed out.', { error_type: 'execution_timeout', response_parts })]
  expect((await qwen.fire('PostToolBatch', { tool_calls })).stopReason).toContain('Output: [masked]')
})

test('Qwen Code: no results are sent after a batch that was lost, unreadable, or judged by a daemon that died', async () => {
  await using qwen = sessionOf(root, 'qwen', 'batches')
  const send = async () => (await qwen.fire('UserPromptSubmit', { prompt: '' })).reason
  await qwen.fire('SessionStart')
  await qwen.fire('PostToolUseFailure', shell('env', { tool_call_id: 'a', error: 'key-1' }))
  expect([await send(), await send()]).toEqual([expect.stringContaining('not sent'), undefined])
  await qwen.fire('PostToolBatch', { tool_calls: 'odd' })
  expect([await send(), await send()]).toEqual([expect.stringContaining('not sent'), undefined])
  process.kill(pidOf('batches'), 'SIGKILL')
  await expect.poll(() => pidOf('batches')).toBeNaN()
  await qwen.fire('PostToolBatch', { tool_calls: [failed('b', 'key-1'), failed('c', 'plain')] })
  expect(await send()).toContain('not sent')
})

test('an answer is ASCII, and one that is too long for Qwen Code to read is cut', async () => {
  await using qwen = sessionOf(root, 'qwen', 'wordy')
  await qwen.fire('SessionStart')
  const input = qwen.payloadOf('UserPromptSubmit', { submitted_prompt: `key-1 ${'é'.repeat(300_000)}` })
  const printed = execFileSync('sh', ['-c', qwen.commandOf('UserPromptSubmit')], { input, encoding: 'utf8' })
  expect(Buffer.byteLength(printed)).toBe(printed.length)
  expect(printed.length).toBeLessThan(1024 * 1024)
  expect(reasonOf(JSON.parse(printed))).toMatch(/é\n\[The rest was cut/)
})

test("a hook's command holds no variable that an agent would fill in", () => {
  expect(sessionOf(root, 'gemini', 'unused').commandOf('BeforeTool')).not.toMatch(/\$[\w{]/)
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

test('an attachment outlives a cleared npx cache, a moved checkout, and the Node that it was made with', async () => {
  const [agents, ownHome, place] = [folder(), folder(), folder()]
  useAgentsIn(agents, ownHome)
  vi.stubEnv('MOD_RUN_CACHE', folder())
  const cached = join(place, '_npx/0123/node_modules/mod-run')
  for (const name of ['package.json', 'dist']) cpSync(join(PROJECT, name), join(cached, name), { recursive: true })
  symlinkSync(join(PROJECT, 'node_modules'), join(cached, 'node_modules'))
  await succeeds('add', folder(GUARD), '--yes', '--guard')
  execFileSync(process.execPath, [join(cached, 'dist/cli.cjs'), 'attach', 'gemini'])
  const count = async (id, edit?) => {
    await using gemini = sessionOf(agents, 'gemini', id)
    return (await gemini.fire('BeforeTool', shell('count'), edit)).reason
  }
  renameSync(cached, join(place, 'moved'))
  expect(await count('moved')).toBe('Call 1')
  rmSync(place, { recursive: true })
  rmSync(process.env.MOD_RUN_CACHE!, { recursive: true, force: true })
  // The mod is compiled again, by the copy's own packages.
  expect(await count('cleared')).toBe('Call 1')
  expect(execFileSync('find', [ownHome, '-lname', '/*'], { encoding: 'utf8' })).toBe('')

  const script = join(ownHome, 'attached/mod-run-hook')
  writeFileSync(script, readFileSync(script, 'utf8').replace(/^node=.*/m, 'node=/removed/node'))
  expect(await count('no-node')).toContain('A guard is installed')
  expect(await count('other-node', (command) => `PATH='${dirname(process.execPath)}'; ${command}`)).toBe('Call 1')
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
  truncateSync(join(runtime(), 'dist/agent-hook.cjs'))
  expect(await broken.fire('PreToolUse', shell('ls'))).toMatchObject({ decision: 'block' })
  truncateSync(join(ownHome, 'lock.json'), 40)
  expect(await broken.fire('PreToolUse', shell('ls'))).toMatchObject({ decision: 'block' })
  writeFileSync(join(ownHome, 'lock.json'), '{ "format": 1, "mods": [] }')
  expect(await broken.fire('PreToolUse', shell('ls'))).toEqual({
    systemMessage: expect.stringContaining('could not ask'),
  })
})
