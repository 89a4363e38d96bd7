import type { Cancel } from './cancel.js'

/** Lets `capacity` jobs run at once, and the rest in order of arrival. */
export class Semaphore {
  #free: number
  #waiting: Set<() => void> | undefined

  constructor(capacity: number) {
    this.#free = capacity
  }

  async run<Result>(job: () => Promise<Result>, cancel?: Cancel): Promise<Result> {
    if (this.#free > 0) this.#free -= 1
    else await this.#turn(cancel)
    try {
      cancel?.throwIfCancelled()
      return await job()
    } finally {
      const wake = this.#waiting?.values().next().value
      if (wake) wake()
      else this.#free += 1
    }
  }

  #turn(cancel: Cancel | undefined): Promise<void> {
    const waiting = (this.#waiting ??= new Set())
    return new Promise((resolve, reject) => {
      const leave = (reason: Error): void => {
        waiting.delete(wake)
        reject(reason)
      }
      const wake = (): void => {
        waiting.delete(wake)
        cancel?.unlisten(leave)
        resolve()
      }
      waiting.add(wake)
      cancel?.listen(leave)
    })
  }
}

/** Runs the jobs of one key one after another. It keeps nothing for a key that is idle. */
export class KeyedQueue {
  readonly #queues = new Map<string, { semaphore: Semaphore; jobs: number }>()

  async run<Result>(key: string, job: () => Promise<Result>, cancel?: Cancel): Promise<Result> {
    const queue = this.#queues.get(key) ?? { semaphore: new Semaphore(1), jobs: 0 }
    this.#queues.set(key, queue)
    queue.jobs += 1
    try {
      return await queue.semaphore.run(job, cancel)
    } finally {
      if (--queue.jobs === 0) this.#queues.delete(key)
    }
  }
}
