import { expect, test } from 'vitest'
import { evaluate } from './engine.js'
import { graphOf, REGISTER } from './support.js'

const graphWith = (source) => graphOf({ 'main.ts': `${source}\n${REGISTER}` })
const isMarked = (hook) => graphWith(`listen('tool.call', ${hook})`).modules['main.ts'].code.includes('__forward(')

test.each([
  '($, e, next) => next(e)',
  'async ($, e, go) => (e.a ? { deny: "no" } : await go({ ...e }))',
  'function ($, e, next) { for (let i = 0; i < 2; i++) if (e.a) return next(e); return { result: 1 } }',
])('%s only forwards', (hook) => expect(isMarked(hook)).toBe(true))

test.each([
  '($, e, next) => next(e).then(log)',
  'async ($, e, next) => { const result = await next(e); return result }',
  '($, e, next) => (next(e) ? next(e) : 1)',
  '($, e, next) => next(next)',
  '($, e, next) => next({ ...e, is: next.event })',
  '($, e, next) => () => next(e)',
  '($, e, next) => { function later() { return next(e) }; return later() }',
  '($, e, next) => { try { return next(e) } finally { log() } }',
  '($, e, next) => { using held = open(); return next(e) }',
  '($, e, next) => { for (const item of e.items) return next(e) }',
  '($, e, next) => { { const next = log; return next(e) } }',
  '($, e, next, again = () => next) => next(e)',
  'function ($, e, next) { kept = arguments[2]; return next(e) }',
  'async function* ($, e, next) { return next(e) }',
])('%s may hold the result, or do more with next', (hook) => expect(isMarked(hook)).toBe(false))

test('a callback that only looks like a hook is what its author wrote', async () => {
  const source = `const each = (_, visit) => [visit.length, visit('v', 'k', (x) => 'right ' + x, (x) => 'wrong ' + x)]
    globalThis.result = each('config.json', (v, k, emit) => emit(v))`

  expect(await evaluate(graphWith(source))).toEqual([3, 'right v'])
})
