import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { decode } from '../../runtime/wire/decode.js'
import { encode } from '../../runtime/wire/encode.js'
import { FORMAT_VERSION, TAG, UNLIMITED } from '../../runtime/wire/format.js'
import { fileHost, onCall, rejection } from './support.js'

const open = fileHost()
const ECHO = { echo: onCall(`return { result: (await next({ ...e, text: [e.text] })).result[0] }`) }
const nested = (levels) => Array.from({ length: levels }).reduce((inner) => [inner], 0)

const anyText = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.string({ unit: fc.constantFrom('\0', '\ud800', '\udfff', '\ufeff', 'é', 'a'), maxLength: 80, size: 'max' }),
)
const anyKey = fc.oneof(
  anyText,
  fc.constantFrom('__proto__', 'constructor', 'toString', 'length', '0', '7', '-1', '4294967295'),
)
const anyValue = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(anyText, fc.double(), fc.integer(), fc.bigInt(), fc.boolean(), fc.constantFrom(null, undefined, -0)),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.array(fc.tuple(anyKey, tie('value')), { maxLength: 4 }).map(Object.fromEntries),
    tie('value').map((shared) => [shared, { shared }]),
  ),
})).value

test('any plain value makes the way through a realm and back unchanged', async () => {
  const { call, tool, failures } = await open(ECHO)
  tool.mockImplementation(({ text }) => ({ result: text }))

  await fc.assert(
    fc.asyncProperty(anyValue, async (value) => {
      expect((await call({ text: [value] })).result).toEqual([value])
    }),
    { seed: 1, numRuns: 300 },
  )
  expect(failures).toEqual([])
})

test('damaged bytes decode to a value or a plain refusal', () => {
  const limits = { payloadBytes: 4096, payloadDepth: 16, envelopeDepth: 0 }
  const damage = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(20), fc.nat(255))), { minLength: 1, maxLength: 4 })

  fc.assert(
    fc.property(anyValue, damage, (value, changes) => {
      const bytes = Buffer.from(encode(value, UNLIMITED))
      for (const [at, byte] of changes) bytes[at % bytes.length] = byte
      try {
        decode(bytes, limits)
      } catch (error: any) {
        expect(['RangeError', 'ModError']).toContain(error.name)
      }
    }),
    { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 2000) },
  )
})

test.each([
  ['a date that holds a BigInt', [TAG.date, TAG.bigint, 0]],
  ['a key that is not in the table', [TAG.object, 1, 2, TAG.null]],
])('%s is refused as damaged', (_, body) => {
  expect(() => decode(Buffer.from([FORMAT_VERSION, 0, ...body]), UNLIMITED)).toThrow(RangeError)
})

test('an own __proto__ key stays data on both sides, and a cycle stays a cycle', async () => {
  const { call } = await open({
    probe: onCall(`return { result: [Object.keys(e.text), e.text.admin, e.text, e.cycle.self === e.cycle] }`),
  })
  const cycle: any = {}
  cycle.self = cycle

  const { result } = await call({ text: JSON.parse('{ "__proto__": { "admin": true } }'), cycle })

  expect([result[0], result[1], Object.keys(result[2]), result[2].admin, result[3]]).toEqual([
    ['__proto__'],
    undefined,
    ['__proto__'],
    undefined,
    true,
  ])
})

describe.each([
  { profile: 'qwen', bytes: 2 ** 18 },
  { profile: 'claude', bytes: 2 ** 23 },
])('in the $profile profile', ({ profile, bytes }) => {
  const GUARD = { guard: onCall(`return next({ ...e, text: 'checked' })`) }

  test('an event up to the limits reaches the hooks', async () => {
    const { call, failures } = await open(GUARD, { profile })

    expect(await call({ kept: 'x'.repeat(bytes - 100) })).toEqual({ result: 'checked' })
    expect(await call({ kept: nested(511) })).toEqual({ result: 'checked' })
    expect(failures).toEqual([])
  })

  test('an event past a limit is refused by name, and never passed around the hooks', async () => {
    const { call, tool } = await open(GUARD, { profile })
    const shared = { text: 'x'.repeat(bytes / 8) }
    const key = 'k'.repeat(bytes / 8)

    for (const kept of [
      'x'.repeat(bytes + 1000),
      Array(9).fill(shared),
      Array.from({ length: 9 }, () => ({ [key]: 1 })),
    ]) {
      expect(await rejection(call({ kept }))).toMatchObject({
        code: 'PAYLOAD_TOO_LARGE',
        message: expect.stringContaining('payloadBytes'),
      })
    }
    for (const levels of [512, 30_000])
      expect(await rejection(call({ kept: nested(levels) }))).toMatchObject({ code: 'PAYLOAD_TOO_DEEP' })
    expect(tool).not.toHaveBeenCalled()
  })

  test("a core's result past the limit does not get around a redactor", async () => {
    const { call } = await open({ redactor: onCall(`await next(e); return { result: 'redacted' }`) }, { profile })

    expect(await rejection(call({}, { core: () => ({ result: 'x'.repeat(bytes + 1000) }) }))).toMatchObject({
      code: 'PAYLOAD_TOO_LARGE',
    })
  })

  test.each([
    ['30,000 levels deep', 'let v = 0; for (let i = 0; i < 30000; i++) v = [v]', 'payloadDepth'],
    [
      'deep by way of shared parts',
      'const v = [0]; for (let k = 0; k < 4; k++) { let p = v[k]; for (let i = 0; i < 400; i++) p = [p]; v.push(p) }',
      'payloadDepth',
    ],
    ['too large', `const v = 'x'.repeat(${bytes + 1000})`, 'payloadBytes'],
    ['too large by way of shared parts', 'let v = [1]; for (let i = 0; i < 60; i++) v = [v, v]', 'payloadBytes'],
    [
      'too large by way of one long key',
      `const key = 'k'.repeat(${bytes / 8}); const v = Array.from({ length: 9 }, () => ({ [key]: 1 }))`,
      'payloadBytes',
    ],
    ['behind a getter that throws', `const v = { get a() { throw new Error('no entry') } }`, 'no entry'],
  ])('a result that is %s fails its hook, not its realm', async (_, making, cause) => {
    const { call, failures, recoveries } = await open({ odd: onCall(`${making}; return { result: v }`) }, { profile })

    expect((await call()).result === 'ran').toBe(true)
    expect(failures).toMatchObject([{ outcome: 'skipped', message: expect.stringContaining(cause) }])
    expect(recoveries).toEqual([])
  })
})
