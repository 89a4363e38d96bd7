import { expect, test, vi } from 'vitest'
import { deferred, fileHost, HANG, rejection, SHORT_MS, sleep, until } from './support.js'

const open = fileHost()
const onStep = (body, handler?) =>
  `on('turn.step', async function* ($, e, next) { ${body} })${handler ? `.catch(async function* ($, e, next) { ${handler} })` : ''};`
const SHOUT = 'for await (const chunk of next(e)) yield { ...chunk, text: chunk.text.toUpperCase() }'
const say = (text) => `yield { kind: 'text', index: 0, text: '${text}' }`
/** Shouts the first chunk, and then does `failing` with the second in hand. */
const shoutsOnce = (failing) =>
  `const stream = next(e); const { value } = await stream.next(); yield { ...value, text: value.text.toUpperCase() }; ${failing}`

function model(texts = ['a', 'b', 'c']) {
  const state = { produced: 0, isClosed: false }
  const core = vi.fn(async function* ({ turnId, index }) {
    try {
      for (const text of texts) {
        state.produced += 1
        if (text === 'fails') throw new Error('the model failed')
        yield { kind: 'text', index: 0, text }
      }
    } finally {
      state.isClosed = true
    }
    return { turnId, index, answer: texts.join(''), toolUses: [], stopReason: 'end_turn', usage: null }
  })
  return { core, state, start: (session, signal?) => session.stream('turn.step', { model: 'm' }, { core, signal }) }
}

async function read(stream) {
  let text = ''
  for await (const chunk of stream) text += chunk.text
  return text
}

test('chunks pass generator hooks and flow past plain ones, and the result beneath stands', async () => {
  const { session, failures } = await open({
    opener: onStep(`${say('>')}; return yield* next(e)`),
    plain: `on('turn.*', ($, e, next) => next(e))`,
    shouter: onStep(SHOUT),
  })
  const stream = model().start(session)

  expect(await read(stream)).toBe('>ABC')
  expect(await stream.result).toMatchObject({ answer: 'abc' })
  expect(failures).toEqual([])
})

test('each next opens a new stream', async () => {
  const { session } = await open({ twice: onStep('yield* next(e); return yield* next(e)') })

  expect(await read(model().start(session))).toBe('abcabc')
})

test('nothing runs ahead of the reader, whose pauses are charged to nobody', async () => {
  const { session, failures } = await open(
    { one: onStep(SHOUT), two: onStep('return yield* next(e)') },
    { limits: { hookMs: SHORT_MS } },
  )
  const { start, state } = model()

  const stream = start(session)
  await sleep(30)
  expect(state.produced).toBe(0)
  await stream.next()
  await sleep(SHORT_MS * 1.5)

  expect(state.produced).toBe(1)
  expect(await read(stream)).toBe('BC')
  expect(failures).toEqual([])
})

test('closing early ends the hooks and the core, and rejects the result', async () => {
  const { session, lines, failures } = await open({
    shouter: onStep(`try { ${SHOUT} } finally { console.log('closed') }`),
  })
  const { start, state } = model()

  const stream = start(session)
  await stream.next()
  await stream.return()

  expect(await rejection(stream.result)).toMatchObject({ name: 'AbortError' })
  await until(() => expect([state, lines]).toEqual([{ produced: 1, isClosed: true }, ['closed']]))
  expect(failures).toEqual([])
  expect(await read(model().start(session))).toBe('ABC')
})

test('a hook that stops reading closes the core beneath it', async () => {
  const { session } = await open({
    first: onStep(`for await (const chunk of next(e)) { yield chunk; break }
      return { turnId: e.turnId, index: 0, answer: 'cut', toolUses: [], stopReason: null, usage: null }`),
  })
  const { start, state } = model()

  expect(await read(start(session))).toBe('a')
  await until(() => expect(state).toEqual({ produced: 1, isClosed: true }))
})

test.each([
  ['throws', `throw new Error('boom')`, 'throw'],
  ['yields a malformed chunk', `yield { kind: 'text' }`, 'shape'],
  ['hangs', HANG, 'timeout'],
  ['spins', 'for (;;);', 'timeout'],
])('when a hook %s in mid-stream, the rest comes from the open stream beneath', async (_, failing, kind) => {
  const { session, failures } = await open({ shouter: onStep(shoutsOnce(failing)) }, { limits: { hookMs: SHORT_MS } })
  const { start, core } = model()

  expect(await read(start(session))).toBe('Abc')
  expect(core).toHaveBeenCalledOnce()
  expect(failures).toMatchObject([{ kind, outcome: 'kept' }])
})

test('a hook that throws inside for await still leaves the rest of the stream', async () => {
  const { session } = await open({
    picky: onStep(`for await (const chunk of next(e)) { yield chunk; throw new Error('boom') }`),
  })
  const { start, core } = model()

  expect(await read(start(session))).toBe('abc')
  expect(core).toHaveBeenCalledOnce()
})

test('a generator catch handler takes over the open stream, or opens the first', async () => {
  const handler = `${say('!')}; return yield* next(e)`
  const late = await open({ shouter: onStep(shoutsOnce('throw 1'), handler) })
  const early = await open({ broken: onStep('throw 1', handler) })
  const { start, core } = model()

  expect(await read(start(late.session))).toBe('A!bc')
  expect(await read(start(early.session))).toBe('!abc')
  expect(core).toHaveBeenCalledTimes(2)
})

test('an error of the core reaches the reader after the chunks before it', async () => {
  const { session, failures } = await open({ shouter: onStep(SHOUT) })
  const stream = model(['a', 'fails']).start(session)

  expect((await stream.next()).value.text).toBe('A')
  expect((await rejection(stream.next())).message).toBe('the model failed')
  expect(failures).toEqual([])
})

test('an abort rejects the pull that waits, and aborts the core', async () => {
  const { session } = await open({ shouter: onStep(SHOUT) })
  const [controller, started] = [new AbortController(), deferred()]
  const core = (_e, { signal }) => new Promise(() => started.resolve(signal))

  const pull = session.stream('turn.step', { model: 'm' }, { core, signal: controller.signal }).next()
  const signal = await started.promise
  controller.abort()

  expect(await rejection(pull)).toMatchObject({ code: 'ABORTED', coreRan: true })
  expect(signal.aborted).toBe(true)
})

test('dispatch runs a streaming event to its result', async () => {
  const { session, failures } = await open({ shouter: onStep(SHOUT) })

  expect(await session.dispatch('turn.step', { model: 'm' }, { core: model().core })).toMatchObject({ answer: 'abc' })
  expect(failures).toEqual([])
})
