import { once } from 'node:events'
import { createServer, type IncomingMessage, type Server, type ServerResponse, STATUS_CODES } from 'node:http'
import type { AddressInfo, Socket } from 'node:net'
import { messageOf } from '../../runtime/base/errors.js'
import { digestOfToken, type Entrance, type Handshake, type TokenDigest, type TokenHolder } from './entrance.js'
import type { Logger } from './service.js'

export interface Address {
  host: string
  port: number
  /** The values of `Origin` that are let in. */
  origins: readonly string[]
}

export interface ListenOptions extends Address {
  mostConnections: number
  /** With tenants, a socket counts here only until it is handed to a tenant's process. */
  handsOver: boolean
  log: Logger
}

export interface Listening {
  url: string
  close(): Promise<void>
}

type Reply = [status: number, body: string, type?: string]

/** Sockets beyond the clients' own, so that probes and scrapes get through to a full server. */
const SPARE_SOCKETS = 128
const HEADERS_MS = 10_000

const NO_TOKEN: Reply = [401, 'Send the token as "Authorization: Bearer <token>".']
const METRICS_ONLY: Reply = [401, "This is the operator's token, which only reads /metrics. Connect with a tenant's."]
const DRAINING: Reply = [503, 'The server is shutting down.']

/** Serves WebSocket clients, the probes and the metrics on one port. */
export async function listen(entrance: Entrance, options: ListenOptions): Promise<Listening> {
  const { host, port, log } = options

  function originRefusal({ headers: { origin } }: IncomingMessage, holder?: TokenHolder): Reply | undefined {
    const isAllowed = origin === undefined || [...options.origins, ...(holder?.origins ?? [])].includes(origin)
    return isAllowed ? undefined : [403, explainOrigin(origin)]
  }

  async function replyTo(request: IncomingMessage, holder: TokenHolder | undefined): Promise<Reply> {
    const [path] = request.url!.split('?')
    const refusal = originRefusal(request, holder)
    if (refusal) return refusal
    if (path === '/healthz') return [200, 'ok']
    if (path === '/readyz') return entrance.isDraining ? DRAINING : [200, 'ok']
    if (!holder) return NO_TOKEN
    if (path === '/metrics') return [200, await holder.scrape(), entrance.metrics.registry.contentType]
    return [404, 'There are /healthz, /readyz, /metrics and a WebSocket.']
  }

  async function answer(request: IncomingMessage): Promise<Reply> {
    const holder = entrance.holderOf(tokenOf(request))
    const reply = await replyTo(request, holder).catch((error: unknown): Reply => [500, messageOf(error)])
    const [status, body, type] = reply
    if (status === 401 || status === 403) (holder ?? entrance).metrics.rejections.inc({ status })
    return [status, `${body}\n`, type]
  }

  function refusalOf(handshake: Handshake, holder: TokenHolder | undefined, token: TokenDigest): Reply | void {
    const refusal = originRefusal(handshake.request, holder)
    if (refusal) return refusal
    if (!holder?.connect) return holder ? METRICS_ONLY : NO_TOKEN
    if (entrance.isDraining) return DRAINING
    try {
      holder.connect(handshake, token)
    } catch (error) {
      return [429, messageOf(error)]
    }
  }

  function upgrade(request: IncomingMessage, socket: Socket, head: Buffer): void {
    socket.on('error', () => socket.destroy())
    // An offer of another protocol, such as the h2c of `curl --http2`, is declined by answering as usual.
    if (request.headers.upgrade?.toLowerCase() !== 'websocket')
      return void answer(request).then((reply) => writeRaw(request, socket, reply))
    const token = tokenOf(request)
    const holder = entrance.holderOf(token)
    const refusal = refusalOf({ request, socket, head }, holder, token)
    if (!refusal) return void waiting.delete(socket)
    const [status] = refusal
    ;(holder ?? entrance).metrics.rejections.inc({ status })
    const origin = status === 403 ? printable(request.headers.origin) : undefined
    log('warn', 'refused', { tenant: holder?.tenant, status, from: socket.remoteAddress, origin })
    writeRaw(request, socket, refusal)
  }

  const server = createServer({ headersTimeout: HEADERS_MS, requestTimeout: HEADERS_MS }, (request, response) => {
    void answer(request).then((reply) => respond(response, reply))
  })
  const waiting = new Set<Socket>()
  const mostSockets = options.mostConnections + SPARE_SOCKETS
  if (options.handsOver) evictOldest(server, waiting, mostSockets)
  else server.maxConnections = mostSockets
  await once(server.on('upgrade', upgrade).listen(port, host), 'listening')
  server.on('error', (error) => log('error', 'listener', { reason: error.message }))
  entrance.metrics.watchProcess()
  const bound = server.address() as AddressInfo
  return {
    url: `ws://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}`,
    async close() {
      server.close().closeAllConnections()
      // Node never reports the end of a server that has handed sockets to processes which have ended since.
      if (!options.handsOver) await once(server, 'close')
    },
  }
}

/** A socket that has shown no token is nobody's. If new ones were refused, idle ones could keep every tenant out. */
function evictOldest(server: Server, waiting: Set<Socket>, most: number): void {
  server.on('connection', (socket) => {
    waiting.add(socket.once('close', () => waiting.delete(socket)))
    const [oldest] = waiting
    if (waiting.size > most && waiting.delete(oldest!)) oldest!.destroy()
  })
}

function tokenOf({ headers }: IncomingMessage): TokenDigest {
  return digestOfToken(/^Bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1] ?? '')
}

function explainOrigin(origin: string): string {
  return (
    `The request has the header "Origin: ${printable(origin)}", as a browser's has, and browsers are refused. ` +
    "Send no Origin (in Python's websocket-client, set suppress_origin=True), " +
    `or have the operator add --allow-origin ${printable(origin)}`
  )
}

function printable(text: string = ''): string {
  return text.slice(0, 200).replace(/[^\w.:/[\]-]/g, '?')
}

function headersOf([status, , type = 'text/plain']: Reply): Record<string, string> {
  return { 'content-type': type, ...(status === 401 && { 'www-authenticate': 'Bearer' }) }
}

function respond(response: ServerResponse, reply: Reply): void {
  response.writeHead(reply[0], headersOf(reply)).end(reply[1])
}

/** Node gives no response object for a request with an `Upgrade` header. */
function writeRaw({ method }: IncomingMessage, socket: Socket, reply: Reply): void {
  const [status, body] = reply
  // Some WebSocket clients show only the status line of a failed handshake.
  const phrase = status === 403 ? `${STATUS_CODES[status]}: ${body.trim()}` : STATUS_CODES[status]
  const headers = { ...headersOf(reply), connection: 'close', 'content-length': Buffer.byteLength(body) }
  const lines = [`HTTP/1.1 ${status} ${phrase}`, ...Object.entries(headers).map((header) => header.join(': '))]
  socket.end(`${lines.join('\r\n')}\r\n\r\n${method === 'HEAD' ? '' : body}`, () => socket.destroy())
}
