import type { SessionEvents } from '../base/reports.js'
import { type Channel, connectionClosed } from '../rpc/channel.js'
import { refusal, tooLarge } from '../rpc/errors.js'
import { type RpcIncoming, RpcPeer } from '../rpc/peer.js'
import type { ClientCallback, Result } from '../rpc/protocol.js'
import { PROTOCOL_VERSION } from '../rpc/version.js'
import type { RemoteSessionOptions } from './answers.js'
import { RemoteSession } from './session.js'

/** One connection to a server. It never reconnects and never repeats a call: only the host knows what is safe to repeat. */
export class Client implements AsyncDisposable {
  /** Resolves to the reason when the connection is over. */
  readonly closed: Promise<Error>
  /** Resolves when the server begins to shut down. */
  readonly draining: Promise<void>
  readonly #channel: Channel
  readonly #peer: RpcPeer
  readonly #sessions = new Map<string, RemoteSession>()
  #onDraining!: () => void
  #server: Result<'initialize'> = { protocol: PROTOCOL_VERSION, version: '', maxMessageBytes: Infinity }
  #lastSession = 0

  /** @internal */
  constructor(channel: Channel) {
    this.#channel = channel
    this.#peer = new RpcPeer({
      send: (text) => channel.send(text),
      serve: (method, params, incoming) => this.#serve(method, params as { session: string }, incoming),
      // The server could not tell which call such a message belongs to.
      vet: (text) => {
        if (Buffer.byteLength(text) > this.#server.maxMessageBytes) throw tooLarge(this.#server.maxMessageBytes)
      },
    })
    this.draining = new Promise((resolve) => (this.#onDraining = resolve))
    this.closed = new Promise((resolve) => {
      const onClose = (reason: Error): void => {
        this.#peer.stopAsking(reason)
        this.#peer.abortAll(reason)
        resolve(reason)
      }
      const onMessage = (text: string): void => void this.#peer.receive(text)
      channel.listen({ onMessage, onClose, onFault: onClose, onInputEnd: () => onClose(connectionClosed()) })
    })
  }

  /** The server's version of mod-run. */
  get version(): string {
    return this.#server.version
  }

  /** @internal */
  async initialize(): Promise<void> {
    this.#server = (await this.#peer.request('initialize', { protocol: PROTOCOL_VERSION })) as Result<'initialize'>
  }

  async openSession(options: RemoteSessionOptions = {}): Promise<RemoteSession> {
    const name = String(++this.#lastSession)
    const session = new RemoteSession(this.#peer, name, options, () => this.#sessions.delete(name))
    this.#sessions.set(name, session)
    try {
      await session.open(options.signal)
      return session
    } catch (error) {
      // The server may have opened it before it heard of the abort.
      if (options.signal?.aborted) session.close().catch(() => {})
      else this.#sessions.delete(name)
      throw error
    }
  }

  /** Closes the sessions first, so that handlers still answer during `session.end`. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.#sessions.values()].map((session) => session.close()))
    this.#channel.end()
    await this.closed
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  #serve(method: string, params: { session: string }, incoming: RpcIncoming): unknown {
    if (method === 'draining') return this.#onDraining()
    const { session: name, ...report } = params
    const session = this.#sessions.get(name)
    if (!session) throw refusal('SESSION_CLOSED', 'The session is closed.')
    if (incoming.id !== undefined) return session.answers.answer(method as ClientCallback, params, incoming)
    if (method === 'view') return session.show(report as never)
    return session.reporter.emit(method as keyof SessionEvents, report as never)
  }
}
