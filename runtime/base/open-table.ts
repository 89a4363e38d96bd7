/**
 * A map for what is open for a moment. V8 links each table of a long-lived Map to its successor, which keeps every
 * entry alive until a full collection; starting a new Map whenever this one is empty lets them die young.
 */
export class OpenTable<Key, Value> {
  #entries = new Map<Key, Value>()

  get size(): number {
    return this.#entries.size
  }

  get(key: Key): Value | undefined {
    return this.#entries.get(key)
  }

  has(key: Key): boolean {
    return this.#entries.has(key)
  }

  set(key: Key, value: Value): void {
    this.#entries.set(key, value)
  }

  delete(key: Key): void {
    if (this.#entries.size === 1 && this.#entries.has(key)) this.clear()
    else this.#entries.delete(key)
  }

  clear(): void {
    this.#entries = new Map()
  }

  keys(): Key[] {
    return [...this.#entries.keys()]
  }

  values(): Value[] {
    return [...this.#entries.values()]
  }
}
