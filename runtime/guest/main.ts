import type { WorkerQueries, WorkerToGuest } from '../wire/guest-messages.js'
import type { GuestEntries, HostFunctions, ImportModule } from '../wire/host-functions.js'
import { OP } from '../base/ops.js'
import { hearAnswer } from './asks.js'
import { installConsole } from './console.js'
import { current, enter, type GuestFrame, installFrames, kill, wasKilled } from './frames.js'
import { installGlobals } from './globals/install.js'
import { lockdown } from './globals/lockdown.js'
import { host, query } from './host.js'
import { answerers, INTERNALS, packages } from './internals.js'
import { relink } from './plain.js'
import { installPluginServices } from './plugin.js'
import { becomePlugin } from './self.js'
import { describeError, offer, serve, tasks } from './tasks.js'
import { installTimers, reportUncaught } from './timers.js'
import { installDrawing } from './ui-install.js'

type Request = [keyof WorkerToGuest, WorkerToGuest[keyof WorkerToGuest]['payload'], readsChunks: boolean]

const unhandled = new Map<object, { reason: unknown; frame: GuestFrame }>()

function receive(message: [op: number, id: number, value: unknown]): void {
  const op = message[0]
  const id = message[1]
  if (op === OP.request) {
    const request = message[2] as Request
    return serve(id, request[0], request[1], request[2])
  }
  if (op !== OP.pull && op !== OP.cancel) return hearAnswer(op, id, message[2])
  const task = tasks.get(id)
  if (!task) return
  enter({ id, hook: -1, task })
  if (op === OP.pull) return task.pull()
  // The worker may have stopped waiting, and a hook that never settles must not be kept for ever.
  tasks.delete(id)
  task.abort()
}

/** Runs once, at build time. Every realm starts as a copy of what this leaves. */
export default function start(
  send: HostFunctions['send'],
  ask: HostFunctions['query'],
  load: HostFunctions['load'],
  frameCell: ArrayBuffer,
  importModule: ImportModule,
): GuestEntries {
  Object.assign(host, { send, query: ask, load, importModule })
  installFrames(frameCell)
  installTimers()
  installConsole()
  installDrawing()
  installPluginServices()
  offer({
    kill(id) {
      kill(id)
      tasks.get(id)?.abort()
    },
    extend({ script, ...identity }) {
      becomePlugin(identity)
      ;(load(script) as (internals: typeof INTERNALS) => void)(INTERNALS)
    },
    reportRejections() {
      const rejections = [...unhandled.values()]
      unhandled.clear()
      // An interrupt may land between a promise and its handler. That hook's failure is already reported.
      for (const { reason, frame } of rejections) if (!wasKilled(frame)) reportUncaught(undefined, reason)
    },
  })
  Object.defineProperty(globalThis, '__package', { value: (name: string): unknown => packages[name]?.() })
  installGlobals({ bridge: (name, ...args) => query('bridge', name, args), load })
  lockdown()

  return {
    receive,
    relink,
    answer([name, payload]) {
      try {
        return {
          value: answerers[name as keyof WorkerQueries]!(payload as WorkerQueries[keyof WorkerQueries]['payload']),
        }
      } catch (error) {
        return { error: describeError(error) }
      }
    },
    trackRejection: (promise, reason, isHandled) =>
      void (isHandled ? unhandled.delete(promise) : unhandled.set(promise, { reason, frame: current })),
  }
}
