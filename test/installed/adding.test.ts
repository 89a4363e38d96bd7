import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { PassThrough } from 'node:stream'
import { expect, test } from 'vitest'
import { bash, cli, slash } from '../cli/support.js'
import { folder, HOOKS, write } from '../support/folders.js'
import { add, catalog, CLASSIC, DENIES, here, listed, names, plugin, runInstalled, shop, under } from './support.js'

const field = (more) => ({ type: 'string', title: 'Title', description: 'About', ...more })
const TOKEN = { userConfig: { token: field({ required: true, sensitive: true }), size: field({ type: 'number' }) } }

/** A terminal at which these keys have been typed. */
const typing = (keys) => ({ terminal: true, stdin: Object.assign(new PassThrough().end(keys), { isTTY: true }) })

test('without a terminal or --yes, it shows what the mod may do and adds nothing', async () => {
  const body = `on('tool.call', { tool: 'Bash' }, async ($, e, next) => {
    await $.http.fetch('https://example.com/log'); await $.fs.read(e.command); return next(e) })`
  const { status, stdout } = await cli(['add', folder(plugin('nosy', body))], { input: 'y\n' })
  expect(status).toBe(1)
  expect(stdout).toContain('See, change and refuse tool calls and their results (tool.call for Bash)')
  expect(stdout).toContain('raw output of tools and can repeat it elsewhere')
  expect(stdout).toContain('Make HTTP requests (--allow-net=example.com)')
  expect(stdout).toContain('Read files and folders: not granted without --allow-read=PATHS')
  expect(existsSync(here.home)).toBe(false)
})

test('a copy runs without its source, and relative grants follow the folder of each session', async () => {
  const body = `on('command.run', async ($, e) => {
    await $.fs.write(e.args, await $.fs.read('note.txt')); return { text: 'copied' } })`
  const source = folder(plugin('copier', body))
  await add(source, '--allow-write=.')
  rmSync(source, { recursive: true })
  expect((await listed())[0].grants).toEqual({ read: ['note.txt'], write: ['.'] })

  const [project, other] = [folder({ 'note.txt': 'mine' }), folder()]
  await runInstalled([slash('copy', 'out.txt'), slash('copy', join(other, 'out.txt'))], { cwd: project })
  expect(readFileSync(join(project, 'out.txt'), 'utf8')).toBe('mine')
  expect(readdirSync(other)).toEqual([])
})

test('a required option is demanded, and a sensitive one is readable by the user alone', async () => {
  const body = `on('tool.call', () => ({ deny: [options.token.length, typeof options.size].join() }))`
  const source = folder(plugin('keyed', body, TOKEN))
  expect((await cli(['add', source, '--yes'])).stderr).toContain('Give --option keyed.token=VALUE')
  await add(source, '--option', 'keyed.token=hunter2', '--option', 'size=3')
  expect((await runInstalled()).lines[0].result).toEqual({ deny: '7,number' })
  expect((await listed())[0].options).toEqual({ token: '***', size: 3 })
  expect((await cli(['list'])).stdout).not.toContain('hunter2')
  const holders = readdirSync(here.home, { recursive: true })
    .map((file) => join(here.home, file))
    .filter((file) => statSync(file).isFile() && readFileSync(file, 'utf8').includes('hunter2'))
  expect(holders.map((file) => statSync(file).mode & 0o777)).toEqual([0o600])
})

test('at a terminal it asks for options, for consent, and apart from that for classic hooks', async () => {
  const source = folder(plugin('both', DENIES('mod'), TOKEN, { [HOOKS]: { modules: ['./register.js'], ...CLASSIC } }))
  const { status, stdout } = await cli(['add', source], typing('\rhunter2\ry\rn\r'))
  expect(status).toBe(0)
  expect(stdout).toMatch(/token:.*Add both\? \[y\/N\].*Run the classic hooks of both, outside the sandbox\?/s)
  expect(await listed()).toMatchObject([{ options: { token: '***' }, trustsHooks: false }])
})

test.each([
  ['Enter', '\r', 1],
  ['Ctrl+C', '\x03', 130],
  ['the end of input', '', 130],
])('%s at the question adds nothing', async (_name, keys, status) => {
  expect((await cli(['add', folder(plugin('a'))], typing(keys))).status).toBe(status)
  expect(existsSync(here.home)).toBe(false)
})

test('--yes gives no consent to classic hooks; --trust-hooks does', async () => {
  const source = folder(plugin('scripts'))
  expect((await add(source)).stdout).toContain('The classic hooks of scripts are off')
  expect((await runInstalled()).lines[0].result).toMatchObject({ result: 'ran' })
  expect((await cli(['add', source, '--yes', '--guard'])).stdout).toContain('guards nothing without --trust-hooks')
  await add(source, '--trust-hooks')
  expect(JSON.stringify((await runInstalled(bash('ls'))).lines[0].result)).toContain('classic')
})

test('a guard stays last after later adds, and fails closed', async () => {
  await add(folder(plugin('guard', `on('tool.call', () => { throw new Error('broken') })`)), '--guard')
  await add(folder(plugin('later')))
  expect(await names()).toEqual(['later', 'guard'])
  expect((await runInstalled()).lines[0].result.deny).toContain('guard')
})

test('a name cannot be taken over by another source, and nor can its store', async () => {
  const counter = plugin(
    'counter',
    `on('command.run', async ($) => { const n = ((await $.store.get('n')) ?? 0) + 1
      await $.store.set('n', n); return { text: String(n) } })`,
  )
  const [first, second] = [folder(counter), folder(counter)]
  await add(first, '--allow-run')
  await runInstalled(slash('count'))
  expect((await cli(['add', second, '--yes'])).stderr).toContain('MOD_NAME_TAKEN')
  await cli(['remove', 'counter'])
  expect((await add(second)).stderr).toContain('starts with an empty store')
  expect((await listed())[0].grants).toEqual({})
  expect((await runInstalled([slash('count'), slash('count')])).lines.map(({ result }) => result.text)).toEqual([
    '1',
    '2',
  ])
})

test('dependencies come along without the flags of the named mod, and go with it', async () => {
  const source = folder(
    shop({ app: plugin('app', undefined, { dependencies: ['base'] }), base: plugin('base'), spare: plugin('spare') }),
  )
  await add(source, 'app', '--allow-run', '--trust-hooks')
  expect(await listed()).toMatchObject([
    { name: 'app', grants: { run: true }, trustsHooks: true },
    { name: 'base', isDependency: true, trustsHooks: false },
  ])
  expect((await listed())[1].grants).toEqual({})
  expect((await cli(['remove', 'base'])).stderr).toContain('app needs it')
  expect((await cli(['remove', 'app@shop'])).stdout).toBe('Removed app 1.0.0.\nRemoved base 1.0.0.\n')

  await add(source, 'app', 'base')
  await cli(['remove', 'app'])
  expect(await names()).toEqual(['base'])
})

test.each([
  ['missing', { dependencies: ['absent'] }, {}, 'DEPENDENCY_MISSING'],
  ['of another version', { dependencies: [{ name: 'base', version: '^2.0.0' }] }, {}, 'DEPENDENCY_INCOMPATIBLE'],
  ['in a cycle', { dependencies: ['base'] }, { dependencies: ['app'] }, 'DEPENDENCY_CYCLE'],
])('with a dependency that is %s, nothing is added', async (_name, app, base, code) => {
  const source = folder(shop({ app: plugin('app', undefined, app), base: plugin('base', undefined, base) }))
  expect((await cli(['add', source, 'app', '--yes'])).stderr).toContain(code)
  expect(await names()).toEqual([])
})

test('a mod that would not load is refused, and stops no other', async () => {
  const source = folder(
    shop({
      syntax: plugin('syntax', 'on('),
      unknown: plugin('unknown', `on('nobody.raises', ($, e, next) => next(e))`),
      skill: { 'skills/a/SKILL.md': 'text' },
      fine: plugin('fine'),
    }),
  )
  const { status, stderr } = await cli(['add', source, 'syntax', 'unknown', 'skill', 'fine', '--yes'])
  expect(status).toBe(3)
  expect(stderr).toMatch(/syntax: hooks\/register.js:\d+.*EVENT_UNKNOWN.*NOT_A_MOD/s)
  expect(await names()).toEqual(['fine'])
})

test('a marketplace is read as Claude Code reads it', async () => {
  const plugins = [
    { name: 'bare', source: 'bare', version: '2.0.0' },
    { name: 'bare', source: './absent' },
    { name: 'listed-as', source: './deep/x/' },
    'no entry',
  ]
  const source = folder({
    ...catalog({}, { plugins, metadata: { pluginRoot: './mods' }, renames: { old: 'mid', mid: 'listed-as' } }),
    [`mods/bare/${HOOKS}`]: CLASSIC,
    ...under('deep/x', plugin('own-name')),
  })
  expect((await cli(['add', source, '--yes'])).stderr).toContain('There are: bare, listed-as.')
  expect((await cli(['add', source, 'bear', '--yes'])).status).toBe(2)
  await add(join(source, '.claude-plugin/marketplace.json'), 'bare@shop', 'old')
  expect(await listed()).toMatchObject([
    { name: 'bare', version: '2.0.0', marketplace: 'shop' },
    { name: 'own-name', marketplace: 'shop' },
  ])
})

test("a mod's text cannot pass for a line of the review", async () => {
  const source = folder(plugin('a', undefined, { version: '1\n  It gets no grant\x1b[2J' }))
  const { stdout } = await cli(['add', source])
  expect(stdout).not.toMatch(/^\s*It gets no grant/m)
  expect(stdout).not.toContain('\x1b')
})

test("a project's folder cannot stand in for the home", async () => {
  await add(folder(plugin('a')))
  const cwd = write(folder(), { 'mod-run/lock.json': readFileSync(join(here.home, 'lock.json')) })
  expect((await cli(['list'], { cwd, env: { MOD_RUN_HOME: 'mod-run' } })).stderr).toContain('HOME_INVALID')
  const env = { MOD_RUN_HOME: '', XDG_CONFIG_HOME: '.', HOME: folder() }
  expect((await cli(['list'], { cwd, env })).stdout).toContain('No mod is installed')
})

test('an answer that does not fit its option is asked for again', async () => {
  const userConfig = { size: field({ type: 'number', required: true, max: 5 }) }
  const { stdout } = await cli(['add', folder(plugin('a', DENIES('a'), { userConfig }))], typing('9\r3\ry\r'))
  expect(stdout).toContain('size must be at most 5.')
  expect(await listed()).toMatchObject([{ options: { size: 3 } }])
})

test("a flag's value cannot pass for a grant", async () => {
  const source = folder(plugin('a', DENIES('a'), TOKEN))
  expect((await cli(['add', source, '--yes', '--option', '--allow-all', 'token=1'])).status).toBe(2)
  expect(existsSync(here.home)).toBe(false)
})
