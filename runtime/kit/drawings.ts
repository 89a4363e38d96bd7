import { ModError } from '../base/errors.js'
import { type Fields, Refusal } from '../contract/rows/row.js'
import { checkAct } from '../contract/ui/acts.js'
import { isRecord } from '../base/equal.js'
import { addressOf, isPluginSite, SITES } from '../contract/ui/sites.js'
import { SURFACES } from '../contract/ui/surfaces.js'
import type { RenderInput, UiElement } from '../contract/ui/tree.js'
import { act } from '../drawing/acts.js'
import type { Drawings } from '../drawing/drawings.js'
import { describeTarget, type ElementAct, elementsFor, gestureOf } from '../drawing/elements.js'
import type { MountedSite } from '../drawing/mounted-site.js'
import { allQuiet } from '../realm/scheduler.js'
import type { KitDrawingToWorker } from '../wire/guest-messages.js'
import type { Services } from '../wire/protocol.js'

/** A drawing that invalidates itself each time would never settle. */
const MOST_ROUNDS = 8

type WhenLoaded = <Result>(work: () => Promise<Result>) => Promise<Result>

/**
 * The drawings that a test has mounted. They never redraw on a timer: pending redraws run before each read or press.
 */
export class TestDrawings {
  readonly #drawings: Drawings
  readonly #whenLoaded: WhenLoaded
  readonly #mounted = new Map<number, MountedSite>()
  /** What `$.ui.render` drew, by address. It can be pressed until something else is drawn there. */
  readonly #rendered = new Map<string, MountedSite>()
  #lastId = 0
  #lastMinted = 0

  readonly services: Services<KitDrawingToWorker, unknown> = {
    'kit.mount': (site) => this.#whenLoaded(() => this.#mount(site)),
    'kit.render': (site) => this.#whenLoaded(() => this.#render(site as RenderInput)),
    'kit.drawn': ({ id, client }) => this.#whenLoaded(() => this.#drawn(id, client)),
    'kit.unmount': (id) => this.#with(id, () => this.#unmount(id)),
    'kit.act': (given) =>
      this.#with(given.id, (instance) => act(instance, given.act, checkAct(given.act, given.argument))),
    'kit.actAnywhere': (given) => this.#whenLoaded(() => this.#actAnywhere(given.act, given.argument)),
    'kit.redraw': ({ id, props }) =>
      this.#with(id, (instance) => {
        instance.site = { ...instance.site, ...checkAct('redraw', { props }) }
        return this.#draw(instance)
      }),
    'kit.post': ({ id, data, client }) =>
      this.#with(id, (instance) => instance.client({ in: client }).hear({ kind: 'post', value: data })),
    'kit.advance': ({ id, ms }) =>
      this.#with(id, async ({ clients }) => {
        if (typeof ms !== 'number' || !Number.isFinite(ms) || ms < 0)
          throw new Refusal('advance takes a time in milliseconds')
        for (const client of clients) await client.hear({ kind: 'advance', ms, catchesUp: true })
      }),
  }

  constructor(drawings: Drawings, whenLoaded: WhenLoaded) {
    this.#drawings = drawings
    this.#whenLoaded = whenLoaded
  }

  /** Starts the redraws that are due. It does not wait for them, since one may be asleep on the mock clock. */
  async startDue(): Promise<void> {
    if (this.#mounted.size === 0) return
    // A redraw that fails is reported like any failed hook.
    for (const instance of this.#mounted.values()) instance.catchUp().catch(() => {})
    await allQuiet()
  }

  async #settle(): Promise<void> {
    await allQuiet()
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const hadWork = await Promise.all([...this.#mounted.values()].map((instance) => instance.catchUp()))
      if (!hadWork.includes(true)) return
      await allQuiet()
    }
  }

  async #settled<Result>(work: () => Result): Promise<Awaited<Result>> {
    await this.#settle()
    try {
      return await work()
    } catch (error) {
      // The test gets what the callback threw.
      throw error instanceof ModError && error.code === 'CALLBACK_FAILED' ? error.cause : error
    } finally {
      await this.#settle()
    }
  }

  #with<Result>(id: number, work: (instance: MountedSite) => Result): Promise<Awaited<Result>> {
    return this.#whenLoaded(() => this.#settled(() => work(this.#instance(id))))
  }

  #instance(id: number): MountedSite {
    const instance = this.#mounted.get(id)
    if (!instance) throw new Refusal('this drawing was unmounted')
    return instance
  }

  async #drawn(id: number, client: string | undefined): Promise<UiElement> {
    await this.#settle()
    const instance = this.#instance(id)
    if (client === undefined) return demandValid(instance)
    const { tree, fault } = instance.client({ in: client }).view
    if (fault) throw new Refusal(fault)
    return tree
  }

  async #draw(instance: MountedSite): Promise<void> {
    await instance.draw()
    demandValid(instance)
  }

  async #mount(given: unknown): Promise<number> {
    const site = this.#siteOf(given)
    if ([...this.#mounted.values()].some((instance) => addressOf(instance.site) === addressOf(site))) {
      throw new Refusal(
        `$.ui.mount: the ${site.component} "${site.requestId}" is already mounted on the ${site.surface} surface`,
      )
    }
    const id = ++this.#lastId
    const instance = this.#replaceRendered(site)
    this.#mounted.set(id, instance)
    try {
      await this.#draw(instance)
      const { clients, tree } = instance
      // The host has no row of its own for a command, so nothing would be drawn.
      if (site.component === 'CommandRow' && tree.type === 'engine')
        throw new Refusal('$.ui.mount: no hook drew this CommandRow')
      await this.#settle()
      const fault = clients.map(({ view }) => view.fault).find(Boolean)
      if (fault) throw new Refusal(fault)
      return id
    } catch (error) {
      this.#unmount(id)
      throw error
    }
  }

  #unmount(id: number): void {
    this.#mounted.get(id)?.unmount()
    this.#mounted.delete(id)
  }

  async #render(site: RenderInput): Promise<UiElement> {
    if (typeof site?.component !== 'string')
      throw new Refusal('$.ui.render takes { surface, component, requestId, props }')
    const instance = this.#replaceRendered(site, { runsClients: false })
    this.#rendered.set(addressOf(site), instance)
    await instance.draw()
    return instance.tree
  }

  #replaceRendered(site: RenderInput, { runsClients } = { runsClients: true }): MountedSite {
    this.#rendered.get(addressOf(site))?.unmount()
    this.#rendered.delete(addressOf(site))
    return this.#drawings.mount({ site, runsClients, isRealTime: false })
  }

  #actAnywhere(name: ElementAct, given: Fields): Promise<unknown> {
    return this.#settled(() => {
      const argument = checkAct(name, given)
      const gesture = gestureOf(name, argument)
      const isMeant = ({ site }: MountedSite): boolean =>
        (given.requestId ?? site.requestId) === site.requestId && (given.surface ?? site.surface) === site.surface
      const drawn = [...this.#mounted.values(), ...this.#rendered.values()]
      const [first, second] = drawn.filter((instance) => isMeant(instance) && elementsFor(instance, gesture).length > 0)
      const what = describeTarget(gesture)
      if (!first) throw new Refusal(`$.ui.${name}: no ${what} is drawn; render or mount the tree that holds it first`)
      if (second)
        throw new Refusal(`$.ui.${name}: more than one drawing holds a ${what}; say which with requestId or surface`)
      return act(first, name, argument)
    })
  }

  #siteOf(given: unknown): RenderInput {
    const { plugin, surface, component, props, requestId, viewport } = isRecord(given) ? given : ({} as Fields)
    const refuse = (problem: string): never => {
      throw new Refusal(`$.ui.mount({ plugin, surface, component, props, requestId?, viewport? }): ${problem}`)
    }
    if (typeof plugin !== 'string') refuse('plugin says whose elements a key means')
    if (!SURFACES.some((name) => name === surface))
      refuse(`surface is one of ${SURFACES.join(', ')}, and has no default`)
    const isKnown = typeof component === 'string' && (Object.hasOwn(SITES, component) || isPluginSite(component))
    if (!isKnown) refuse(`${String(component)} is not a component`)
    if (!isRecord(props)) refuse('props is an object')
    const owner = isPluginSite(component as string) ? { plugin } : {}
    const measured = viewport === undefined ? {} : { viewport }
    return {
      surface,
      component,
      requestId: requestId ?? `mount-${++this.#lastMinted}`,
      props,
      ...measured,
      ...owner,
    } as RenderInput
  }
}

/** A host falls back on its own drawing when a hook's tree is refused. A test is told. */
function demandValid({ pass, tree }: MountedSite): UiElement {
  if (pass?.refusal) throw new Refusal(`$.ui.mount: ${pass.refusal}`)
  return tree
}
