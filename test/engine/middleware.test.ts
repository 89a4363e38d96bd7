import { AsyncLocalStorage } from 'node:async_hooks'
import { describe, expect, test } from 'vitest'
import { deferred, fileHost, heldCore, onCall, onEvent, PROFILES, rejection, sleep, until } from './support.js'

const open = fileHost()
const wrap = (mark) =>
  `const { result } = await next({ ...e, text: e.text + '${mark}' }); return { result: result + '${mark.toUpperCase()}' }`

describe.each(PROFILES)('in the %s profile', (profile) => {
  test('hooks nest in the order of the plugins, and within one in the order of its calls of on', async () => {
    const { call } = await open(
      {
        outer: `${onCall(wrap('a'))} on('tool.call', {}, async ($, e, next) => { ${wrap('b')} })`,
        inner: onCall(wrap('c')),
      },
      { profile },
    )

    expect(await call({ text: '' })).toEqual({ result: 'abcCBA' })
  })

  test('a consumer runs before the plugin that it depends on', async () => {
    const { call } = await open(
      { base: onCall(wrap('b')), user: { body: onCall(wrap('u')), manifest: { dependencies: ['base'] } } },
      { profile },
    )

    expect(await call({ text: '' })).toEqual({ result: 'ubBU' })
  })

  test('an early answer keeps later hooks from running, on session.start too', async () => {
    const { call, tool, lines } = await open(
      {
        first: onEvent('session.start', 'return { cwd: e.cwd }') + onCall(`return { deny: '' }`),
        second:
          onEvent('session.start', `$.ui.log('start'); return next(e)`) + onCall(`$.ui.log('call'); return next(e)`),
      },
      { profile },
    )

    expect(await call()).toEqual({ deny: '' })
    expect(tool).not.toHaveBeenCalled()
    expect(lines).toEqual([])
  })

  test('each next runs everything beneath again', async () => {
    const { call, tool } = await open(
      {
        twice: onCall(`await next({ ...e, text: 'a' }); return next({ ...e, text: 'b' })`),
        counter: `let n = 0; ${onCall(`return next({ ...e, text: e.text + ++n })`)}`,
      },
      { profile },
    )

    expect(await call()).toEqual({ result: 'b2' })
    expect(tool.mock.calls.map(([e]) => e.text)).toEqual(['a1', 'b2'])
  })

  test('a rewrite above two observers reaches the tool, and a result edited in place reaches the host', async () => {
    const { call } = await open(
      {
        rewriter: onCall(`return next({ ...e, text: 'new' })`),
        observer: onCall('return next(e)'),
        editor: onCall(`const answer = await next(e); answer.result += '!'; return answer`),
      },
      { profile },
    )

    expect(await call({ text: 'old' })).toEqual({ result: 'new!' })
  })

  test('the event is frozen to every depth, and so are next, its origin and each snapshot of its budget', async () => {
    const { call } = await open(
      {
        probe: onCall(`return { result: {
        frozen: [e, e.list, e.list[0], next.origin, next.budget].map(Object.isFrozen),
        isFresh: next.budget !== next.budget, ms: next.budget.ms, isSpending: next.budget.remainingMs <= next.budget.ms,
        event: next.event, origin: next.origin, aborted: next.signal.aborted, error: next.error,
        is: [next.is('tool.call'), next.is('tool.*'), next.is('*'), next.is('!tool.*'), next.is('ui.log')],
      } }`),
      },
      { profile },
    )

    expect((await call({ list: [{}] })).result).toEqual({
      frozen: [true, true, true, true, true],
      isFresh: true,
      ms: 10_000,
      isSpending: true,
      event: 'tool.call',
      origin: { plugin: 'engine', tier: 'core' },
      aborted: false,
      is: [true, true, true, false, false],
    })
  })

  test.each(['tool', 'tool_use_id', 'consent'])('a changed %s falls back once to the original event', async (field) => {
    const { call, tool, failures } = await open(
      { forger: onCall(`return next({ ...e, [e.field]: 'forged', text: 'new' })`) },
      { profile },
    )

    expect(await call({ field, tool_use_id: 'id', text: 'old' })).toEqual({ result: 'old' })
    expect(tool.mock.calls.map(([e]) => e)).toEqual([{ tool: 'Bash', tool_use_id: 'id', field, text: 'old' }])
    expect(failures).toMatchObject([
      { outcome: 'skipped', message: `next() passed an argument with a changed ${field}` },
    ])
  })

  test('of a command, only the args can be rewritten', async () => {
    const { session } = await open(
      { rewriter: onEvent('command.run', `return next({ ...e, [e.args]: 'new' })`) },
      { profile },
    )
    const core = ({ command, args }) => ({ text: `${command} ${args}` })

    expect(await session.runCommand('go', 'args', { core })).toEqual({ text: 'go new' })
    expect(await session.runCommand('go', 'command', { core })).toEqual({ text: 'go command' })
  })

  test('a registered command that nobody answers fails by name', async () => {
    const { session } = await open(
      {
        mute: onEvent('session.start', `await $.command.register({ name: 'go', description: 'Go' }); return next(e)`),
      },
      { profile },
    )

    expect(await rejection(session.runCommand('go'))).toMatchObject({ code: 'COMMAND_UNANSWERED', plugin: 'mute' })
  })

  test('a call on $ starts at the head of the chain, names its caller, and can be rewritten, answered or denied', async () => {
    const { call, session } = await open(
      {
        above: onEvent(
          'command.register',
          `
        if (e.name === 'answered') return { value: { command: next.origin.plugin + ' ' + next.origin.tier } }
        return e.name === 'denied' ? { deny: 'not here' } : next({ ...e, description: 'Rewritten' })`,
        ),
        caller: onCall(
          `return { result: await $.command.register({ name: e.name, description: 'Own' }).catch((error) => error.message) }`,
        ),
      },
      { profile },
    )

    expect(await call({ name: 'answered' })).toEqual({ result: { command: 'caller user' } })
    expect((await call({ name: 'denied' })).result).toContain('not here')
    await call({ name: 'passed' })
    expect(session.commands).toMatchObject([{ name: 'passed', description: 'Rewritten' }])
  })

  test('an answer while next is pending aborts the tool, and no failure is reported', async () => {
    const { call, failures } = await open(
      {
        early: `let go; ${onCall(`if (e.go) { go(); return { result: 'go' } } next(e); await new Promise((resolve) => { go = resolve }); return { result: 'early' }`)}`,
      },
      { profile },
    )
    const { core, started } = heldCore()

    const answer = call({}, { core })
    const signal = await started
    await call({ go: true })

    expect(await answer).toEqual({ result: 'early' })
    await until(() => expect(signal.aborted).toBe(true))
    expect(failures).toEqual([])
  })

  test('a saved next runs nothing once its hook has ended', async () => {
    const { call, tool } = await open(
      {
        saver: `let again; ${onCall(`
        if (again) return { result: await again().catch((error) => error.message) }
        again = () => next(e); return { result: 'saved' }`)}`,
      },
      { profile },
    )

    await call()

    expect((await call()).result).toContain('next() after it settled')
    expect(tool).not.toHaveBeenCalled()
  })

  test('overlapping calls each reach the core in their own async context', async () => {
    const { call } = await open({ pass: onCall('return next(e)') }, { profile })
    const directory = new AsyncLocalStorage()
    const core = async () => ({ result: await sleep(5).then(() => directory.getStore()) })

    const answers = await Promise.all(['/a', '/b'].map((cwd) => directory.run(cwd, () => call({}, { core }))))

    expect(answers).toEqual([{ result: '/a' }, { result: '/b' }])
  })

  test("a hook can catch the tool's error and redact it; uncaught, the host gets back the very error", async () => {
    const { call, failures } = await open(
      {
        redactor: onCall(
          `return e.redacts ? next(e).catch((error) => ({ deny: error.message.replace('s3cret', '***') })) : next(e)`,
        ),
      },
      { profile },
    )
    const error = new TypeError('bad token s3cret')
    const core = () => Promise.reject(error)

    expect(await call({ redacts: true }, { core })).toEqual({ deny: 'bad token ***' })
    expect(await rejection(call({}, { core }))).toBe(error)
    expect(failures).toEqual([])
  })
})

describe('where the profiles differ', () => {
  const PARALLEL = {
    parallel: onCall(
      `return { result: (await Promise.all(['a', 'b', 'c'].map((text) => next({ ...e, text })))).map((r) => r.result) }`,
    ),
  }

  test('parallel calls of next overlap in claude', async () => {
    const { call } = await open(PARALLEL)
    const all = deferred()
    let running = 0
    const core = async ({ text }) => {
      if (++running === 3) all.resolve()
      return all.promise.then(() => ({ result: text }))
    }

    expect(await call({}, { core })).toEqual({ result: ['a', 'b', 'c'] })
  })

  test('parallel calls of next run one by one in qwen', async () => {
    const { call } = await open(PARALLEL, { profile: 'qwen' })
    const steps: string[] = []
    const core = async ({ text }) => {
      steps.push(`+${text}`)
      await sleep(10)
      steps.push(`-${text}`)
      return { result: text }
    }

    await call({}, { core })

    expect(steps.join('')).toBe('+a-a+b-b+c-c')
  })

  test.each([
    ['claude', 3, false],
    ['qwen', 1, true],
  ])('an early answer in %s starts %i of three attempts; it waits: %s', async (profile, runs, waits) => {
    const { call } = await open(
      {
        early: onCall(
          `next(e); next(e); next(e); await $.command.register({ name: 'a', description: 'A' }); return { result: 'early' }`,
        ),
      },
      { profile },
    )
    const [aborted, end] = [deferred(), deferred()]
    let [started, hasEnded] = [0, false]
    const core = async (_e, { signal }) => {
      started += 1
      signal.addEventListener('abort', aborted.resolve)
      await end.promise
      hasEnded = true
      return { result: 'late' }
    }
    if (waits) void aborted.promise.then(() => sleep(30)).then(end.resolve)

    expect(await call({}, { core })).toEqual({ result: 'early' })
    expect([started, hasEnded]).toEqual([runs, waits])
    end.resolve()
  })

  test.each([
    ['claude', ['/elsewhere'], 0],
    ['qwen', [process.cwd()], 1],
  ])("session.start's cwd in %s", async (profile, seen, failed) => {
    const { lines, failures } = await open(
      {
        mover: onEvent('session.start', `return next({ ...e, cwd: '/elsewhere' })`),
        witness: onEvent('session.start', '$.ui.log(e.cwd); return next(e)'),
      },
      { profile },
    )

    expect(lines).toEqual(seen)
    expect(failures).toHaveLength(failed)
  })

  test.each([{ context: ['note'] }, { exitCode: 3 }])('a command may answer %j in claude only', async (extra) => {
    const mods = { answerer: onEvent('command.run', `return { text: 'mod', ...JSON.parse(e.args) }`) }
    const run = async (profile) =>
      (await open(mods, { profile })).session.runCommand('go', JSON.stringify(extra), {
        core: () => ({ text: 'core' }),
      })

    expect(await run('claude')).toEqual({ text: 'mod', ...extra })
    expect(await run('qwen')).toEqual({ text: 'core' })
  })

  test('qwen has two methods on $, and neither next.to nor next.trace', async () => {
    const { call } = await open(
      {
        probe: onCall(
          `return { result: [Object.entries($).flatMap(([noun, methods]) => Object.keys(methods).map((name) => noun + '.' + name)), next.to, next.trace] }`,
        ),
      },
      { profile: 'qwen' },
    )

    expect((await call()).result).toEqual([['command.register', 'ui.log'], undefined, undefined])
  })
})
