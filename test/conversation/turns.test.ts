import { expect, test, vi } from 'vitest'
import { converse, probing, REDACTS, shell } from './support.js'

const SESSION = { session: true, prompt: true, turn: true, model: true, agent: true }
const granted = (body) => ({ body, grants: SESSION })

async function partsOf(stream) {
  const parts = []
  for await (const part of stream) parts.push(part)
  return parts
}

test('an agent with only prompts, tools and an end still has true facts', async () => {
  const facts = `[await $.session.turns(), await $.session.model(), await $.session.usage(), await $.session.messages()]`
  const { conversation, probe } = await converse(granted(probing(facts)), { model: 'm', contextWindow: 1000 })
  await conversation.prompt('go')
  await conversation.callTool(shell('ls', 'c1'), () => ({ text: 'a' }))
  await conversation.endTurn({
    answer: 'Done.',
    usage: { input_tokens: 100, cache_read_input_tokens: 150, costUsd: 2 },
  })
  const [turns, model, usage, messages] = await probe()
  expect([turns, model]).toEqual([1, 'm'])
  expect(usage).toMatchObject({ context: { window: 1000, tokens: 250, percent: 25 }, cost: { usd: 2 } })
  expect(messages).toMatchObject([
    { role: 'user', text: 'go' },
    { role: 'assistant', toolUses: [{ tool_use_id: 'c1', tool: 'Bash', input: { command: 'ls' }, text: 'a' }] },
    { role: 'user', toolResults: [{ tool_use_id: 'c1', text: 'a', isError: false }] },
    { role: 'assistant', text: 'Done.' },
  ])
})

test('a prompt is sent with its context, dropped, or answered by a command', async () => {
  const { conversation } = await converse(`
    on('session.start', async ($, e, next) => (await $.command.register({ name: 'hi', description: 'Greets' }), next(e)))
    on('command.run', { command: 'hi' }, ($, e) => ($.ui.toast('greeted'), { text: 'Hello ' + e.args }))
    on('prompt.submit', ($, e, next) => (e.text === 'no' ? { drop: 'Not that.' } : next({ ...e, context: ['a <b>'] })))`)
  expect(await conversation.commands()).toMatchObject([{ name: 'hi', description: 'Greets' }])
  expect(await conversation.prompt('no')).toMatchObject({ action: 'dropped', reason: 'Not that.' })
  expect(await conversation.prompt('/hi you')).toMatchObject({ action: 'answered', text: 'Hello you' })
  expect((await conversation.prompt('/other')).context).toEqual([
    expect.stringContaining('Hello you'),
    '<system-reminder>\nprompt.submit hook additional context: a <b>\n</system-reminder>',
  ])
})

test('a guard that fails after its prompt has entered leaves no trace of it', async () => {
  const body = `on('prompt.submit', async ($, e, next) => { await next(e); throw new Error('broken') })`
  const { conversation } = await converse({ body, failClosed: true })
  expect((await conversation.prompt('go')).action).toBe('dropped')
  expect(conversation.messages()).toEqual([])
})

test("the system prompt and the tools get the mods' changes", async () => {
  const { conversation } = await converse(`
    on('session.start', async ($, e, next) => (await $.tool.register({ name: 'echo', description: 'Echoes' }), next(e)))
    on('tool.call', { tool: 'mcp__mod__echo' }, ($, e) => ({ result: e.word }))
    on('prompt.compose', async ($, e, next) => ({ sections: [...(await next(e)).sections, { id: 'mod:a', text: 'More.', scope: 'session' }] }))
    on('tool.offer', { tool: 'Read' }, () => ({ isOffered: false }))
    on('tool.describe', { tool: 'Bash' }, ($, e) => ({ description: e.description + '!' }))`)
  expect(
    await conversation.prepare({
      system: 'Be brief.',
      tools: [{ name: 'shell', description: 'Runs' }, { name: 'view' }],
    }),
  ).toEqual({
    system: 'Be brief.\n\nMore.',
    addedSystem: 'More.',
    tools: [{ name: 'shell', description: 'Runs!' }],
    modTools: [{ name: 'mcp__mod__echo', description: 'Echoes', inputSchema: { type: 'object' } }],
  })
  expect((await conversation.callTool({ tool: 'mcp__mod__echo', input: { word: 'hi' } })).text).toBe('hi')
  expect((await conversation.callTool({ tool: 'view', input: { path: 'a' } }, () => ({ text: '' }))).status).toBe(
    'denied',
  )
})

test('a mod changes the model and the chunks of a step, and drops a call', async () => {
  const { conversation } = await converse(`on('turn.step', async function* ($, e, next) {
    const stream = next({ ...e, model: 'small' })
    for await (const chunk of stream) {
      if (chunk.kind === 'text') yield { ...chunk, text: chunk.text.toUpperCase() }
      else if (chunk.kind === 'input') yield { ...chunk, json: chunk.json.replace('ls', 'ls -a') }
      else if (chunk.name !== 'Read') yield chunk
    }
    return await stream.result
  })`)
  const stream = conversation.step(({ model }) => [
    { kind: 'text', text: model, id: 't' },
    { kind: 'other', value: 7 },
    { kind: 'tool', id: 'a', tool: 'view', input: { path: 'x' } },
    { kind: 'tool', id: 'b', tool: 'shell', input: { cmd: 'ls' } },
    { kind: 'stop' },
  ])
  expect(await partsOf(stream)).toEqual([
    { kind: 'text', text: 'SMALL', id: 't' },
    { kind: 'other', value: 7 },
    { kind: 'tool', id: 'b', tool: 'shell', input: { cmd: 'ls -a' } },
    { kind: 'stop', stopReason: 'tool_use' },
  ])
  expect(await stream.result).toMatchObject({ text: 'SMALL', toolCalls: [{ id: 'b' }] })
})

test("a Stop hook keeps the turn going, and a mod's prompt starts the next", async () => {
  const { conversation, logs } = await converse(
    granted(`let isFirst = true
      on('classic.Stop', ($, e, next) => (e.stop_hook_active || !isFirst ? next(e) : { block: 'Test it.' }))
      on('prompt.submit', ($, e, next) => ($.ui.log(e.text), next(e)))
      on('turn.complete', async ($, e, next) => { if (isFirst) await $.prompt.submit({ text: 'Again.', asUser: true }); isFirst = false; return { text: 'Noted.' } })`),
  )
  await conversation.prompt('go')
  expect((await conversation.endTurn({ answer: 'a' })).continueWith).toBe('Stop hook feedback:\nTest it.')
  expect(await conversation.endTurn({ answer: 'b' })).toEqual({
    answer: 'b',
    prompts: ['Again.'],
    remarks: [{ kind: 'notice', text: 'Noted.' }],
  })
  const heard = logs.length
  expect((await conversation.prompt('Again.')).action).toBe('send')
  expect(logs).toHaveLength(heard)
})

test('a subagent has its own turn and rows, and its report passes the mods', async () => {
  const { conversation } = await converse(`
    on('agent.spawn', ($, e, next) => (e.prompt === 'no' ? { deny: 'No.' } : next({ ...e, prompt: e.prompt + '!' })))
    on('agent.report', ($, e, next) => next({ ...e, text: e.text.toUpperCase() }))`)
  await conversation.prompt('go')
  expect(await conversation.startAgent({ prompt: 'no' })).toMatchObject({ action: 'denied', reason: 'No.' })
  const { agentId, prompt } = await conversation.startAgent({ prompt: 'look' })
  expect(prompt).toBe('look!')
  await conversation.callTool({ ...shell('ls'), agentId }, () => ({ text: 'a' }))
  expect((await conversation.endTurn({ agentId, answer: 'found' })).answer).toBe('FOUND')
  expect(conversation.messages()).toHaveLength(1)
})

test('resume, compaction and clear keep the facts true', async () => {
  const history = [
    { role: 'user', content: 'old' },
    { role: 'assistant', content: 'older' },
  ]
  const { conversation, probe, logs } = await converse(
    `${probing('await $.session.turns()')}
     on('classic.SessionStart', ($, e, next) => ($.ui.log(e.source), next(e)))
     on('session.compact', ($, e, next) => next({ ...e, instructions: 'Keep names.' }))`,
    { history },
  )
  expect(await probe()).toBe(1)
  const compaction = await conversation.compact(({ instructions, messages }) => `${instructions} ${messages.length}`)
  expect(compaction).toMatchObject({ action: 'replace', messages: [{ role: 'user', text: 'Keep names. 2' }] })
  await conversation.clear()
  expect(await probe()).toBe(0)
  expect(logs).toEqual(['resume', 'compact', 'clear'])
})

test('the transcript keeps only its newest rows, and still fits into a realm', async () => {
  const history = Array.from({ length: 300 }, (_, index) => ({
    role: 'user',
    content: `${index} ${'界'.repeat(20_000)}`,
  }))
  const { probe } = await converse(
    granted(probing('[await $.session.turns(), (await $.session.messages()).map((m) => parseInt(m.text))]')),
    { history },
  )
  const [turns, kept] = await probe()
  expect([turns, kept.at(-1)]).toEqual([300, 299])
  expect(kept.length).toBeLessThan(100)
})

test("calls on $ have headless Claude Code's answers, and the agent's where it has any", async () => {
  const body = probing(`await Promise.all([
    $.ui.open({ id: 'p' }), $.ui.copy({ text: 'a' }), $.prompt.fill({ text: 'a' }),
    $.ui.ask('Which?', ['a', 'b']).catch(() => 'rejected'), $.model.complete({ model: 'haiku', prompt: 'a' }),
  ])`)
  expect(await (await converse(granted(body))).probe()).toMatchObject([
    { isPlaced: false, reason: expect.stringMatching(/^no-surface/) },
    { isCopied: false, reason: 'no-surface' },
    { isFilled: false, refusal: 'no_composer' },
    'rejected',
    { isAnswered: false, reason: 'api-error' },
  ])
  const agent = { screen: { columns: 60 }, ask: ({ options }) => options[1], complete: ({ prompt }) => `${prompt}!` }
  expect(await (await converse(granted(body), agent)).probe()).toMatchObject([
    { isPlaced: true },
    {},
    {},
    'b',
    { text: 'a!' },
  ])
})

test('a pane that a mod opens at the start is mounted, resized and closed', async () => {
  const onChange = vi.fn()
  const { conversation } = await converse(
    `on('session.start', async ($, e, next) => (await $.ui.open({ id: 'p', title: 'P' }), next(e)))
     on('ui.render', { component: 'Pane' }, ($, e) => $.ui.resolve(e).Text({ children: e.props.title + e.props.bodyColumns }))`,
    { screen: { columns: 60, onChange } },
  )
  const { screen } = conversation
  expect(screen.panes[0].drawing.tree.children).toEqual(['P60'])
  await screen.resize({ columns: 40 })
  expect(screen.panes[0].drawing.tree.children).toEqual(['P40'])
  await screen.close('p')
  expect(screen.panes).toEqual([])
  expect(onChange).toHaveBeenCalled()
})

test("the person's own call passes the hooks, and starts no turn", async () => {
  const { conversation, logs } = await converse([
    REDACTS,
    `on('turn.start', ($, e, next) => ($.ui.log('turn'), next(e)))`,
  ])
  const reply = await conversation.callTool({ ...shell('cat key'), isPersons: true }, () => ({ text: 'a secret' }))
  expect([reply.text, logs]).toEqual(['a ***', []])
})

test('endBatch gives the context of PostToolBatch before the next request', async () => {
  const { conversation } = await converse(
    `on('classic.PostToolBatch', ($, e) => ({ additionalContext: ['calls: ' + e.tool_calls.length] }))`,
  )
  await conversation.prompt('go')
  await conversation.answered({ text: 'Looking.' })
  for (const cmd of ['ls', 'pwd']) await conversation.callTool(shell(cmd), () => ({ text: '' }))
  expect((await conversation.endBatch()).context).toEqual([expect.stringContaining('calls: 2')])
})
