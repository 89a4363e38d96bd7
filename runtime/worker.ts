import { SessionServer } from './server/session-server.js'
import { engineModule } from './realm/wasm.js'
import { Heartbeat } from './wire/heartbeat.js'
import type { WorkerTask } from './wire/session-messages.js'

// A new worker is idle until its first session arrives.
engineModule()

/** The task ends at once and the session goes on on its port, because a running task would keep the process alive. */
export default async function attach({ job, port, heartbeat, ...setting }: WorkerTask): Promise<void> {
  const Server = job === 'session' ? SessionServer : (await import('./kit/test-server.js')).TestServer
  const server = new Server({ ...setting, heartbeat: new Heartbeat(heartbeat) }, port)
  port.once('close', () => {
    server.peer.fail(new Error('the session has ended'))
    server.close()
  })
}
