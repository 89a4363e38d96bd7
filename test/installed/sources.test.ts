import { createHash } from 'node:crypto'
import { once } from 'node:events'
import {
  appendFileSync,
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
} from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import fc from 'fast-check'
import { create } from 'tar'
import { expect, onTestFinished, test, vi } from 'vitest'
import { cli } from '../cli/support.js'
import { folder, write } from '../support/folders.js'
import { add, CATALOG, catalog, git, here, listed, names, plugin, publish, shop, under } from './support.js'

const versioned = (name, version, more = {}) => plugin(name, undefined, { version, ...more })

test.each([
  ['the default branch', () => 'me/mod', '2.0.0'],
  ['a tag', () => 'me/mod@v1', '1.0.0'],
  ['a URL with a ref', ({ url }) => `${url}#v1`, '1.0.0'],
  ['a short commit', ({ sha }) => `me/mod#${sha.slice(0, 8)}`, '1.0.0'],
])('a repository is added at %s', async (_name, spelling, version) => {
  const first = publish('me/mod', versioned('mod', '1.0.0'), 'v1')
  const second = publish('me/mod', versioned('mod', '2.0.0'))
  await add(spelling(first))
  expect(await listed()).toMatchObject([{ version, commit: (version === '1.0.0' ? first : second).sha }])
})

test('entries lead to other repositories, and a sha wins over a ref', async () => {
  const { sha } = publish('me/one', versioned('one', '1.0.0'))
  publish('me/one', versioned('one', '2.0.0'))
  const { url } = publish('me/two', plugin('two'))
  publish('me/many', under('deep/three', plugin('three')))
  publish('me/shop', {
    ...catalog({
      one: { source: 'github', repo: 'me/one', ref: 'absent', sha },
      two: { source: 'url', url },
      three: { source: 'git-subdir', url: 'me/many', path: 'deep/three' },
    }),
  })
  await add('me/shop', 'one', 'two', 'three')
  expect(await listed()).toMatchObject([
    { name: 'one', version: '1.0.0', source: 'https://github.com/me/shop', origin: 'https://github.com/me/one' },
    { name: 'two', origin: url },
    { name: 'three', origin: 'https://github.com/me/many (deep/three)' },
  ])
})

test("a dependency's range picks the highest tag that fits, also in an update", async () => {
  const app = (range) => versioned('app', '1.0.0', { dependencies: [{ name: 'base', version: range }] })
  for (const version of ['1.0.0', '1.10.0', '2.0.0']) {
    publish('me/shop', shop({ app: app('^1.0.0'), base: versioned('base', version) }), `base--v${version}`)
  }
  await add('me/shop', 'app')
  expect((await cli(['update'])).status).toBe(0)
  expect((await listed())[1]).toMatchObject({ name: 'base', version: '1.10.0' })
  publish('me/shop', under('app', app('^2.0.0')))
  expect((await cli(['update'])).status).toBe(0)
  expect((await listed())[1]).toMatchObject({ name: 'base', version: '2.0.0', isDependency: true })
})

test("a repository cannot call on the person's git filters or hooks, and its submodules stay out", async () => {
  const marks = folder({}, 'marks-')
  const { dir, sha } = publish(
    'me/mod',
    plugin('mod', undefined, {}, { '.gitattributes': '* filter=spy eol=crlf', a: 'x\n' }),
  )
  write(dir, { '.gitmodules': `[submodule "sub"]\npath = sub\nurl = https://github.com/me/mod\n` })
  git(dir, 'add', '.gitmodules')
  git(dir, 'update-index', '--add', '--cacheinfo', `160000,${sha},sub`)
  git(dir, 'commit', '--quiet', '--message=submodule')
  const hooks = folder({}, 'hooks-')
  for (const hook of ['post-checkout', 'post-index-change', 'reference-transaction']) {
    chmodSync(join(write(hooks, { [hook]: `#!/bin/sh\ntouch ${marks}/${hook}\n` }), hook), 0o755)
  }
  const spy = `[filter "spy"]\nsmudge = touch ${marks}/filter\n[core]\nhooksPath = ${hooks}\n[submodule]\nrecurse = true\n`
  appendFileSync(here.gitConfig, spy)
  vi.stubEnv('GIT_INDEX_FILE', join(marks, 'index'))

  await add('me/mod')
  const [copy] = await listed()
  expect(readdirSync(marks)).toEqual([])
  expect(readFileSync(join(copy.dir, 'a'), 'utf8')).toBe('x\n')
  expect(readdirSync(join(copy.dir, 'sub'))).toEqual([])
})

test.each([
  [{ source: 'command', command: 'true' }, 'command source'],
  [{ source: 'archive', url: 'file:///absent.zip' }, 'mod-run installs from'],
  [{ source: 'url', url: 'ext::true' }, 'is no git URL'],
  [{ source: 'url', url: '--upload-pack=true' }, 'is no git URL'],
  [{ source: 'url', url: 'ssh://-oProxyCommand=true/x' }, 'is no git URL'],
  [{ source: 'github', repo: 'me/mod', ref: '--upload-pack=true' }, 'not the name of a branch'],
  [{ source: 'github', repo: 'me/mod', ref: 'main:refs/heads/x' }, 'not the name of a branch'],
  [{ source: 'git-subdir', url: 'me/mod', path: '../x' }, 'leaves the repository'],
  [{ source: 'git-subdir', url: 'me/mod', path: '/etc' }, 'leaves the repository'],
  [{ source: 'npm', package: '--help' }, 'not the name of an npm package'],
  [{ source: 'npm', package: 'a', version: 'git+file:///absent' }, 'not a version'],
  ['./../x', 'stay inside'],
  ['mods/x', 'must start with "./"'],
])('the source %j is refused, with its line', async (source, problem) => {
  const { status, stderr } = await cli(['add', folder(catalog({ bad: source })), '--yes'])
  expect(status).toBe(3)
  expect(stderr).toMatch(/marketplace.json:\d+/)
  expect(stderr).toContain(problem)
})

test.each(['ext::true', 'me/mod@--upload-pack=true', 'me/absent', './absent'])('%s adds nothing', async (source) => {
  expect((await cli(['add', source, '--yes'])).stderr).toMatch(/SOURCE_(INVALID|UNREACHABLE)/)
  expect(existsSync(here.home)).toBe(false)
})

test('a link inside the marketplace becomes a file, and any other is left out', async () => {
  const outside = folder({ secret: 'secret', ...under('mod', plugin('outer')) })
  const source = folder({ ...shop({ mod: plugin('mod'), outer: {} }), 'lib/run.sh': 'shared', '.git/config': 'token' })
  chmodSync(join(source, 'lib/run.sh'), 0o755)
  const links = {
    lib: '../lib',
    out: join(outside, 'secret'),
    git: '../.git/config',
    up: '..',
    self: 'self',
    no: 'absent',
  }
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(source, 'mod', name))
  symlinkSync(join(outside, 'mod'), join(source, 'outer'))

  expect((await add(source, 'mod')).stderr).toContain('git, no, out, self, up')
  const [{ dir }] = await listed()
  expect(readdirSync(dir).sort()).toEqual(['.claude-plugin', 'hooks', 'lib'])
  expect(statSync(join(dir, 'lib/run.sh')).mode & 0o100).toBe(0o100)
  expect((await cli(['add', source, 'outer', '--yes'])).stderr).toContain('a link that leaves its source')
})

test('a catalog with a BOM, CRLF and decomposed accents means the same', async () => {
  const text = JSON.stringify(catalog({ mod: './wächter'.normalize('NFD') })[CATALOG], null, 2)
  await add(folder({ [CATALOG]: `\ufeff${text.replaceAll('\n', '\r\n')}`, ...under('wächter', plugin('mod')) }))
  expect(await names()).toEqual(['mod'])
})

test('no spelling of a path installs a plugin from outside the marketplace', async () => {
  const root = folder({ ...under('shop/in', plugin('inner')), ...under('out', plugin('outer')) })
  symlinkSync('..', join(root, 'shop/up'))
  const steps = fc.array(fc.constantFrom('.', '..', '', 'in', 'up', 'shop', '..\\', root), { maxLength: 3 })
  const property = fc.asyncProperty(steps, fc.constantFrom('in', 'out'), async (path, last) => {
    const source = write(join(root, 'shop'), catalog({ mod: ['.', ...path, last].join('/') }))
    const { stdout, stderr } = await cli(['add', source])
    expect(stdout + stderr).toMatch(/^inner 1.0.0|(CATALOG|SOURCE)_INVALID/)
  })
  await fc.assert(property, { seed: 1, numRuns: 80, examples: [[['up'], 'out']] })
})

test('a plugin that is too large is refused before it is read', async () => {
  const source = folder(plugin('mod', undefined, {}, { big: '' }))
  truncateSync(join(source, 'big'), 257 * 1024 * 1024)
  expect((await cli(['add', source, '--yes'])).stderr).toContain('SOURCE_TOO_LARGE')
})

test('an npm package is unpacked without its scripts, dependencies or links', async () => {
  const marks = folder({}, 'marks-')
  const scripts = Object.fromEntries(
    ['prepare', 'prepack', 'postinstall'].map((name) => [name, `touch ${marks}/${name}`]),
  )
  const manifest = { name: '@me/mod', version: '1.2.0', scripts, dependencies: { absent: '1' } }
  const cwd = folder(under('package', plugin('mod', undefined, {}, { 'package.json': manifest })))
  symlinkSync(marks, join(cwd, 'package/link'))
  const archive = await create({ cwd, gzip: true }, ['package']).concat()
  const server = createServer((request, response) => {
    if (request.url.endsWith('.tgz')) return response.end(archive)
    const dist = { tarball: `${registry}/mod.tgz`, shasum: createHash('sha1').update(archive).digest('hex') }
    response.end(JSON.stringify({ name: manifest.name, versions: { '1.2.0': { ...manifest, dist } } }))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const registry = `http://127.0.0.1:${server.address().port}`
  vi.stubEnv('npm_config_cache', folder())
  vi.stubEnv('npm_config_noproxy', '127.0.0.1')

  await add(folder(catalog({ mod: { source: 'npm', package: '@me/mod', version: '^1.0.0', registry } })))
  expect(await names()).toEqual(['mod'])
  expect(readdirSync((await listed())[0].dir).sort()).toEqual(['.claude-plugin', 'hooks', 'package.json'])
  expect(readdirSync(marks)).toEqual([])
})
