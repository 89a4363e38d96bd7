import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { get } from 'node:http'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { connect } from 'mod-run/client'
import { beforeAll, describe, expect, test } from 'vitest'
import { WebSocket } from 'ws'
import { CLI, codeOf, failureOf, PROJECT, ROOT, serve, start, startServer, TOKEN, writeMod } from './support'

const hooksOf = (hook) => ({ UserPromptSubmit: [{ hooks: [hook] }] })
const COMMAND = hooksOf({ type: 'command', command: 'echo ran > marker' })
const HTTP = { type: 'http', url: 'https://hooks.invalid/' }

let strict, lenient, client, generous
beforeAll(async () => {
  for (const folder of ['work/docs', 'work/sub/docs']) mkdirSync(join(ROOT, folder), { recursive: true })
  writeFileSync(join(ROOT, 'work/docs/a.txt'), 'hello')
  symlinkSync(`${PROJECT}host`, join(ROOT, 'way-out'))
  writeMod(
    'reader',
    `
    on('command.run', { command: 'read' }, async ($, e) => ({ text: await $.fs.read(e.args).catch((error) => error.message) }))
    on('command.run', { command: 'token' }, async ($) => ({ text: String(await $.env.get('MOD_RUN_TOKEN')) }))`,
  )
  const allowing = [
    `--allow-read=${ROOT}/work/docs,docs`,
    '--allow-env=MOD_*',
    '--tiers',
    'prepend',
    '--trust-hooks',
    '--allow-origin',
    'https://App.test:443/',
    '--client-hooks',
    'command,http',
    '--limit',
    'hookMs=20000',
  ]
  const servers = await Promise.all([startServer(), startServer(['--cwd', join(ROOT, 'work'), ...allowing])])
  strict = servers[0]
  lenient = servers[1]
  client = await strict.connect()
  generous = await servers[1].connect()
})

describe('the port', () => {
  test('is on loopback', () => {
    expect(strict.url).toMatch(/^ws:\/\/127\.0\.0\.1:\d+$/)
  })

  test.each(['wrong', '', TOKEN.slice(0, -1), `${TOKEN}x`])('refuses the token "%s"', async (token) => {
    expect(await codeOf(connect({ url: strict.url, token }))).toBe('UNAUTHORIZED')
    expect((await strict.get('/metrics', { authorization: `Bearer ${token}` })).status).toBe(401)
  })

  test('refuses a client without a token, and a browser with one', async () => {
    await expect(strict.raw({ headers: {} })).rejects.toThrow('401')
    await expect(strict.raw({ origin: 'http://localhost:3000' })).rejects.toThrow('403')
    expect((await strict.get('/healthz', { origin: 'null' })).status).toBe(403)
  })

  test('tells a client that sends an Origin why it is refused, and lets in an origin that the operator allows', async () => {
    const refusal = await new Promise<any>((resolve) =>
      new WebSocket(strict.url, { origin: 'http://a.test' }).on('unexpected-response', (_request, response) =>
        resolve(response),
      ),
    )
    for (const said of [refusal.statusMessage, await text(refusal)])
      expect(said).toMatch(/Origin: http:\/\/a.test.*suppress_origin=True.*--allow-origin http:\/\/a.test/)
    await expect(lenient.raw({ origin: 'https://app.test' })).resolves.toBeDefined()
    await expect(lenient.raw({ origin: 'https://app.test:444' })).rejects.toThrow('403')
    await expect(lenient.raw({ origin: 'https://app.test', headers: {} })).rejects.toThrow('401')
  })

  test.each([
    ['/healthz', {}, 200],
    ['/readyz', {}, 200],
    ['/metrics', {}, 401],
    ['/metrics', { authorization: `Bearer ${TOKEN}` }, 200],
    ['/other', { authorization: `Bearer ${TOKEN}` }, 404],
  ])('answers %s as usual to a client that offers HTTP/2', async (path, own, status) => {
    const headers = { ...own, connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': '' }
    const [response] = await once(get(strict.url.replace('ws', 'http') + path, { headers }), 'response')
    expect([response.statusCode, await text(response)]).toEqual([status, expect.stringMatching(/\w/)])
  })

  test('outlives SIGHUP with its sessions', async () => {
    const session = await client.openSession()
    expect(await strict.hangUp()).toMatchObject({ message: 'reloaded' })
    expect(await session.registrations()).toHaveProperty('commands')
  })

  test('answers probes without a token, and logs JSON that holds none', async () => {
    expect([(await strict.get('/healthz', {})).status, (await strict.get('/readyz', {})).status]).toEqual([200, 200])
    expect(strict.logs.map((line) => JSON.parse(line))).toContainEqual(
      expect.objectContaining({ level: 'info', message: 'connected' }),
    )
    expect(strict.logs.join()).not.toContain(TOKEN.slice(0, -1))
  })

  test('takes a token from a file as an editor saves it, and again on SIGHUP', async () => {
    const file = join(ROOT, 'token')
    writeFileSync(file, '\ufeffanother-long-token-1\r\n')
    const server = await startServer(['--token-file', file])
    const first = await server.connect('another-long-token-1')
    writeFileSync(file, 'short')
    expect(await server.hangUp()).toMatchObject({ message: 'not reloaded' })
    await first.openSession()

    writeFileSync(file, 'another-long-token-2')
    await server.hangUp()
    await first.closed
    expect(await codeOf(server.connect('another-long-token-1'))).toBe('UNAUTHORIZED')
    await server.connect('another-long-token-2')
  })

  test('that is taken is reported', async () => {
    const child = serve(['--port', new URL(strict.url).port])
    expect([await text(child.stderr), await child.exited]).toEqual([expect.stringContaining('EADDRINUSE'), 1])
  })
})

test.concurrent.each([
  [['--port', '0'], undefined, 'needs a token'],
  [['--port', '0'], 'short', 'at least 16'],
  [['--port', '0', '--host', ''], TOKEN, '--host'],
  [[], TOKEN, 'either --stdio or --port'],
  [['--stdio', '--max-sessions', '1,000'], TOKEN, 'whole number'],
  [['--stdio', '--limit', 'hookMS=5'], TOKEN, 'hookMs'],
  [['--stdio', '--plugins-root', 'no-such-folder'], TOKEN, 'takes a folder'],
])('serve %j with the token %s is bad usage', async (flags, token, message) => {
  const child = start(process.execPath, [CLI, 'serve', ...flags], { MOD_RUN_TOKEN: token })
  expect([await text(child.stderr), await child.exited]).toEqual([expect.stringContaining(message), 2])
})

test.each(['../host', `${PROJECT}host`, 'way-out', 'missing', 'a\0b'])(
  'the plugin folder %j is not under a root',
  async (dir) => {
    expect(await failureOf(client.openSession({ plugins: [dir] }))).toMatchObject({
      code: 'PLUGIN_NOT_FOUND',
      message: expect.stringContaining('--plugins-root'),
    })
  },
)

test.each([
  ['a grant', { plugins: [{ dir: 'reader', grants: { read: true } }] }, '--allow-read'],
  ['every grant', { plugins: [{ dir: 'reader', grants: { all: true } }] }, '--allow-all'],
  [
    'a grant in settings',
    { settings: { system: { pluginConfigs: { reader: { grants: { run: ['git'] } } } } } },
    '--allow-run=git',
  ],
  ['a tier', { plugins: [{ dir: 'reader', tier: 'builtin' }] }, '--tiers builtin'],
  ["trust in a plugin's hooks", { plugins: [{ dir: 'reader', trustHooks: true }] }, '--trust-hooks'],
  ['a higher limit', { limits: { memoryBytes: 2 ** 30 } }, '--limit memoryBytes='],
  ["a limit above its profile's", { profile: 'qwen', limits: { payloadBytes: 2 ** 20 } }, '--limit payloadBytes='],
  ['a shorter window for the same CPU time', { limits: { backgroundWindowMs: 1 } }, '--limit backgroundWindowMs='],
  ['a cwd elsewhere', { cwd: ROOT }, '--cwd'],
  ['a command hook', { hooks: COMMAND }, '--client-hooks command'],
  ['a command hook in workspace settings', { settings: { workspace: { hooks: COMMAND } } }, '--client-hooks command'],
  ['an HTTP hook in settings', { settings: { systemDefaults: { hooks: hooksOf(HTTP) } } }, '--client-hooks http'],
  ['a prompt hook', { hooks: hooksOf({ type: 'prompt', prompt: 'Fine?' }) }, '--client-hooks prompt'],
])('by default a client cannot ask for %s', async (_what, options, flag) => {
  expect(await failureOf(client.openSession(options))).toMatchObject({
    code: 'NOT_ALLOWED',
    message: expect.stringContaining(flag),
  })
})

test.each([
  ['a path above a granted one', { plugins: [{ dir: 'reader', grants: { read: ['docs/..'] } }] }, '--allow-read'],
  [
    "a relative path of the operator's under another cwd",
    { cwd: 'sub', plugins: [{ dir: 'reader', grants: { read: ['docs'] } }] },
    '--allow-read',
  ],
  [
    "the server's variables in an HTTP hook",
    { hooks: hooksOf({ ...HTTP, allowedEnvVars: ['HOME'] }) },
    '--allow-env=HOME',
  ],
  [
    'HTTP hooks to private addresses',
    { settings: { user: { security: { allowPrivateNetworkHooks: true } } } },
    'private-http',
  ],
])('an operator who allows other things has not allowed %s', async (_what, options, flag) => {
  expect(await failureOf(generous.openSession(options))).toMatchObject({
    code: 'NOT_ALLOWED',
    message: expect.stringContaining(flag),
  })
})

test('a client cannot name a folder for the store', async () => {
  expect(await codeOf(generous.openSession({ store: ROOT }))).toBe('PARAMS_INVALID')
})

test("the operator's grants are a ceiling, and a plugin holds only what the client asks for", async () => {
  const plugins = [{ dir: join(ROOT, 'reader'), tier: 'prepend', grants: { read: ['docs'], env: ['MOD_RUN_TOKEN'] } }]
  const granted = await generous.openSession({ plugins, limits: { hookMs: 20_000 } })
  expect(await granted.runCommand('read', 'docs/a.txt')).toEqual({ text: 'hello' })
  expect(await granted.runCommand('token')).toEqual({ text: 'undefined' })
  expect((await (await generous.openSession({ plugins: ['reader'] })).runCommand('read', 'docs/a.txt')).text).toContain(
    'needs the grant "read"',
  )
})

test('hooks run where the operator allows them, and those of an untrusted workspace are left out', async () => {
  const untrusted = await client.openSession({ settings: { workspace: { hooks: COMMAND } }, trustedWorkspace: false })
  expect((await untrusted.fireHook('UserPromptSubmit', { prompt: 'hi' })).runs).toEqual([])
  await (await generous.openSession({ hooks: COMMAND })).fireHook('UserPromptSubmit', { prompt: 'hi' })
  await (
    await generous.openSession({ cwd: 'sub', plugins: [{ dir: writeMod('hooked', '', COMMAND), trustHooks: true }] })
  ).fireHook('UserPromptSubmit', { prompt: 'hi' })
  expect(['work/marker', 'work/sub/marker'].map((file) => existsSync(join(ROOT, file)))).toEqual([true, true])
})

test("a connection sees neither another's sessions nor its store, even under the same names", async () => {
  const [first, second] = await Promise.all([strict.raw(), strict.raw()])
  const open = { session: 'mine', sessionId: 'same', plugins: ['service/counter'] }
  await first.call('session.open', open)
  expect((await first.call('session.runCommand', { session: 'mine', name: 'note', args: 'secret' })).result).toEqual({
    text: 'secret',
  })

  expect((await second.call('session.close', { session: 'mine' })).error.data.code).toBe('SESSION_UNKNOWN')
  await second.call('session.open', open)
  expect((await second.call('session.runCommand', { session: 'mine', name: 'note' })).result).toEqual({ text: '' })
})
