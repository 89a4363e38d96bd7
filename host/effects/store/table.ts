/** A value is kept as its JSON, which is what both the file and a large answer need. */
export interface Entry {
  version: number
  json: string
}

/** The keys of one plugin, in the order in which they were first set. */
export class Table {
  /** The last version given out. It spans all keys, so a key that is deleted and set again never repeats one. */
  clock = 0
  /** The size of the keys and values as one JSON object. */
  bytes = 1
  /** Whether anything was set or deleted since the table was read or written. */
  isChanged = false
  readonly #entries = new Map<string, Entry>()

  get entries(): ReadonlyMap<string, Entry> {
    return this.#entries
  }

  /** Returns false, and changes nothing, if the table would grow to more than `maxBytes`. */
  set(key: string, json: string, maxBytes: number): boolean {
    const growth = sizeOf(key, json) - this.#sizeAt(key)
    if (growth > 0 && this.bytes + growth > maxBytes) return false
    this.bytes += growth
    this.#entries.set(key, { version: ++this.clock, json })
    this.isChanged = true
    return true
  }

  delete(key: string): void {
    this.bytes -= this.#sizeAt(key)
    if (this.#entries.delete(key)) this.isChanged = true
  }

  /** Puts back an entry of the file. */
  restore(key: string, entry: Entry): void {
    this.bytes += sizeOf(key, entry.json) - this.#sizeAt(key)
    this.#entries.set(key, entry)
  }

  #sizeAt(key: string): number {
    const entry = this.#entries.get(key)
    return entry ? sizeOf(key, entry.json) : 0
  }
}

/** With its colon and comma. */
function sizeOf(key: string, json: string): number {
  return Buffer.byteLength(JSON.stringify(key)) + Buffer.byteLength(json) + 2
}
