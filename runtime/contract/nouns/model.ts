import * as z from 'zod'
import { method, op, sends } from '../rows/define.js'
import { isRecord } from '../../base/equal.js'
import type { Fields, MethodRow } from '../rows/row.js'
import { block, fields, nonEmpty, onlyTrue, optionalText, texts, typed } from '../rows/shapes.js'
import type { Block, Effort, Usage } from '../rows/shapes.js'

type Completion =
  | { isAnswered: true; text: string; usage: Usage; model?: string; content?: Block[]; isSchemaApplied?: boolean }
  | { isAnswered: false; reason: 'empty-reply' | 'aborted'; usage: Usage }
  | { isAnswered: false; reason: 'api-error'; status: number | null; error: string; usage: Usage }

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

/** The request goes on with every field that it has: what a model takes is for the host to say. */
function completes(): MethodRow {
  return method({
    takes: {
      request: fields({
        model: nonEmpty(),
        prompt: z.union([z.string(), textBlocks(), apiMessages()], 'expected a string, text blocks or messages'),
        system: z.union([z.string(), textBlocks()], 'expected a string or text blocks').optional(),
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

const forking = () => fields({ prompt: nonEmpty(), effort: typed<Effort>().optional() })
const classifying = () => ({
  text: z.string(),
  labels: texts(),
  options: z.object({ model: optionalText() }).optional(),
})

export const MODEL_EVENTS = {
  'model.complete': () =>
    op({
      input: fields({
        model: nonEmpty(),
        prompt: z.string(),
        system: optionalText(),
        promptBlocks: textBlocks().optional(),
        systemBlocks: textBlocks().optional(),
        promptMessages: apiMessages().optional(),
        maxTokens: typed<number>().optional(),
        effort: typed<Effort>().optional(),
        timeoutMs: typed<number>().optional(),
        schema: typed<Fields>().optional(),
        thinking: z.unknown().optional(),
        tools: typed<{ name: string; description: string; inputSchema: Fields }[]>().optional(),
        from: typed<{ agentId?: string; upTo?: string }>().optional(),
      }),
      value: typed<Completion>(),
      grant: 'model',
    }),
  'model.fork': () =>
    op({
      input: forking(),
      value: typed<Completion | { isAnswered: false; reason: 'nothing-to-fork' }>(),
      grant: 'model',
    }),
  'model.classify': () => op({ input: fields(classifying()), value: typed<string | undefined>(), grant: 'model' }),
}

export const MODEL_METHODS = {
  'model.complete': completes,
  'model.stream': (): MethodRow => ({
    ...completes(),
    kind: 'stream',
    event: 'model.complete',
    chunksOf: ({ value }) => (isRecord(value) && value.isAnswered && value.text ? [{ text: value.text }] : []),
  }),
  'model.fork': () => sends(forking(), { aborted: aborted() }),
  'model.classify': () => method({ takes: classifying(), pack: (args) => args }),
}
