import * as z from 'zod'
import { END_REASONS } from '../../runtime/contract/nouns/session.js'
import type { Failure, Log, Trace } from '../../runtime/contract/reports.js'
import { TIERS } from '../../runtime/contract/rows/row.js'
import type { EventName, EventResult } from '../../runtime/contract/types.js'
import type { View } from '../../runtime/contract/ui/drawing.js'
import { taking } from '../base/schemas.js'
import type { HookEventName, HookOutcome, HookPayload } from '../classic/format/types.js'
import type { ToolOutcome, ToolOutput } from '../gate/types.js'
import type { MountSite } from '../session/drawing.js'
import type { Registered } from '../session/mod-session.js'
import { DATA_OPTIONS } from '../session/data-options.js'
import { AGENT, AGENT_CALLBACKS, CONVERSATION_METHODS } from './conversation.js'
import { method, onSession, session } from './rows.js'
import type { RpcId } from './json-rpc.js'
import type { Notice, Recovery } from '../base/reports.js'

const text = z.string()
const flag = z.boolean()
const texts = z.array(text)
const fields = z.record(text, z.unknown())
const nothing = z.null()
const requestId = z.union([text, z.number(), nothing])
const call = requestId.describe('The id of the request that led to this one')
const origin = z.object({ plugin: text, tier: z.enum(TIERS), pluginId: text.optional() })
const place = z.object({ file: text, line: z.number().optional(), column: z.number().optional() })
const decision = z.enum(['allow', 'ask', 'deny'])
const registered = z.array(z.looseObject({ name: text, registeredName: text, plugin: text, description: text }))
const registrations = z.object({
  commands: registered,
  tools: registered,
  agents: registered,
  guards: z.array(text).optional(),
})

const toolCall = z.object({
  tool: text,
  input: fields,
  id: text.optional(),
  agentId: text.optional(),
  hookFields: fields.optional(),
})
const toolHost = z.strictObject({
  steps: z
    .array(z.enum(['validate', 'permission', 'judge', 'approve', 'unwrap']))
    .optional()
    .describe('Asked besides execute'),
  exempt: taking<readonly string[]>(texts).optional(),
  results: z.literal('claude').optional().describe("Check and render results by Claude Code's rules"),
})
const verdict = z.union([
  decision,
  z.object({
    decision,
    reason: text.optional(),
    rule: text.optional(),
    needsPerson: flag.optional(),
    suggestions: z.array(z.unknown()).optional(),
  }),
])
const approval = z.union([
  flag,
  z.object({ behavior: z.literal('allow'), updatedInput: fields.optional() }),
  z.object({ behavior: z.literal('deny'), message: text.optional(), interrupt: flag.optional() }),
])
const toolOutput = taking<ToolOutput>(
  z.looseObject({
    result: z.unknown(),
    text: text.optional(),
    isError: flag.optional(),
    isReadOnly: flag.optional(),
  }),
)
const toolStep = z.object({
  session,
  call: call.optional(),
  toolCall: taking<z.infer<typeof toolCall>>(toolCall.loose()),
  reason: text.optional(),
})

// Strict, like every request: a misspelt field must not pass for one that was left out.
const sessionOptions = z.strictObject({
  ...DATA_OPTIONS,
  hooks: fields.describe('Classic hooks by event. A string in the place of a function names a callback of the client'),
  handlers: texts.describe('The events that the client answers'),
  tools: toolHost.describe('Set if the client runs the tools that mods call'),
  model: flag.describe('Whether the client answers prompt hooks'),
  trace: flag,
  record: flag.describe('Whether the server records the session, to a file in its --record-dir'),
})

const drawing = text.min(1).max(256).describe("The client's name for the drawing, unique in its session")
const site = taking<MountSite>(
  z.strictObject({
    surface: text,
    component: text,
    props: fields,
    requestId: text.optional(),
    viewport: fields.optional(),
    plugin: text.optional(),
  }),
)
const act = z.enum(['press', 'input', 'select', 'redraw', 'key', 'pointer', 'resize', 'setWindow'])
const clientView = z.object({ plugin: text, key: text, module: text, tree: fields, fault: text.optional() })

const core = flag.optional().describe('Whether the client is the end of the chain')

const heardBy = z.enum(['guards', 'trusted']).optional().describe('Keeps the event from other plugins')

/** What a client asks of the server. */
export const METHODS = {
  initialize: method(
    z.object({ protocol: z.number() }),
    z.object({ protocol: z.number(), version: text, maxMessageBytes: z.number() }),
  ),
  'session.open': method(
    onSession({ ...sessionOptions.partial().shape, agent: AGENT.optional() }),
    taking<Registered & { sessionId: string }>(registrations.extend({ sessionId: text })),
  ),
  'session.registrations': method(onSession({}), taking<Registered>(registrations)),
  'session.dispatch': method(
    onSession({ event: taking<EventName>(text), input: fields, core, stream: flag.optional(), heardBy }),
    z.unknown(),
  ),
  'session.runCommand': method(
    onSession({ name: text, args: text.optional(), core }),
    taking<EventResult<'command.run'>>(fields),
  ),
  'session.callTool': method(
    onSession({ toolCall: toolCall.strict(), ...toolHost.shape }),
    taking<ToolOutcome>(fields),
  ),
  'session.fireHook': method(
    onSession({ event: taking<HookEventName>(text), input: fields, heardBy }),
    taking<HookOutcome>(fields),
  ),
  'session.reset': method(onSession({ reason: z.enum(END_REASONS).optional() }), nothing),
  'session.reload': method(onSession({ plugin: text }), nothing),
  'session.close': method(onSession({ reason: z.enum(END_REASONS).optional() }), nothing),
  'drawing.mount': method(onSession({ drawing, site }), nothing),
  'drawing.act': method(
    onSession({ drawing, act, argument: taking<object>(fields).optional() }),
    taking<object>(fields).nullable(),
  ),
  'drawing.unmount': method(onSession({ drawing }), nothing),
  ...CONVERSATION_METHODS,
}

/** What the server asks of a client. */
export const CALLBACKS = {
  core: method(
    z.object({ session, call: taking<RpcId | undefined>(call), event: text, input: fields, origin }),
    z.unknown(),
  ),
  // In an object, because JSON has no `undefined`, and `$.store.get` tells that from `null`.
  handler: method(
    z.object({ session, event: taking<EventName>(text), input: fields, origin }),
    z.strictObject({ value: z.unknown().optional() }).nullable(),
  ),
  hook: method(
    z.object({ session, callback: text, input: taking<HookPayload>(fields) }),
    z.union([taking<object>(fields), flag, nothing]),
  ),
  model: method(
    z.object({
      session,
      system: text,
      prompt: text,
      model: text.optional(),
      temperature: z.number(),
      maxTokens: z.number(),
    }),
    text,
  ),
  'tool.validate': method(toolStep, text.nullable()),
  'tool.unwrap': method(toolStep, toolCall.pick({ tool: true, input: true }).nullable()),
  'tool.permission': method(toolStep, verdict),
  'tool.judge': method(toolStep, verdict),
  'tool.approve': method(toolStep, approval),
  'tool.execute': method(toolStep, z.union([z.object({ deny: text }), toolOutput])),
  ...AGENT_CALLBACKS,
}

const log = z.object({ plugin: text, text, to: z.enum(['transcript', 'debug']) }) satisfies z.ZodType<Log>
const notice = z.object({
  code: taking<Notice['code']>(text),
  message: text,
  plugin: text.optional(),
  at: place.optional(),
}) satisfies z.ZodType<Notice>
const recovery = z.object({
  plugin: text.optional(),
  reason: text,
  reloaded: texts,
  unloaded: texts,
  isEnded: flag,
}) satisfies z.ZodType<Recovery>
const failure = z.object({
  plugin: text,
  kind: z.enum(['throw', 'shape', 'timeout', 'memory', 'limit', 'crash', 'dropped']),
  message: text,
  event: text.optional(),
  outcome: z.enum(['caught', 'skipped', 'kept', 'refused']).optional(),
  at: place.optional(),
  stack: text.optional(),
}) satisfies z.ZodType<Failure>
const trace = z.object({
  event: text,
  origin,
  ms: z.number(),
  coreRuns: z.number(),
  links: taking<Trace['links']>(z.array(fields)),
  stages: taking<Trace['stages']>(z.array(fields)),
}) satisfies z.ZodType<Trace>

/** What the server tells a client. */
export const NOTIFICATIONS = {
  log: log.extend({ session }),
  failure: failure.extend({ session }),
  notice: notice.extend({ session }),
  recovery: recovery.extend({ session }),
  trace: trace.extend({ session }),
  view: z.object({
    session,
    drawing,
    tree: taking<View['tree']>(fields),
    engineProps: taking<View['engineProps']>(z.record(text, fields)),
    clients: taking<View['clients']>(z.array(clientView)),
  }),
  draining: z.object({ withinMs: z.number() }),
}

/** What either side may send about a request that is open. */
export const CONTROLS = {
  '$/cancel': { params: z.object({ id: requestId }) },
  '$/chunk': method(z.object({ id: requestId, chunk: z.unknown() }), nothing),
}

export const ERROR_DATA = z.object({
  code: text,
  message: text,
  plugin: text.optional(),
  at: place.optional(),
  coreRan: flag.optional(),
})

type TypesOf<Table extends Record<string, { params: z.ZodType; result: z.ZodType }>> = {
  [Name in keyof Table]: { params: z.infer<Table[Name]['params']>; result: z.infer<Table[Name]['result']> }
}

export type ServerMethods = TypesOf<typeof METHODS>
export type ClientCallbacks = TypesOf<typeof CALLBACKS>
export type Notifications = { [Name in keyof typeof NOTIFICATIONS]: z.infer<(typeof NOTIFICATIONS)[Name]> }
export type Params<Name extends keyof ServerMethods> = ServerMethods[Name]['params']
export type Result<Name extends keyof ServerMethods> = ServerMethods[Name]['result']
export type ToolHostParams = z.infer<typeof toolHost>
