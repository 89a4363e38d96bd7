import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { createHost } from 'mod-run'
import { afterAll, onTestFinished } from 'vitest'
import * as temporary from '../support/folders.js'

const host = createHost({ pool: 'shared' })
afterAll(() => host.close())

export const fixture = (path) => fileURLToPath(new URL(`../../fixtures/classic/${path}`, import.meta.url))

/** Its path is plain, since tests paste it into shell commands. */
export const folder = (files = {}, prefix = 'classic-') => temporary.folder(files, prefix)

export const mod = (body, name = 'mod') => temporary.mod(name, body)

export async function open(options = {}) {
  const notices = []
  const failures = []
  const logs = []
  const cwd = options.cwd ?? folder()
  const session = await host.openSession({
    plugins: [],
    cwd,
    ...options,
    limits: { hookKillGraceMs: 100, sharedSliceMs: 10_000, ...options.limits },
    on: { notice: (n) => notices.push(n), failure: (f) => failures.push(f), log: (l) => logs.push(l.text) },
  })
  onTestFinished(() => session.close())
  return { session, cwd, notices, failures, logs, codes: () => notices.map(({ code }) => code) }
}

/** Fires one event at the given hooks, in a session of its own. */
export async function fire(event, input, hooks, options = {}) {
  const opened = await open({ dialect: 'qwen', hooks: { [event]: [{ hooks }] }, ...options })
  return { ...opened, outcome: await opened.session.fireHook(event, input) }
}

export const sh = (command, more = {}) => ({ type: 'command', command, ...more })
export const says = (output) => () => output
export const decides = (permissionDecision, permissionDecisionReason?, more = {}) =>
  says({ hookSpecificOutput: { permissionDecision, permissionDecisionReason, ...more } })
export const LS = { tool_name: 'run_shell_command', tool_input: { command: 'ls' } }

/** A loopback server that records what it is sent. An object from `answer` goes back as JSON. */
export async function serve(answer) {
  const requests = []
  const server = createServer(async (request, response) => {
    const received = { url: request.url, headers: request.headers, body: JSON.parse(await text(request)) }
    requests.push(received)
    const output = answer(response, received)
    if (output?.constructor === Object)
      response.setHeader('content-type', 'application/json').end(JSON.stringify(output))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  const { port } = server.address()
  return { requests, port, url: `http://127.0.0.1:${port}` }
}

export { isRunning } from '../support/processes.js'

export function latch() {
  let release
  const promise = new Promise((resolve) => (release = resolve))
  return Object.assign(promise, { release })
}

export const PATIENT = { timeout: 20_000 }
