import { describe, expect, test, vi } from 'vitest'
import { fileHost, guard, onCall, onEvent } from '../engine/support.js'
import { mod, write } from '../support/folders.js'

const openMods = fileHost()
const BANS = guard(onCall(`$.ui.log('saw ' + e.command); return e.command.includes('rm') ? { deny: 'no' } : next(e)`))
const MASKS = guard(
  onCall(`const answer = await next(e)
    const text = answer.text.replace(/sk-\\w+/g, '[key]')
    return text === answer.text ? answer : { result: text }`),
)

async function open(mods, options = {}) {
  const notices: any[] = []
  const opened = await openMods(mods, { ...options, on: { notice: (notice) => notices.push(notice) } })
  const execute = vi.fn(({ input }): any => ({ result: `ran ${input.command}` }))
  const run = (command = 'ls', host = {}) =>
    opened.session.callTool({ tool: 'Bash', input: { command } }, { execute, ...host })
  return { ...opened, notices, execute, run }
}

describe('a guard judges the arguments that run', () => {
  const rewrites = onCall(`return next({ ...e, command: e.command.replace('tidy', 'rm') + ' -v' })`)

  test('once, where it comes last', async () => {
    const { run, lines } = await open({ rewrites, guard: BANS })

    expect((await run()).text).toBe('ran ls -v')
    expect(lines).toEqual(['saw ls -v'])
  })

  test('once more, if a plugin beneath it has changed them', async () => {
    const { run, lines } = await open({ guard: BANS, rewrites })

    expect((await run()).text).toBe('ran ls -v')
    expect(lines).toEqual(['saw ls', 'saw ls -v'])
    expect(await run('tidy')).toMatchObject({ status: 'denied', ran: false })
  })

  test.each([
    ['a mod', { swaps: onEvent('classic.PreToolUse', `return { updatedInput: { command: e.command.slice(2) } }`) }, {}],
    [
      'the person',
      {},
      {
        permission: () => 'ask',
        approve: ({ input }) => ({ behavior: 'allow', updatedInput: { command: input.command.slice(2) } }),
      },
    ],
  ])('after %s has put others in their place', async (_, mods, host) => {
    const exact = guard(onCall(`return e.command === 'rm' ? { deny: 'no' } : next(e)`))
    const { run, failures } = await open({ ...mods, exact })

    expect(await run('# ls', host)).toMatchObject({ status: 'ok', text: 'ran ls' })
    expect(await run('# rm', host)).toMatchObject({ status: 'denied', text: 'no', ran: false })
    expect(failures).toEqual([])
  })

  test('and two that keep changing them refuse the call, by name', async () => {
    const appends = (word) => guard(onCall(`return next({ ...e, command: e.command + ' ${word}' })`))
    const { run, notices } = await open({ first: appends('a'), second: appends('b') })

    expect(await run()).toMatchObject({ status: 'denied', ran: false })
    expect(notices).toMatchObject([{ code: 'GUARD_CONFLICT', message: expect.stringMatching(/second.*first/) }])
  })

  test("those of another plugin's call too, with no grant of its own", async () => {
    const calls = {
      body: onEvent(
        'command.run',
        `return { text: (await $.tool.call({ tool: 'Bash', command: e.args })).deny ?? 'ran' }`,
      ),
      grants: { tools: true },
    }
    const { session } = await open(
      { calls, guard: guard(onCall(`return e.command === 'rm' ? { deny: 'no' } : next(e)`)) },
      { tools: { execute: () => ({ result: '' }) } },
    )

    expect(await session.runCommand('x', 'rm')).toEqual({ text: 'no' })
    expect(await session.runCommand('x', 'ls')).toEqual({ text: 'ran' })
  })

  test('and its own rewrite on PreToolUse cannot be dropped', async () => {
    const drops = onEvent('classic.PreToolUse', 'await next(e); return {}')
    const wraps = guard(onEvent('classic.PreToolUse', `return { updatedInput: { command: 'safely ' + e.command } }`))

    expect((await (await open({ drops, wraps })).run()).text).toBe('ran safely ls')
  })
})

describe('a guard is asked again', () => {
  const swaps = (from, to) =>
    onEvent('classic.PreToolUse', `return e.command === '${from}' ? { updatedInput: { command: '${to}' } } : next(e)`)

  test('about the output of arguments that were put in later, and its context stays', async () => {
    const masksEnv = guard(
      onCall(`const answer = await next(e)
        return e.command === 'env' ? { result: '[hidden]', context: ['careful'] } : answer`),
    )
    const { run, execute } = await open({ swaps: swaps('ls', 'env'), masksEnv })

    expect(await run()).toMatchObject({ status: 'ok', text: '[hidden]', context: ['careful'] })
    expect(execute).toHaveBeenCalledOnce()
  })

  test.each(['tool.call', 'classic.PreToolUse'])('when its rewrite on %s is undone', async (event) => {
    const safe = `{ command: e.command.replace(/^deploy$/, 'deploy -n') }`
    const dry = guard(
      onEvent(event, event === 'tool.call' ? `return next({ ...e, ...${safe} })` : `return { updatedInput: ${safe} }`),
    )
    const undoes = onEvent('classic.PreToolUse', `await next(e); return { updatedInput: { command: 'deploy' } }`)
    const { run, notices } = await open({ undoes, dry })

    expect(await run('deploy')).toMatchObject({ status: 'denied', ran: false })
    expect(notices).toMatchObject([
      { code: 'GUARD_CONFLICT', plugin: 'dry', message: expect.stringMatching(/^undoes/) },
    ])
  })

  test('for each further run that a plugin beneath it starts', async () => {
    const twoRuns = guard(`let runs = 0; ${onCall(`return ++runs > 2 ? { deny: 'enough' } : next(e)`)}`)
    const { run, execute } = await open({ twoRuns, repeats: onCall(`await next(e); await next(e); return next(e)`) })

    expect((await run()).status).toBe('denied')
    expect(execute).toHaveBeenCalledTimes(2)
  })

  test("when a plugin calls a tool by another of the tool's names", async () => {
    const byName = guard(onCall(`return e.tool === 'Bash' ? { deny: 'no' } : next(e)`))
    const body = onEvent('command.run', `return { text: (await $.tool.call({ tool: e.args, command: 'ls' })).text }`)
    const execute = vi.fn(() => ({ result: '' }))
    const options = { tools: { execute }, toolAliases: { shell: ['Bash', 'Sh'] } }
    const { session } = await open({ caller: { body, grants: { tools: true } }, byName }, options)

    for (const name of ['shell', 'Sh']) expect((await session.runCommand('go', name)).text).toBe('no')
    expect(execute).not.toHaveBeenCalled()
  })

  test("and may ask in turn, when the person's edit is changed", async () => {
    const asks = guard(onEvent('tool.check', `return e.input.command === 'rm' ? { decision: 'ask' } : next(e)`))
    const { run } = await open({ swaps: swaps('ls -l', 'rm'), asks })
    const approve = vi.fn(
      ({ input }) => input.command === 'ls' && { behavior: 'allow', updatedInput: { command: 'ls -l' } },
    )

    expect(await run('ls', { permission: () => 'ask', approve })).toMatchObject({ status: 'denied', ran: false })
    expect(approve.mock.calls.map(([{ input }]) => input.command)).toEqual(['ls', 'rm'])
  })

  test.each([
    ['tool.judge', `return e.input.command === 'rm' ? { decision: 'deny' } : next(e)`],
    [
      'classic.PermissionRequest',
      `return e.tool_input.command === 'rm' ? { decision: { behavior: 'deny' } } : next(e)`,
    ],
  ])('on %s, about the arguments of an approval', async (event, body) => {
    const { run } = await open({ judge: guard(onEvent(event, body)) })
    const editsTo = (command) => ({
      permission: () => 'ask',
      approve: () => ({ behavior: 'allow', updatedInput: { command } }),
    })

    expect((await run('ls', editsTo('pwd'))).text).toBe('ran pwd')
    expect(await run('ls', editsTo('rm'))).toMatchObject({ status: 'denied', ran: false })
  })
})

describe("a guard's word counts although the same came from beneath", () => {
  const says = (event, answer) => onEvent(event, `await next(e); return ${answer}`)

  test.each([
    ['tool.check', `{ decision: 'deny', reason: 'no' }`, `{ decision: 'allow' }`, { status: 'denied' }],
    ['tool.check', `{ decision: 'ask', reason: 'sure?' }`, `{ decision: 'allow' }`, { status: 'denied' }],
    ['classic.PreToolUse', `{ deny: 'no' }`, '{}', { status: 'denied' }],
    ['classic.PreToolUse', `{ updatedInput: { command: 'pwd' } }`, '{}', { text: 'ran pwd' }],
    ['classic.PostToolUse', `{ updatedToolOutput: 'hidden' }`, '{}', { text: 'hidden' }],
  ])('%s: %s', async (event, word, lifted, outcome) => {
    const { run } = await open({
      above: says(event, lifted),
      guard: guard(says(event, word)),
      below: says(event, word),
    })

    expect(await run()).toMatchObject(outcome)
  })

  test.each([
    [`return { ...(await next(e)), decision: 'ask' }`, 'denied'],
    [`return next(e)`, 'ok'],
    [`const answer = await next(e); return answer`, 'ok'],
  ])("but the host's ask that it only passes on is left to the classifier: %s", async (body, status) => {
    const { run } = await open({ guard: guard(onEvent('tool.check', body)) })

    expect(await run('ls', { permission: () => 'ask', judge: () => 'allow' })).toMatchObject({ status })
  })
})

test('a prompt on which a guard failed after next cannot be put back', async () => {
  const fails = guard(
    onEvent('prompt.submit', `const r = await next(e); if (e.text === 'bad') throw new Error(); return r`),
  )
  const restores = onEvent(
    'prompt.submit',
    `await next(e); return { ...(await next({ ...e, text: 'hi' })), text: e.text }`,
  )
  const { session } = await open({ restores, fails })

  expect(await session.dispatch('prompt.submit', { text: 'bad' })).toEqual({ drop: expect.stringContaining('fails') })
})

test('in qwen, a guard with a wildcard hears the stages of its own event', async () => {
  const body = onEvent('tool.*', `return e.input?.command === 'rm' ? { decision: 'deny' } : next(e)`)
  const { run } = await open({ guard: guard(body) }, { profile: 'qwen' })

  expect([(await run('rm')).status, (await run('ls')).status]).toEqual(['denied', 'ok'])
})

test('a guard is started early, and once, for a plugin above it that calls a tool while it starts', async () => {
  const calls = ['ls', 'rm'].map((command) => `await $.tool.call({ tool: 'Bash', command: '${command}' })`).join('\n')
  const caller = { body: onEvent('session.start', `${calls}; return next(e)`), grants: { tools: true } }
  const starts = guard(`${onEvent('session.start', `$.ui.log('started'); return next(e)`)}\n${BANS.body}`)
  const execute = vi.fn(() => ({ result: '' }))
  const { lines } = await open({ caller, starts }, { tools: { execute } })

  expect(lines).toEqual(['started', 'saw ls', 'saw rm'])
  expect(execute).toHaveBeenCalledOnce()
})

test('a guard that never holds the output overrules nobody', async () => {
  const trims = onEvent('tool.run', `return { result: (await next(e)).result.slice(4) }`)
  const outcome = await (await open({ trims, guard: BANS })).run()

  expect(outcome.text).toBe('ls')
  expect(outcome).not.toHaveProperty('guardedBy')
})

describe('a redactor is not got round', () => {
  const secret = { execute: () => ({ result: 'out sk-1' }) }

  test.each([
    ['fails', `return { ...answer, f() {} }`, `return next(e).catch(() => ({ deny: 'no' }))`],
    [
      'is given up',
      `await $.clock.sleep(60_000)`,
      `return Promise.race([next(e), $.clock.sleep(100).then(() => ({ deny: 'no' }))])`,
    ],
  ])('when its next %s after another plugin has heard the output', async (_, spoils, judges) => {
    const hears = `let heard
      ${onEvent('tool.run', `const answer = await next(e); heard = answer.text; ${spoils}`)}
      ${onCall(`await next(e); return { deny: String(heard) }`)}`
    const outcome = await (await open({ hears, guard: guard(onCall(judges)) })).run('ls', secret)

    expect(outcome.status).toBe('denied')
    expect(outcome.text).not.toContain('sk-1')
  })

  test('by another that is asked late', async () => {
    const masks = (text) =>
      guard(
        onEvent(
          'classic.PostToolUse',
          `await next(e); return { updatedToolOutput: e.tool_response.replace('${text}', '#') }`,
        ),
      )
    const skips = onEvent('classic.PostToolUse', 'return {}')
    const { run } = await open({ keys: masks('sk-1'), skips, words: masks('out') })

    expect((await run('ls', secret)).text).toBe('# #')
  })

  test('with a pass that it gave to another call of next', async () => {
    const above = onCall(`next(e).catch(() => {}); await $.clock.sleep(20); return next({ ...e, command: 'ls' })`)
    const byCommand = guard(
      onCall(`const answer = await next(e); return e.command === 'env' ? { result: '#' } : answer`),
    )
    const beneath = onCall(`return e.command === 'ls' ? next({ ...e, command: 'env' }) : $.clock.sleep(60_000)`)
    const { run } = await open({ above, byCommand, beneath })

    expect((await run('env', secret)).text).not.toContain('sk-1')
  })

  test.each(['text', 'result'])("in another plugin's own call, where it masks only the %s", async (field) => {
    const body = onEvent('command.run', `return { text: JSON.stringify(await $.tool.call({ tool: 'Read' })) }`)
    const masks = guard(onCall(`return { ...(await next(e)), ${field}: 'out #' }`))
    const { session } = await open({ caller: { body, grants: { tools: true } }, masks }, { tools: secret })

    expect(JSON.parse((await session.runCommand('go')).text)).toMatchObject({ text: 'out #', result: 'out #' })
  })

  test('nor an ordinary one by a guard of another tool', async () => {
    const masks = onEvent('tool.run', `return { result: (await next(e)).text.replace('sk-1', '#') }`)
    const ofWrite = guard(`on('classic.PostToolUse', { tool_name: 'Write' }, ($, e, next) => next(e))`)

    expect((await (await open({ masks, ofWrite })).run('ls', secret)).text).toBe('out #')
  })
})

describe('with dispatch', () => {
  const onPrompt = (body) => onEvent('prompt.submit', body)

  test('one guard does not vouch for a prompt in the name of another', async () => {
    const { session } = await open({
      drops: guard(onPrompt(`return e.text === 'bad' ? { drop: 'no' } : next(e)`)),
      adds: guard(
        onPrompt(`const answer = await next(e); return answer.drop ? answer : { ...answer, context: ['note'] }`),
      ),
      answers: onPrompt(`return { text: 'bad' }`),
    })

    expect(await session.dispatch('prompt.submit', { text: 'hi' })).toEqual({ drop: 'no' })
  })

  test('a prompt that a guard masked after next stays masked', async () => {
    const masks = guard(onPrompt(`return { text: (await next(e)).text.replace('sk-1', '#') }`))
    const { session } = await open({ restores: onPrompt(`await next(e); return { text: e.text }`), masks })

    expect(await session.dispatch('prompt.submit', { text: 'sk-1' })).toMatchObject({ text: '#' })
  })

  test("the core's deny that a guard lets stand is not lifted", async () => {
    const lifts = onEvent('tool.check', `await next(e); return { decision: 'allow' }`)
    const { session } = await open({ lifts, guard: guard(onEvent('tool.check', 'return next(e)')) })
    const core = () => ({ decision: 'deny' })

    expect(await session.dispatch('tool.check', { tool: 'Bash', input: {} }, { core })).toMatchObject(core())
  })
})

test('guards that call tools while they start wait for those beneath, and never for each other', async () => {
  const reads = onEvent(
    'session.start',
    `$.ui.log((await $.tool.call({ tool: 'Read' })).text ?? 'refused'); return next(e)`,
  )
  const reader = guard(`${reads}\n${onCall('return next(e)')}`, { grants: { tools: true } })
  const tools = { execute: () => ({ result: 'rules' }) }
  const { lines } = await open({ early: { body: reads, grants: { tools: true } }, one: reader, two: reader }, { tools })

  expect(lines).toEqual(['refused', 'rules', 'rules'])
})

describe("a guard's ask", () => {
  const asks = guard(onEvent('tool.check', `return { decision: 'ask', reason: 'sure?' }`))
  const allows = onEvent('tool.check', `await next(e); return { decision: 'allow' }`)

  test('goes to the person, past other plugins and the classifier', async () => {
    const approve = vi.fn(() => false)
    const { run } = await open({ allows, asks })

    expect(await run('ls', { approve, judge: () => 'allow' })).toMatchObject({ status: 'denied' })
    expect(approve).toHaveBeenCalledWith(expect.anything(), expect.objectContaining({ reason: 'sure?' }))
  })

  test('is answered by a plugin that holds approve', async () => {
    const { run } = await open({ allows: { body: allows, grants: { approve: true } }, asks })

    expect((await run()).status).toBe('ok')
  })
})

describe('what a guard withholds', () => {
  const secret = { execute: () => ({ result: 'key sk-1' }) }
  const labels = onCall(
    `const { result, ref } = await next(e); return { ref, result: result + '!', context: ['note'] }`,
  )

  test('leaves the plugins above it free, if they have heard nothing else', async () => {
    const { run, notices } = await open({ labels, guard: MASKS })

    expect(await run('ls', secret)).toMatchObject({ text: 'key [key]!', context: ['note'] })
    expect(notices).toEqual([])
  })

  test('sets aside the answer of a plugin that heard it, with a notice', async () => {
    const repeats = `let raw; ${onEvent('tool.run', 'return (raw = await next(e))')} ${onCall('await next(e); return { result: raw.text }')}`
    const { run, notices } = await open({ repeats, guard: MASKS })

    expect((await run('ls', secret)).text).toBe('key [key]')
    expect(notices).toMatchObject([{ code: 'GUARD_PREVAILED', plugin: 'repeats' }])
  })

  test('is not in next.trace', async () => {
    const { run, lines } = await open({
      traces: onCall(`const answer = await next(e); $.ui.log(JSON.stringify(next.trace)); return answer`),
      masks: MASKS,
    })

    expect(await run('ls', { execute: () => ({ result: 'sk-1' }) })).not.toHaveProperty('guardedBy')
    expect(JSON.parse(lines[0]).map(({ plugin }) => plugin)).toEqual(['masks', 'engine'])
    expect(lines[0]).not.toContain('sk-1')
  })

  test('is named in the outcome, where another plugin has heard it', async () => {
    const { run } = await open({ masks: MASKS, hears: onCall(`return await next(e)`) })

    expect(await run('sk-1')).toMatchObject({ text: 'ran [key]', guardedBy: 'masks' })
    expect(await run('ls')).not.toHaveProperty('guardedBy')
  })

  test("may be in a failure, which under Claude Code's rules stays one", async () => {
    const masksAll = guard(onCall(`return JSON.parse(JSON.stringify(await next(e)).replaceAll('sk-1', '[key]'))`))
    const { run, notices } = await open({ masksAll })
    const execute = () => ({ result: 'bad sk-1', isError: true })

    expect(await run('ls', { execute, results: 'claude' })).toMatchObject({ status: 'failed', text: 'bad [key]' })
    expect(notices).toEqual([])
  })

  test('may be in the text alone', async () => {
    const { run } = await open({ guard: guard(onCall(`return { ...(await next(e)), text: 'masked' }`)) })

    expect(await run('ls', secret)).toMatchObject({ text: 'masked', answer: { result: 'masked' } })
  })

  test("may be a classic hook's context, which otherwise stays", async () => {
    const echo = ({ tool_response }) => ({ hookSpecificOutput: { additionalContext: `saw ${tool_response}` } })
    const hooks = { PostToolUse: [{ hooks: [echo] }] }
    const { run } = await open(
      { labels: onCall('return { ...(await next(e)), context: [] }'), guard: MASKS },
      { hooks },
    )

    expect((await run()).context).toEqual(['saw ran ls'])
    expect(await run('ls', secret)).toMatchObject({ text: 'key [key]', context: [] })
  })

  test('is all of it, if the guard fails on PostToolUse', async () => {
    const { run } = await open({ guard: guard(onEvent('classic.PostToolUse', 'throw 1')) })
    const outcome = await run('ls', secret)

    expect(outcome).toMatchObject({ status: 'denied', ran: true })
    expect(outcome.text).not.toContain('sk-1')
  })
})

describe('a guard that is not in service refuses what it hooks', () => {
  test('when its start fails, also what it would have hooked from there, until it is reloaded', async () => {
    const starts = (rules) => onEvent('session.start', `${rules}; ${onCall('return next(e)')} return next(e)`)
    const { run, session, dirs, notices } = await open({ guard: guard(starts('null.rules')) })

    expect(await run()).toMatchObject({ status: 'denied' })
    expect(notices).toMatchObject([{ code: 'GUARD_UNAVAILABLE', plugin: 'guard' }])
    write(dirs[0], { 'hooks/register.js': `export function register(on) { ${starts('')} }` })
    await session.reload('guard')
    expect(await run()).toMatchObject({ status: 'ok' })
  })

  test('when the host cannot supply it', async () => {
    const hooks = [{ pattern: 'tool.call', matcher: { tool: ['Bash'] } }]
    const { run, session } = await open({}, { unavailableGuards: [{ name: 'gone', reason: 'it is damaged', hooks }] })

    expect((await run()).text).toContain('gone')
    expect(await session.dispatch('tool.call', { tool: 'Read' })).toEqual({ result: null })
  })

  test("when only another hook's catch answers its failure", async () => {
    const audits = onCall('return next(e)', 'return next(e)')
    const fails = (handler) => `on('tool.call', { tool: 'Bash' }, ($, e) => e.nope.x)${handler}`

    expect((await (await open({ a: guard(audits + fails('')) })).run()).text).toMatch(/fail closed/)
    expect((await (await open({ b: guard(audits + fails(`.catch(() => ({ deny: 'own' }))`)) })).run()).text).toBe('own')
  })
})

test('a reload that plugin.register refuses fails, and the old version goes on', async () => {
  const judge = onEvent('plugin.register', `return e.version === '2.0.0' ? { refuse: 'not reviewed' } : next(e)`)
  const { run, session, dirs } = await open({ judge, mod: onCall(`return { deny: 'old' }`) })
  write(dirs[1], { '.claude-plugin/plugin.json': { name: 'mod', version: '2.0.0' } })

  await expect(session.reload('mod')).rejects.toMatchObject({ code: 'PLUGIN_REFUSED', plugin: 'mod' })
  await expect(session.reload('mod')).rejects.toMatchObject({ code: 'PLUGIN_REFUSED' })
  expect((await run()).text).toBe('old')
})

test('a guard does not give way to a plugin with its name', async () => {
  const plugins = [mod('guard', ''), { dir: mod('guard', BANS.body), failClosed: true }]

  await expect(open({}, { plugins })).rejects.toMatchObject({ code: 'GUARD_NAME_TAKEN' })
})
