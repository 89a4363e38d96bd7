import { expect, test, vi } from 'vitest'
import { atom, derive, memberOf, read, update } from '../../runtime/guest/state-library.js'

// The conformance mod `api/state` runs these helpers on the real `$.state`; here are the cases that it leaves out.

const REF = { plugin: 'p', key: 'k' }

function apiWith(stored: { value: unknown; version: number }, isSet = true) {
  return { state: { get: vi.fn(async () => ({ ...stored })), set: vi.fn(async () => ({ isSet })) } }
}

test('an atom is frozen to every depth', () => {
  const list = atom(REF, { items: [] })
  expect([list, list.ref, (list.initial as any).items].map(Object.isFrozen)).toEqual([true, true, true])
})

test('a stored null is a value, and an unwritten reference is undefined', async () => {
  expect(await read(apiWith({ value: null, version: 1 }), atom(REF, 5))).toBeNull()
  expect(await read(apiWith({ value: undefined, version: 0 }), REF)).toBeUndefined()
})

test('a derived value may be the source of another, and each computes once for a version', async () => {
  const stored = { value: 2, version: 1 }
  const double = vi.fn((n: any) => n * 2)
  const plusOne = vi.fn((n: any) => n + 1)
  const result = derive([derive([REF], double)], plusOne)
  expect([await read(apiWith(stored), result), await read(apiWith(stored), result)]).toEqual([5, 5])
  expect(await read(apiWith({ value: 3, version: 2 }), result)).toBe(7)
  expect([double.mock.calls.length, plusOne.mock.calls.length]).toEqual([2, 2])
})

test("update passes on a member's id, the version it read and how long the value lasts", async () => {
  const $ = apiWith({ value: 1, version: 4 })
  await update($, memberOf(REF, { requestId: 'r' }), (n: any) => n + 1, { lasts: 'transcript' })
  expect($.state.set).toHaveBeenCalledExactlyOnceWith({ ...REF, id: 'r' }, 2, { ifVersion: 4, lasts: 'transcript' })
})

test('update gives up after 64 missed writes', async () => {
  const $ = apiWith({ value: 1, version: 1 }, false)
  await expect(update($, REF, (n) => n)).rejects.toThrow('written by another')
  expect($.state.set).toHaveBeenCalledTimes(64)
})
