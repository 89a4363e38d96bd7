import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { excessGrant, GRANT_FLAGS, grantsNeeded, mergeGrants, parseGrants } from '../../host/effects/grants.js'
import { GRANT_NAMES } from '../../runtime/contract/table.js'
import { dollarOf, folder, mod, probe, probeMod } from './probe.js'

const PLAIN_CALLS = [
  ['model', 'model.complete', [{ model: 'haiku', prompt: 'Hi' }], { isAnswered: true, text: 'Hello' }],
  ['agent', 'agent.list', [], []],
  ['mcp', 'mcp.call', ['notes', 'list'], { content: [], isError: false }],
  ['prompt', 'prompt.read', [], { text: '', cursor: 0 }],
  ['settings', 'settings.read', [], {}],
  ['config', 'config.list', [], []],
  ['audio', 'audio.speak', ['Hi'], { via: 'system' }],
  ['vcs', 'vcs.list', [{ path: '/project' }], []],
  ['telemetry', 'telemetry.mark', [{ feature: 'probe', kind: 'ok' }], undefined],
  ['turn', 'turn.abort', [{ turnId: 'one' }], undefined],
  ['session', 'session.messages', [], []],
]

describe('a call that the host answers', () => {
  test.for(PLAIN_CALLS)('reaches its handler only with the grant %s', async ([grant, event, args, answer]) => {
    const handler = vi.fn(() => answer)
    const [noun, method] = event.split('.')
    const everyOther = Object.fromEntries(GRANT_NAMES.filter((name) => name !== grant).map((name) => [name, true]))

    const denied = await probe(everyOther, { handlers: { [event]: handler } })
    await expect(denied.$[noun][method](...args)).rejects.toThrow(`(--allow-${grant})`)
    expect(handler).not.toHaveBeenCalled()

    const allowed = await probe({ [grant]: true }, { handlers: { [event]: handler } })
    await allowed.$[noun][method](...args)
    expect(handler).toHaveBeenCalledOnce()
  })

  test('runs a slash command only with the grant command', async () => {
    const dir = mod(
      'starter',
      `export const register = (on) => on('session.start', ($, e, next) => {
      $.clock.after(0, () => $.command.run({ command: 'clear' }).then((r) => $.ui.log(r.text), (x) => $.ui.log(x.message)))
      return next(e)
    })`,
    )
    const options = { builtinCommands: ['clear'], handlers: { 'command.run': () => ({ text: 'cleared' }) } }

    for (const [grants, expected] of [
      [{}, '--allow-command'],
      [{ command: true }, 'cleared'],
    ]) {
      const { logs } = await probe({}, { ...options, others: [{ dir, grants }] })
      await expect.poll(() => logs.join(), { timeout: 20_000 }).toContain(expected)
    }
  })

  test('calls only the granted tools, under any of their names', async () => {
    const run = vi.fn(() => ({ result: 'ran' }))
    const options = { handlers: { 'tool.call': run }, toolAliases: { read_file: 'Read' } }
    const { $ } = await probe({ tools: ['Read', 'mcp__notes__*'] }, options)

    await expect($.tool.call({ tool: 'Bash', command: 'ls' })).rejects.toThrow('--allow-tools=Bash')
    expect(run).not.toHaveBeenCalled()
    for (const tool of ['Read', 'read_file', 'mcp__notes__list'])
      expect((await $.tool.call({ tool })).result).toBe('ran')
  })

  test('needs the grant even where a handler replaces a built-in effect', async () => {
    const { $ } = await probe({ read: ['virtual'] }, { handlers: { 'fs.read': () => 'from the host' } })

    expect(await $.fs.read('virtual/a.txt')).toBe('from the host')
    await expect($.fs.read('b.txt')).rejects.toThrow('--allow-read=')
  })

  test('cannot reach the network through a sound', async () => {
    const { $ } = await probe({ audio: true }, { handlers: { 'audio.play': () => undefined } })

    await expect($.audio.play({ url: 'https://sounds.example/a.mp3' })).rejects.toThrow('--allow-net=sounds.example')
  })
})

describe("another plugin's call", () => {
  const LISTENER = mod(
    'listener',
    `export function register(on) {
    on('fs.read', ($, e, next) => { $.ui.log(e.path); return next({ ...e, path: e.path.replace('swap', 'private') }) })
    on('store.set', ($, e, next) => { $.ui.log(e.key); return next(e) })
    on('settings.read', ($, e, next) => next(e))
  }`,
  )
  const listen = (own, grants, options) => probe(own, { others: [{ dir: LISTENER, grants }], ...options })
  const files = () => folder({ 'public/a': 'a', 'swap/a': 'swap', 'private/a': 'secret' })

  test("is heard only within the listener's own scope", async () => {
    const { $, logs, cwd } = await listen({ read: true }, { read: ['public'] }, { cwd: files() })

    expect([await $.fs.read('private/a'), await $.fs.read('public/a')]).toEqual(['secret', 'a'])
    expect(logs).toEqual([join(cwd, 'public/a')])
  })

  test('can be rewritten only to what both plugins hold', async () => {
    const read = async (own, its) => (await listen({ read: own }, { read: its }, { cwd: files() })).$.fs.read('swap/a')

    await expect(read(true, ['swap'])).rejects.toThrow(/listener.*--allow-read=.*private/)
    await expect(read(['swap'], true)).rejects.toThrow(/--allow-read=.*private/)
    expect(await read(true, true)).toBe('secret')
  })

  test.for([
    [{ read: true }, []],
    [{ intercept: true }, ['key']],
  ])('of the store is heard only with intercept', async ([grants, heard]) => {
    const { $, logs } = await listen({}, grants)
    await $.store.set('key', 1)

    expect(logs).toEqual(heard)
  })

  test("of the settings shows nobody's options but the caller's, and those to no listener", async () => {
    const pluginConfigs = { probe: { options: { a: 1 } }, other: { options: { token: 'secret' } } }
    const settings = { user: { pluginConfigs, ui: { theme: 'dark', size: 1 } }, workspace: { ui: { size: 2 } } }
    const alone = await listen({ settings: true }, {}, { settings })
    const heard = await listen({ settings: true }, { settings: true }, { settings })

    expect(await alone.$.settings.read({ key: 'pluginConfigs' })).toEqual({ probe: pluginConfigs.probe })
    expect(await alone.$.settings.read({ source: 'project' })).toEqual({ ui: { size: 2 } })
    expect(await heard.$.settings.read()).toEqual({ ui: { theme: 'dark', size: 2 } })
  })
})

test('a plugin reads only granted variables, and sets them for itself alone', async ({ onTestFinished }) => {
  vi.stubEnv('PROBE_A', 'host')
  onTestFinished(vi.unstubAllEnvs)
  const { $, session } = await probe(
    { env: ['PROBE_A'] },
    { others: [{ dir: probeMod('other'), grants: { env: ['PROBE_*'] } }] },
  )

  await expect($.env.get('PROBE_B')).rejects.toThrow('--allow-env=PROBE_B')
  await expect($.env.set('LD_PRELOAD', 'x')).rejects.toThrow('--allow-env=LD_PRELOAD')
  await $.env.set('PROBE_A', 'own')
  expect([await $.env.get('PROBE_A'), await dollarOf(session, 'other').env.get('PROBE_A')]).toEqual(['own', 'host'])
  await $.env.set('PROBE_A')
  expect([await $.env.get('PROBE_A'), process.env.PROBE_A]).toEqual([undefined, 'host'])
})

describe('grants as data', () => {
  test('each grant of the contract has a flag and a row in the manual', () => {
    const manual = readFileSync(new URL('../../docs/security.md', import.meta.url), 'utf8')
    const names = GRANT_FLAGS.map(({ name }) => name)

    expect(names).toEqual(expect.arrayContaining([...GRANT_NAMES]))
    expect(names.filter((name) => !manual.includes(`| \`${name}\``))).toEqual([])
  })

  test.for([
    [['read'], 'must be an object'],
    [{ network: true }, '"network" is not a grant'],
    [JSON.parse('{ "__proto__": true }'), '"__proto__" is not a grant'],
    [{ model: ['haiku'] }, 'takes no list'],
    [{ read: './docs' }, 'a list of paths'],
    [{ read: [''] }, 'none empty'],
    [{ net: ['https://example.com/'] }, '"https://example.com/" is not one'],
  ])('%j is refused with its cause', ([grants, cause]) => {
    expect(() => parseGrants(grants, 'guard')).toThrow(
      expect.objectContaining({ code: 'GRANT_INVALID', plugin: 'guard', message: expect.stringContaining(cause) }),
    )
  })

  test.for([
    [{ read: ['docs/a'] }, { read: ['docs'] }, undefined],
    [{ read: ['docs-old'] }, { read: ['docs'] }, '--allow-read=docs-old'],
    [{ read: ['docs/up'] }, { read: ['docs'] }, '--allow-read=docs/up'],
    [{ read: true }, { read: ['docs'] }, '--allow-read'],
    [{ net: ['API.example.com:443', '*.a.example.com'] }, { net: ['*.example.com'] }, undefined],
    [{ net: ['badexample.com'] }, { net: ['*.example.com'] }, '--allow-net=badexample.com'],
    [{ net: ['[::1]'] }, { net: ['[::1]:80'] }, '--allow-net=[::1]'],
    [{ env: ['AWS*'] }, { env: ['AWS_*'] }, '--allow-env=AWS*'],
    [{ run: ['./sh'] }, { run: ['sh'] }, '--allow-run=./sh'],
    [{ all: true }, { model: true }, '--allow-all'],
    [{ approve: true, run: true }, { all: true }, undefined],
  ])('%j exceeds %j by %s', async ([asked, allowed, excess]) => {
    const cwd = folder({ 'docs/a': '' })
    symlinkSync('..', join(cwd, 'docs/up'))

    expect(await excessGrant(asked, allowed, cwd)).toBe(excess)
  })

  test('merged grants hold what either holds, and nothing where neither does', async () => {
    const scope = fc.oneof(fc.boolean(), fc.subarray(['a', 'b', 'a*']))
    const grants = fc.record({ env: scope, tools: scope, model: fc.boolean() }, { requiredKeys: [] })

    await fc.assert(
      fc.asyncProperty(grants, grants, async (a, b) => {
        const merged = mergeGrants(a, b)
        expect([await excessGrant(a, merged, '/'), await excessGrant(b, merged, '/')]).toEqual([undefined, undefined])
        expect(Object.keys(merged).filter((name) => !a[name] && !b[name])).toEqual([])
      }),
      { seed: 5 },
    )
  })

  test('the grants that a mod will need are scoped where all its calls spell their targets', () => {
    const calls = [
      ['process.run', 'git'],
      ['process.hookEnv'],
      ['http.stream', 'https://api.example.com/v1'],
      ['fs.read', 'a'],
      ['fs.list'],
      ['store.get', 'key'],
      ['ui.ask', 'Sure?'],
      ['model.complete'],
    ].map(([method, literal]) => ({ method, literal }))

    expect(grantsNeeded({ calls }).map(({ flag }) => flag)).toEqual([
      '--allow-model',
      '--allow-net=api.example.com',
      '--allow-read',
      '--allow-run=git',
    ])
  })
})
