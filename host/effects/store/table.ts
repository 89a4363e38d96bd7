export interface Entry {
  key: string
  version: number
  value: unknown
}

/** The keys of one plugin, in the order in which they were first set. */
export class Table {
  /** The last version given out. It spans all keys, so a key that is deleted and set again never repeats one. */
  clock: number
  /** The size of the keys and values as one JSON object. */
  bytes = 1
  /** Whether anything was set or deleted since the table was made. */
  isChanged = false
  readonly #entries = new Map<string, { entry: Entry; bytes: number }>()

  constructor(clock = 0, entries: readonly Entry[] = []) {
    this.clock = clock
    for (const entry of entries) this.#put(entry, sizeOf(entry.key, entry.value))
  }

  get(key: string): Entry | undefined {
    return this.#entries.get(key)?.entry
  }

  entries(): Entry[] {
    return Array.from(this.#entries.values(), ({ entry }) => entry)
  }

  /** Returns false, and changes nothing, if the table would grow to more than `maxBytes`. */
  set(key: string, value: unknown, maxBytes: number): boolean {
    const bytes = sizeOf(key, value)
    const growth = bytes - this.#sizeAt(key)
    if (growth > 0 && this.bytes + growth > maxBytes) return false
    this.#put({ key, version: ++this.clock, value }, bytes)
    this.isChanged = true
    return true
  }

  delete(key: string): void {
    this.bytes -= this.#sizeAt(key)
    if (this.#entries.delete(key)) this.isChanged = true
  }

  #put(entry: Entry, bytes: number): void {
    this.bytes += bytes - this.#sizeAt(entry.key)
    this.#entries.set(entry.key, { entry, bytes })
  }

  #sizeAt(key: string): number {
    return this.#entries.get(key)?.bytes ?? 0
  }
}

function sizeOf(key: string, value: unknown): number {
  return Buffer.byteLength(`${JSON.stringify(key)}:${JSON.stringify(value)},`)
}
