import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { readServeFlags } from '../../host/cli/serve/flags.js'
import { readTenants } from '../../host/cli/serve/tenants.js'
import { AuditLog } from '../../host/service/audit.js'
import { divide } from '../../host/service/tenants/shares.js'
import { cli } from '../cli/support'
import { platform, tokenOf } from './tenants-support'

const { settings }: any = readServeFlags(['--stdio'])
const read = ({ file }) => readTenants(file, settings.policy, undefined)

test.each([
  [
    { red: { 'max-session': 2 } },
    /tenants.json:7:\d+: red: a tenant has no "max-session". Did you mean "max-sessions"/,
  ],
  [{ red: { 'max-sessions': '2' } }, /red.max-sessions: expected a whole number/],
  [{ red: { 'token-file': undefined } }, /red.token-file: expected a string/],
  [{ red: { 'plugins-root': ['nowhere'] } }, /red: plugins-root takes a folder/],
  [{ red: { 'allow-read': '' } }, /allow-read: .*none empty/],
  [{ red: { 'allow-origin': '*' } }, /allow-origin takes an origin/],
  [{ red: { limit: { hookMS: 5 } } }, /Did you mean "hookMs"/],
  [{ red: {}, blue: { 'token-file': 'red.token' } }, /blue has the same token as red/],
  [{ 'r"d': {} }, /no name for a tenant/],
  [{}, /names no tenant/],
])('the server does not start with the tenants %j', async (entries, message) => {
  const { status, stderr } = await cli(['serve', '--port', '0', '--tenants', platform(entries).file])
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)])
})

test('a tenant or a key that stands twice is refused', () => {
  const teams = platform({ red: {} })
  writeFileSync(teams.file, '{ "red": { "token-file": "red.token" },\n"red": { "token-file": "red.token" } }')
  expect(() => read(teams)).toThrow(/:2: "red" stands twice/)
})

test('files are read as editors save them, and a bad token is never quoted', () => {
  const teams = platform({ red: {} })
  const clean = read(teams)
  writeFileSync(
    teams.file,
    '\ufeff// Teams\r\n{ "red": { "token-file": ["red.token"], /* own */ "plugins-root": "red" } }\r\n',
  )
  teams.setTokens('red', `\ufeff# since May\r\n\r\n  ${tokenOf('red')} \r\n`)
  expect(read(teams)).toEqual(clean)
  teams.setTokens('red', '\nBearer a-secret-of-some-length')
  expect(() => read(teams)).toThrow(
    /red.token:2: A token is one line of at least 16 ASCII characters, without spaces.$/,
  )
})

test.each([
  [{ 'allow-run': ['git'] }, 'may run programs'],
  [{ 'allow-read': true }, 'any file'],
  [{ 'plugins-root': ['.'] }, "which is blue's"],
  [{ 'allow-write': ['shared'], 'plugins-root': ['shared'] }, "which is blue's"],
  [{ 'plugins-root': ['shared'], 'allow-read': ['red'] }, undefined],
])('the operator is warned of what in %j leads to another tenant', (red, warning) => {
  const teams = platform({ red, blue: { 'plugins-root': ['blue', 'shared'] } })
  mkdirSync(join(teams.folder, 'shared'))
  expect(read(teams).warnings).toEqual(warning ? [expect.stringContaining(warning)] : [])
})

test('shares never add up to more than a total, and without a warning each tenant is sure of what it was given', () => {
  const amount = fc.option(fc.integer({ min: 1, max: 40 }), { nil: undefined })
  const property = fc.property(
    fc.integer({ min: 1, max: 60 }),
    fc.array(amount, { minLength: 1, maxLength: 6 }),
    (total, given) => {
      const totals = { ...settings.capacity, sessions: total, calls: total }
      const { shares, warnings } = divide(
        totals,
        given.map((own) => ({ sessions: own, calls: own })),
      )
      expect(shares.reduce((sum, { capacity }) => sum + capacity.calls, 0)).toBeLessThanOrEqual(total)
      expect(shares.reduce((sum, { reserved }) => sum + reserved.sessions, 0)).toBeLessThanOrEqual(total)
      if (warnings.length > 0) return
      for (const [index, { capacity, reserved }] of shares.entries()) {
        expect(reserved.sessions).toBe(capacity.sessions)
        expect(capacity.calls).toBeGreaterThanOrEqual(Math.min(given[index] ?? 1, total))
      }
    },
  )
  fc.assert(property, { seed: 16, numRuns: 300 })
})

test('a flood of refusals is counted and not listed, and never hides a session', () => {
  const write = vi.fn()
  const log = new AuditLog(write)
  for (let n = 0; n < 1500; n++) log.record('call refused', {})
  log.record('session opened', {})
  log.flush()
  expect(write.mock.calls.slice(1000)).toEqual([
    ['session opened', {}],
    ['refusals not listed', { count: 500 }],
  ])
})
