import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test, vi } from 'vitest'
import { cli } from '../cli/support.js'
import { folder, MANIFEST, write } from '../support/folders.js'
import { add, CATALOG, catalog, git, here, lock, names, plugin, publish, shop, under } from './support.js'

test('a folder and its manifest or catalog are one source', async () => {
  const [market, single] = [folder(shop({ a: plugin('a') })), folder(plugin('b'))]
  for (const source of [join(market, CATALOG), market, join(single, MANIFEST), single]) await add(source)
  expect(await names()).toEqual(['a', 'b'])
})

test("a repository is fetched whatever its hash, and whatever the person's default is", async () => {
  const dir = folder()
  git(dir, 'init', '--quiet', '--object-format=sha256')
  git(write(dir, plugin('long')), 'add', '--all')
  git(dir, 'commit', '--quiet', '--message=first')
  await add(pathToFileURL(dir).href)
  publish('me/short', plugin('short'))
  vi.stubEnv('GIT_DEFAULT_HASH', 'sha256')
  await add('me/short')
  expect(lock().mods.map(({ commit }) => commit.length)).toEqual([64, 40])
})

test('an entry whose name has an @ can be named', async () => {
  await add(folder({ ...catalog({ '@me/a': './a', b: './b' }), ...under('a', plugin('a')) }), '@me/a')
  expect(await names()).toEqual(['a'])
})

test('an entry that is a submodule says so', async () => {
  const { dir, sha } = publish('me/shop', catalog({ a: './a' }))
  git(dir, 'update-index', '--add', '--cacheinfo', `160000,${sha},a`)
  git(dir, 'commit', '--quiet', '--message=submodule')
  expect((await cli(['add', 'me/shop', '--yes'])).stderr).toContain('is empty. If it is a git submodule')
})

const LONG = '-'.repeat(50_000)

test.each([
  ['must start with', catalog({ a: LONG })],
  ['is no git URL', catalog({ a: { source: 'url', url: LONG } })],
  ['is not an HTTP URL', catalog({ a: { source: 'npm', package: 'a', registry: LONG } })],
  ['leaves the repository', catalog({ a: { source: 'git-subdir', url: 'me/a', path: `../${LONG}` } })],
  ['expected string', catalog({ a: './a' }, { renames: { [LONG]: 1 } })],
])('a huge value in a catalog does not bury the reason: %s', async (reason, files) => {
  const { stderr } = await cli(['add', folder(files), '--yes'])
  expect(stderr).toContain(reason)
  expect(stderr.length).toBeLessThan(1500)
})

test.each([
  ['is not a grant', { givenGrants: { [LONG]: true } }],
  ['is no git URL', { source: { kind: 'git', url: LONG } }],
])('nor does one in the lock file: %s', async (reason, change) => {
  await add(folder(plugin('a')))
  write(here.home, { 'lock.json': { format: 1, mods: [{ ...lock().mods[0], ...change }] } })
  const { stderr } = await cli(['update'])
  expect(stderr).toContain(reason)
  expect(stderr.length).toBeLessThan(1500)
})
