/** Runs the jobs of one key one after another, in the order in which they came. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>()

  take<Result>(key: string, job: () => Promise<Result>): Promise<Result> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(job)
    const forget = (): void => {
      if (this.#last.get(key) === ended) this.#last.delete(key)
    }
    const ended = result.then(forget, forget)
    this.#last.set(key, ended)
    return result
  }
}
