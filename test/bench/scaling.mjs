import { createHost } from '../../dist/index.js'
import { compare, inProject, interleave, relays, shown, writeMod } from './measure.mjs'

const core = () => ({ result: 'ok' })
/** A measurement at ten times the size counts as linear up to this, which allows for noise and for caches. */
const LINEAR = 12

function modOfFiles(count) {
  const parts = Array.from({ length: count }, (_, n) => `part-${n}`)
  const files = Object.fromEntries(parts.map((part, n) => [`hooks/${part}.ts`, `export const value: number = ${n}\n`]))
  return writeMod(
    `files-${count}`,
    `${parts.map((part) => `import './${part}'\n`).join('')}export function register() {}`,
    files,
  )
}

export async function benchScaling() {
  const [host, uncached] = [createHost(), createHost({ cache: false })]
  const tenfold = async (work, usual, jobOf, calls) => {
    const { small, large } = await interleave(
      { small: [await jobOf(usual), calls], large: [await jobOf(usual * 10), calls] },
      4,
    )
    compare(`${work}: ${shown(usual * 10)} beside ${shown(usual)}`, large.p50 / 1000, small.p50 / 1000, 'ms', LINEAR)
  }
  const callOf = (session, input) => () => session.dispatch('tool.call', { tool: 'Bash', ...input }, { core })
  const relay = await host.openSession({ plugins: relays(1) })
  const streamer = writeMod(
    'streamer',
    "export function register(on) { on('turn.step', async function* ($, e, next) { return yield* next(e) }) }",
  )
  const streaming = await host.openSession({ plugins: [streamer] })

  await tenfold(
    'Plugins',
    8,
    async (count) => callOf(await host.openSession({ plugins: relays(count) }), { command: 'ls' }),
    100,
  )
  await tenfold('Payload, characters', 100_000, (size) => callOf(relay, { command: 'x'.repeat(size) }), 20)
  await tenfold(
    'Payload, records',
    1000,
    (count) => callOf(relay, { rows: Array.from({ length: count }, (_, id) => ({ id, name: `row ${id}` })) }),
    5,
  )
  await tenfold(
    'Files, compiled and loaded',
    20,
    (count) => {
      const plugins = [modOfFiles(count)]
      return async () => (await uncached.openSession({ plugins })).close()
    },
    1,
  )
  await tenfold(
    'Stream, chunks',
    200,
    (count) => async () => {
      async function* model(e) {
        for (let n = 0; n < count; n++) yield { kind: 'text', index: 0, text: 'word ' }
        return { turnId: e.turnId, index: e.index, answer: '', toolUses: [], stopReason: 'end_turn', usage: null }
      }
      const stream = streaming.stream(
        'turn.step',
        { turnId: 't', index: 0, model: 'm', messageCount: 1 },
        { core: model },
      )
      while (!(await stream.next()).done);
    },
    1,
  )
  await Promise.all([host.close(), uncached.close()])
}

export async function benchMemory() {
  const host = createHost()
  const session = await host.openSession({ plugins: [inProject('fixtures/bench/pass-through')] })
  const resident = []
  for (let tenth = 0; tenth < 10; tenth++) {
    const lane = async () => {
      for (let n = 0; n < 10_000; n++)
        await session.dispatch('tool.call', { tool: 'Bash', command: `ls ${n}` }, { core })
    }
    await Promise.all(Array.from({ length: 10 }, lane))
    resident.push(shown(process.memoryUsage.rss() / 2 ** 20))
  }
  console.log(`Calls counted by the mod: ${(await session.runCommand('calls')).text}`)
  console.log(`Resident MiB after each 100,000 dispatches: ${resident.join(' ')}`)
  await host.close()
}
