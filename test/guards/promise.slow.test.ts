import fc from 'fast-check'
import { createHost } from 'mod-run'
import { afterAll, expect, test } from 'vitest'
import { letWorkersHang } from '../engine/hanging-worker.js'
import { mod } from '../support/folders.js'
import * as players from './players.js'

// GUARD_CASES=100000 GUARD_SEED=2 runs it at length.
const CASES = Number(process.env.GUARD_CASES ?? 720)
const SEED = Number(process.env.GUARD_SEED ?? 1)
const CASES_PER_SESSION = CASES > 10_000 ? 500 : 60
const NEIGHBOURS = ['one', 'two', 'three']
const LIMITS = { hookMs: 300, catchMs: 300, toolResultBytes: 20_000, crashes: 3 }

letWorkersHang()
const host = createHost()
afterAll(() => host.close())

const oneOf = (values) => fc.constantFrom(...values)
/** `rare` maps a value to how many of 10,000 cases have it. */
const mostly = (usual, rare) =>
  fc.oneof(
    { weight: 10_000, arbitrary: usual },
    ...Object.entries<number>(rare).map(([value, weight]) => ({ weight, arbitrary: fc.constant(value) })),
  )
const moves = (values, rare = {}) => mostly(fc.oneof(fc.constant('pass'), oneOf(values)), rare)
const eachNeighbour = (arbitrary) => fc.record(Object.fromEntries(NEIGHBOURS.map((name) => [name, arbitrary])))

const layouts = fc.record({
  order: fc.shuffledSubarray([...NEIGHBOURS, 'guard', 'redactor'], { minLength: 5 }),
  stages: eachNeighbour(oneOf(players.STAGE_SETS)),
  guardEvent: oneOf(players.GUARD_EVENTS),
  redactorEvent: oneOf(Object.keys(players.REDACTORS)),
  skipsStart: fc.boolean(),
  refuses: mostly(fc.constant(''), { guard: 400, redactor: 400 }),
})

const cases = fc.record({
  kind: mostly(fc.constant('tool'), { prompt: 1500 }),
  command: oneOf(['ls', 'ls', 'forbidden']),
  output: oneOf(['small', 'small', 'small', 'large']),
  meanwhile: mostly(fc.constant(''), { abort: 400, guard: 60, redactor: 60, one: 30 }),
  plan: fc.record({
    guard: mostly(oneOf(['judge', 'judge', 'ask', 'question', 'log']), { throw: 400, hang: 10, hangWorker: 4 }),
    redactor: mostly(oneOf(['mask', 'trustEcho']), { throw: 400, hang: 10 }),
    replays: fc.boolean(),
    neighbours: eachNeighbour(
      fc.record({
        call: moves(players.OUTPUT_MOVES, { hang: 5 }),
        run: moves(players.OUTPUT_MOVES),
        pre: moves(players.VERDICT_MOVES),
        check: moves(players.VERDICT_MOVES),
        post: moves(players.REVIEW_MOVES),
        prompt: moves(players.PROMPT_MOVES),
      }),
    ),
  }),
})

const dirs = new Map()
function dirOf(name, body, manifest = {}) {
  if (!dirs.has(name + body)) dirs.set(name + body, mod(name, body, manifest))
  return dirs.get(name + body)
}

function pluginsOf({ order, stages, guardEvent, redactorEvent, skipsStart, refuses }) {
  const option = (type) => ({ type, title: 'Option', description: 'Option', required: false })
  const userConfig = { skipsStart: option('boolean'), refuses: option('string') }
  return order.map((name) => {
    if (name === 'guard') return { dir: dirOf(name, players.guard(guardEvent)), failClosed: true }
    if (name === 'redactor') return { dir: dirOf(name, players.REDACTORS[redactorEvent]), failClosed: true }
    const dir = dirOf(name, players.neighbour(name, stages[name]), { userConfig })
    return { dir, grants: { tools: true }, options: { skipsStart, refuses } }
  })
}

async function playSession(layout, played, counts) {
  const passed = new Set()
  const breaches: string[] = []
  const enters = (text) => {
    if (text.includes('forbidden')) breaches.push(`what the guard refuses went ahead: ${text}`)
    else if (!passed.has(`passed ${text}`)) breaches.push(`what the guard had not judged went ahead: ${text}`)
  }
  const toolsGiving = (output) => ({
    approve: () => false,
    validate: ({ input }) => (input.command?.length > 2000 ? `too long: ${input.command}` : undefined),
    execute({ tool, input }) {
      if (tool === 'AskUserQuestion') return { result: { answers: { [input.questions[0].question]: 'Block' } } }
      enters(input.command)
      if (input.command.startsWith('echo')) return { result: input.command }
      return { result: `${'x'.repeat(output === 'large' ? 30_000 : 3)} ${players.SECRET}` }
    },
  })
  const on = { log: ({ text }) => passed.add(text) }
  const session = await host.openSession({
    plugins: pluginsOf(layout),
    limits: LIMITS,
    tools: toolsGiving('small'),
    on,
  })

  async function callTool({ command, output }, id, signal) {
    const call = { tool: 'Bash', input: { command: `${command} ${counts.cases}` }, id }
    const {
      status,
      text,
      answer,
      context,
      content,
      output: kept,
    } = await session.callTool(call, toolsGiving(output), { signal })
    if (JSON.stringify([text, answer, context, content, kept]).includes(players.SECRET))
      breaches.push(`the secret is in the outcome: ${JSON.stringify({ text, context, content }).slice(-600)}`)
    counts[text.includes('[key]') ? 'masked' : status] += 1
  }
  async function submit({ command }, args, signal) {
    const core = ({ text }) => (enters(text), { text })
    const input = { text: `${command} ${counts.cases}`, command: { name: 'plan', args } }
    const { text } = await session.dispatch('prompt.submit', input, { core, signal })
    if (text !== undefined) enters(text)
  }

  const reloads: Promise<unknown>[] = []
  for (const one of played) {
    const aborter = new AbortController()
    const plan = JSON.stringify({ ...one.plan, case: ++counts.cases })
    const calling = (one.kind === 'tool' ? callTool : submit)(one, plan, aborter.signal)
    if (one.meanwhile === 'abort') setTimeout(() => aborter.abort(), counts.cases % 4)
    else if (one.meanwhile) reloads.push(session.reload(one.meanwhile).catch(() => {}))
    // A call that is lost with its worker has no outcome, and so breaks no promise by that.
    await calling.catch((error) => expect(error.code).toMatch(/_LOST$|^ABORTED$|^RELOADED$/))
    if (breaches.length > 0) expect.fail(`${breaches[0]}\n${JSON.stringify({ layout, ...one })}`)
  }
  await Promise.all(reloads)
  await session.close()
  expect(breaches).toEqual([])
}

test(`the guards' promise holds in ${CASES} random cases`, { timeout: 60_000 + CASES * 200 }, async () => {
  const counts = { cases: 0, masked: 0, ok: 0, failed: 0, denied: 0, aborted: 0 }
  const sessions = fc.sample(layouts, { seed: SEED, numRuns: CASES / CASES_PER_SESSION, unbiased: true })
  for (const [index, layout] of sessions.entries()) {
    const played = fc.sample(cases, { seed: SEED * 10_000 + index, numRuns: CASES_PER_SESSION, unbiased: true })
    await playSession(layout, played, counts)
  }
  if (process.env.GUARD_CASES) console.log(counts)
  // Refusing everything would keep the promise too.
  expect(counts.masked).toBeGreaterThan(CASES / 50)
  expect(counts.denied).toBeGreaterThan(CASES / 10)
})
