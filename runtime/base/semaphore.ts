import type { Cancel } from './cancel.js'

/** Lets `capacity` jobs run at once, and the rest in order of arrival. */
export class Semaphore {
  #free: number
  #waiting: Set<() => void> | undefined

  constructor(capacity: number) {
    this.#free = capacity
  }

  async run<Result>(cancel: Cancel, job: () => Promise<Result>): Promise<Result> {
    if (this.#free > 0) this.#free -= 1
    else await this.#turn(cancel)
    try {
      cancel.throwIfCancelled()
      return await job()
    } finally {
      const [wake] = this.#waiting ?? []
      if (wake) wake()
      else this.#free += 1
    }
  }

  #turn(cancel: Cancel): Promise<void> {
    const waiting = (this.#waiting ??= new Set())
    return new Promise((resolve, reject) => {
      const leave = (reason: Error): void => {
        waiting.delete(wake)
        reject(reason)
      }
      const wake = (): void => {
        waiting.delete(wake)
        cancel.unlisten(leave)
        resolve()
      }
      waiting.add(wake)
      cancel.listen(leave)
    })
  }
}
