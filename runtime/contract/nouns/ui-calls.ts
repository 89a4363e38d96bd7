import * as z from 'zod'
import { getter, method, op, sends, takesNothing } from '../rows/define.js'
import { fieldOf, isRecord } from '../../base/equal.js'
import { Refusal, type Fields, type MethodRow } from '../rows/row.js'
import {
  count,
  fields,
  newToolUseId,
  nonBlank,
  nonEmpty,
  onlyTrue,
  optionalFlag,
  optionalText,
  plainName,
  positive,
  source,
  surface,
  typed,
} from '../rows/shapes.js'

type Placement = { isPlaced: true; requestId?: string } | { isPlaced: false; reason: string; requestId?: string }
type Pane = { id: string; title: string; isShown: boolean; isFocused: boolean; isPlaced: boolean }

const HEADER_CHARS = 12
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
const shownText = () => z.string().nullish().transform(String)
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

function asks(): MethodRow {
  const labels = z.array(nonEmpty()).max(4, 'takes at most four options')
  const choice = z.object({ options: labels.default([]), header: optionalText(), multiSelect: optionalFlag() })
  return method({
    event: 'tool.call',
    takes: {
      question: nonBlank(),
      choice: z.preprocess((given) => (Array.isArray(given) ? { options: given } : (given ?? {})), choice),
    },
    pack: ({ question, choice: { options, header, multiSelect = false } }) => {
      const padding = ['Yes', 'No'].filter((label) => !options.includes(label))
      const shown = [...options, ...padding].slice(0, Math.max(2, options.length))
      return {
        tool: 'AskUserQuestion',
        tool_use_id: newToolUseId(),
        questions: [
          {
            question,
            header: (header || 'Plugin').slice(0, HEADER_CHARS),
            options: shown.map((label) => ({ label, description: '' })),
            multiSelect,
          },
        ],
      }
    },
    unpack: (outcome, { args: [question] }) => answerTo(String(question), outcome),
  })
}

function answerTo(question: string, { result, deny, isError, text }: Fields): string {
  const answer = isRecord(result) && isRecord(result.answers) ? fieldOf(result.answers, question) : undefined
  if (typeof answer === 'string') return answer
  const cause = deny ?? (isError ? text : undefined)
  throw new Refusal(typeof cause === 'string' ? `no answer: ${cause}` : 'no answer: the question was dismissed')
}

export const UI_OPS = {
  'ui.log': () =>
    op({
      input: fields({ text: z.string(), to: destination() }),
      defaults: { to: () => 'transcript' },
      value: typed<void>(),
    }),
  'ui.toast': () => op({ input: fields({ text: z.string(), ...toastOptions() }), value: typed<void>() }),
  'ui.status': () => op({ input: fields({ text: optionalText() }), value: typed<void>() }),
  'ui.notice': () => op({ input: fields({ tool_use_id: nonEmpty(), text: optionalText() }), value: typed<void>() }),
  'ui.invalidate': () =>
    op({
      input: fields({ event: z.enum(CACHED_EVENTS), agentId: optionalText() }),
      value: typed<void>(),
    }),
  'ui.open': () => op({ input: pane(), pinned: ['id'], value: typed<Placement>() }),
  'ui.close': () =>
    op({
      input: closing().extend({ origin: source() }),
      pinned: ['id', 'origin'],
      defaults: { origin: () => ({ kind: 'person' }) },
      value: typed<void>(),
    }),
  'ui.panes': () => getter<Pane[]>(),
  'ui.copy': () => op({ input: copying(), value: typed<{ isCopied: true } | { isCopied: false; reason: string }>() }),
  'ui.selection': () => getter<{ text: string; requestId?: string } | undefined>(),
  'ui.notify': () =>
    op({
      input: fields({ text: z.string(), title: z.string(), ...notifyOptions() }),
      value: typed<{ isSent: true; channel: string } | { isSent: false; reason: string }>(),
    }),
  'ui.cancelNotify': () => op({ input: fields({ key: nonEmpty() }), value: typed<{ isSent: boolean }>() }),
  'ui.blit': () => op({ input: frame(), value: typed<{ deny?: string; fix?: string }>() }),
  'ui.place': () => op({ input: fields({ id: plainName() }), pinned: ['id'], value: typed<Placement>() }),
  'ui.view': () => op({ input: viewing(), value: typed<{ deny?: string }>() }),
}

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
