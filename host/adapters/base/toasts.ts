const MAX_TOASTS = 5

/** For an agent that writes a toast over the one before it: those that are still due are shown as one. */
export class Toasts {
  readonly #shownMs: number
  #due: { text: string; at: number }[] = []

  constructor(shownMs: number) {
    this.#shownMs = shownMs
  }

  /** Gives the text to show now. */
  add(text: string): string {
    const at = performance.now()
    this.#due = [...this.#due.filter((toast) => at - toast.at < this.#shownMs), { text, at }].slice(-MAX_TOASTS)
    return this.#due.map((toast) => toast.text).join('\n')
  }

  clear(): void {
    this.#due = []
  }
}
