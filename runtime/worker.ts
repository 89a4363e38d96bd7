import type { SandboxSetting } from './engine/sandbox.js'
import { SessionServer } from './server/session-server.js'
import { engineModule } from './realm/wasm.js'
import { Heartbeat } from './wire/heartbeat.js'
import type { Incoming, Peer } from './wire/peer.js'
import { portPeer } from './wire/port-peer.js'
import type { WorkerTask } from './wire/session-messages.js'

interface Server {
  serve(name: string, payload: never, request: Incoming): unknown
  close(): void
}

type ServerClass = new (setting: SandboxSetting, peer: Peer) => Server

// A new worker is idle until its first session arrives.
engineModule()

/** The task ends at once and the session goes on on its port, because a running task would keep the process alive. */
export default async function attach({ job, port, heartbeat, ...setting }: WorkerTask): Promise<void> {
  const Class: ServerClass = job === 'session' ? SessionServer : (await import('./kit/test-server.js')).TestServer
  const serve: Server['serve'] = (name, payload, request) => server.serve(name, payload, request)
  const peer = portPeer(port, { serve, isShared: setting.isShared })
  const server = new Class({ ...setting, heartbeat: new Heartbeat(heartbeat) }, peer)
  port.once('close', () => {
    peer.fail(new Error('the session has ended'))
    server.close()
  })
}
