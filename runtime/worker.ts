import type { MessagePort } from 'node:worker_threads'
import { SessionServer } from './server/session-server.js'
import { engineModule } from './realm/engine-module.js'
import { Heartbeat } from './wire/heartbeat.js'
import type { WorkerTask } from './wire/session-messages.js'
import { type Branch, Trunk } from './wire/trunk.js'

// A new worker is idle until its first session arrives.
engineModule()

/** The task ends at once and sessions go on on the port, because a running task would keep the process alive. */
export default function connect(port: MessagePort): void {
  void new Trunk(port, (branch, task) => void attach(branch, task))
}

async function attach(branch: Branch, { job, heartbeat, ...setting }: WorkerTask): Promise<void> {
  const Server = job === 'session' ? SessionServer : (await import('./kit/test-server.js')).TestServer
  const server = new Server({ ...setting, heartbeat: new Heartbeat(heartbeat) }, branch)
  branch.onClose(() => {
    server.peer.fail(new Error('the session has ended'))
    server.close()
  })
}
