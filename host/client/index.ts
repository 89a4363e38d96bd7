import type { Readable, Writable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { WebSocket } from 'ws'
import type { ErrorCode } from '../../runtime/base/codes/table.js'
import { type Channel, socketChannel, streamChannel } from '../rpc/channel.js'
import { Client } from './client.js'
import { refusal } from '../rpc/errors.js'

export { ModError } from '../../runtime/base/errors.js'
export type { Client } from './client.js'
export type { Drawing as RemoteDrawing } from '../session/drawing.js'
export type { ModSession } from '../session/mod-session.js'
export type { RemoteSession } from './session.js'
export type { RemoteSessionOptions, RemoteToolHost } from './answers.js'

/** A server's port, or the pipes of a child that runs `mod-run serve --stdio`. */
export type Target = { url: string; token: string } | { stdin: Writable; stdout: Readable }

const HANDSHAKE_MS = 30_000
const REFUSALS: Record<number, ErrorCode> = { 401: 'UNAUTHORIZED', 429: 'OVERLOADED', 503: 'DRAINING' }

/**
 * Connects to `mod-run serve`.
 *
 * @example const client = await connect({ url: 'ws://127.0.0.1:7400', token })
 */
export async function connect(target: Target): Promise<Client> {
  const client = new Client(
    'url' in target ? await dial(target.url, target.token) : streamChannel(target.stdout, target.stdin),
  )
  try {
    await client.initialize()
    return client
  } catch (error) {
    await client.close()
    throw error
  }
}

function dial(url: string, token: string): Promise<Channel> {
  return new Promise((resolve, reject) => {
    const fail = (why: string, code: ErrorCode = 'CONNECTION_FAILED'): void =>
      reject(refusal(code, `Cannot connect to ${url}: ${why}`))
    if (!URL.canParse(url)) return fail('that is not a URL, such as ws://127.0.0.1:7400')
    const socket = new WebSocket(url, { headers: { authorization: `Bearer ${token}` }, handshakeTimeout: HANDSHAKE_MS })
    socket.on('upgrade', ({ socket: wire }) => socket.on('open', () => resolve(socketChannel(socket, wire))))
    socket.on('error', (error) => fail(error.message))
    socket.on('unexpected-response', async (_request, response) => {
      const status = response.statusCode!
      fail(`${status} ${await text(response).catch(() => '')}`.trim(), REFUSALS[status])
      socket.terminate()
    })
  })
}
