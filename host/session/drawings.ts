import { messageOf, ModError } from '../../runtime/base/errors.js'
import { checkInput } from '../../runtime/contract/check.js'
import { isRecord } from '../../runtime/base/equal.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { eventRow } from '../../runtime/contract/table.js'
import { checkAct } from '../../runtime/contract/ui/acts.js'
import type { Acts, ClientView, Surroundings, View } from '../../runtime/contract/ui/drawing.js'
import { addressOf, isPluginSite, SITES } from '../../runtime/contract/ui/sites.js'
import type { RenderInput } from '../../runtime/contract/ui/tree.js'
import type { DrawingRequest } from '../../runtime/wire/drawing-messages.js'
import { encode } from '../../runtime/wire/encode.js'
import { didYouMean } from '../base/suggest.js'
import { Drawing, type Mounted, type MountOptions, type MountSite } from './drawing.js'
import type { SessionParts } from './parts.js'

type Parts = Pick<SessionParts, 'worker' | 'state' | 'profile' | 'limits' | 'reporter'>
type Entry = Mounted & { site: RenderInput; surroundings: Surroundings; onChange?(): void }

/** What a site is where no mod draws it. */
function ownView({ props }: RenderInput): View {
  return { tree: { type: 'engine', ref: 1 }, engineProps: { 1: props }, clients: [] }
}

/** The mounted drawings of a session. The host keeps what is needed to mount each again, so they outlive a worker. */
export class MountedDrawings {
  readonly #parts: Parts
  readonly #entries = new Map<number, Entry>()
  readonly #addresses = new Set<string>()
  #lastId = 0
  /** Acts wait for it: the elements of a plugin that was loaded afresh have no callbacks until they are redrawn. */
  #redrawing: Promise<unknown> | undefined

  constructor(parts: Parts) {
    this.#parts = parts
    parts.worker.onView = ({ id, change }): void => this.#show(id, change)
    parts.reporter.on('recovery', ({ isEnded }) => void (isEnded || this.redrawAll()))
  }

  async mount(given: MountSite, { onChange }: MountOptions = {}): Promise<Drawing> {
    const site = siteOf(given)
    this.#checkSize(site)
    const address = addressOf(site)
    if (this.#addresses.has(address)) {
      const message = `The ${site.component} "${site.requestId}" is already mounted. Redraw it, or unmount it first.`
      throw new ModError('ALREADY_MOUNTED', { message })
    }
    const id = ++this.#lastId
    const entry: Entry = {
      site,
      view: ownView(site),
      surroundings: { window: {}, regions: [] },
      act: async (act, argument) => this.#act(id, act, checkAct(act, argument)),
      unmount: async () => this.#unmount(id),
    }
    this.#entries.set(id, entry)
    this.#addresses.add(address)
    try {
      await this.#draw(id)
    } catch (error) {
      // What was lost is being loaded afresh, and then everything is drawn again.
      if (this.#parts.state.phase !== 'recovering') {
        this.#unmount(id)
        throw error
      }
    }
    const drawing = new Drawing(entry)
    entry.onChange = (): void => onChange?.(drawing)
    return drawing
  }

  /** For when the plugins or their state have been replaced. A drawing that fails keeps its tree. */
  async redrawAll(): Promise<void> {
    await (this.#redrawing = Promise.allSettled([...this.#entries.keys()].map((id) => this.#draw(id))))
  }

  get #hasMods(): boolean {
    const { worker, profile } = this.#parts
    return worker.hasMods && (profile.events?.includes('ui.render') ?? true)
  }

  async #request(request: DrawingRequest): Promise<unknown> {
    return this.#parts.worker.request('drawing', request)
  }

  async #draw(id: number): Promise<void> {
    const { site, surroundings } = this.#entry(id)
    if (this.#hasMods) await this.#request({ id, step: 'draw', site, surroundings })
  }

  async #act(id: number, act: keyof Acts, argument: Acts[keyof Acts]): Promise<unknown> {
    this.#checkSize(argument)
    await this.#parts.state.whenOpen(act)
    await this.#redrawing
    const entry = this.#entry(id)
    if (act === 'redraw') entry.site = { ...entry.site, ...(argument as Acts['redraw']) }
    if (act === 'setWindow') Object.assign(entry.surroundings.window, argument)
    const { site } = entry
    if (this.#hasMods) {
      const result = await this.#request({ id, step: 'act', act, argument })
      if (act === 'resize') keepRegion(entry, argument as Acts['resize'])
      return result
    }
    if (act === 'redraw') return this.#show(id, ownView(site))
    if (act !== 'setWindow')
      throw new ModError('ELEMENT_NOT_DRAWN', { message: `${act}: no mod draws this ${site.component}` })
    return undefined
  }

  #checkSize(payload: unknown): void {
    const { payloadBytes, payloadDepth } = this.#parts.limits
    encode(payload, { payloadBytes, payloadDepth, envelopeDepth: 0 })
  }

  #entry(id: number): Entry {
    this.#parts.state.demandOpen()
    const entry = this.#entries.get(id)
    if (!entry) throw new ModError('DRAWING_UNMOUNTED', { message: 'The drawing was unmounted.' })
    return entry
  }

  #unmount(id: number): void {
    const entry = this.#entries.get(id)
    if (!entry) return
    this.#entries.delete(id)
    this.#addresses.delete(addressOf(entry.site))
    if (this.#hasMods) this.#request({ id, step: 'unmount' }).catch(() => {})
  }

  #show(id: number, change: Partial<View>): void {
    const entry = this.#entries.get(id)
    if (!entry) return
    entry.view = { ...entry.view, ...change }
    // A throw is the host's own bug, and must not disturb the line to the worker.
    if (entry.onChange) queueMicrotask(entry.onChange)
  }
}

/** Keeps the latest region of each Client, which a new worker is told when it mounts the site again. */
function keepRegion({ view: { clients }, surroundings }: Entry, region: Acts['resize']): void {
  const client = clients.find(({ key, plugin }) => (region.in ?? key) === key && (region.plugin ?? plugin) === plugin)
  if (!client) return
  const isOf =
    ({ key, plugin }: ClientView) =>
    (held: Acts['resize']): boolean =>
      held.in === key && held.plugin === plugin
  const others = clients.flatMap((other) => (other === client ? [] : surroundings.regions.filter(isOf(other))))
  const latest = { ...surroundings.regions.find(isOf(client)), ...region, in: client.key, plugin: client.plugin }
  surroundings.regions = [...others, latest]
}

function siteOf(given: MountSite): RenderInput {
  const invalid = (problem: string): ModError =>
    new ModError('EVENT_INVALID', { message: `The site to mount does not fit: ${problem}` })
  const {
    surface,
    component,
    props,
    requestId = component,
    viewport,
    plugin,
  } = isRecord(given) ? given : ({} as Fields)
  const site = {
    surface,
    component,
    requestId,
    props,
    ...(viewport !== undefined && { viewport }),
    ...(plugin !== undefined && { plugin }),
  }
  try {
    checkInput(eventRow('ui.render')!, site)
  } catch (error) {
    throw invalid(messageOf(error))
  }
  const name = component as string
  if (Object.hasOwn(SITES, name) || (isPluginSite(name) && plugin !== undefined)) return site as RenderInput
  throw invalid(`"${name}" is not a component.${didYouMean(name, Object.keys(SITES))}`)
}
