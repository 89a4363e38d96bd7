import { ModError } from '../../runtime/base/errors.js'
import { Secrets } from '../../runtime/base/mask.js'
import { mapText } from '../../runtime/base/text.js'
import { didYouMean } from '../base/suggest.js'
import { REPORTS, type SessionEvents, type SessionListeners } from '../base/reports.js'

type Listener<Name extends keyof SessionEvents> = (report: SessionEvents[Name]) => void

/** The fields that programs branch on. They never hold a secret, though a short one may match them by chance. */
const UNMASKED = new Set(['code', 'kind', 'plugin', 'event', 'outcome', 'to'])

/** A session's listeners. No report reaches them with the value of a sensitive option in it. */
export class Reporter {
  readonly #listeners: { [Name in keyof SessionEvents]: Set<Listener<Name>> } = {
    log: new Set(),
    failure: new Set(),
    notice: new Set(),
    recovery: new Set(),
    trace: new Set(),
  }
  readonly #secrets = new Secrets()

  constructor(listeners: SessionListeners = {}) {
    for (const [name, listener] of Object.entries(listeners))
      if (listener) this.on(name as keyof SessionEvents, listener as Listener<keyof SessionEvents>)
  }

  hide(secrets: readonly string[]): void {
    this.#secrets.add(secrets)
  }

  has(name: keyof SessionEvents): boolean {
    return this.#listeners[name].size > 0
  }

  on<Name extends keyof SessionEvents>(name: Name, listener: Listener<Name>): () => void {
    if (!REPORTS.includes(name)) {
      throw new ModError('REPORT_UNKNOWN', {
        message: `A session reports no "${name}".${didYouMean(String(name), REPORTS)}`,
      })
    }
    const listeners = this.#listeners[name].add(listener)
    return () => void listeners.delete(listener)
  }

  emit<Name extends keyof SessionEvents>(name: Name, given: SessionEvents[Name]): void {
    if (!this.has(name)) return
    const report = this.#secrets.isEmpty ? given : this.#masked(given)
    for (const listener of this.#listeners[name]) {
      try {
        listener(report)
      } catch (error) {
        // It is the host's own bug, and must not pass for the failure of the mod that was being reported.
        queueMicrotask(() => {
          throw error
        })
      }
    }
  }

  #masked<Report extends object>(report: Report): Report {
    const { mask } = this.#secrets
    return Object.fromEntries(
      Object.entries(report).map(([field, value]) => [field, UNMASKED.has(field) ? value : mapText(value, mask)]),
    ) as Report
  }
}
