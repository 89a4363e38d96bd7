import { Writable } from 'node:stream'
import stringWidth from 'string-width'
import type { Terminal } from '../terminal/terminal.js'

const CSI = '\x1b['
const [HIDE_CURSOR, SHOW_CURSOR] = [`${CSI}?25l`, `${CSI}?25h`]
/** A terminal that finds an emoji wider than we do must not make two rows of a line. */
const [NO_WRAP, WRAP] = [`${CSI}?7l`, `${CSI}?7h`]
/** A terminal that knows these shows the whole update at once. */
const [BEGIN_UPDATE, END_UPDATE] = [`${CSI}?2026h`, `${CSI}?2026l`]

export interface Frame {
  /** No wider than the terminal, and fewer than its rows. */
  lines: string[]
  cursor: { row: number; column: number; isShown: boolean }
}

const EMPTY: Frame = { lines: [], cursor: { row: 0, column: 0, isShown: true } }

/** The last rows of a terminal, drawn again and again. What is written to `above` scrolls by and stays. */
export class LiveArea {
  readonly above: Terminal['stream']
  readonly #output: Terminal['stream']
  readonly #draw: () => Frame
  #shown = EMPTY
  #waiting = ''
  #scheduled: NodeJS.Immediate | undefined
  #isOpen = false

  constructor(output: Terminal['stream'], draw: () => Frame) {
    this.#output = output
    this.#draw = draw
    const above = new Writable({
      decodeStrings: false,
      write: (text: string, _encoding, done) => {
        if (this.#isOpen) this.#waiting += text
        else output.write(text)
        this.update()
        done()
      },
    })
    this.above = Object.assign(above, { isTTY: true, hasColors: () => output.hasColors?.() === true })
  }

  open(): void {
    this.#isOpen = true
    this.update()
  }

  /** Draws soon, once for any number of calls. */
  update(): void {
    if (!this.#isOpen) return
    this.#scheduled ??= setImmediate(() => {
      this.#scheduled = undefined
      const frame = this.#draw()
      if (this.#waiting !== '' || JSON.stringify(frame) !== JSON.stringify(this.#shown)) this.#show(frame)
    })
  }

  clearScreen(): void {
    this.#output.write(`${CSI}H${CSI}2J`)
    this.#shown = EMPTY
    this.update()
  }

  /** Erases the area at once, and shows the cursor. */
  close(): void {
    clearImmediate(this.#scheduled)
    this.#scheduled = undefined
    if (this.#isOpen) this.#show(EMPTY)
    this.#isOpen = false
  }

  #show(frame: Frame): void {
    const { lines, cursor } = frame
    const erase = `${move(this.#rowsAboveCursor(), 'A')}\r${CSI}J`
    const place = `${move(lines.length - 1 - cursor.row, 'A')}\r${move(cursor.column, 'C')}`
    const area = NO_WRAP + lines.join('\n') + WRAP + place + (cursor.isShown ? SHOW_CURSOR : '')
    this.#output.write(BEGIN_UPDATE + HIDE_CURSOR + erase + this.#waiting + area + END_UPDATE)
    this.#waiting = ''
    this.#shown = frame
  }

  /** A terminal that has become narrower has wrapped what it shows. */
  #rowsAboveCursor(): number {
    const { lines, cursor } = this.#shown
    const columns = this.#output.columns || Infinity
    const heights = lines.slice(0, cursor.row).map((line) => Math.max(Math.ceil(stringWidth(line) / columns), 1))
    return heights.reduce((sum, rows) => sum + rows, Math.floor(cursor.column / columns))
  }
}

function move(cells: number, direction: 'A' | 'C'): string {
  return cells > 0 ? `${CSI}${cells}${direction}` : ''
}
