import { cut } from '../../../runtime/base/data.js'
import type { Notice } from '../../base/reports.js'
import { flagFor, type GrantName } from './names.js'

/** A mod that walks a tree of files is refused at each one. Past this many targets, one notice stands for the rest. */
const TARGETS_NAMED = 8
const FLAG_CHARS = 1000

interface RefusedCall {
  /** The plugin that lacks the grant: the caller, or one whose hook the call passed. */
  plugin: string
  caller: string | undefined
  event: string
  grant: GrantName
  flag: string
}

/** Tells the user of each missing grant once. Most mods catch the error, and then seem to do nothing. */
export class RefusalNotices {
  readonly #notify: ((notice: Notice) => void) | undefined
  /** The flags that have been suggested, by plugin and grant. */
  readonly #suggested = new Map<string, Set<string>>()

  constructor(notify: ((notice: Notice) => void) | undefined) {
    this.#notify = notify
  }

  report({ plugin, caller, event, grant, flag: wholeFlag }: RefusedCall): void {
    const key = `${grant} ${plugin}`
    const flag = cut(wholeFlag, FLAG_CHARS)
    const flags = this.#suggested.get(key) ?? new Set<string>()
    if (flags.has(flag) || flags.size > TARGETS_NAMED) return
    this.#suggested.set(key, flags.add(flag))
    const call = plugin === caller ? `Its call of $.${event}` : `A call of $.${event} by ${caller}, which it hooks,`
    const message =
      flags.size > TARGETS_NAMED
        ? `More calls were refused for lack of the grant "${grant}", and are not listed. ${flagFor(grant)} would allow all.`
        : `${call} was refused for lack of the grant "${grant}". To allow it: ${flag}`
    this.#notify?.({ code: 'GRANT_MISSING', plugin, message })
  }
}
