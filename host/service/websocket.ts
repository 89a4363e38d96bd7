import { type WebSocket, WebSocketServer } from 'ws'
import { socketChannel } from '../rpc/channel.js'
import type { Handshake } from './entrance.js'
import type { Service } from './service.js'

/** How long a client has to answer the closing of its socket. */
const CLOSE_MS = 2000

/** Completes the handshake, and serves the client until it leaves or `revoked` aborts. */
export function serveWebSocket(service: Service, { request, socket, head }: Handshake, revoked: AbortSignal): void {
  const { capacity, pingMs } = service.options
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: capacity['message-bytes'] })
  server.handleUpgrade(request, socket, head, (client) => {
    keepAlive(client, pingMs)
    // The library answers pings by itself, past the connection's own count of what is unread.
    client.on('ping', () => client.bufferedAmount > capacity['connection-bytes'] && client.terminate())
    void service
      .accept(socketChannel(client, socket), socket.remoteAddress, revoked)
      .then(() => setTimeout(() => client.terminate(), CLOSE_MS).unref())
  })
}

/** A machine that has lost power sends no FIN, and its sessions would stay for good. */
function keepAlive(client: WebSocket, pingMs: number): void {
  let hasAnswered = true
  const timer = setInterval(() => {
    if (!hasAnswered) return client.terminate()
    hasAnswered = false
    client.ping()
  }, pingMs)
  client.on('pong', () => (hasAnswered = true))
  client.once('close', () => clearInterval(timer))
}
