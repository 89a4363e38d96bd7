import { createHash } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import type { Metrics } from './metrics.js'

/** A request for a WebSocket that has passed the listener's checks. */
export interface Handshake {
  request: IncomingMessage
  socket: Socket
  head: Buffer
}

/** Whoever has a token: a tenant, the operator, or all clients of a server without tenants. */
export interface TokenHolder {
  readonly tenant?: string
  /** Allowed besides the server's own. */
  readonly origins?: readonly string[]
  readonly metrics: Metrics
  /** The metrics that it may see, as text. */
  scrape(): Promise<string>
  /** Takes the socket over, or throws `OVERLOADED`. The operator's token has no such right. */
  connect?(handshake: Handshake, token: TokenDigest): void
}

/** What stands behind the port. */
export interface Entrance {
  readonly isDraining: boolean
  /** For the refusals that belong to nobody. */
  readonly metrics: Metrics
  holderOf(token: TokenDigest): TokenHolder | undefined
  drain(): Promise<void>
}

/** Tokens are compared by their digests, so the time that a comparison takes says nothing about them. */
export type TokenDigest = string

export function digestOfToken(token: string): TokenDigest {
  return createHash('sha256').update(token).digest('hex')
}
