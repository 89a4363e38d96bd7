import { spawn } from 'node:child_process'
import { EventEmitter, on, once } from 'node:events'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { connect } from 'mod-run/client'
import { afterAll, expect } from 'vitest'
import { WebSocket } from 'ws'
import { HOOKS, modFiles, write } from '../support/folders.js'

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url))
export const CLI = `${PROJECT}dist/cli.cjs`
export const TOKEN = 'a-token-for-the-tests'
export const BASH = { tool: 'Bash', command: 'ls' }
export const PATIENTLY = { timeout: 30_000, interval: 25 }

const children = []
/** A plugins root of the test file's own. */
export const ROOT = realpathSync(mkdtempSync(join(tmpdir(), 'mod-run service é ')))

afterAll(() => {
  for (const child of children) child.kill('SIGKILL')
  rmSync(ROOT, { recursive: true, force: true })
})

export function start(program, args, env = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...env } })
  children.push(child)
  return Object.assign(child, { exited: once(child, 'close').then(([status]) => status) })
}

export function writeMod(name, body, hooks?) {
  write(join(ROOT, name), { ...modFiles(name, body), [HOOKS]: { modules: ['./register.js'], hooks } })
  return name
}

/** A busy machine must not make an honest mod look like a spinning one. */
export function serve(flags, nodeFlags = []) {
  const common = [
    '--plugins-root',
    `${PROJECT}fixtures`,
    '--plugins-root',
    ROOT,
    '--workers',
    '1',
    '--limit',
    'sharedSliceMs=10000',
  ]
  return start(process.execPath, [...nodeFlags, CLI, 'serve', ...common, ...flags], { MOD_RUN_TOKEN: TOKEN })
}

export async function startServer(flags = [], nodeFlags = []) {
  const child = serve(['--port', '0', ...flags], nodeFlags)
  const logs = []
  const lines = createInterface(child.stderr).on('line', (line) => logs.push(line))
  const { url } = JSON.parse((await once(lines, 'line'))[0])
  const logged = (fields) =>
    logs
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line))
      .filter((line) => Object.entries(fields).every(([key, value]) => line[key] === value))
  const get = (path, headers: any = { authorization: `Bearer ${TOKEN}` }) =>
    fetch(url.replace('ws', 'http') + path, { headers })
  async function metric(name) {
    const line = (await (await get('/metrics')).text()).split('\n').find((each) => each.startsWith(`mod_run_${name} `))
    return Number(line?.split(' ')[1] ?? 0)
  }
  return {
    child,
    url,
    logs,
    logged,
    /** Sends SIGHUP, and resolves to the line with which the server answers. */
    async hangUp() {
      const answers = () => logged({}).filter(({ message }) => message.endsWith('reloaded'))
      const before = answers().length
      child.kill('SIGHUP')
      await expect.poll(() => answers().length, PATIENTLY).toBeGreaterThan(before)
      return answers().at(-1)
    },
    get,
    metric,
    reaches: (name, value) => expect.poll(() => metric(name), PATIENTLY).toBe(value),
    connect: (token = TOKEN): Promise<any> => connect({ url, token }),
    raw: (options?) => rawSocket(url, options),
  }
}

/** Speaks the protocol by hand. `next` reads one message. */
function byHand(write, events) {
  const messages = on(events, 'message')
  let lastId = 0
  const next = async () => JSON.parse((await messages.next()).value[0])
  const send = (message) => write(JSON.stringify({ jsonrpc: '2.0', ...message }))
  const request = (method, params) => (send({ id: ++lastId, method, params }), lastId)
  return { write, next, send, request, call: (method, params) => (request(method, params), next()) }
}

async function rawSocket(url, { initialize = true, ...options } = {}) {
  const socket = new WebSocket(url, { headers: { authorization: `Bearer ${TOKEN}` }, ...options })
  const closed = new Promise((resolve) => socket.on('close', resolve))
  await once(socket, 'open')
  const raw = { socket, closed, ...byHand((text) => socket.send(text), socket) }
  if (initialize) await raw.call('initialize', { protocol: 1 })
  return raw
}

export function rawStdio(flags = []) {
  const child = serve(['--stdio', ...flags])
  const events = new EventEmitter()
  createInterface(child.stdout).on('line', (line) => events.emit('message', line))
  return { child, ...byHand((text) => child.stdin.write(`${text}\n`), events) }
}

/** A core that waits until the test lets it go. */
export function heldCore() {
  const held: any = { runs: 0 }
  held.entered = new Promise((enter) => {
    held.core = (_e, { signal }) =>
      new Promise((release) => {
        Object.assign(held, { release, runs: held.runs + 1, aborted: once(signal, 'abort') })
        enter(undefined)
      })
  })
  return held
}

export const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable('the call succeeded'),
    (error) => error,
  )
export const codeOf = async (promise) => (await failureOf(promise)).code
