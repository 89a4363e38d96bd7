import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { createHost, installedSet } from 'mod-run'
import { expect, test, vi } from 'vitest'
import { folder } from '../support/folders.js'
import { add, plugin } from './support.js'

const BODY = `on('command.run', async ($, e) => {
  const [method, a, b] = JSON.parse(e.args)
  const calls = {
    read: () => $.fs.read(a.replace('ROOT', $.plugin.root)), list: () => $.fs.list(a), remove: () => $.fs.remove(a),
    write: () => $.fs.write(a.replace('ROOT', $.plugin.root), 'x'), copy: () => $.fs.copy(a, b), rename: () => $.fs.rename(a, b),
    ancestors: () => $.fs.ancestors({ names: ['notes.md'] }),
  }
  return { text: await calls[method]().then((value) => 'done ' + JSON.stringify(value), (error) => error.message) } })`
const TOKEN = { userConfig: { token: { type: 'string', title: 'Token', description: 'About', sensitive: true } } }

test.each([[['--allow-read=.', '--allow-write=.']], [['--allow-all']]])(
  'with %s, a mod still cannot reach the home or the cache',
  async (flags) => {
    const cwd = folder({ 'notes.md': 'see @.config/mod-run/lock.json' })
    mkdirSync(join(cwd, 'dotfiles/config'), { recursive: true })
    symlinkSync('dotfiles/config', join(cwd, 'hop'))
    symlinkSync('hop', join(cwd, '.config'))
    const lock = '.config/mod-run/lock.json'
    vi.stubEnv('MOD_RUN_HOME', join(cwd, '.config/mod-run'))
    vi.stubEnv('MOD_RUN_CACHE', join(cwd, '.cache/mod-run'))
    await add(folder(plugin('editor', BODY, TOKEN)), ...flags, '--option', 'token=open-sesame')
    const before = readFileSync(join(cwd, lock), 'utf8')

    const host = createHost()
    try {
      const session = await host.openSession(installedSet({ cwd }).options)
      const call = async (...args) =>
        JSON.stringify(await session.dispatch('command.run', { command: 'fs', args: JSON.stringify(args) }))
      for (const refused of [
        ['write', lock],
        ['write', 'dotfiles/config/mod-run/attached/launcher'],
        ['write', '.cache/mod-run/entry'],
        ['write', 'ROOT/hooks/register.js'],
        ['read', lock],
        ['list', '.config/mod-run/stores'],
        ['copy', lock, 'out'],
        ['copy', 'notes.md', lock],
        ['rename', lock, 'out'],
        ['rename', 'notes.md', 'hop'],
        ['remove', lock],
        ['remove', '.config'],
        ['remove', 'hop'],
      ]) {
        expect(await call(...refused), refused.join(' ')).toContain('is off limits to editor')
      }
      expect(await call('ancestors')).toMatch(/^(?!.*givenGrants).*done .*see @/)
      expect(await call('read', 'ROOT/hooks/hooks.json')).toContain('done')
      expect(await call('write', '.config/mod-run-notes')).toContain('done')
    } finally {
      await host.close()
    }
    expect(readFileSync(join(cwd, lock), 'utf8')).toBe(before)
    expect(existsSync(join(cwd, 'out'))).toBe(false)
  },
)
