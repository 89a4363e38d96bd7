import { messageOf } from '../../../runtime/base/errors.js'
import { safeText } from '../../../runtime/base/text.js'
import type { OpenPane, Screen } from '../../conversation/screen.js'
import type { TerminalView } from '../../paint/terminal-view.js'
import type { Drawing } from '../../session/drawing.js'
import type { PiModules, PiTerminal, PiUi } from './api.js'

const NEXT_KEY = 'alt+m'
const CLOSE_KEY = 'alt+x'
/** A pane's two edges, each with a cell of padding. */
const FRAME_COLUMNS = 4

/** The band and the panes, as one widget above pi's editor. */
export class Widget {
  readonly #ui: PiUi
  readonly #tui: PiModules['tui']
  readonly #complain: (text: string) => void
  /** A view is missing while the painter loads. */
  readonly #views = new Map<Drawing, TerminalView | undefined>()
  #screen: Screen | undefined
  #terminal: PiTerminal | undefined
  #size = ''
  /** The pane that the screen last gave the keys to. */
  #followed: string | undefined
  #shown: OpenPane | undefined
  #stopListening: (() => void) | undefined

  constructor(ui: PiUi, tui: PiModules['tui'], complain: (text: string) => void) {
    this.#ui = ui
    this.#tui = tui
    this.#complain = complain
  }

  mount(screen: Screen): void {
    this.#screen = screen
    this.#ui.setWidget('mod-run', (terminal) => {
      this.#terminal = terminal
      return { render: (width) => this.#render(width), invalidate() {} }
    })
    this.#stopListening = this.#ui.onTerminalInput((data) => (this.#takesKey(data) ? { consume: true } : undefined))
    this.update()
  }

  unmount(): void {
    this.#screen = undefined
    this.#stopListening?.()
    this.#ui.setWidget('mod-run', undefined)
  }

  update(): void {
    const screen = this.#screen
    if (!screen) return
    // Where no mod draws a band, the painter is never loaded.
    const band = screen.band?.tree.type === 'engine' ? undefined : screen.band
    const drawings = [band, ...screen.panes.map(({ drawing }) => drawing)]
    for (const drawing of this.#views.keys()) if (!drawings.includes(drawing)) this.#views.delete(drawing)
    for (const drawing of drawings) if (drawing && !this.#views.has(drawing)) void this.#addView(drawing)
    const focused = screen.panes.find(({ id }) => id === screen.focused)
    const view = this.#viewOf(focused)
    if (this.#followed !== screen.focused && (view || !focused)) {
      this.#followed = screen.focused
      if (view) this.#giveKeys(view)
    }
    this.#shown = focused ?? screen.panes.at(-1)
    this.#terminal?.requestRender()
  }

  async #addView(drawing: Drawing): Promise<void> {
    this.#views.set(drawing, undefined)
    const onError = (error: unknown): void => this.#complain(messageOf(error))
    try {
      const { createTerminalView } = await import('../../paint/index.js')
      const onChange = (): void => this.#terminal?.requestRender()
      const view = await createTerminalView(drawing, { theme: this.#ui.theme.appearance, onChange, onError })
      if (this.#views.has(drawing)) this.#views.set(drawing, view)
      this.update()
    } catch (error) {
      onError(error)
    }
  }

  #viewOf(owner: { drawing?: Drawing | undefined } | undefined): TerminalView | undefined {
    return owner?.drawing && this.#views.get(owner.drawing)
  }

  #giveKeys(chosen: TerminalView | undefined): void {
    for (const view of this.#views.values()) if (view !== chosen) view?.blur()
    chosen?.focus()
  }

  /** A listener hears each key before pi does, also one that is meant for a dialog. Only an editor has `getText`. */
  #takesKey(data: string): boolean {
    const screen = this.#screen
    if (!screen || this.#tui.isKeyRelease(data) || !('getText' in (this.#terminal?.getFocusedComponent() ?? {})))
      return false
    const band = this.#viewOf({ drawing: screen.band })
    const pane = screen.panes.find((open) => this.#viewOf(open)?.isFocused)
    const view = band?.isFocused ? band : this.#viewOf(pane)
    if (this.#tui.matchesKey(data, NEXT_KEY) && this.#views.size > 0) {
      const next = band?.isFocused
        ? undefined
        : screen.panes.toReversed()[pane ? screen.panes.toReversed().indexOf(pane) + 1 : 0]
      this.#giveKeys(next ? this.#viewOf(next) : band?.isFocused ? undefined : band)
      // As in Claude Code, the band starts on its first control.
      if (band?.isFocused) band.handleInput('\t')
      void screen.focus(next?.id)
      return true
    }
    const closing = this.#tui.matchesKey(data, CLOSE_KEY)
      ? this.#shown
      : pane?.closeOnEscape && this.#tui.matchesKey(data, 'escape') && pane
    if (closing) void screen.close(closing.id)
    const isUsed = Boolean(closing) || view?.handleInput(data) === true
    if (pane && !view?.isFocused) void screen.focus(undefined)
    return isUsed
  }

  /** pi ends with an error if a line is wider than the terminal, by its own measure, or if this throws. */
  #render(width: number): string[] {
    const { visibleWidth, truncateToWidth } = this.#tui
    const rows = this.#terminal?.terminal.rows ?? 24
    // Mods are told one width for both, so it is the narrower one.
    const columns = Math.max(width - FRAME_COLUMNS, 1)
    if (this.#size !== (this.#size = `${columns} ${rows}`)) void this.#screen?.resize({ columns, rows })
    let lines: string[]
    try {
      lines = [...this.#paneLines(columns, rows), ...this.#bandLines(columns, rows)]
    } catch (error) {
      lines = [`mod-run: ${safeText(messageOf(error)).replace(/\s+/g, ' ')}`]
    }
    return lines.map((line) => (visibleWidth(line) > width ? truncateToWidth(line, width, '') : line))
  }

  #bandLines(columns: number, rows: number): string[] {
    const view = this.#viewOf({ drawing: this.#screen?.band })
    const lines = view?.lines(columns, Math.max(Math.floor(rows / 3), 1)) ?? []
    const more = view && hiddenRows(view)
    return more ? [...lines, this.#ui.theme.fg('dim', more)] : lines
  }

  #paneLines(columns: number, rows: number): string[] {
    const { visibleWidth, truncateToWidth } = this.#tui
    const shown = this.#shown
    const view = this.#viewOf(shown)
    if (!shown || !view) return []
    const edge = (text: string): string => this.#ui.theme.fg(view.isFocused ? 'accent' : 'dim', text)
    const rule = (left: string, label: string, right: string): string => {
      const text = truncateToWidth(` ${safeText(label).replace(/\s+/g, ' ')} `, columns, '…')
      return edge(`${left}─`) + edge(text) + edge(`${'─'.repeat(Math.max(columns - visibleWidth(text), 0))}─${right}`)
    }
    const height = Math.min(shown.rows ?? Math.floor(rows / 3), Math.floor(rows / 2))
    const body = view.lines(columns, Math.max(height, 1)).map((line) => {
      return `${edge('│')} ${line}${' '.repeat(Math.max(columns - visibleWidth(line), 0))} ${edge('│')}`
    })
    const panes = this.#screen?.panes ?? []
    const titles = panes.map((pane) => (pane === shown && panes.length > 1 ? `[${pane.title}]` : pane.title))
    const keys = [hiddenRows(view), view.isFocused ? 'esc back' : `${NEXT_KEY} focus`, `${CLOSE_KEY} close`]
    return [rule('╭', titles.join(' · '), '╮'), ...body, rule('╰', keys.filter(Boolean).join(' · '), '╯')]
  }
}

function hiddenRows({ hidden: { above, below } }: TerminalView): string {
  return [above > 0 && `↑ ${above} more`, below > 0 && `↓ ${below} more`].filter(Boolean).join(' · ')
}
