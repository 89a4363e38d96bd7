import { define } from './define.js'
import type { GlobalsHost } from './host.js'
import { isMatch } from './regexp-statics.js'

type Setter = (this: Date, ...fields: unknown[]) => number

const MINUTE_MS = 60_000
const DAY_MS = 86_400_000
const FIELDS = ['FullYear', 'Month', 'Date', 'Hours', 'Minutes', 'Seconds', 'Milliseconds']
/** A full timestamp with its zone. QuickJS reads this as other engines do, and many times faster than the worker. */
const TIMESTAMP =
  /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])T([01]\d|2[0-3])(:[0-5]\d){2}(\.\d{3})?(Z|[+-][01]\d:[0-5]\d)$/

const BARE_DAY = /^\s*\d{4}-\d\d-\d\d\s*$/

const NativeDate = Date
const { getTime, setTime, getTimezoneOffset } = Date.prototype
const { parse: nativeParse, now: nativeNow } = Date

const offsetAt = (time: number): number => getTimezoneOffset.call(new NativeDate(time)) * MINUTE_MS

/**
 * The instant at which the local clock shows `wall`. A time that is skipped or repeated takes the offset from before
 * the change. QuickJS looks the offset up at the wrong instant, and so is an hour out around a change of the clocks.
 */
function instantOf(wall: number): number {
  const before = offsetAt(wall - DAY_MS)
  if (offsetAt(wall + before) === before) return wall + before
  const after = offsetAt(wall + DAY_MS)
  return offsetAt(wall + after) === after ? wall + after : wall + before
}

function localSetter(setUtc: Setter): Setter {
  return function (...fields) {
    const time = getTime.call(this)
    const wall = setUtc.apply(new NativeDate(time - offsetAt(time)), fields)
    return setTime.call(this, instantOf(wall))
  }
}

/**
 * Mends local times, and leaves the many ways to write a date to the worker's parser, which reads them as Claude
 * Code's.
 */
export function installDate(host: GlobalsHost): void {
  function parse(given: unknown): number {
    const whole = `${given}`
    // A bare day is UTC, also with the line break that a program's output ends in.
    const text = isMatch(BARE_DAY, whole) ? whole.trim() : whole
    return isMatch(TIMESTAMP, text) ? nativeParse(text) : Number(host.bridge('date.parse', text))
  }

  let mayBeRecorded = true
  function now(): number {
    const recorded = mayBeRecorded && host.bridge('clock.recorded')
    if (typeof recorded === 'number') return recorded
    mayBeRecorded = false
    return nativeNow()
  }

  function argumentsFor(args: unknown[]): unknown[] {
    if (args.length === 0) return [now()]
    if (args.length > 1) return [instantOf(Reflect.apply(NativeDate.UTC, undefined, args))]
    return typeof args[0] === 'string' ? [parse(args[0])] : args
  }

  const MendedDate = new Proxy(NativeDate, {
    construct: (target, args, subclass) => Reflect.construct(target, argumentsFor(args), subclass),
    apply: () => new NativeDate(now()).toString(),
  })
  define(NativeDate, { parse, now })
  define(NativeDate.prototype, { constructor: MendedDate })
  for (const field of FIELDS) {
    define(NativeDate.prototype, { [`set${field}`]: localSetter(Reflect.get(NativeDate.prototype, `setUTC${field}`)) })
  }
  define(globalThis, { Date: MendedDate })
}
