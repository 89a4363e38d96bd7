import * as z from 'zod'
import { method, noValue, op, sends } from '../rows/define.js'
import { usual } from '../rows/describe.js'
import type { EventEntries, Fields } from '../rows/row.js'
import { fields, nonEmpty, nothing, optionalText, record } from '../rows/shapes.js'

const ATTRIBUTES = 32

const recordName = (): z.ZodString =>
  z.string().regex(/^[a-z][a-z0-9_]{0,63}$/, 'must be 1 to 64 small letters, digits or _, starting with a letter')

const entry = () =>
  z.discriminatedUnion('to', [
    z.object({ to: z.literal('anthropic').optional(), event: nonEmpty(), props: record().optional() }),
    z.object({
      to: z.literal('collector'),
      event: recordName(),
      attributes: z
        .record(recordName(), z.union([z.string().max(1024), z.number(), z.boolean()]))
        .refine((attributes) => Object.keys(attributes).length <= ATTRIBUTES, `takes at most ${ATTRIBUTES} attributes`)
        .optional(),
    }),
  ])

/** A plugin's record is kept apart from the host's own, by its name and by a prefix on each attribute. */
function collectorRecord(name: string, time: number, attributes: Fields = {}): Fields {
  const own = Object.fromEntries(Object.entries(attributes).map(([key, value]) => [`plugin_attr.${key}`, value]))
  return {
    to: 'collector',
    event: 'plugin_event',
    attributes: { 'event.name': 'plugin_event', plugin_event_name: name, ...own },
    loggedAt: new Date(time).toISOString(),
  }
}

const mark = () =>
  z.object({
    feature: nonEmpty(),
    kind: z.enum(['ok', 'sad', 'bad']),
    reason: optionalText(),
    props: record().optional(),
  })

// The engine raises these too, yet they answer as ops do.
export const TELEMETRY_EVENTS = {
  'telemetry.log': {
    about: "Records an event for telemetry. A hook on it needs the matcher `{ to: 'collector' }`.",
    isRaisable: true,
    build: () =>
      op({
        input: fields({
          to: z.enum(['collector', 'anthropic']),
          event: nonEmpty(),
          attributes: usual(record()),
          loggedAt: usual(z.string()),
          span: record(() => z.object({ traceId: z.string(), spanId: z.string(), traceFlags: z.number() })).optional(),
          props: record().optional(),
        }),
        pinned: ['to', 'event', 'loggedAt', 'span'],
        defaults: { to: () => 'collector' },
        value: nothing(),
        neutral: () => ({ value: undefined }),
        grant: 'telemetry',
      }),
  },
  'telemetry.mark': {
    about: 'Records how the use of a feature went.',
    isRaisable: true,
    build: () =>
      op({
        input: mark(),
        value: nothing(),
        neutral: () => ({ value: undefined }),
        grant: 'telemetry',
      }),
  },
} satisfies EventEntries

export const TELEMETRY_METHODS = {
  'telemetry.log': () =>
    method({
      takes: { entry: entry() },
      pack: ({ entry: given }, { timeAndChance }) =>
        given.to === 'collector'
          ? collectorRecord(given.event, (timeAndChance ?? Date).now(), given.attributes)
          : { ...given, to: 'anthropic' },
      unpack: noValue,
    }),
  'telemetry.mark': () => sends(mark(), { unpack: noValue }),
}
