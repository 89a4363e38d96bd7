import { defined } from '../../../runtime/base/data.js'
import { isRecord } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { Surface, UiElement } from '../../../runtime/contract/ui/tree.js'
import { usualProps } from '../../conversation/site-props.js'
import type { Drawing, MountSite } from '../../session/drawing.js'
import type { ModSession } from '../../session/mod-session.js'

const ROWS = 24

const ACTS: Record<
  string,
  (drawing: Drawing, target: { key: string; plugin?: string }, input: Fields) => Promise<unknown>
> = {
  'ui.press': (drawing, target, { link }) =>
    drawing.press({ ...target, link: isRecord(link) ? { href: String(link.href) } : undefined }),
  'ui.input': (drawing, target, { value, kind }) =>
    drawing.input({ ...target, text: String(value), kind: kind === 'change' ? 'change' : 'submit' }),
  'ui.select': (drawing, target, { value }) => drawing.select({ ...target, value: String(value) }),
}

function addressOf({ surface = 'terminal', component, requestId = component }: Fields): string {
  return JSON.stringify([surface, component, requestId])
}

/** The sites that the events of a file have drawn. One is mounted when it is first acted on, so that callbacks run. */
export class DrawnSites {
  readonly #session: ModSession
  readonly #columns: number
  readonly #sites = new Map<string, { site: MountSite; drawing?: Drawing }>()

  constructor(session: ModSession, columns: number) {
    this.#session = session
    this.#columns = columns
  }

  /** Notes a `ui.render`, and gives its input, with the site's usual props if it has none. */
  async render(input: Fields): Promise<Fields> {
    // The event file has checked these against the event's row.
    const {
      surface = 'terminal',
      component,
      requestId,
      viewport,
      plugin,
      props: given = {},
    } = input as Partial<MountSite> & { component: string; surface?: Surface }
    const size = viewport ?? { columns: this.#columns, rows: ROWS }
    const props = Object.keys(given).length > 0 ? given : usualProps(component, size, requestId)
    await this.#sites.get(addressOf(input))?.drawing?.unmount()
    this.#sites.set(addressOf(input), { site: defined({ surface, component, requestId, viewport, plugin, props }) })
    return { ...input, props }
  }

  /** Does a press, an input or a selection. Gives nothing for another event, or a site that was never drawn. */
  async act(event: string, input: Fields): Promise<{ result: unknown; tree: UiElement } | undefined> {
    const drawn = Object.hasOwn(ACTS, event) ? this.#sites.get(addressOf(input)) : undefined
    if (!drawn) return undefined
    const drawing = (drawn.drawing ??= await this.#session.mount(drawn.site))
    const target = { key: String(input.element), ...(typeof input.plugin === 'string' && { plugin: input.plugin }) }
    return { result: await ACTS[event]!(drawing, target, input), tree: drawing.tree }
  }
}
