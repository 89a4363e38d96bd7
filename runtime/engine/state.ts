import type { RaisedEvent } from '../chain/link.js'
import { OpenTable } from '../base/open-table.js'
import { type Fields, Refusal } from '../contract/rows/row.js'
import { eventRow } from '../contract/table.js'
import type { SavedState, StateEntry } from '../wire/session-messages.js'

type Reading = Pick<StateEntry, 'value' | 'version'>
type Reference = Pick<StateEntry, 'plugin' | 'key' | 'id'>

const UNWRITTEN: Reading = { value: undefined, version: 0 }

export function stateKey({ plugin, key, id }: Reference): string {
  return JSON.stringify([plugin, key, id])
}

/** The event whose hook made a call. A noun works for its caller. */
function callingEvent({ cause }: RaisedEvent): RaisedEvent | undefined {
  const above = cause?.dispatch
  return above && !eventRow(above.event) ? callingEvent(above) : above
}

export interface StateObserver {
  onRead?(key: string, isLatest: boolean, call: RaisedEvent): void
  onWrite(entry: StateEntry, saved: SavedState): void
}

/** `$.state`. It is read here, beside the realms; the host holds a copy, which outlives the worker. */
export class StateTable {
  readonly observers = new Set<StateObserver>()
  readonly #limitBytes: number
  readonly #entries = new Map<string, Reading & { bytes: number }>()
  readonly #bytesByPlugin = new Map<string, number>()
  /** For each event of an open call that has read: what others have overwritten since, so that it keeps seeing one moment. */
  readonly #moments = new OpenTable<RaisedEvent, Map<string, Reading>>()

  constructor(limitBytes: number, saved: readonly SavedState[]) {
    this.#limitBytes = limitBytes
    for (const [name, json] of saved) {
      const [plugin, key, id] = JSON.parse(name) as [string, string, string | null]
      const [version, value] = JSON.parse(json) as [number, unknown]
      this.#store({ plugin, key, id: id ?? undefined, value, version })
    }
  }

  latest(reference: Fields): Reading {
    return this.#entries.get(stateKey(reference as Reference)) ?? UNWRITTEN
  }

  get(reference: Fields, call: RaisedEvent): Reading {
    const reader = callingEvent(call)
    if (reader && !call.root.isOver && !this.#moments.has(reader)) {
      this.#moments.set(reader, new Map())
      call.root.onEnd.push(() => this.#moments.delete(reader))
    }
    const key = stateKey(reference as Reference)
    const latest = this.#entries.get(key) ?? UNWRITTEN
    const { value, version } = (reader && this.#moments.get(reader)?.get(key)) ?? latest
    for (const observer of this.observers) observer.onRead?.(key, version === latest.version, call)
    return { value, version }
  }

  set(input: Fields, call: RaisedEvent): { isSet: boolean; version: number } {
    const { plugin, key, id, value, ifVersion } = input as Reference & { value?: unknown; ifVersion?: number }
    const name = stateKey({ plugin, key, id })
    const held = this.#entries.get(name) ?? UNWRITTEN
    // A writer sees the present from here on, or a retry after a missed version could never succeed.
    const writer = callingEvent(call)
    if (writer) this.#moments.get(writer)?.clear()
    if (ifVersion !== undefined && ifVersion !== held.version) return { isSet: false, version: held.version }
    const entry = { plugin, key, id, value, version: held.version + 1 }
    const saved = this.#store(entry, name)
    for (const reader of this.#moments.keys()) {
      const moment = this.#moments.get(reader)!
      if (reader !== writer && !moment.has(name)) moment.set(name, held)
    }
    for (const observer of this.observers) observer.onWrite(entry, saved)
    return { isSet: true, version: entry.version }
  }

  clear(): void {
    this.#entries.clear()
    this.#bytesByPlugin.clear()
  }

  #store(entry: StateEntry, name = stateKey(entry)): SavedState {
    const json = JSON.stringify(entry.value)
    const bytes = name.length + json.length
    const total = (this.#bytesByPlugin.get(entry.plugin) ?? 0) - (this.#entries.get(name)?.bytes ?? 0) + bytes
    if (total > this.#limitBytes)
      throw new Refusal(`${entry.plugin}: its $.state would exceed limits.stateBytes (${this.#limitBytes})`)
    this.#bytesByPlugin.set(entry.plugin, total)
    this.#entries.set(name, { value: entry.value, version: entry.version, bytes })
    return [name, `[${entry.version},${json}]`]
  }
}
