import * as z from 'zod'
import { isRecord } from '../base/equal.js'
import { describeIssues } from '../contract/rows/issues.js'
import { type Fields, Refusal, TIERS } from '../contract/rows/row.js'
import type { GuestQueries, GuestToWorker, WorkerToGuest } from '../wire/guest-messages.js'
import type { Protocol } from '../wire/protocol.js'

// A mod can take over its realm, so all that a realm sends is `unknown` until it has passed one of these.

type Schemas<Messages extends Protocol<Messages>, Part extends 'payload' | 'result'> = {
  [Name in keyof Messages]: () => z.ZodType<Messages[Name][Part]>
}

const anything = (): z.ZodOptional<z.ZodUnknown> => z.unknown().optional()
const nothing = (): z.ZodType<undefined> => anything().transform(() => undefined)
const fields = (): z.ZodType<Fields> => z.custom<Fields>(isRecord, 'expected an object')
const flag = (): z.ZodOptional<z.ZodLiteral<true>> => z.literal(true).optional()
/** `z.number()` would refuse Infinity. */
const ms = (): z.ZodType<number> => z.custom<number>((value) => typeof value === 'number')
const text = (): z.ZodOptional<z.ZodString> => z.string().optional()

const next = (): z.ZodType<GuestToWorker['next']['payload']> =>
  z.object({ frame: z.number(), input: anything(), isUnchanged: flag(), to: text() })
const registrations = (): z.ZodType<GuestToWorker['registrations']['payload']> =>
  z.array(z.object({ pattern: z.string(), matcher: fields().optional(), hasCatch: z.boolean(), stack: text() }))
const construction = (): z.ZodObject<{ plugin: z.ZodString; id: z.ZodNumber; props: z.ZodOptional<z.ZodUnknown> }> =>
  z.object({ plugin: z.string(), id: z.number(), props: anything() })
const hookReply = (): z.ZodType<WorkerToGuest['hook']['result']> =>
  z.object({
    answer: anything(),
    missed: text(),
    remembers: flag(),
    isPassedOn: flag(),
    isForwarded: flag(),
    hadFunctions: flag(),
  })

const MESSAGES: Schemas<GuestToWorker, 'payload'> = {
  next,
  forward: next,
  call: () =>
    z.object({
      frame: z.number(),
      hook: z.number(),
      method: z.string(),
      args: z.custom<unknown[]>(Array.isArray),
      isAborted: flag(),
      hadFunctions: flag(),
    }),
  dropped: () => z.object({ method: z.string(), message: z.string() }),
  timer: ms,
  holdOpen: nothing,
  console: () => z.object({ frame: z.number(), text: z.string() }),
  uncaught: () =>
    z.object({ source: text(), error: z.object({ name: z.string(), message: z.string(), stack: text() }) }),
  registrations,
  unregister: () => z.object({ kind: z.enum(['command', 'tool', 'agent']), name: z.coerce.string() }),
  'ui.lease': () => z.number(),
  'ui.relay': () => construction().extend({ at: z.number(), args: z.array(z.unknown()) }),
  'kit.load': () =>
    z.object({
      stubs: registrations(),
      testPlugins: z.object({
        tier: z.enum(TIERS),
        options: fields().optional(),
        inline: z.array(z.object({ name: z.string(), tier: z.enum(TIERS).optional(), source: z.string() })),
      }),
    }),
  'kit.raise': () => z.object({ event: z.string(), input: fields() }),
  'kit.quiet': nothing,
  'kit.mount': anything,
  'kit.render': anything,
  'kit.drawn': () => z.object({ id: z.number(), client: text() }),
  'kit.unmount': () => z.number(),
  'kit.act': () =>
    z.object({
      id: z.number(),
      act: z.enum(['press', 'input', 'select', 'key', 'pointer', 'resize', 'setWindow']),
      argument: anything(),
    }),
  'kit.actAnywhere': () => z.object({ act: z.enum(['press', 'input', 'select']), argument: fields() }),
  'kit.redraw': () => z.object({ id: z.number(), props: anything() }),
  'kit.post': () => z.object({ id: z.number(), data: anything(), client: text() }),
  'kit.advance': () => z.object({ id: z.number(), ms: anything() }),
}

const QUERIES: Schemas<GuestQueries, 'payload'> = {
  bridge: () => z.tuple([z.string(), z.custom<unknown[]>(Array.isArray)]),
  budget: () => z.tuple([z.number()]),
  trace: () => z.tuple([z.number()]),
  'ui.construct': () => z.tuple([construction()]),
}

const REPLIES: Schemas<WorkerToGuest, 'result'> = {
  load: registrations,
  hook: hookReply,
  catch: hookReply,
  method: () => z.object({ value: anything(), hadFunctions: flag() }),
  declare: () => z.array(z.object({ title: z.string(), timeoutMs: z.number() })),
  'client.frame': () =>
    z.object({
      drawn: z.object({ tree: anything() }).optional(),
      post: text(),
      needsFrame: z.boolean(),
      nextTickMs: ms(),
    }),
  api: nothing,
  extend: nothing,
  forget: nothing,
  kill: nothing,
  reportRejections: nothing,
  runTest: nothing,
  'ui.callback': nothing,
  'ui.release': nothing,
  'ui.table': nothing,
  'ui.relay': nothing,
  'client.start': nothing,
  'client.input': nothing,
  'client.stop': nothing,
}

/** Each schema is built at its first use, since a short run needs few of them. */
class Checker<Messages extends Protocol<Messages>, Part extends 'payload' | 'result'> {
  readonly #schemas: Schemas<Messages, Part>
  readonly #built: { [Name in keyof Messages]?: z.ZodType<Messages[Name][Part]> } = {}

  constructor(schemas: Schemas<Messages, Part>) {
    this.#schemas = schemas
  }

  name(given: string): keyof Messages & string {
    if (!Object.hasOwn(this.#schemas, given)) throw new Refusal(`there is no service "${given}"`)
    return given as keyof Messages & string
  }

  check<Name extends keyof Messages & string>(name: Name, given: unknown): Messages[Name][Part] {
    const parsed = (this.#built[name] ??= this.#schemas[name]()).safeParse(given)
    if (!parsed.success) throw new Refusal(`${name}: ${describeIssues(parsed.error.issues)}`)
    return parsed.data
  }
}

export const guestMessages = new Checker<GuestToWorker, 'payload'>(MESSAGES)
export const guestQueries = new Checker<GuestQueries, 'payload'>(QUERIES)
export const guestReplies = new Checker<WorkerToGuest, 'result'>(REPLIES)
