import {
  INTL_SERVICES,
  LOCALE_FIELDS,
  LOCALE_INFO,
  type ArgumentKind,
  type ServiceName,
} from '../../guest/lazy/intl/services.js'
import { mapText } from '../../base/text.js'
import { list, number, oneOf, text, type Bridge } from './arguments.js'

const LIMITS = {
  /** Formatters hold native memory, and all realms of a worker share the cache. */
  cachedFormatters: 64,
  locales: 32,
  options: 64,
  /** Characters in a language tag, an option or a unit. ICU takes a minute over a tag of a megabyte. */
  nameLength: 256,
  digits: 1000,
  textLength: 1024 * 1024,
  /** ICU orders a run of combining marks in time that grows with its square. */
  marksInARow: 256,
  /** ICU copies the whole list for each item that it adds. */
  listItems: 2000,
  listLength: 65_536,
  /** V8 copies the whole text for each segment that it yields. */
  segmentedLength: 262_144,
  segmentsPerCall: 1024,
  segmentCopyLength: 4 * 1024 * 1024,
}

type Formatter = Record<string, (...args: unknown[]) => unknown>
interface Service {
  new (locales: string[], options: object): Formatter
  supportedLocalesOf(locales: string[]): string[]
}

const SERVICE_NAMES = Object.keys(INTL_SERVICES) as ServiceName[]
const serviceName = (name: unknown): ServiceName => oneOf(name, 'The Intl service', SERVICE_NAMES)
const serviceOf = (name: unknown): Service => Intl[serviceName(name)] as unknown as Service
const tagOf = (tag: unknown): string => text(tag, 'A language tag', LIMITS.nameLength)
const localesOf = (locales: unknown): string[] => list(locales, 'The list of locales', LIMITS.locales).map(tagOf)

function optionsOf(options: unknown): object {
  const keys = list(Object.keys(options as object), 'The list of options', LIMITS.options)
  return Object.fromEntries(
    keys.map((key) => {
      const name = text(key, 'The name of an option', LIMITS.nameLength)
      const value: unknown = Reflect.get(options as object, name)
      if (typeof value === 'boolean' || Number.isFinite(value)) return [name, value]
      // As text, NaN and Infinity mean the same to Intl and keep apart in the cache's key.
      return [name, text(typeof value === 'number' ? String(value) : value, `The option ${name}`, LIMITS.nameLength)]
    }),
  )
}

function decimal(value: unknown): unknown {
  if (typeof value === 'number') return value
  if (typeof value === 'bigint') {
    const bound = 10n ** BigInt(LIMITS.digits)
    if (value >= bound || value <= -bound) throw new RangeError(`Intl formats at most ${LIMITS.digits} digits`)
    return value
  }
  const digits = text(value, 'The number', LIMITS.digits)
  // ICU would write out every digit of '1e999999999'.
  const rounded = Number(digits)
  return rounded === 0 || !Number.isFinite(rounded) ? rounded : digits
}

function prose(value: unknown): string {
  const whole = text(value, 'The text', LIMITS.textLength)
  if (whole.length > LIMITS.marksInARow) {
    for (const [run] of whole.matchAll(/\p{M}+/gu)) text(run, 'A run of combining marks', LIMITS.marksInARow)
  }
  return whole
}

function texts(value: unknown): string[] {
  const items = list(value, 'The list', LIMITS.listItems).map((item) => text(item, 'An item', LIMITS.listLength))
  text(items.join(''), 'The text of the list', LIMITS.listLength)
  return items
}

const CHECK: Record<ArgumentKind, (value: unknown) => unknown> = {
  name: (value) => text(value, 'The name', LIMITS.nameLength),
  text: prose,
  texts,
  number: (value) => number(value, 'The value'),
  decimal,
  time: (value) => number(value, 'The time'),
}

/** Node 20 takes `hour12` to mean "24:05" in en-US and "0:05 pm" in en-GB. Later engines follow each locale's custom. */
function createFormatter(service: unknown, locales: string[], options: Intl.DateTimeFormatOptions): Formatter {
  const { hour12, ...others } = options
  if (service !== 'DateTimeFormat' || hour12 === undefined) return new (serviceOf(service))(locales, options)
  const countsFromZero = new Intl.DateTimeFormat(locales).resolvedOptions().locale.startsWith('ja')
  const twelveHours = countsFromZero ? 'h11' : 'h12'
  return new (serviceOf(service))(locales, { ...others, hourCycle: hour12 ? twelveHours : 'h23' })
}

/** In order of use, the latest last. */
const formatters = new Map<string, Formatter>()

function formatterOf(service: unknown, locales: unknown, options: unknown): Formatter {
  const recipe = [localesOf(locales), optionsOf(options)] as const
  const key = serviceName(service) + JSON.stringify(recipe)
  const formatter = formatters.get(key) ?? createFormatter(service, ...recipe)
  formatters.delete(key)
  formatters.set(key, formatter)
  if (formatters.size > LIMITS.cachedFormatters) formatters.delete(formatters.keys().next().value as string)
  return formatter
}

function call(service: unknown, locales: unknown, options: unknown, name: unknown, args: unknown): unknown {
  const methods: Record<string, ArgumentKind[]> = { ...INTL_SERVICES[serviceName(service)], resolvedOptions: [] }
  const method = oneOf(name, 'The method', Object.keys(methods))
  const given = list(args, 'The list of arguments', 2)
  const checked = (methods[method] ?? []).map((kind, index) => CHECK[kind](given[index]))
  const result = formatterOf(service, locales, options)[method]?.(...checked)
  // V8 gives `format` plain spaces for ICU's narrow and thin ones. Claude Code has them in parts and ranges too.
  return service === 'DateTimeFormat' ? mapText(result, (part) => part.replace(/[\u202f\u2009]/g, ' ')) : result
}

/** Only the first segments: the guest asks again for the rest. */
function segment(locales: unknown, options: unknown, input: unknown): [number, boolean | null][] {
  const segmenter = formatterOf('Segmenter', locales, options) as unknown as Intl.Segmenter
  const whole = text(input, 'A segment', LIMITS.segmentedLength)
  const count = Math.min(LIMITS.segmentsPerCall, LIMITS.segmentCopyLength / whole.length)
  const found: [number, boolean | null][] = []
  for (const each of segmenter.segment(whole)) {
    if (found.push([each.segment.length, each.isWordLike ?? null]) >= count) break
  }
  return found
}

function describeLocale(tag: unknown, options: unknown): object {
  const locale = new Intl.Locale(tagOf(tag), optionsOf(options))
  const fields = Object.fromEntries(LOCALE_FIELDS.map((field) => [field, locale[field]]))
  return { ...fields, tag: `${locale}`, maximal: `${locale.maximize()}`, minimal: `${locale.minimize()}` }
}

function localeInfo(tag: unknown, name: unknown): unknown {
  const info = oneOf(name, 'The information', Object.keys(LOCALE_INFO) as (keyof typeof LOCALE_INFO)[])
  const locale = new Intl.Locale(tagOf(tag)) as unknown as Formatter
  return locale[LOCALE_INFO[info]]?.() ?? locale[info]
}

function changeCase(name: unknown, input: unknown, locales: unknown): string {
  const method = oneOf(name, 'The method', ['toLocaleLowerCase', 'toLocaleUpperCase'])
  return prose(input)[method](localesOf(locales))
}

export const INTL_BRIDGES: Record<string, Bridge> = {
  'intl.check': (service, locales, options) => void formatterOf(service, locales, options),
  'intl.call': call,
  'intl.segment': segment,
  'intl.case': changeCase,
  'intl.locale': describeLocale,
  'intl.localeInfo': localeInfo,
  'intl.supported': (service, locales) => serviceOf(service).supportedLocalesOf(localesOf(locales)),
  'intl.canonical': (locales) => Intl.getCanonicalLocales(localesOf(locales)),
  'intl.values': (key) => Intl.supportedValuesOf(text(key, 'The key', LIMITS.nameLength) as 'unit'),
}
