import type { Failure } from '../../runtime/contract/reports.js'
import type { Difference } from './differences.js'

interface Way {
  plugin: string
  kind: string
  event?: string | undefined
}

interface Tally {
  /** How much more often it has happened now than then. */
  excess: number
  latest?: Failure
  /** The line of the step in which it happened last, and how often it did there. */
  line: number
  timesInStep: number
}

/** Counts the ways in which hooks fail, then and now. Only the totals are compared, since a budget runs in real time. */
export class Failures {
  readonly #tallies = new Map<string, Tally>()

  replayed(failure: Failure, line: number): void {
    const tally = this.#tallyOf(failure)
    const timesInStep = tally.line === line ? tally.timesInStep + 1 : 1
    Object.assign(tally, { excess: tally.excess + 1, latest: failure, line, timesInStep })
  }

  recorded(way: Way): void {
    this.#tallyOf(way).excess -= 1
  }

  hasCaughtUp(way: Way): boolean {
    return this.#tallyOf(way).excess >= 0
  }

  /** `cutStep` is the line of a step whose failures the recording may lack. */
  differences(cutStep: number | undefined): Difference[] {
    return [...this.#tallies.values()].flatMap(({ excess, latest, line, timesInStep }): Difference[] => {
      const times = excess - (line === cutStep ? timesInStep : 0)
      if (times <= 0 || !latest) return []
      const { plugin, event, message } = latest
      return [{ kind: 'failed', line, unrecorded: [], omitted: [], failure: { plugin, event, message, times } }]
    })
  }

  #tallyOf({ plugin, kind, event }: Way): Tally {
    const key = JSON.stringify([plugin, kind, event])
    const tally = this.#tallies.get(key) ?? { excess: 0, line: 0, timesInStep: 0 }
    this.#tallies.set(key, tally)
    return tally
  }
}
