import { Semaphore } from '../../runtime/base/semaphore.js'
import { untilAborted } from '../base/waiting.js'

type Reader = (line: string | undefined) => void

/** The lines that the author types. Each goes to an open question if there is one, and otherwise to the session. */
export class Inbox {
  readonly #waiting: string[] = []
  readonly #questions = new Semaphore(1)
  #taken = 0
  #session: Reader | undefined
  #question: Reader | undefined
  #isEnded = false

  get isAsking(): boolean {
    return this.#question !== undefined
  }

  push(line: string): void {
    const reader = this.#question ?? this.#session
    if (reader) reader(line)
    else this.#waiting.push(line)
  }

  dismiss(): void {
    this.#question?.(undefined)
  }

  /** No more lines will come. Those that wait are still handed out. */
  end(): void {
    this.#isEnded = true
    this.dismiss()
    this.#session?.(undefined)
  }

  /** The next line for the session, or nothing at the end. */
  next(): Promise<string | undefined> {
    return this.#read((reader) => (this.#session = reader))
  }

  /** Calls `show` when it is this question's turn. Nothing comes back for one that was dismissed or withdrawn. */
  answer(show: () => void, signal: AbortSignal): Promise<string | undefined> {
    return this.#questions.run(async () => {
      if (signal.aborted) return undefined
      show()
      const answer = this.#read((reader) => (this.#question = reader))
      return untilAborted(answer, signal).catch(() => void this.dismiss())
    })
  }

  async #read(setReader: (reader: Reader | undefined) => void): Promise<string | undefined> {
    if (this.#taken < this.#waiting.length) return this.#waiting[this.#taken++]
    // Not `shift`, which makes a long script quadratic.
    this.#waiting.length = this.#taken = 0
    if (this.#isEnded) return undefined
    return new Promise((resolve) =>
      setReader((line) => {
        setReader(undefined)
        resolve(line)
      }),
    )
  }
}
