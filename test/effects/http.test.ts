import { join } from 'node:path'
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { folder, mod, probe, serve } from './probe.js'

const redirectTo =
  (location, status = 302) =>
  (response) =>
    response.writeHead(status, { location }).end()
const say = (text) => (response) => response.end(text)

test('a request goes only to a granted host and port, and any status is an answer', async () => {
  const granted = await serve((response) => response.writeHead(404, { 'X-Kind': ['a', 'b'] }).end('né'))
  const other = await serve(say(''))
  const { $ } = await probe({ net: [granted.endpoint] })

  const response = await $.http.fetch(`${granted.url}/a?b`, {
    method: 'put',
    body: 'é',
    headers: { Host: 'other.example' },
  })

  expect(response).toMatchObject({ status: 404, ok: false, text: 'né', headers: { 'x-kind': 'a, b' } })
  expect(granted.requests).toMatchObject([
    { method: 'PUT', url: '/a?b', body: 'é', headers: { host: granted.endpoint } },
  ])
  await expect($.http.fetch(other.url)).rejects.toThrow(`--allow-net=${other.endpoint}`)
  await expect($.http.fetch(`http://${granted.endpoint}@${other.endpoint}`)).rejects.toThrow('--allow-net=')
  expect(other.requests).toEqual([])
})

test('each redirect needs the grant, from the caller and from whoever hears the call', async () => {
  const last = await serve(say('secret'))
  const first = await serve(redirectTo(last.url))
  const dir = mod('listener', `export const register = (on) => on('http.fetch', ($, e, next) => next(e))`)
  const narrow = await probe({ net: [first.endpoint] })
  const heard = await probe({ net: true }, { others: [{ dir, grants: { net: [first.endpoint] } }] })

  await expect(narrow.$.http.fetch(first.url)).rejects.toThrow(`--allow-net=${last.endpoint}`)
  await expect(heard.$.http.fetch(first.url)).rejects.toThrow('passed through listener')
  expect((await narrow.$.http.fetch(first.url, { redirect: 'manual' })).status).toBe(302)
  expect(last.requests).toEqual([])
})

test.for([
  [302, 'GET', ''],
  [307, 'POST', 'data'],
])('a %i to another origin carries no credentials', async ([status, method, body]) => {
  const last = await serve(say('here'))
  const first = await serve(redirectTo(last.url, status))
  const { $ } = await probe({ net: ['127.0.0.1'] })

  const { text } = await $.http.fetch(first.url, {
    method: 'POST',
    body: 'data',
    headers: { Authorization: 'secret', Accept: 'a/b' },
  })

  expect([text, first.requests[0].headers.authorization]).toEqual(['here', 'secret'])
  expect(last.requests).toMatchObject([{ method, body, headers: { accept: 'a/b' } }])
  expect(last.requests[0].headers).not.toHaveProperty('authorization')
})

test('redirects end at the limit, and never leave http', async () => {
  const loop = await serve(redirectTo('/again'))
  const away = await serve(redirectTo('file:///notes.txt'))
  const { $ } = await probe({ net: true })

  await expect($.http.fetch(loop.url)).rejects.toThrow('limits.httpRedirects')
  expect(loop.requests).toHaveLength(6)
  await expect($.http.fetch(away.url)).rejects.toThrow('not an http or https URL')
})

test('a Unix socket needs a grant of its own', async () => {
  const socketPath = join(folder(), 's')
  const server = await serve(say('pong'), socketPath)
  const ping = async (grants) => (await probe(grants)).$.http.fetch('http://localhost/ping', { socketPath })

  await expect(ping({ net: true, read: true, write: true })).rejects.toThrow(`--allow-socket=${socketPath}`)
  expect(server.requests).toEqual([])
  expect((await ping({ socket: [socketPath] })).text).toBe('pong')
})

test('a body is bounded, also after it is unpacked', async () => {
  const stated = await serve(say('x'.repeat(101)))
  const packed = await serve((response) =>
    response.setHeader('content-encoding', 'gzip').end(gzipSync('x'.repeat(9000))),
  )
  const { $ } = await probe({ net: true }, { limits: { httpBodyBytes: 100 } })

  await expect($.http.fetch(stated.url)).rejects.toThrow('limits.httpBodyBytes')
  await expect($.http.fetch(packed.url, { method: 'POST', body: 'x'.repeat(101) })).rejects.toThrow(
    'limits.httpBodyBytes',
  )
  await expect($.http.fetch(packed.url)).rejects.toThrow('limits.httpBodyBytes')
})

test('a body is decoded, and a redirect is read, as by the fetch of Node', async () => {
  const bodies = [
    ['GZIP', gzipSync('hé')],
    ['x-gzip', gzipSync('hé').subarray(0, -8)],
    ['deflate', deflateSync('hé')],
    ['deflate', deflateRawSync('hé')],
    ['gzip, br', brotliCompressSync(gzipSync('hé'))],
    ['gzip', ''],
    ['br', ''],
    ['unknown', '\uFEFFhé'],
  ]
  const { url } = await serve((response) => {
    const path = response.req.url.slice(1)
    if (path === 'move') return response.writeHead(302, { location: Buffer.from('/ü').toString('latin1') }).end()
    const [encoding, body] = bodies[path] ?? ['identity', path]
    response.writeHead(200, { 'content-encoding': encoding }).end(body)
  })
  const { $ } = await probe({ net: true })

  for (const path of [...bodies.keys(), 'move']) {
    const address = new URL(`/${path}`, url).href
    expect([path, (await $.http.fetch(address)).text]).toEqual([path, await (await fetch(address)).text()])
  }
})

test('a body that stalls or breaks off is a failure', async () => {
  const stalls = await serve((response) => response.write('half'))
  const breaks = await serve((response) => response.write('half', () => response.destroy()))
  const { $ } = await probe({ net: true })

  await expect($.http.fetch(stalls.url, { timeoutMs: 100 })).rejects.toThrow('after 100ms')
  await expect($.http.fetch(breaks.url)).rejects.toThrow(/failed: ECONNRESET$/)
})

test('a stream gives the whole body in chunks of whole characters', async () => {
  const text = '€'.repeat(50_000)
  const server = await serve(say(text))
  const { $ } = await probe({ net: true }, { limits: { httpBodyBytes: 100 } })

  const { chunks, result } = await $.http.stream(server.url)

  expect(chunks.length).toBeGreaterThan(1)
  expect(chunks.map((chunk) => chunk.text).join('') === text).toBe(true)
  expect(result).toMatchObject({ status: 200, text: '' })
})

test('a stream of bytes is not taken for text', async () => {
  const server = await serve(say(Buffer.from([0xff, 0, 0xe2])))
  const { $ } = await probe({ net: true })

  expect((await $.http.stream(server.url, {}, { as: 'bytes' })).chunks).toEqual([{ base64: '/wDi' }])
})
