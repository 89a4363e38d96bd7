import { define, tag } from '../globals/define.js'
import type { GlobalsHost } from '../globals/host.js'
import { createLocaleClass } from './intl/locale-class.js'
import { createSegments, type Split } from './intl/segments.js'
import { INTL_SERVICES, type ArgumentKind } from './intl/services.js'
import { named } from './shared/classes.js'
import { localeList, plainOptions, type Options } from './shared/locales.js'

/** All that an Intl object is in the guest; the worker keeps the real ones in a cache. */
interface Recipe {
  service: string
  locales: string[]
  options: Options
  bound?: unknown
}
type Method = (this: object, ...args: unknown[]) => unknown

const CONVERT: Record<ArgumentKind, (value: unknown) => unknown> = {
  name: (value) => `${value}`,
  text: (value) => `${value}`,
  texts: (value = []) => [...(value as Iterable<unknown>)],
  number: Number,
  decimal: (value) => (typeof value === 'bigint' || typeof value === 'string' ? value : Number(value)),
  time: (value = Date.now()) => Number(value),
}

/** The three oldest services may be called without `new`, and each hands out one method already bound. */
const BOUND_METHOD: Record<string, string> = { Collator: 'compare', DateTimeFormat: 'format', NumberFormat: 'format' }

const recipes = new WeakMap<object, Recipe>()

function recipeOf(instance: object): Recipe {
  const recipe = recipes.get(instance)
  if (!recipe) throw new TypeError('The receiver is not an Intl object')
  return recipe
}

function isTemporal(value: unknown): value is { toLocaleString(locales: string[], options: Options): string } {
  return typeof value === 'object' && Object.prototype.toString.call(value).startsWith('[object Temporal.')
}

function bindOnRead(prototype: object, name: string): void {
  const method = Reflect.get(prototype, name) as Method
  Object.defineProperty(prototype, name, {
    get(this: object): unknown {
      return (recipeOf(this).bound ??= method.bind(this))
    },
  })
}

export default (host: GlobalsHost): object => {
  function createMethod(name: string, kinds: ArgumentKind[]): Method {
    const takesTemporal = name === 'format' && kinds[0] === 'time'
    return function (...args) {
      const { service, locales, options } = recipeOf(this)
      if (takesTemporal && isTemporal(args[0])) return args[0].toLocaleString(locales, options)
      const converted = kinds.map((kind, index) => CONVERT[kind](args[index]))
      return host.bridge('intl.call', service, locales, options, name, converted)
    }
  }

  function createService(service: string, methods: Record<string, ArgumentKind[]>): { prototype: object } {
    const bound = BOUND_METHOD[service]
    function Service(this: object, locales?: unknown, options?: unknown): object {
      if (!new.target && !bound) throw new TypeError(`Constructor Intl.${service} requires 'new'`)
      const instance: object = new.target ? this : Object.create(Service.prototype)
      const recipe = { service, locales: localeList(locales), options: plainOptions(options) }
      host.bridge('intl.check', service, recipe.locales, recipe.options)
      recipes.set(instance, recipe)
      return instance
    }
    define(Service, {
      supportedLocalesOf: (locales: unknown): unknown => host.bridge('intl.supported', service, localeList(locales)),
    })
    for (const [name, kinds] of Object.entries({ ...methods, resolvedOptions: [] })) {
      define(Service.prototype, { [name]: createMethod(name, kinds) })
    }
    if (bound) bindOnRead(Service.prototype, bound)
    return Service
  }

  const services = Object.fromEntries(
    Object.entries(INTL_SERVICES).map(([service, methods]) => [service, createService(service, methods)]),
  )
  define(services.Segmenter?.prototype as object, {
    segment(this: object, input: unknown): object {
      const { locales, options } = recipeOf(this)
      const split: Split = (text) => host.bridge('intl.segment', locales, options, text) as ReturnType<Split>
      return createSegments(`${input}`, split)
    },
  })

  const Intl = {}
  tag(Intl, 'Intl')
  define(Intl, {
    ...named({ ...services, Locale: createLocaleClass(host) }, 'Intl.'),
    getCanonicalLocales: (locales: unknown): unknown => host.bridge('intl.canonical', localeList(locales)),
    supportedValuesOf: (key: unknown): unknown => host.bridge('intl.values', `${key}`),
  })
  return { Intl }
}
