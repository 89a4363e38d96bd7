import * as z from 'zod'
import { isSameData } from '../../base/equal.js'
import { event, method, type TypedRow } from '../rows/define.js'
import { usual } from '../rows/describe.js'
import { Refusal, type EventEntries } from '../rows/row.js'
import { KEYSTROKE_MS, refusalComesFirst } from '../rows/rules.js'
import {
  count,
  fields,
  fromPlugin,
  nonEmpty,
  optionalFlag,
  optionalText,
  record,
  source,
  surface,
  type Source,
} from '../rows/shapes.js'
import { renderRow } from '../ui/render-row.js'
import type { RenderInput, UiElement } from '../ui/tree.js'

const site = () => ({ surface: surface(), component: z.string(), requestId: z.string() })
const address = () => ({ plugin: z.string(), element: z.string(), ...site() })
const client = () => ({ ...site(), element: z.string(), module: z.string() })
const entered = () => fields({ element: z.string(), value: z.string() })
const move = () => fields({ deny: optionalText() })
const fromPerson = (): Source => ({ kind: 'person' })

const scrollTarget = () =>
  z.union(
    [z.enum(['start', 'end']), z.object({ requestId: nonEmpty() }), z.object({ key: nonEmpty() })],
    "expected { requestId }, { key }, 'start' or 'end'",
  )
const alignment = () => z.enum(['start', 'center', 'end', 'nearest'])

/** Drawings and what the person does to them. The ops of `$.ui` are in `ui-calls.ts`. */
export const UI_EVENTS = {
  'ui.render': {
    about: 'A site is about to be drawn. A hook answers with a tree of elements.',
    build: (): TypedRow<RenderInput, UiElement, 'surface' | 'requestId' | 'props'> => renderRow(),
  },
  'ui.press': {
    about: 'A button or a link was pressed. Its callback runs at the end of the chain.',
    build: () =>
      event({
        input: fields({ ...address(), link: fields({ href: z.string() }).optional() }),
        rewritable: ['link'],
        rewrite: (given, { link }) => {
          if (given.link && !link) throw new Refusal('next() passed an argument with a changed link')
          return link && !given.link ? { ...given, link } : given
        },
        result: fields({ element: z.string() }),
        neutral: ({ element }) => ({ element }),
      }),
  },
  'ui.input': {
    about: 'An `Input` was edited or submitted.',
    build: () =>
      event({
        input: fields({ ...address(), kind: z.enum(['change', 'submit']), value: z.string() }),
        rewritable: ['value'],
        defaults: { kind: () => 'submit' },
        result: entered(),
        neutral: ({ element, value }) => ({ element, value }),
      }),
  },
  'ui.select': {
    about: 'An option of a `Select` was chosen.',
    build: () =>
      event({
        input: fields({ ...address(), value: z.string() }),
        rewritable: ['value'],
        result: entered(),
        neutral: ({ element, value }) => ({ element, value }),
      }),
  },
  'ui.message': {
    about: "One of the mod's Clients has posted data. `props` in the answer go back to it.",
    build: () =>
      event({
        input: fields({ ...client(), data: z.unknown().optional() }),
        rewritable: ['data'],
        result: fields({ props: z.unknown().optional() }),
        neutral: () => ({}),
      }),
  },
  'ui.fault': {
    about: "One of the mod's Clients has failed.",
    build: () =>
      event({
        input: fields({ ...client(), phase: z.enum(['load', 'render', 'run']), reason: nonEmpty().max(200) }),
        result: fields({}),
        neutral: () => ({}),
      }),
  },
  'ui.scroll': {
    about: 'A pane or the band is about to scroll.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({
          component: usual(z.string()),
          requestId: usual(z.string()),
          offset: usual(count()),
          by: usual(z.number()),
          bodyRows: usual(count()),
          contentRows: usual(count()),
          origin: source(),
          pointer: record(() => z.object({ column: z.number(), row: z.number() })).optional(),
          /** What a plugin asked to see. Only the host has the layout that turns it into an offset. */
          to: scrollTarget().optional(),
          block: alignment().optional(),
        }),
        rewritable: ['offset'],
        defaults: { origin: fromPerson },
        result: move(),
        settle: refusalComesFirst('deny'),
        neutral: () => ({}),
      }),
  },
  'ui.focus': {
    about: 'The focus is about to move to an element.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({
          component: usual(z.string()),
          requestId: z.string(),
          plugin: optionalText(),
          element: optionalText(),
          origin: source(),
        }),
        rewritable: ['element'],
        defaults: { origin: fromPerson },
        result: move(),
        settle: refusalComesFirst('deny'),
        neutral: () => ({}),
      }),
  },
  'ui.key': {
    about: 'A key was pressed. A hook that does not call `next` takes it.',
    build: () =>
      event({
        input: fields({
          key: nonEmpty(),
          ctrl: optionalFlag(),
          shift: optionalFlag(),
          meta: optionalFlag(),
          component: z.string(),
          requestId: optionalText(),
          plugin: optionalText(),
          action: optionalText(),
        }),
        rewritable: ['action'],
        defaults: { component: () => 'Prompt' },
        result: fields({}),
        neutral: () => ({}),
        budgetMs: KEYSTROKE_MS,
      }),
  },
  'ui.pointer': {
    about: 'The backdrop was clicked.',
    build: () =>
      event({
        input: fields({
          ...site(),
          scene: z.unknown().optional(),
          type: z.literal('click'),
          x: z.number(),
          y: z.number(),
        }),
        defaults: { component: () => 'Backdrop', type: () => 'click' },
        result: fields({}),
        neutral: () => ({}),
      }),
  },
  'ui.tip': {
    about: 'A tip is being chosen for the person.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({
          candidates: z.array(
            fields({
              id: nonEmpty(),
              source: optionalText(),
              priority: z.number().optional(),
              label: optionalText(),
              sessionsSinceShown: z.number().nullish(),
            }),
          ),
        }),
        rewritable: ['candidates'],
        rewrite: (given, received) => {
          const unused = new Map(received.candidates.map((tip) => [tip.id, tip]))
          if (given.candidates.every((tip) => isSameData(tip, unused.get(tip.id)) && unused.delete(tip.id)))
            return given
          throw new Refusal('next() passed an argument with a new or changed candidate; only drop or reorder them')
        },
        defaults: { candidates: () => [] },
        result: fields({ id: nonEmpty().nullable(), text: nonEmpty().max(500).optional(), label: optionalText() }),
        neutral: ({ candidates }) => ({ id: candidates[0]?.id ?? null }),
      }),
  },
  'ui.offer': {
    about: 'A hint or a suggestion of the host is about to be shown, and may be withheld.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({
          kind: z.enum(['upsell', 'hint', 'suggestion']),
          place: z.enum(['toast', 'prompt']),
          id: z.string(),
        }),
        result: fields({ isShown: z.boolean() }),
        neutral: () => ({ isShown: true }),
      }),
  },
} satisfies EventEntries

export const UI_METHODS = {
  'ui.render': () =>
    method({
      about: "Draws one of a plugin's own sites, from within a `ui.render` hook.",
      takes: {
        site: z.object({ plugin: nonEmpty(), component: nonEmpty(), props: record(), requestId: optionalText() }),
      },
      pack: (args, { within }) => {
        if (!within.includes('ui.render')) throw new Refusal('works only within a ui.render hook')
        return args.site
      },
    }),
  'ui.focus': () =>
    method({
      about: 'Moves the focus to an element that the mod has drawn.',
      takes: { target: z.object({ requestId: nonEmpty(), key: nonEmpty() }) },
      pack: ({ target }, caller) => ({
        requestId: target.requestId,
        plugin: caller.plugin,
        element: target.key,
        origin: fromPlugin(caller),
      }),
    }),
  'ui.scroll': () =>
    method({
      about: 'Scrolls an element, a row or an end into view.',
      takes: {
        request: z
          .object({ to: scrollTarget(), in: nonEmpty().optional(), block: alignment().default('nearest') })
          .refine((request) => typeof request.to !== 'string' || request.in, "'start' and 'end' need in"),
      },
      pack: ({ request: { in: requestId, ...target } }, caller) => ({
        requestId,
        ...target,
        origin: fromPlugin(caller),
      }),
    }),
}
