import type { GlobalsHost } from '../globals/host.js'
import { compareAscii } from './intl/ascii-order.js'
import { localeList, plainOptions, type Options } from './shared/locales.js'

const ENGLISH: unknown[] = ['en', 'en-US', 'en-GB']
const DATE_FIELDS = ['weekday', 'year', 'month', 'day']
const TIME_FIELDS = ['dayPeriod', 'hour', 'minute', 'second', 'fractionalSecondDigits']
const DATE = { year: 'numeric', month: 'numeric', day: 'numeric' }
const TIME = { hour: 'numeric', minute: 'numeric', second: 'numeric' }

/** A number in English, if it needs no rounding. Going through the bridge was a third of drawing a table. */
function withThousands(value: unknown): string | undefined {
  const text = `${value}`
  const point = text.indexOf('.')
  const start = text[0] === '-' ? 1 : 0
  const isPlain = Number.isFinite(value) && !Object.is(value, -0) && !text.includes('e')
  if (!isPlain || (point >= 0 && text.length - point > 4)) return undefined
  let end = point < 0 ? text.length : point
  let rest = text.slice(end)
  for (; end - start > 3; end -= 3) rest = `,${text.slice(end - 3, end)}${rest}`
  return text.slice(0, end) + rest
}

/** The `toLocale...` methods and `localeCompare`, whose QuickJS versions ignore the locale. */
export default (host: GlobalsHost): object => {
  const call = (service: string, locales: unknown, options: Options, method: string, ...args: unknown[]): unknown =>
    host.bridge('intl.call', service, localeList(locales), options, method, args)

  /** `defaults` apply when the options name none of `fields`; the `foreign` style belongs to another method. */
  const dateMethod = (fields: string[], defaults: Options, foreign?: string): unknown =>
    function (this: Date, locales?: unknown, given?: unknown): unknown {
      const time = Date.prototype.getTime.call(this)
      if (Number.isNaN(time)) return 'Invalid Date'
      const options = plainOptions(given)
      if (foreign && foreign in options) throw new TypeError(`Invalid option: ${foreign}`)
      const isChosen = [...fields, 'dateStyle', 'timeStyle'].some((field) => field in options)
      return call('DateTimeFormat', locales, isChosen ? options : { ...options, ...defaults }, 'format', time)
    }

  const numberMethods = (valueOf: () => unknown): object => ({
    toLocaleString(this: unknown, locales?: unknown, options?: unknown): unknown {
      const value = valueOf.call(this)
      const quick = options === undefined && isEnglish(locales) ? withThousands(value) : undefined
      return quick ?? call('NumberFormat', locales, plainOptions(options), 'format', value)
    },
  })

  const caseMethod = (method: string): unknown =>
    function (this: unknown, locales?: unknown): unknown {
      return host.bridge('intl.case', method, `${this}`, localeList(locales))
    }

  let defaultLocale: unknown
  function isEnglish(locales: unknown): boolean {
    defaultLocale ??= (call('Collator', undefined, {}, 'resolvedOptions') as Options).locale
    return ENGLISH.includes(locales === undefined ? defaultLocale : locales)
  }

  return {
    number: numberMethods(Number.prototype.valueOf),
    bigint: numberMethods(BigInt.prototype.valueOf),
    date: {
      toLocaleString: dateMethod([...DATE_FIELDS, ...TIME_FIELDS], { ...DATE, ...TIME }),
      toLocaleDateString: dateMethod(DATE_FIELDS, DATE, 'timeStyle'),
      toLocaleTimeString: dateMethod(TIME_FIELDS, TIME, 'dateStyle'),
    },
    string: {
      toLocaleLowerCase: caseMethod('toLocaleLowerCase'),
      toLocaleUpperCase: caseMethod('toLocaleUpperCase'),
      localeCompare(this: unknown, other: unknown, locales?: unknown, options?: unknown): unknown {
        const left = `${this}`
        const right = `${other}`
        const quick = options === undefined && isEnglish(locales) ? compareAscii(left, right) : undefined
        return quick ?? call('Collator', locales, plainOptions(options), 'compare', left, right)
      },
    },
    list: {
      toLocaleString(this: ArrayLike<Date | undefined>, locales?: string, options?: object): string {
        return Array.from(this, (item) => item?.toLocaleString(locales, options) ?? '').join(',')
      },
    },
  }
}
