import { existsSync, readdirSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import REFUSALS from '../fixtures/conformance/refusals/expected.json'
import { cli, PROJECT } from './cli/support.js'

const SUITE_MS = 600_000

/** What tells each refusal from every other. */
const CAUSES: Record<keyof typeof REFUSALS, string> = {
  'aliased-api': '$ is assigned',
  'aliased-next': 'next is assigned to another name',
  'commonjs-module': 'register.cjs: There is no export named register',
  'computed-api-member': 'A member of $ is computed',
  'computed-event-name': 'The event name is not a string literal',
  'duplicate-unmatched-hook': '"tool.call" is registered twice without a matcher',
  'duplicate-wildcard': '"tool.*" is registered twice',
  'dynamic-import': 'import() is not available',
  'import-outside-plugin': "is not a path inside the plugin's folder",
  'imported-top-level-await': 'Only the hooks module itself may await at its top level',
  'json-import': 'data.json is not a script',
  'kept-registration': 'The value of on(...) is kept',
  'manifest-not-json': 'plugin.json:2:1: Not valid JSON',
  'manifest-without-name': 'a plugin needs a name',
  'matcher-nested-quantifier': 'it has a nested quantifier',
  'matcher-stateful-regex': 'the g and y flags keep state',
  'matcher-too-deep': 'a matcher nests more than 8 levels',
  'missing-import': 'Cannot find "./absent.js"',
  'next-to-from-user-tier': 'is not open to the user tier',
  'no-register-export': 'register.js: There is no export named register',
  'node-import': 'Cannot import values from "node:path"',
  'option-required-unset': '"limit" is required',
  'package-import': 'Cannot import values from "left-pad"',
  'pattern-negated-star': '"!*" is not an event',
  'pattern-partial-glob': '"tool.c*" is not an event',
  'syntax-error': "',' expected",
  'top-level-throw': 'not today',
  'two-modules': 'A plugin has one module',
  'unknown-event': '"tool.cal" is not an event',
  'unprovided-namespace': 'no loaded plugin provides it',
}

const foldersIn = (parent) =>
  readdirSync(PROJECT + parent, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => `${parent}/${name}`)

/** Runs a mod's tests, reports each failure, and resolves to the number that passed. */
async function passesIn(dir, options = {}) {
  const { status, lines, stderr } = await cli(['test', dir, '--json'], options)
  const [{ tests = [], passed = 0 } = {}] = lines
  const failures = tests.filter(({ error }) => error).map(({ title, error }) => `${title}: ${error.message}`)
  expect.soft({ dir, status, stderr, failures }).toEqual({ dir, status: 0, stderr: '', failures: [] })
  return passed
}

test.each([
  [194, 'core'],
  [233, 'api'],
])('all %i tests of %s/ pass', { timeout: SUITE_MS }, async (count, suite) => {
  let passed = 0
  for (const dir of foldersIn(`fixtures/conformance/${suite}`)) passed += await passesIn(dir)
  expect(passed).toBe(count)
})

const examples = foldersIn('fixtures').filter((dir) => existsSync(`${PROJECT}${dir}/tests`))

test.each([...foldersIn('fixtures/conformance/extra'), ...examples])(
  'the tests of %s pass',
  { timeout: SUITE_MS },
  async (dir) => {
    expect(await passesIn(dir)).toBeGreaterThan(0)
  },
)

test.each(foldersIn('fixtures/conformance/field'))('the idiom of %s works', { timeout: SUITE_MS }, async (dir) => {
  // A zone whose clocks change takes a process of its own.
  const options = dir.includes('/date-') ? { env: { TZ: 'America/New_York' } } : {}
  expect(await passesIn(dir, options)).toBeGreaterThan(0)
})

describe('refusals', () => {
  test('each of the 30 has a cause', () => {
    const names = Object.keys(CAUSES).sort()
    expect(names).toHaveLength(30)
    expect(Object.keys(REFUSALS).sort()).toEqual(names)
    expect(
      foldersIn('fixtures/conformance/refusals')
        .map((dir) => dir.split('/').at(-1))
        .sort(),
    ).toEqual(names)
  })

  test.each(Object.entries(REFUSALS))('%s does not load: %s', async (name) => {
    const { status, lines, stderr } = await cli(['test', `fixtures/conformance/refusals/${name}`, '--json'])
    // A folder that holds no readable mod is refused before any test runs.
    const messages = lines[0]?.tests.map(({ error }) => error?.message) ?? [stderr]
    expect(status).toBe(1)
    expect(messages).toEqual([expect.stringContaining(CAUSES[name])])
    expect(Object.values(CAUSES).filter((cause) => messages[0].includes(cause))).toHaveLength(1)
  })
})
