import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { cli, slash } from '../cli/support.js'
import { folder, write } from '../support/folders.js'
import { add, DENIES, listed, names, plugin, publish, runInstalled, shop, under } from './support.js'

const field = (more) => ({ type: 'string', title: 'Title', description: 'About', ...more })

/** Claude Code's folder, as its version 2.1.358 writes it after installing these plugins from the marketplace. */
function claudeHome(plugins, settings, source, installLocation?) {
  const root = folder()
  const installs = Object.entries(plugins).map(([name, files]) => {
    const installPath = write(join(root, 'plugins/cache/shop', name, '1.0.0'), { ...files, '.in_use/1': '' })
    const entryDeclarations = { strict: true, relativeSource: `./${name}` }
    return [`${name}@shop`, [{ scope: 'user', installPath, version: '1.0.0', entryDeclarations }]]
  })
  vi.stubEnv('CLAUDE_CONFIG_DIR', root)
  return write(root, {
    'settings.json': settings,
    'plugins/installed_plugins.json': { version: 2, plugins: Object.fromEntries(installs) },
    'plugins/known_marketplaces.json': {
      shop: { source, installLocation: installLocation ?? join(root, 'plugins/marketplaces/shop') },
    },
    ...under('plugins/marketplaces/shop', shop(plugins)),
  })
}

test('the enabled mods come with their options and stores, and nothing is written to Claude Code', async () => {
  const plugins = {
    'the-counter': plugin(
      'counter',
      `on('command.run', async ($) => ({ text: options.greeting + (await $.store.get('n')) }))`,
      { dependencies: ['base'], userConfig: { greeting: field(), token: field({ sensitive: true }) } },
    ),
    base: plugin('base'),
    skill: { 'skills/a/SKILL.md': 'text' },
    off: plugin('off'),
    unset: plugin('unset'),
  }
  const settings = {
    enabledPlugins: { 'the-counter@shop': true, 'base@shop': true, 'skill@shop': true, 'off@shop': false },
    pluginConfigs: { 'the-counter@shop': { options: { greeting: 'Moin ' }, grants: { all: true } } },
  }
  const root = claudeHome(plugins, settings, { source: 'github', repo: 'me/shop' })
  write(root, { 'plugins/store/the-counter_shop-819c6ed98089.json': { n: 7 } })
  const times = () => readdirSync(root, { recursive: true }).map((file) => [file, statSync(join(root, file)).ctimeMs])
  const before = times()

  const { stdout, stderr } = await add('--from-claude')
  expect(stdout).toContain('Skipped skill@shop')
  expect(stderr).toContain('The sensitive option "token" cannot be imported')
  expect(times()).toEqual(before)
  expect((await listed()).map(({ name, grants }) => [name, grants])).toEqual([
    ['counter', {}],
    ['base', {}],
  ])
  expect((await runInstalled(slash('count'))).lines[0].result).toEqual({ text: 'Moin 7' })

  publish('me/shop', shop(plugins))
  expect((await cli(['update', 'base'])).stdout).toBe('base 1.0.0 is up to date.\n')
})

test("a local marketplace's plugin comes from its folder, and one that is missing stops no other", async () => {
  const path = folder(shop({ a: plugin('a', undefined, { version: '2.0.0' }) }))
  const enabledPlugins = { 'lost@shop': true, 'a@shop': true }
  claudeHome({ a: plugin('a') }, { enabledPlugins }, { source: 'directory', path }, path)
  expect((await cli(['add', '--from-claude', '--yes'])).stderr).toContain(
    'lost@shop is enabled in Claude Code, but not',
  )
  expect(await listed()).toMatchObject([{ name: 'a', version: '2.0.0' }])
})

test('names choose among the enabled plugins', async () => {
  const enabledPlugins = { 'a@shop': true, 'b@shop': true }
  claudeHome({ a: plugin('a'), b: plugin('b') }, { enabledPlugins }, { source: 'github', repo: 'me/shop' })
  await add('--from-claude', 'b')
  expect(await names()).toEqual(['b'])
})

test.each([
  ['4', 'The option "size" must be a number. Give --option a.size=VALUE.'],
  [null, 'options.size: expected a string, number, boolean or list of strings'],
])('an option of %j in the settings says what is wrong with it', async (size, message) => {
  const plugins = { a: plugin('a', DENIES('a'), { userConfig: { size: field({ type: 'number' }) } }) }
  const settings = { enabledPlugins: { 'a@shop': true }, pluginConfigs: { 'a@shop': { options: { size } } } }
  claudeHome(plugins, settings, { source: 'github', repo: 'me/shop' })
  expect((await cli(['add', '--from-claude', '--yes'])).stderr).toContain(message)
})
