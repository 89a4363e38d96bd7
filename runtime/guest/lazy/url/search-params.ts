type Pair = [name: string, value: string]

/** The pairs behind a URLSearchParams, which its URL shares. */
interface Query {
  pairs: Pair[]
  /** Set by every change; the URL catches up when it is next read, so that many appends cost one update. */
  isChanged: boolean
}

/** In Unicode mode this class matches lone surrogates only. */
const wellFormed = (value: unknown): string => `${value}`.replace(/[\ud800-\udfff]/gu, '\ufffd')

const encode = (text: string): string =>
  encodeURIComponent(text).replace(/%20|[!'()~]/g, (found) =>
    found === '%20' ? '+' : `%${found.charCodeAt(0).toString(16).toUpperCase()}`,
  )

export const serialize = (pairs: Pair[]): string =>
  pairs.map(([name, value]) => `${encode(name)}=${encode(value)}`).join('&')

function pairsOf(init: object): Pair[] {
  const entries = Symbol.iterator in init ? (init as Iterable<Iterable<unknown>>) : Object.entries(init)
  return Array.from(entries, (entry) => {
    const pair = typeof entry === 'object' ? [...entry] : []
    if (pair.length !== 2) throw new TypeError('Each query pair must be an iterable [name, value] tuple')
    return pair.map(wellFormed) as Pair
  })
}

function matching(name: unknown, value?: unknown): (pair: Pair) => boolean {
  const wantedName = wellFormed(name)
  const wantedValue = value === undefined ? undefined : wellFormed(value)
  return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue)
}

export interface SearchParamsKit {
  URLSearchParams: new (init?: unknown) => object
  queryOf(params: object): Query
}

export function createSearchParams(parse: (text: string) => Pair[]): SearchParamsKit {
  let queryOf!: (params: object) => Query

  class URLSearchParams {
    readonly #query: Query

    static {
      queryOf = (params) => (params as URLSearchParams).#query
    }

    constructor(init: unknown = '') {
      const pairs = Object(init) === init ? pairsOf(init as object) : init === '' ? [] : parse(`${init ?? ''}`)
      this.#query = { pairs, isChanged: false }
    }

    get size(): number {
      return this.#query.pairs.length
    }

    get(name: unknown): string | null {
      return this.#query.pairs.find(matching(name))?.[1] ?? null
    }

    getAll(name: unknown): string[] {
      return this.#query.pairs.filter(matching(name)).map((pair) => pair[1])
    }

    has(name: unknown, value?: unknown): boolean {
      return this.#query.pairs.some(matching(name, value))
    }

    append(name: unknown, value: unknown): void {
      this.#query.pairs.push([wellFormed(name), wellFormed(value)])
      this.#query.isChanged = true
    }

    delete(name: unknown, value?: unknown): void {
      const matches = matching(name, value)
      this.#replace(this.#query.pairs.filter((pair) => !matches(pair)))
    }

    set(name: unknown, value: unknown): void {
      const matches = matching(name)
      const first = this.#query.pairs.find(matches)
      if (!first) return this.append(name, value)
      first[1] = wellFormed(value)
      this.#replace(this.#query.pairs.filter((pair) => pair === first || !matches(pair)))
    }

    sort(): void {
      this.#replace(this.#query.pairs.sort(([a], [b]) => Number(a > b) - Number(a < b)))
    }

    forEach(visit: (value: string, name: string, params: this) => void, thisArg?: unknown): void {
      for (const [name, value] of this) visit.call(thisArg, value, name, this)
    }

    *entries(): Generator<Pair> {
      for (let index = 0; index < this.size; index++) yield [...(this.#query.pairs[index] as Pair)]
    }

    *keys(): Generator<string> {
      for (const [name] of this) yield name
    }

    *values(): Generator<string> {
      for (const [, value] of this) yield value
    }

    [Symbol.iterator](): Generator<Pair> {
      return this.entries()
    }

    toString(): string {
      return serialize(this.#query.pairs)
    }

    #replace(pairs: Pair[]): void {
      this.#query.pairs = pairs
      this.#query.isChanged = true
    }
  }

  return { URLSearchParams, queryOf }
}
