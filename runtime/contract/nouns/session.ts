import * as z from 'zod'
import { event } from '../rows/define.js'
import { Refusal } from '../rows/row.js'
import { refusalComesFirst } from '../rows/rules.js'
import {
  answerOr,
  count,
  fields,
  nonEmpty,
  optionalText,
  record,
  source,
  surface,
  texts,
  typed,
  type Usage,
} from '../rows/shapes.js'
import { appendRow, message } from './transcript.js'

export const END_REASONS = ['clear', 'resume', 'logout', 'prompt_input_exit', 'other', 'unload'] as const

export type Measures = {
  context: { window: number; tokens?: number; percent?: number; breakdown?: Record<string, unknown> }
  rateLimits: { kind: string; percentUsed: number; resetsAt?: string }[]
  cost?: { usd: number }
  promptCache?: { isWarm: boolean; ttl: '5m' | '1h'; expiresAt?: number; recacheTokens?: number }
}

type Delivery = { source: string; kind: string; from?: string; data: unknown; untrustedKeys: string[] }

export const loading = () => ({ id: optionalText(), messages: z.array(message()).optional() })

/** The events in a session's life. Its facts, and the methods of `$.session`, are in `session-calls.ts`. */
export const SESSION_EVENTS = {
  'session.start': () =>
    event({
      input: fields({ cwd: z.string(), surface: surface().nullable(), isInteractive: z.boolean() }),
      rewritable: ['cwd', 'surface', 'isInteractive'],
      defaults: { cwd: ({ cwd }) => cwd, surface: () => null, isInteractive: () => false },
      result: fields({ cwd: z.string() }),
      neutral: ({ cwd }) => ({ cwd }),
    }),
  'session.end': () =>
    event({
      input: fields({
        reason: z.enum(END_REASONS),
        sessionId: z.string(),
        resume: fields({ id: z.string() }),
      }),
      defaults: {
        reason: () => 'other',
        sessionId: ({ sessionId }) => sessionId,
        resume: (_facts, { sessionId }) => ({ id: sessionId }),
      },
      result: fields({ sessionId: z.string() }),
      neutral: ({ sessionId }) => ({ sessionId }),
    }),
  'session.receive': () =>
    event({
      input: fields({
        text: z.string(),
        origin: source(),
        event: record<Delivery>().optional(),
        agentId: optionalText(),
      }),
      rewritable: ['text'],
      defaults: { origin: () => ({ kind: 'unclassified' }) },
      result: answerOr('consumed', 'text', fields({ text: z.string() })),
      neutral: ({ text }) => ({ text }),
      refuse: (consumed) => ({ consumed }),
    }),
  'session.send': () =>
    event({
      input: fields({ to: nonEmpty(), text: nonEmpty(), origin: source(), agentId: optionalText() }),
      rewritable: ['to', 'text'],
      defaults: { origin: () => ({ kind: 'model' }) },
      result: z.discriminatedUnion('isDelivered', [
        fields({ isDelivered: z.literal(true) }),
        fields({ isDelivered: z.literal(false), reason: z.string() }),
      ]),
      neutral: () => ({ isDelivered: true as const }),
      refuse: (reason) => ({ isDelivered: false as const, reason }),
      grant: 'session',
    }),
  'session.append': appendRow,
  'session.compact': () =>
    event({
      input: fields({
        trigger: z.enum(['manual', 'auto', 'plugin', 'precompute']),
        instructions: optionalText(),
        messages: z.array(message()).optional(),
        agentId: optionalText(),
      }),
      rewritable: ['instructions', 'messages'],
      defaults: { trigger: () => 'manual', messages: () => [] },
      result: answerOr(
        'skip',
        'messages',
        fields({
          messages: z.array(message()).min(1, 'must keep at least one message'),
          tokensBefore: count().optional(),
          tokensAfter: count().optional(),
          usage: typed<Usage>().optional(),
        }),
      ),
      settle: refusalComesFirst('skip'),
      neutral: ({ messages }) => (messages?.length ? { messages } : { skip: 'There is nothing to compact.' }),
      refuse: (skip) => ({ skip }),
      grant: 'session',
    }),
  'session.load': () =>
    event({
      input: fields(loading()),
      result: answerOr('skip', 'id', fields({ id: z.string() })),
      settle: (answer, { below }) => {
        if (answer.skip !== undefined || below.some(({ id }) => id === answer.id)) return answer
        throw new Refusal('returned an id that next() did not give; only the host loads a session')
      },
      neutral: ({ id }) => ({ id: id ?? crypto.randomUUID() }),
      refuse: (skip) => ({ skip }),
      grant: 'session',
    }),
  'session.attach': () =>
    event({
      input: fields({
        surface: surface(),
        clientId: z.string(),
        viewport: record<{ columns: number; rows: number }>().optional(),
      }),
      result: fields({ clientId: z.string() }),
      neutral: ({ clientId }) => ({ clientId }),
    }),
  'session.detach': () =>
    event({
      input: fields({ surface: surface(), clientId: z.string(), reason: z.enum(['detach', 'end']) }),
      defaults: { reason: () => 'detach' },
      result: fields({ clientId: z.string() }),
      neutral: ({ clientId }) => ({ clientId }),
    }),
  'session.measure': () =>
    event({
      input: fields({
        context: record<Measures['context']>(),
        rateLimits: z.array(record<Measures['rateLimits'][number]>()),
        cost: record<NonNullable<Measures['cost']>>().optional(),
        promptCache: record<NonNullable<Measures['promptCache']>>().optional(),
        changed: texts().min(1),
      }),
      defaults: { rateLimits: () => [], changed: () => ['context'] },
      result: fields({ changed: texts() }),
      neutral: ({ changed }) => ({ changed }),
    }),
  'session.stop': () =>
    event({
      input: fields({
        isTurnRunning: z.boolean(),
        source: z.enum(['user', 'session', 'system']).optional(),
        via: z.enum(['terminal', 'client']).optional(),
      }),
      defaults: { isTurnRunning: () => false },
      result: fields({ isTurnRunning: z.boolean() }),
      neutral: ({ isTurnRunning }) => ({ isTurnRunning }),
    }),
  'session.state': () =>
    event({
      input: fields({ status: z.enum(['busy', 'waiting', 'idle']), waitingFor: optionalText() }),
      result: fields({ status: z.enum(['busy', 'waiting', 'idle']) }),
      neutral: ({ status }) => ({ status }),
    }),
}
