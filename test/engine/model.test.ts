import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fileHost, HANG, onCall, PROFILES, SHORT_MS } from './support.js'

const open = fileHost()

/** A mod that does what its part of the event's plan says. */
const obedient = (at) =>
  onCall(
    `
  const plan = e.plans[${at}], seen = []
  for (let i = 0; i < plan.nexts; i++) {
    const answering = next({ ...e, path: e.path + ${at} + 'abc'[i] })
    seen.push((await (plan.swallows ? answering.catch(() => ({ result: 'error' })) : answering)).result)
  }
  if (plan.end === 'throw') throw new Error('hook')
  if (plan.end === 'hang') ${HANG}
  if (plan.end === 'forward') return next(e)
  return plan.end === 'shape' ? 5 : { result: ['hook', ...seen] }`,
    `
  const plan = e.plans[${at}].handler, seen = []
  for (let i = 0; i < plan.nexts; i++) seen.push((await next({ ...e, path: e.path + ${at} + 'x' }).catch(() => ({ result: 'error' }))).result)
  if (plan.end === 'throw') throw new Error('handler')
  return plan.end === 'answer' ? { result: ['handler', next.called, ...seen] } : undefined`,
  )

const MODS = {
  first: obedient(0),
  forwards: `on('tool.call', ($, e, next) => next(e))`,
  second: obedient(1),
  awaits: onCall('const answer = await next(e); return answer'),
  third: obedient(2),
}

/** The rules of the chain, as plain recursion. An ending is `{ result }` or `{ error }`. */
function reference({ plans, failingRuns, abortedRun }) {
  const runs: string[] = []
  const shown = (ending) => ending.result ?? 'error'

  function core(path) {
    const run = runs.push(path)
    if (run === abortedRun) throw new Error('aborted')
    return failingRuns.includes(run) ? { error: `run ${run} failed` } : { result: run }
  }

  function runChain(at, path) {
    const plan = plans[at]
    if (!plan) return core(path)
    const seen: unknown[] = []
    let last, hasThrown
    for (let i = 0; i < plan.nexts && !hasThrown; i++) {
      seen.push(shown((last = runChain(at + 1, path + at + 'abc'[i]))))
      hasThrown = last.error && !plan.swallows
    }
    if (!hasThrown && plan.end === 'answer') return { result: ['hook', ...seen] }
    if (!hasThrown && plan.end === 'forward' && (last = runChain(at + 1, path)).result) return last

    const handled = ['handler', last !== undefined]
    for (let i = 0; i < plan.handler.nexts; i++) handled.push(shown((last ??= runChain(at + 1, `${path}${at}x`))))
    return plan.handler.end === 'answer' ? { result: handled } : (last ?? runChain(at + 1, path))
  }

  try {
    return { ending: runChain(0, ''), runs }
  } catch {
    return { ending: { error: 'ABORTED' }, runs }
  }
}

async function observed(call, { plans, failingRuns, abortedRun }) {
  const runs: string[] = []
  const controller = new AbortController()
  const core = ({ path }) => {
    const run = runs.push(path)
    if (run === abortedRun) controller.abort()
    if (failingRuns.includes(run)) throw new Error(`run ${run} failed`)
    return { result: run }
  }
  const ending = await call({ plans, path: '' }, { core, signal: controller.signal }).catch(({ code, message }) => ({
    error: code ?? message,
  }))
  return { ending, runs }
}

const plan = (ends) =>
  fc.record({
    nexts: fc.nat(3),
    swallows: fc.boolean(),
    end: fc.constantFrom('answer', 'forward', 'throw', 'shape', ...ends),
    handler: fc.record({ nexts: fc.nat(2), end: fc.constantFrom('answer', 'nothing', 'throw') }),
  })

/** The innermost mod may run sixteen times, which is too often to wait for. */
const scenario = fc.record({
  plans: fc.tuple(plan(['hang']), plan(['hang']), plan([])),
  failingRuns: fc.array(fc.integer({ min: 1, max: 8 }), { maxLength: 3 }),
  abortedRun: fc.option(fc.integer({ min: 1, max: 6 }), { freq: 2 }),
})

test.each(PROFILES)('random chains, many at once, end as the reference model says in %s', async (profile) => {
  const { call, recoveries } = await open(MODS, {
    profile,
    limits: { hookMs: 2 * SHORT_MS, catchMs: 10_000, abortGraceMs: 10_000 },
  })
  const scenarios = fc.sample(scenario, { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: 75 })
  const lanes = Array.from({ length: 40 }, async () => {
    for (let given; (given = scenarios.pop());)
      expect({ given, ...(await observed(call, given)) }).toEqual({ given, ...reference(given) })
  })

  await Promise.all(lanes)

  expect(recoveries).toEqual([])
})
