import { chmodSync, existsSync, lstatSync, readFileSync, rmSync, symlinkSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser'
import { beforeEach, expect, test } from 'vitest'
import { cli } from '../cli/support.js'
import { folder, lastingFolders, write } from '../support/folders.js'
import { succeeds, useAgentsIn } from './support.js'

const home = join(lastingFolders()(), `zoë's "mods"`)
const OWN = { hooks: [{ type: 'command', command: 'own' }] }
const QWEN = `{\n\t// Mine.\n\t"hooks": { "PreToolUse": [${JSON.stringify(OWN)}] } /* Last. */\n}\n`
let root
const read = (file) => readFileSync(join(root, file), 'utf8')
const state = async (name) => (await cli(['attach', '--json'])).lines.find(({ agent }) => agent === name)

beforeEach(() => useAgentsIn((root = folder()), home))

test.each([
  ['clean', (text) => text],
  ['with a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ['with no last line end', (text) => text.trimEnd()],
])('twice is once, and detach gives back files that were %s', async (_, saved) => {
  const files = {
    'qwen/settings.json': saved(QWEN),
    'codex/hooks.json': saved(JSON.stringify({ hooks: { Stop: [OWN] } })),
    'codex/config.toml': saved('# Mine.\nmodel = "m" # Last.\n'),
  }
  write(root, files)
  const texts = () => Object.keys(files).map(read)
  await succeeds('attach', 'codex', 'qwen', 'gemini')
  const once = texts()
  expect(once[0]).toMatch(/Mine[^]*"own"[^]*mod-run-hook/)
  expect(once[0]).toContain('Last.')
  // Codex skips a file that starts with a byte order mark.
  expect(once[1][0]).toBe('{')
  expect((await succeeds('attach', 'codex', 'qwen', 'gemini')).stdout.match(/already attached/g)).toHaveLength(3)
  expect(texts()).toEqual(once)
  await succeeds('detach', 'codex', 'qwen', 'gemini')
  expect(texts()).toEqual(Object.values(files))
  expect(existsSync(join(root, '.gemini'))).toBe(false)
})

test('detach keeps what the person has changed since, and a link stays a link', async () => {
  write(root, { 'dotfiles/qwen.json': QWEN, 'qwen/other': '' })
  symlinkSync(join(root, 'dotfiles/qwen.json'), join(root, 'qwen/settings.json'))
  await succeeds('attach', 'qwen')
  write(root, { 'dotfiles/qwen.json': read('dotfiles/qwen.json').replace('{', '{ "theme": "dark",') })
  await succeeds('detach', 'qwen')
  expect(lstatSync(join(root, 'qwen/settings.json')).isSymbolicLink()).toBe(true)
  expect(read('dotfiles/qwen.json')).toMatch(/"dark"[^]*Mine[^]*"own"/)
  expect(read('dotfiles/qwen.json')).not.toMatch(/mod-run|modrun|Stop/)
})

test('Codex trusts our hooks and no others, and a hook that was added behind ours keeps its trust', async () => {
  const key = (place) => `${root}/codex/hooks.json:stop:${place}:0`
  const trusted = (place, hash) => `[hooks.state."${key(place)}"]\ntrusted_hash = "${hash}"\n`
  const trust = () => (getStaticTOMLValue(parseTOML(read('codex/config.toml'))) as any).hooks.state
  write(root, { 'codex/hooks.json': { hooks: { Stop: [OWN, OWN] } }, 'codex/config.toml': trusted(0, 'first') })
  expect((await succeeds('attach', 'codex')).stdout).toContain('Codex now trusts')
  expect([0, 1, 2].map((place) => trust()[key(place)]?.trusted_hash)).toEqual([
    'first',
    undefined,
    expect.stringContaining('mod-run-hook'),
  ])

  const file = JSON.parse(read('codex/hooks.json'))
  file.hooks.Stop.push(OWN)
  write(root, { 'codex/hooks.json': file, 'codex/config.toml': read('codex/config.toml') + trusted(3, 'later') })
  await succeeds('detach', 'codex')
  expect(JSON.parse(read('codex/hooks.json'))).toEqual({ hooks: { Stop: [OWN, OWN, OWN] } })
  expect(read('codex/config.toml')).toBe(trusted(0, 'first') + trusted(2, 'later'))
})

test.each([
  ['qwen', 'qwen/settings.json', '{\n"hooks": ', /settings\.json:2.*not valid JSON/],
  ['qwen', 'qwen/settings.json', '{ "hooks": { "Stop": "x" } }', /"hooks.Stop" is not a list/],
  ['qwen', 'qwen/settings.json', '{ "a": 1, }', /no comma before "}"/],
  ['gemini', '.gemini/settings.json', '[', /not valid JSON/],
  ['codex', 'codex/config.toml', 'a = 1\nb =', /config\.toml:2.*not valid TOML/],
  ['codex', 'codex/config.toml', 'mcp_servers = {}', /inline tables/],
])('%s: %s with %j is left alone', async (agent, file, text, message) => {
  write(root, { [file]: text })
  const { status, stderr } = await cli(['attach', agent])
  expect([status, stderr, read(file)]).toEqual([3, expect.stringMatching(message), text])
  expect(existsSync(join(root, 'codex/hooks.json')) || existsSync(join(root, '.gemini/extensions'))).toBe(false)
})

test('Codex is not attached if it cannot read a hook of the person, since it would skip ours too', async () => {
  write(root, { 'codex/hooks.json': { hooks: { Stop: [{ hooks: [{ type: 'comand' }] }] } } })
  const { status, stderr } = await cli(['attach', 'codex'])
  expect([status, stderr]).toEqual([3, expect.stringMatching(/cannot read .*hooks\.json \(unknown variant/)])
  expect(existsSync(join(root, 'codex/config.toml'))).toBe(false)
})

test.each(['', ' \n'])('files that hold %j are filled, and given back', async (text) => {
  const files = ['qwen/settings.json', 'codex/hooks.json', 'codex/config.toml']
  write(root, Object.fromEntries(files.map((file) => [file, text])))
  await succeeds('attach', 'codex', 'qwen')
  for (const file of files) expect(read(file)).toContain('mod-run-hook')
  await succeeds('detach', 'codex', 'qwen')
  expect(files.map(read)).toEqual([text, text, text])
})

test('a link that leads nowhere is not replaced', async () => {
  write(root, { 'qwen/other': '' })
  symlinkSync(join(root, 'unmounted/qwen.json'), join(root, 'qwen/settings.json'))
  expect((await cli(['attach', 'qwen'])).stderr).toContain('leads nowhere')
  expect(lstatSync(join(root, 'qwen/settings.json')).isSymbolicLink()).toBe(true)
})

test.skipIf(process.getuid!() === 0)('if one file is in a read-only folder, none is written', async () => {
  write(root, { 'store/config.toml': '', 'codex/other': '' })
  symlinkSync(join(root, 'store/config.toml'), join(root, 'codex/config.toml'))
  chmodSync(join(root, 'store'), 0o555)
  const { stderr } = await cli(['attach', 'codex'])
  chmodSync(join(root, 'store'), 0o755)
  expect([stderr, existsSync(join(root, 'codex/hooks.json'))]).toEqual([expect.stringContaining('read-only'), false])
  expect(await state('codex')).toMatchObject({ isAttached: false })
})

test('with no name, attach says why an attachment does not work', async () => {
  write(root, { 'qwen/settings.json': '{}' })
  expect(await state('qwen')).toMatchObject({ isFound: true, isAttached: false })
  await succeeds('attach', 'qwen')
  expect(await state('qwen')).toMatchObject({ works: true })
  rmSync(join(home, 'attached/mod-run-hook'))
  expect((await state('qwen')).fault).toContain('launcher is gone')
  await succeeds('attach', 'qwen')
  const { runtime } = JSON.parse(readFileSync(join(home, 'attached/runtime.json'), 'utf8'))
  for (const file of [join(home, 'attached/mod-run-hook'), join(runtime, 'dist/agent-hook.cjs')]) {
    truncateSync(file)
    expect((await state('qwen')).fault).toContain('is damaged')
    await succeeds('attach', 'qwen')
    expect(await state('qwen')).toMatchObject({ works: true })
  }
  write(home, { 'lock.json': '{ "format": 1,' })
  expect((await state('qwen')).fault).toContain('lock.json')
  rmSync(join(home, 'lock.json'))
  write(root, { 'qwen/settings.json': read('qwen/settings.json').replace('{', '{ "disableAllHooks": true,') })
  expect((await state('qwen')).fault).toContain('disableAllHooks')
})
