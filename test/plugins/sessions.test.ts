import { createHost } from 'mod-run'
import { afterAll, describe, expect, onTestFinished, test } from 'vitest'
import { field, HOOKS, MANIFEST, mod, write } from './support.js'

const host = createHost()
afterAll(() => host.close())

async function open(plugins, options = {}) {
  const logs = []
  const session = await host.openSession({ plugins, on: { log: ({ text }) => logs.push(text) }, ...options })
  onTestFinished(() => session.close())
  return { session, logs }
}

/** Registers each command in turn, logs what came of it, and answers with its own name. */
const registering = (name, ...commands) =>
  mod(
    name,
    `
    on('session.start', async ($, e, next) => {
      for (const command of ${JSON.stringify(commands)}) {
        const outcome = $.command.register({ description: 'A command', ...command })
        $.ui.log(await outcome.then((value) => value.command, (error) => error.message))
      }
      return next(e)
    })
    on('command.run', { command: ${JSON.stringify(commands.map((command) => command.name))} }, ($, e) => ({ text: '${name} ' + e.command }))`,
  )

const GREETER = `
  let calls = 0
  on('session.start', async ($, e, next) => {
    await $.command.register({ name: 'hello', description: 'Greets' })
    return next(e)
  })
  on('command.run', { command: 'hello' }, ($, e) => ({ text: options.greeting + ' ' + (e.args || 'world') + '! Call ' + ++calls + '.' }))
  on('session.end', ($, e, next) => { $.ui.log('Finished ' + e.sessionId, { to: 'debug' }); return next(e) })`

describe.each(['claude', 'qwen'])('in the %s profile', (profile) => {
  const inJavaScript = () =>
    mod('hello-mod', GREETER, { userConfig: { greeting: field('string', { default: 'Hello' }) } })

  test.each([
    ['JavaScript', inJavaScript],
    ['TypeScript', () => 'fixtures/hello-mod'],
  ])('a greeter in %s keeps its count, reads its option and hears the end', async (_language, plugin) => {
    const settings = {
      user: { experimental: { mods: true }, pluginConfigs: { 'hello-mod': { options: { greeting: 'Welcome' } } } },
    }
    const { session, logs } = await open([plugin()], { profile, settings })
    expect(await session.runCommand('hello', 'Qwen')).toEqual({ text: 'Welcome Qwen! Call 1.' })
    expect(await session.runCommand('hello')).toEqual({ text: 'Welcome world! Call 2.' })
    await session.close()
    expect(logs).toHaveLength(1)
  })

  test('a consumer wraps the command of its dependency, and its catch replays the answer', async () => {
    const wrapper = mod(
      'wrapper',
      `on('command.run', { command: /^hello/ }, async ($, e, next) => {
      const { text } = await next({ ...e, args: e.args.trim() })
      if (e.args === 'fail') throw new Error('After next')
      return { text: '[wrapped] ' + text }
    }).catch(($, e, next) => next(e))`,
      { dependencies: ['hello-mod'] },
    )
    const { session } = await open([inJavaScript(), wrapper], { profile })
    expect(await session.runCommand('hello', ' you ')).toEqual({ text: '[wrapped] Hello you! Call 1.' })
    expect(await session.runCommand('hello', 'fail')).toEqual({ text: 'Hello fail! Call 2.' })
  })

  test('a command that nobody answers is an error', async () => {
    const { session } = await open([mod('p', GREETER.replace("{ command: 'hello' }", "{ command: 'other' }"))], {
      profile,
    })
    await expect(session.runCommand('hello')).rejects.toThrow('/hello')
  })
})

describe('a command', () => {
  test("cannot take another plugin's name or alias, and replaces its own plugin's", async () => {
    const first = registering(
      'first',
      { name: 'go', aliases: ['g'] },
      { name: 'go', aliases: ['g'], description: 'Newer' },
    )
    const { session, logs } = await open([first, registering('second', { name: 'go' }, { name: 'g' })])
    const taken = expect.stringContaining('already registered by first')
    expect(logs).toEqual(['go', 'go', taken, taken])
    expect(session.commands).toMatchObject([{ name: 'go', plugin: 'first', description: 'Newer' }])
    expect(await session.runCommand('g')).toEqual({ text: 'first go' })
  })

  test("with a built-in's name is renamed, and its hooks still know it by its own", async () => {
    const { session } = await open([registering('p', { name: 'help' })], {
      builtinCommands: ['help'],
      disabledCommands: ['help'],
    })
    expect(session.commands).toMatchObject([{ name: 'p.help' }])
    expect(await session.runCommand('p.help')).toEqual({ text: 'p help' })
  })

  test('is disabled by its resulting name, aliases included', async () => {
    const plugin = registering('p', { name: 'help', aliases: ['h'] })
    const { session } = await open([plugin], { builtinCommands: ['help'], disabledCommands: ['p.help'] })
    expect(session.commands).toEqual([])
    for (const name of ['p.help', 'h'])
      await expect(session.runCommand(name)).rejects.toMatchObject({ code: 'COMMAND_DISABLED' })
  })

  test('has a description of at most 2,000 characters in the qwen profile', async () => {
    const commands = [2000, 2001].map((length) => ({ name: 'a', description: 'd'.repeat(length) }))
    const { logs } = await open([registering('p', ...commands)], { profile: 'qwen' })
    expect(logs).toEqual(['a', expect.stringContaining('commandDescriptionChars')])
  })

  test('past the limit is refused by the name of the limit', async () => {
    const { logs } = await open([registering('p', { name: 'a' }, { name: 'b' }, { name: 'a' })], {
      limits: { commands: 1 },
    })
    expect(logs).toEqual(['a', expect.stringContaining('limit commands is 1'), 'a'])
  })

  test.each([
    ['changed', (spec) => write(spec.dir, { [MANIFEST]: { name: 'watcher', version: '2' } })],
    ['given another module', (spec) => write(spec.dir, { [HOOKS]: { modules: ['./other.js'] } })],
    ['edited', (spec) => write(spec.dir, { 'hooks/register.js': 'export function register() {}' })],
    ['disabled', (spec) => (spec.enabled = false)],
  ])('is refused once a plugin in its chain was %s', async (_what, change) => {
    const watcher = { dir: mod('watcher', `on('command.run', ($, e, next) => next(e))`) }
    const { session } = await open([watcher, registering('p', { name: 'go' })])
    expect(await session.runCommand('go')).toEqual({ text: 'p go' })
    change(watcher)
    await expect(session.runCommand('go')).rejects.toMatchObject({ plugin: 'watcher' })
  })
})

test('tools and agents are named after their plugin, listed, and gone once disposed of', async () => {
  const dir = mod(
    'p',
    `on('command.run', async ($) => {
    const tool = await $.tool.register({ name: 'look', description: 'Looks' })
    const { agent } = await $.agent.register({ name: 'scout', description: 'Scouts', prompt: 'Go' })
    const before = (await $.tool.list()).map(({ name }) => name)
    await tool.dispose()
    return { text: JSON.stringify([tool.tool, agent, before, await $.tool.list(), await $.command.list()]) }
  })`,
  )
  const { session } = await open([{ dir, grants: { agent: true } }], { builtinCommands: ['help'] })
  const { text } = await session.dispatch('command.run', { command: 'help' })
  expect(JSON.parse(text)).toMatchObject([
    'mcp__p__look',
    'p:scout',
    ['mcp__p__look'],
    [],
    [{ name: 'help', source: 'builtin' }],
  ])
})

test('a session that is switched off opens, and has no mods', async () => {
  const { session } = await open([registering('p', { name: 'go' })], { mode: 'safe' })
  expect(session.commands).toEqual([])
})

test('a dependency error rejects the whole session', async () => {
  await expect(open([mod('fine'), mod('p', '', { dependencies: ['absent'] })])).rejects.toMatchObject({
    code: 'DEPENDENCY_MISSING',
  })
})
