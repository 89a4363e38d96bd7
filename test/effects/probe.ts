import { createServer } from 'node:http'
import { createHost } from 'mod-run'
import { afterAll, onTestFinished } from 'vitest'
import { lastingFolders } from '../support/folders.js'

export const host = createHost()
export const folder = lastingFolders()
afterAll(() => host.close())

export function mod(name, source) {
  return folder({
    '.claude-plugin/plugin.json': JSON.stringify({ name }),
    'hooks/hooks.json': '{ "modules": ["./register.js"] }',
    'hooks/register.js': source,
  })
}

const METHODS = `fs.read fs.write fs.list fs.exists fs.stat fs.ancestors fs.remove fs.rename fs.copy
  process.run process.hookEnv process.open process.send process.read process.signal process.end process.close
  http.fetch store.get store.set store.delete store.keys clock.now clock.sleep settings.read
  session.cwd session.id session.repo session.machine session.surfaces session.messages
  tool.call model.complete agent.list mcp.call prompt.read config.list command.run audio.speak audio.play
  vcs.list telemetry.mark turn.abort`.split(/\s+/)

/** A mod that makes whichever call on `$` the test names. The names of variables must be literals. */
export const probeMod = (name) =>
  mod(
    name,
    `
  async function drain(stream, most = Infinity) {
    const chunks = []
    for await (const chunk of stream) if (chunks.push(chunk) === most) return { chunks }
    return { chunks, result: await stream.result }
  }
  async function call($, method, [a, b, c]) {
    switch (method) {
      ${METHODS.map((method) => `case '${method}': return $.${method}(a, b, c)`).join('\n')}
      case 'process.spawn': return drain($.process.spawn(a), b)
      case 'http.stream': return drain($.http.stream(a, b, c))
      case 'env.get': return a === 'PROBE_A' ? $.env.get('PROBE_A') : $.env.get('PROBE_B')
      case 'env.set': return a === 'PROBE_A' ? $.env.set('PROBE_A', b) : $.env.set('LD_PRELOAD', b)
    }
  }
  export function register(on) {
    on('tool.call', { tool: '${name}' }, ($, e) =>
      call($, e.method, e.args).then((value) => ({ result: { value } }), (error) => ({ deny: error.message })))
  }`,
  )

export const PROBE = probeMod('probe')

/** `$` of a probe, for the test to use as a mod would. */
export function dollarOf(session, name = 'probe', options = undefined) {
  const method = (noun) =>
    new Proxy(
      {},
      {
        get:
          (_, verb) =>
          async (...args) => {
            const answer = await session.dispatch('tool.call', { tool: name, method: `${noun}.${verb}`, args }, options)
            if (answer.deny !== undefined) throw new Error(answer.deny)
            return answer.result.value
          },
      },
    )
  return new Proxy({}, { get: (_, noun) => method(noun) })
}

export async function openSession(options) {
  const logs = []
  const session = await host.openSession({ ...options, on: { log: ({ text }) => logs.push(text) } })
  onTestFinished(() => session.close())
  return { session, logs }
}

export async function probe(grants = {}, { others = [], cwd = folder(), ...options } = {}) {
  const opened = await openSession({ plugins: [{ dir: PROBE, grants }, ...others], cwd, ...options })
  return { ...opened, cwd, $: dollarOf(opened.session) }
}

/** A server on the loopback interface, or on a socket, for the length of one test. */
export async function serve(respond, socketPath = undefined) {
  const requests = []
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString()
    requests.push({ method: request.method, url: request.url, headers: request.headers, body })
    respond(response, request)
  })
  await new Promise((resolve) =>
    server.listen(socketPath ? { path: socketPath } : { host: '127.0.0.1', port: 0 }, resolve),
  )
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  const endpoint = `127.0.0.1:${server.address().port}`
  return { requests, endpoint, url: `http://${endpoint}` }
}
