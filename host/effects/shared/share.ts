import { untilAborted } from '../../base/waiting.js'

/** What one call has taken of its plugin's share. */
export interface Hold {
  /** To be awaited before the call reads or builds that many bytes. */
  take(bytes: number, signal: AbortSignal): Promise<void>
  release(): void
}

/**
 * The memory that one plugin's answers may fill while they are made. Once it is used up, one call at a time may go
 * past it, so calls that each hold a part of their answer never wait for each other for good.
 */
export class Share {
  #freeBytes: number
  #overdrawnBy: Hold | undefined
  /** In order of arrival. Each returns whether its call could go on. */
  readonly #waiting = new Set<() => boolean>()

  constructor(bytes: number) {
    this.#freeBytes = bytes
  }

  hold(): Hold {
    let heldBytes = 0
    let isReleased = false
    const tryTake = (bytes: number): boolean => {
      if (isReleased) return true
      if (bytes > this.#freeBytes && (this.#overdrawnBy ??= hold) !== hold) return false
      this.#freeBytes -= bytes
      heldBytes += bytes
      return true
    }
    const hold: Hold = {
      take: async (bytes, signal) => {
        if (bytes === 0 || tryTake(bytes)) return
        await untilAborted(
          new Promise((resolve) => this.#waiting.add(() => tryTake(bytes) && (resolve(true), true))),
          signal,
        )
      },
      release: () => {
        isReleased = true
        if (heldBytes === 0) return
        this.#freeBytes += heldBytes
        heldBytes = 0
        if (this.#overdrawnBy === hold) this.#overdrawnBy = undefined
        for (const resume of this.#waiting) if (resume()) this.#waiting.delete(resume)
      },
    }
    return hold
  }
}
