import * as z from 'zod'
import { getter, method, noValue, op, takesNothing } from '../rows/define.js'
import type { MethodRow } from '../rows/row.js'
import { fields, typed } from '../rows/shapes.js'

const wait = (leastMs: number) => op({ input: fields({ ms: z.number().min(leastMs) }), value: typed<void>() })

function waits(leastMs: number): MethodRow {
  return method({ takes: { ms: z.number().min(leastMs) }, pack: (period) => period, unpack: noValue })
}

export const CLOCK_EVENTS = {
  'clock.now': () => getter<number>(),
  'clock.sleep': () => wait(0),
  'clock.after': () => wait(0),
  'clock.every': () => wait(1),
}

export const CLOCK_METHODS = {
  'clock.now': takesNothing,
  'clock.sleep': () => waits(0),
  'clock.after': () => waits(0),
  'clock.every': () => waits(1),
}
