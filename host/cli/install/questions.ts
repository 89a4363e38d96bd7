import { createInterface, type Interface } from 'node:readline'
import { Writable } from 'node:stream'
import { untilAborted } from '../../base/waiting.js'
import type { Io } from '../base/io.js'
import { safeText } from '../../../runtime/base/text.js'

/** Asks the person at the terminal. Whoever makes one calls `close`. */
export class Questions {
  readonly #io: Io
  readonly #stop: AbortController
  #reader: { editor: Interface; lines: AsyncIterator<string> } | undefined
  #isEchoed = true
  #hasEnded = false

  /** Ctrl+C and Ctrl+D abort `stop`. */
  constructor(io: Io, stop: AbortController) {
    this.#io = io
    this.#stop = stop
  }

  /** A person who cannot see the questions cannot agree to anything. */
  get canAsk(): boolean {
    return this.#io.stdout.stream.isTTY === true && this.#io.stdin.isTTY === true
  }

  async text(question: string, { isSecret = false } = {}): Promise<string> {
    const { editor, lines } = (this.#reader ??= this.#open())
    editor.setPrompt(`${safeText(question).replaceAll('\n', ' ')} `)
    // Answers that were typed ahead outlast the input's end, and a closed editor may not prompt.
    if (this.#hasEnded) this.#io.stdout.line(editor.getPrompt())
    else editor.prompt()
    this.#isEchoed = !isSecret
    try {
      const line = await untilAborted(lines.next(), this.#stop.signal)
      if (!line.done) return line.value.trim()
      this.#stop.abort('SIGINT')
      throw this.#stop.signal.reason
    } finally {
      this.#isEchoed = true
      if (isSecret || this.#stop.signal.aborted) this.#io.stdout.line()
    }
  }

  async confirm(question: string): Promise<boolean> {
    return /^y(es)?$/i.test(await this.text(`${question} [y/N]`))
  }

  close(): void {
    this.#reader?.editor.close()
  }

  #open(): { editor: Interface; lines: AsyncIterator<string> } {
    const { stdin, stdout } = this.#io
    const echo = new Writable({
      write: (chunk, _encoding, done) => {
        if (this.#isEchoed) stdout.stream.write(chunk)
        done()
      },
    })
    const output = Object.assign(echo, { columns: stdout.stream.columns })
    // With a history, the up arrow would show a secret.
    const editor = createInterface({ input: stdin, output, terminal: true, historySize: 0 })
    editor.on('close', () => (this.#hasEnded = true))
    editor.on('SIGINT', () => this.#stop.abort('SIGINT'))
    return { editor, lines: editor[Symbol.asyncIterator]() }
  }
}
