import * as z from 'zod'
import { event } from '../rows/define.js'
import { named, usual } from '../rows/describe.js'
import { Refusal, type EventEntries } from '../rows/row.js'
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
  usage,
} from '../rows/shapes.js'
import { appendRow, message } from './transcript.js'

export const END_REASONS = ['clear', 'resume', 'logout', 'prompt_input_exit', 'other', 'unload'] as const

const contextUsage = () =>
  named(
    'SessionContextUsage',
    z.object({
      window: z.number(),
      tokens: z.number().optional(),
      percent: z.number().optional(),
      breakdown: named('SessionContextBreakdown', record()).optional(),
    }),
  )
const rateLimit = () =>
  named('SessionRateLimit', z.object({ kind: z.string(), percentUsed: z.number(), resetsAt: optionalText() }))
const cost = () => z.object({ usd: z.number() })
const promptCache = () =>
  z.object({
    isWarm: z.boolean(),
    ttl: z.enum(['5m', '1h']),
    expiresAt: z.number().optional(),
    recacheTokens: z.number().optional(),
  })

export const sessionUsage = () =>
  named(
    'SessionUsage',
    z.object({
      startedAt: z.number(),
      context: contextUsage(),
      rateLimits: z.array(rateLimit()),
      cost: cost().optional(),
      promptCache: promptCache().optional(),
    }),
  )

const delivery = () =>
  z.object({ source: z.string(), kind: z.string(), from: optionalText(), data: z.unknown(), untrustedKeys: texts() })

export const loading = () => ({ id: optionalText(), messages: z.array(message()).optional() })

/** The events in a session's life. Its facts, and the methods of `$.session`, are in `session-calls.ts`. */
export const SESSION_EVENTS = {
  'session.start': {
    about: 'The mod has loaded. This is the place to register commands and tools.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({ cwd: z.string(), surface: surface().nullable(), isInteractive: z.boolean() }),
        rewritable: ['cwd', 'surface', 'isInteractive'],
        defaults: { cwd: ({ cwd }) => cwd, surface: () => null, isInteractive: () => false },
        result: fields({ cwd: z.string() }),
        neutral: ({ cwd }) => ({ cwd }),
      }),
  },
  'session.end': {
    about: 'The session is ending, or the mod is being unloaded.',
    isRaisable: true,
    build: () =>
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
  },
  'session.receive': {
    about: 'A message from outside the session has arrived, and is about to be queued.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({
          text: z.string(),
          origin: source(),
          event: record(delivery).optional(),
          agentId: optionalText(),
        }),
        rewritable: ['text'],
        defaults: { origin: () => ({ kind: 'unclassified' }) },
        result: answerOr('consumed', 'text', fields({ text: z.string() })),
        neutral: ({ text }) => ({ text }),
        refuse: (consumed) => ({ consumed }),
      }),
  },
  'session.send': {
    about: 'A message is about to go to another session or agent.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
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
  },
  'session.append': {
    about: 'A row is about to be stored in the conversation. Text that a hook changes is what the model reads.',
    isRaisable: true,
    build: appendRow,
  },
  'session.compact': {
    about: 'The conversation is about to be compacted.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({
          trigger: z.enum(['manual', 'auto', 'plugin', 'precompute']),
          instructions: optionalText(),
          messages: usual(z.array(message())),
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
            usage: typed(usage).optional(),
          }),
        ),
        settle: refusalComesFirst('skip'),
        neutral: ({ messages }) => (messages?.length ? { messages } : { skip: 'There is nothing to compact.' }),
        refuse: (skip) => ({ skip }),
        grant: 'session',
      }),
  },
  'session.load': {
    about: 'The conversation is about to be replaced: resumed, cleared, branched or rewound.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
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
  },
  'session.attach': {
    about: 'A remote client has joined.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({
          surface: surface(),
          clientId: z.string(),
          viewport: record(() => z.object({ columns: z.number(), rows: z.number() })).optional(),
        }),
        result: fields({ clientId: z.string() }),
        neutral: ({ clientId }) => ({ clientId }),
      }),
  },
  'session.detach': {
    about: 'A remote client has left.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({ surface: surface(), clientId: z.string(), reason: z.enum(['detach', 'end']) }),
        defaults: { reason: () => 'detach' },
        result: fields({ clientId: z.string() }),
        neutral: ({ clientId }) => ({ clientId }),
      }),
  },
  'session.measure': {
    about: 'The fill of the context window, a rate limit or the cost has changed.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({
          context: record(contextUsage),
          rateLimits: z.array(record(rateLimit)),
          cost: record(cost).optional(),
          promptCache: record(promptCache).optional(),
          changed: texts().min(1),
        }),
        defaults: { rateLimits: () => [], changed: () => ['context'] },
        result: fields({ changed: texts() }),
        neutral: ({ changed }) => ({ changed }),
      }),
  },
  'session.stop': {
    about: 'The person has pressed Stop.',
    isRaisable: true,
    build: () =>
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
  },
  'session.state': {
    about: 'The session has become busy, waiting or idle.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({ status: z.enum(['busy', 'waiting', 'idle']), waitingFor: optionalText() }),
        result: fields({ status: z.enum(['busy', 'waiting', 'idle']) }),
        neutral: ({ status }) => ({ status }),
      }),
  },
} satisfies EventEntries
