import { createHash, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Duplex } from 'node:stream'
import { type WebSocket, WebSocketServer } from 'ws'
import { messageOf } from '../../runtime/base/errors.js'
import type { Release } from './admission.js'
import { socketChannel } from '../rpc/channel.js'
import type { Service } from './service.js'

export interface Address {
  host: string
  port: number
  token: string
  /** A client that has not answered one ping by the next is gone. */
  pingMs: number
}

export interface Listening {
  url: string
  close(): Promise<void>
}

type Reply = [status: number, body: string, type?: string]

/** Sockets beyond the clients' own, so that probes and scrapes get through to a full server. */
const SPARE_SOCKETS = 128
const HEADERS_MS = 10_000
/** How long a client has to answer the closing of its socket. */
const CLOSE_MS = 2000

const FROM_BROWSER: Reply = [403, 'Requests from browsers are refused.']
const NO_TOKEN: Reply = [401, 'Send the token as "Authorization: Bearer <token>".']
const DRAINING: Reply = [503, 'The server is shutting down.']

/** Serves WebSocket clients, the probes and the metrics on one port. */
export async function listen(service: Service, { host, port, token, pingMs }: Address): Promise<Listening> {
  const { metrics, admission, options } = service
  const sockets = new WebSocketServer({ noServer: true, maxPayload: options.capacity['message-bytes'] })
  const hasToken = ({ headers }: IncomingMessage): boolean =>
    timingSafeEqual(digest(/^Bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1] ?? ''), digest(token))

  async function replyTo(request: IncomingMessage): Promise<Reply> {
    const [path] = request.url!.split('?')
    if (request.headers.origin !== undefined) return FROM_BROWSER
    if (path === '/healthz') return [200, 'ok']
    if (path === '/readyz') return service.isDraining ? DRAINING : [200, 'ok']
    if (!hasToken(request)) return NO_TOKEN
    if (path === '/metrics') return [200, await metrics.registry.metrics(), metrics.registry.contentType]
    return [404, 'There are /healthz, /readyz, /metrics and a WebSocket.']
  }

  function respond(response: ServerResponse, [status, body, type = 'text/plain']: Reply): void {
    if (status === 401 || status === 403) metrics.rejections.inc({ status })
    response
      .writeHead(status, { 'content-type': type, ...(status === 401 && { 'www-authenticate': 'Bearer' }) })
      .end(`${body}\n`)
  }

  function admit(request: IncomingMessage): Reply | Release {
    if (request.headers.origin !== undefined) return FROM_BROWSER
    if (!hasToken(request)) return NO_TOKEN
    if (service.isDraining) return DRAINING
    try {
      return admission.take({ connections: 1 })
    } catch (error) {
      return [429, messageOf(error)]
    }
  }

  function upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const admitted = admit(request)
    socket.on('error', () => socket.destroy())
    if (typeof admitted === 'function') {
      socket.once('close', admitted)
      return sockets.handleUpgrade(request, socket, head, (client) => {
        keepAlive(client, pingMs)
        // The library answers pings by itself, past the connection's own count of what is unread.
        client.on('ping', () => client.bufferedAmount > options.capacity['connection-bytes'] && client.terminate())
        void service
          .accept(socketChannel(client), request.socket.remoteAddress)
          .then(() => setTimeout(() => client.terminate(), CLOSE_MS).unref())
      })
    }
    const [status, body] = admitted
    metrics.rejections.inc({ status })
    options.log('warn', 'refused', { status, from: request.socket.remoteAddress })
    socket.end(
      `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
      () => socket.destroy(),
    )
  }

  const server = createServer({ headersTimeout: HEADERS_MS, requestTimeout: HEADERS_MS }, (request, response) => {
    replyTo(request).then(
      (reply) => respond(response, reply),
      (error: unknown) => respond(response, [500, messageOf(error)]),
    )
  })
  server.maxConnections = options.capacity.connections + SPARE_SOCKETS
  await once(server.on('upgrade', upgrade).listen(port, host), 'listening')
  server.on('error', (error) => options.log('error', 'listener', { reason: error.message }))
  metrics.watchProcess()
  const bound = server.address() as AddressInfo
  return {
    url: `ws://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`,
    async close() {
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
}

/** Digests have one length, which `timingSafeEqual` demands. */
function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest()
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
