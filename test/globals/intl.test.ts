import fc from 'fast-check'
import { expect, test } from 'vitest'
import { probeMod } from './probe.js'

declare const thrown: (run: () => unknown) => string
declare const Temporal: any

const likeNode = {
  'numbers are formatted, also by a method taken off its formatter': () => {
    const euros = Intl.NumberFormat('de', { style: 'currency', currency: 'EUR' })
    return [
      [1234.5, -0, NaN, 10n ** 30n].map(euros.format),
      euros.formatToParts(1),
      euros.resolvedOptions(),
      new Intl.NumberFormat('en', { notation: 'compact' }).format(1_250_000),
      12_345n.toLocaleString('fr'),
      [1000, null, 2000].toLocaleString('de'),
    ]
  },
  'dates are formatted in any zone': () => {
    const format = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeStyle: 'short', timeZone: 'Asia/Tokyo' })
    return [
      format.format(new Date(0)),
      format.formatToParts(0),
      format.formatRange(0, 1e9),
      thrown(() => format.format(NaN)),
    ]
  },
  'each toLocale method of Date fills in its own fields': () =>
    [{}, { hour: '2-digit' }, { month: 'long' }, { weekday: 'short', minute: 'numeric' }].flatMap((options) =>
      ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString'].flatMap((method) =>
        [1e12, NaN].map((time) => (new Date(time) as any)[method]('de', { ...options, timeZone: 'UTC' })),
      ),
    ),
  'text is compared and cased by locale': () => [
    ['z', 'ä', 'a'].sort(new Intl.Collator('sv').compare),
    ['b', 'A', 'a'].sort((a, b) => a.localeCompare(b)),
    'I'.toLocaleLowerCase('tr'),
    'i'.toLocaleUpperCase(['tr']),
  ],
  'plurals, lists, relative times and names are worded': () => [
    new Intl.PluralRules('en', { type: 'ordinal' }).select(22),
    new Intl.ListFormat('en', { type: 'disjunction' }).format(new Set(['a', 'b', 'c'])),
    new Intl.RelativeTimeFormat('en', { numeric: 'auto' }).format(-1, 'day'),
    new Intl.DisplayNames('fr', { type: 'region' }).of('DE'),
  ],
  'locales are taken apart and accepted as arguments': () => {
    const locale = new Intl.Locale('zh-tw', { hourCycle: 'h23' })
    return [
      `${locale}`,
      locale.region,
      locale.maximize().script,
      locale.hourCycle,
      (1.5).toLocaleString(new Intl.Locale('de')),
      Intl.getCanonicalLocales(['EN-us']),
      Intl.NumberFormat.supportedLocalesOf(['de', 'zz']),
    ]
  },
  'a segment is found by position': () => {
    const words = new Intl.Segmenter('en', { granularity: 'word' }).segment('Hello world')
    return [-1, 0, 3, 6, 11].map((at) => ({ ...words.containing(at) }))
  },
  'a bad locale or option throws an error of its class': () =>
    [
      () => new Intl.NumberFormat('not a locale'),
      () => new Intl.NumberFormat('en', { style: 'currency' }),
      () => new Date(0).toLocaleString('en', { timeZone: 'Nowhere/Town' }),
      () => new Date(0).toLocaleDateString('en', { timeStyle: 'short' }),
      () => (Intl.PluralRules as any)('en'),
    ].map((run) => {
      try {
        return run()
      } catch (error) {
        return [error instanceof RangeError, error instanceof TypeError]
      }
    }),
  'formatters stay right when there are more of them than the worker keeps': () =>
    Array.from({ length: 200 }, (_, i) => ({ minimumIntegerDigits: 1 + (i % 20), minimumFractionDigits: (i / 20) | 0 }))
      .map((options) => new Intl.NumberFormat('en', options))
      .map((format) => format.format(1)),
}

const cases = {
  ...likeNode,
  segment: ([text, granularity]: any[]) =>
    Array.from(new Intl.Segmenter('en', { granularity }).segment(text), (each) => `${each.index} ${each.isWordLike}`),
  compare: (texts: string[]) => texts.flatMap((a) => texts.map((b) => a.localeCompare(b, 'en'))),
  english: (numbers: number[]) => numbers.map((n) => [n.toLocaleString('en-US'), n.toLocaleString('en-GB')]),
  zones: () => [
    Temporal.ZonedDateTime.from('2024-03-30T12:00[Europe/Berlin]').add({ days: 1 }).toString(),
    (new Date(0) as any).toTemporalInstant().toZonedDateTimeISO('Asia/Kolkata').toPlainTime().toString(),
    Temporal.PlainDate.from('2024-01-01').until('2025-03-02', { largestUnit: 'year' }).toString(),
    Temporal.PlainDate.from('2024-01-02').withCalendar('hebrew').year,
    new Intl.DateTimeFormat('de').format(Temporal.PlainDate.from('2024-01-02')),
  ],
  now: () => [Temporal.Now.instant().epochMilliseconds, Temporal.Now.timeZoneId()],
}
const mod = probeMod(cases)

const withPlainSpaces = (value) => JSON.parse(JSON.stringify(value).replace(/[\u2009\u202f]/g, ' '))

test.each(Object.keys(likeNode) as (keyof typeof likeNode)[])('as in Node, %s', async (name) => {
  // In dates, mods get plain spaces where Node has thin ones.
  const expected = likeNode[name]()
  expect(await mod.run(name)).toEqual(name.startsWith('dates') ? withPlainSpaces(expected) : expected)
})

test('long texts split into the same segments as in Node', () => {
  const piece = fc.constantFrom('word ', "can't ", '3.14', '. Next', '👩‍👩‍👧', '🇩🇪🇫🇷', 'e\u0301', '\r\n', 'x'.repeat(900))
  const inputs = fc.tuple(
    fc.array(piece, { minLength: 10, maxLength: 40 }).map((pieces) => pieces.join('')),
    fc.constantFrom('grapheme', 'word', 'sentence'),
  )
  return fc.assert(
    fc.asyncProperty(inputs, async (input) => {
      expect(await mod.run('segment', input)).toEqual(cases.segment(input))
    }),
    { seed: 1, numRuns: 15 },
  )
})

test('localeCompare orders every pair of ASCII characters, and texts of them, as in Node', async () => {
  const characters = Array.from({ length: 97 }, (_, index) => String.fromCharCode(31 + index))
  const texts = fc.sample(fc.string({ unit: fc.constantFrom(...'aAbB1 _é'), maxLength: 4 }), { seed: 1, numRuns: 80 })
  for (const list of [characters, texts]) expect(await mod.run('compare', list)).toEqual(cases.compare(list))
})

test('toLocaleString writes numbers in English as Node does', async () => {
  const scaled = fc
    .tuple(fc.maxSafeInteger(), fc.nat(15), fc.nat(5))
    .map(([n, cut, point]) => Math.trunc(n / 10 ** cut) / 10 ** point)
  const numbers = [
    0,
    -0,
    999,
    -1000,
    1e20,
    1e21,
    1e-7,
    2 ** 63,
    NaN,
    -Infinity,
    ...fc.sample(fc.oneof(scaled, fc.double()), { seed: 1, numRuns: 1000 }),
  ]
  expect(await mod.run('english', numbers)).toEqual(cases.english(numbers))
})

test('Temporal knows time zones and calendars', async () => {
  expect(await mod.run('zones')).toEqual([
    '2024-03-31T12:00:00+02:00[Europe/Berlin]',
    '05:30:00',
    'P1Y2M1D',
    5784,
    '2.1.2024',
  ])
})

test("Temporal.Now reads the host's clock and zone", async () => {
  const before = Date.now()
  const [time, zone] = await mod.run('now')
  expect(time).toBeGreaterThanOrEqual(before)
  expect(time).toBeLessThanOrEqual(Date.now())
  expect(zone).toBe(new Intl.DateTimeFormat().resolvedOptions().timeZone)
})
