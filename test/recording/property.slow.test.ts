import { rmSync } from 'node:fs'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { folder, mod } from '../support/folders.js'
import { recordingHost, replay, SAME } from './support.js'

const record = recordingHost()
const SEEDS = Number(process.env.RECORDING_SEEDS ?? 4)

/** Each is an expression whose value differs from run to run, or with the order in which calls overlap. */
const READINGS = [
  'Date.now()',
  'new Date().toISOString()',
  'Date()',
  'performance.now()',
  'Math.random()',
  'crypto.randomUUID()',
  'crypto.getRandomValues(new Uint8Array(3)).join()',
  'await $.clock.now()',
  '++count',
  '(await $.clock.sleep(Math.random() * 4), ++count)',
  '(await new Promise((done) => setTimeout(done, Math.random() * 4)), ++count)',
  `await Promise.race([$.clock.sleep(1).then(() => 'slept'), $.fs.read('shared.txt')])`,
  `($.clock.after(Math.random() * 9, () => $.store.set('late', ++count)), count)`,
  `(await $.store.set('n', ((await $.store.get('n')) ?? 0) + Math.random()), await $.store.get('late'))`,
  `(await $.state.set(KEY, ((await $.state.get(KEY)).value ?? 0) + 1)).version`,
  `(await $.fs.write('shared.txt', String(Math.random())), await $.fs.read('shared.txt'))`,
  `await $.fs.copy('shared.txt', 'copy.txt').catch((error) => error.message)`,
  `await $.fs.read('missing.txt').catch((error) => error.message)`,
  `($.ui.toast(String(++count)), count)`,
  `JSON.stringify(await $.tool.call({ tool: 'Read', file_path: String(Math.random()) }))`,
]

function generator(seed) {
  let state = seed * 7919
  const below = (count) => Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * count)
  return { below, pick: (list) => list[below(list.length)] }
}

function randomMod(name, { pick, below }) {
  const readings = () => `[${Array.from({ length: 1 + below(3) }, () => pick(READINGS)).join(', ')}].join(' ')`
  const body = `
    const KEY = { plugin: '${name}', key: 'n' }
    let count = Math.floor(Math.random() * 100)
    on('session.start', async ($, e, next) => (${readings()}, next(e)))
    on('fs.write', ($, e, next) => (++count % 7 ? next(e) : { deny: 'not now' }))
    on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
      const before = ${readings()}
      if (Math.random() < 0.15) return { deny: before }
      const below = await next({ ...e, command: e.command + ' ' + before })
      return below.deny ? below : { result: below.result + ' ' + ${readings()} }
    })
    on('prompt.submit', async ($, e, next) => next({ ...e, text: e.text + ${readings()} }))
    on('classic.PostToolUse', async ($, e) => ({ additionalContext: [e.timestamp + e.duration_ms + ${readings()}] }))`
  return { dir: mod(name, body), grants: { all: true }, failClosed: below(3) === 0 }
}

test.each(Array.from({ length: SEEDS }, (_, at) => at + 1))(
  'random mods under overlapping calls replay with no difference, seed %i',
  async (seed) => {
    const random = generator(seed)
    const cwd = folder({ 'shared.txt': 'first' })
    const dawdle = () => (Math.random() < 0.5 ? nextTurn() : sleep(Math.random() * 5))
    let session
    const tools = {
      permission: async () => (await dawdle(), Math.random() < 0.2 ? 'ask' : 'allow'),
      approve: async () => (await dawdle(), Math.random() < 0.7),
      async execute({ input }) {
        await dawdle()
        if (input.command && Math.random() < 0.2) await session.dispatch('prompt.submit', { text: 'nested' })
        if (Math.random() < 0.1) throw new Error('the tool broke')
        return { result: `ran ${Math.random()}` }
      },
    }
    const plugins = ['one', 'two', 'three'].map((name) => randomMod(name, random))
    const results = []
    const options = { plugins, cwd, tools, handlers: { 'ui.toast': dawdle } }
    const file = await record(options, async (opened) => {
      session = opened
      const lane = async () => {
        for (let call = 0; call < 6; call++) {
          await dawdle()
          const signal = random.below(8) === 0 ? AbortSignal.timeout(random.below(30)) : undefined
          const core = async ({ text }) => (await dawdle(), { text })
          const calling = random.below(4)
            ? session.callTool({ tool: 'Bash', input: { command: `c${call}` } }, tools, { signal })
            : session.dispatch('prompt.submit', { text: 'hi' }, { core, signal })
          results.push(await calling.catch((error) => error))
        }
      }
      await Promise.all([lane(), lane(), lane(), lane()])
    })
    rmSync(cwd, { recursive: true })

    expect(results.filter(({ text }) => text).length).toBeGreaterThan(12)
    const replayed = await replay(file)
    expect(replayed).toMatchObject(SAME)
    expect(replayed.totals.calls).toBeGreaterThanOrEqual(24)
  },
)

test('a guard that passes on the write of a copy does not refuse it', async () => {
  const body = `
    on('fs.write', async ($, e, next) => await next({ ...e }))
    on('prompt.submit', async ($) => (await $.fs.copy('a.txt', 'b.txt'), { text: await $.fs.read('b.txt') }))`
  const plugins = [{ dir: mod('copier', body), grants: { all: true }, failClosed: true }]
  const file = await record({ plugins, cwd: folder({ 'a.txt': 'copied' }) }, async (session) => {
    expect(await session.dispatch('prompt.submit', { text: '' })).toEqual({ text: 'copied' })
  })

  expect(await replay(file)).toMatchObject(SAME)
})
