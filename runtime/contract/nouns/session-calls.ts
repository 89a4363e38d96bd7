import * as z from 'zod'
import { getter, method, op, sends, takesNothing } from '../rows/define.js'
import { Refusal, type Fields } from '../rows/row.js'
import { refuseWhileTurnWaits } from '../rows/rules.js'
import {
  fields,
  fromPlugin,
  nonBlank,
  nonEmpty,
  optionalText,
  positive,
  typed,
  type Block,
  type Surface,
} from '../rows/shapes.js'
import { loading, type Measures } from './session.js'
import type { Message } from './transcript.js'

type Repository = { root: string; remote: string | null; internal: boolean; name: string | null }
type Machine = { sysname: string; release: string; machine: string; packageManagers: unknown; runtimes: unknown }
type Identity = { kind: string; isVerified: boolean; accountId?: string; organizationId?: string; email?: string }

const messagesQuery = () =>
  z
    .strictObject({
      agentId: optionalText(),
      as: z.literal('api').optional(),
      last: positive().max(4096).optional(),
      after: optionalText(),
      name: optionalText(),
      id: optionalText(),
    })
    .refine(({ last, after }) => last === undefined || after === undefined, 'takes last or after, not both')

const usageQuery = () => z.object({ breakdown: z.enum(['summary', 'full']).optional(), columns: positive().optional() })
const redaction = () => ({ text: z.string().max(100_000) })

const note = () =>
  z
    .object({
      type: z.enum(['user', 'system']),
      content: z.array(z.object({ type: z.literal('text'), text: z.string() })),
      name: optionalText(),
      data: z.unknown().optional(),
    })
    .refine(({ type, content }) => type === 'user' || content.length === 1, 'a system row has one text block')

const recipient = () =>
  z.union(
    [
      nonEmpty(),
      z.object({ sessionId: nonEmpty() }).transform(({ sessionId }) => sessionId),
      z.object({ agentId: nonEmpty() }).transform(({ agentId }) => agentId),
    ],
    'expected a name, { sessionId } or { agentId }',
  )

export const SESSION_OPS = {
  'session.cwd': () => getter<string>(),
  'session.root': () => getter<string>(),
  'session.id': () => getter<string>(),
  'session.model': () => getter<string>(),
  'session.turns': () => getter<number>(),
  'session.repo': () => getter<Repository | null>(),
  'session.surfaces': () => getter<Surface[]>(),
  'session.surface': () => getter<Surface | null>(),
  'session.version': () => getter<{ version: string; base?: string; builtAt?: string }>(),
  'session.info': () => getter<{ transcriptPath: string } & Fields>(),
  'session.usage': () => op({ input: usageQuery(), value: typed<Measures & { startedAt: number }>() }),
  'session.redact': () => op({ input: fields(redaction()), value: typed<string>() }),
  'session.waitUntil': () => op({ input: fields({ label: optionalText() }), value: typed<void>() }),
  'session.messages': () =>
    op({
      input: messagesQuery(),
      value: typed<Message[] | { role: 'user' | 'assistant'; content: Block[] }[] | { deny: string }>(),
      grant: 'session',
    }),
  'session.authorize': () => getter<{ handle: string; kind: 'bearer' | 'api-key' } | null>('session'),
  'session.machine': () => getter<Machine>('session'),
  'session.identity': () => getter<Identity | { deny: string }>('session'),
}

export const SESSION_METHODS = {
  'session.cwd': takesNothing,
  'session.root': takesNothing,
  'session.id': takesNothing,
  'session.model': takesNothing,
  'session.turns': takesNothing,
  'session.repo': takesNothing,
  'session.surfaces': takesNothing,
  'session.surface': takesNothing,
  'session.version': takesNothing,
  'session.info': takesNothing,
  'session.authorize': takesNothing,
  'session.machine': takesNothing,
  'session.identity': takesNothing,
  'session.usage': () => sends(usageQuery().prefault({})),
  'session.messages': () => sends(messagesQuery().prefault({})),
  'session.redact': () => method({ takes: redaction(), pack: (args) => args }),
  'session.waitUntil': () =>
    method({
      kind: 'void',
      takes: { promise: z.unknown(), options: z.object({ label: optionalText() }).prefault({}) },
      pack: ({ options }) => options,
    }),
  'session.compact': () =>
    method({
      takes: { options: z.object({ instructions: optionalText() }).optional() },
      pack: ({ options }, caller) => {
        refuseWhileTurnWaits(caller)
        return { trigger: 'plugin', ...options }
      },
    }),
  'session.send': () =>
    method({
      takes: { message: z.object({ to: recipient(), text: nonBlank() }) },
      pack: ({ message }, caller) => ({ ...message, origin: fromPlugin(caller) }),
    }),
  'session.append': () =>
    method({
      takes: { request: z.object({ message: note(), agentId: optionalText() }) },
      pack: ({ request: { message, agentId } }, caller) => {
        if (message.name !== undefined && !message.name.startsWith(`${caller.plugin}.`)) {
          throw new Refusal(`request.message.name: must be ${caller.plugin}.<word>`)
        }
        const stored = message.type === 'user' ? { ...message, role: 'user', isMeta: true } : message
        return { message: stored, door: 'note', origin: fromPlugin(caller), uuid: crypto.randomUUID(), agentId }
      },
    }),
  'session.load': () => sends(z.object(loading()).refine(({ id, messages }) => id || messages, 'takes id or messages')),
}
