import type { WireError } from '../base/ops.js'
import type { Registration } from '../contract/matcher.js'
import type { Pins } from '../contract/pins.js'
import type { Profile } from '../contract/profiles.js'
import type { Fields, MethodRow, Origin, Tier } from '../contract/rows/row.js'
import type { Acts } from '../contract/ui/drawing.js'
import type { Place, UiElement } from '../contract/ui/tree.js'
import type {
  CallbackCall,
  ClientFacts,
  ClientFrame,
  ClientInput,
  Construction,
  NumberedCall,
  TableData,
} from './drawing-messages.js'
import type { Message } from './protocol.js'
import type { DeclaredTest, TestPlugins } from './test-messages.js'

/** What a worker asks of a realm. Test files and Clients add their parts when they load. */
export interface WorkerToGuest {
  /** Evaluates the mod and calls its `register`. */
  load: Message<LoadRequest, PlacedRegistration[]>
  api: Message<ApiShape>
  hook: Message<HookRequest, HookReply>
  catch: Message<CatchRequest, HookReply>
  /** No `catch` will follow for this request. */
  forget: Message<number>
  /** Runs a method of a noun that the plugin added to `$`. */
  method: Message<{ noun: string; method: string; input: unknown }, { value?: unknown; hadFunctions?: true }>
  /** The code of this frame was interrupted, and must not go on. */
  kill: Message<number>
  reportRejections: Message<undefined>
  /** Makes a realm that of a test file, or of Clients. */
  extend: Message<Identity & { script: 'kit' | 'client' }>
  'ui.callback': Message<CallbackCall & { among: number[] }>
  'ui.release': Message<number[]>
  'ui.table': Message<Place & { table?: TableData }>
  'ui.relay': Message<Construction & NumberedCall>
  declare: Message<{ entry: string; raisable: string[] }, DeclaredTest[]>
  runTest: Message<number>
  'client.start': Message<{ id: number; module: string; surface: string }>
  'client.input': Message<{ id: number; input: ClientInput }>
  'client.frame': Message<{ id: number; facts?: ClientFacts }, ClientFrame>
  'client.stop': Message<number>
}

/** What a mod's realm asks of its worker. */
export interface ModToWorker {
  next: Message<NextRequest, unknown>
  /** The hook ended in `return next(e)`, so what comes of that is its answer. */
  forward: Message<NextRequest>
  /** A method of `$`. */
  call: Message<CallRequest, unknown>
  /** A method that returns nothing could not be sent. */
  dropped: Message<{ method: string; message: string }>
  timer: Message<number>
  /** Keeps the session open until the guest withdraws the request. */
  holdOpen: Message<undefined, unknown>
  console: Message<{ frame: number; text: string }>
  /** `source` names the callback that threw. Without it, a rejection was not handled. */
  uncaught: Message<{ source?: string | undefined; error: WireError }>
  registrations: Message<PlacedRegistration[]>
  unregister: Message<Unregistration>
}

export interface DrawingToWorker {
  /** The realm keeps the callbacks of the tree with which it answers this request. */
  'ui.lease': Message<number>
  'ui.relay': Message<Construction & NumberedCall>
}

export interface KitToWorker extends KitDrawingToWorker {
  'kit.load': Message<{ testPlugins: TestPlugins; stubs: PlacedRegistration[] }>
  'kit.raise': Message<{ event: string; input: Fields }, unknown>
  'kit.quiet': Message<undefined>
}

export interface KitDrawingToWorker {
  'kit.mount': Message<unknown, number>
  'kit.render': Message<unknown, UiElement>
  'kit.drawn': Message<{ id: number; client?: string | undefined }, UiElement>
  'kit.unmount': Message<number>
  'kit.act': Message<{ id: number; act: Exclude<keyof Acts, 'redraw'>; argument?: unknown }, unknown>
  'kit.actAnywhere': Message<{ act: 'press' | 'input' | 'select'; argument: Fields }, unknown>
  'kit.redraw': Message<{ id: number; props?: unknown }>
  'kit.post': Message<{ id: number; data?: unknown; client?: string | undefined }>
  'kit.advance': Message<{ id: number; ms?: unknown }>
}

/** All that any realm may send. The worker checks each message before it believes it. */
export interface GuestToWorker extends ModToWorker, DrawingToWorker, KitToWorker {}

/** What a realm asks and gets answered at once, with the arguments as payload. */
export interface GuestQueries {
  bridge: Message<[name: string, args: unknown[]], unknown>
  budget: Message<[frame: number], { ms: number; remainingMs: number }>
  trace: Message<[frame: number], unknown[]>
  'ui.construct': Message<[Construction], unknown>
}

/** What a worker asks of one realm from inside a query of another. */
export interface WorkerQueries {
  construct: Message<Construction, unknown>
}

/** A hook, with the place where `on` was called. */
export type PlacedRegistration = Registration & { stack?: string | undefined }

export interface Unregistration {
  kind: 'command' | 'tool' | 'agent'
  name: string
}

export interface NextRequest {
  frame: number
  input?: unknown
  /** The event goes on as it came, and was not sent back. */
  isUnchanged?: true | undefined
  /** The tier that `next.to` names. */
  to?: string | undefined
}

type GuestRules = Pick<Profile, 'worksBetweenEvents' | 'tiers' | 'matchesArrayItems'> & {
  registrations: number
  payloadDepth: number
  catchMs: number
}

export interface Identity {
  isGuard: boolean
  name: string
  root: string
  tier: Tier
  rules: GuestRules & {
    /** By event, in a profile that checks them between the hooks of one plugin. */
    pins?: Record<string, Pins>
  }
  /** Whether its code mentions `RegExp.$1` or the like. */
  readsLastMatch: boolean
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
  /** A guard's answer is the very object that `next` gave it. */
  isPassedOn?: true
  /** The hook ended in `return next(e)`, and never held the answer. */
  isForwarded?: true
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
