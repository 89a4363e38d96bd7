import { MessageChannel } from 'node:worker_threads'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { Share } from '../../host/effects/shared/share.js'
import { decodeTable, encodeTable } from '../../host/effects/store/format.js'
import { UNLIMITED } from '../../runtime/wire/format.js'
import { Line, WINDOW_BYTES } from '../../runtime/wire/line.js'
import { Trunk } from '../../runtime/wire/trunk.js'
import { folder } from '../support/folders.js'
import { deferred, fileHost, onCall, onEvent, rejection, until } from './support.js'

const open = fileHost()
const list = (count, item) => `Array.from({ length: ${count} }, (_, i) => ${item})`
const untilRefused = (step) =>
  onCall(`let i = 0; try { for (; i < 99; i++) await ${step} } catch (error) { return { result: [i, error.message] } }`)

test.each([
  ['objects', list(2000, '({})')],
  ['keys', `Object.fromEntries(${list(2000, '[i, i]')})`],
  ['shared parts', `${list(11, 0)}.reduce((a) => [a, a], [])`],
  ['digits', '7n ** 10000n'],
])('a rewrite or a result with too many %s never reaches the host', async (_, value) => {
  const { call, tool } = await open(
    { wide: onCall(`const a = ${value}; return e.isResult ? { result: a } : next({ ...e, a })`) },
    { limits: { payloadValues: 1000 } },
  )

  for (const isResult of [false, true])
    expect((await rejection(call({ isResult }))).message).toContain('limits.payloadValues')
  expect(tool).not.toHaveBeenCalled()
})

test('mods may hand back as many values as the host gave, but an echo of their own earns them no more', async () => {
  const body = `if (e.rows) return { result: (await next(e)).result.map((row) => ({ ...row, secret: 0 })) }
    for (let a = []; ; ) await next({ ...e, text: (a = [...a, ...${list(300, '({})')}]) })`
  const { call, tool } = await open({ redactor: onCall(body) }, { limits: { payloadValues: 1000 } })

  expect((await rejection(call())).message).toContain('limits.payloadValues')
  expect(tool).toHaveBeenCalledTimes(3)
  const rows = Array.from({ length: 5000 }, () => ({ secret: 1 }))
  expect((await call({ rows: true }, { core: () => ({ result: rows }) })).result.at(-1)).toEqual({ secret: 0 })
})

test('a drawn tree is bound by the limits on trees alone', async () => {
  const tree = `{ type: 'Box', props: {}, children: ${list(500, "({ type: 'Text', props: {}, children: ['a'] })")} }`
  const { session } = await open(
    { drawer: onEvent('ui.render', `return ${tree}`) },
    { limits: { payloadValues: 1000 } },
  )
  const site = { surface: 'terminal', component: 'Pane', requestId: 'r', props: {} }

  expect((await session.dispatch('ui.render', site)).children).toHaveLength(500)
})

test('a context that would take long to escape is refused', async () => {
  const { call } = await open({ marker: onCall(`return { result: 1, context: ['<'.repeat(e.count)] }`) })

  expect((await call({ count: 250_000 })).result).toBe(1)
  expect((await rejection(call({ count: 250_001 }))).message).toContain('angle brackets')
})

test('state and the store take values of any width, and a handler gets them whole', async () => {
  const body = onCall(`const a = ${list(9000, '({})')}
    await $.state.set({ plugin: 'wide', key: 'a' }, a); await $.store.set('a', a)
    return { result: [(await $.store.get('a'))?.length, (await $.store.get('a', { isVersioned: true })).value?.length] }`)
  const limits = { payloadValues: 1000 }
  let stored
  const handlers = { 'store.set': ({ value }) => void (stored = value) }

  expect(await (await open({ wide: body }, { limits, store: folder() })).call()).toEqual({ result: [9000, 9000] })
  await (await open({ wide: body }, { limits, handlers })).call()
  expect(stored).toHaveLength(9000)
})

test('the attempts that the host keeps for one call are bounded in bytes', async () => {
  const { call } = await open({ big: untilRefused(`next({ ...e, a: 'x'.repeat(7e6) })`) })

  expect((await call()).result).toEqual([5, expect.stringContaining('limits.memoryBytes')])
})

test('registrations are bounded in bytes, and one that is replaced counts once', async () => {
  const { call } = await open(
    { big: untilRefused(`$.tool.register({ name: 't' + (i >> 1), description: 'x'.repeat(30_000) })`) },
    { limits: { registeredBytes: 100_000 } },
  )

  expect((await call()).result).toEqual([6, expect.stringContaining('limits.registeredBytes')])
})

test('a name that no system takes is refused before it is looked up', async () => {
  const { call } = await open({ long: untilRefused(`$.process.run(['x'.repeat(70_000)])`) })

  expect((await call()).result).toEqual([0, expect.stringContaining('65536 characters')])
})

test('a loop through a handler ends at 512 levels, even if each level tries twice', async () => {
  let calls = 0
  const raise = () => session.dispatch('turn.complete', { answer: 'a' })
  const model = async () => (++calls < 2000 && (await raise(), await raise()), 'm')
  const { session, failures } = await open(
    { loop: onEvent('turn.complete', 'await $.session.model(); return next(e)') },
    { handlers: { 'session.model': model } },
  )

  await raise()

  expect(failures[0].message).toContain('nest more than 512 deep')
  expect(calls).toBe(512)
})

test('calls that only overlap in a handler are no loop', async () => {
  const answer = deferred()
  let calls = 0
  const { call } = await open(
    { asker: onCall('return { result: await $.session.model() }') },
    { handlers: { 'session.model': () => (calls++, answer.promise) } },
  )

  const answers = Array.from({ length: 600 }, () => call())
  await until(() => expect(calls).toBe(600))
  answer.resolve('m')

  expect(await Promise.all(answers)).toEqual(Array(600).fill({ result: 'm' }))
})

test('the event loop turns during a flood of messages, which keep their order', async () => {
  const turns: number[] = []
  let turn = 0
  const timer = setInterval(() => turn++, 1)
  onTestFinished(() => clearInterval(timer))
  const log = ({ text }) => {
    turns[text] = turns.length === Number(text) ? turn : NaN
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4)
  }
  const { call } = await open({ loud: onCall(`${list(60, 'console.log(i)')}; return next(e)`) }, { on: { log } })

  await call()

  expect(turns.filter(Number.isFinite)).toHaveLength(60)
  expect(Math.max(...turns.map((one) => turns.filter((other) => other === one).length))).toBeLessThanOrEqual(8)
})

test('a line holds back what its reader has no room for, and sends only the latest of a topic', async () => {
  const { port1, port2 } = new MessageChannel()
  onTestFinished(() => port1.close())
  const [ids, digestion]: [number[], any] = [[], deferred()]
  const end = (branch, more = {}) => {
    const onMessage = ([, id]) => ids.push(id)
    const line = new Line(branch, { holdsBack: true, onParcel: (parcel) => line.open(parcel), onMessage, ...more })
    return line
  }
  const sender = end(new Trunk(port1).open({ isShared: true } as any))
  void new Trunk(port2, (branch) => end(branch, { digested: () => digestion.promise }))

  for (let id = 0; id < 6; id++) sender.send([0, id, 'x'.repeat(WINDOW_BYTES / 2)], UNLIMITED, id < 5 ? 'a' : undefined)
  await until(() => expect(ids).toEqual([0, 1]))
  digestion.resolve()

  await until(() => expect(ids).toEqual([0, 1, 4, 5]))
})

test('calls that fill a share piece by piece all end, and only one goes past it', async () => {
  const { signal } = new AbortController()
  const calls = fc.array(fc.array(fc.nat(10), { maxLength: 5 }), { maxLength: 30 })

  await fc.assert(
    fc.asyncProperty(calls, async (pieces) => {
      const share = new Share(20)
      let held = 0
      const run = async (sizes) => {
        const hold = share.hold()
        for (const size of sizes) await hold.take(size, signal).then(() => (held += size))
        expect(held).toBeLessThanOrEqual(20 + 50)
        for (const size of sizes) held -= size
        hold.release()
      }
      await Promise.all(pieces.map(run))
    }),
    { seed: 1 },
  )
})

test("reads past a plugin's share wait, and are all answered", async () => {
  const body = onCall(`const read = () => $.fs.read($.plugin.root + '/big').then((text) => text.length)
    return { result: await Promise.all(${list(12, 'read()')}) }`)
  const { call } = await open({ reader: { body, files: { big: 'x'.repeat(2e6) } } })

  expect((await call()).result).toEqual(Array(12).fill(2e6))
})

test('a store that is read in pieces is the one that was written, however it is laid out', async () => {
  const entries = Array.from({ length: 3000 }, (_, i) => ({
    key: `"entries":[é\\${i}`,
    version: i + 1,
    value: { entries: [i, '],}\\'] },
  }))
  const data = { format: 1, plugin: 'p', clock: 3000, entries }

  for (const text of [JSON.stringify(data), `\uFEFF${JSON.stringify({ entries, ...data }, null, 2)}`])
    expect(String(await encodeTable(await decodeTable(Buffer.from(text), 'f'), 'p'))).toBe(`${JSON.stringify(data)}\n`)
})
