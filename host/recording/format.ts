import * as z from 'zod'
import { CALL_METHODS } from '../base/tape.js'
import { taking } from '../base/schemas.js'
import type { Grants } from '../effects/grants.js'
import { PLUGIN_TIERS } from '../plugins/plugin-spec.js'

/** A recording is JSON Lines: a header, then what crossed the session's border, in order. */
export const FORMAT = 1
export const MAGIC = 'mod-run recording'
export const MAX_LINE_CHARS = 128 * 1024 * 1024
export const MAX_FILE_BYTES = 4 * 1024 * 1024 * 1024

/** The session's options that are recorded as they were given. */
export const PLAIN_OPTIONS = [
  'profile',
  'surface',
  'isInteractive',
  'builtinCommands',
  'disabledCommands',
  'toolAliases',
  'dialect',
  'transcriptPath',
  'permissionMode',
] as const

const LAST_DATE_MS = 8.64e15

const texts = z.array(z.string())
const number = z.int().positive()
const time = z.int().min(0).max(LAST_DATE_MS)
/** Set for an abort that did not wait for the step before it to end. */
const isEarly = z.literal(true).optional()
const anything = z.unknown().optional()

const plugin = z.object({
  name: z.string(),
  /** False for one that has only classic hooks, or whose module was switched off. */
  isMod: z.boolean(),
  dir: z.string().min(1),
  marketplace: z.string(),
  tier: z.enum(PLUGIN_TIERS),
  grants: taking<Grants>(z.record(z.string(), z.unknown())),
  failClosed: z.boolean(),
  options: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), texts.readonly()])),
})

const setup = z.object({
  /** Only these are read, so that no file can give a replay hooks to run or a store to write. The session checks them. */
  options: z.object({
    sessionId: z.string(),
    cwd: z.string(),
    limits: anything,
    unavailableGuards: taking<readonly { name: string }[]>(z.array(z.looseObject({ name: z.string() }))).optional(),
    ...Object.fromEntries(PLAIN_OPTIONS.map((name) => [name, anything])),
  }),
  plugins: z.array(plugin),
  handlers: texts,
  tools: z.object({ has: texts, exempt: texts.optional(), results: z.literal('claude').optional() }).optional(),
  hookedStages: texts,
})

export const HEADER = setup.extend({
  type: z.literal(MAGIC),
  format: z.literal(FORMAT),
  seed: z.string(),
  at: time,
  timeZone: z.string().regex(/^[\w+/:-]+$/),
})

const error = z.object({
  name: z.string(),
  message: z.string(),
  code: z.string().optional(),
  plugin: z.string().optional(),
})

/** The lines with `at` come from outside, and each begins a step. Calls and questions share one run of numbers. */
export const LINE = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('call'),
    at: time,
    n: number,
    method: z.enum(CALL_METHODS),
    name: z.string().optional(),
    input: anything,
    has: texts.optional(),
    heardBy: z.enum(['guards', 'trusted']).optional(),
    drawing: number.optional(),
    /** The open question whose answerer made the call. */
    within: number.optional(),
    isAborted: z.boolean().optional(),
    isEarly,
  }),
  z.object({ type: z.literal('abort'), at: time, n: number, isEarly }),
  z.object({ type: z.literal('chunk'), at: time, n: number, value: anything }),
  z.object({ type: z.literal('answer'), at: time, n: number, value: anything, error: error.optional() }),
  z.object({
    type: z.literal('ask'),
    n: number,
    name: z.string(),
    by: z.string().optional(),
    input: anything,
    /** The open call that led to it. */
    call: number.optional(),
  }),
  z.object({ type: z.literal('result'), n: number, value: anything, error: error.optional() }),
  z.object({ type: z.literal('failure'), plugin: z.string(), kind: z.string(), event: z.string().optional() }),
])

export type RecordedPlugin = z.output<typeof plugin>
export type RecordedSetup = z.output<typeof setup>
export type RecordedError = z.output<typeof error>
export type RecordingHeader = z.output<typeof HEADER>
export type RecordedLine<Type = string> = Extract<z.output<typeof LINE>, { type: Type }>

/** How a call or a question ended. */
export interface Ending {
  value?: unknown
  error?: RecordedError | undefined
}
