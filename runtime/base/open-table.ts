const DELETIONS_PER_MAP = 32

/**
 * A map for what is open for a moment, which is mostly one thing. V8 links each table of a long-lived Map to its
 * successor, which keeps every entry alive until a full collection. So the oldest entry needs no Map, and the Map of the
 * others is replaced often. A key is neither `undefined` nor NaN.
 */
export class OpenTable<Key, Value extends object | true> {
  #key: Key | undefined
  #value: Value | undefined
  #others: Map<Key, Value> | undefined
  #deletions = 0

  get size(): number {
    return (this.#key === undefined ? 0 : 1) + (this.#others?.size ?? 0)
  }

  get(key: Key): Value | undefined {
    return key === this.#key ? this.#value : this.#others?.get(key)
  }

  has(key: Key): boolean {
    return this.get(key) !== undefined
  }

  set(key: Key, value: Value): void {
    if (key === this.#key || this.size === 0) {
      this.#key = key
      this.#value = value
    } else (this.#others ??= new Map()).set(key, value)
  }

  delete(key: Key): void {
    if (key === this.#key) this.#key = this.#value = undefined
    else if (this.#others?.delete(key)) {
      const { size } = this.#others
      if (size > 0 && ++this.#deletions < size + DELETIONS_PER_MAP) return
      this.#others = size > 0 ? new Map(this.#others) : undefined
      this.#deletions = 0
    }
  }

  clear(): void {
    this.#key = this.#value = this.#others = undefined
  }

  /** In the order in which they were added. */
  keys(): Key[] {
    const others = this.#others ? [...this.#others.keys()] : []
    return this.#key === undefined ? others : [this.#key, ...others]
  }

  values(): Value[] {
    return this.keys().map((key) => this.get(key)!)
  }
}
