import { once } from 'node:events'
import { threadId } from 'node:worker_threads'
import type { SandboxSetting } from './engine/sandbox.js'
import { SessionServer } from './engine/session-server.js'
import { Heartbeat } from './wire/heartbeat.js'
import type { Incoming, Peer } from './wire/peer.js'
import { portPeer } from './wire/port-peer.js'
import type { WorkerTask } from './wire/session-messages.js'

interface Server {
  serve(name: string, payload: never, request: Incoming): unknown
  close(): void
}

type ServerClass = new (setting: SandboxSetting, peer: Peer) => Server

/** A piscina task. It holds its port for as long as the session lives, which keeps the session on one thread. */
export default async function serve({ job, port, heartbeat, ...setting }: WorkerTask): Promise<void> {
  const closed = once(port, 'close')
  const Class: ServerClass = job === 'session' ? SessionServer : (await import('./kit/test-server.js')).TestServer
  const peer = portPeer(port, (name, payload, request) => server.serve(name, payload, request))
  const server = new Class({ ...setting, heartbeat: new Heartbeat(heartbeat) }, peer)
  peer.notify('started', threadId)
  await closed
  peer.fail(new Error('the session has ended'))
  server.close()
}
