import type { MessagePort } from 'node:worker_threads'
import { decode } from './decode.js'
import { encode } from './encode.js'
import { fromThread } from './errors.js'
import { type CodecOptions, UNLIMITED } from './format.js'
import { OP } from '../base/ops.js'
import { Peer, type PeerOptions } from './peer.js'
import { Vigil } from './vigil.js'

export interface PortOptions {
  serve: PeerOptions['serve']
  isShared: boolean
  /** Says which outgoing messages hold a payload that must be bounded. */
  limitsOf?(op: number, requestName: string | undefined): CodecOptions
}

/** A peer on a port between threads. */
export function portPeer(port: MessagePort, { serve, isShared, limitsOf }: PortOptions): Peer {
  // Where sessions share a worker, the time is better left to the others.
  const vigil = isShared ? undefined : new Vigil()
  const peer = new Peer({
    serve,
    revive: fromThread,
    post(op, id, value) {
      const limits = limitsOf?.(op, op === OP.request ? (value as [string])[0] : undefined) ?? UNLIMITED
      // A string is the cheapest thing that a port carries.
      port.postMessage(encode([op, id, value], limits).toString('latin1'))
      vigil?.onSent()
    },
  })
  port.on('message', (text: string) => {
    vigil?.onHeard()
    const [op, id, value] = decode(Buffer.from(text, 'latin1'), UNLIMITED) as [number, number, unknown]
    peer.receive(op, id, value)
  })
  return peer
}
