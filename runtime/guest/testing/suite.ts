import { timerMs } from '../../base/timers.js'
import type { Fields, Tier } from '../../contract/rows/row.js'
import type { TestPlugins, DeclaredTest } from '../../wire/test-messages.js'
import type { Internals } from '../internals.js'
import type { On } from '../registry.js'
import { createTestApi } from './engine-api.js'
import { paced } from './timer-stubs.js'

const DEFAULT_TIMEOUT_MS = 5000
const TIERS = ['prepend', 'user', 'append', 'builtin']
/** A function that was written as a method, whose source is no expression. */
const METHOD_HEAD = /^(async\s+)?(?!function\b|async\s*\()[\w$]+\s*(?=\()/

interface TestOptions {
  timeoutMs?: number
  options?: Fields
  plugins?: { name: string; tier?: Tier; register: unknown }[]
}

type Body = (api: unknown, on: On) => unknown

/** The tests of one file. */
export class Suite {
  readonly #internals: Internals
  readonly #tests: (DeclaredTest & { options: TestOptions; body: Body })[] = []
  readonly #groups: string[] = []
  #tier: Tier | undefined
  /** Set once the file has loaded. */
  #raisable: string[] | undefined

  readonly declarations = {
    test: (name: unknown, ...rest: unknown[]): void => {
      const body = rest.at(-1)
      const options = (rest.length > 1 ? rest[0] : {}) as TestOptions
      this.#checkDeclaration('test', name, body)
      if (typeof options !== 'object' || options === null) throw new TypeError("a test's options must be an object")
      const { timeoutMs = DEFAULT_TIMEOUT_MS } = options
      if (typeof timeoutMs !== 'number' || !(timeoutMs > 0)) throw new TypeError('timeoutMs must be a positive number')
      const title = [...this.#groups, name].join(' > ')
      this.#tests.push({ title, timeoutMs: timerMs(timeoutMs), options, body: body as Body })
    },
    describe: (name: string, body: () => void): void => {
      this.#checkDeclaration('describe', name, body)
      this.#groups.push(name)
      try {
        body()
      } finally {
        this.#groups.pop()
      }
    },
    tier: (tier: Tier): void => {
      if (!TIERS.includes(tier)) throw new TypeError(`tier() takes one of ${TIERS.join(', ')}`)
      if (this.#tier || this.#raisable) throw new TypeError('tier() is called once, at the top of the file')
      this.#tier = tier
    },
  }

  constructor(internals: Internals) {
    this.#internals = internals
  }

  close(raisable: string[]): DeclaredTest[] {
    this.#raisable = raisable
    return this.#tests.map(({ title, timeoutMs }) => ({ title, timeoutMs }))
  }

  run(index: number): unknown {
    const { options, body } = this.#tests[index]!
    const { replaceRegistry, tell } = this.#internals
    const stubs = replaceRegistry()
    let isLoaded = false
    let stubError: unknown

    const on: On = (pattern, ...rest) => {
      if (isLoaded) throw new TypeError(`on("${String(pattern)}") after the test first called $`)
      try {
        return stubs.add(
          pattern,
          rest.map((argument) => paced(pattern, argument)),
        )
      } catch (error) {
        // The stubs are a plugin, so their faults fail the load.
        stubError ??= error
        return { catch(): void {} }
      }
    }
    const load = (): void => {
      if (stubError) throw stubError
      if (!isLoaded) tell('kit.load', { testPlugins: this.#castOf(options), stubs: stubs.describe() })
      isLoaded = true
    }
    return body(createTestApi(this.#internals, load, this.#raisable!), on)
  }

  #checkDeclaration(what: string, name: unknown, body: unknown): void {
    if (this.#raisable) throw new TypeError(`${what}() is called while the file loads, not inside a test`)
    if (typeof name !== 'string' || typeof body !== 'function')
      throw new TypeError(`${what}() takes a name and a function`)
  }

  /** An inline plugin is loaded from its source text, so it sees nothing of the test file. */
  #castOf({ options, plugins = [] }: TestOptions): TestPlugins {
    const inline = plugins.map(({ name, tier, register }) => {
      if (typeof name !== 'string' || typeof register !== 'function')
        throw new TypeError('an inline plugin is { name, tier?, register }')
      return { name, tier, source: `export const register = ${String(register).replace(METHOD_HEAD, '$1function ')}` }
    })
    return { tier: this.#tier ?? 'user', options, inline }
  }
}
