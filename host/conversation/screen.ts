import { messageOf } from '../../runtime/base/errors.js'
import { Semaphore } from '../../runtime/base/semaphore.js'
import type { UiProps } from '../../runtime/contract/ui/tree.js'
import type { EventPayload, OpValue } from '../../runtime/contract/types.js'
import type { Drawing } from '../session/drawing.js'
import type { ConversationState } from './state.js'
import { usualProps, type Viewport } from './site-props.js'

const MAX_PANES = 64
const DEFAULT_ROWS = 24
const HEADLESS = { isPlaced: false, reason: 'no-surface: this agent has no screen' } as const

/** A pane that a mod has opened, with the options that it gave. */
export type OpenPane = EventPayload<'ui.open'> & {
  plugin: string
  title: string
  /** Absent until it is first drawn, and without a screen. */
  drawing?: Drawing
}

/** The band above the prompt and the panes that mods open, mounted and up to date. The agent paints them. */
export class Screen {
  /** The band of all mods. It is absent without a screen. */
  band: Drawing | undefined
  readonly #state: ConversationState
  readonly #panes = new Map<string, OpenPane>()
  /** The calls of `$.ui.open` with `wait`, by pane. */
  readonly #waiters = new Map<string, ((closing: EventPayload<'ui.close'>) => void)[]>()
  readonly #mounted = new Map<OpenPane, Drawing>()
  readonly #queue = new Semaphore(1)
  #viewport: Viewport
  #focused: string | undefined
  #isWorking = false

  /** @internal */
  constructor(state: ConversationState) {
    const { columns = 80, rows = DEFAULT_ROWS } = state.agent.screen ?? {}
    this.#state = state
    this.#viewport = { columns, rows }
  }

  /** In the order in which they were last opened. */
  get panes(): OpenPane[] {
    return [...this.#panes.values()]
  }

  /** The id of the pane that has the keys. */
  get focused(): string | undefined {
    return this.#focused
  }

  /** Gives the keys to a pane, or with no id back to the prompt. */
  focus(id: string | undefined): Promise<void> {
    this.#focused = id
    return this.refresh()
  }

  resize({ columns, rows = this.#viewport.rows }: { columns: number; rows?: number }): Promise<void> {
    this.#viewport = { columns, rows }
    return this.refresh()
  }

  /** The person closes a pane. A mod may keep it open. */
  async close(id: string): Promise<void> {
    await this.#state.observe('ui.close', { id })
    await this.refresh()
  }

  /** Resolves once `band` and `panes` show all that has happened so far. */
  refresh(): Promise<void> {
    const { agent, opened, outbox } = this.#state
    if (!agent.screen || !opened) return Promise.resolve()
    return this.#queue
      .run(() => this.#draw())
      .catch((error: unknown) => outbox.notice(`The screen could not be drawn: ${messageOf(error)}`))
      .then(() => agent.screen?.onChange?.())
  }

  /** @internal */
  setWorking(isWorking: boolean): Promise<void> {
    this.#isWorking = isWorking
    return this.refresh()
  }

  /** @internal */
  async onOpen(given: EventPayload<'ui.open'>, plugin: string): Promise<OpValue<'ui.open'>> {
    const { id, title = id } = given
    const held = this.#panes.get(id)
    if (held && held.plugin !== plugin) return { isPlaced: false, reason: `${held.plugin} has a pane of that id` }
    if (!held && this.#panes.size >= MAX_PANES) return { isPlaced: false, reason: `${MAX_PANES} panes are open` }
    this.#panes.delete(id)
    this.#panes.set(id, Object.assign(held ?? {}, given, { plugin, title }))
    if (!this.#state.agent.screen) return HEADLESS
    if (given.focus) this.#focused = id
    // The mod's render hook may be waiting for this very call.
    void this.refresh()
    if (!given.wait) return { isPlaced: true }
    const { origin, value } = await this.#state.waitOutside(
      () =>
        new Promise<EventPayload<'ui.close'>>((resolve) =>
          this.#waiters.set(id, [...(this.#waiters.get(id) ?? []), resolve]),
        ),
    )
    const closed = { origin, value }
    return { isPlaced: true, ...closed }
  }

  /** @internal */
  onClose(closing: EventPayload<'ui.close'>, plugin: string): void {
    const { id, origin } = closing
    if (origin.kind === 'plugin' && this.#panes.get(id)?.plugin !== plugin) return
    this.#panes.delete(id)
    if (this.#focused === id) this.#focused = undefined
    for (const resolve of this.#waiters.get(id) ?? []) resolve(closing)
    this.#waiters.delete(id)
    void this.refresh()
  }

  /** @internal */
  list(plugin: string): OpValue<'ui.panes'> {
    const isPlaced = this.#state.agent.screen !== undefined
    return this.panes
      .filter((pane) => pane.plugin === plugin)
      .map(({ id, title }) => ({ id, title, isShown: isPlaced, isFocused: id === this.#focused, isPlaced }))
  }

  async #draw(): Promise<void> {
    const { session, agent } = this.#state
    const viewport = this.#viewport
    const show = async (
      held: Drawing | undefined,
      component: string,
      own: UiProps,
      pane?: OpenPane,
    ): Promise<Drawing> => {
      const props = { ...usualProps(component, viewport), ...own }
      if (held) return held.redraw({ props, viewport }).then(() => held)
      const site = {
        surface: 'terminal' as const,
        component,
        props,
        viewport,
        ...(pane && { requestId: pane.id, plugin: pane.plugin }),
      }
      return session.mount(site, { onChange: () => agent.screen?.onChange?.() })
    }
    for (const [pane, drawing] of this.#mounted) {
      if (this.#panes.get(pane.id) === pane) continue
      this.#mounted.delete(pane)
      await drawing.unmount()
    }
    this.band = await show(this.band, 'AbovePrompt', { isWorking: this.#isWorking })
    for (const pane of this.panes) {
      pane.drawing = await show(pane.drawing, 'Pane', { title: pane.title, isFocused: pane.id === this.#focused }, pane)
      this.#mounted.set(pane, pane.drawing)
    }
  }
}
