import { type Channel, connectionClosed } from '../rpc/channel.js'
import { sessionClosed, tooLarge } from '../rpc/errors.js'
import { type RpcIncoming, RpcPeer } from '../rpc/peer.js'
import type { ClientCallbacks, Notifications, Result, ServerMethods } from '../rpc/protocol.js'
import { PROTOCOL_VERSION } from '../rpc/version.js'
import type { RemoteSessionOptions } from './answers.js'
import { RemoteSession } from './session.js'

type FromServer =
  | { [Name in keyof Notifications]: { method: Name; params: Notifications[Name] } }[keyof Notifications]
  | {
      [Name in keyof ClientCallbacks]: { method: Name; params: ClientCallbacks[Name]['params'] }
    }[keyof ClientCallbacks]

/** One connection to a server. It never reconnects and never repeats a call: only the host knows what is safe to repeat. */
export class Client implements AsyncDisposable {
  /** Resolves to the reason when the connection is over. */
  readonly closed: Promise<Error>
  /** Resolves when the server begins to shut down. */
  readonly draining: Promise<void>
  readonly #channel: Channel
  readonly #peer: RpcPeer<ServerMethods>
  readonly #sessions = new Map<string, RemoteSession>()
  #onDraining!: () => void
  #server: Result<'initialize'> = { protocol: PROTOCOL_VERSION, version: '', maxMessageBytes: Infinity }
  #lastSession = 0

  /** @internal */
  constructor(channel: Channel) {
    this.#channel = channel
    this.#peer = new RpcPeer({
      send: (text) => channel.send(text),
      // The server is trusted to keep to the protocol.
      serve: (method, params, incoming) => this.#serve({ method, params } as FromServer, incoming),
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
    this.#server = await this.#peer.request('initialize', { protocol: PROTOCOL_VERSION })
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

  #serve({ method, params }: FromServer, incoming: RpcIncoming): unknown {
    if (method === 'draining') return this.#onDraining()
    const session = this.#sessions.get(params.session)
    if (!session) throw sessionClosed()
    switch (method) {
      case 'view':
        return session.show(withoutSession(params))
      case 'log':
      case 'failure':
      case 'notice':
      case 'recovery':
      case 'trace':
        return session.reporter.emit(method, withoutSession(params))
      default:
        return session.answers.answer(method, params, incoming)
    }
  }
}

function withoutSession<Given extends { session: string }>(
  params: Given,
): Given extends object ? Omit<Given, 'session'> : never
function withoutSession({ session: _session, ...rest }: { session: string }): object {
  return rest
}
