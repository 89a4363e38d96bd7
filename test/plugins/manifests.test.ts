import { symlinkSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { discover, folder, HOOKS, MANIFEST, mod, refusal, write } from './support.js'

const MODULES = { modules: ['./register.js'] }
const STOP = { Stop: [{ hooks: [{ type: 'command', command: 'true' }] }] }
const codes = ({ notices }) => notices.map(({ code }) => code)

describe('a manifest', () => {
  test('gives the plugin its name, and an inline id unless the host names a marketplace', () => {
    const [dir, other] = [mod('guard'), mod('meter')]
    expect(discover([dir, { dir: other, marketplace: 'team' }]).plugins).toMatchObject([
      { name: 'guard', id: 'guard@inline', version: '1.0.0', root: dir, format: 'claude', entry: 'hooks/register.js' },
      { id: 'meter@team', tier: 'user', failClosed: false, trustHooks: false, grants: {} },
    ])
  })

  test('may be left out: the plugin is then named after its folder', () => {
    const parent = folder({ [`my mod/${HOOKS}`]: MODULES })
    expect(discover(['my mod'], { cwd: parent }).plugins).toMatchObject([
      { name: 'my-mod', entry: 'hooks/register.js' },
    ])
  })

  test('may be a native Qwen one', () => {
    const dir = folder({ 'qwen-extension.json': { name: 'native' }, [HOOKS]: MODULES })
    expect(discover([dir]).plugins).toMatchObject([{ name: 'native', format: 'qwen', entry: 'hooks/register.js' }])
  })

  test('reads the same with a byte order mark and CRLF', () => {
    const dir = mod(
      'x',
      '',
      {},
      { [MANIFEST]: '\ufeff{\r\n"name": "saved"\r\n}\r\n', [HOOKS]: `\ufeff${JSON.stringify(MODULES)}\r\n` },
    )
    expect(discover([dir]).plugins).toMatchObject([{ name: 'saved', entry: 'hooks/register.js' }])
  })

  test('in another encoding is refused by its cause', () => {
    const dir = mod('x', '', {}, { [MANIFEST]: Buffer.from('\ufeff{"name":"x"}', 'utf16le') })
    expect(refusal([dir]).message).toContain('not UTF-8')
  })

  test('that is not JSON is refused with the line', () => {
    const dir = mod('x', '', {}, { [MANIFEST]: '{\n  "name": "x"\n  "version": "1"\n}' })
    expect(refusal([dir])).toMatchObject({
      code: 'MANIFEST_INVALID',
      plugin: basename(dir),
      at: { file: MANIFEST, line: 3 },
    })
  })

  test.each([undefined, '', 'a b', 'a@b', 'a:b', '../a', 'a\\b', 'a\u001b', 'a\u202e', 'engine', 7])(
    'cannot have the name %j',
    (name) => {
      expect(refusal([mod(name)])).toMatchObject({ code: 'MANIFEST_INVALID', reason: expect.stringContaining('name') })
    },
  )

  test('is refused above the size limit, and not at it', () => {
    const dir = folder({ [MANIFEST]: '{"name":"x"}' })
    expect(discover([dir], { limits: { fileBytes: 12 } }).plugins).toHaveLength(1)
    expect(refusal([dir], { limits: { fileBytes: 11 } }).message).toContain('fileBytes')
  })
})

describe('a plugin folder', () => {
  test('that is missing, a file or no plugin is refused', () => {
    const dir = folder({ 'notes.txt': '' })
    for (const path of [join(dir, 'absent'), join(dir, 'notes.txt'), dir]) {
      expect(refusal([path])).toMatchObject({ code: 'PLUGIN_NOT_FOUND', at: { file: path } })
    }
  })

  test('may itself be a link, but no link leads out of it', () => {
    const target = mod('linked')
    const dir = folder({ [MANIFEST]: { name: 'x' } })
    symlinkSync(target, join(dir, 'link'))
    expect(discover([join(dir, 'link')]).plugins[0].root).toBe(target)
    symlinkSync(join(target, 'hooks'), join(dir, 'hooks'))
    expect(refusal([dir]).code).toBe('SYMBOLIC_LINK')
  })

  test('may reach its manifest and hooks file by links inside it, except in qwen', () => {
    const dir = folder({ 'meta/plugin.json': { name: 'linked' }, 'hooks/real.json': MODULES })
    symlinkSync('meta', join(dir, '.claude-plugin'))
    symlinkSync('real.json', join(dir, HOOKS))
    expect(discover([dir]).plugins).toMatchObject([{ name: 'linked', entry: 'hooks/register.js' }])
    expect(refusal([dir], { profile: 'qwen' }).code).toBe('SYMBOLIC_LINK')
  })

  test('that is named twice loads once', () => {
    const dir = mod('twice')
    expect(discover([dir, basename(dir)], { cwd: dirname(dir) })).toMatchObject({
      plugins: [{ name: 'twice' }],
      notices: [],
    })
  })

  test('gives way to an inline one of the same name, with a notice', () => {
    const inline = mod('same')
    const found = discover([{ dir: mod('same'), marketplace: 'team' }, inline])
    expect(found).toMatchObject({ plugins: [{ root: inline }], notices: [{ code: 'PLUGIN_NAME_TAKEN' }] })
  })

  test('with a misspelt setting is refused, so that a guard is not left open', () => {
    expect(refusal([{ dir: mod('guard'), failclosed: true }]).message).toContain('failclosed')
  })

  test('counts against the limit of plugins only when it has a module', () => {
    const plugins = [mod('a'), folder({ [MANIFEST]: { name: 'plain' } })]
    expect(discover(plugins, { limits: { plugins: 1 } }).plugins).toHaveLength(2)
    expect(refusal([...plugins, mod('b')], { limits: { plugins: 1 } }).code).toBe('TOO_MANY_PLUGINS')
  })
})

describe('hooks.json', () => {
  test('without modules is no mod, and keeps its classic hooks', () => {
    const [plugin] = discover([mod('x', '', {}, { [HOOKS]: { description: 'Classic', hooks: STOP } })]).plugins
    expect(plugin).toMatchObject({ entry: undefined, hooks: STOP, hooksFile: HOOKS })
  })

  test('that is missing or names nothing gets a notice, since the mod would do nothing', () => {
    const dirs = [
      folder({ [MANIFEST]: { name: 'x' }, 'hooks/register.js': '' }),
      mod('y', '', {}, { [HOOKS]: { module: 'a.js' } }),
    ]
    expect(codes(discover(dirs))).toEqual(['NO_HOOKS', 'NO_HOOKS'])
  })

  test('names its module from its own folder', () => {
    expect(discover([mod('x', '', {}, { [HOOKS]: { modules: ['../src/main.ts'] } })]).plugins[0].entry).toBe(
      'src/main.ts',
    )
  })

  test.each([
    [['./a.js', './b.js'], 'TOO_MANY_MODULES', 4],
    [['../../a.js'], 'MODULE_OUTSIDE_PLUGIN', 3],
    [['/a.js'], 'MODULE_OUTSIDE_PLUGIN', 3],
    [['C:\\a.js'], 'MODULE_OUTSIDE_PLUGIN', 3],
    ['./a.js', 'HOOKS_FILE_INVALID', 2],
  ])('cannot list %j', (modules, code, line) => {
    expect(refusal([mod('x', '', {}, { [HOOKS]: { modules } })])).toMatchObject({
      code,
      plugin: 'x',
      at: { file: HOOKS, line },
    })
  })

  test('is joined by the files and the hooks that a Claude manifest names', () => {
    const files = { [HOOKS]: { ...MODULES, hooks: STOP }, 'more.json': { hooks: STOP } }
    const [plugin] = discover([mod('x', '', { hooks: ['./hooks/hooks.json', './more.json', STOP] }, files)]).plugins
    expect(plugin).toMatchObject({
      entry: 'hooks/register.js',
      hooks: { Stop: [STOP.Stop[0], STOP.Stop[0], STOP.Stop[0]] },
    })
  })

  test('is replaced by the file that a Qwen manifest names', () => {
    const dir = folder({
      'qwen-extension.json': { name: 'x', hooks: 'own/h.json' },
      'own/h.json': MODULES,
      [HOOKS]: MODULES,
    })
    expect(discover([dir]).plugins[0].entry).toBe('own/register.js')
  })

  test.each([
    ['qwen-extension.json', STOP],
    [MANIFEST, undefined],
  ])('at an absolute or outside path of %s loads no mod', (manifest, hooks) => {
    const parent = folder({ 'outside.json': { ...MODULES, hooks: STOP } })
    for (const path of ['../outside.json', join(parent, 'outside.json')]) {
      write(parent, { [`plugin/${manifest}`]: { name: 'x', hooks: path } })
      const found = discover([join(parent, 'plugin')])
      expect(found.plugins).toMatchObject([{ entry: undefined, hooks }])
      expect(codes(found)).toEqual(['HOOKS_PATH_OUTSIDE'])
    }
  })

  test('of an Agent Plugins v1 package is ignored, with a notice', () => {
    const $schema = 'https://agent-plugins.org/schemas/1.0.0/plugin.schema.json'
    const found = discover([
      folder({ 'plugin.json': { $schema, name: 'portable' }, [HOOKS]: { ...MODULES, hooks: STOP } }),
    ])
    expect(found.plugins).toMatchObject([{ name: 'portable', entry: undefined, hooks: undefined }])
    expect(codes(found)).toEqual(['HOOKS_IGNORED'])
  })
})
