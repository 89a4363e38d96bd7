import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, utimesSync, watch } from 'node:fs'
import { join } from 'node:path'
import { hasInstalledGuard, installedSet, installedStamp, modRunHome } from 'mod-run'
import { expect, test } from 'vitest'
import { cli, PROJECT, spawnCli } from '../cli/support.js'
import { folder, write } from '../support/folders.js'
import { add, here, listed, lock, names, plugin } from './support.js'

test('the home follows MOD_RUN_HOME, then XDG_CONFIG_HOME, then the home folder', () => {
  expect(modRunHome({ MOD_RUN_HOME: '/a/', XDG_CONFIG_HOME: '/b', HOME: '/c' })).toBe('/a')
  expect(modRunHome({ XDG_CONFIG_HOME: '/b', HOME: '/c' })).toBe('/b/mod-run')
  expect(modRunHome({ HOME: '/c' })).toBe('/c/.config/mod-run')
})

test('a home that does not exist has no mods and no guard', () => {
  expect(installedSet({ cwd: '/work' })).toEqual({
    options: { plugins: [], unavailableGuards: [], store: join(here.home, 'stores'), cwd: '/work' },
    notices: [],
  })
  expect([hasInstalledGuard(), installedStamp()]).toEqual([false, 'none'])
})

test('commands at once lose nothing', async () => {
  await add(folder(plugin('old')))
  const commands = [['remove', 'old'], ...['a', 'b', 'c'].map((name) => ['add', folder(plugin(name)), '--yes'])]
  const runs = await Promise.all(commands.map((args) => spawnCli(args)))
  expect(runs.map(({ status }) => status)).toEqual([0, 0, 0, 0])
  expect((await names()).sort()).toEqual(['a', 'b', 'c'])
})

test('a command that is killed while it writes leaves the old or the new lock file, and blocks no later one', async () => {
  await add(folder(plugin('old')))
  const env = { ...process.env, TMPDIR: folder() }
  const watcher = watch(here.home, () => child.kill('SIGKILL'))
  const child = spawn(process.execPath, [`${PROJECT}dist/cli.cjs`, 'add', folder(plugin('new')), '--yes'], { env })
  await once(child, 'exit')
  watcher.close()
  expect([['old'], ['old', 'new']]).toContainEqual(await names())

  write(here.home, { 'killed.draft': '{"form' })
  for (const name of readdirSync(here.home)) utimesSync(join(here.home, name), 0, 0)
  await add(folder(plugin('later')))
  expect((await listed()).filter(({ problem }) => problem)).toEqual([])
  expect(readdirSync(here.home).sort()).toEqual(['copies', 'lock.json', 'stores'])
})

test.each([
  ['is cut short', (text) => text.slice(0, 200), 'LOCK_INVALID'],
  ['is empty', () => '', 'LOCK_INVALID'],
  ['has a later format', (text) => text.replace('"format": 1', '"format": 2'), 'LOCK_FORMAT_UNKNOWN'],
  ['has a path for a digest', (text) => text.replace(/"digest": "\w+"/, '"digest": "../.."'), 'LOCK_INVALID'],
  ['has a misspelt grant', (text) => text.replace('"givenGrants": {}', '"givenGrants": {"rn": true}'), 'LOCK_INVALID'],
  ['has lost a field', (text) => text.replace('"isGuard": false,', ''), 'LOCK_INVALID'],
])('a lock file that %s is left alone, and may name a guard', async (_name, damage, code) => {
  await add(folder(plugin('a')))
  expect(hasInstalledGuard()).toBe(false)
  const file = join(here.home, 'lock.json')
  const text = damage(readFileSync(file, 'utf8'))
  write(here.home, { 'lock.json': text })
  for (const args of [['list'], ['update'], ['remove', 'a'], ['add', folder(plugin('b')), '--yes']]) {
    expect((await cli(args)).stderr).toMatch(new RegExp(`lock.json:\\d+.*${code}`))
  }
  expect(readFileSync(file, 'utf8')).toBe(text)
  expect(hasInstalledGuard()).toBe(true)
  expect(() => installedSet()).toThrow(expect.objectContaining({ code }))
})

test('a lock file that an editor has saved means the same', async () => {
  await add(folder(plugin('a')), '--guard', '--trust-hooks')
  const before = await listed()
  write(here.home, { 'lock.json': `\ufeff// mine\r\n${JSON.stringify(lock(), null, '\t').replaceAll('\n', '\r\n')}` })
  expect(await listed()).toEqual(before)
  expect(hasInstalledGuard()).toBe(true)
})
