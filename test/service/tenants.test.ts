import { once } from 'node:events'
import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { connect as dial } from 'node:net'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { write } from '../support/folders.js'
import { BASH, codeOf, failureOf, heldCore, PATIENTLY, TOKEN } from './support'
import { platform, tokenOf } from './tenants-support'

const COUNTER = `
  let calls = 0
  on('command.run', { command: 'count' }, () => ({ text: String(++calls) }))
  on('command.run', { command: 'spin' }, () => { for (;;); })
  on('command.run', { command: 'note' }, async ($, e) => {
    if (e.args) await $.store.set('note', e.args)
    return { text: String(await $.store.get('note')) }
  })
  on('command.run', { command: 'read' }, async ($, e) => ({ text: await $.fs.read(e.args).catch(() => 'refused') }))
  on('tool.call', { tool: 'Rm' }, () => ({ deny: 'a private reason' }))`
const bearer = (token) => ({ authorization: `Bearer ${token}` })
const overloaded = (text) => ({ code: 'OVERLOADED', message: expect.stringContaining(text) })

describe('two tenants', () => {
  let teams, server, red, blue, audit
  const audited = (tenant, message) =>
    readFileSync(audit, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter((line) => line.tenant === tenant && line.message === message)

  beforeAll(async () => {
    teams = platform({
      red: {
        'max-sessions': 2,
        'max-realms': 3,
        'max-own-workers': 0,
        'max-connections': 3,
        limit: { sharedSliceMs: 300 },
      },
      blue: { 'allow-read': ['blue/data'], 'allow-origin': 'http://blue.test', cwd: 'blue' },
    })
    for (const tenant of ['red', 'blue']) teams.mod(tenant, 'counter', COUNTER)
    teams.mod('blue', 'private', COUNTER)
    teams.mod('blue', 'data', '', { 'a.txt': 'for blue' })
    audit = join(teams.folder, 'audit.log')
    const totals = [
      '--max-calls',
      '8',
      '--max-held-bytes',
      '200000',
      '--max-message-bytes',
      '150000',
      '--max-connections',
      '8',
    ]
    server = await teams.start(['--audit-log', audit, '--allow-read', ...totals])
    ;[red, blue] = await Promise.all([server.as('red'), server.as('blue')])
  })

  test("a tenant loads only from its own roots, and another's plugin looks like one that does not exist", async () => {
    await using own = await blue.openSession({ plugins: ['private'] })
    expect(await own.runCommand('count')).toEqual({ text: '1' })
    const said = async (options) => (await failureOf(red.openSession(options))).message.replace(/private|missing/, '?')
    for (const start of ['', '../blue/', `${teams.folder}/blue/`])
      expect(await said({ plugins: [`${start}private`] })).toBe(await said({ plugins: [`${start}missing`] }))
    expect(await said({ cwd: 'blue/private' })).toBe(await said({ cwd: 'blue/missing' }))
    expect(await codeOf(red.openSession({ plugins: ['hello-mod'] }))).toBe('PLUGIN_NOT_FOUND')
  })

  test('a manifest cannot have a file outside its plugin read', async () => {
    for (const [name, hooks] of Object.entries({ there: teams.file, missing: `${teams.file}.not` })) {
      const files = { 'qwen-extension.json': { name, version: '1.0.0', hooks } }
      write(join(teams.folder, 'red', name), files)
      expect(await codeOf(red.openSession({ plugins: [name], profile: 'qwen' }))).toBe('NOT_ALLOWED')
    }
  })

  test("a tenant has its own grants, and none of the server's flags", async () => {
    const plugins = [{ dir: 'counter', grants: { read: [join(teams.folder, 'blue/data')] } }]
    await using session = await blue.openSession({ plugins })
    expect(await session.runCommand('read', 'data/a.txt')).toEqual({ text: 'for blue' })
    expect(await failureOf(red.openSession({ plugins }))).toMatchObject({
      code: 'NOT_ALLOWED',
      message: expect.stringContaining('this tenant has not been given'),
    })
    expect(server.logged({ message: 'tenants' }).map(({ reason }) => reason)).toContainEqual(
      expect.stringContaining('--allow-read is ignored'),
    )
  })

  test('stores are apart, even under the same names', async () => {
    const options = { plugins: ['counter'], sessionId: 'same' }
    await using first = await blue.openSession(options)
    await using second = await red.openSession(options)
    await first.runCommand('note', 'secret')
    expect(await second.runCommand('note')).toEqual({ text: 'undefined' })
  })

  test('a tenant that has filled its sessions, calls and connections leaves the other its share', async () => {
    await using one = await red.openSession()
    await using _two = await red.openSession()
    expect(await failureOf(red.openSession())).toMatchObject(overloaded('its --max-sessions allows 2'))
    const more = await Promise.all([server.as('red'), server.as('red')])
    expect(await failureOf(server.as('red'))).toMatchObject(overloaded('its --max-connections allows 3'))
    const cores = [heldCore(), heldCore()]
    const calls = cores.map(({ core }) => one.dispatch('tool.call', BASH, { core }))
    await Promise.all(cores.map(({ entered }) => entered))
    expect(await failureOf(one.dispatch('tool.call', BASH))).toMatchObject(overloaded('its --max-calls allows 4'))

    await using other = await server.as('blue')
    const session = await other.openSession()
    expect(await session.dispatch('tool.call', BASH, { core: () => ({ result: 1 }) })).toEqual({ result: 1 })
    for (const { release } of cores) release({ result: 1 })
    await Promise.all([...calls, ...more.map((client) => client.close())])
    await server.reaches('connections{tenant="red"}', 1)
  })

  test("held bytes and huge frames cost only the tenant's own calls", async () => {
    await using own = await red.openSession({ settings: { user: { pad: 'x'.repeat(45_000) } } })
    expect(await failureOf(own.runCommand('x', 'x'.repeat(60_000)))).toMatchObject(overloaded('its --max-held-bytes'))
    const raw = await server.raw({ headers: bearer(tokenOf('red')) })
    raw.write('x'.repeat(150_001))
    expect(await raw.closed).toBe(1009)
    await using session = await blue.openSession({ plugins: ['counter'] })
    expect(await session.runCommand('count', 'x'.repeat(90_000))).toEqual({ text: '1' })
  })

  test('no first message is lost while its socket goes from one process to the other', async () => {
    async function connectOften() {
      for (let round = 0; round < 300; round++) await (await server.as('blue')).close()
    }
    await Promise.all([connectOften(), connectOften()])
    await server.reaches('connections{tenant="blue"}', 1)
  })

  test('sockets that never show a token keep no tenant out', async () => {
    const idle = Array.from({ length: 150 }, () =>
      dial(Number(new URL(server.url).port), '127.0.0.1').on('error', () => {}),
    )
    await Promise.all(idle.map((socket) => once(socket, 'connect')))
    await (await server.as('blue')).close()
    for (const socket of idle) socket.destroy()
  })

  test("a spinning mod ends its own session, and another tenant's goes on with its variables", async () => {
    await using quiet = await blue.openSession({ plugins: ['counter'] })
    await using spinner = await red.openSession({ plugins: ['counter'] })
    await quiet.runCommand('count')
    const spinning = codeOf(spinner.runCommand('spin'))
    expect(await quiet.runCommand('count')).toEqual({ text: '2' })
    expect(await spinning).toBe('REALM_LOST')
    await expect.poll(() => codeOf(spinner.runCommand('count')), PATIENTLY).toBe('SESSION_ENDED')
    expect(await quiet.runCommand('count')).toEqual({ text: '3' })
    expect(server.logged({ message: 'recovery' }).map(({ tenant }) => tenant)).toEqual(['red'])
  })

  test('the realm of a Client counts from the first mount until the session ends', async () => {
    const pane = { surface: 'terminal', component: 'Pane', requestId: 'p', props: {} }
    const draws = `on('ui.render', { component: 'Pane' }, ($, e) => { const { Client } = $.ui.resolve(e); return h(Client, { key: 'c', module: './view.js' }) })`
    const view = `export default function View(_props, { elements }) { return h(elements.Text, null, 'hi') }`
    teams.mod('red', 'live', draws, { 'hooks/view.js': view })
    const [first, second] = await Promise.all([1, 2].map(() => red.openSession({ plugins: ['live'] })))
    expect((await first.mount(pane)).clients).toHaveLength(1)
    await first.mount({ ...pane, requestId: 'q' })
    expect(await server.metric('realms{tenant="red"}')).toBe(3)
    expect(await failureOf(second.mount(pane))).toMatchObject(overloaded('--max-realms'))

    await first.close()
    await second.mount(pane)
    await second.close()
    expect(await server.metric('realms{tenant="red"}')).toBe(0)
  })

  test("a tenant's token shows its own metrics, and the operator's shows all and opens nothing", async () => {
    const scrape = async (token) => (await server.get('/metrics', bearer(token))).text()
    const series = (await scrape(tokenOf('red'))).split('\n').filter((line) => /^\w/.test(line))
    expect(series).toContainEqual(expect.stringMatching(/^mod_run_request_seconds_count\{/))
    expect(series.filter((line) => !line.includes('tenant="red"'))).toEqual([])
    expect(await scrape(TOKEN)).toMatch(/mod_run_sessions\{tenant="red"\} \d\nmod_run_sessions\{tenant="blue"\} \d/)
    expect(await codeOf(server.connect(TOKEN))).toBe('UNAUTHORIZED')
  })

  test("an origin in a tenant's entry holds for that tenant alone", async () => {
    const from = (name) => server.raw({ origin: 'http://blue.test', headers: bearer(tokenOf(name)) })
    ;(await from('blue')).socket.close()
    await expect(from('red')).rejects.toThrow('403')
  })

  test('the audit log says who did what, with no payload, and follows a file that was moved away', async () => {
    renameSync(audit, `${audit}.1`)
    teams.mod('red', 'audited', COUNTER)
    await using session = await red.openSession({
      plugins: ['audited'],
      sessionId: 'job-7',
      settings: { user: { key: 'a private setting' } },
    })
    await session.runCommand('read', '/a private path')
    await session.callTool({ tool: 'Rm', input: { path: 'a private argument' } }, { execute: () => ({ result: 1 }) })
    await failureOf(red.openSession({ plugins: [{ dir: 'audited', grants: { env: ['private'] } }] }))
    await session.reload('audited')
    teams.mod('red', 'audited', `${COUNTER}\n// changed`)
    await session.reload('audited')

    expect(audited('red', 'session opened')).toMatchObject([{ sessionId: 'job-7', level: 'audit' }])
    const [first, same, changed] = audited('red', 'plugin loaded')
    expect(first).toMatchObject({ plugin: 'audited', digest: expect.stringMatching(/^[\da-f]{64}$/) })
    expect([same.digest === first.digest, changed.digest === first.digest]).toEqual([true, false])
    expect(audited('red', 'grant refused')).toMatchObject([
      { plugin: 'audited', grant: 'read', event: 'fs.read' },
      { grant: 'env' },
    ])
    expect(audited('red', 'call refused')).toMatchObject([
      { method: 'session.callTool', code: 'DENIED', tool: 'Rm' },
      { method: 'session.open', code: 'NOT_ALLOWED' },
    ])
    expect(readFileSync(audit, 'utf8')).not.toMatch(/a private|"private|the-token/)
    expect(server.logs.join()).not.toContain('the-token')
  })

  test("the loss of a tenant's whole process costs the other nothing, and the tenant can come back", async () => {
    await using quiet = await blue.openSession({ plugins: ['counter'] })
    await quiet.runCommand('count')
    await red.openSession()
    process.kill(server.logged({ message: 'tenant process started', tenant: 'red' })[0].pid, 'SIGKILL')
    await red.closed
    await server.reaches('tenant_crashes_total{tenant="red"}', 1)

    expect(await quiet.runCommand('count')).toEqual({ text: '2' })
    const back = await server.as('red')
    await Promise.all([back.openSession(), back.openSession()])
  })

  test('SIGTERM lets the open calls of every tenant finish, and leaves no process', async () => {
    const held = heldCore()
    const call = (await blue.openSession()).dispatch('tool.call', BASH, { core: held.core })
    await held.entered
    server.child.kill('SIGTERM')
    await blue.draining
    held.release({ result: 'done' })
    expect([await call, await server.child.exited]).toEqual([{ result: 'done' }, 0])
    expect(server.logged({}).at(-1).message).toBe('stopped')
  })
})

describe('SIGHUP', () => {
  let teams, server, steady
  const entries = { red: { 'max-sessions': 1 }, blue: {} }
  const count = async () => Number((await steady.runCommand('count')).text)
  beforeAll(async () => {
    teams = platform(entries)
    teams.mod('blue', 'counter', COUNTER)
    server = await teams.start(['--max-sessions', '4'])
    steady = await (await server.as('blue')).openSession({ plugins: ['counter'] })
  })

  test('a tenant has two tokens while it moves, and only the connections of the old one end', async () => {
    const before = await count()
    const old = await server.as('red')
    teams.setTokens('red', `${tokenOf('red')}\n${tokenOf('new')}\n`)
    await server.hangUp()
    const fresh = await server.as('new')
    await (await old.openSession()).close()

    teams.setTokens('red', `# ${tokenOf('red')}\n${tokenOf('new')}\n`)
    await server.hangUp()
    await old.closed
    expect(await codeOf(server.as('red'))).toBe('UNAUTHORIZED')
    await (await fresh.openSession()).close()
    expect(await count()).toBe(before + 1)
  })

  test('a bad file or a bad token is refused whole, and the old one goes on', async () => {
    const before = await count()
    writeFileSync(teams.file, '{ "red": ')
    expect(await server.hangUp()).toMatchObject({ level: 'error', reason: expect.stringContaining('tenants.json:1') })
    teams.list({ green: {}, red: { 'token-file': 'missing' } })
    expect(await server.hangUp()).toMatchObject({ message: 'not reloaded' })
    expect(await codeOf(server.as('green'))).toBe('UNAUTHORIZED')
    await (await server.as('blue')).close()
    expect(await count()).toBe(before + 1)
  })

  test("new ceilings hold at once, the server's flags stay the totals, and room is kept for each tenant", async () => {
    const red = await server.as('new')
    teams.list({ red: { 'max-sessions': 4 }, blue: { 'max-sessions': 4 } })
    await server.hangUp()
    expect(server.logged({ message: 'tenants' }).at(-1).reason).toContain('add up to more than --max-sessions (4)')
    await steady.close()
    await Promise.all([1, 2, 3].map(() => red.openSession()))
    expect(await failureOf(red.openSession())).toMatchObject(overloaded('The server is overloaded: --max-sessions'))

    const blue = await server.as('blue')
    steady = await blue.openSession({ plugins: ['counter'] })
    expect(await codeOf(blue.openSession())).toBe('OVERLOADED')
  })

  test('a tenant that leaves the file is ended and frees its room, and a new one is let in', async () => {
    const red = await server.as('new')
    teams.list({ blue: {}, green: {} })
    await server.hangUp()
    await red.closed
    const green = await server.as('green')
    await expect
      .poll(
        () =>
          green.openSession().then(
            () => true,
            () => false,
          ),
        PATIENTLY,
      )
      .toBe(true)
    expect(await count()).toBe(1)
    expect(server.logged({ level: 'audit', message: 'session opened', tenant: 'green' })).toHaveLength(1)
  })

  test("a tenant's process ends with a main process that is killed", async () => {
    server.child.kill('SIGKILL')
    // The pipe of the log closes only when every process that has it has ended.
    await server.child.exited
    expect(await codeOf(steady.runCommand('count'))).toBe('CONNECTION_CLOSED')
  })
})
