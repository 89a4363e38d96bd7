import { messageOf } from '../../../runtime/base/errors.js'
import { safeText } from '../../../runtime/base/text.js'
import { FRAME_COLUMNS, ScreenView } from '../../conversation/screen-view.js'
import type { Screen } from '../../conversation/screen.js'
import type { ScreenOptions } from '../../conversation/types.js'
import type { PiModules, PiTerminal, PiUi } from './api.js'

const KEYS = { next: 'alt+m', close: 'alt+x' }
/** pi's editor and footer, and a few lines of the conversation. */
const PI_ROWS = 10
const MIN_ROWS = 4
/** In a lower terminal, a dialog would lose its last options to the drawings. */
const ROWS_FOR_BOTH = 30

const rowsOf = (terminalRows: number): number =>
  Math.max(Math.min(Math.floor(terminalRows * 0.6), terminalRows - PI_ROWS), MIN_ROWS)

/** The band and the panes, as one widget above pi's editor. */
export class Widget {
  readonly #ui: PiUi
  readonly #tui: PiModules['tui']
  #view: ScreenView | undefined
  #terminal: PiTerminal | undefined
  #stopListening: (() => void) | undefined

  constructor(ui: PiUi, tui: PiModules['tui']) {
    this.#ui = ui
    this.#tui = tui
  }

  get screenOptions(): ScreenOptions {
    const { columns, rows } = process.stdout
    return {
      columns: Math.max((columns || 80) - FRAME_COLUMNS, 1),
      rows: rowsOf(rows || 24),
      onChange: () => void this.#view?.update(),
    }
  }

  /** False while a dialog stands in the editor's place. Only an editor has `getText`. */
  get isEditorInFront(): boolean {
    return !this.#terminal || 'getText' in (this.#terminal.getFocusedComponent() ?? {})
  }

  mount(screen: Screen, complain: (text: string) => void): void {
    const ui = this.#ui
    this.#view = new ScreenView(screen, {
      keys: KEYS,
      theme: ui.theme.appearance,
      edge: (text, isFocused) => ui.theme.fg(isFocused ? 'accent' : 'dim', text),
      onChange: () => this.repaint(),
      onError: (error) => complain(messageOf(error)),
    })
    ui.setWidget('mod-run', (terminal) => {
      this.#terminal = terminal
      return { render: (width) => this.#render(width, terminal.terminal.rows), invalidate() {} }
    })
    this.#stopListening = ui.onTerminalInput((data) => (this.#takesKey(data) ? { consume: true } : undefined))
    void this.#view.update()
  }

  async focusControl(...target: Parameters<ScreenView['focusControl']>): Promise<{ deny?: string }> {
    return this.#view?.focusControl(...target) ?? { deny: 'Nothing is drawn yet.' }
  }

  repaint(): void {
    this.#terminal?.requestRender()
  }

  unmount(): void {
    this.#view = undefined
    this.#stopListening?.()
    this.#ui.setWidget('mod-run', undefined)
  }

  /** A listener hears each key before pi does, also one that is meant for a dialog. */
  #takesKey(data: string): boolean {
    const { matchesKey, isKeyRelease } = this.#tui
    const view = this.#view
    if (!view || view.isEmpty || isKeyRelease(data) || !this.isEditorInFront) return false
    if (matchesKey(data, KEYS.close)) return view.closePane()
    if (!matchesKey(data, KEYS.next)) return view.handleInput(data)
    view.focusNext()
    return true
  }

  /** pi ends with an error if a line is wider than the terminal, by its own measure, or if this throws. */
  #render(width: number, terminalRows: number): string[] {
    const { visibleWidth, truncateToWidth } = this.#tui
    if (terminalRows < ROWS_FOR_BOTH && !this.isEditorInFront) return []
    let lines: string[]
    try {
      lines = this.#view?.lines(width, rowsOf(terminalRows)) ?? []
    } catch (error) {
      lines = [`mod-run: ${safeText(messageOf(error)).replace(/\s+/g, ' ')}`]
    }
    return lines.map((line) => (visibleWidth(line) > width ? truncateToWidth(line, width, '') : line))
  }
}
