import { cpSync, rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { cli } from '../cli/support.js'
import { folder, mod, modFiles, write } from '../support/folders.js'
import { bash, echo, onBash, recordingHost, replay, SAME } from './support.js'

const record = recordingHost()
const COMMANDS = ['ls', 'rm a', 'pwd', 'rm b', 'date']
const host = { ...echo, permission: () => 'allow', approve: () => true }
const refusing = (word) => onBash(`return e.command.startsWith('${word}') ? { deny: 'no ${word}' } : next(e)`)
const recordCommands = (...plugins) =>
  record({ plugins, handlers: { 'ui.toast'() {} } }, async (session) => {
    for (const command of COMMANDS) await bash(session, command, host)
  })
const summary = ({ differences }) => differences.map(({ kind, call }) => `${kind} ${call?.input?.call.input.command}`)

test('an added guard shows the calls that it would have refused, and moves no time or chance in other mods', async () => {
  const dice = mod(
    'dice',
    onBash(`const r = await next(e); return r.deny ? r : { result: [r.result, Math.random(), Date.now()].join() }`),
  )
  const file = await recordCommands(dice)
  const guard = mod(
    'guard',
    onBash(`Math.random(); await $.clock.now(); await $.clock.sleep(5); await $.session.cwd(); return next(e)`) +
      refusing('rm'),
  )

  const { status, stdout } = await cli(['replay', file, guard, '--fail-closed', 'guard'])

  expect(status).toBe(1)
  expect(stdout.replace(/line \d+/g, 'line N').replace(/,0\.[\de-]+,\d+/g, '')).toBe(
    [
      ...['a', 'b'].flatMap((name) => [
        `refused Bash {"command":"rm ${name}"} (line N)`,
        `  recorded      ok "ran rm ${name}"`,
        '  now           denied "no rm"',
      ]),
      '',
      'guard would have refused 2 of 5 tool calls.',
      '',
    ].join('\n'),
  )
})

test('a mod that throws is a new failure, and with --fail-closed it refuses', async () => {
  const file = await recordCommands()
  const flaky = mod('flaky', onBash(`if (e.command === 'pwd') throw new Error('oops'); return next(e)`))

  expect((await replay(file, flaky)).differences).toMatchObject([
    { kind: 'failed', failure: { plugin: 'flaky', times: 1 } },
  ])
  expect(summary(await replay(file, flaky, '--fail-closed', 'flaky'))).toEqual(['refused pwd', 'failed undefined'])
})

test('a guard that was edited in place shows both ways, and no tool output is made up', async () => {
  const dir = folder(modFiles('guard', refusing('rm')))
  const file = await recordCommands({ dir, failClosed: true })
  write(dir, modFiles('guard', refusing('date')))

  const replayed = await replay(file)

  expect(summary(replayed)).toEqual(['allowed rm a', 'allowed rm b', 'refused date'])
  expect(replayed.differences[0].replayed).toBeUndefined()
})

test('what was not recorded is named, and the outcome that depends on it is not shown', async () => {
  const file = await recordCommands(mod('m', onBash('return next(e)')))
  const changed = mod(
    'm',
    onBash(`
    if (e.command === 'ls' && (await $.fs.exists('stop').catch(() => true))) return { deny: 'stopped' }
    if (e.command === 'date') $.ui.toast('tick')
    return next(e.command === 'pwd' ? { ...e, command: 'pwd -P' } : e)`) +
      `on('tool.check', ($, e, next) => e.input.command === 'rm b' ? { decision: 'ask' } : next(e))`,
  )

  const replayed = await replay(file, changed)

  expect(summary(replayed)).toEqual(['unrecorded ls', 'rewritten pwd', 'asked rm b', 'unrecorded date'])
  expect(replayed.differences.map(({ unrecorded }) => unrecorded[0].name)).toEqual([
    'fs.exists',
    'permission',
    'approve',
    'ui.toast',
  ])
  expect(replayed.differences.filter((one) => one.replayed)).toEqual([])
})

test('a rewrite is shown from where it differs, and what follows a missing answer is left out', async () => {
  const version = (command) =>
    mod('m', onBash(`const r = await next({ ...e, command: ${command} }); await $.store.set('r', r.result); return r`))
  const file = await record({ plugins: [version('e.command')] }, (session) => bash(session, 'x'.repeat(500) + ' old'))

  const { stdout } = await cli(['replay', file, version(`e.command.replace('old', 'new')`)])

  expect(stdout.replace(/x+/g, 'x').split('\n').slice(1)).toEqual([
    '  not recorded  run the tool: …x new"}',
    '  in place of   run the tool: …x old"}',
    '',
    'm would have rewritten 1 of 1 tool call.',
    '',
  ])
})

test('a sensitive option that is given to the replay is not shown', async () => {
  const userConfig = { token: { type: 'string', title: 't', description: 'd', sensitive: true } }
  const leaky = mod('leaky', onBash('return { deny: options.token }'), { userConfig })

  const { stdout } = await cli(['replay', await recordCommands(), leaky, '--option', 'leaky.token=swordfish'])

  expect(stdout).toContain('denied "[hidden]"')
  expect(stdout).not.toContain('swordfish')
})

test('a mod may reorder or drop what it reads, but a write that it drops is a difference', async () => {
  const version = (body) => mod('m', onBash(`${body}; return next(e)`))
  const file = await recordCommands(
    version(`await $.store.get('a'); await $.store.get('b'); await $.store.set('c', 1)`),
  )

  expect(await replay(file, version(`await $.store.set('c', 1); await $.store.get('b')`))).toMatchObject(SAME)
  expect((await replay(file, version(`await $.store.get('a')`))).totals.differences).toEqual({ omitted: 5 })
})

test('a mod that has moved must be named, keeps its options, and may read its own folder', async () => {
  const userConfig = { word: { type: 'string', title: 't', description: 'd' } }
  const body = onBash(
    `return e.command === options.word ? { deny: await $.fs.read($.plugin.root + '/why.txt') } : next(e)`,
  )
  const [dir, elsewhere] = [folder({ ...modFiles('m', body, { userConfig }), 'why.txt': 'no' }), folder()]
  const file = await recordCommands({ dir, options: { word: 'ls' } })
  cpSync(dir, elsewhere, { recursive: true })
  rmSync(dir, { recursive: true })

  expect(await replay(file)).toMatchObject({ status: 3, stderr: expect.stringContaining('Name its folder') })
  expect(await replay(file, elsewhere)).toMatchObject(SAME)
  expect(summary(await replay(file, elsewhere, '--option', 'm.word=x'))).toEqual(['allowed ls'])
  expect(await replay(file, mod('m', 'throw new Error("broken")'))).toMatchObject({ status: 3, differences: [] })
})
