import { type } from 'node:os'
import { expect, test } from 'vitest'
import { dollarOf, probe } from './probe.js'

test('the facts of the session need no grant', async () => {
  const { $, cwd } = await probe()

  expect([await $.session.cwd(), await $.session.surfaces()]).toEqual([cwd, []])
  expect(await $.session.id()).not.toBe(await (await probe()).$.session.id())
})

test('the facts of the machine need the grant session', async () => {
  const { $ } = await probe({ session: true })

  await expect((await probe()).$.session.machine()).rejects.toThrow('--allow-session')
  expect(await $.session.machine()).toMatchObject({ sysname: type(), runtimes: expect.arrayContaining(['node']) })
})

test('a sleep never ends early, however long it is, and ends with its call', async () => {
  const { $, session } = await probe()
  const stop = new AbortController()
  const ages = dollarOf(session, 'probe', { signal: stop.signal }).clock.sleep(2 ** 32)

  const before = await $.clock.now()
  await Promise.race([ages, $.clock.sleep(40)])
  expect(await $.clock.now()).toBeGreaterThanOrEqual(before + 40)

  stop.abort()
  await expect(ages).rejects.toThrow()
})
