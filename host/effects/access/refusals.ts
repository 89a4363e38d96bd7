import { cut } from '../../../runtime/base/data.js'
import type { Notice } from '../../base/reports.js'
import { flagFor, type GrantName } from './names.js'

/** A mod that walks a tree of files is refused at each one. Past this many targets, one notice stands for the rest. */
const TARGETS_NAMED = 8
const FLAG_CHARS = 1000

export interface RefusedGrant {
  /** The plugin that lacks the grant: the caller, or one whose hook the call passed. */
  plugin: string
  event: string
  grant: GrantName
}

interface RefusedCall extends RefusedGrant {
  caller: string | undefined
  flag: string
}

export interface RefusalListeners {
  notify?(notice: Notice): void
  /** Hears every refusal, where `notify` hears each once. */
  grantRefused?(refusal: RefusedGrant): void
}

/** Tells the user of each missing grant once. Most mods catch the error, and then seem to do nothing. */
export class RefusalNotices {
  readonly #listeners: RefusalListeners
  /** The flags that have been suggested, by plugin and grant. */
  readonly #suggested = new Map<string, Set<string>>()

  constructor(listeners: RefusalListeners) {
    this.#listeners = listeners
  }

  report({ plugin, caller, event, grant, flag: wholeFlag }: RefusedCall): void {
    this.#listeners.grantRefused?.({ plugin, event, grant })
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
    this.#listeners.notify?.({ code: 'GRANT_MISSING', plugin, message })
  }
}
