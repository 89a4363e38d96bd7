import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { cli } from '../cli/support.js'
import { folder, MANIFEST, mod } from '../support/folders.js'

const DECLARATIONS = '.claude-plugin/types/claude-code/index.d.ts'
const textOf = (...path) => readFileSync(join(...path), 'utf8')

describe('init', () => {
  test('names the mod after its folder, and keeps what is there', async () => {
    const dir = join(folder({ 'Mein Café/tsconfig.json': '{}' }), 'Mein Café')
    const { status, stderr } = await cli(['init', dir])
    expect([status, JSON.parse(textOf(dir, MANIFEST)).name, textOf(dir, 'tsconfig.json')]).toEqual([
      0,
      'mein-cafe',
      '{}',
    ])
    expect(stderr).toContain('"extends"')
  })

  test('writes nothing if one of its files exists', async () => {
    const dir = folder({ 'event.json': 'mine' })
    expect(await cli(['init', dir])).toMatchObject({ status: 2, stderr: expect.stringContaining('event.json') })
    expect(readdirSync(dir)).toEqual(['event.json'])
  })

  test.each(['claude-helper', 'engine', '日本'])('refuses the name %s', async (name) => {
    const dir = join(folder(), name)
    expect([(await cli(['init', dir])).status, existsSync(dir)]).toEqual([2, false])
  })
})

describe('types', () => {
  test("keeps another tool's declarations, and replaces its own", async () => {
    const theirs = mod('a', '', {}, { [DECLARATIONS]: '// 2.1.358' })
    expect((await cli(['types', theirs])).stderr).toContain('are kept')
    expect(textOf(theirs, DECLARATIONS)).toBe('// 2.1.358')
    const ours = mod('a')
    await cli(['types', ours])
    expect(await cli(['types', ours])).toMatchObject({ stderr: '', stdout: expect.stringContaining(DECLARATIONS) })
  })

  test('writes nothing through a link that leaves the plugin', async () => {
    const [dir, outside] = [mod('a'), folder()]
    symlinkSync(outside, join(dir, '.claude-plugin/types'))
    expect([(await cli(['types', dir])).status, readdirSync(outside)]).toEqual([2, []])
  })

  test("includes a dependency's contract, or says that it is missing", async () => {
    const provider = mod('base', '', {}, { 'types/index.d.ts': '\uFEFFexport type Shared = 1' })
    const dir = mod('a', '', { dependencies: ['base'] })
    expect((await cli(['types', dir])).stderr).toContain('"base" was not found')
    await cli(['types', dir, '--with', provider])
    expect(textOf(dir, '.claude-plugin/types/base/index.d.ts')).toContain('\nexport type Shared')
    expect(JSON.parse(textOf(dir, '.claude-plugin/types/tsconfig.json')).compilerOptions.types).toEqual([
      'claude-code',
      'base',
    ])
  })
})

describe('check --claude', () => {
  const READS = "on('turn.start', async ($, e, next) => (await $.state.get({ plugin: 'm', key: 'n' }), next(e)))"
  const named = { types: './types/index.d.ts' }
  const contract = (text) => ({ 'types/index.d.ts': text })
  const state = (type) =>
    contract(`export type Mine = { n: 1 }\ndeclare module 'claude-code' { interface PluginState { m: ${type} } }`)

  test.each([
    ['a declared key', READS, named, state("{ readonly 'n'?: 1 }"), []],
    ['a key in the default contract', READS, {}, state('{ n: 1 }'), []],
    ['an undeclared key', READS, {}, {}, ['CLAUDE_NOT_VALID']],
    ['an unused atom', '', {}, { 'hooks/atoms.js': "atom({ plugin: 'm', key: 'n' }, 0)" }, ['CLAUDE_NOT_VALID']],
    ['a key behind an alias', READS, named, state('Mine'), ['CLAUDE_NOT_VALID']],
    ['a missing contract', '', named, {}, ['CLAUDE_NOT_VALID']],
    ['export {} in a contract', '', named, contract('export {}'), ['CLAUDE_NOT_VALID']],
    ['an import in a contract', '', named, contract("export type A = import('./b').B"), ['CLAUDE_NOT_VALID']],
    ['types without ./', '', { types: 'types/index.d.ts' }, contract(''), ['CLAUDE_NOT_LOADED']],
    [
      'a hyphen in an option',
      '',
      { userConfig: { 'a-b': { type: 'string', title: 'A', description: 'B' } } },
      {},
      ['CLAUDE_NOT_LOADED'],
    ],
    ['skills outside', '', { skills: '../x' }, {}, ['CLAUDE_NOT_LOADED']],
    ['an author that is a string', '', { author: 'me' }, {}, ['CLAUDE_NOT_VALID']],
  ])('%s', async (_, body, manifest, files, codes) => {
    const dir = mod('m', body, manifest, files)
    const { status, lines } = await cli(['check', '--claude', '--json', dir])
    expect([lines[0].loads, lines[0].findings.map(({ code }) => code), status]).toEqual([true, codes, codes.length])
  })

  test('without the flag, none of that fails --strict', async () => {
    expect((await cli(['check', '--strict', mod('m', READS, { author: 'me' })])).status).toBe(0)
  })
})
