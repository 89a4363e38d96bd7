import * as z from 'zod'
import { event, method, type TypedRow } from '../rows/define.js'
import { isSameData } from '../../base/equal.js'
import { Refusal } from '../rows/row.js'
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
  'ui.render': (): TypedRow<RenderInput, UiElement, 'surface' | 'requestId' | 'props'> => renderRow(),
  'ui.press': () =>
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
  'ui.input': () =>
    event({
      input: fields({ ...address(), kind: z.enum(['change', 'submit']), value: z.string() }),
      rewritable: ['value'],
      defaults: { kind: () => 'submit' },
      result: entered(),
      neutral: ({ element, value }) => ({ element, value }),
    }),
  'ui.select': () =>
    event({
      input: fields({ ...address(), value: z.string() }),
      rewritable: ['value'],
      result: entered(),
      neutral: ({ element, value }) => ({ element, value }),
    }),
  'ui.message': () =>
    event({
      input: fields({ ...client(), data: z.unknown().optional() }),
      rewritable: ['data'],
      result: fields({ props: z.unknown().optional() }),
      neutral: () => ({}),
    }),
  'ui.fault': () =>
    event({
      input: fields({ ...client(), phase: z.enum(['load', 'render', 'run']), reason: nonEmpty().max(200) }),
      result: fields({}),
      neutral: () => ({}),
    }),
  'ui.scroll': () =>
    event({
      input: fields({
        component: optionalText(),
        requestId: optionalText(),
        offset: count().optional(),
        by: z.number().optional(),
        bodyRows: count().optional(),
        contentRows: count().optional(),
        origin: source(),
        pointer: record<{ column: number; row: number }>().optional(),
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
  'ui.focus': () =>
    event({
      input: fields({
        component: optionalText(),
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
  'ui.key': () =>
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
  'ui.pointer': () =>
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
  'ui.tip': () =>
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
        if (given.candidates.every((tip) => isSameData(tip, unused.get(tip.id)) && unused.delete(tip.id))) return given
        throw new Refusal('next() passed an argument with a new or changed candidate; only drop or reorder them')
      },
      defaults: { candidates: () => [] },
      result: fields({ id: nonEmpty().nullable(), text: nonEmpty().max(500).optional(), label: optionalText() }),
      neutral: ({ candidates }) => ({ id: candidates[0]?.id ?? null }),
    }),
  'ui.offer': () =>
    event({
      input: fields({
        kind: z.enum(['upsell', 'hint', 'suggestion']),
        place: z.enum(['toast', 'prompt']),
        id: z.string(),
      }),
      result: fields({ isShown: z.boolean() }),
      neutral: () => ({ isShown: true }),
    }),
}

export const UI_METHODS = {
  'ui.render': () =>
    method({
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
