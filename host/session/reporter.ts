import { ModError } from '../../runtime/base/errors.js'
import { didYouMean } from '../base/suggest.js'
import { REPORTS, type SessionEvents, type SessionListeners } from '../base/reports.js'

type Listener = (report: never) => void

/** A session's listeners. */
export class Reporter {
  readonly #listeners = new Map<string, Set<Listener>>()

  constructor(listeners: SessionListeners = {}) {
    for (const [name, listener] of Object.entries(listeners))
      if (listener) this.on(name as keyof SessionEvents, listener as never)
  }

  has(name: keyof SessionEvents): boolean {
    return (this.#listeners.get(name)?.size ?? 0) > 0
  }

  on<Name extends keyof SessionEvents>(name: Name, listener: (report: SessionEvents[Name]) => void): () => void {
    if (!REPORTS.includes(name)) {
      throw new ModError('REPORT_UNKNOWN', {
        message: `A session reports no "${name}".${didYouMean(String(name), REPORTS)}`,
      })
    }
    const listeners = this.#listeners.get(name) ?? new Set()
    this.#listeners.set(name, listeners.add(listener))
    return () => void listeners.delete(listener)
  }

  emit<Name extends keyof SessionEvents>(name: Name, report: SessionEvents[Name]): void {
    for (const listener of this.#listeners.get(name) ?? []) {
      try {
        listener(report as never)
      } catch (error) {
        // It is the host's own bug, and must not pass for the failure of the mod that was being reported.
        queueMicrotask(() => {
          throw error
        })
      }
    }
  }
}
