import * as z from 'zod'
import { getter, method, op, sends, takesNothing } from '../rows/define.js'
import { described, named } from '../rows/describe.js'
import type { EventEntries } from '../rows/row.js'
import {
  count,
  fields,
  nonEmpty,
  nothing,
  onlyTrue,
  optionalFlag,
  optionalText,
  plainName,
  positive,
  source,
  surface,
  typed,
} from '../rows/shapes.js'
import { asks } from './ui-ask.js'

const placement = () =>
  named(
    'UiOpenResult',
    z.union([
      z.object({
        isPlaced: z.literal(true),
        requestId: optionalText(),
        origin: source().optional(),
        value: z.unknown().optional(),
      }),
      z.object({ isPlaced: z.literal(false), reason: z.string(), requestId: optionalText() }),
    ]),
  )
const openPane = () =>
  z.object({ id: z.string(), title: z.string(), isShown: z.boolean(), isFocused: z.boolean(), isPlaced: z.boolean() })

const WEEK_MS = 7 * 24 * 3_600_000

const CACHED_EVENTS = [
  'ui.render',
  'prompt.section',
  'prompt.context',
  'prompt.attachment',
  'tool.describe',
  'command.describe',
  'config.describe',
  'tool.list',
  'tool.offer',
  'ui.offer',
] as const

/** The guest has made text of everything but `null` and `undefined`. */
const shownText = () => described(z.string().nullish().transform(String), z.string)
const clearableText = () =>
  z
    .string()
    .nullish()
    .transform((text) => text ?? undefined)
const destination = () => z.enum(['transcript', 'debug'])

const toastOptions = () => ({
  timeoutMs: positive().max(60_000).optional(),
  place: z.literal('bar').optional(),
  position: z.enum(['top', 'bottom']).optional(),
  key: nonEmpty().optional(),
  priority: z.enum(['low', 'medium']).optional(),
  isRemoval: optionalFlag(),
})

const notifyOptions = () => ({
  key: nonEmpty().optional(),
  delayMs: count().max(WEEK_MS).optional(),
  at: count()
    .refine((at) => at <= Date.now() + WEEK_MS, 'must be within 7 days')
    .optional(),
  untilBack: optionalFlag(),
})

const pane = () =>
  z.object({
    id: plainName(),
    title: optionalText(),
    focus: onlyTrue(),
    closeOnEscape: onlyTrue(),
    holdToasts: onlyTrue(),
    rows: positive().optional(),
    columns: positive().optional(),
    backgroundColor: optionalText(),
    placement: z.enum(['widget', 'full']).optional(),
    wait: onlyTrue(),
  })

const closing = () => z.object({ id: plainName(), value: z.unknown().optional() })
const copying = () => z.object({ text: z.string(), surface: surface().optional() })
const viewing = () => z.object({ agentId: optionalText() })

const frame = () =>
  z
    .object({
      requestId: nonEmpty(),
      key: nonEmpty(),
      cells: optionalText(),
      source: z.unknown().optional(),
      columns: positive().optional(),
      rows: positive().optional(),
    })
    .refine((given) => (given.cells === undefined) !== (given.source === undefined), 'takes either cells or source')

export const UI_OPS = {
  'ui.log': {
    about: 'Writes a line for the person, which the model does not read.',
    build: () =>
      op({
        input: fields({ text: z.string(), to: destination() }),
        defaults: { to: () => 'transcript' },
        value: nothing(),
      }),
  },
  'ui.toast': {
    about: 'Shows a short message for a few seconds.',
    build: () => op({ input: fields({ text: z.string(), ...toastOptions() }), value: nothing() }),
  },
  'ui.status': {
    about: "Sets the plugin's status line, or clears it.",
    build: () => op({ input: fields({ text: optionalText() }), value: nothing() }),
  },
  'ui.notice': {
    about: 'Sets a note beside a tool call, or clears it.',
    build: () => op({ input: fields({ tool_use_id: nonEmpty(), text: optionalText() }), value: nothing() }),
  },
  'ui.invalidate': {
    about: 'Drops the cached answers to an event, so that its hooks run again.',
    build: () =>
      op({
        input: fields({ event: z.enum(CACHED_EVENTS), agentId: optionalText() }),
        value: nothing(),
      }),
  },
  'ui.open': {
    about: 'Opens a pane, which the mod then draws in a `ui.render` hook.',
    build: () => op({ input: pane(), pinned: ['id'], value: typed(placement) }),
  },
  'ui.close': {
    about: 'Closes a pane.',
    build: () =>
      op({
        input: closing().extend({ origin: source() }),
        pinned: ['id', 'origin'],
        defaults: { origin: () => ({ kind: 'person' }) },
        value: nothing(),
      }),
  },
  'ui.panes': {
    about: "Lists the plugin's open panes.",
    build: () => getter(() => z.array(openPane())),
  },
  'ui.copy': {
    about: 'Copies a text to the clipboard.',
    build: () =>
      op({
        input: copying(),
        value: typed(() =>
          z.union([
            z.object({ isCopied: z.literal(true) }),
            z.object({ isCopied: z.literal(false), reason: z.string() }),
          ]),
        ),
      }),
  },
  'ui.selection': {
    about: 'Gives the text that the person has selected.',
    build: () => getter(() => z.object({ text: z.string(), requestId: optionalText() }).optional()),
  },
  'ui.notify': {
    about: 'Sends a notification of the operating system, now or later.',
    build: () =>
      op({
        input: fields({ text: z.string(), title: z.string(), ...notifyOptions() }),
        value: typed(() =>
          z.union([
            z.object({ isSent: z.literal(true), channel: z.string() }),
            z.object({ isSent: z.literal(false), reason: z.string() }),
          ]),
        ),
      }),
  },
  'ui.cancelNotify': {
    about: 'Withdraws a notification that has not been sent yet.',
    build: () => op({ input: fields({ key: nonEmpty() }), value: typed(() => z.object({ isSent: z.boolean() })) }),
  },
  'ui.blit': {
    about: 'Replaces the cells of a drawn `Raster`, or the source of an `Image`, without a redraw.',
    build: () => op({ input: frame(), value: typed(() => z.object({ deny: optionalText(), fix: optionalText() })) }),
  },
  'ui.place': {
    about: 'Adds a row to the transcript, which the mod then draws at the site `Placed`.',
    build: () => op({ input: fields({ id: plainName() }), pinned: ['id'], value: typed(placement) }),
  },
  'ui.view': {
    about: 'Shows the conversation of an agent, or the main one.',
    build: () => op({ input: viewing(), value: typed(() => z.object({ deny: optionalText() })) }),
  },
} satisfies EventEntries

export const UI_OP_METHODS = {
  'ui.log': () =>
    method({
      kind: 'void',
      prepare: { 0: 'text' },
      takes: { text: shownText(), options: z.object({ to: destination().default('transcript') }).prefault({}) },
      pack: ({ text, options }) => ({ text, ...options }),
    }),
  'ui.toast': () =>
    method({
      kind: 'void',
      prepare: { 0: 'text' },
      takes: {
        text: shownText(),
        options: z
          .object(toastOptions())
          .refine(({ place, key, priority }) => place || !(key || priority), 'key and priority need place')
          .optional(),
      },
      pack: ({ text, options }) => ({ text, ...options }),
    }),
  'ui.status': () =>
    method({
      kind: 'void',
      prepare: { 0: 'text' },
      takes: { text: clearableText() },
      pack: (args) => args,
    }),
  'ui.notice': () =>
    method({
      kind: 'void',
      takes: { tool_use_id: nonEmpty(), text: clearableText() },
      pack: (args) => args,
    }),
  'ui.invalidate': () =>
    method({
      kind: 'void',
      takes: { event: z.enum(CACHED_EVENTS), options: viewing().optional() },
      pack: ({ event, options }) => ({ event, ...options }),
    }),
  'ui.open': () => sends(pane()),
  'ui.close': () =>
    method({
      takes: { pane: closing() },
      pack: (args) => ({ ...args.pane, origin: { kind: 'plugin' } }),
    }),
  'ui.panes': takesNothing,
  'ui.ask': asks,
  'ui.copy': () => sends(copying()),
  'ui.selection': takesNothing,
  'ui.notify': () =>
    method({
      takes: {
        text: z.string(),
        options: z
          .object({ title: optionalText(), ...notifyOptions() })
          .refine(({ delayMs, at }) => delayMs === undefined || at === undefined, 'takes delayMs or at, not both')
          .optional(),
      },
      pack: ({ text, options }, caller) => ({ text, ...options, title: options?.title || caller.plugin }),
    }),
  'ui.cancelNotify': () => method({ takes: { key: nonEmpty() }, pack: (args) => args }),
  'ui.blit': () => sends(frame()),
  'ui.place': () => sends(z.object({ id: plainName() })),
  'ui.view': () => sends(viewing().prefault({})),
}
