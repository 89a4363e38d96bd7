import { ModError } from '../base/errors.js'
import type { Fields } from '../contract/rows/row.js'
import type { ClientRegion, ClientTarget, Surroundings, View, WindowState } from '../contract/ui/drawing.js'
import { walk } from '../contract/ui/find.js'
import type { RenderInput, UiElement } from '../contract/ui/tree.js'
import { ClientElement } from './client.js'
import type { Drawings } from './drawings.js'
import { Pace } from './pace.js'
import { Pass } from './pass.js'

export interface InstanceSetup {
  site: RenderInput
  /** Whether redraws and frames come by themselves. Otherwise they wait for `catchUp`. */
  isRealTime: boolean
  /** Off for a tree that is only looked at. */
  runsClients?: boolean
  window?: Surroundings['window']
  onChange?(): void
}

/** On the terminal these are redrawn 30 times a second at most, and everything else 10 times. */
const LIVELY_SITES = ['Pane', 'AbovePrompt', 'PromptHint']

const clientName = (plugin: string, key: unknown): string => JSON.stringify([plugin, key])

/** One mounted site: its tree, which stands until something invalidates it, and its Clients. */
export class MountedSite {
  site: RenderInput
  tree: UiElement = { type: 'engine', ref: 0 }
  engineProps: View['engineProps']
  /** The pass that drew `tree`. */
  pass: Pass | undefined
  /** The regions that the host has given, for Clients that have to start again. */
  regions: Surroundings['regions'] = []
  readonly drawings: Drawings
  readonly #setup: InstanceSetup
  readonly #pace: Pace | undefined
  #window: WindowState
  #clients = new Map<string, ClientElement>()
  #underWay: Pass | undefined
  #lastDraw: Promise<unknown> = Promise.resolve()
  #nextDraw: Promise<void> | undefined
  #isStale = false
  #isOver = false

  constructor(drawings: Drawings, setup: InstanceSetup) {
    const { site, isRealTime, window } = setup
    const intervalMs = 1000 / (site.surface === 'terminal' && LIVELY_SITES.includes(site.component) ? 30 : 10)
    this.site = site
    this.engineProps = { 0: site.props }
    this.drawings = drawings
    this.#setup = setup
    this.#window = { isWindowFocused: true, isMotionReduced: false, ...window }
    const { limits, recorded } = drawings.engine.setting
    this.#pace = isRealTime ? new Pace(intervalMs, limits, () => this.#redrawUnasked(), recorded?.wait) : undefined
  }

  get clients(): ClientElement[] {
    return [...this.#clients.values()]
  }

  /** Its own site, and the plugins' sites that are drawn into it. */
  get sites(): RenderInput[] {
    return [this.site, ...((this.#underWay ?? this.pass)?.pluginSites ?? [])]
  }

  /** Whether the tree that stands, or the one being drawn, depends on this key of `$.state`. */
  reads(key: string): boolean {
    return (this.#underWay ?? this.pass)?.reads.has(key) === true
  }

  invalidate(): void {
    if (this.#isOver) return
    this.#isStale = true
    this.#pace?.request()
  }

  /** Draws take turns, and all who ask while one is running share the next. */
  draw(): Promise<void> {
    if (this.#nextDraw) return this.#nextDraw
    const drawing = (this.#nextDraw = this.#lastDraw.then(() => {
      this.#nextDraw = undefined
      return this.#drawNow()
    }))
    this.#lastDraw = drawing.catch(() => {})
    return drawing
  }

  /** Does what is due, and says whether anything was. */
  async catchUp(): Promise<boolean> {
    await this.#lastDraw
    const isStale = this.#isStale
    if (isStale) await this.draw()
    const due = this.clients.filter((client) => client.needsFrame)
    await Promise.all(due.map((client) => client.frame()))
    return isStale || due.length > 0
  }

  client({ in: key, plugin }: ClientTarget): ClientElement {
    const found = this.clients.filter(
      ({ view }) => (key ?? view.key) === view.key && (plugin ?? view.plugin) === view.plugin,
    )
    if (found.length === 1) return found[0]!
    const which = key === undefined ? 'Client' : `Client keyed "${key}"`
    const place = `this ${this.site.component}`
    if (found.length === 0) throw new ModError('ELEMENT_NOT_DRAWN', { message: `no ${which} is drawn in ${place}` })
    throw new ModError('ELEMENT_AMBIGUOUS', {
      message: `more than one ${which} is drawn in ${place}; say which with "in" and "plugin"`,
    })
  }

  setWindow(change: Partial<WindowState>): void {
    this.#window = { ...this.#window, ...change }
    for (const client of this.clients) client.tell(this.#window)
  }

  show(tree: UiElement): void {
    this.tree = tree
    this.#setup.onChange?.()
  }

  unmount(): void {
    if (this.#isOver) return
    this.#isOver = true
    this.#isStale = false
    this.#pace?.stop()
    this.pass?.release()
    for (const client of this.clients) client.stop()
    this.drawings.instances.delete(this)
  }

  /** Nobody waits for this draw. If it fails, the tree that stands goes on. */
  #redrawUnasked(): void {
    if (this.#isStale) this.draw().catch((error: unknown) => this.drawings.reportLate(error))
  }

  async #drawNow(): Promise<void> {
    if (this.#isOver) return
    const pass = (this.#underWay = new Pass(this.site))
    let superseded: Pass | undefined = pass
    this.#isStale = false
    try {
      const tree = await this.drawings.draw(pass)
      if (this.#isOver) return
      superseded = this.pass
      this.pass = pass
      this.#adopt(tree, pass)
    } finally {
      this.#underWay = undefined
      this.#pace?.spend(pass.timeInModsMs)
      superseded?.release()
    }
    if (pass.isOutdated) this.invalidate()
    await Promise.all(this.clients.map((client) => client.needsFrame && client.frame()))
  }

  #adopt(tree: UiElement, pass: Pass): void {
    const before = this.#clients
    this.#clients = new Map()
    this.engineProps = {}
    walk(tree, ({ ref, client, props = {} }) => {
      if (ref !== undefined) this.engineProps[ref] = pass.propsOf(ref)
      if (client && this.#setup.runsClients !== false) this.#keepClient(client.plugin, props, before)
    })
    for (const [name, client] of before) if (this.#clients.get(name) !== client) client.stop()
    this.show(tree)
  }

  #keepClient(plugin: string, element: Fields, before: Map<string, ClientElement>): void {
    const [key, module] = [String(element.key), String(element.module)]
    const name = clientName(plugin, key)
    const realm = this.drawings.clientRealmOf(plugin)
    const running = before.get(name)
    if (!realm || this.#clients.has(name)) return
    if (running?.standsFor(realm, element)) {
      running.setElementProps(element.props)
      return void this.#clients.set(name, running)
    }
    const client = new ClientElement({
      realm,
      site: this.site,
      key,
      module,
      facts: { ...(running?.region ?? this.#regionOf(plugin, key)), ...this.#window, props: element.props },
      isRealTime: this.#setup.isRealTime,
      raise: (event, input) => this.drawings.raiseForClient(realm.plugin, event, input),
      onChange: () => this.#setup.onChange?.(),
      onFault: () => realm.plugin.hooksOn('ui.fault').length > 0 && this.invalidate(),
    })
    this.#clients.set(name, client)
  }

  /** A Client starts at the size that the host last gave it, or else at that of the viewport. */
  #regionOf(plugin: string, key: string): ClientRegion {
    const given = this.regions.find((region) => region.in === key && region.plugin === plugin)
    const { columns = 0, rows = 0, beneath = [] } = { ...this.site.viewport, ...given }
    return { columns, rows, beneath }
  }
}
