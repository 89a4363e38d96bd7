import { ModError } from '../base/errors.js'
import { RootCall } from '../chain/root-call.js'
import type { View } from '../contract/ui/drawing.js'
import type { Engine } from '../engine/engine.js'
import type { DrawingRequest, ViewUpdate } from '../wire/drawing-messages.js'
import { act } from './acts.js'
import { blit } from './blit.js'
import { Drawings } from './drawings.js'
import type { MountedSite } from './mounted-site.js'
import { FRAME_MS, Pace } from './pace.js'

/** A mounted drawing, and how much of it the host has. */
interface Shown {
  instance: MountedSite
  sent: Partial<View>
  updates: Pace
  /** The host's requests that are drawing it now, each of which ends with an update. */
  draws: number
}

/** The drawings of a session that has a host. They run on real time, and each change is sent to the host. */
export class DrawingServer extends Drawings {
  readonly #send: (update: ViewUpdate) => void
  readonly #shown = new Map<number, Shown>()

  constructor(engine: Engine, send: (update: ViewUpdate) => void) {
    const wall = { ms: engine.limits.rootMs, limit: 'rootMs' }
    super(
      engine,
      (isTimed) => new RootCall(engine.limits, { callId: -1, isTraced: engine.isTracing, ...(isTimed && { wall }) }),
    )
    this.#send = send
    engine.cores.set('ui.blit', (input, chainRun, dispatch) => {
      const instances = [...this.instances].filter(({ site }) => site.requestId === input.requestId)
      if (instances.length === 0) return engine.host.core(input, chainRun, dispatch)
      const deny = blit(instances, dispatch.origin.plugin, input)
      return { value: deny === undefined ? {} : { deny } }
    })
  }

  /** The host hears of what a request changed before it gets the answer. */
  async serve(request: DrawingRequest): Promise<unknown> {
    const { id } = request
    if (request.step === 'unmount') return this.#unmount(id)
    const shown = this.#shown.get(id) ?? this.#mount(request)
    const { instance } = shown
    try {
      if (request.step === 'draw') {
        instance.regions = request.surroundings.regions
        shown.draws += 1
        await instance.draw().finally(() => (shown.draws -= 1))
      }
      const result = request.step === 'act' ? await act(instance, request.act, request.argument) : undefined
      await instance.catchUp().catch((error: unknown) => this.reportLate(error))
      return result
    } finally {
      this.#update(id)
    }
  }

  override close(): void {
    for (const id of this.#shown.keys()) this.#unmount(id)
    super.close()
  }

  #mount(request: DrawingRequest): Shown {
    if (request.step !== 'draw') throw new ModError('DRAWING_UNMOUNTED', { message: 'The drawing is not mounted.' })
    const { id, site, surroundings } = request
    const updates = new Pace(FRAME_MS, this.engine.limits, () => shown.draws === 0 && this.#update(id))
    const instance = this.mount({
      site,
      window: surroundings.window,
      isRealTime: true,
      onChange: () => updates.request(),
    })
    const shown: Shown = { instance, updates, sent: { clients: [] }, draws: 0 }
    this.#shown.set(id, shown)
    return shown
  }

  #unmount(id: number): void {
    this.#shown.get(id)?.instance.unmount()
    this.#shown.get(id)?.updates.stop()
    this.#shown.delete(id)
  }

  #update(id: number): void {
    const shown = this.#shown.get(id)
    if (!shown?.instance.pass) return
    const {
      instance: { tree, engineProps, clients: running },
      sent,
    } = shown
    const clients = running.map(({ view }) => view)
    const change: Partial<View> = tree === sent.tree ? {} : { tree, engineProps }
    if (!sent.tree || clients.length !== sent.clients!.length || clients.some((view, at) => view !== sent.clients![at]))
      change.clients = clients
    shown.sent = { tree, clients }
    if (Object.keys(change).length > 0) this.#send({ id, change })
  }
}
