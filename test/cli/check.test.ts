import { expect, test } from 'vitest'
import { field } from '../plugins/support.js'
import { HOOKS, MANIFEST, mod } from '../support/folders.js'
import { cli } from './support.js'

const GUARD = `throw new Error('This never runs')
  on('tool.call', { tool: 'bash' }, async ($, e, next) => {
    await $.process.run(['git', 'status'])
    await $.env.get('HOME')
    return next(e)
  })`

test('the footprint, the grants, the warnings and the profiles are reported without running the mod', async () => {
  const dir = mod('guard', GUARD)
  const data = await cli(['check', dir, '--json'])
  expect(data.lines).toMatchObject([
    {
      plugin: 'guard',
      loads: true,
      footprint: { events: ['tool.call'], calls: ['env.get', 'process.run'], env: { reads: ['HOME'] } },
      grants: [{ flag: '--allow-env=HOME' }, { flag: '--allow-run=git' }],
      warnings: [{ code: 'MATCHER_CASE' }, { code: 'GUARD_WITHOUT_CATCH', at: { line: 3 } }],
      profiles: { claude: { fits: true }, qwen: { fits: false } },
    },
  ])
  const text = await cli(['check', dir, '--strict'])
  expect(text.stdout).toMatch(
    /^guard 1.0.0 loads\n.*tool.call{tool=bash}.*--allow-env=HOME --allow-run=git.*warning: hooks\/register.js:3/s,
  )
  expect([data.status, text.status]).toEqual([0, 1])
})

test('a mod with nothing to warn of passes --strict in both profiles', async () => {
  const { status, lines } = await cli(['check', 'fixtures/hello-mod', '--strict', '--json'])
  expect([status, lines[0].profiles]).toMatchObject([0, { claude: { fits: true }, qwen: { fits: true } }])
})

test('each plugin that would not load is reported with all of its faults, and the status is 3', async () => {
  const faulty = [
    [mod('a', '', {}, { [MANIFEST]: '{' }), 'MANIFEST_INVALID'],
    [mod('b', `on('tool.call', ($, e, next) => next.to(e, 'core'))`), 'TIER_NOT_ALLOWED'],
    [mod('c', `on('weather.read', ($, e, next) => next(e))`), 'EVENT_UNKNOWN'],
    [mod('d', `on('telemetry.log', ($, e, next) => next(e))`), 'TELEMETRY_MATCHER'],
    [
      mod('e', '', { dependencies: ['absent'], userConfig: { key: field('string', { required: true }) } }),
      'OPTIONS_INVALID',
      'DEPENDENCY_MISSING',
    ],
    [mod('f', '', { dependencies: ['b'] })],
  ]
  const { status, lines } = await cli(['check', '--json', ...faulty.map(([dir]) => dir)])
  expect(lines.map(({ errors }) => errors.map(({ code }) => code))).toEqual(faulty.map(([, ...codes]) => codes))
  expect(status).toBe(3)
})

test('a noun is taken on trust when a plugin that is checked with it may add one', async () => {
  const provider = mod(
    'provider',
    `on('engine.create', async ($, e, next) => ({ ...(await next(e)), weather: { read: () => 1 } }))`,
  )
  const consumer = mod('consumer', `on('weather.read', ($, e, next) => next(e))`)
  expect((await cli(['check', consumer, provider])).status).toBe(0)
})

test('classic hooks are listed, and a malformed one is a warning', async () => {
  const dir = mod('p', '', {}, { [HOOKS]: { hooks: { Stop: [{ hooks: [{ type: 'command' }] }] } } })
  expect((await cli(['check', dir, '--json'])).lines).toMatchObject([
    { classicHooks: ['Stop'], warnings: [{ code: 'HOOK_CONFIG_INVALID' }] },
  ])
})

test('with no folder named, the current one is checked', async () => {
  const { status, lines } = await cli(['check', '--json'], { cwd: mod('here', '') })
  expect([status, lines]).toMatchObject([0, [{ plugin: 'here', loads: true }]])
})
