import { ModError } from '../../runtime/base/errors.js'
import { didYouMean } from '../base/suggest.js'
import type { Admission, Capacity, Release } from './admission.js'
import { type Channel, connectionClosed } from '../rpc/channel.js'
import { refusal } from '../rpc/errors.js'
import { type AuditDetails, type AuditEvent, isDenial, namesIn, refusingCode } from './audit.js'
import type { PeerOfServer } from './callbacks.js'
import { ACTIONS } from './methods.js'
import { firstIssue } from '../rpc/first-issue.js'
import { type RpcIncoming, RpcPeer } from '../rpc/peer.js'
import { METHODS, type Notifications, type Params, type Result, type ServerMethods } from '../rpc/protocol.js'
import type { Logger, Service } from './service.js'
import { Sessions } from './sessions.js'
import { PROTOCOL_VERSION } from '../rpc/version.js'

type Holding = Partial<Pick<Capacity, 'calls' | 'sessions' | 'realms' | 'drawings'>> & { bytes: number }

/** One client: its requests, its share of the server, and its end. */
export class ClientConnection {
  readonly service: Service
  readonly log: Logger
  readonly peer: PeerOfServer
  readonly sessions: Sessions = new Sessions(this)
  /** Resolves to the reason, once its sessions are closed. */
  readonly closed: Promise<string>
  readonly #id: number
  readonly #channel: Channel
  readonly #share: Admission
  #onClosed!: (reason: Promise<string>) => void
  /** `draining` takes no new session, and `closing` no request at all. */
  #state: 'open' | 'draining' | 'closing' = 'open'
  #isInitialized = false
  #openCalls = 0
  #deadline: NodeJS.Timeout | undefined

  constructor(service: Service, channel: Channel, id: number) {
    this.service = service
    this.#id = id
    this.log = (level, message, details): void => service.options.log(level, message, { connection: id, ...details })
    this.#channel = channel
    this.#share = service.newAdmission()
    this.closed = new Promise((resolve) => (this.#onClosed = resolve))
    this.peer = new RpcPeer({
      send: (text) => this.#send(text),
      serve: (method, params, incoming) => this.#serve(method, params, incoming),
      admit: (text) => this.hold({ calls: 1, bytes: text.length }),
    })
    channel.listen({
      onMessage: (text) => void this.peer.receive(text),
      onFault: (error) => this.peer.complain(error),
      onInputEnd: () => {
        this.peer.stopAsking(connectionClosed())
        this.#finishCalls()
      },
      onClose: (reason) => this.#cutOff(reason),
    })
  }

  initialize({ protocol }: Params<'initialize'>): Result<'initialize'> {
    if (protocol !== PROTOCOL_VERSION)
      throw refusal('PROTOCOL_UNSUPPORTED', `This server speaks protocol ${PROTOCOL_VERSION}, not ${protocol}.`)
    const { version, capacity } = this.service.options
    this.#isInitialized = true
    return { protocol, version, maxMessageBytes: capacity['message-bytes'] }
  }

  /** Counts against this connection's share, and against the whole server. */
  hold({ calls = 0, bytes, sessions = 0, realms = 0, drawings = 0 }: Holding): Release {
    const releaseOwn = this.#share.take({ 'connection-calls': calls, 'connection-bytes': bytes })
    try {
      const releaseShared = this.service.admission.take({ sessions, realms, drawings, calls, 'held-bytes': bytes })
      return () => {
        releaseOwn()
        releaseShared()
      }
    } catch (error) {
      releaseOwn()
      throw error
    }
  }

  /** A mod that logs faster than its client reads loses lines before the client loses its connection. */
  tell<Name extends keyof Notifications>(name: Name, params: Notifications[Name]): void {
    const { options, metrics } = this.service
    const isBehind = this.#channel.unsent > options.capacity['connection-bytes'] / 2
    if (isBehind && (name === 'log' || name === 'trace')) metrics.dropped.inc()
    else this.peer.notify(name, params)
  }

  audit(event: AuditEvent, details: AuditDetails): void {
    this.service.audit?.record(event, { connection: this.#id, ...details })
  }

  /** Unlike a drain, this waits for no open call. */
  revoke(): void {
    this.#close(connectionClosed('The token that it came with no longer holds.'))
  }

  drain(): Promise<string> {
    this.tell('draining', { withinMs: this.service.options.drainMs })
    this.#finishCalls()
    return this.closed
  }

  #serve(name: string, given: unknown, incoming: RpcIncoming): Promise<unknown> {
    if (isMethod(name)) return this.#run(name, given, incoming)
    throw refusal('METHOD_UNKNOWN', `There is no such method.${didYouMean(name.slice(0, 64), Object.keys(METHODS))}`)
  }

  async #run<Name extends keyof ServerMethods>(method: Name, given: unknown, incoming: RpcIncoming): Promise<unknown> {
    const stopTimer = this.service.metrics.requests.startTimer({ method })
    let release: Release | undefined
    this.#openCalls += 1
    try {
      this.#demandTurn(method)
      // A client must be able to make room.
      if (method !== 'session.close') release = this.hold({ calls: 1, bytes: incoming.size })
      const problem = firstIssue(METHODS[method].params, given)
      if (problem) throw refusal('PARAMS_INVALID', `The params of ${method} do not fit: ${problem}`)
      // Not zod's copy, which leaves out a key named `__proto__`.
      const result = await ACTIONS[method](given as Params<Name>, incoming, this)
      stopTimer({ outcome: 'ok' })
      if (this.service.audit && isDenial(result))
        this.audit('call refused', { method, code: 'DENIED', ...namesIn(given) })
      return result
    } catch (error) {
      stopTimer({ outcome: error instanceof ModError && error.code === 'OVERLOADED' ? 'overloaded' : 'error' })
      const code = refusingCode(error)
      if (code) this.audit('call refused', { method, code, ...namesIn(given) })
      throw error
    } finally {
      release?.()
      this.#openCalls -= 1
      this.#closeIfIdle()
    }
  }

  /** Calls are taken during a drain, because one that is open may need them, as a tool needs its subagent's. */
  #demandTurn(method: keyof ServerMethods): void {
    if (this.#state === 'closing' || (this.#state === 'draining' && method === 'session.open')) {
      throw refusal('DRAINING', 'The server is shutting down, and has not started this call. Connect again.')
    }
    if (!this.#isInitialized && method !== 'initialize') throw refusal('NOT_INITIALIZED', 'Call initialize first.')
  }

  #send(text: string): void {
    const most = this.service.options.capacity['connection-bytes']
    if (this.#channel.unsent <= most) return this.#channel.send(text)
    if (this.#state !== 'closing') this.service.metrics.overloads.inc({ limit: 'connection-bytes' })
    this.#channel.destroy()
    this.#cutOff(connectionClosed(`The client left more than --max-connection-bytes (${most}) unread.`))
  }

  #finishCalls(): void {
    if (this.#state !== 'open') return
    const { drainMs } = this.service.options
    this.#state = 'draining'
    this.#deadline = setTimeout(
      () => this.#close(connectionClosed(`Calls were still open after --drain-ms (${drainMs}).`)),
      drainMs,
    )
    this.#closeIfIdle()
  }

  #closeIfIdle(): void {
    if (this.#state === 'draining' && this.#openCalls === 0) this.#close(connectionClosed())
  }

  #cutOff(reason: Error): void {
    this.peer.stopAsking(reason)
    this.#close(reason)
  }

  /** A client that is still there answers the handlers of `session.end`. */
  #close(reason: Error): void {
    if (this.#state === 'closing') return
    this.#state = 'closing'
    clearTimeout(this.#deadline)
    this.peer.abortAll(reason)
    this.#onClosed(
      this.sessions.closeAll().then(async () => {
        this.peer.stopAsking(reason)
        // The answers of the last calls are still on their way to the channel.
        await new Promise(setImmediate)
        this.#channel.end()
        return reason.message
      }),
    )
  }
}

function isMethod(name: string): name is keyof ServerMethods {
  return Object.hasOwn(METHODS, name)
}
