import { createInterface, emitKeypressEvents, type Interface, type Key } from 'node:readline'
import { PassThrough, type Readable } from 'node:stream'
import type { Remark } from '../conversation/types.js'
import { chop, type Line, lineOf, textOf, truncate, widthOf } from '../paint/text.js'
import { type Style, Terminal } from '../terminal/terminal.js'
import { completed } from './completion.js'
import type { Frontend, FrontendUser } from './frontend.js'
import { type Frame, LiveArea } from './live-area.js'

export type Keyboard = Readable & { setRawMode?(isRaw: boolean): unknown }

/** How long an Escape waits for the rest of a sequence. */
const ESCAPE_MS = 50
const HISTORY_LINES = 1000
const INPUT_ROWS = 4
const MENU_ROWS = 6
const STATUS_ROWS = 3
/** What the band and a pane leave to the prompt, and to the last lines above. */
const RESERVED_ROWS = 8

/** A terminal: the pane, the band, status lines and the prompt stay at the bottom, and all else scrolls by above. */
export class LiveFrontend implements Frontend {
  readonly isLive = true
  readonly out: Terminal
  readonly #keyboard: Keyboard
  readonly #output: Terminal['stream']
  readonly #user: FrontendUser
  readonly #area: LiveArea
  /** It edits the line and keeps the history. It has no output, since the line is drawn with the rest. */
  readonly #editor: Interface
  readonly #statuses = new Map<string | undefined, string>()
  readonly #closers: (() => void)[] = []

  /** With Ctrl. */
  readonly #shortcuts: Partial<Record<string, () => unknown>> = {
    c: () => this.#interrupt(),
    l: () => this.#area.clearScreen(),
    o: () => this.#user.view()?.focusNext(),
    x: () => this.#user.view()?.closePane(),
    z: () => this.#suspend(),
  }

  constructor(keyboard: Keyboard, { stream: output }: Terminal, user: FrontendUser) {
    this.#keyboard = keyboard
    this.#output = output
    this.#user = user
    this.#area = new LiveArea(output, () => this.#frame())
    this.out = new Terminal(this.#area.above)
    const editing = { terminal: true, historySize: HISTORY_LINES, escapeCodeTimeout: ESCAPE_MS }
    this.#editor = createInterface({ input: new PassThrough(), ...editing })
      .on('line', (line) => user.inbox.push(line))
      .on('close', () => user.quit())
    // Given the editor itself, Node would switch it to a mode that puts pasted text at the line's end, wherever the cursor is.
    emitKeypressEvents(keyboard, Object.create(this.#editor))
    // A terminal that has closed fails each read, and the return to its old mode.
    keyboard.on('error', () => user.quit())
    this.#listen(keyboard, 'end', () => user.quit())
    this.#listen(keyboard, 'keypress', (text: string | undefined, key: Key) => this.#onKey(text, key))
    this.#listen(output, 'resize', () => this.onChange())
    this.#listen(process, 'exit', () => this.close())
    this.#takeTerminal()
  }

  get size(): Frontend['size'] {
    return { columns: this.#output.columns || 80, rows: Math.max(this.#rows - RESERVED_ROWS, 3) }
  }

  setStatus(status?: Remark): void {
    if (!status) this.#statuses.clear()
    else if (status.text) this.#statuses.set(status.plugin, status.text)
    else this.#statuses.delete(status.plugin)
    this.onChange()
  }

  onChange(): void {
    this.#area.update()
  }

  onSettled(): void {
    this.onChange()
  }

  close(): void {
    for (const close of this.#closers.splice(0)) close()
    this.#returnTerminal()
    this.#keyboard.pause()
  }

  get #rows(): number {
    return this.#output.rows || 24
  }

  #listen<Args extends unknown[]>(
    emitter: NodeJS.EventEmitter,
    event: string,
    listener: (...args: Args) => void,
  ): void {
    const heard = listener as (...args: unknown[]) => void
    emitter.on(event, heard)
    this.#closers.push(() => emitter.off(event, heard))
  }

  #takeTerminal(): void {
    this.#keyboard.setRawMode?.(true)
    this.#area.open()
  }

  #returnTerminal(): void {
    this.#area.close()
    this.#keyboard.setRawMode?.(false)
  }

  /** The whole job stops, as it would at Ctrl+Z in a terminal that is not raw. `kill` returns when it goes on. */
  #suspend(): void {
    if (process.platform === 'win32') return
    this.#returnTerminal()
    process.kill(0, 'SIGTSTP')
    this.#takeTerminal()
  }

  #interrupt(): void {
    if (this.#editor.line !== '') this.#replaceLine('')
    else if (this.#user.inbox.isAsking) this.#user.inbox.dismiss()
    else this.#user.interrupt()
  }

  #onKey(text: string | undefined, key: Key): void {
    const { inbox } = this.#user
    const view = inbox.isAsking ? undefined : this.#user.view()
    const shortcut = key.ctrl ? this.#shortcuts[key.name ?? ''] : undefined
    this.onChange()
    if (shortcut) shortcut()
    else if (view?.handleInput(key.sequence ?? '')) return
    else if (key.name === 'escape') inbox.dismiss()
    else if (key.name !== 'tab') this.#editor.write(text ?? '', key)
    else if (this.#editor.line === '') view?.focusNext()
    else if (!inbox.isAsking) this.#complete()
  }

  #complete(): void {
    const { line } = this.#editor
    const longer = completed(line, this.#user.complete(line))
    if (longer === line) return
    this.#replaceLine(longer)
    // Into the first argument that is to be filled in.
    const blank = longer.indexOf('""')
    for (let at = longer.length; blank >= 0 && at > blank + 1; at--) this.#editor.write('', { name: 'left' })
  }

  #replaceLine(line: string): void {
    for (const name of ['e', 'u']) this.#editor.write('', { ctrl: true, name })
    this.#editor.write(line.replace(/\p{Cc}/gu, ''))
  }

  #frame(): Frame {
    const { columns, rows } = this.size
    const view = this.#user.view()
    const { isAsking } = this.#user.inbox
    const statuses = [...this.#statuses].slice(-STATUS_ROWS)
    const above = [
      ...(view?.lines(columns, rows) ?? []),
      ...statuses.map(([plugin, text]) => this.#fitted('yellow', `${plugin}: ${text}`)),
    ]
    const input = this.#inputRows(isAsking ? '? ' : '> ')
    const lines = [...above, ...input.lines, ...(isAsking ? [] : this.#menuRows())]
    // In a very low terminal the prompt stays, and what is above it goes first.
    const room = Math.max(this.#rows - 1, 1)
    const row = above.length + input.row
    const first = Math.min(Math.max(lines.length - room, 0), row)
    const cursor = { row: row - first, column: input.column, isShown: isAsking || !view?.isFocused }
    return { lines: lines.slice(first, first + room), cursor }
  }

  #inputRows(prompt: string): { lines: string[]; row: number; column: number } {
    const { line, cursor } = this.#editor
    // The hint has no row of its own: where a resize wraps a row beneath the cursor, some terminals move the cursor.
    if (line === '') {
      const hint = this.#user.inbox.isAsking ? 'Enter answers · Esc dismisses' : this.#user.hint()
      const [style, text] = typeof hint === 'string' ? (['dim', hint] as const) : hint
      return { lines: [prompt + this.#fitted(style, text, prompt.length)], row: 0, column: prompt.length }
    }
    // The cell that is added is the cursor's.
    const rowsOf = (text: string): Line[] => chop(lineOf(`${prompt}${text} `), this.size.columns)
    const before = rowsOf(line.slice(0, cursor))
    const first = Math.max(before.length - INPUT_ROWS, 0)
    const lines = rowsOf(line).slice(first, first + INPUT_ROWS)
    return { lines: lines.map(textOf), row: before.length - 1 - first, column: widthOf(before.at(-1) ?? []) - 1 }
  }

  #menuRows(): string[] {
    const completions = this.#user.complete(this.#editor.line)
    const shown = completions.slice(0, completions.length > MENU_ROWS ? MENU_ROWS - 1 : MENU_ROWS)
    const width = Math.max(...shown.map(({ word }) => word.length))
    const rest = completions.slice(shown.length).map(({ word }) => word)
    const rows = [...shown.map(({ word, about }) => `${word.padEnd(width)}  ${about}`), rest.join(' ')]
    return rows.filter(Boolean).map((row) => this.#fitted('dim', `  ${row}`))
  }

  #fitted(style: Style, text: string, indent: number = 0): string {
    // `format` spells out control characters, which takes room, so it comes before the cut too.
    const safe = this.out.format(text.replaceAll('\n', ' '))
    return this.out.format([style, textOf(truncate(lineOf(safe), Math.max(this.size.columns - indent, 1)))])
  }
}
