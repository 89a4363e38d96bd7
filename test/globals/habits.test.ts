import fc from 'fast-check'
import { afterAll, describe, expect, test, vi } from 'vitest'
import { probeMod } from './probe.js'

const likeNode = {
  sorts: (list) => {
    const rows = list.map((key, id) => (key === null ? undefined : { key, id }))
    delete rows[1]
    const byKey = (a, b) => a.key - b.key
    const ids = (sorted) => Array.from(sorted, (row: any, at) => (at in sorted ? (row?.id ?? 'undefined') : 'hole'))
    return [ids(rows.toSorted(byKey)), ids(rows.sort(byKey)), [...Int8Array.from(list).sort((a, b) => b - a)]]
  },
  parses: (texts) => texts.map((text) => [String(Date.parse(text)), String(+new Date(text))]),
  lastMatch: () => {
    ;/(a)(b)?(c)?/.exec('xaby')
    const first = [RegExp.$1, RegExp.$3, RegExp['$&'], RegExp.input, RegExp.leftContext, RegExp.rightContext]
    'a1b2'.replace(/(\d)/g, '')
    ;/(z)/.test('no match')
    return [...first, String(new Date('2026-01-01T00:00:00Z').getTime()), RegExp.$1]
  },
  dates: () => {
    class Day extends Date {}
    const unset = new Date(NaN)
    return [
      [new Day(2026, 0, 31) instanceof Date, new Date().constructor === Date, typeof Date(), Date.name],
      [+new Date(99, 13, 0, 25), +new Date(new Date(5)), new Date(0).setMonth(14, 3), new Date(0).setHours(1, 2, 3, 4)],
      [String(unset.setHours(1)), unset.setFullYear(2020), String(+new Date(2026, NaN))],
    ]
  },
}

const mod = probeMod({
  ...likeNode,
  ties: (length) => {
    const rows = Array.from({ length }, (_, id) => ({ key: id % 2, id }))
    const comparators = [(a, b) => (a.key > b.key ? 1 : -1), (a, b) => (a.key < b.key ? -1 : 1), (a, b) => a.id < b.id]
    return comparators.map((compare: any) => rows.toSorted(compare).map(({ id }) => id))
  },
  stacks: () => {
    class DiskError extends Error {
      name = 'DiskError'
    }
    const caught = (run) => {
      try {
        run()
      } catch (error) {
        return error
      }
    }
    const { stack } = new RangeError('taken apart')
    const twice = new Error('once')
    const own = Object.assign(new Error('own'), { stack: 'mine' })
    const stacks = [new DiskError('full').stack, caught(() => JSON.parse('{'))?.stack, stack, twice.stack, twice.stack]
    return [...stacks, own.stack, { stack: ['data'] }.stack.pop()].map((text) => text.split('\n    at ')[0])
  },
  chain: (holder) => holder?.error.stack ?? 'no error',
  clock: () => {
    const at = (hour, locale, hour12) =>
      new Date(Date.UTC(2026, 0, 1, hour)).toLocaleTimeString(locale, { timeZone: 'UTC', timeStyle: 'short', hour12 })
    return [at(0, 'en-US', false), at(12, 'en-GB', true), at(12, 'ja', true)]
  },
})

test('a consistent comparator sorts as in Node, with undefined and holes last', async () => {
  const lists = fc.array(fc.option(fc.integer({ min: -5, max: 5 })), { maxLength: 200, size: 'max' })
  await fc.assert(
    fc.asyncProperty(lists, async (list) => void expect(await mod.run('sorts', list)).toEqual(likeNode.sorts(list))),
    { seed: 1, numRuns: 60 },
  )
})

test.each([5, 20, 100])('a comparator that never says "equal" orders %i items as Claude Code does', async (length) => {
  const ids = Array.from({ length }, (_, id) => id)
  const [even, odd] = [0, 1].map((key) => ids.filter((id) => id % 2 === key))
  expect(await mod.run('ties', length)).toEqual([
    [...even.toReversed(), ...odd.toReversed()],
    [...even, ...odd],
    ids.toReversed(),
  ])
})

test("a stack starts with its error's name and message, whoever made the error", async () => {
  expect(await mod.run('stacks')).toEqual([
    'DiskError: full',
    expect.stringMatching(/^SyntaxError: ./),
    'RangeError: taken apart',
    'Error: once',
    'Error: once',
    'mine',
    'data',
  ])
  expect(await mod.run('chain')).toBe('no error')
})

test('dates are read and set as in Node', async () => {
  const texts = [
    '2026-10-10T01:02:03.456Z',
    '2026-02-31T23:59:59-03:30',
    '2026-02-30',
    '2026-10-10 01:02:03 +0200',
    '10 Oct 2026 3:04 PM',
    'soon',
  ]
  expect(await mod.run('parses', texts)).toEqual(likeNode.parses(texts))
  expect(await mod.run('dates')).toEqual(likeNode.dates())
})

test('RegExp.$1 and its kin describe the last match', async () => {
  expect(await mod.run('lastMatch')).toEqual(likeNode.lastMatch())
})

test("hour12 follows each locale's custom", async () => {
  expect(await mod.run('clock')).toEqual(['00:00', '12:00 pm', '午後0:00'])
})

describe('where the clocks change', () => {
  const around = ([year, month, day]) =>
    Array.from({ length: 48 }, (_, step) => [
      +new Date(year, month, day, 0, step * 30),
      new Date(year, month, day, 12).setHours(0, step * 30),
    ])
  const zoned = probeMod({ around })
  afterAll(() => vi.unstubAllEnvs())

  test.each([
    ['America/New_York', [2026, 2, 8]],
    ['America/New_York', [2026, 10, 1]],
    ['Australia/Lord_Howe', [2026, 3, 5]],
  ])('each local time in %s on %j is the instant that Node gives', async (zone, day: any) => {
    vi.stubEnv('TZ', zone)
    expect(await (await zoned.openAnother())('around', day)).toEqual(around(day))
  })
})
