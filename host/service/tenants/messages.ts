import type { IncomingHttpHeaders } from 'node:http'
import { type Implementation, RpcPeer, type Signatures } from '../../rpc/peer.js'
import type { SharedAmounts } from '../admission.js'
import type { ServiceSettings } from '../service.js'

/** What the main process asks of a tenant's process. No token ever goes there. */
export interface ToTenant {
  configure: { params: ServiceSettings; result: null }
  revoke: { params: { connection: number }; result: null }
  /** prom-client's JSON. */
  metrics: { params: null; result: object[] }
  drain: { params: null; result: null }
}

/** What a tenant's process asks of the main process. */
export interface ToMain {
  take: { params: { ticket: number; amounts: SharedAmounts }; result: null }
  release: { params: { ticket: number }; result: null }
  /** Answered after Node has closed the main process's copy of the socket, as the messages keep their order. */
  received: { params: null; result: null }
  closed: { params: { connection: number }; result: null }
}

/** The one message that is no JSON-RPC, because a socket travels with it. */
export interface Handover {
  connection: number
  method: string | undefined
  headers: IncomingHttpHeaders
  /** In base64. */
  head: string
}

export function ipcPeer<Asked extends Signatures<Asked>, Served extends Signatures<Served>>(
  send: (text: string) => void,
  table: Implementation<Served, []>,
): RpcPeer<Asked> {
  // Both ends are this program.
  return new RpcPeer({ send, serve: (method, params) => table[method as keyof Served](params) })
}

/** For a message whose failure only says that the other process has ended, which is handled elsewhere. */
export function ignore(): void {}
