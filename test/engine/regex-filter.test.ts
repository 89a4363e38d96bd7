import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { beforeAll, expect, test } from 'vitest'
import { Heap } from '../../runtime/realm/heap.js'
import { RegexFilter } from '../../runtime/realm/regex/filter.js'
import { instantiate } from '../../runtime/realm/wasm.js'
import { UNLIMITED } from '../../runtime/wire/format.js'
import { fileHost, onCall } from './support.js'

const RUNS = Number(process.env.REGEX_RUNS ?? 600)
// So that short texts are searched both before and after a pattern has its prefix.
const filter = new RegexFilter(300)
const seen = { searches: 0, skipped: 0, ruledOut: 0, looks: 0 }
let heap: Heap

beforeAll(async () => {
  heap = new Heap(await instantiate(2 ** 28, new WebAssembly.Module(readFileSync('dist/guest/quickjs.wasm'))))
})

/** Calls a function inside QuickJS, with or without the filter. Only the filter's own answers count in `seen`. */
function run(isFiltered, fn, input?) {
  const firstCandidate = (...search) => {
    const at = filter.firstCandidate(heap.bytes, search as any, () => seen.looks++)
    seen.searches++
    if (at < 0) seen.ruledOut++
    if (at > search[2]) seen.skipped++
    return at
  }
  heap.instance.hooks = isFiltered ? ({ meter() {}, firstCandidate } as any) : undefined
  const [callee, argument] = [heap.evaluate(`(${fn})`, 'test'), heap.write(input, UNLIMITED)]
  const result = heap.call(callee, argument)
  expect(heap.isException(result)).toBe(false)
  const value = heap.read(result, UNLIMITED)
  for (const pointer of [callee, argument, result]) heap.free(pointer)
  return value
}

const EVERY_USE = `({ source, flags, texts, lastIndex }) => {
  try { new RegExp(source, flags) } catch { return 'invalid' }
  const shown = (match) => match && [match.index, ...match, match.indices]
  const log = []
  class Watched extends RegExp { exec(text) { log.push(this.lastIndex); return super.exec(text) } }
  const patched = (pattern) => Object.assign(pattern, { exec: (text) => RegExp.prototype.exec.call(pattern, text + 'ab') })
  const makers = [() => new RegExp(source, flags), () => new Watched(source, flags), () => patched(new RegExp(source, flags))]
  const uses = [
    (pattern, text) => [shown(pattern.exec(text)), shown(pattern.exec(text)), pattern.test(text)],
    (pattern, text) => [text.replace(pattern, '<$&>'), text.search(pattern), text.split(pattern, 9)],
    (pattern, text) => [text.replace(pattern, (found) => found.length), text.match(pattern)],
    (pattern, text) => pattern.global && [...text.matchAll(pattern)].map(shown),
  ]
  return JSON.stringify([log, texts.map((text, at) => uses.map((use) => {
    const pattern = Object.assign(makers[at](), { lastIndex })
    return [use(pattern, text), pattern.lastIndex]
  }))])
}`

const CHARS = [...'abkKsS1_ -@\n\r\té\u00c9\u00a0\u00ff\u017f\u212a\u2028\u0130\u0131😀𐐀𐐨', '\ud83d', '\ude00']
const CLASSES = String.raw`. \w \W \d \D \s \S [^] [] [a-k] [^a-k] [A-Z] [^\n] [\w-] [é-ÿ] [^\0-\x7f] [😀-😎] [^😀] \p{L} \P{Lu} [\w--k] [\q{ab|k}]`
const ASSERTIONS = String.raw`^ $ \b \B \1`
const char = fc.constantFrom(...CHARS)
const BOUNDED = ['', '', '', '?', '??', '{2}', '{0,2}', '{1,3}?', '{2,3}', '{0}']
const UNBOUNDED = ['*', '+', '+?', '{2,}', '{3,}?', '{1,40}', '{34}']
const GROUPS = ['(', '(?:', '(?:', '(?i:', '(?-i:', '(?m:', '(?s:', '(?=', '(?!', '(?<=', '(?<!']

const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''))
const single = fc.oneof(char, char, fc.constantFrom(...CLASSES.split(' ')))
const alternatives = (term) =>
  fc
    .array(fc.array(term, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 2 })
    .map((branches) => branches.map((terms) => terms.join('')).join('|'))
const group = (term, quantifiers) =>
  fc
    .tuple(fc.constantFrom(...GROUPS), alternatives(term), fc.constantFrom(...quantifiers))
    .map(([open, body, quantifier]) => `${open}${body})${/[=!]/.test(open) ? '' : quantifier}`)
const assertion = fc.constantFrom(...ASSERTIONS.split(' '))
const short = fc.oneof({ weight: 4, arbitrary: joined(single, fc.constantFrom(...BOUNDED)) }, assertion)
// An endless repetition holds only single characters, or QuickJS alone would take too long.
const source = alternatives(
  fc.oneof(
    { weight: 4, arbitrary: short },
    joined(single, fc.constantFrom(...UNBOUNDED)),
    group(fc.oneof({ weight: 4, arbitrary: short }, group(short, ['', '?', '{2}'])), BOUNDED),
    joined(fc.constant('(?:'), char, single, fc.constantFrom('|)', ')'), fc.constantFrom(...UNBOUNDED.slice(0, 5))),
  ),
)
const textOf = (unit) => fc.array(unit, { minLength: 70, maxLength: 100 }).map((units) => units.join(''))
const text = fc.oneof(
  textOf(char),
  textOf(fc.constantFrom(...CHARS.filter((each) => each <= '\u00ff'))),
  textOf(fc.oneof({ weight: 5, arbitrary: fc.constant('#') }, char)),
)
const flags = joined(
  ...['g', 'i', 'm', 's', 'd'].map((flag) => fc.constantFrom('', flag)),
  fc.constantFrom('', '', 'u', 'u', 'v', 'y'),
)

test('every use of a pattern gives what it gives without the filter', () => {
  const input = fc.record({ source, flags, texts: fc.tuple(text, text, text), lastIndex: fc.nat(12) })
  fc.assert(
    fc.property(input, (given) => void expect(run(true, EVERY_USE, given)).toBe(run(false, EVERY_USE, given))),
    { seed: Number(process.env.REGEX_SEED ?? 1), numRuns: RUNS },
  )
  expect(Math.min(seen.skipped, seen.ruledOut)).toBeGreaterThan(RUNS)
})

test('skipping to the first units of a pattern passes over no match', () => {
  const few = fc.constantFrom(...'aakks -\n\u017f\u212aé😀', '\ude00')
  const narrow = fc.oneof({ weight: 3, arbitrary: few }, fc.constantFrom('[a-k]', '[ks]', '\\s', '[é-ÿ]', '(?:a|ks)'))
  const term = fc.oneof(
    { weight: 8, arbitrary: narrow },
    { weight: 2, arbitrary: joined(narrow, fc.constantFrom('?', '+', '{2}', '{1,3}?')) },
    assertion,
    group(narrow, BOUNDED),
  )
  const sequence = fc.array(term, { minLength: 3, maxLength: 5 }).map((terms) => terms.join(''))
  const word = fc.array(few, { minLength: 3, maxLength: 12 }).map((units) => units.join(''))
  const words = textOf(fc.oneof(word, fc.constantFrom('#', '#'.repeat(20))))
  const input = fc.record({
    source: fc.oneof(sequence, joined(sequence, fc.constant('|'), sequence)),
    flags,
    text: words,
  })
  const places = `({ source, flags, text }) => {
    try { new RegExp(source, flags) } catch { return [] }
    return [...text.matchAll(new RegExp(source, flags.replace(/[gy]/g, '') + 'g'))].map(({ index }) => index)
  }`
  let matches = 0
  fc.assert(
    fc.property(input, (given) => {
      const found = run(false, places, given) as number[]
      matches += found.length
      expect(run(true, places, given)).toEqual(found)
    }),
    { seed: Number(process.env.REGEX_SEED ?? 1), numRuns: RUNS },
  )
  expect(matches).toBeGreaterThan(RUNS)
})

test('no character that folds to ASCII is missed', () => {
  const folding = `() => {
    let all = ''
    for (let point = 128; point < 0x20000; point++) all += String.fromCodePoint(point)
    return ['gi', 'giu', 'giv'].flatMap((flags) => ['[\\\\0-j]', '[l-r]', '[t-\\\\x7f]', 'k', 's', '\\\\b'].map((source) => all.match(new RegExp(source, flags))))
  }`
  expect(run(true, folding)).toEqual(run(false, folding))
})

test('a long text is read with looks at the clock, and each search reads no further than its match', () => {
  const before = seen.looks
  expect(run(true, `() => 'x'.repeat(2 ** 22).search(/y/)`)).toBe(-1)
  expect(seen.looks - before).toBeGreaterThanOrEqual(64)

  const afterReading = seen.looks
  expect(run(true, `() => 'x'.repeat(2 ** 22).search(/yyyy/)`)).toBe(-1)
  expect(seen.looks - afterReading).toBeGreaterThanOrEqual(63)

  const afterOne = seen.looks
  expect(run(true, `() => ('y' + 'x'.repeat(999)).repeat(1000).match(/y/g).length`)).toBe(1000)
  expect(seen.looks - afterOne).toBeLessThan(10)
})

test('patterns with more states than are kept stay right, in bounded memory', () => {
  const many = `() => {
    let text = '', seed = 1
    for (let i = 0; i < 6000; i++) text += 'ab'[(seed = (seed * 48271) % 2147483647) & 1]
    return Array.from({ length: 40 }, (_, n) => (text + 'c' + n).search(new RegExp('a[ab]{' + (12 + n) + '}c' + n)))
  }`
  const found = run(false, many)
  expect(found).toContain(-1)
  expect(run(true, many)).toEqual(found)
  expect(filter.bytes).toBeLessThan(20 * 2 ** 20)
})

const open = fileHost()

test("in a session, a search that would backtrack for years ends at once where it cannot match, and the filter's time is the hook's", async () => {
  const { call, failures } = await open(
    {
      searcher: onCall(`if (!e.spins) return { result: /(a+)+$/.test('a'.repeat(500) + '!') }
        for (const text = 'x'.repeat(2 ** 24); ; ) /y/.test(text)`),
    },
    { limits: { hookMs: 1000 } },
  )

  expect(await call()).toEqual({ result: false })
  expect(await call({ spins: true })).toEqual({ result: 'ran' })
  expect(failures).toMatchObject([{ plugin: 'searcher', kind: 'timeout' }])
})
