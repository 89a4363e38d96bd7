import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { folder, mod, probe, PROBE } from './probe.js'

const OPEN = { read: ['open'], write: ['open'] }

function linkedTree() {
  const cwd = folder({ 'open/a': 'inside', 'open-not/a': 'secret', 'closed/a': 'secret' })
  const links = { file: '../closed/a', dir: '../closed', dangling: '../closed/new', near: 'a', loop: 'loop', up: '..' }
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(cwd, 'open', name))
  return cwd
}

test('with no grant a plugin reads its own folder and nothing else', async () => {
  const { $, cwd } = await probe({}, { cwd: folder({ a: 'secret' }) })

  expect(await $.fs.read(join(PROBE, 'hooks/hooks.json'))).toContain('modules')
  await expect($.fs.write(join(PROBE, 'new'), '')).rejects.toThrow('--allow-write=')
  for (const method of ['read', 'exists', 'stat', 'list']) {
    await expect($.fs[method]('a')).rejects.toThrow(
      new Error(`probe: $.fs.${method} is not allowed: it needs the grant "read" (--allow-read=${join(cwd, 'a')}).`),
    )
  }
})

test('links and .. lead nowhere outside a grant', async () => {
  const { $, cwd } = await probe(OPEN, { cwd: linkedTree() })

  expect(await $.fs.read('open/near')).toBe('inside')
  for (const path of [
    'open/../closed/a',
    'open-not/a',
    'open/file',
    'open/dir/a',
    'open/dangling',
    'open/dir/x/y',
    'open/loop',
  ]) {
    await expect($.fs.read(path), path).rejects.toThrow('--allow-read')
    await expect($.fs.write(path, 'changed'), path).rejects.toThrow('--allow-write')
    await expect($.fs.copy(path, 'open/b'), path).rejects.toThrow('--allow-read')
    await expect($.fs.copy('open/a', path), path).rejects.toThrow('--allow-write')
  }
  await expect($.fs.remove('open/dir/a')).rejects.toThrow('--allow-write')
  await expect($.fs.rename('open/a', 'open/dir/a')).rejects.toThrow('--allow-write')
  await expect($.fs.rename('open/dir', 'open/moved')).rejects.toThrow('not a regular file')
  await $.fs.remove('open/file')
  expect([readdirSync(join(cwd, 'closed')), readFileSync(join(cwd, 'closed/a'), 'utf8')]).toEqual([['a'], 'secret'])
})

test('no spelling of a path reads a file outside the grant', async () => {
  const { $ } = await probe(OPEN, { cwd: linkedTree() })
  const steps = fc.array(fc.constantFrom('..', '.', '', 'open', 'closed', 'dir', 'up', 'missing'), { maxLength: 4 })

  await fc.assert(
    fc.asyncProperty(steps, fc.constantFrom('a', 'file', 'near'), async (path, name) => {
      expect(await $.fs.read(['open', ...path, name].join('/')).catch(() => 'refused')).toMatch(/^(inside|refused)$/)
    }),
    { seed: 5 },
  )
})

test('a grant given through a link covers what it leads to', async () => {
  const { $ } = await probe({ read: ['open/dir'] }, { cwd: linkedTree() })

  expect(await $.fs.read('closed/a')).toBe('secret')
})

test('write alone cannot carry a file to where it can be read', async () => {
  const { $ } = await probe({ read: ['open'], write: true }, { cwd: linkedTree() })

  await expect($.fs.rename('closed/a', 'open/b')).rejects.toThrow('--allow-read')
})

test.runIf(process.platform === 'linux')("read does not cover the host's own environment", async () => {
  const { $ } = await probe({ read: true })

  await expect($.fs.stat('/proc/self/environ')).rejects.toThrow('--allow-all')
})

test('text, bytes and ranges come back as they were written', async () => {
  const { $ } = await probe(OPEN)
  await $.fs.write('open/new/naïve.txt', '\uFEFFé\r\n')
  await $.fs.write('open/bytes', { base64: 'AP8BAg==' })
  await $.fs.copy('open/bytes', 'open/copy')
  await $.fs.rename('open/copy', 'open/moved')

  expect(await $.fs.read('open/new/naïve.txt')).toBe('\uFEFFé\r\n')
  expect(await $.fs.read('open/moved', { as: 'bytes', offset: 1, length: 2 })).toEqual({ base64: '/wE=' })
  expect([await $.fs.read('open/moved', { offset: 9 }), await $.fs.exists('open/copy')]).toEqual(['', false])
})

test('list follows no link, and stat follows one', async () => {
  const { $, cwd } = await probe({ read: true }, { cwd: linkedTree() })

  expect((await $.fs.list('open')).slice(0, 2)).toEqual([
    { name: 'a', kind: 'file', size: 6, mtimeMs: expect.any(Number), isLink: false },
    { name: 'dangling', kind: 'other', size: 0, mtimeMs: 0, isLink: true },
  ])
  expect(await $.fs.stat('open/dir', { resolve: true })).toMatchObject({
    kind: 'dir',
    isLink: true,
    realPath: join(cwd, 'closed'),
  })
  expect(await $.fs.stat('open/dangling')).toMatchObject({ kind: 'other', isLink: true })
})

test("a failure ends in the system's code, and a pipe is refused at once", async () => {
  const { $, cwd } = await probe(OPEN, { cwd: linkedTree() })
  execFileSync('mkfifo', [join(cwd, 'open/pipe')])

  await expect($.fs.read('open/no')).rejects.toThrow(
    new Error(`probe: $.fs.read(${join(cwd, 'open/no')}) failed: ENOENT`),
  )
  await expect($.fs.read('open')).rejects.toThrow(/failed: EISDIR$/)
  await expect($.fs.remove('open')).rejects.toThrow(/failed: ENOTEMPTY$/)
  await expect($.fs.read(`open/${'a/'.repeat(100_000)}a`)).rejects.toThrow('cannot be followed')
  await expect($.fs.read('open/pipe')).rejects.toThrow('not a regular file')
})

test('past a limit the call is refused by name and changes nothing', async () => {
  const { $ } = await probe(OPEN, { cwd: linkedTree(), limits: { fsBytes: 5, fsEntries: 3 } })

  await expect($.fs.read('open/a')).rejects.toThrow('limits.fsBytes')
  await expect($.fs.write('open/a', 'ééé')).rejects.toThrow('limits.fsBytes')
  await expect($.fs.list('open')).rejects.toThrow('limits.fsEntries')
  expect(await $.fs.read('open/a', { length: 5 })).toBe('insid')
})

test('of several writes on one version exactly one lands', async () => {
  const { $ } = await probe(OPEN)
  const race = (ifVersion) => Promise.all(['a', 'b', 'c'].map((text) => $.fs.write('open/f', text, { ifVersion })))

  const [created, ...rest] = (await race(0)).filter(({ isSet }) => isSet)
  const replaced = (await race(created.version)).filter(({ isSet }) => isSet)

  const { version } = await $.fs.stat('open/f')
  expect([rest, replaced]).toEqual([[], [{ isSet: true, version }]])
  expect(await $.fs.remove('open/f', { ifVersion: created.version })).toEqual({ isDeleted: false, version })
  expect(await $.fs.remove('open/f', { ifVersion: version })).toEqual({ isDeleted: true, version: 0 })
})

test('ancestors gives the granted files from the outside in, with their granted imports', async () => {
  const root = folder({
    'A.md': 'outside',
    'project/A.md': 'see @more.md and @../A.md, not `@code.md`',
    'project/more.md': 'back to @A.md',
    'project/code.md': 'code',
    'project/src/A.md': 'inner',
  })
  const cwd = join(root, 'project')
  const { $ } = await probe({ read: ['.'] }, { cwd })

  const found = await $.fs.ancestors({ names: ['A.md'], of: 'src/x.ts' })

  expect(found.map(({ parts }) => parts.map(({ path }) => path.slice(cwd.length)))).toEqual([
    ['/A.md', '/more.md'],
    ['/src/A.md'],
  ])
  expect(await $.fs.ancestors({ names: ['A.md'], of: 'src/x.ts', below: '.' })).toMatchObject([{ content: 'inner' }])
})

test('a guard of fs.write also decides on removing, renaming and copying', async () => {
  const dir = mod(
    'guard',
    `export const register = (on) =>
    on('fs.write', ($, e, next) => (e.path.endsWith('.lock') ? { deny: 'locked' } : next(e)))`,
  )
  const cwd = folder({ 'a.lock': '', b: '' })
  const { $ } = await probe({ all: true }, { cwd, others: [{ dir, grants: { write: ['a.lock'] } }] })

  await expect($.fs.remove('a.lock')).rejects.toThrow('locked')
  await expect($.fs.rename('a.lock', 'c')).rejects.toThrow('locked')
  await expect($.fs.rename('b', 'a.lock')).rejects.toThrow('locked')
  await expect($.fs.copy('b', 'a.lock')).rejects.toThrow('locked')
  await $.fs.remove('b')
  expect([existsSync(join(cwd, 'a.lock')), existsSync(join(cwd, 'b'))]).toEqual([true, false])
})

test('a link that appears later where a scope points does not widen the scope', async () => {
  const cwd = folder()
  const { $ } = await probe({ read: ['later'] }, { cwd })

  symlinkSync(folder({ secret: 'hidden' }), join(cwd, 'later'))

  await expect($.fs.read('later/secret')).rejects.toThrow('--allow-read')
})
