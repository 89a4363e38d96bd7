import { ModError } from '../../runtime/base/errors.js'
import type { Mask } from '../../runtime/base/mask.js'
import { mapText } from '../../runtime/base/text.js'
import type { View } from '../../runtime/contract/ui/drawing.js'
import type { UiProps } from '../../runtime/contract/ui/tree.js'
import type { Drawing } from '../session/drawing.js'
import { type Control, controlsOf } from './controls.js'
import { type Act, blurred, focusOn, redrawn, scrolled, step, UNFOCUSED } from './focus.js'
import { keyReader } from './keys.js'
import { Pace } from './pace.js'
import { cellCount, isPainterReady, loadPainter, type Look, type Sheet, sheetOf } from './painter.js'

export interface TerminalViewOptions extends Look {
  /** The props that the site was mounted with. The view then keeps its `bodyColumns`, `isFocused` and `scroll` true. */
  props?: UiProps | undefined
  /** Called when the view has other lines to show. The drawing's own changes come to the `onChange` of `mount`. */
  onChange?(): void
  /** Called when a key ran a callback that failed. */
  onError?(error: unknown): void
  /** @internal Hides secrets before the layout, which may wrap one. */
  mask?: Mask | undefined
}

/** A mounted drawing with focus, editing and scrolling. */
export interface TerminalView {
  readonly isFocused: boolean
  /** The rows that are out of sight, as of the last `lines`. */
  readonly hidden: { above: number; below: number }
  /** What to show now, in at most `rows` lines. It also tells the Clients their size. */
  lines(columns: number, rows?: number): string[]
  /** Takes what the terminal sent. False if it was not used, and so is the host's. Escape is used, and ends the focus. */
  handleInput(input: string): boolean
  /** Gives it the keyboard, with the ring on the control of that key, or else on one with `autoFocus`. */
  focus(key?: string): void
  blur(): void
}

type Trees = Pick<View, 'tree' | 'clients'>

/** A key or a resize may always meet a drawing that has just changed or ended. */
const RACES: readonly string[] = ['ELEMENT_NOT_DRAWN', 'DRAWING_UNMOUNTED', 'SESSION_CLOSED']

export async function createTerminalView(drawing: Drawing, options: TerminalViewOptions = {}): Promise<TerminalView> {
  const [content] = await Promise.all([import('./content.js'), loadPainter()])
  const readKeys = keyReader()
  const pace = new Pace()
  let state = UNFOCUSED
  let drawn: { given: Trees; shown: Trees } | undefined
  let controls: Control[] = []
  let last: { sheet: Sheet; inputs: unknown[] } | undefined
  let filled: { sheet: Sheet; scroll: number; lines: string[] } | undefined
  let toldProps = JSON.stringify(options.props)
  let toldSizes = new Map<string, string>()

  function send(act: Promise<unknown>): void {
    act.catch((error: unknown) => {
      if (!(error instanceof ModError && RACES.includes(error.code))) options.onError?.(error)
    })
  }

  function perform({ name, argument }: Act): Promise<unknown> {
    if (name === 'press') return drawing.press(argument)
    if (name === 'input') return drawing.input(argument)
    return name === 'select' ? drawing.select(argument) : drawing.key(argument)
  }

  function catchUp(): Trees {
    const given = { tree: drawing.tree, clients: drawing.clients }
    if (drawn?.given.tree === given.tree && drawn.given.clients === given.clients) return drawn.shown
    // Keys go on acting on the tree that is shown.
    if (drawn && pace.defers(() => options.onChange?.())) return drawn.shown
    const shown = options.mask ? mapText(given, options.mask) : given
    const before = controls
    controls = controlsOf(shown.tree, shown.clients)
    state = redrawn(state, before, controls)
    drawn = { given, shown }
    return shown
  }

  function sheetAt(columns: number, rows: number): Sheet {
    const view = catchUp()
    const inputs = [view, columns, rows, state.ring, state.option, state.drafts]
    if (last?.inputs.every((input, index) => input === inputs[index])) return last.sheet
    if (!isPainterReady()) {
      // Some drawing has just cost the painter its layout engine. The next one is a few milliseconds away.
      send(loadPainter().then(options.onChange))
      return { page: 1, maxScroll: 0, regions: [], lines: () => [] }
    }
    last = {
      inputs,
      sheet: pace.charge(() => sheetOf({ ...options, ...view, controls, state, columns, rows, content })),
    }
    tellClients(last.sheet)
    return last.sheet
  }

  function tellClients({ regions }: Sheet): void {
    const told = toldSizes
    toldSizes = new Map()
    for (const { client, columns, rows } of regions) {
      const [address, region] = [`${client.plugin}\n${client.key}`, `${columns} ${rows}`]
      toldSizes.set(address, region)
      if (told.get(address) !== region) send(drawing.resize({ in: client.key, plugin: client.plugin, columns, rows }))
    }
  }

  function tellHooks(bodyColumns: number, bodyRows: number): void {
    if (!options.props) return
    const scroll = Number.isFinite(bodyRows) && { scroll: { offset: state.scroll, bodyRows } }
    const props = { ...options.props, bodyColumns, isFocused: state.isFocused, ...scroll }
    if (toldProps === (toldProps = JSON.stringify(props))) return
    send(drawing.redraw({ props }))
  }

  return {
    get isFocused() {
      return state.isFocused
    },
    get hidden() {
      return { above: state.scroll, below: Math.max((last?.sheet.maxScroll ?? 0) - state.scroll, 0) }
    },
    lines(columns, rows) {
      const size = {
        columns: cellCount('columns', columns),
        rows: rows === undefined ? Infinity : cellCount('rows', rows),
      }
      const sheet = sheetAt(size.columns, size.rows)
      state = scrolled(state, sheet, sheet.ring)
      tellHooks(size.columns, size.rows)
      const { scroll } = state
      // A host may ask for the lines on each of its own frames.
      if (filled?.sheet !== sheet || filled.scroll !== scroll) {
        filled = { sheet, scroll, lines: pace.charge(() => sheet.lines(scroll)) }
      }
      return [...filled.lines]
    },
    handleInput(input) {
      catchUp()
      const before = state
      const { page = 1, maxScroll = 0 } = last?.sheet ?? {}
      const keys = readKeys(input)
      // The start of a paste gives no key yet.
      let isUsed = keys.length === 0 && state.isFocused
      for (const key of keys) {
        const next = step(state, key, { controls, page, maxScroll })
        state = next.state
        isUsed ||= !next.isUnused
        if (next.act) send(perform(next.act))
      }
      if (state !== before) options.onChange?.()
      return isUsed
    },
    focus(key) {
      catchUp()
      const named = controls.find(({ target }) => target.key === key)
      state = focusOn(state, named ?? controls.find(({ props }) => props.autoFocus))
      options.onChange?.()
    },
    blur() {
      state = blurred(state)
      options.onChange?.()
    },
  }
}
