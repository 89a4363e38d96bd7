import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { build } from 'esbuild'
import fc from 'fast-check'
import { beforeAll, expect, test } from 'vitest'
import * as z from 'zod'
import { BASH, CLI, codeOf, heldCore, PROJECT, rawStdio, startServer, writeMod } from './support'

const MAX_BYTES = 4096
const OPEN = { session: 's', plugins: ['bench/pass-through'] }

let server
beforeAll(async () => {
  server = await startServer(['--max-message-bytes', String(MAX_BYTES)])
})

test('nothing is served before a handshake that names the right protocol', async () => {
  const raw = await server.raw({ initialize: false })
  expect((await raw.call('initialize', { protocol: 2 })).error.data.code).toBe('PROTOCOL_UNSUPPORTED')
  expect((await raw.call('session.open', OPEN)).error.data.code).toBe('NOT_INITIALIZED')
  const { version } = JSON.parse(readFileSync(`${PROJECT}package.json`, 'utf8'))
  expect((await raw.call('initialize', { protocol: 1 })).result).toEqual({
    protocol: 1,
    version,
    maxMessageBytes: MAX_BYTES,
  })
})

test.each([
  ['{"jsonrpc":"2.0",', -32700],
  ['', -32700],
  ['null', -32600],
  ['[]', -32600],
  [JSON.stringify(Array(257).fill(1)), -32600],
  ['{"id":1,"method":"initialize"}', -32600],
  ['{"jsonrpc":"2.0","id":{},"method":"initialize"}', -32600],
  ['{"jsonrpc":"2.0","id":1,"method":7}', -32600],
  ['{"jsonrpc":"2.0","id":1,"method":"constructor"}', -32601],
  ['{"jsonrpc":"2.0","id":1,"method":"session.open"}', -32602],
  ['{"jsonrpc":"2.0","id":1,"method":"session.open","params":{"session":"s","plugin":[]}}', -32602],
])('the malformed frame %# gets its JSON-RPC error, and the connection goes on', async (frame, code) => {
  const raw = await server.raw()
  raw.write(frame)
  expect((await raw.next()).error.code).toBe(code)
  expect(await raw.call('session.open', { session: 's' })).toHaveProperty('result.sessionId')
})

test('a request gets exactly one answer, whatever its params hold', async () => {
  const raw = await server.raw()
  await raw.call('session.open', { session: 's' })
  const methods = ['open', 'dispatch', 'runCommand', 'callTool', 'fireHook', 'reset', 'reload'].map(
    (name) => `session.${name}`,
  )
  const keys = fc.constantFrom(
    'event',
    'input',
    'name',
    'toolCall',
    'reason',
    'plugin',
    'plugins',
    'hooks',
    'settings',
    'limits',
    '__proto__',
  )
  const params = fc.dictionary(keys, fc.jsonValue({ maxDepth: 2 }), { maxKeys: 2 })
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...methods), params, async (method, given) => {
      const id = raw.request(method, { ...given, session: method === 'session.open' ? crypto.randomUUID() : 's' })
      let answer = await raw.next()
      while (answer.method === 'notice') answer = await raw.next()
      expect(answer.id).toBe(id)
      expect(answer.error?.data.code).not.toBe('DISPATCH_FAILED')
    }),
    { seed: 6, numRuns: 300 },
  )
})

test('a batch is answered as a batch, without its notifications', async () => {
  const raw = await server.raw()
  const initialize = { jsonrpc: '2.0', method: 'initialize', params: { protocol: 1 } }
  raw.write(JSON.stringify([{ ...initialize, id: 'a' }, initialize, null]))
  expect(await raw.next()).toMatchObject([
    { id: 'a', result: { protocol: 1 } },
    { id: null, error: { code: -32600 } },
  ])
})

test('a name or an id that is in use is refused, and a cancelled call says whether its core ran', async () => {
  const raw = await server.raw()
  await raw.call('session.open', OPEN)
  expect((await raw.call('session.open', OPEN)).error.data.code).toBe('SESSION_NAME_TAKEN')
  const id = raw.request('session.dispatch', { session: 's', event: 'tool.call', input: BASH, core: true })
  const core = await raw.next()
  expect(core).toMatchObject({ method: 'core', params: { session: 's', call: id, event: 'tool.call', input: BASH } })
  raw.send({ id, method: 'session.close', params: { session: 's' } })
  expect((await raw.next()).error.data.code).toBe('MESSAGE_INVALID')

  raw.send({ method: '$/cancel', params: { id } })
  expect(await raw.next()).toMatchObject({ method: '$/cancel', params: { id: core.id } })
  expect(await raw.next()).toMatchObject({ id, error: { data: { code: 'ABORTED', coreRan: true } } })
})

test('a chunk that does not wait for the last one is refused', async () => {
  const raw = await server.raw()
  await raw.call('session.open', { session: 's' })
  const core = await raw.call('session.dispatch', {
    session: 's',
    event: 'turn.step',
    input: { model: 'm' },
    core: true,
    stream: true,
  })
  const chunk = { id: core.id, chunk: { kind: 'text', index: 0, text: 'a' } }
  expect(await raw.call('$/chunk', chunk)).toMatchObject({ method: '$/chunk', params: { chunk: chunk.chunk } })
  expect((await raw.call('$/chunk', chunk)).error.data.code).toBe('CHUNK_UNEXPECTED')
})

test('an oversized message closes its WebSocket with 1009, and one at the limit is read', async () => {
  const raw = await server.raw()
  const frame = JSON.stringify({ jsonrpc: '2.0', id: 9, method: 'initialize', params: { protocol: 1 } })
  raw.write(frame.padEnd(MAX_BYTES))
  expect(await raw.next()).toHaveProperty('result')
  raw.write(frame.padEnd(MAX_BYTES + 1))
  expect(await raw.closed).toBe(1009)
})

test('the client refuses to send an oversized request or answer, and keeps its connection', async () => {
  const session = await (await server.connect()).openSession()
  const big = 'é'.repeat(MAX_BYTES / 2)
  expect(await codeOf(session.runCommand('x', big))).toBe('MESSAGE_TOO_LARGE')
  expect(await codeOf(session.dispatch('tool.call', BASH, { core: () => ({ result: big }) }))).toBe('MESSAGE_TOO_LARGE')
  expect(await session.dispatch('tool.call', BASH)).toEqual({ result: null })
})

test('stdio skips a line that is oversized or not UTF-8, and takes a BOM, CRLF, blank lines and a last line without an end', async () => {
  const raw = rawStdio(['--max-message-bytes', String(MAX_BYTES)])
  const line = (id, method, params) => JSON.stringify({ jsonrpc: '2.0', id, method, params })
  raw.write(`\ufeff${line(1, 'initialize', { protocol: 1 })}\r\n\r`)
  expect(await raw.next()).toHaveProperty('result.protocol', 1)
  raw.child.stdin.write(Buffer.from(`${line(9, 'session.open', { session: 'café' })}\n`, 'latin1'))
  expect((await raw.next()).error.message).toContain('not UTF-8')
  raw.write('x'.repeat(200_000))
  expect(await raw.next()).toMatchObject({ id: null, error: { data: { code: 'MESSAGE_TOO_LARGE' } } })

  raw.child.stdin.end(
    `${line(2, 'session.open', OPEN)}\n${line(3, 'session.runCommand', { session: 's', name: 'calls' })}`,
  )
  expect([await raw.next(), await raw.next()]).toContainEqual({ jsonrpc: '2.0', id: 3, result: { text: '0' } })
  expect(await raw.child.exited).toBe(0)
})

test('when stdin ends in the middle of a call, the call fails and the server ends', async () => {
  const raw = rawStdio()
  await raw.call('initialize', { protocol: 1 })
  await raw.call('session.open', OPEN)
  await raw.call('session.dispatch', { session: 's', event: 'tool.call', input: BASH, core: true })
  raw.child.stdin.end()
  expect((await raw.next()).error.data.code).toBe('CONNECTION_CLOSED')
  expect(await raw.child.exited).toBe(0)
})

test("a disconnect in the middle of calls frees all that the connection held, and spares its neighbour's", async () => {
  const own = await startServer()
  const held = heldCore()
  const neighbour = (await (await own.connect()).openSession({ plugins: OPEN.plugins })).dispatch('tool.call', BASH, {
    core: held.core,
  })
  await held.entered
  const heldBytes = await own.metric('held_bytes')
  const starting = writeMod(
    'starting',
    `on('session.start', async ($, e, next) => { await $.store.keys(); return next(e) })`,
  )
  const raw = await own.raw()
  await raw.call('session.open', OPEN)
  await raw.call('session.dispatch', { session: 's', event: 'tool.call', input: BASH, core: true })
  expect(
    (await raw.call('session.open', { session: 'half', plugins: [starting], handlers: ['store.keys'] })).method,
  ).toBe('handler')
  raw.socket.terminate()

  for (const [name, left] of Object.entries({
    connections: 1,
    sessions: 1,
    realms: 1,
    calls: 2,
    held_bytes: heldBytes,
  }))
    await own.reaches(name, left)
  held.release({ result: 'done' })
  expect(await neighbour).toMatchObject({ result: 'done' })
})

test('the JSON Schema describes what the server takes and gives', async () => {
  const schema = JSON.parse(execFileSync(process.execPath, [CLI, 'serve', '--schema'], { encoding: 'utf8' }))
  const fits = (name, value) => z.fromJSONSchema({ ...schema, ...schema.$defs[name] }).safeParse(value).success
  const raw = await server.raw()
  expect(fits('method:session.open:params', OPEN)).toBe(true)
  expect(fits('method:session.open:params', { ...OPEN, store: '/tmp' })).toBe(false)
  expect(fits('method:session.open:result', (await raw.call('session.open', OPEN)).result)).toBe(true)
  const { params } = await raw.call('session.dispatch', { session: 's', event: 'tool.call', input: BASH, core: true })
  expect([
    fits('callback:core:params', params),
    fits('event:tool.call:input', params.input),
    fits('event:tool.call:input', {}),
  ]).toEqual([true, true, false])

  const manual = readFileSync(`${PROJECT}docs/service-protocol.md`, 'utf8')
  const names = Object.keys(schema.$defs).flatMap(
    (key) => /^(?:method|callback|notification):(.*):params$/.exec(key)?.[1] ?? [],
  )
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([])
})

test('the client loads neither the engine nor the compiler', async () => {
  const { metafile } = await build({
    entryPoints: [`${PROJECT}dist/client.js`],
    bundle: true,
    write: false,
    metafile: true,
    packages: 'external',
    format: 'esm',
    platform: 'node',
  })
  const inputs = Object.values(metafile.inputs)
  const packages = inputs.flatMap(({ imports }) =>
    imports.filter(({ external, path }) => external && !path.startsWith('node:')).map(({ path }) => path),
  )
  expect(new Set(packages)).toEqual(new Set(['ws']))
  expect(inputs.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThan(64 * 1024)
})
