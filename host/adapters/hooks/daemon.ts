import { once } from 'node:events'
import { chmodSync, linkSync, lstatSync, rmSync } from 'node:fs'
import { createServer, type Socket } from 'node:net'
import { createInterface } from 'node:readline'
import { messageOf } from '../../../runtime/base/errors.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { settlesWithin } from '../../base/waiting.js'
import { appendLog } from '../base/log.js'
import { answerText } from './answer-text.js'
import { payloadSchema } from './carrier.js'
import { type HookedAgent, HookedSession } from './hooked-session.js'
import { Liveness } from './liveness.js'
import { type DaemonRequest, HEARTBEAT_MS } from './wire.js'

const CHECK_MS = 1000
const CLOSE_MS = 30_000

/**
 * The process that keeps one session's mods between its hooks. With a process for each session, sessions share no
 * state and no environment, and each keeps the mod-run and the mods that it started with.
 */
export class Daemon {
  readonly #agent: HookedAgent
  readonly #home: string
  readonly #socket: string
  readonly #liveness = new Liveness()
  #inode: number | undefined
  #session: Promise<HookedSession> | undefined
  #sessionId = ''
  #closing: Promise<unknown> | undefined

  /** `socket` is a name in the working directory. */
  constructor(agent: HookedAgent, home: string, socket: string) {
    this.#agent = agent
    this.#home = home
    this.#socket = socket
  }

  async run(): Promise<void> {
    process.on('uncaughtException', (error) => {
      this.#logFailure(error)
      process.exit(1)
    })
    // The socket gets its name only once it listens and is private. Of two daemons, only one can link it.
    const draft = `${process.pid}.draft`
    rmSync(draft, { force: true })
    await once(createServer((connection) => void this.#serve(connection)).listen(draft), 'listening')
    chmodSync('.', 0o700)
    chmodSync(draft, 0o600)
    this.#inode = lstatSync(draft).ino
    try {
      linkSync(draft, this.#socket)
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
    } finally {
      rmSync(draft)
    }
    const end = (): void => void this.#close().then(() => process.exit(0))
    if (!this.#hasSocket) end()
    setInterval(() => (!this.#hasSocket || this.#liveness.isOver) && end(), CHECK_MS)
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, end)
  }

  get #hasSocket(): boolean {
    return lstatSync(this.#socket, { throwIfNoEntry: false })?.ino === this.#inode
  }

  /** A connection that ends without an answer tells the hook that the mods could not be asked. */
  async #serve(connection: Socket): Promise<void> {
    const hookGone = new AbortController()
    const abort = (): void => hookGone.abort()
    const heartbeat = setInterval(() => connection.write(' '), HEARTBEAT_MS)
    const lines = createInterface({ input: connection }).on('error', abort)
    connection.on('error', () => {}).on('close', abort)
    try {
      const [line] = await once(lines, 'line', { signal: hookGone.signal })
      const request: DaemonRequest = JSON.parse(line)
      const maxChars = 'toolCall' in request ? undefined : this.#agent.maxAnswerChars
      const answer = answerText(await this.#answer(request, hookGone.signal), maxChars)
      // The signal stays with a call that is about to run.
      connection.off('close', abort).end(`${answer}\n`)
      lines.off('error', abort).on('error', () => {})
    } catch (error) {
      if (!hookGone.signal.aborted) this.#logFailure(error)
      connection.destroy()
    } finally {
      clearInterval(heartbeat)
    }
  }

  async #answer(request: DaemonRequest, signal: AbortSignal): Promise<Fields | null> {
    const { agentPid } = request
    if ('toolCall' in request) {
      if (!this.#liveness.mayBelongTo(agentPid)) return null
      return (await (await this.#session)?.steps.serve(request.toolCall.name, request.toolCall.input, signal)) ?? null
    }
    const event = payloadSchema.parse(request.payload)
    this.#liveness.hear(agentPid)
    this.#sessionId = event.session_id
    if (event.hook_event_name === 'SessionEnd') return this.#close().then(() => ({}))
    const session = await (this.#session ??= HookedSession.open(this.#agent, this.#home, event))
    if (request.hasCrashed) {
      const attached = session.steps.session
      const text = "The session's daemon had died. The mods have started afresh, without their state."
      attached.show({ kind: 'notice', text })
      // What a guard had learnt is lost, so the person must get to see this before anything runs.
      if (attached.hasGuard && event.hook_event_name !== 'SessionStart') throw new Error('This event was not judged.')
    }
    return session.answer(event, { signal, agentPid })
  }

  /** The socket goes first, so that a later event of the same session gets a new daemon. */
  #close(): Promise<unknown> {
    if (this.#hasSocket) rmSync(this.#socket)
    return (this.#closing ??= settlesWithin(
      Promise.resolve(this.#session).then((session) => session?.steps.session.close()),
      CLOSE_MS,
    ))
  }

  #logFailure(error: unknown): void {
    const entry = { agent: this.#agent.table.name, session: this.#sessionId, kind: 'failure', subject: 'daemon' }
    appendLog(this.#home, { ...entry, text: messageOf(error) })
  }
}
