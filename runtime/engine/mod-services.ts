import { OP } from '../base/ops.js'
import { timerMs } from '../base/timers.js'
import { Refusal } from '../contract/rows/row.js'
import { RemoteError, toWireError, UnhandledRejection } from '../wire/errors.js'
import type { DrawingToWorker, ModToWorker } from '../wire/guest-messages.js'
import type { Incoming } from '../wire/peer.js'
import type { Services } from '../wire/protocol.js'
import { admitsLine, callMethod, reportDropped } from './calls.js'
import type { LoadedMod } from './loaded-mod.js'
import type { Sandbox } from './sandbox.js'

/** How the worker answers the realm of one mod. */
export function modServices(mod: LoadedMod): Services<ModToWorker & DrawingToWorker, Incoming> {
  // Only a mod that has a realm can ask.
  const sandbox = (): Sandbox => mod.sandbox!
  return {
    next(request, { emit }) {
      const frame = sandbox().frame(request.frame)
      const scope = frame?.scope
      if (!scope) throw new Refusal(`${mod.name}: next() after it settled`)
      return sandbox().counted(() => scope.next(request, frame, emit))
    },

    forward(request) {
      const frame = sandbox().frame(request.frame)
      frame?.scope?.next(request, frame, undefined).then(
        (answer) => sandbox().receive({ op: OP.resolve, id: frame.id, value: { answer, isForwarded: true }, bytes: 0 }),
        (error: unknown) => sandbox().receive({ op: OP.reject, id: frame.id, value: toWireError(error), bytes: 0 }),
      )
    },

    call: (call, request) => callMethod(mod, call, request),

    dropped: ({ method, message }) => reportDropped(mod, method, message),

    timer: (ms, { cancel }) =>
      sandbox().counted(
        () =>
          mod.engine.setting.recorded?.wait({ ms, plugin: mod.name }, cancel) ??
          new Promise<void>((resolve, reject) => {
            const timer = setTimeout(resolve, timerMs(ms))
            cancel.listen((reason) => {
              clearTimeout(timer)
              reject(reason)
            })
          }),
      ),

    holdOpen(_, { cancel }) {
      const { unfinished } = mod.engine
      const held = sandbox()
        .counted(() => new Promise((resolve) => cancel.listen(resolve)))
        .finally(() => unfinished.delete(held))
      unfinished.add(held)
      return held
    },

    console({ frame, text }) {
      const root = sandbox().frame(frame)?.dispatch?.root ?? mod.backgroundRoot
      if (admitsLine(mod, root, text))
        mod.engine.host.console({ plugin: mod.name, text: mod.engine.mask(text), to: 'debug' })
    },

    uncaught({ source, error }) {
      // QuickJS leaves a promise of its own unhandled when a module throws, and the load reports that already.
      if (mod.isLoading) return
      const thrown = source === undefined ? new UnhandledRejection(error) : new RemoteError(error)
      const message = mod.engine.excerpt(`${source ?? 'a rejection nothing handled'}: ${thrown.message}`)
      if (!admitsLine(mod, mod.backgroundRoot, message)) return
      mod.engine.report({ plugin: mod.name, kind: 'throw', message, ...mod.locate(thrown) }, thrown)
    },

    registrations(registrations) {
      mod.registrations = registrations
      mod.engine.host.hooksChanged()
    },

    unregister: async (what) => void (await mod.engine.host.unregister({ plugin: mod.name, ...what })),

    'ui.lease': (lease) => mod.engine.drawn.lease(mod, lease),

    'ui.relay': (call, { emit }) => sandbox().counted(() => mod.engine.drawn.relay(call, emit)),
  }
}
