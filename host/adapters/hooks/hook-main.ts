// The entry of dist/agent-hook.cjs: hands one event to the session's daemon, and prints its answer. If that fails, it
// logs why and exits with 1, and the launcher decides what becomes of the event.
import { lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { ANSWERED, askDaemon, type DaemonRequest, socketFolder } from './wire.js'

const POLL_MS = 10

const [, entry = '', home = '', agentPid, agent = '', fallback, seconds] = process.argv
let session = ''

const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code

async function answerHook(): Promise<string> {
  const payload: { session_id?: unknown } = JSON.parse(readFileSync(0, 'utf8'))
  if (typeof payload.session_id !== 'string') throw new Error('The event names no session.')
  session = payload.session_id
  const isPlain = /^[\w-]{1,64}$/.test(session)
  const id = isPlain ? session : (await import('node:crypto')).createHash('sha256').update(session).digest('hex')
  const socket = `${agent}-${id}.sock`
  const request: DaemonRequest = { format: 1, agentPid: Number(agentPid), payload }
  mkdirSync(socketFolder(home), { recursive: true, mode: 0o700 })
  process.chdir(socketFolder(home))
  const stamp = (): number | undefined => lstatSync(socket, { throwIfNoEntry: false })?.ctimeMs
  const found = stamp()
  try {
    if (found !== undefined) return await askDaemon(socket, request)
  } catch (error) {
    if (codeOf(error) !== 'ECONNREFUSED' && codeOf(error) !== 'ENOENT') throw error
  }
  // A daemon that ends in good order takes its socket away. Another hook may already have put a new one there.
  const hasCrashed = found !== undefined && stamp() === found
  if (hasCrashed) rmSync(socket, { force: true })
  return fallback === 'skip' ? '{}' : askNewDaemon(socket, { ...request, hasCrashed })
}

/** If two hooks each start one, the daemon that comes second ends at once. */
async function askNewDaemon(socket: string, request: DaemonRequest): Promise<string> {
  const { spawn } = await import('node:child_process')
  const args = [join(dirname(entry), 'agent-daemon.js'), home, agent, socket]
  const daemon = spawn(process.execPath, args, { detached: true, stdio: 'ignore' })
  for (;;) {
    const hasEnded = daemon.exitCode !== null || daemon.signalCode !== null
    try {
      return await askDaemon(socket, request)
    } catch (error) {
      if (codeOf(error) !== 'ECONNREFUSED' && codeOf(error) !== 'ENOENT') throw error
      if (hasEnded && daemon.exitCode !== 0) throw new Error('The daemon did not start.', { cause: error })
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS))
  }
}

async function fail(error: unknown): Promise<never> {
  const { appendLog } = await import('../base/log.js')
  appendLog(home, { agent, session, kind: 'failure', subject: 'hook', text: String(error) })
  process.exit(1)
}

// An agent lets a call run once it has given up on the hook, so the hook gives up first.
setTimeout(() => fail(`The mods gave no answer within ${seconds} s.`), Number(seconds) * 1000)
process.on('uncaughtException', fail)
answerHook()
  .then((answer) => {
    if (answer !== '{}') writeFileSync(1, answer)
    process.exit(ANSWERED)
  })
  .catch(fail)
