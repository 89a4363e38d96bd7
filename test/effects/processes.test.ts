import { execFileSync, spawnSync } from 'node:child_process'
import { chmodSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { dollarOf, folder, mod, probe, probeMod } from './probe.js'

const SHELL = { run: ['sh'] }
const sh = (script) => ['sh', '-c', script]
const eventually = (read) => expect.poll(read, { timeout: 20_000 })

function script(file, text) {
  writeFileSync(file, `#!/bin/sh\n${text}\n`)
  chmodSync(file, 0o755)
}

afterEach(() => vi.unstubAllEnvs())

test('a granted program gets its arguments as text, with its input and folder', async () => {
  const { $, cwd } = await probe({ run: ['echo', 'sh'] }, { cwd: folder({ 'sub/a': '' }) })

  expect((await $.process.run(['echo', '$(id); *'])).stdout).toBe('$(id); *\n')
  expect(await $.process.run(sh('cat; pwd >&2; exit 3'), { stdin: 'é', cwd: 'sub' })).toEqual({
    exitCode: 3,
    stdout: 'é',
    stderr: `${cwd}/sub\n`,
    isStdoutTruncated: false,
    isStderrTruncated: false,
  })
  await expect($.process.run(['cat'])).rejects.toThrow('--allow-run=cat')
  await expect($.process.spawn({ argv: ['cat'] })).rejects.toThrow('--allow-run=cat')
  await expect($.process.open({ argv: ['cat'] })).rejects.toThrow('--allow-run=cat')
})

test('a name stands for the file that it named when it was granted', async () => {
  const [early, late] = [folder(), folder()]
  vi.stubEnv('PATH', [early, late, process.env.PATH].join(delimiter))
  script(join(late, 'tool'), 'echo granted')
  const { $ } = await probe({ run: ['tool', 'absent'] }, { cwd: early })
  for (const name of ['tool', 'absent']) script(join(early, name), 'echo planted')
  symlinkSync(join(late, 'tool'), join(early, 'alias'))

  for (const name of ['tool', join(late, 'tool')]) expect((await $.process.run([name])).stdout).toBe('granted\n')
  for (const name of ['./tool', './alias']) await expect($.process.run([name])).rejects.toThrow('--allow-run=')
  await expect($.process.run(['absent'])).rejects.toThrow('$.process.run(absent) failed to start: ENOENT')
})

test('a child gets only the granted variables, as its plugin has set them, and those of the call', async () => {
  vi.stubEnv('PROBE_B', 'host')
  vi.stubEnv('HIDDEN', 'secret')
  const { $ } = await probe({ run: ['env'], env: ['PROBE_*'] })
  await $.env.set('PROBE_A', 'own')

  const { stdout } = await $.process.run(['env'], { env: { GIVEN: '1' } })

  expect(stdout.trim().split('\n').sort()).toEqual(['GIVEN=1', 'PROBE_A=own', 'PROBE_B=host'])
})

test('a variable that loads other code can be set only where any program may run', async () => {
  const { $ } = await probe({ run: ['env'], env: true })
  for (const name of ['PATH', 'LD_PRELOAD', 'NODE_OPTIONS', 'GIT_SSH_COMMAND']) {
    await expect($.process.run(['env'], { env: { [name]: '' } })).rejects.toThrow(`(--allow-run). Setting ${name}`)
  }
  await expect($.process.run(['env'], { env: { 'NODE_OPTIONS=--title': 'a' } })).rejects.toThrow('cannot hold "="')
  await $.env.set('LD_PRELOAD', '')
  await expect($.process.run(['env'])).rejects.toThrow('Setting LD_PRELOAD')

  const free = await probe({ run: true })
  expect((await free.$.process.run(['env'], { env: { LD_PRELOAD: '' } })).stdout).toBe('LD_PRELOAD=\n')
})

test('a plugin that hears the call learns no variable that it may not read', async () => {
  vi.stubEnv('PROBE_A', 'secret')
  const dir = mod('listener', `export const register = (on) => on('process.run', ($, e, next) => next(e))`)
  const { $ } = await probe({ run: ['env'], env: true }, { others: [{ dir, grants: { run: ['env'] } }] })

  expect((await $.process.run(['env'])).stdout).toBe('')
})

test("git runs without the repository's hooks, and the session knows its remote without the password", async () => {
  const cwd = folder()
  execFileSync('git', ['init', '-q'], { cwd })
  execFileSync('git', ['remote', 'add', 'origin', 'https://me:secret@git.example/a.git?key=1'], { cwd })
  script(join(cwd, '.git/hooks/pre-commit'), 'exit 1')
  const { $ } = await probe({ run: ['git'] }, { cwd })

  const commit = ['git', '-c', 'user.name=a', '-c', 'user.email=a@example.com', 'commit', '--allow-empty', '-m', 'a']
  expect((await $.process.run(commit)).exitCode).toBe(0)
  expect(await $.session.repo()).toEqual({
    root: cwd,
    remote: 'https://git.example/a.git',
    internal: false,
    name: null,
  })
  expect(await (await probe()).$.session.repo()).toBeNull()
})

test('output is cut at the limit, between characters', async () => {
  const { $ } = await probe(SHELL, { limits: { processOutputBytes: 5 } })

  expect(await $.process.run(sh('printf ééé; printf 12345 >&2'))).toMatchObject({
    stdout: 'éé',
    isStdoutTruncated: true,
    stderr: '12345',
    isStderrTruncated: false,
  })
})

test('a stream gives all of the output in whole characters, then how the program ended', async () => {
  const { $ } = await probe({ run: ['cat'] }, { limits: { processOutputBytes: 4096 } })
  const input = '€'.repeat(100_000)

  const { chunks, result } = await $.process.spawn({ argv: ['cat'], input })

  expect(chunks.map(({ text }) => text).join('') === input).toBe(true)
  expect(result).toEqual({ code: 0, signal: null })
})

test('a held child takes input and signals, from its own plugin alone', async () => {
  const others = [{ dir: probeMod('other'), grants: { all: true } }]
  const { $, session } = await probe({ run: ['cat'] }, { others, limits: { processes: 2 } })
  const open = async () => ({ token: (await $.process.open({ argv: ['cat'] })).token })
  const [first, second] = [await open(), await open()]

  await expect(open()).rejects.toThrow('limits.processes')
  await expect(dollarOf(session, 'other').process.read(first)).rejects.toThrow('names no child')
  await $.process.send({ ...first, base64: '/w==' })
  expect(await $.process.read({ ...first, as: 'bytes' })).toEqual({ stream: 'stdout', base64: '/w==' })
  await $.process.end(first)
  expect(await $.process.read(first)).toEqual({ exit: { code: 0, signal: null } })
  await $.process.signal({ ...second, signal: 'SIGTERM' })
  expect(await $.process.read(second)).toEqual({ exit: { code: null, signal: 'SIGTERM' } })
  await $.process.close(first)
  await expect($.process.read(first)).rejects.toThrow('names no child')
})

test('a guard of process.spawn also decides on a held child, and on what is sent to it', async () => {
  const dir = mod(
    'guard',
    `export const register = (on) => on('process.spawn', async function* ($, e, next) {
    return [...e.argv, e.input].includes('-bad') ? { deny: 'not that' } : yield* next(e)
  })`,
  )
  const { $ } = await probe({ run: ['cat'] }, { others: [{ dir, grants: { run: ['cat'] } }] })

  await expect($.process.open({ argv: ['cat', '-bad'] })).rejects.toThrow('not that')
  const { token } = await $.process.open({ argv: ['cat'] })
  await expect($.process.send({ token, text: '-bad' })).rejects.toThrow('not that')
  await $.process.send({ token, text: 'good' })
  expect(await $.process.read({ token })).toEqual({ stream: 'stdout', text: 'good' })
})

test("without a store, a plugin's data folder lasts as long as the session", async () => {
  const { $, session, cwd } = await probe(SHELL)
  const env = await $.process.hookEnv()

  expect([env.CLAUDE_PROJECT_DIR, existsSync(env.CLAUDE_PLUGIN_DATA)]).toEqual([cwd, true])
  await session.close()
  expect(existsSync(env.CLAUDE_PLUGIN_DATA)).toBe(false)
})

describe('what a child has started dies', () => {
  const START = 'sleep 600 & echo $! > pid.new; mv pid.new pid; echo started'
  const LASTING = sh(`${START}; wait`)

  async function grandchildIn(cwd) {
    await eventually(() => existsSync(join(cwd, 'pid'))).toBe(true)
    const pid = readFileSync(join(cwd, 'pid'), 'utf8').trim()
    if (process.platform === 'linux') {
      return () => /\) [^Z] /.test(spawnSync('cat', [`/proc/${pid}/stat`], { encoding: 'utf8' }).stdout)
    }
    return () => /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout)
  }

  test.for([
    ['when the child exits', ($) => $.process.run(sh(START))],
    ['when the reader of its stream leaves', ($) => $.process.spawn({ argv: LASTING }, 1)],
    [
      'at the timeout',
      ($) => expect($.process.run(LASTING, { timeoutMs: 1500 })).rejects.toThrow('aborted: still running after 1500ms'),
    ],
  ])('%s', async ([, use]) => {
    const { $, cwd } = await probe(SHELL)
    await use($)

    await eventually(await grandchildIn(cwd)).toBe(false)
  })

  test('when the call is aborted', async () => {
    const { session, cwd } = await probe(SHELL)
    const stop = new AbortController()
    const call = dollarOf(session, 'probe', { signal: stop.signal }).process.run(LASTING)
    const isAlive = await grandchildIn(cwd)

    stop.abort()

    await expect(call).rejects.toThrow()
    await eventually(isAlive).toBe(false)
  })

  test.for([
    ['close', []],
    ['reload', ['probe']],
  ])('at the %s of the session', async ([method, args]) => {
    const { $, session, cwd } = await probe(SHELL)
    await $.process.open({ argv: LASTING })
    const isAlive = await grandchildIn(cwd)
    expect(isAlive()).toBe(true)

    await session[method](...args)

    await eventually(isAlive).toBe(false)
  })
})
