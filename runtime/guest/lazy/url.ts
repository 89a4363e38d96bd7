import { SETTABLE_URL_PARTS, type UrlParts } from './url/parts.js'
import type { GlobalsHost } from '../globals/host.js'
import { named } from './shared/classes.js'
import { createSearchParams, serialize } from './url/search-params.js'

export default (host: GlobalsHost): object => {
  const parseQuery = (text: string): [string, string][] => host.bridge('url.query', text) as [string, string][]
  const { URLSearchParams, queryOf } = createSearchParams(parseQuery)

  const parse = (input: unknown, base?: unknown): UrlParts | null =>
    host.bridge('url.parse', `${input}`, base === undefined ? null : `${base}`) as UrlParts | null

  class URL {
    #parts: UrlParts
    #params: object | undefined

    static {
      for (const part of SETTABLE_URL_PARTS) {
        Object.defineProperty(this.prototype, part, {
          enumerable: true,
          get(this: URL): string {
            return this.#current()[part]
          },
          set(this: URL, value: unknown) {
            this.#parts = host.bridge('url.set', this.#current().href, part, `${value}`) as UrlParts
            if (this.#params) queryOf(this.#params).pairs = parseQuery(this.#parts.search)
          },
        })
      }
    }

    constructor(input: unknown, base?: unknown) {
      const parts = parse(input, base)
      if (!parts) throw new TypeError(`Invalid URL: ${JSON.stringify(`${input}`.slice(0, 200))}`)
      this.#parts = parts
    }

    static canParse(input: unknown, base?: unknown): boolean {
      return parse(input, base) !== null
    }

    static parse(input: unknown, base?: unknown): URL | null {
      return URL.canParse(input, base) ? new URL(input, base) : null
    }

    get origin(): string {
      return this.#parts.origin
    }

    get searchParams(): object {
      return (this.#params ??= new URLSearchParams(this.#parts.search))
    }

    toString(): string {
      return this.#current().href
    }

    toJSON(): string {
      return this.#current().href
    }

    #current(): UrlParts {
      const query = this.#params && queryOf(this.#params)
      if (query?.isChanged) {
        this.#parts = host.bridge('url.set', this.#parts.href, 'search', serialize(query.pairs)) as UrlParts
        query.isChanged = false
      }
      return this.#parts
    }
  }

  return named({ URL, URLSearchParams })
}
