import type { MessagePort } from 'node:worker_threads'
import { decode } from './decode.js'
import { encode } from './encode.js'
import { fromThread } from './errors.js'
import { type CodecOptions, UNLIMITED } from './format.js'
import { OP } from '../base/ops.js'
import { type Incoming, Peer } from './peer.js'
import type { Protocol, Services } from './protocol.js'

export interface PortOptions<Local extends Protocol<Local>> {
  services: Services<Local, Incoming>
  /** Says which outgoing messages hold a payload that must be bounded. */
  limitsOf?(op: number, requestName: string | undefined): CodecOptions
}

/** A peer on a port between threads. Both ends are our own code, so their messages are taken as typed. */
export function portPeer<Remote extends Protocol<Remote>, Local extends Protocol<Local>>(
  port: MessagePort,
  { services, limitsOf }: PortOptions<Local>,
): Peer<Remote> {
  const peer = new Peer<Remote>({
    serve: (name, payload, request) => services[name as keyof Local](payload, request),
    revive: fromThread,
    post(op, id, value) {
      const limits = limitsOf?.(op, op === OP.request ? (value as [string])[0] : undefined) ?? UNLIMITED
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
