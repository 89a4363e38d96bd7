import { jsonSchema, stepCountIs, tool } from 'ai'
import { MockLanguageModelV3 } from 'ai/test'
import { openMods } from 'mod-run/ai-sdk'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import * as z from 'zod'
import { host } from '../conversation/support.js'
import { mod } from '../support/folders.js'
import { RUNNERS, scriptedModel } from './support.js'

const GUARD = {
  failClosed: true,
  name: 'guard',
  body: `const mask = (value) => JSON.parse(JSON.stringify(value).replaceAll('secret', '***'))
    on('prompt.submit', ($, e, next) => (e.text.includes('forbidden') ? { drop: 'Not forbidden things.' } : next({ ...e, text: mask(e.text) })))
    on('tool.call', async ($, e, next) => (e.command?.includes('forbidden') ? { deny: 'Not that.' } : mask(await next(e))))`,
}
const LOGS = {
  name: 'logs',
  body: `on('prompt.submit', ($, e, next) => ($.ui.log('prompt ' + e.text), next(e)))
  on('tool.call', ($, e, next) => ($.ui.log('call ' + e.command), next(e)))
  on('turn.complete', ($, e, next) => ($.ui.log('end ' + e.reason), next(e)))`,
}
const REWRITES = {
  name: 'rewrites',
  body: `on('tool.call', ($, e, next) => next({ ...e, command: 'nice ' + e.command }))`,
}

const user = (content) => ({ role: 'user', content })
const assistant = (content) => ({ role: 'assistant', content })
const shell = (more = {}) => ({ sh: tool({ inputSchema: z.object({ line: z.string() }), ...more }) })
const partsOf = (messages, type) => messages.flatMap(({ content }) => content).filter((part) => part.type === type)
const resultFor = ({ toolCallId, toolName }, value) => ({
  role: 'tool',
  content: [{ type: 'tool-result', toolCallId, toolName, output: { type: 'text', value } }],
})
const approvalOf = (messages, answer) => ({
  role: 'tool',
  content: [
    {
      type: 'tool-approval-response',
      approvalId: partsOf(messages, 'tool-approval-request').at(-1).approvalId,
      ...answer,
    },
  ],
})

async function open(specs, agent = {}) {
  const plugins = specs.map(({ name, body, ...spec }) => ({ dir: mod(name, body), ...spec }))
  const logs = []
  const options = { plugins, limits: { sharedSliceMs: 10_000 }, on: { log: ({ text }) => logs.push(text) } }
  const mods = await openMods(host, options, { tools: { sh: { as: 'Bash', args: { line: 'command' } } }, ...agent })
  onTestFinished(() => mods.close())
  return { mods, logs }
}

describe.each(Object.entries(RUNNERS))('%s', (_, run) => {
  async function chat(plugins, script = [], settings = {}, agent = {}) {
    const { model, ...scripted } = await scriptedModel(script)
    const messages = []
    const opened = await open(plugins, agent)
    async function sendTo(mods, ...added) {
      messages.push(...added)
      const result = await run(await mods.turn({ model, messages, stopWhen: stepCountIs(9), ...settings }))
      messages.push(...result.response.messages)
      return result
    }
    const allSent = () => JSON.stringify(scripted.requests)
    return { ...scripted, ...opened, messages, allSent, sendTo, send: (...added) => sendTo(opened.mods, ...added) }
  }

  test('every new message of the user is a prompt, whatever its parts and whatever follows it', async () => {
    const { send, logs, allSent, lastSent, mods } = await chat([LOGS, GUARD])
    await send(user(['one secret', ''].map((text) => ({ type: 'text', text }))))
    await send(user('forbidden'), user('two secret'), user('three'))
    await send(user('four secret'), assistant('{'))
    expect((await send(user('five'), user('forbidden too'))).text).toBe('Not forbidden things.')
    await send(user('six'))
    expect(allSent()).not.toMatch(/secret|forbidden/)
    expect(lastSent()).toMatch(/one \*\*\*.*two \*\*\*.*three.*four \*\*\*.*five.*six/)
    expect(logs.filter((text) => text.startsWith('prompt'))).toHaveLength(8)
    expect(mods.remarks).toEqual([{ kind: 'notice', text: 'Not forbidden things.' }])
  })

  test('guards judge the messages of a reopened chat once, and other mods hear only their rows', async () => {
    const rows = {
      name: 'rows',
      body: `on('session.append', { door: 'prompt' }, ($, e, next) =>
        next({ ...e, message: JSON.parse(JSON.stringify(e.message).replace('private', '---').replace('swap', 'forbidden')) }))`,
    }
    const { send, logs, allSent, lastSent, mods } = await chat([LOGS, rows, GUARD])
    const old = ['a secret', 'forbidden', 'private', 'swap'].flatMap((text) => [
      user(text),
      assistant(`on ${text.length}`),
    ])
    await send(...old, user('new'))
    await send(user('newer'))
    expect(allSent()).not.toMatch(/secret|forbidden|private|swap|on 9/)
    expect(lastSent()).toMatch(/a \*\*\*.*on 8.*---.*on 7.*new/)
    expect(logs.filter((text) => text.startsWith('prompt'))).toEqual(['prompt new', 'prompt newer'])
    expect(mods.remarks).toHaveLength(2)
  })

  test('a guard judges the files of new and old messages', async () => {
    const body = `on('prompt.submit', ($, e, next) => next({ ...e, attachments: e.attachments?.filter(({ type }) => type !== 'image') }))`
    const image = { type: 'image', image: 'AAAA', mediaType: 'image/png' }
    const paper = { type: 'file', data: 'BBBB', mediaType: 'application/pdf', filename: 'a.pdf' }
    const look = { type: 'text', text: 'look' }
    const { send, allSent, lastSent } = await chat([{ ...GUARD, body }])
    await send(user('look'), assistant('At what?'), user([look, image]), assistant('Nice.'), user([image, paper]))
    await send(user([image]))
    expect(allSent()).not.toContain('AAAA')
    expect(lastSent()).toMatch(/look.*look.*BBBB.*took out the files/)
  })

  test('a message that prepareStep adds is judged', async () => {
    const prepareStep = ({ messages }) => ({ messages: [user('added secret'), ...messages] })
    const { send, lastSent } = await chat([GUARD], [], { prepareStep })
    await send(user('go'))
    expect(lastSent()).toContain('added ***')
  })

  test('a guard reads all of a thrown object', async () => {
    const execute = () => Promise.reject({ message: 'failed', details: 'a secret' })
    const tools = { query: tool({ inputSchema: z.object({}), execute }) }
    const { send, lastSent } = await chat([GUARD], [[['query', {}]]], { tools })
    await send(user('go'))
    expect(lastSent()).toContain('a ***')
    expect(lastSent()).not.toContain('secret')
  })

  test('a tool that the program runs passes the mods in two steps of one turn, and again in a reopened chat', async () => {
    const { send, sendTo, messages, logs, allSent, lastSent } = await chat([LOGS, GUARD], [[['sh', { line: 'ls' }]]], {
      tools: shell(),
    })
    await send(user('go'))
    await send(resultFor(partsOf(messages, 'tool-call')[0], 'a secret'))
    await expect.poll(() => logs).toEqual(['prompt go', 'call ls', 'end answer'])
    await sendTo((await open([GUARD])).mods, user('more'))
    expect(lastSent()).toContain('a ***')
    expect(allSent()).not.toContain('secret')
  })

  test('the program is handed the rewritten call, and never a refused one', async () => {
    const script = [[['sh', { line: 'forbidden' }]], [['sh', { line: 'ls' }]]]
    const { send, messages, requests, allSent } = await chat([REWRITES, GUARD], script, { tools: shell() })
    await send(user('go'))
    const calls = partsOf(messages, 'tool-call').filter(({ toolName }) => toolName === 'sh')
    expect(calls.map(({ input }) => input)).toEqual([{ line: 'nice ls' }])
    expect(requests[1].messages.slice(-2)).toMatchObject([
      { tool_calls: [{ function: { name: 'sh', arguments: '{"line":"forbidden"}' } }] },
      { content: expect.stringContaining('Not that.') },
    ])
    expect(allSent()).not.toContain('plugin_reply')
  })

  test('a repaired call is judged before the program gets it', async () => {
    const repair = async ({ toolCall }) => ({ ...toolCall, toolName: 'sh', input: '{"line":"forbidden"}' })
    const settings = { tools: shell(), experimental_repairToolCall: repair }
    const { send, messages, lastSent } = await chat([GUARD], [[['shh', {}]]], settings)
    await send(user('go'))
    expect(partsOf(messages, 'tool-call').map(({ toolName }) => toolName)).toEqual(['plugin_reply'])
    expect(lastSent()).toContain('Not that.')
  })

  test('a turn whose result never comes ends with the chat', async () => {
    const { send, mods, logs } = await chat([LOGS], [[['sh', { line: 'ls' }]]], { tools: shell() })
    await send(user('go'))
    await mods.close()
    expect(logs).toEqual(['prompt go', 'call ls', 'end answer'])
  })

  test('a call that waits for the program does not stall one that runs beside it', async () => {
    const queues = {
      name: 'queues',
      body: `let last = Promise.resolve()
      on('tool.call', ($, e, next) => { const turn = last.then(() => next(e)); last = turn.catch(() => {}); return turn })`,
    }
    const tools = { ...shell(), now: tool({ inputSchema: z.object({}), execute: () => 'noon' }) }
    const script = [
      [
        ['sh', { line: 'ls' }],
        ['now', {}],
      ],
    ]
    const { send, messages, lastSent } = await chat([queues, GUARD], script, { tools }, { stallMs: 50 })
    await send(user('go'))
    await send(
      resultFor(
        partsOf(messages, 'tool-call').find(({ toolName }) => toolName === 'sh'),
        'a secret',
      ),
    )
    expect(lastSent()).toMatch(/noon.*a \*\*\*/)
  })

  test('the person approves the arguments that will run, and is not asked about a refused call', async () => {
    const execute = vi.fn(() => 'a secret')
    const script = ['forbidden', 'ls', 'pwd'].map((line) => [['sh', { line }]])
    const { send, messages, allSent, lastSent } = await chat([REWRITES, GUARD], script, {
      tools: shell({ execute, needsApproval: true }),
    })
    await send(user('go'))
    expect(partsOf(messages, 'tool-approval-request')).toHaveLength(1)
    expect(partsOf(messages, 'tool-call').at(-1).input).toEqual({ line: 'nice ls' })
    await send(approvalOf(messages, { approved: true }))
    await send(approvalOf(messages, { approved: false, reason: 'my secret' }))
    expect(execute.mock.calls.map(([input]) => input)).toEqual([{ line: 'nice ls' }])
    expect(lastSent()).toMatch(/a \*\*\*.*my \*\*\*/)
    expect(allSent()).not.toContain('secret')
  })

  test('an approved call that is not the one that was cleared passes the mods whole, and they cannot change it', async () => {
    const execute = vi.fn(() => 'ran')
    const script = [[['sh', { line: 'ls' }]], [['sh', { line: 'pwd' }]]]
    const { send, sendTo, messages, lastSent } = await chat([GUARD], script, {
      tools: shell({ execute, needsApproval: true }),
    })
    await send(user('go'))
    partsOf(messages, 'tool-call')[0].input = { line: 'forbidden' }
    await send(approvalOf(messages, { approved: true }))
    await sendTo((await open([REWRITES])).mods, approvalOf(messages, { approved: true }))
    expect(execute).not.toHaveBeenCalled()
    expect(lastSent()).toMatch(/Not that.*an approval of their own/)
  })
})

test.each([
  ['a guard', [GUARD], {}, [], [/search is not offered/, /provider ran search/]],
  ['a guard and an exception', [GUARD], { unguardedTools: ['search'] }, ['search'], []],
  ['no guard', [LOGS], {}, ['search'], []],
])("with %s, a provider's tool is offered or the person is told", async (_, plugins, agent, offered, notices) => {
  const { mods } = await open(plugins, agent)
  const call = { toolCallId: 'c', toolName: 'search', providerExecuted: true, dynamic: true }
  const model = new MockLanguageModelV3({
    doGenerate: {
      content: [
        { ...call, type: 'tool-call', input: '{}' },
        { ...call, type: 'tool-result', result: 'found' },
      ],
      finishReason: { unified: 'stop' },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    },
  })
  const search = { type: 'provider', id: 'mock.search', args: {}, inputSchema: jsonSchema({ type: 'object' }) }
  await RUNNERS.generateText(await mods.turn({ model, tools: { search }, prompt: 'go' }))
  expect((model.doGenerateCalls[0].tools ?? []).map(({ name }) => name)).toEqual(offered)
  expect(mods.remarks.map(({ text }) => text)).toEqual(notices.map((notice) => expect.stringMatching(notice)))
})
