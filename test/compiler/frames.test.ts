import fc from 'fast-check'
import { expect, test } from 'vitest'
import { locate } from '../../runtime/base/locate.js'
import { evaluate } from './engine.js'
import { graphOf, REGISTER } from './support.js'

/** Whatever is awaited here leaves a foreign frame behind, as another hook's job would. */
const PRELUDE = `
  var frame = 'mine', result = []
  var __frameNow = () => frame, __frameResume = (saved, value) => ((frame = saved), value)
  var __withStack = (error) => error
  var see = () => void result.push(frame)
  var pause = (value) => Promise.resolve().then(() => ((frame = 'other'), value))
  var fail = () => pause().then(() => { throw new Error('failed') })
  var items = (left = 2) => ({
    [Symbol.asyncIterator]() { return this },
    next: () => pause({ done: left-- === 0 }),
    return: () => pause({}),
  })
  Symbol.asyncDispose ??= Symbol()
  var resource = { [Symbol.asyncDispose]: pause }`

const run = (source) => evaluate(graphOf({ 'main.ts': `${source}\n${REGISTER}` }), PRELUDE)

test.each([
  'await pause(); see()',
  'try { await fail() } catch { see() }',
  'try { try { await fail() } finally { see() } } catch {}',
  'for await (const _ of items(1)) see()',
  'for await (const _ of items()); see()',
  'a: b: for await (const _ of items()) continue b; see()',
  'a: for (;;) for await (const _ of items()) break a; see()',
  '{ await using held = resource }; see()',
  'class A { [await pause()]() {} static { try { see() } finally {} } }',
  'await (async () => see(await pause()))()',
  'await ({ async method() { await pause(); see() } }).method()',
  'await new (class { field = async () => { await pause(); see() } })().field()',
  'const steps = (async function* () { yield; see() })(); steps.next(); pause().then(() => steps.next())',
  'await (async function* () { yield* items(0); see() })().next()',
])('the frame is back after: %s', async (body) => {
  expect(await run(`(async function () { ${body} })()`)).toEqual(['mine'])
  expect(await run(body)).toEqual(['mine'])
})

test('functions that never wait are left as they are', () => {
  const source = 'async function a() { try {} catch {} }; function* b() { yield 1 }; const c = async () => a()'
  expect(graphOf({ 'main.ts': `${source}\n${REGISTER}` }).modules['main.ts'].code).not.toContain('__frame')
})

test('interleaved calls each keep their own frame, however their statements nest', async () => {
  const { statement } = fc.letrec<any>((tie) => {
    const around = (write) => fc.tuple(tie('statement'), tie('statement')).map(([a, b]) => write(a, b))
    return {
      statement: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom('await pause(); check();', 'check(await pause());', 'check();'),
        around((a, b) => `try { ${a} await fail() } catch { check(); ${b} } finally { check() }`),
        around((a, b) => `for await (const _ of items()) { check(); ${a} break } check(); ${b}`),
        around((a, b) => `await (async () => { ${a} })(); ${b}`),
      ),
    }
  })
  const property = fc.asyncProperty(statement, async (body) => {
    const seen = await run(`for (const name of ['a', 'b']) {
      const check = () => result.push(frame === name)
      frame = name
      void (async () => { ${body} })()
    }`)
    expect(new Set(seen)).toEqual(new Set([true]))
  })
  await fc.assert(property, { seed: 1, numRuns: 30 })
})

test("a place in the engine's stack trace leads back to the author's line", async () => {
  const source = `interface Unused {
      a: 1
    }
    enum Level { Low }
    const run = async (level: Level) =>
      (await pause(),
      new Error('here'))
    result = (await run(Level.Low)).stack`
  const graph = graphOf({ 'main.ts': `${source}\n${REGISTER}` })
  const [line, column] = /main\.ts:(\d+):(\d+)/
    .exec(await evaluate(graph, PRELUDE))!
    .slice(1)
    .map(Number)
  expect(locate(graph, 'main.ts', line, column)).toMatchObject({ file: 'main.ts', line: 7 })
})

test('a column in the indentation stays on its line, and a file outside the graph keeps its place', () => {
  const graph = graphOf({ 'main.ts': 'type A = 1\nexport function register() {\n\n  first()\n}' })
  expect(locate(graph, 'main.ts', 2, 1)).toEqual({ file: 'main.ts', line: 4, column: 3 })
  expect(locate(graph, 'constructor', 2, 1)).toEqual({ file: 'constructor', line: 2, column: 1 })
})
