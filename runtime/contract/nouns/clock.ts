import * as z from 'zod'
import { getter, method, noValue, op, takesNothing } from '../rows/define.js'
import type { EventEntries, MethodRow } from '../rows/row.js'
import { fields, nothing } from '../rows/shapes.js'

const wait = (leastMs: number) => op({ input: fields({ ms: z.number().min(leastMs) }), value: nothing() })

function waits(leastMs: number, row: Pick<MethodRow, 'spendsBudget' | 'outlivesHook'>) {
  return method({ ...row, takes: { ms: z.number().min(leastMs) }, pack: (period) => period, unpack: noValue })
}

export const CLOCK_EVENTS = {
  'clock.now': {
    about: 'Gives the time in milliseconds since 1970.',
    queue: 'none',
    build: () => getter(z.number),
  },
  'clock.sleep': {
    about: "Waits. The wait counts against the hook's budget.",
    queue: 'none',
    build: () => wait(0),
  },
  'clock.after': {
    about: 'Calls a function once, after a wait.',
    queue: 'none',
    build: () => wait(0),
  },
  'clock.every': {
    about: 'Calls a function again and again. Each period is one event.',
    queue: 'none',
    build: () => wait(1),
  },
} satisfies EventEntries

export const CLOCK_METHODS = {
  'clock.now': takesNothing,
  'clock.sleep': () => waits(0, { spendsBudget: true }),
  'clock.after': () => waits(0, { outlivesHook: true }),
  'clock.every': () => waits(1, { outlivesHook: true }),
}
