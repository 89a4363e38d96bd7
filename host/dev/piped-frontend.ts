import { createInterface, type Interface } from 'node:readline'
import type { Readable } from 'node:stream'
import type { Remark } from '../conversation/types.js'
import type { Terminal } from '../terminal/terminal.js'
import type { Frontend, FrontendUser } from './frontend.js'
import { INDENT } from './stand-ins.js'

/** Reads lines and writes lines. The band and the pane are printed after each line that changed them. */
export class PipedFrontend implements Frontend {
  readonly isLive = false
  readonly out: Terminal
  readonly size: Frontend['size']
  readonly #user: FrontendUser
  readonly #reader: Interface
  #printed = ''

  constructor(input: Readable, out: Terminal, user: FrontendUser) {
    this.out = out
    this.#user = user
    // Nothing scrolls here, so there are rows for all of a long pane.
    this.size = { columns: out.stream.columns || 80, rows: 200 }
    this.#reader = createInterface({ input, crlfDelay: Infinity })
      .on('line', (line) => user.inbox.push(line))
      .on('close', () => user.inbox.end())
      .on('error', () => user.inbox.end())
  }

  setStatus(status?: Remark): void {
    if (status?.text) this.out.line(INDENT, ['dim', 'status '], ['cyan', status.plugin ?? ''], `: ${status.text}`)
  }

  onChange(): void {}

  onSettled(): void {
    const lines = this.#user.view()?.lines(this.size.columns, this.size.rows) ?? []
    const text = lines.map((line) => `${line}\n`).join('')
    if (text !== this.#printed) this.out.stream.write((this.#printed = text))
  }

  close(): void {
    this.#reader.close()
  }
}
