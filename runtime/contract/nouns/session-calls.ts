import * as z from 'zod'
import { getter, method, op, sends, takesNothing } from '../rows/define.js'
import { named } from '../rows/describe.js'
import { Refusal, type EventEntries } from '../rows/row.js'
import {
  block,
  denied,
  fields,
  fromPlugin,
  nonBlank,
  nonEmpty,
  nothing,
  optionalText,
  positive,
  surface,
  typed,
  uuidFor,
} from '../rows/shapes.js'
import { loading, sessionUsage } from './session.js'
import { message } from './transcript.js'

const repository = () =>
  named(
    'SessionRepo',
    z.object({ root: z.string(), remote: z.string().nullable(), internal: z.boolean(), name: z.string().nullable() }),
  )
const machine = () =>
  z.object({
    sysname: z.string(),
    release: z.string(),
    machine: z.string(),
    packageManagers: z.unknown(),
    runtimes: z.unknown(),
  })
const identity = () =>
  z.object({
    kind: z.string(),
    isVerified: z.boolean(),
    accountId: optionalText(),
    organizationId: optionalText(),
    email: optionalText(),
  })
const apiMessage = () =>
  named('ApiMessage', z.object({ role: z.enum(['user', 'assistant']), content: z.array(block()) }))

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
  'session.cwd': {
    about: 'Gives the working directory.',
    build: () => getter(z.string),
  },
  'session.root': {
    about: "Gives the project's root folder.",
    build: () => getter(z.string),
  },
  'session.id': {
    about: "Gives the session's id.",
    build: () => getter(z.string),
  },
  'session.model': {
    about: "Gives the name of the session's model.",
    build: () => getter(z.string),
  },
  'session.turns': {
    about: 'Gives the number of prompts that the person has sent.',
    build: () => getter(z.number),
  },
  'session.repo': {
    about: 'Describes the Git repository of the working directory, or gives `null`.',
    build: () => getter(() => repository().nullable()),
  },
  'session.surfaces': {
    about: 'Lists the surfaces on which the session is shown. A headless session has none.',
    build: () => getter(() => z.array(surface())),
  },
  'session.surface': {
    about: 'Gives the first of `surfaces()`, or `null`.',
    build: () => getter(() => surface().nullable()),
  },
  'session.version': {
    about: "Gives the host's version.",
    build: () => getter(() => z.object({ version: z.string(), base: optionalText(), builtAt: optionalText() })),
  },
  'session.info': {
    about: 'Gives the path of the transcript, and what else the host tells of the session.',
    build: () => getter(() => z.looseObject({ transcriptPath: z.string() })),
  },
  'session.usage': {
    about: 'Gives the fill of the context window, the rate limits and the cost.',
    build: () => op({ input: usageQuery(), value: typed(sessionUsage) }),
  },
  'session.redact': {
    about: 'Masks the credentials in a text.',
    build: () => op({ input: fields(redaction()), value: typed(z.string) }),
  },
  'session.waitUntil': {
    about: 'Keeps the session from closing until a promise has settled, for a limited time.',
    build: () => op({ input: fields({ label: optionalText() }), value: nothing() }),
  },
  'session.messages': {
    about: 'Gives the conversation, oldest first.',
    build: () =>
      op({
        input: messagesQuery(),
        value: typed(() => z.union([z.array(message()), z.array(apiMessage()), denied()])),
        grant: 'session',
      }),
  },
  'session.authorize': {
    about: "Gives a handle to the session's credentials, for `auth` in `$.http.fetch`.",
    build: () =>
      getter(() => z.object({ handle: z.string(), kind: z.enum(['bearer', 'api-key']) }).nullable(), 'session'),
  },
  'session.machine': {
    about: 'Describes the operating system and the tools on it.',
    build: () => getter(machine, 'session'),
  },
  'session.identity': {
    about: 'Tells who is signed in.',
    build: () => getter(() => z.union([identity(), denied()]), 'session'),
  },
} satisfies EventEntries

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
      about: 'Compacts the conversation, between turns.',
      waitsForIdle: true,
      takes: { options: z.object({ instructions: optionalText() }).optional() },
      pack: ({ options }) => ({ trigger: 'plugin', ...options }),
    }),
  'session.send': () =>
    method({
      about: 'Sends a message to another session or agent.',
      takes: { message: z.object({ to: recipient(), text: nonBlank() }) },
      pack: (args, caller) => ({ ...args.message, origin: fromPlugin(caller) }),
    }),
  'session.append': () =>
    method({
      about: 'Adds a note to the conversation. The model reads a `user` row, and never a `system` one.',
      takes: { request: z.object({ message: note(), agentId: optionalText() }) },
      pack: ({ request: { message: row, agentId } }, caller) => {
        if (row.name !== undefined && !row.name.startsWith(`${caller.plugin}.`)) {
          throw new Refusal(`request.message.name: must be ${caller.plugin}.<word>`)
        }
        const stored = row.type === 'user' ? { ...row, role: 'user', isMeta: true } : row
        return { message: stored, door: 'note', origin: fromPlugin(caller), uuid: uuidFor(caller), agentId }
      },
    }),
  'session.load': () =>
    sends(
      z.object(loading()).refine(({ id, messages }) => id || messages, 'takes id or messages'),
      { about: 'Replaces the conversation with a stored one, or with the given messages.' },
    ),
}
