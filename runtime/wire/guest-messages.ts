import type { Profile } from '../contract/profiles.js'
import type { Fields, MethodRow, Origin, Tier } from '../contract/rows/row.js'

/** The payloads of the requests between a worker and a realm. */

type GuestRules = Pick<Profile, 'worksBetweenEvents' | 'tiers' | 'matchesArrayItems'> & {
  registrations: number
  payloadDepth: number
  catchMs: number
}

export interface Identity {
  name: string
  root: string
  tier: Tier
  rules: GuestRules
}

export interface LoadRequest extends Identity {
  entry: string
  options: Fields
  api: ApiShape
}

export interface MethodShape extends Pick<MethodRow, 'kind' | 'prepare'> {
  /** Whether an aborted call still waits for its answer. Otherwise it rejects at once. */
  answersAbort?: boolean
}

/** The methods of `$`, by `noun.method`. */
export type ApiShape = Record<string, MethodShape>

/** `$` as an `engine.create` hook sees it. A noun that a plugin added names it as `provider`. */
export type NounTable = Record<string, { provider?: string; methods: Record<string, MethodShape> }>

export interface HookRequest {
  event: string
  input: Fields
  /** Absent for the engine's own events. */
  origin?: Origin
  aliases?: readonly string[]
  skipped?: number[]
  reentered?: number[]
}

export interface CatchRequest extends HookRequest {
  /** The request whose hooks failed. */
  failedId: number
  error: { kind: 'throw' | 'timeout' | 're-entry'; message: string; budget: number }
  called: boolean
}

export interface HookReply {
  answer?: unknown
  /** No hook matched after all; only the realm can try regular expressions. This names the field. */
  missed?: string
  /** The realm keeps the events that inner hooks got, for their handlers, until it is told to forget them. */
  remembers?: true
  hadFunctions?: true
}

/** Which code of the plugin asks: the request that it serves, and the index of the running hook. */
interface Asker {
  frame: number
  hook: number
}

export interface CallRequest extends Asker {
  method: string
  args: unknown[]
  isAborted?: true
  hadFunctions?: true
}
