import { existsSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { createHost } from 'mod-run'
import { openConversation } from 'mod-run/conversation'
import { expect, onTestFinished, test } from 'vitest'
import { bash as bashEvent, cli, spawnCli } from '../cli/support.js'
import { rejection, until } from '../engine/support.js'
import { folder, mod } from '../support/folders.js'
import { bash, echo, linesOf, onBash, recordingHost, replay, SAME } from './support.js'

const record = recordingHost()

test('a replay touches no file or store, and runs no program or classic hook', async () => {
  const [cwd, store] = [folder(), folder()]
  const body = onBash(`
    await $.fs.write('note.txt', 'x')
    await $.store.set('seen', e.command)
    const { stdout } = await $.process.run(['sh', '-c', 'echo $$ | tee ran.txt'])
    return { result: (await next(e)).result + stdout }`)
  const command = `echo > hook.txt; echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","additionalContext":"'$$'"}}'`
  const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command }] }] }
  const plugins = [{ dir: mod('busy', body), grants: { all: true } }]
  const file = await record({ plugins, cwd, store, hooks }, (session) => bash(session, 'ls'))
  const traces = [...['note.txt', 'ran.txt', 'hook.txt'].map((name) => join(cwd, name)), store]
  for (const path of traces) rmSync(path, { recursive: true })

  expect(await replay(file)).toMatchObject({ ...SAME, totals: { toolCalls: 1 } })
  expect(traces.filter(existsSync)).toEqual([])
})

test("the file is its owner's alone and is never overwritten, and a session that does not open leaves none", async () => {
  const file = await record({}, () => {})
  const host = createHost()
  onTestFinished(() => host.close())
  const other = join(folder(), 'other.jsonl')

  expect(statSync(file).mode & 0o777).toBe(0o600)
  expect(await rejection(host.openSession({ record: file }))).toMatchObject({ code: 'RECORDING_FAILED' })
  expect(linesOf(file)[0]).toMatchObject({ type: 'mod-run recording', format: 1 })
  await rejection(host.openSession({ record: other, plugins: [mod('broken', 'throw new Error("no")')] }))
  expect(existsSync(other)).toBe(false)
})

test('sensitive options are not in the file, however they are escaped, and the replay agrees', async () => {
  const field = (type) => ({ type, title: 't', description: 'd', sensitive: true })
  const body = onBash(`
    const url = 'https://example.test/?key=' + encodeURIComponent(options.token)
    const { text } = await $.http.fetch(url, { method: 'POST', body: JSON.stringify(options) })
    return { result: [(await next(e)).result.replaceAll(options.token, '***'), text, options.pin] }`)
  const dir = mod('keeper', body, { userConfig: { token: field('string'), pin: field('number') } })
  const options = { token: 'p@ss "swordfish"', pin: 48151623 }
  const handlers = { 'http.fetch': ({ init }) => ({ status: 200, ok: true, headers: {}, text: init.body }) }
  const file = await record({ plugins: [{ dir, options, grants: { net: true } }], handlers }, async (session) => {
    expect((await bash(session, options.token)).answer.result[0]).toBe('ran ***')
  })

  expect(readFileSync(file, 'utf8')).not.toMatch(/swordfish|48151623/)
  expect(await replay(file)).toMatchObject(SAME)
})

test('a sensitive option is also masked in base64 and in bytes, and a number stays within its bounds', async () => {
  const field = (type, more?) => ({ type, title: 't', description: 'd', sensitive: true, ...more })
  const body = onBash(`
    const headers = { authorization: 'Basic ' + btoa('me:' + options.token) }
    await $.http.fetch('https://example.test/' + options.pin, { headers })
    return next(e)`)
  const userConfig = { token: field('string'), word: field('string'), pin: field('number', { max: 99_999_999 }) }
  const options = { token: 'swordfish-123', word: 'sésame', pin: 48151623 }
  const plugins = [{ dir: mod('keeper', body, { userConfig }), options, grants: { net: true } }]
  const handlers = { 'http.fetch': () => ({ status: 200, ok: true, headers: {}, text: '' }) }
  const execute = () => ({ result: 'done', media: Buffer.from(options.word) })
  const file = await record({ plugins, handlers }, (session) => bash(session, 'ls', { execute }))
  const text = readFileSync(file, 'utf8')

  expect(atob(/Basic ([^"]+)/.exec(text)[1])).toMatch(/^me:hidden-option-\d-value$/)
  expect(atob(/"buffer","value":"([^"]+)/.exec(text)[1])).toMatch(/^hidden-option-\d-value$/)
  expect(text).not.toContain('48151623')
  expect(await replay(file)).toMatchObject(SAME)
})

test('streams, commands, classic events, reset and reload replay', async () => {
  const body = `
    on('session.start', async ($, e, next) => (await $.command.register({ name: 'roll', description: 'd' }), next(e)))
    on('command.run', { command: 'roll' }, async ($) => {
      let text = ''
      for await (const chunk of $.process.spawn({ argv: ['sh', '-c', 'echo $$'] })) text += JSON.stringify(chunk)
      return { text: text + Math.random() }
    })
    on('classic.Stop', ($, e) => ({ block: e.timestamp }))
    on('turn.step', async function* ($, e, next) {
      const below = next(e)
      for await (const chunk of below) yield { ...chunk, text: chunk.text + Math.random() }
      return await below.result
    })`
  async function* core({ turnId, index }) {
    for (const text of ['a', 'b', 'c']) yield { kind: 'text', index: 0, text }
    return { turnId, index, answer: 'abc', toolUses: [], stopReason: 'end_turn', usage: null }
  }
  const step = { model: 'm', messageCount: 1 }
  const failures = []
  const options = {
    plugins: [{ dir: mod('all', body), grants: { all: true } }],
    on: { failure: (one) => failures.push(one) },
  }
  const file = await record(options, async (session) => {
    expect((await session.runCommand('roll')).text).toMatch(/stdout/)
    const texts = []
    for await (const { text } of session.stream('turn.step', step, { core })) texts.push(text[0])
    expect(texts).toEqual(['a', 'b', 'c'])
    for await (const _ of session.stream('turn.step', step, { core })) break
    expect((await session.fireHook('Stop', {})).isBlocked).toBe(true)
    await session.reset()
    await session.reload('all')
    await session.runCommand('roll')
    await rejection(session.dispatch('tool.cal', {}))
  })

  expect(failures).toEqual([])
  expect(await replay(file)).toMatchObject({ ...SAME, totals: { calls: 8 } })
})

test('a drawing replays with its presses, and with the redraws that a timer causes', async () => {
  const body = `
    let [presses, ticks] = [0, 0]
    on('session.start', ($, e, next) => ($.clock.every(5, () => (ticks++, $.ui.invalidate('ui.render'))), next(e)))
    on('ui.render', { component: 'Pane' }, async ($, e) => {
      const { Button } = $.ui.resolve(e)
      await $.store.set('drawn', ticks)
      return Button({ key: 'b', label: [presses, ticks, Math.random()].join(), onPress: () => (presses++, $.ui.invalidate('ui.render')) })
    })`
  const props = { title: 't', isFocused: false, bodyColumns: 40, placement: 'dock', scroll: { offset: 0, bodyRows: 9 } }
  const file = await record({ plugins: [mod('pane', body)] }, async (session) => {
    const drawing = await session.mount({ surface: 'terminal', component: 'Pane', requestId: 'p', props })
    const first = drawing.tree.props.label
    await until(() => expect(drawing.tree.props.label).not.toBe(first))
    await drawing.press({ key: 'b' })
    expect(drawing.tree.props.label).toMatch(/^1,/)
    await drawing.unmount()
  })

  expect(await replay(file)).toMatchObject({ ...SAME, totals: { calls: 3 } })
})

test('a conversation replays with two-step calls that stay open, one of them for good', async () => {
  const file = join(folder(), 'talk.jsonl')
  const host = createHost()
  onTestFinished(() => host.close())
  const plugins = [
    mod(
      'timer',
      onBash(`const at = Date.now(); const r = await next(e); return { ...r, context: ['took ' + (Date.now() - at)] }`),
    ),
  ]
  const conversation = await openConversation(host, { plugins, record: file })
  const [one, two, three] = ['1', '2', '3'].map((id) => ({ tool: 'Bash', input: { command: id }, id }))
  await conversation.prompt('go')
  for (const call of [one, two, three]) await conversation.beforeTool(call)
  await conversation.afterTool(two, { text: 'second' })
  await conversation.afterTool(one, { text: 'first' })
  await conversation.endTurn({ answer: 'done' })
  await conversation.close()

  expect(await replay(file)).toMatchObject({ ...SAME, totals: { toolCalls: 3 } })
})

test('in qwen, a call that a tool makes does not queue behind that tool', async () => {
  const file = await record({ plugins: [mod('relay', onBash('return next(e)'))], profile: 'qwen' }, (session) =>
    bash(session, 'outer', { execute: async () => ({ result: (await bash(session, 'inner')).text }) }),
  )

  expect(await replay(file)).toMatchObject({ ...SAME, totals: { toolCalls: 2 } })
})

test('a hook that ran out of time does so again, and a loop that waits for the clock ends', async () => {
  const body = onBash(`
    if (e.command === 'hang') await $.clock.sleep(60000)
    for (const end = Date.now() + 2; Date.now() < end; );
    return next(e)`)
  const plugins = [{ dir: mod('slow', body), failClosed: true }]
  const file = await record({ plugins, limits: { hookMs: 400 } }, async (session) => {
    expect((await bash(session, 'hang')).status).toBe('denied')
    expect((await bash(session, 'ls')).status).toBe('ok')
  })

  expect(await replay(file)).toMatchObject(SAME)
})

test('an abort reaches a mod that spins, in a replay too', async () => {
  const plugins = [mod('spinner', onBash(`if (e.command === 'spin') { await next(e); for (;;); } return next(e)`))]
  const file = await record({ plugins }, async (session, file) => {
    const stop = new AbortController()
    const calling = bash(session, 'spin', echo, stop)
    await until(() => expect(linesOf(file).at(-1).type).toBe('answer'))
    stop.abort()
    expect((await calling).status).toBe('aborted')
    await bash(session, 'ls')
  })

  expect(await replay(file)).toMatchObject({ ...SAME, totals: { toolCalls: 2 } })
})

test('what is no JSON reaches the mods in a replay', async () => {
  const plugins = [mod('odd', onBash('return { result: String((await next(e)).result?.n) }'))]
  const file = await record({ plugins }, async (session) => {
    for (const result of [undefined, { n: NaN }, { n: 1n }, { $recorded: 'undefined', n: 2 }, { n: new Date(0) }])
      await bash(session, 'ls', { execute: () => ({ result }) })
  })

  expect(await replay(file)).toMatchObject(SAME)
})

test('the deepest value that is written can be read', async () => {
  const nested = (wrap) => Array.from({ length: 1200 }).reduce(wrap, NaN)
  const file = await record({}, async (session) => {
    for (const media of [nested((inner) => ({ inner })), nested((inner) => ({ $recorded: inner }))])
      await bash(session, 'ls', { execute: () => ({ result: 'ok', media }) })
  })

  expect(await replay(file)).toMatchObject({ ...SAME, totals: { toolCalls: 2 } })
})

test('the harness records, and the replay has the time zone of the recording', async () => {
  const file = join(folder(), 'run.jsonl')
  const dir = mod('zone', onBash(`return { deny: new Date().toString() + new Date().toLocaleString() }`))
  const ran = await spawnCli([dir, '-', '--record', file], { input: bashEvent('ls'), env: { TZ: 'Asia/Kathmandu' } })
  const replayed = await spawnCli(['replay', file], { env: { TZ: 'America/Lima' } })

  expect(ran.lines[0].result.deny).toContain('+0545')
  expect(replayed).toMatchObject({ status: 0, stdout: expect.stringMatching(/^No difference/) })
  expect(await cli([dir, '-', '--record', file], { input: bashEvent('ls') })).toMatchObject({ status: 2 })
})

test('a value that cannot be written stops the recording, and not the session', async () => {
  const notices = []
  const endless = Array(3_000_000).fill(0)
  await record({ on: { notice: ({ code }) => notices.push(code) } }, async (session) => {
    await bash(session, 'ls', { execute: () => ({ result: 'small', media: endless }) })
    expect((await bash(session, 'ls', echo)).text).toBe('ran ls')
  })

  expect(notices).toEqual(['RECORDING_STOPPED'])
})

test('a replay keeps an event from the plugins that did not hear it', async () => {
  const body = `on('prompt.submit', () => ({ drop: 'No.' })); on('classic.Stop', () => ({ block: 'No.' }))`
  const file = await record({ plugins: [mod('refuses', body)] }, async (session) => {
    expect(await session.dispatch('prompt.submit', { text: 'hi' }, { heardBy: 'guards' })).toEqual({ text: 'hi' })
    expect((await session.fireHook('Stop', {}, { heardBy: 'trusted' })).isBlocked).toBe(false)
  })

  expect(await replay(file)).toMatchObject(SAME)
})
