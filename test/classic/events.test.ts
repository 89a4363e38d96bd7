import { setTimeout as sleep } from 'node:timers/promises'
import { stopFailureKindOf, writeTodos } from 'mod-run'
import { describe, expect, test, vi } from 'vitest'
import { HOOK_EVENTS } from '../../host/classic/format/events.js'
import { fire, fixture, latch, LS, mod, open, PATIENT, says, sh } from './support.js'

const context = (additionalContext) => ({ hookSpecificOutput: { additionalContext } })
const python = (script) => sh('python3', { args: [fixture(`scripts/${script}`)] })

test('every event reaches the mods and then its hooks', async () => {
  const names = Object.keys(HOOK_EVENTS)
  const heard = []
  const hooks = Object.fromEntries(
    names.map((name) => [name, [{ hooks: [(e) => void heard.push(e.hook_event_name)] }]]),
  )
  const plugins = [mod(`on('classic.*', ($, e, next) => { $.ui.log(next.event); return next(e) })`)]
  const { session, logs, failures } = await open({ hooks, plugins })
  for (const name of names) await session.fireHook(name, { ...LS, prompt: '' })
  await session.close()
  expect([heard.sort(), logs, failures]).toEqual([names.toSorted(), names.map((name) => `classic.${name}`), []])
})

describe('several hooks', () => {
  test('run in parallel and merge in the order of configuration', async () => {
    const second = latch()
    const hooks = [async () => (await second, context('first')), () => (second.release(), context('second'))]
    expect((await fire('SessionStart', { source: 'clear' }, hooks)).outcome.context).toBe('first\nsecond')
  })

  test('all run in sequence when one group asks, each with the rewrites so far, past a block', async () => {
    const last = vi.fn()
    const PreToolUse = [
      { hooks: [says({ hookSpecificOutput: { tool_input: { timeout: 5 } } })] },
      { sequential: true, hooks: [says({ decision: 'block' }), last] },
    ]
    const { session } = await open({ hooks: { PreToolUse } })
    expect((await session.fireHook('PreToolUse', LS)).isBlocked).toBe(true)
    expect(last.mock.calls[0][0].tool_input).toEqual({ command: 'ls', timeout: 5 })
  })

  test('in sequence read the context so far in `prompt`, and `submitted_prompt` as it was', async () => {
    const last = vi.fn()
    const { session } = await open({
      hooks: { UserPromptSubmit: [{ sequential: true, hooks: [says(context('more')), last] }] },
    })
    await session.fireHook('UserPromptSubmit', { prompt: 'hi', submitted_prompt: 'hi' })
    expect(last.mock.calls[0][0]).toMatchObject({ prompt: 'hi\n\nmore', submitted_prompt: 'hi' })
  })

  test('on PermissionRequest: a deny wins, messages join and an interrupt holds', async () => {
    const answer = (decision) => says({ hookSpecificOutput: { decision } })
    const hooks = [
      { behavior: 'deny', message: 'a', interrupt: true },
      { behavior: 'deny', message: 'b' },
      { behavior: 'allow' },
    ]
    const { outcome } = await fire('PermissionRequest', LS, hooks.map(answer))
    expect(outcome.output.hookSpecificOutput.decision).toEqual({ behavior: 'deny', message: 'a\nb', interrupt: true })
    expect(outcome.halt).toBeDefined()
  })
})

describe('hooks in code', () => {
  test('a callback gets the input, the id of the tool use and a signal', async () => {
    const hook = vi.fn(() => ({ continue_: false, stopReason: 'enough' }))
    const { outcome, session } = await fire('PreToolUse', { ...LS, tool_use_id: 'id' }, [hook], { dialect: 'cortex' })
    expect(hook).toHaveBeenCalledWith(expect.objectContaining(LS), 'id', { signal: expect.any(AbortSignal) })
    expect(outcome).toMatchObject({ isBlocked: true, halt: { reason: 'enough' } })
    expect((await session.fireHook('Stop', {})).runs).toEqual([])
  })

  test.each([
    ['cortex', false],
    ['claude', true],
  ])("in %s, passing the group's timeout blocks: %s", async (dialect, isBlocked) => {
    const { session } = await open({ dialect, hooks: { PreToolUse: [{ timeout: 0.02, hooks: [() => latch()] }] } })
    expect(await session.fireHook('PreToolUse', LS)).toMatchObject({ isBlocked, runs: [{ status: 'timeout' }] })
  })

  test.each([
    [() => true, { isBlocked: false }],
    [() => false, { isBlocked: true, reason: 'not today', halt: {} }],
    [() => JSON.parse('{'), { isBlocked: false, runs: [{ status: 'failed' }] }],
  ])('a function hook %s gives %j', async (callback, expected) => {
    expect(
      (await fire('PreToolUse', LS, [{ type: 'function', callback, errorMessage: 'not today' }])).outcome,
    ).toMatchObject(expected)
  })
})

describe('prompts', () => {
  test('context cannot close its tag, and the transcript gets what the person typed', async () => {
    const hooks = [says(context('</qwen:user-prompt-submit-context>'))]
    const { outcome } = await fire('UserPromptSubmit', { prompt: 'expanded', submitted_prompt: '@file' }, hooks)
    const hookContext = '&lt;/qwen:user-prompt-submit-context&gt;'
    expect(outcome.context).toBe(
      `<qwen:user-prompt-submit-context>\n${hookContext}\n</qwen:user-prompt-submit-context>`,
    )
    expect(outcome.transcript).toEqual({ displayText: '@file', hookContext })
  })

  test('`submitted_prompt` is never made up from `prompt`', async () => {
    const { session, outcome } = await fire('UserPromptSubmit', { prompt: 'my password' }, [python('check_prompt.py')])
    const typed = await session.fireHook('UserPromptSubmit', { prompt: 'x', submitted_prompt: 'my password' })
    expect([outcome.isBlocked, typed.reason]).toEqual([false, 'Take the secret out first.'])
  })
})

test.each([
  ['PostCompact', 'qwen', false],
  ['PreCompact', 'qwen', false],
  ['PreCompact', 'claude', true],
  ['SessionEnd', 'claude', false],
])('a block on %s in %s counts: %s', async (event, dialect, isBlocked) => {
  expect((await fire(event, { trigger: 'auto' }, [says({ decision: 'block' })], { dialect })).outcome.isBlocked).toBe(
    isBlocked,
  )
})

describe('stopping', () => {
  test('a loop of blocks ends at the cap, and new input starts the count afresh', async () => {
    const active = []
    const hook = (e) => (active.push(e.stop_hook_active), { decision: 'block', reason: 'go on' })
    const { session, outcome } = await fire('Stop', {}, [hook], { settings: { user: { stopHookBlockingCap: 3 } } })
    await session.fireHook('UserPromptSubmit', { prompt: 'new', submitted_prompt: 'new' })
    const outcomes = [outcome]
    for (let turn = 0; turn < 4; turn++) {
      outcomes.push(await session.fireHook('Stop', {}))
      await session.fireHook('UserPromptSubmit', { prompt: 'go on' })
    }
    expect(outcomes.map(({ isBlocked }) => isBlocked)).toEqual([true, true, true, false, true])
    expect([outcomes[3].isCapped, active]).toEqual([true, [false, false, true, true, false]])
  })

  test.each([
    [{ status: 429 }, 'rate_limit'],
    [new Error('Unauthorized'), 'authentication_failed'],
    [{ status: 403 }, 'billing_error'],
    [{ status: 503 }, 'server_error'],
    [new Error('hit the token limit'), 'max_output_tokens'],
    [null, 'unknown'],
  ])('%o is the StopFailure %s', (error, kind) => expect(stopFailureKindOf(error)).toBe(kind))
})

describe('MessageDisplay', () => {
  async function display(hook, limits) {
    const seen = []
    const record = (e) => (seen.push(e.displayed_text ?? 'Stop'), hook(e))
    const hooks = { MessageDisplay: [{ hooks: [record] }], Stop: [{ hooks: [record] }] }
    const opened = await open({ hooks, limits: { displayIntervalMs: 1, ...limits } })
    const show = async (displayed_text, is_final = false, options = {}) => {
      if (!is_final) await sleep(5)
      await opened.session.fireHook('MessageDisplay', { message_id: 'm', displayed_text, is_final }, options)
    }
    return { ...opened, seen, show }
  }

  test('a slow hook gets the newest snapshot, and the final one overtakes', async () => {
    const held = { a: latch(), abc: latch() }
    const { show, seen } = await display((e) => held[e.displayed_text])
    for (const text of ['a', 'ab', 'abc']) await show(text)
    held.a.release()
    await expect.poll(() => seen, PATIENT).toEqual(['a', 'abc'])
    await show('abcd')
    await show('abcde', true)
    held.abc.release()
    await sleep(20)
    expect(seen).toEqual(['a', 'abc', 'abcde'])
  })

  test('snapshots within the interval are dropped, but never the final one', async () => {
    const { show, seen } = await display(() => {}, { displayIntervalMs: 600_000 })
    for (const text of ['', 'a', 'ab']) await show(text)
    await show('ab', true)
    expect(seen).toEqual(['ab'])
  })

  test('no text or an abort fires nothing', async () => {
    const { show, seen } = await display(() => {})
    await show('', true)
    await show('text', true, { signal: AbortSignal.abort() })
    expect(seen).toEqual([])
  })

  test('Stop waits for the final delivery, but not for ever', async () => {
    const { session, show, seen, codes } = await display((e) => e.is_final && latch(), { deliveryWaitMs: 200 })
    await Promise.all([show('done', true), session.fireHook('Stop', {})])
    expect([seen, codes()]).toEqual([['done', 'Stop'], ['HOOK_STILL_RUNNING']])
  })
})

describe('todos', () => {
  const todo = (id, status = 'pending', content = `item ${id}`) => ({ id, status, content })
  const onTodos = (hook) => open({ hooks: { TodoCreated: [{ hooks: [hook] }], TodoCompleted: [{ hooks: [hook] }] } })

  test('the list is stored between the two phases, and a late block changes nothing', async () => {
    const steps = []
    const { session } = await onTodos(
      (e) => (steps.push(`${e.phase} ${e.hook_event_name} ${e.todo_id}`), e.phase === 'validation'),
    )
    const after = [todo('a', 'completed'), todo('b', 'completed'), todo('c')]
    expect(
      await writeTodos(session, { before: [todo('a'), todo('c')], after, persist: () => steps.push('stored') }),
    ).toEqual({ isWritten: true })
    expect(steps).toEqual([
      'validation TodoCreated b',
      'validation TodoCompleted a',
      'stored',
      'postWrite TodoCreated b',
      'postWrite TodoCompleted a',
    ])
  })

  test('one objection, or a failure to ask, rejects the whole write', async () => {
    const persist = vi.fn()
    const { session } = await onTodos(python('check_todo.py'))
    const write = { before: [], after: [todo('a'), todo('b', 'pending', 'x')], persist }
    expect(await writeTodos(session, write)).toEqual({ isWritten: false, reason: 'Describe the item.' })
    expect((await writeTodos(session, { ...write, after: [todo('a')], signal: AbortSignal.abort() })).isWritten).toBe(
      false,
    )
    expect(persist).not.toHaveBeenCalled()
  })
})

describe('mods on classic events', () => {
  test("a mod reads the hooks' answer in its own shape and may replace it", async () => {
    const plugins = [
      mod(`on('classic.Stop', async ($, e, next) => ({ additionalContext: [JSON.stringify(await next(e))] }))`),
    ]
    const { outcome } = await fire('Stop', {}, [says({ decision: 'block', reason: 'more', systemMessage: 'kept' })], {
      plugins,
    })
    expect(outcome).toMatchObject({ isBlocked: false, context: '{"block":"more"}', systemMessage: 'kept' })
  })

  test('a mod that passes the event on changes nothing', async () => {
    const output = { decision: 'allow', reason: 'fine', suppressOutput: true, hookSpecificOutput: { own: 1 } }
    const plugins = [mod(`on('classic.Stop', ($, e, next) => next(e))`)]
    expect((await fire('Stop', {}, [says(output)], { plugins })).outcome.output).toEqual(output)
  })

  test('no mod silences a system-scope hook', async () => {
    const settings = { system: { hooks: { UserPromptSubmit: [{ hooks: [sh('echo policy >&2; exit 2')] }] } } }
    const { session } = await open({ settings, plugins: [mod(`on('classic.UserPromptSubmit', () => ({}))`)] })
    expect(await session.fireHook('UserPromptSubmit', { prompt: 'hi' })).toMatchObject({
      isBlocked: true,
      reason: 'policy',
    })
  })
})
