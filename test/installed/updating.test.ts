import { appendFileSync, existsSync, rmSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { createHost, installedSet, installedStamp } from 'mod-run'
import { expect, onTestFinished, test } from 'vitest'
import { cli } from '../cli/support.js'
import { folder, write } from '../support/folders.js'
import { add, catalog, DENIES, listed, names, plugin, publish, runInstalled, shop } from './support.js'

const denial = async () => (await runInstalled()).lines[0].result.deny

test('new content under the same version is installed unasked, and a running session keeps the old', async () => {
  const answers = (text) => `on('command.run', () => ({ text: '${text}' }))`
  const source = folder(plugin('mod', answers('old')))
  await add(source, '--guard', '--allow-write=.')
  const host = createHost()
  onTestFinished(() => host.close())
  const session = await host.openSession(installedSet().options)

  write(source, plugin('mod', answers('new')))
  expect(await cli(['update'])).toMatchObject({ status: 0, stdout: 'Updated mod 1.0.0 to new content.\n' })
  expect(await listed()).toMatchObject([{ isGuard: true, grants: { write: ['.'] } }])
  expect(await (await host.openSession(installedSet().options)).runCommand('say')).toEqual({ text: 'new' })
  await cli(['remove', 'mod'])
  await session.reload('mod')
  expect(await session.runCommand('say')).toEqual({ text: 'old' })
})

test('an update that needs more says what is new and waits, while the old version goes on', async () => {
  const source = folder(plugin('mod', `on('tool.call', { tool: 'Bash' }, () => ({ deny: 'old' }))`))
  await add(source, '--allow-read=docs')
  const body = `on('tool.call', async ($) => {
    if (options.never) await Promise.all([$.fs.read('docs/a.md'), $.fs.read('/etc/hosts'), $.process.run([options.never])])
    return { deny: 'new' } })`
  write(source, plugin('mod', body))
  const { status, stdout } = await cli(['update'])
  expect(status).toBe(1)
  expect(stdout.split('New since you approved it:\n')[1].split('\n').slice(0, -2)).toEqual([
    '    - See, change and refuse tool calls and their results (tool.call)',
    '    - Read files and folders (--allow-read=/etc/hosts)',
    expect.stringContaining('not granted without --allow-run=PROGRAMS'),
  ])
  expect(await denial()).toBe('old')
  expect((await cli(['update', '--yes'])).status).toBe(0)
  expect(await denial()).toBe('new')
})

test('an update whose source moved waits, even with the same content', async () => {
  for (const repo of ['me/mod', 'other/mod']) publish(repo, plugin('mod'))
  const source = folder(catalog({ mod: { source: 'github', repo: 'me/mod' } }))
  await add(source)
  const stamp = installedStamp()
  expect((await cli(['update'])).stdout).toBe('mod 1.0.0 is up to date.\n')
  write(source, catalog({ mod: { source: 'github', repo: 'other/mod' } }))
  expect((await cli(['update'])).stdout).toContain(
    'moved from https://github.com/me/mod to https://github.com/other/mod',
  )
  expect(installedStamp()).toBe(stamp)
  await cli(['update', '--yes'])
  expect(installedStamp()).not.toBe(stamp)
  expect((await listed())[0].origin).toBe('https://github.com/other/mod')
})

test('any change to a plugin with trusted classic hooks needs that trust again', async () => {
  const source = folder(plugin('mod'))
  await add(source, '--trust-hooks')
  write(source, { 'script.sh': 'changed' })
  expect(await cli(['update', '--yes'])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('need --trust-hooks'),
  })
  expect((await cli(['update', '--yes', '--trust-hooks'])).status).toBe(0)
  const [{ dir, trustsHooks }] = await listed()
  expect([existsSync(join(dir, 'script.sh')), trustsHooks]).toEqual([true, true])
})

test('a new dependency waits, and a source that is gone stops no other update', async () => {
  const [gone, source] = [folder(plugin('gone')), folder(shop({ app: plugin('app'), base: plugin('base') }))]
  await add(gone)
  await add(source, 'app')
  rmSync(gone, { recursive: true })
  write(source, shop({ app: plugin('app', undefined, { dependencies: ['base'] }), base: plugin('base') }))
  expect((await cli(['update'])).stdout).toContain('app 1.0.0 stays as it is')
  expect((await cli(['update', '--yes'])).stderr).toContain('gone: There is no folder')
  expect(await names()).toEqual(['gone', 'app', 'base'])
})

test('a changed copy does not run, nor does what needs it, until update restores it', async () => {
  const source = folder(shop({ app: plugin('app', DENIES('app'), { dependencies: ['base'] }), base: plugin('base') }))
  await add(source, 'app')
  write((await listed())[1].dir, { extra: 'file' })
  const { stderr, lines } = await runInstalled()
  expect(stderr).toMatch(/app: It does not run: it needs base.*base: It does not run: its copy no longer fits/s)
  expect(lines[0].result).toMatchObject({ result: 'ran' })
  expect((await cli(['update', 'base'])).stdout).toBe('Restored base 1.0.0.\n')
  expect(await denial()).toBe('app')
})

test('a guard whose copy has changed lets nothing through', async () => {
  await add(folder(plugin('guard', `on('tool.call', ($, e, next) => next(e))`)), '--guard')
  appendFileSync(join((await listed())[0].dir, 'hooks/register.js'), '// edited')
  const { lines, stderr } = await runInstalled()
  expect(stderr).toContain('no longer fits its digest')
  expect(lines[0].result.deny).toContain('guard')
})

test('so does a guard that has only classic hooks', async () => {
  await add(folder(plugin('guard')), '--guard', '--trust-hooks')
  write((await listed())[0].dir, { extra: 'file' })
  expect((await runInstalled()).lines[0].result).not.toMatchObject({ result: 'ran' })
})

test('a copy without a record is deleted after 30 days, counted from its removal', async () => {
  const age = (dir) => utimesSync(dir, 0, 0)
  await add(folder(shop({ a: plugin('a'), b: plugin('b'), c: plugin('c') })), 'a', 'b', 'c')
  const dirs = (await listed()).map(({ dir }) => dir)
  dirs.forEach(age)
  await cli(['remove', 'a'])
  expect(dirs.map(existsSync)).toEqual([true, true, true])
  age(dirs[0])
  await cli(['remove', 'b'])
  expect(dirs.map(existsSync)).toEqual([false, true, true])
})
