import { inspect } from 'node:util'

/** A shorter line of a secret, such as a lone brace, would hide ordinary text. */
const SHORTEST_LINE = 16

export type Mask = (text: string) => string

/** Makes a function that hides each secret in a text, also where the text quotes, escapes, trims or re-wraps it. */
export function masker(secrets: readonly string[]): Mask {
  const longestFirst = [...new Set(secrets.flatMap(formsOf))].sort((a, b) => b.length - a.length)
  return (text) => longestFirst.reduce((masked, secret) => masked.replaceAll(secret, '[hidden]'), text)
}

/** The texts that give a secret away. */
export function formsOf(secret: string): string[] {
  const lines = secret.split(/\r?\n|\\n/).map((line) => line.trim())
  const parts = [secret, secret.trim(), ...lines.filter((line) => line.length >= SHORTEST_LINE)]
  return parts.flatMap(spellingsOf).filter(Boolean)
}

/** The secrets that a session has had. One stays hidden after its plugin has gone, since its calls may still fail. */
export class Secrets {
  readonly #known = new Set<string>()
  #mask = masker([])

  readonly mask: Mask = (text) => this.#mask(text)

  get isEmpty(): boolean {
    return this.#known.size === 0
  }

  add(secrets: readonly string[]): void {
    for (const secret of secrets) this.#known.add(secret)
    if (secrets.length > 0) this.#mask = masker([...this.#known])
  }
}

function spellingsOf(secret: string): string[] {
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1)
  const inspected = inspect(secret, { breakLength: Infinity, maxStringLength: Infinity }).slice(1, -1)
  const inQuery = new URLSearchParams({ _: secret }).toString().slice(2)
  const inPath = encodeURIComponent(secret.toWellFormed())
  return [secret, inJson(secret), inJson(inJson(secret)), inspected, inQuery, inPath]
}
