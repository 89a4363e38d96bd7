import { AbortController, AbortSignal } from './abort.js'
import { installDate } from './date.js'
import { define } from './define.js'
import { installErrorStack } from './error-stack.js'
import { allowShadowing, harden } from './harden.js'
import type { GlobalsHost } from './host.js'
import { createRandom } from './random.js'
import { installRegExpStatics } from './regexp-statics.js'
import { installSort } from './sort.js'

export type { GlobalsHost }

type Bundle = Record<string, unknown>
type Method = (this: unknown, ...args: unknown[]) => unknown

/** They show when the collector runs, or share memory. */
const REMOVED = ['WeakRef', 'FinalizationRegistry', 'SharedArrayBuffer', 'Atomics']

/** The globals that each file of `lazy/` provides. */
const LAZY_GLOBALS = {
  url: ['URL', 'URLSearchParams'],
  text: ['TextEncoder', 'TextDecoder', 'atob', 'btoa'],
  clone: ['structuredClone'],
  crypto: ['crypto'],
  performance: ['performance'],
  intl: ['Intl'],
  temporal: ['Temporal'],
  disposable: ['DisposableStack', 'AsyncDisposableStack', 'SuppressedError'],
}

/** Methods of built-ins: the owner, the file of `lazy/`, its export that holds them, and their names. */
const lazyMethods = (): [object, string, string, string[]][] => [
  [Number.prototype, 'locale', 'number', ['toLocaleString']],
  [BigInt.prototype, 'locale', 'bigint', ['toLocaleString']],
  [String.prototype, 'locale', 'string', ['localeCompare', 'toLocaleLowerCase', 'toLocaleUpperCase']],
  [Date.prototype, 'locale', 'date', ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString']],
  [Array.prototype, 'locale', 'list', ['toLocaleString']],
  [Object.getPrototypeOf(Uint8Array.prototype), 'locale', 'list', ['toLocaleString']],
  [Date.prototype, 'temporal', 'date', ['toTemporalInstant']],
  [Array, 'from-async', 'statics', ['fromAsync']],
  [Uint8Array, 'bytes', 'statics', ['fromBase64', 'fromHex']],
  [Uint8Array.prototype, 'bytes', 'methods', ['toBase64', 'toHex', 'setFromBase64', 'setFromHex']],
]

/** A view would cross the bridge with the whole of its buffer. */
function trimmed(value: unknown): unknown {
  return value instanceof Uint8Array && value.length < value.buffer.byteLength ? new Uint8Array(value) : value
}

/** An error crosses the bridge as a name and a message; mods also ask `instanceof`. */
function withErrorClasses(host: GlobalsHost): GlobalsHost {
  const classes = [TypeError, RangeError, SyntaxError]
  return {
    load: (name) => host.load(name),
    bridge(name, ...args) {
      try {
        return host.bridge(name, ...args.map(trimmed))
      } catch (error) {
        const Class = error instanceof Error && classes.find((each) => each.name === error.name)
        throw Class ? new Class(error.message) : error
      }
    },
  }
}

function createLoader(host: GlobalsHost): (file: string) => Bundle {
  const loaded: Record<string, Bundle> = {}
  const load = (file: string): Bundle => {
    const bundle = (host.load(file) as (host: GlobalsHost) => Bundle)(host)
    for (const value of Object.values(bundle)) {
      const prototype: unknown = typeof value === 'function' && value.prototype
      if (prototype) allowShadowing(prototype, ['name', 'message', 'toString', 'toJSON'])
    }
    harden([bundle])
    return bundle
  }
  return (file) => (loaded[file] ??= load(file))
}

function installSmallGlobals(host: GlobalsHost): void {
  define(globalThis, { AbortController, AbortSignal })
  // The bundle is minified, which renames classes.
  Object.defineProperty(AbortController, 'name', { value: 'AbortController' })
  Object.defineProperty(AbortSignal, 'name', { value: 'AbortSignal' })
  define(Math, { random: createRandom(host) })
  // Registered symbols, since these are what lowered `using` declarations fall back on.
  define(Symbol, { dispose: Symbol.for('Symbol.dispose'), asyncDispose: Symbol.for('Symbol.asyncDispose') })
  define(Object.getPrototypeOf(Object.getPrototypeOf([].values())), {
    [Symbol.dispose](this: Iterator<unknown>): void {
      this.return?.()
    },
  })
}

/** Adds what mods expect and QuickJS lacks. All but the smallest parts are evaluated on first use. */
export function installGlobals(rawHost: GlobalsHost): void {
  const host = withErrorClasses(rawHost)
  const load = createLoader(host)
  for (const name of REMOVED) Reflect.deleteProperty(globalThis, name)
  installSmallGlobals(host)
  installErrorStack()
  installSort()
  installDate(host)
  installRegExpStatics()

  for (const [file, names] of Object.entries(LAZY_GLOBALS)) {
    for (const name of names) {
      Object.defineProperty(globalThis, name, {
        configurable: true,
        get: () => load(file)[name],
        set(value: unknown) {
          define(globalThis, { [name]: value })
        },
      })
    }
  }

  for (const [owner, file, group, names] of lazyMethods()) {
    for (const name of names) {
      define(owner, {
        [name](this: unknown, ...args: unknown[]): unknown {
          return ((load(file)[group] as Bundle)[name] as Method).apply(this, args)
        },
      })
    }
  }
}
