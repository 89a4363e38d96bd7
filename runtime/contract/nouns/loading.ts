import * as z from 'zod'
import { fieldOf, isSameData } from '../../base/equal.js'
import { event, op } from '../rows/define.js'
import { usual } from '../rows/describe.js'
import { Refusal, TIERS, type EventEntries, type EventRow } from '../rows/row.js'
import { answerOr, fields, optionalText, record, surface, texts } from '../rows/shapes.js'

const stateKeys = () => z.array(z.object({ plugin: z.string(), key: z.string() }))

const uses = () =>
  z.object({
    events: texts(),
    calls: texts(),
    env: z.object({ reads: texts(), writes: texts() }).optional(),
    state: z.object({ reads: stateKeys(), writes: stateKeys() }).optional(),
  })

type Provides = Record<string, unknown[]>

const NOT_NARROWED = new Set(['themes', 'bin'])

/** A judge may keep some of a plugin's parts out, and may add none. */
function demandSubset(given: Provides, received: Provides): void {
  for (const [kind, parts] of Object.entries(given)) {
    const offered = (fieldOf(received, kind) ?? []) as unknown[]
    const isAllowed = NOT_NARROWED.has(kind)
      ? isSameData(parts, offered)
      : parts.every((part) => offered.some((known) => isSameData(part, known)))
    if (!isAllowed) throw new Refusal(`next() passed an argument with a changed provides.${kind}`)
  }
}

/** The events that a session raises while it loads its plugins. */
export const LOADING_EVENTS = {
  'plugin.register': {
    about: 'Another plugin is about to load, and may be refused.',
    build: () =>
      event({
        input: fields({
          name: z.string(),
          tier: z.enum(TIERS),
          root: z.string(),
          version: optionalText(),
          provenance: z.string(),
          uses: record(uses),
          provides: usual(z.record(z.string(), z.array(z.unknown()))),
          unread: texts().optional(),
          hosts: record().optional(),
          requiredByOrganization: z.unknown().optional(),
        }),
        rewritable: ['provides'],
        rewrite: (given, { provides = {} }) => {
          demandSubset(given.provides ?? {}, provides)
          return { ...given, provides: { ...provides, ...given.provides } }
        },
        result: answerOr('refuse', 'allow', fields({ allow: z.literal(true) })),
        neutral: () => ({ allow: true as const }),
        refuse: (refuse) => ({ refuse }),
      }),
  },
  'engine.create': {
    about: '`$` is being built. A hook adds a noun by returning it beside what `next` gave.',
    build: () =>
      event({
        input: fields({ plugins: texts() }),
        pinned: { except: [] },
        result: record(),
        repeat: (first) => first,
        neutral: () => ({}),
      }),
  },
  'ui.resolve': {
    about: 'The table of elements for a site is being built, for the other plugins.',
    build: () =>
      event({
        input: fields({ surface: surface(), component: z.string() }),
        pinned: { except: [] },
        result: record(),
        neutral: () => ({}),
      }),
  },
} satisfies EventEntries

export function nounRow(): EventRow {
  return op({ input: z.looseObject({}), value: z.unknown() })
}
