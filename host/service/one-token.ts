import { setMaxListeners } from 'node:events'
import type { Entrance, Handshake, TokenDigest, TokenHolder } from './entrance.js'
import type { Metrics } from './metrics.js'
import type { Service } from './service.js'
import { serveWebSocket } from './websocket.js'

/** A server without tenants: one token, and every session in this process. */
export class OneToken implements Entrance, TokenHolder {
  readonly metrics: Metrics
  readonly #service: Service
  #token: TokenDigest | undefined
  #revocation = new AbortController()

  constructor(service: Service, token: TokenDigest) {
    this.metrics = service.metrics
    this.#service = service
    this.setToken(token)
  }

  get isDraining(): boolean {
    return this.#service.isDraining
  }

  /** Ends the connections that came with another token. */
  setToken(token: TokenDigest): void {
    if (token === this.#token) return
    this.#token = token
    this.#revocation.abort()
    this.#revocation = new AbortController()
    setMaxListeners(0, this.#revocation.signal)
  }

  holderOf(token: TokenDigest): TokenHolder | undefined {
    return token === this.#token ? this : undefined
  }

  scrape(): Promise<string> {
    return this.metrics.registry.metrics()
  }

  connect(handshake: Handshake): void {
    handshake.socket.once('close', this.#service.admission.take({ connections: 1 }))
    serveWebSocket(this.#service, handshake, this.#revocation.signal)
  }

  drain(): Promise<void> {
    return this.#service.drain()
  }
}
