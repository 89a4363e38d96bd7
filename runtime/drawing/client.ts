import { isDeepStrictEqual } from 'node:util'
import { messageOf, ModError } from '../base/errors.js'
import { Frame } from '../chain/frame.js'
import type { Fields } from '../contract/rows/row.js'
import { clientData } from '../contract/ui/checks.js'
import { acceptClientTree } from '../contract/ui/client-tree.js'
import type { ClientRegion, ClientView } from '../contract/ui/drawing.js'
import type { RenderInput, UiElement } from '../contract/ui/tree.js'
import type { ClientFacts, ClientInput } from '../wire/drawing-messages.js'
import type { WorkerToGuest } from '../wire/guest-messages.js'
import type { ClientRealm } from './client-realm.js'
import { FRAME_MS, Pace } from './pace.js'

type Phase = 'load' | 'render' | 'run'

export interface ClientSetup {
  realm: ClientRealm
  site: RenderInput
  key: string
  module: string
  facts: ClientFacts
  isRealTime: boolean
  /** Raises an event for the hooks of the Client's plugin alone. */
  raise(event: 'ui.message' | 'ui.fault', input: Fields): Promise<unknown>
  onChange(): void
  /** Called once the plugin has been told of a fault. */
  onFault(): void
}

const LONGEST_REASON_CHARS = 200
let lastId = 0

/** One Client element while it is in a tree. Its calls take turns, and none of them rejects: a failure is a fault. */
export class ClientElement {
  view: ClientView
  /** Whether `frame` has anything to do. */
  needsFrame = true
  readonly #id = ++lastId
  readonly #setup: ClientSetup
  readonly #pace: Pace | undefined
  readonly #onRealmLost = (reason: string): void => this.#fail('run', reason)
  #facts: ClientFacts
  #toldFacts: ClientFacts | undefined
  /** The element's own props. An answer to a post replaces them in `#facts`, until the site is drawn again. */
  #elementProps: unknown
  #turn: Promise<void> = Promise.resolve()
  #clockAt = performance.now()
  #isOver = false

  constructor(setup: ClientSetup) {
    const { realm, site, key, module, facts } = setup
    this.#setup = setup
    this.#facts = facts
    this.#elementProps = facts.props
    this.view = { plugin: realm.name, key, module, tree: { type: 'Box' } }
    this.#pace = setup.isRealTime ? new Pace(FRAME_MS, realm.plugin.engine.limits, () => this.hear()) : undefined
    realm.residents.add(this.#onRealmLost)
    void this.#inTurn('load', async () => {
      if (!realm.plugin.source.graph.footprint.clients.includes(module))
        throw new Error('no Client element in the source names this module')
      await this.#ask('client.start', { id: this.#id, module, surface: site.surface })
    })
  }

  get region(): ClientRegion {
    const { columns, rows, beneath } = this.#facts
    return { columns, rows, beneath }
  }

  /** Whether this goes on for an element of a new tree. One that has failed starts again when its props change. */
  standsFor(realm: ClientRealm, { module, props }: Fields): boolean {
    if (realm.plugin !== this.#setup.realm.plugin || module !== this.view.module) return false
    return this.view.fault === undefined || isDeepStrictEqual(props, this.#elementProps)
  }

  setElementProps(props: unknown): void {
    this.#elementProps = props
    this.tell({ props })
  }

  tell(change: Partial<ClientFacts>): void {
    const facts = { ...this.#facts, ...change }
    if (this.#isOver || isDeepStrictEqual(facts, this.#facts)) return
    this.#facts = facts
    this.needsFrame = true
    this.#pace?.request()
  }

  /** Passes on an input, and draws the frame after it. On real time, the timers that are due come first. */
  async hear(input?: ClientInput): Promise<void> {
    await this.#inTurn('run', async () => {
      const now = performance.now()
      if (this.#pace)
        await this.#ask('client.input', {
          id: this.#id,
          input: { kind: 'advance', ms: now - this.#clockAt, catchesUp: false },
        })
      this.#clockAt = now
      if (input) await this.#ask('client.input', { id: this.#id, input })
    })
    await this.frame()
  }

  frame(): Promise<void> {
    return this.#inTurn('render', async () => {
      const facts = this.#facts
      const news = facts === this.#toldFacts ? {} : { facts: { ...facts, beneath: within(facts) } }
      if (!this.#toldFacts) this.#clockAt = performance.now()
      this.#toldFacts = facts
      const { drawn, post, needsFrame, nextTickMs } = await this.#ask('client.frame', { id: this.#id, ...news })
      if (this.#isOver) return
      this.needsFrame = needsFrame || this.#facts !== facts
      if (drawn) this.#show({ tree: acceptClientTree(drawn.tree, this.view.plugin, this.#setup.site.surface) })
      if (post !== undefined) this.#post(JSON.parse(post)).catch(() => {})
      if (this.needsFrame || Number.isFinite(nextTickMs)) this.#pace?.request(this.needsFrame ? 0 : nextTickMs)
    })
  }

  stop(): void {
    const { realm } = this.#setup
    this.#isOver = true
    this.needsFrame = false
    this.#pace?.stop()
    realm.residents.delete(this.#onRealmLost)
    void this.#turn.then(() => realm.tell('client.stop', this.#id))
  }

  #inTurn(phase: Phase, work: () => Promise<void>): Promise<void> {
    const running = this.#turn.then(() => (this.#isOver ? undefined : work()))
    return (this.#turn = running.catch((error: unknown) =>
      this.#fail(phase, error instanceof ModError ? error.reason : messageOf(error)),
    ))
  }

  async #ask<Name extends keyof WorkerToGuest>(
    name: Name,
    payload: WorkerToGuest[Name]['payload'],
  ): Promise<WorkerToGuest[Name]['result']> {
    const { realm } = this.#setup
    let frame: Frame | undefined
    const result = await realm.ask(name, payload, () => (frame = new Frame(realm.plugin.engine.limits.clientMs)))
    this.#pace?.spend(frame!.budget.spentMs)
    return result
  }

  #show(change: { tree: UiElement; fault?: string }): void {
    this.view = { ...this.view, ...change }
    this.#setup.onChange()
  }

  #raise(event: 'ui.message' | 'ui.fault', fields: Fields): Promise<unknown> {
    const {
      site: { surface, component, requestId },
      key,
      module,
      raise,
    } = this.#setup
    return raise(event, { surface, component, requestId, element: key, module, ...fields })
  }

  async #post(data: unknown): Promise<void> {
    if (clientData(data) !== undefined) return
    const { props } = (await this.#raise('ui.message', { data })) as Fields
    const problem = props === undefined ? undefined : clientData(props)
    if (problem) this.#fail('run', `the props that answered its post: it ${problem}`)
    else if (props !== undefined) this.tell({ props })
  }

  #fail(phase: Phase, cause: string): void {
    if (this.#isOver) return
    // The redraw that follows a reload starts it again.
    if (this.#setup.realm.isRetired) return this.stop()
    const { plugin, module } = this.view
    const { engine } = this.#setup.realm.plugin
    // A surface shows this, so it may hold no escape sequence.
    const reason =
      engine
        .mask(cause)
        .replace(/\p{Cc}/gu, ' ')
        .slice(0, LONGEST_REASON_CHARS) || 'it failed'
    const fault = `${plugin}: Client ${module}: ${reason}`
    this.stop()
    this.#show({ tree: { type: 'Text', children: [fault] }, fault })
    engine.report({ plugin, kind: 'throw', message: `Client ${module}: ${reason}` })
    this.#raise('ui.fault', { phase, reason }).then(this.#setup.onFault, () => {})
  }
}

/** What lies beneath a Client, cut to its region. */
function within({ columns, rows, beneath }: ClientRegion): ClientRegion['beneath'] {
  return beneath.flatMap((area) => {
    const [x, y] = [Math.max(area.x, 0), Math.max(area.y, 0)]
    const cut = {
      ...area,
      x,
      y,
      columns: Math.min(area.x + area.columns, columns) - x,
      rows: Math.min(area.y + area.rows, rows) - y,
    }
    return cut.columns > 0 && cut.rows > 0 ? [cut] : []
  })
}
