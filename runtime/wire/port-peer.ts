import type { MessagePort } from 'node:worker_threads'
import { decode } from './decode.js'
import { encode } from './encode.js'
import { fromThread } from './errors.js'
import { type CodecOptions, UNLIMITED } from './format.js'
import { OP } from './ops.js'
import { Peer, type PeerOptions } from './peer.js'

/** A peer on a port between threads. `limitsOf` says which outgoing messages hold a payload that must be bounded. */
export function portPeer(
  port: MessagePort,
  serve: PeerOptions['serve'],
  limitsOf: (op: number, requestName: string | undefined) => CodecOptions = () => UNLIMITED,
): Peer {
  const peer = new Peer({
    serve,
    revive: fromThread,
    post(op, id, value) {
      const limits = limitsOf(op, op === OP.request ? (value as [string])[0] : undefined)
      // A string is the cheapest thing that a port carries.
      port.postMessage(encode([op, id, value], limits).toString('latin1'))
    },
  })
  port.on('message', (text: string) => {
    const [op, id, value] = decode(Buffer.from(text, 'latin1'), UNLIMITED) as [number, number, unknown]
    peer.receive(op, id, value)
  })
  return peer
}
