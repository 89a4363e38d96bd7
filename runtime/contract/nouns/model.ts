import * as z from 'zod'
import { isRecord } from '../../base/equal.js'
import { method, op, sends } from '../rows/define.js'
import { named } from '../rows/describe.js'
import type { EventEntries, Fields } from '../rows/row.js'
import {
  block,
  effort,
  fields,
  nonEmpty,
  onlyTrue,
  optionalFlag,
  optionalText,
  record,
  texts,
  typed,
  usage,
  type Block,
  type Usage,
} from '../rows/shapes.js'

const completion = () =>
  named(
    'ModelCompleteResult',
    z.union([
      z.object({
        isAnswered: z.literal(true),
        text: z.string(),
        usage: usage(),
        model: optionalText(),
        content: z.array(block()).optional(),
        isSchemaApplied: optionalFlag(),
      }),
      z.object({ isAnswered: z.literal(false), reason: z.enum(['empty-reply', 'aborted']), usage: usage() }),
      z.object({
        isAnswered: z.literal(false),
        reason: z.literal('api-error'),
        status: z.number().nullable(),
        error: z.string(),
        usage: usage(),
      }),
    ]),
  )

type Completion = z.output<ReturnType<typeof completion>>

const noUsage = (): Usage => ({
  input_tokens: 0,
  output_tokens: 0,
  cache_read_input_tokens: 0,
  cache_creation_input_tokens: 0,
})

const aborted = (): Completion => ({ isAnswered: false, reason: 'aborted', usage: noUsage() })

const textBlocks = () => z.array(fields({ text: z.string(), cache: onlyTrue() }))
const apiMessages = () =>
  z.array(
    fields({
      role: z.enum(['user', 'assistant']),
      content: z.union([z.string(), z.array(block())]),
    }),
  )

function joined(parts: string | readonly Fields[]): string {
  return typeof parts === 'string' ? parts : parts.map(({ text }) => (typeof text === 'string' ? text : '')).join('')
}

function promptFields(prompt: string | Fields[]): Fields {
  if (typeof prompt === 'string') return { prompt }
  if (!prompt.some((part) => 'role' in part)) return { prompt: joined(prompt), promptBlocks: prompt }
  return { prompt: prompt.map(({ content }) => joined(content as string | Block[])).join(''), promptMessages: prompt }
}

const tuning = () => ({
  maxTokens: typed(z.number).optional(),
  effort: typed(effort).optional(),
  timeoutMs: typed(z.number).optional(),
  schema: typed((): z.ZodType<Fields> => record()).optional(),
  thinking: z.unknown().optional(),
  tools: typed(() =>
    z.array(z.object({ name: z.string(), description: z.string(), inputSchema: record() })),
  ).optional(),
  from: typed(() => z.object({ agentId: optionalText(), upTo: optionalText() })).optional(),
})

/** The request goes on with every field that it has: what a model takes is for the host to say. */
function completes() {
  return method({
    takes: {
      request: fields({
        model: nonEmpty(),
        prompt: z.union([z.string(), textBlocks(), apiMessages()], 'expected a string, text blocks or messages'),
        system: z.union([z.string(), textBlocks()], 'expected a string or text blocks').optional(),
        ...tuning(),
      }),
    },
    pack: ({ request: { system, ...request } }) => ({
      ...request,
      ...promptFields(request.prompt),
      ...(Array.isArray(system) ? { system: joined(system), systemBlocks: system } : system && { system }),
    }),
    aborted: aborted(),
  })
}

const forking = () => fields({ prompt: nonEmpty(), effort: typed(effort).optional() })
const classifying = () => ({
  text: z.string(),
  labels: texts(),
  options: z.object({ model: optionalText() }).optional(),
})

export const MODEL_EVENTS = {
  'model.complete': {
    about: 'Asks a model, apart from the conversation. A failure of the provider resolves with `isAnswered: false`.',
    build: () =>
      op({
        input: fields({
          model: nonEmpty(),
          prompt: z.string(),
          system: optionalText(),
          promptBlocks: textBlocks().optional(),
          systemBlocks: textBlocks().optional(),
          promptMessages: apiMessages().optional(),
          ...tuning(),
        }),
        value: typed(completion),
        grant: 'model',
      }),
  },
  'model.fork': {
    about: "Asks the session's model about the conversation so far, without tools and without changing it.",
    build: () =>
      op({
        input: forking(),
        value: typed(() =>
          z.union([completion(), z.object({ isAnswered: z.literal(false), reason: z.literal('nothing-to-fork') })]),
        ),
        grant: 'model',
      }),
  },
  'model.classify': {
    about: 'Asks a model which of the labels fits a text.',
    build: () => op({ input: fields(classifying()), value: typed(optionalText), grant: 'model' }),
  },
} satisfies EventEntries

export const MODEL_METHODS = {
  'model.complete': completes,
  'model.stream': (): ReturnType<typeof completes> => ({
    ...completes(),
    about: 'Asks a model and streams the reply. Hooks hear it as `model.complete`.',
    yields: () => z.object({ text: z.string() }),
    kind: 'stream',
    event: 'model.complete',
    chunksOf: ({ value }) => (isRecord(value) && value.isAnswered && value.text ? [{ text: value.text }] : []),
  }),
  'model.fork': () => sends(forking(), { aborted: aborted() }),
  'model.classify': () => method({ takes: classifying(), pack: (args) => args }),
}
