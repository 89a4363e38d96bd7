import { stripVTControlCharacters } from 'node:util'
import { createTerminalView, type TerminalView, type TerminalViewOptions } from '../paint/terminal-view.js'
import { keyReader } from '../paint/keys.js'
import { lineOf, textOf, truncate, widthOf } from '../paint/text.js'
import type { Drawing } from '../session/drawing.js'
import type { OpenPane, Screen } from './screen.js'

export interface ScreenViewOptions extends Omit<TerminalViewOptions, 'props'> {
  /** The names of the host's keys for `focusNext` and `closePane`, which the frame shows. */
  keys: { next: string; close: string }
  /** Styles a piece of a pane's frame. */
  edge(text: string, isFocused: boolean): string
}

/** A pane's two edges, each with a cell of padding. Mods are told one width for all sites, so it is the pane's. */
export const FRAME_COLUMNS = 4
const FRAME_ROWS = 2

/** A conversation's screen as lines of a terminal: one pane in a frame, the band beneath, and which has the keys. */
export class ScreenView {
  readonly #screen: Screen
  readonly #options: ScreenViewOptions
  /** A view is missing while the painter loads. */
  readonly #views = new Map<Drawing, TerminalView | undefined>()
  readonly #readKeys = keyReader()
  #size = ''
  /** The pane that the screen last gave the keys to. */
  #followed: string | undefined
  /** The pane that last had the keys stays in front, until another is opened. */
  #front: { pane: OpenPane | undefined; newest: OpenPane | undefined } = { pane: undefined, newest: undefined }
  #adding: Promise<unknown> = Promise.resolve()

  constructor(screen: Screen, options: ScreenViewOptions) {
    this.#screen = screen
    this.#options = options
  }

  /** Whether no mod draws anything. */
  get isEmpty(): boolean {
    return this.#views.size === 0
  }

  get isFocused(): boolean {
    return [...this.#views.values()].some((view) => view?.isFocused)
  }

  /** Call it whenever the screen has changed. It resolves once `lines` has all that the screen holds now. */
  async update(): Promise<void> {
    const { band, panes } = this.#screen
    // Where no mod draws a band, the painter is never loaded.
    const drawings = [band?.tree.type === 'engine' ? undefined : band, ...panes.map(({ drawing }) => drawing)]
    for (const drawing of this.#views.keys()) if (!drawings.includes(drawing)) this.#views.delete(drawing)
    const added = drawings.flatMap((drawing) => (drawing && !this.#views.has(drawing) ? this.#add(drawing) : []))
    if (added.length > 0) this.#adding = Promise.all([this.#adding, ...added])
    this.#follow()
    await this.#adding
  }

  /** Moves the keys on: through the panes from the front, then to the band, and then back to the host. */
  focusNext(): void {
    const band = this.#viewOf(this.#screen.band)
    const panes = this.#screen.panes.toReversed()
    const held = this.#focusedPane()
    const next = band?.isFocused ? undefined : panes[held ? panes.indexOf(held) + 1 : 0]
    this.#giveKeys(next ? this.#viewOf(next.drawing) : band?.isFocused ? undefined : band)
    // As in Claude Code, the band starts on its first control.
    if (band?.isFocused) band.handleInput('\t')
    void this.#screen.focus(next?.id)
    this.#follow()
  }

  /** Answers `$.ui.focus`. It moves the ring within a pane that has the keys, and never takes them from the person. */
  async focusControl(plugin: string, paneId: string, key: string | undefined): Promise<{ deny?: string }> {
    // The pane may have been opened a moment ago.
    await this.#screen.refresh()
    await this.update()
    const pane = this.#focusedPane()
    if (pane?.id !== paneId || pane.plugin !== plugin) return { deny: 'That pane does not have the keys.' }
    this.#viewOf(pane.drawing)?.focus(key)
    return {}
  }

  /** Closes the pane in front, as the person would. False if there is none. */
  closePane(): boolean {
    const { pane } = this.#front
    if (pane) void this.#screen.close(pane.id)
    return pane !== undefined
  }

  /** Takes what the terminal sent. False if it is the host's. */
  handleInput(input: string): boolean {
    const pane = this.#focusedPane()
    const view = this.#viewOf(pane ? pane.drawing : this.#screen.band)
    if (!view?.isFocused) return false
    const isUsed = view.handleInput(input)
    if (!pane || view.isFocused) return isUsed
    void this.#screen.focus(undefined)
    this.#follow()
    if (pane.closeOnEscape && this.#readKeys(input).some(({ key }) => key === 'escape'))
      void this.#screen.close(pane.id)
    return isUsed
  }

  /** What to show in `width` cells and about `rows` lines. The mods are told of a new size. */
  lines(width: number, rows: number): string[] {
    const columns = Math.max(width - FRAME_COLUMNS, 1)
    if (this.#size !== (this.#size = `${columns} ${rows}`)) void this.#screen.resize({ columns, rows })
    const band = this.#bandLines(columns, Math.max(Math.floor(rows / 2), 1))
    return [...this.#paneLines(columns, Math.max(rows - band.length - FRAME_ROWS, 1)), ...band]
  }

  async #add(drawing: Drawing): Promise<void> {
    this.#views.set(drawing, undefined)
    try {
      const view = await createTerminalView(drawing, this.#options)
      if (this.#views.has(drawing)) this.#views.set(drawing, view)
      this.#follow()
    } catch (error) {
      this.#options.onError?.(error)
    }
  }

  #follow(): void {
    const { panes, focused: id } = this.#screen
    const focused = panes.find((pane) => pane.id === id)
    const view = this.#viewOf(focused?.drawing)
    if (this.#followed !== id && (view || !focused)) {
      this.#followed = id
      if (view) this.#giveKeys(view)
    }
    const newest = panes.at(-1)
    const kept = newest === this.#front.newest ? panes.find((pane) => pane === this.#front.pane) : undefined
    this.#front = { pane: focused ?? kept ?? newest, newest }
    this.#options.onChange?.()
  }

  #viewOf(drawing: Drawing | undefined): TerminalView | undefined {
    return drawing && this.#views.get(drawing)
  }

  #focusedPane(): OpenPane | undefined {
    return this.#screen.panes.find(({ drawing }) => this.#viewOf(drawing)?.isFocused)
  }

  #giveKeys(chosen: TerminalView | undefined): void {
    for (const view of this.#views.values()) if (view !== chosen) view?.blur()
    chosen?.focus()
  }

  #bandLines(columns: number, rows: number): string[] {
    const view = this.#viewOf(this.#screen.band)
    const lines = view?.lines(columns, rows) ?? []
    const more = view && hiddenRows(view)
    return more ? [...lines, this.#options.edge(this.#fitted(more, columns), false)] : lines
  }

  #paneLines(columns: number, rows: number): string[] {
    const { pane } = this.#front
    const view = this.#viewOf(pane?.drawing)
    if (!pane || !view) return []
    const edge = (text: string): string => this.#options.edge(text, view.isFocused)
    const rule = (left: string, labels: string[], right: string): string => {
      const text = this.#fitted(` ${labels.filter(Boolean).join(' · ')} `, columns)
      return edge(`${left}─${text}${'─'.repeat(roomAfter(text, columns))}─${right}`)
    }
    const body = view
      .lines(columns, Math.max(Math.min(pane.rows ?? rows, rows), 1))
      .map((line) => `${edge('│')} ${line}${' '.repeat(roomAfter(line, columns))} ${edge('│')}`)
    const { panes } = this.#screen
    const { next, close } = this.#options.keys
    const titles = panes.map((each) => (each === pane && panes.length > 1 ? `[${each.title}]` : each.title))
    const keys = [hiddenRows(view), view.isFocused ? 'esc back' : `${next} focus`, `${close} close`]
    return [rule('╭', titles, '╮'), ...body, rule('╰', keys, '╯')]
  }

  /** The painter's lines hold no control character, whatever a title does. */
  #fitted(text: string, columns: number): string {
    return textOf(truncate(lineOf(this.#options.mask?.(text) ?? text), columns))
  }
}

function roomAfter(line: string, columns: number): number {
  return Math.max(columns - widthOf(lineOf(stripVTControlCharacters(line))), 0)
}

function hiddenRows({ hidden: { above, below } }: TerminalView): string {
  return [above > 0 && `↑ ${above} more`, below > 0 && `↓ ${below} more`].filter(Boolean).join(' · ')
}
