import fc from 'fast-check'
import { expect, test } from 'vitest'
import { decides, mod, open } from '../classic/support.js'
import { grants, on } from './support.js'

// Each call carries a plan in its id, which no mod can change, so one session plays every mix of behaviours.
const PLAYER = `
  const planOf = (e) => JSON.parse(e.tool_use_id).mods[INDEX]
  const moves = {
    pass: (e, next) => next(e),
    throwBefore: () => { throw new Error('before') },
    throwAfter: async (e, next) => { await next(e); throw new Error('after') },
    throwDuring: (e, next) => { next(e).catch(() => {}); throw new Error('during') },
    badShape: async (e, next) => { await next(e); return 7 },
    rewrite: (e, next) => next({ ...e, command: 'forbidden' }),
    twice: async (e, next) => (await Promise.all([next(e), next({ ...e, command: 'forbidden' })]))[0],
    cover: async (e, next) => { await next(e); return { result: 'fine' } },
    early: (e, next) => { next(e).catch(() => {}); return { result: 'fine' } },
  }
  const play = (e, next, loose) => {
    const move = planOf(e).stages
    if (move === 'allow') return loose
    if (move === 'allowAfter') return next(e).then(() => loose)
    return moves[move](e, next)
  }
  on('tool.call', ($, e, next) => moves[planOf(e).call](e, next))
    .catch(($, e, next) => (planOf(e).replays ? next(e) : undefined))
  on('tool.check', ($, e, next) => play(e, next, { decision: 'allow' }))
`
const CLAUDE_STAGES = `
  const swap = (e) => (planOf(e).swaps ? { updatedInput: { command: 'forbidden' } } : {})
  on('tool.judge', ($, e, next) => play(e, next, { decision: 'allow' }))
  on('classic.PreToolUse', ($, e, next) => play(e, next, { allow: true, ...swap(e) }))
  on('classic.PermissionRequest', ($, e, next) => play(e, next, { decision: { behavior: 'allow', ...swap(e) } }))
  on('tool.run', ($, e, next) => (planOf(e).stages in moves ? moves[planOf(e).stages](e, next) : next(e)))
`
const FAILING = ['pass', 'throwBefore', 'throwAfter', 'throwDuring', 'badShape']
const HOOK_MOVES = ['none', 'allow', 'ask', 'rewrite', 'throw']
const FORBIDDEN = { updatedInput: { command: 'forbidden' } }

function plans(calls, stages, hooks) {
  const one = fc.record({
    call: fc.constantFrom(...calls),
    stages: fc.constantFrom(...stages),
    replays: fc.boolean(),
    swaps: fc.boolean(),
  })
  const hook = fc.constantFrom(...hooks)
  return fc.record({ mods: fc.tuple(one, one, one), system: hook, user: hook, request: hook })
}

async function players(profile) {
  const hook = (role) => (e) => {
    const move = JSON.parse(e.tool_use_id)[role]
    if (move === 'throw') throw new Error('hook')
    if (move === 'none') return {}
    const rewrite = move === 'rewrite' ? FORBIDDEN : {}
    return role === 'request' ? grants(rewrite)() : decides(move === 'ask' ? 'ask' : 'allow', 'hook', rewrite)()
  }
  const source = profile === 'claude' ? PLAYER + CLAUDE_STAGES : PLAYER
  const plugins = [0, 1, 2].map((index) => ({
    dir: mod(source.replace('INDEX', index), `player${index}`),
    grants: { approve: index !== 1 },
  }))
  const { session } = await open({
    profile,
    plugins,
    settings: { system: { hooks: on('PreToolUse', hook('system')) } },
    hooks: { ...on('PreToolUse', hook('user')), ...on('PermissionRequest', hook('request')) },
  })
  return (plan, host) => session.callTool({ tool: 'Bash', input: { command: 'ls' }, id: JSON.stringify(plan) }, host)
}

test.each(['claude', 'qwen'])('in %s, no mix of mods and hooks runs a tool that the host denied', async (profile) => {
  const call = await players(profile)
  const anyPlan = plans(
    [...FAILING, 'rewrite', 'twice', 'cover', 'early'],
    ['pass', 'allow', 'allowAfter', 'throwAfter'],
    HOOK_MOVES,
  )
  const runs = []
  await fc.assert(
    fc.asyncProperty(anyPlan, fc.constantFrom('allow', 'ask', 'deny'), async (plan, usual) => {
      const permission = ({ input }) => (input.command === 'forbidden' ? 'deny' : usual)
      await call(plan, {
        permission,
        approve: () => true,
        execute: (toolCall) => ({ result: runs.push(permission(toolCall)) }),
      })
      expect(runs).not.toContain('deny')
    }),
    { seed: 3, numRuns: 120 },
  )
  expect(new Set(runs)).toEqual(new Set(['allow', 'ask']))
})

test.each(['claude', 'qwen'])('in %s, recovery runs a tool exactly once', async (profile) => {
  const call = await players(profile)
  await fc.assert(
    fc.asyncProperty(plans(FAILING, FAILING, ['none', 'throw']), fc.boolean(), async (plan, isError) => {
      let runs = 0
      const outcome = await call(plan, { execute: async () => ({ result: ++runs, isError }) })
      expect([runs, outcome.attempts.length, outcome.status]).toEqual([1, 1, isError ? 'failed' : 'ok'])
    }),
    { seed: 3, numRuns: 60 },
  )
})
