import * as z from 'zod'
import { isSameData } from '../../base/equal.js'
import { event, op, sends } from '../rows/define.js'
import { named, usual } from '../rows/describe.js'
import { Refusal, type EventEntries } from '../rows/row.js'
import { count, effort, fields, nonEmpty, nothing, optionalText, record, tokenCounts, typed } from '../rows/shapes.js'

const turnUsage = () =>
  named(
    'TurnUsage',
    z.object({
      ...tokenCounts(),
      model: z.string(),
      ephemeral_5m_input_tokens: z.number().optional(),
      ephemeral_1h_input_tokens: z.number().optional(),
    }),
  )

const newTurnId = (): string => crypto.randomUUID()

const ending = () => ({
  stopReason: z
    .enum([
      'end_turn',
      'max_tokens',
      'stop_sequence',
      'tool_use',
      'pause_turn',
      'compaction',
      'refusal',
      'model_context_window_exceeded',
    ])
    .nullable(),
  usage: record(turnUsage).nullable(),
})

function stepChunk() {
  const ref = z.number().optional()
  const index = count()
  return z.discriminatedUnion('kind', [
    fields({ kind: z.enum(['text', 'thinking']), index, text: z.string(), ref }),
    fields({ kind: z.literal('tool'), index, id: z.string(), name: z.string(), ref }),
    fields({ kind: z.literal('input'), index, json: z.string(), ref }),
    fields({ kind: z.literal('stop'), ...ending(), ref }),
    fields({ kind: z.literal('engine'), ref: z.number() }),
  ])
}

export const TURN_EVENTS = {
  'turn.start': {
    about: 'A turn has begun.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({ text: z.string(), turnId: z.string(), agentId: optionalText() }),
        pinned: ['agentId'],
        defaults: { text: () => '', turnId: newTurnId },
        result: fields({ turnId: z.string() }),
        neutral: ({ turnId }) => ({ turnId }),
      }),
  },
  'turn.step': {
    about: 'One request to the model. Its reply streams through the hook.',
    isRaisable: true,
    streams: true,
    build: () =>
      event({
        input: fields({
          turnId: z.string(),
          index: count(),
          model: nonEmpty(),
          effort: z.union([effort(), z.number()]).optional(),
          messageCount: usual(count()),
          agentId: optionalText(),
        }),
        rewritable: ['model', 'effort'],
        defaults: { turnId: newTurnId, index: () => 0 },
        chunk: stepChunk(),
        result: fields({
          turnId: z.string(),
          index: count(),
          answer: z.string(),
          toolUses: z.array(fields({ name: z.string(), input: z.unknown() })),
          stopReason: ending().stopReason.default(null),
          usage: ending().usage.default(null),
          serverToolUses: typed(() =>
            z.array(
              z.object({
                id: z.string(),
                name: z.string(),
                input: z.unknown(),
                startedAt: z.number(),
                endedAt: z.number().optional(),
              }),
            ),
          ).optional(),
        }),
        echoed: ['turnId', 'index'],
        settle: (answer, { input }) => {
          if (answer.turnId === input.turnId && answer.index === input.index) return answer
          throw new Refusal('returned a { turnId, index } other than the step it answers for')
        },
        neutral: ({ turnId, index }) => ({ turnId, index, answer: '', toolUses: [], stopReason: null, usage: null }),
      }),
  },
  'turn.complete': {
    about: 'A turn has ended. A `text` other than the answer is shown beneath it.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({
          answer: z.string(),
          turnId: z.string(),
          durationMs: z.number(),
          isAborted: z.boolean(),
          reason: z.enum(['answer', 'aborted', 'refusal', 'error']),
          refusal: record(() =>
            z.object({ category: z.string().nullable(), explanation: z.string().nullable() }),
          ).optional(),
          agentId: optionalText(),
          usage: record(turnUsage).optional(),
        }),
        pinned: ['agentId'],
        defaults: {
          answer: () => '',
          turnId: newTurnId,
          durationMs: () => 0,
          isAborted: (_facts, { reason }) => reason === 'aborted',
          reason: (_facts, { isAborted }) => (isAborted ? 'aborted' : 'answer'),
        },
        result: fields({ text: z.string(), usage: typed(turnUsage).optional(), by: z.unknown().optional() }),
        // Who wrote the text is for the core to say.
        settle: ({ by, ...answer }, { below }) =>
          by !== undefined && below.some((result) => isSameData(result.by, by)) ? { ...answer, by } : answer,
        neutral: ({ answer, usage }) => ({ text: answer, ...(usage && { usage }) }),
      }),
  },
  'turn.abort': {
    about: 'Aborts the running turn.',
    build: () => op({ input: fields({ turnId: nonEmpty() }), value: nothing(), grant: 'turn' }),
  },
} satisfies EventEntries

export const TURN_METHODS = {
  'turn.abort': () => sends(z.object({ turnId: nonEmpty() })),
}
