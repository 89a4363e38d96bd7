import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { beforeAll, beforeEach, expect, test } from 'vitest'
import { cli } from '../cli/support.js'
import { folder, lastingFolders, modFiles, write } from '../support/folders.js'
import { piSession } from './pi-double.js'
import { succeeds, useAgentsIn } from './support.js'

const GUARD = modFiles(
  'guard',
  `let calls = 0
  on('prompt.submit', ($, e, next) =>
    e.text === 'drop' ? { drop: 'No.' } : next({ ...e, text: e.text.replace('key-1', '[masked]'), attachments: e.attachments?.slice(1), context: ['Mind.'] }))
  on('tool.check', { tool: 'Read' }, () => ({ decision: 'ask', reason: 'Sure?' }))
  on('tool.call', { tool: 'Edit' }, ($, e, next) =>
    e.file_path.endsWith('/.env') ? { deny: 'Not ' + e.file_path } : next({ ...e, new_string: e.new_string.toUpperCase() }))
  on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
    if (e.command === 'count') return { deny: 'Call ' + ++calls }
    if (e.command === 'fail') throw new Error('Broken.')
    if (e.command === 'answer') return { result: { stdout: 'Made up.', stderr: '', interrupted: false } }
    const answer = await next(e)
    if (answer.deny !== undefined || !answer.result.stdout.includes('key-1')) return answer
    return { result: { ...answer.result, stdout: answer.result.stdout.replace('key-1', '[masked]') } }
  })`,
)
const TOUR = modFiles(
  'tour',
  `let presses = 0
  on('session.start', async ($, e, next) => {
    await $.command.register({ name: 'tour', description: 'A tour' })
    await $.tool.register({ name: 'past', description: 'Names past calls' })
    return next(e)
  })
  on('tool.call', { tool: 'mcp__tour__past' }, async ($) => ({ result: JSON.stringify(await $.session.messages({ as: 'api' })) }))
  on('tool.describe', { tool: 'Read' }, () => ({ description: 'Reads with care.' }))
  on('prompt.section', { name: 'tone' }, () => ({ text: 'Be brief.' }))
  on('command.run', { command: 'tour' }, async ($, e) => {
    if (e.args === 'pane') await $.ui.open({ id: 'p', title: 'Tour', focus: true })
    if (e.args === 'focus') return { text: (await $.ui.focus({ requestId: 'p', key: 'b' })).deny ?? 'Moved.' }
    if (e.args === 'may') return { text: await $.ui.ask('May I?', { header: 'Permission', options: ['Yes', 'No'] }) }
    if (e.args === 'fill') await $.prompt.fill({ text: '!', mode: 'append' })
    if (e.args === 'toast') $.ui.toast('\\x1b[2JHello')
    return { text: e.args === 'ask' ? await $.ui.ask('Which?', ['Red', 'Blue']) : 'Done.' }
  })
  on('ui.render', { component: 'AbovePrompt' }, ($, e) => h($.ui.resolve(e).Text, null, 'x'.repeat(30)))
  on('ui.render', { component: 'Pane' }, ($, e) =>
    h($.ui.resolve(e).Button, { key: 'b', label: 'Pressed ' + presses, hotkey: 'b', onPress: () => { presses += 1; $.ui.invalidate('ui.render') } }))`,
)
const lasting = lastingFolders()
const root = lasting()
const home = join(root, `zoë's "mods" #1 100%`)
const text = (text) => [{ type: 'text', text }]
const bash = (command, more = {}) => ({ toolName: 'bash', toolCallId: command, input: { command }, ...more })
const state = async () => (await cli(['attach', '--json'])).lines.find(({ agent }) => agent === 'pi')

beforeEach(() => useAgentsIn(root, home))
beforeAll(async () => {
  useAgentsIn(root, home)
  await succeeds('add', lasting(TOUR), '--yes')
  await succeeds('add', lasting(GUARD), '--yes', '--guard')
  await succeeds('attach', 'pi')
})

test('mods see the file that pi will open, and each of its edits', async () => {
  await using pi = await piSession(root)
  const edits = ['a', 'b'].map((newText) => ({ oldText: 'old', newText }))
  const call = (path) => ({ toolName: 'edit', toolCallId: path, input: { path, edits } })
  for (const path of ['.env', '@.env', `file://${encodeURI(root)}/%2Eenv`])
    expect(await pi.fire('tool_call', call(path))).toEqual({
      block: true,
      reason: `Not ${root}/.env\nAnother part of the same call was stopped, so this one was not run.`,
    })
  const allowed = call('notes')
  expect(await pi.fire('tool_call', allowed)).toBeUndefined()
  expect(allowed.input).toEqual({ path: 'notes', edits: ['A', 'B'].map((newText) => ({ oldText: 'old', newText })) })
})

test.each([
  ["Bob's keys", 'Bob\u2019s keys'],
  ['at 9 AM.png', 'at 9\u202fAM.png'],
])('mods see the file that pi reads in place of a missing %s', async (path, stored) => {
  write(root, { [stored]: '' })
  const asked: string[] = []
  await using pi = await piSession(root, { choose: (title, [yes]) => (asked.push(title), yes) })
  const call = { toolName: 'read', toolCallId: 'a', input: { path } }
  expect(await pi.fire('tool_call', call)).toBeUndefined()
  expect(asked).toEqual([expect.stringContaining(join(root, stored))])
  expect(call.input).toEqual({ path })
})

test('a changed result keeps no copy of the original, also for a script that reads more than the text', async () => {
  await using pi = await piSession(root)
  const structuredContent = { output: 'key-1 and the end', exit_code: 0 }
  const ran = async (call, shown) => {
    await pi.fire('tool_call', call)
    return pi.fire('tool_result', { ...call, content: text(shown), details: { shown }, structuredContent })
  }
  expect(await ran(bash('one'), 'a key-1')).toEqual({ content: text('a [masked]'), details: {}, isError: false })
  expect(await ran(bash('two'), 'the end')).toBeUndefined()
  const nested = await ran(bash('three', { parentToolCallId: 'script' }), 'the end')
  expect(nested.structuredContent).toEqual({ output: '[masked] and the end', exit_code: 0 })
})

test("a mod's own result is stored as a success", async () => {
  await using pi = await piSession(root)
  expect(await pi.fire('tool_call', bash('answer'))).toMatchObject({ block: true })
  const blocked = { role: 'toolResult', toolCallId: 'answer', isError: true }
  const { message } = await pi.fire('message_end', { message: blocked })
  expect(message).toMatchObject({ isError: false, content: text('Made up.') })
})

test("the output of the person's own command passes the mods", async () => {
  await using pi = await piSession(root)
  const { operations } = await pi.fire('user_bash', { command: 'key-1' })
  let output = ''
  await operations.exec('prefix\nkey-1', root, { onData: (data) => (output += data) })
  expect(output).toBe('ran prefix\n[masked]')
  expect(await pi.fire('user_bash', { command: 'key-1', excludeFromContext: true })).toBeUndefined()
})

test('prompts, their images, context, the system prompt and the list of tools', async () => {
  await using pi = await piSession(root)
  expect(await pi.fire('input', { text: 'drop' })).toEqual({ action: 'handled' })
  expect(pi.seen.notices).toEqual([expect.stringContaining('not sent: No.')])
  const images = ['first', 'second'].map((data) => ({ type: 'image', mimeType: 'image/png', data }))
  const changed = await pi.fire('input', { text: 'Use key-1', images })
  expect(changed).toEqual({ action: 'transform', text: 'Use [masked]', images: images.slice(1) })
  expect(await pi.fire('before_agent_start', { systemPrompt: 'Own.' })).toMatchObject({
    systemPrompt: 'Own.\n\nBe brief.',
    message: { content: expect.stringContaining('Mind.'), display: false },
  })
  expect(pi.seen.tools.mod_run_loadout.prepareLoadout().descriptions).toEqual({ read: 'Reads with care.' })
})

test("a resumed session shows mods its past calls as Claude Code's", async () => {
  const past = { type: 'toolCall', id: 'c', name: 'read', arguments: { path: 'a' } }
  await using pi = await piSession(root, { messages: [{ role: 'assistant', content: [past] }] })
  await pi.fire('before_agent_start', { systemPrompt: '' })
  const { content } = await pi.seen.tools.mcp__tour__past.execute('id', {})
  expect(JSON.parse(content[0].text)[0].content[0]).toMatchObject({ name: 'Read', input: { file_path: `${root}/a` } })
})

test('two sessions share no variables', async () => {
  await using one = await piSession(root)
  await using two = await piSession(root)
  const counts = []
  for (const pi of [one, one, two]) counts.push((await pi.fire('tool_call', bash('count'))).reason)
  expect(counts).toEqual(['Call 1', 'Call 2', 'Call 1'])
})

test.each([
  ['tui', 0, undefined],
  ['tui', 1, true],
  ['tui', undefined, true],
  ['print', 0, true],
])('in %s mode, after the choice %s, a call that needs approval is blocked: %s', async (mode, choice, block) => {
  await using pi = await piSession(root, { mode, choose: (_, options) => options[choice] })
  const answer = await pi.fire('tool_call', { toolName: 'read', toolCallId: 'c', input: { path: 'a' } })
  expect(answer?.block).toBe(block)
})

test("a mod's question takes a free answer whatever its header, and a question of permission does not", async () => {
  const offered = []
  await using pi = await piSession(root, { choose: (_, options) => void offered.push(options) })
  await pi.seen.commands.tour.handler('may').catch(() => {})
  await pi.fire('tool_call', { toolName: 'read', toolCallId: 'c', input: { path: 'a' } })
  expect(offered).toEqual([
    ['1. Yes', '2. No', 'Something else…'],
    ['1. Yes', '2. No'],
  ])
})

test('a command asks, toasts as plain text, and fills the editor', async () => {
  await using pi = await piSession(root, { choose: (_, options) => options[1] })
  pi.seen.editor = 'Draft'
  for (const args of ['ask', 'toast', 'fill']) await pi.seen.commands.tour.handler(args)
  expect(pi.seen).toMatchObject({ entries: ['Blue', 'Done.', 'Done.'], editor: 'Draft!' })
  expect(pi.seen.notices).toEqual([expect.stringMatching(/^tour: \P{Cc}*Hello$/u)])
})

test("a pane takes keys unless a dialog shows, and no line is wider than the terminal by pi's measure", async () => {
  await using pi = await piSession(root)
  const shown = () => stripVTControlCharacters(pi.lines(60).join('\n'))
  await pi.seen.commands.tour.handler('pane')
  await expect.poll(shown).toMatch(/Tour[^]*Pressed 0[^]*esc back[^]*xxx/)
  pi.showDialog({})
  expect(pi.press('b')).toBe(false)
  pi.showDialog(undefined)
  expect(pi.press('b')).toBe(true)
  await expect.poll(shown).toContain('Pressed 1')
  await pi.seen.commands.tour.handler('focus')
  pi.press('\r')
  await expect.poll(shown).toContain('Pressed 2')
  for (let width = 1; width < 70; width += 1)
    for (const line of pi.lines(width))
      expect(stripVTControlCharacters(line).replaceAll('x', 'xx').length).toBeLessThanOrEqual(width)
  expect(pi.press('\x1bx')).toBe(true)
  await expect.poll(shown).not.toContain('Tour')
  expect(pi.press('b')).toBe(false)
  await pi.seen.commands.tour.handler('focus')
  expect(pi.seen.entries.slice(1)).toEqual(['Moved.', 'That pane does not have the keys.'])
})

test('with a guard, a hook or a handler that fails blocks the call, and withholds the result', async () => {
  await using pi = await piSession(root)
  expect(await pi.fire('tool_call', bash('fail'))).toMatchObject({ block: true })
  const unreadable = await pi.fire('tool_result', { ...bash('ls'), content: [null, ...text('key-1')] })
  expect(unreadable).toEqual({ content: text(expect.stringContaining('A guard')), details: {}, isError: true })
})

test.each([
  ['the runtime is gone', 'runtimes', true],
  ['the launcher is gone', 'attached', true],
  ['the lock file is damaged', undefined, true],
  ['the runtime is gone', 'runtimes', false],
])('if %s (%s), a call is blocked only with a guard: %s', async (_, gone, isGuard) => {
  const own = folder()
  useAgentsIn(own, join(own, 'home'))
  await succeeds('add', lasting(GUARD), '--yes', ...(isGuard ? ['--guard'] : []))
  await succeeds('attach', 'pi')
  if (gone) rmSync(join(own, 'home', gone), { recursive: true })
  else write(own, { 'home/lock.json': '{' })
  await using pi = await piSession(own)
  expect(pi.seen.notices.join()).toContain('did not load')
  expect((await pi.fire('tool_call', bash('ls')))?.block).toBe(isGuard || undefined)
  expect((await pi.fire('input', { text: 'Go' }))?.action).toBe(isGuard ? 'handled' : undefined)
  if (gone) expect(await state()).toMatchObject({ works: false })
})

test("twice is once, detach leaves nothing, and another's file of that name is left alone", async () => {
  const own = folder()
  useAgentsIn(own, home)
  await succeeds('attach', 'pi')
  expect((await succeeds('attach', 'pi')).stdout).toContain('already attached')
  await succeeds('detach', 'pi')
  expect(existsSync(join(own, 'pi'))).toBe(false)
  write(own, { 'pi/extensions/mod-run.js': 'mine' })
  expect((await cli(['attach', 'pi'])).stderr).toContain('did not write this file')
  await succeeds('detach', 'pi')
  expect(readFileSync(join(own, 'pi/extensions/mod-run.js'), 'utf8')).toBe('mine')
})

test.each([
  [{ 'pi/settings.json': { extensions: ['-./extensions/mod-run.js'] } }, 'pi config'],
  [{ 'pi/settings.json': '\uFEFF{\r\n"extensions": ["!*.js"] }' }, 'pi config'],
  [{ 'pi/settings.json': { extensions: ['!*.js', '+extensions/mod-run.js', '!../other'] } }, undefined],
  [{ 'pi/extensions/.gitignore': '*.js\r\n' }, 'ignore file'],
  [{ 'bin/package.json': { name: '@mariozechner/pi-coding-agent', version: '0.73.1' } }, 'too old'],
])('with %j, attach finds the fault: %s', async (files, fault) => {
  const own = folder()
  useAgentsIn(own, home)
  await succeeds('attach', 'pi')
  chmodSync(join(write(own, { 'bin/pi': '', ...files }), 'bin/pi'), 0o755)
  expect((await state()).fault).toEqual(fault && expect.stringContaining(fault))
})
