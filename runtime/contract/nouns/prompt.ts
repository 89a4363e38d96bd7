import * as z from 'zod'
import { isRecord, isSameData } from '../../base/equal.js'
import { event, getter, method, op, takesNothing } from '../rows/define.js'
import { Refusal, type EventEntries, type Fields } from '../rows/row.js'
import { KEYSTROKE_MS, refusalComesFirst } from '../rows/rules.js'
import {
  answerOr,
  count,
  denied,
  fields,
  fromComposer,
  fromEngine,
  fromPlugin,
  modelContext,
  nonBlank,
  nonEmpty,
  onlyTrue,
  optionalFlag,
  optionalText,
  record,
  source,
  typed,
} from '../rows/shapes.js'

const box = () => z.object({ text: z.string(), cursor: z.number() })
const media = () =>
  z.object({
    type: z.string(),
    mediaType: z.string(),
    base64: z.string(),
    size: z.number(),
    next: z.number().optional(),
  })

const HIDDEN_BOX = { text: '', cursor: 0 }

const atEnd = (_facts: unknown, { text }: Fields): number => (typeof text === 'string' ? text.length : 0)
const atCursor = (_facts: unknown, { cursor }: Fields): unknown => cursor

const attachments = () =>
  z
    .array(
      fields({
        type: z.enum(['image', 'audio', 'document']),
        mediaType: optionalText(),
        filename: optionalText(),
        id: z.unknown().optional(),
      }),
    )
    .optional()

const decorations = () =>
  z.array(
    fields({
      start: count(),
      end: count(),
      color: optionalText(),
      backgroundColor: optionalText(),
      dimColor: optionalFlag(),
      bold: optionalFlag(),
      italic: optionalFlag(),
      underline: optionalFlag(),
      strikethrough: optionalFlag(),
      virtualText: optionalText(),
    }),
  )

const fillRefusal = () => z.enum(['no_composer', 'dialog', 'unanswered'])
const mode = () => z.enum(['replace', 'append', 'insert'])
const filling = () => ({ text: z.string(), decorations: decorations().optional(), cursor: count().optional() })
const painting = () => z.object({ text: optionalText(), decorations: decorations() })
const mediaQuery = () => z.object({ id: z.union([nonEmpty(), z.number()]), offset: count().optional() })

/** The prompt box, and what is sent from it. What the model is told around a prompt is in `model-input.ts`. */
export const PROMPT_EVENTS = {
  'prompt.submit': {
    about: 'A prompt is about to enter the conversation. `context` adds notes that only the model reads.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: fields({
          text: z.string(),
          context: modelContext(),
          origin: source(),
          wait: z.boolean(),
          turnId: optionalText(),
          attachments: attachments(),
          command: record(() => z.object({ name: z.string(), args: z.string() })).optional(),
          isMeta: onlyTrue(),
        }),
        rewritable: ['text', 'context', 'turnId', 'attachments'],
        defaults: { origin: fromComposer, wait: () => false },
        result: answerOr(
          'drop',
          'text',
          fields({
            text: z.string(),
            context: modelContext(),
            origin: source().optional(),
          }),
        ),
        settle: (answer, context) => {
          if (answer.origin && !isSameData(answer.origin, context.input.origin)) {
            throw new Refusal('returned an origin other than the one that it received')
          }
          return refusalComesFirst('drop')(answer, context)
        },
        neutral: ({ text, context }) => ({ text, ...(context && { context }) }),
        refuse: (drop) => ({ drop }),
        grant: 'prompt',
      }),
  },
  'prompt.fill': {
    about: 'Text is about to be put in the prompt box.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({ ...filling(), mode: mode(), origin: source() }),
        rewritable: ['text', 'mode', 'decorations', 'cursor'],
        defaults: { mode: () => 'replace', origin: fromEngine },
        result: fields({ isFilled: z.boolean(), refusal: typed(fillRefusal).optional() }),
        // Only the core knows why the box did not take the text.
        settle: ({ refusal, ...answer }, { below }) =>
          refusal && below.some((result) => result.refusal === refusal) ? { ...answer, refusal } : answer,
        neutral: () => ({ isFilled: false, refusal: 'no_composer' as const }),
        grant: 'prompt',
      }),
  },
  'prompt.suggest': {
    about: 'A suggestion is about to be shown in the prompt box.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({ text: z.string(), origin: source() }),
        rewritable: ['text'],
        defaults: { origin: () => ({ kind: 'suggestion' }) },
        result: fields({ isShown: z.boolean() }),
        neutral: () => ({ isShown: false }),
        grant: 'prompt',
      }),
  },
  'prompt.edit': {
    about: 'The person edits the prompt box: `inputText` replaces the text from `start` to `end`.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({
          text: z.string(),
          cursor: count(),
          start: count(),
          end: count(),
          inputText: z.string(),
          key: record(() =>
            z.object({ key: z.string(), ctrl: optionalFlag(), shift: optionalFlag(), meta: optionalFlag() }),
          ).optional(),
          origin: source(),
        }),
        rewritable: ['text', 'inputText', 'cursor', 'start', 'end'],
        defaults: { text: () => '', cursor: atEnd, start: atCursor, end: atCursor, origin: fromComposer },
        result: fields({ text: z.string(), cursor: count(), decorations: decorations().optional() }),
        neutral: ({ text, start, end, inputText }) => ({
          text: text.slice(0, start) + inputText + text.slice(end),
          cursor: start + inputText.length,
        }),
        budgetMs: KEYSTROKE_MS,
      }),
  },
  'prompt.change': {
    about: 'The prompt box has changed in another way than by typing.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({ text: z.string(), cursor: count(), origin: source() }),
        defaults: { cursor: atEnd, origin: fromEngine },
        result: fields({ text: z.string() }),
        neutral: ({ text }) => ({ text }),
      }),
  },
  'prompt.autocomplete': {
    about: 'A word ends at the cursor, and may be completed.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({ text: z.string(), cursor: count(), token: z.string(), start: count() }),
        defaults: { cursor: atEnd },
        result: fields({
          suggestions: z.array(fields({ text: nonEmpty(), label: optionalText(), description: optionalText() })),
        }),
        neutral: () => ({ suggestions: [] }),
      }),
  },
  'prompt.read': {
    about: 'Gives the text and the cursor of the prompt box.',
    build: () => getter(box, 'prompt'),
  },
  'prompt.paint': {
    about: 'Styles ranges of the text in the prompt box.',
    build: () =>
      op({ input: painting(), value: typed(() => box().extend({ isPainted: z.boolean() })), grant: 'prompt' }),
  },
  'prompt.media': {
    about: 'Reads an attachment of the prompt, from within a `prompt.submit` hook.',
    build: () =>
      op({
        input: mediaQuery(),
        value: typed(() => z.union([media(), z.object({ unreadable: z.string() }), denied()])),
        grant: 'prompt',
      }),
  },
} satisfies EventEntries

// What the person typed is shown only to a mod whose source admits to reading it.
export const PROMPT_METHODS = {
  'prompt.submit': () =>
    method({
      about: 'Sends a prompt, once the session is idle.',
      waitsForIdle: true,
      takes: {
        prompt: z.object({
          text: nonBlank().refine((text) => !text.trimStart().startsWith('/'), 'is a command; use $.command.run'),
          asUser: optionalFlag(),
        }),
      },
      pack: ({ prompt: { asUser, ...prompt } }, caller) => ({
        ...prompt,
        wait: false,
        origin: { ...fromPlugin(caller), ...(asUser && { asUser }) },
      }),
    }),
  'prompt.fill': () =>
    method({
      about: 'Puts text in the prompt box.',
      returns: () => box().extend({ isFilled: z.boolean(), refusal: fillRefusal().optional() }),
      takes: { request: z.object({ ...filling(), mode: mode().default('replace') }) },
      pack: ({ request }, caller) => ({ ...request, origin: fromPlugin(caller) }),
      unpack: async (result, { caller, invoke }) => {
        // The box has been filled by now, so a failure to read it back must not reject the call.
        const box = caller.calls.includes('prompt.read') ? await invoke('prompt.read').catch(() => null) : null
        const { text, cursor } = isRecord(box) ? box : HIDDEN_BOX
        return { ...result, text, cursor }
      },
    }),
  'prompt.suggest': () =>
    method({
      about: 'Shows a suggestion in the prompt box.',
      takes: { request: z.object({ text: nonEmpty() }) },
      pack: ({ request }, caller) => ({ ...request, origin: fromPlugin(caller) }),
    }),
  'prompt.read': takesNothing,
  'prompt.paint': () =>
    method({
      takes: { request: painting() },
      pack: ({ request }) => request,
      unpack: ({ value }, { caller }) =>
        isRecord(value) && !caller.calls.includes('prompt.read') ? { ...value, ...HIDDEN_BOX } : value,
    }),
  'prompt.media': () =>
    method({
      takes: { request: mediaQuery() },
      pack: ({ request }, { within }) => {
        if (!within.includes('prompt.submit')) throw new Refusal('works only within a prompt.submit hook')
        return request
      },
    }),
}
