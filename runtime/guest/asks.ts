import { type Emit, OP, type WireError } from '../base/ops.js'
import type { GuestToWorker } from '../wire/guest-messages.js'
import { current, enter, type GuestFrame, nativeThen } from './frames.js'
import { received, revive, send } from './host.js'

/** A request to the worker that has not been answered yet. */
interface Ask {
  frame: GuestFrame
  emit: Emit | undefined
  promise: Promise<unknown>
  resolve(value: unknown): void
  reject(error: unknown): void
  /** Made when the request was, so that its stack shows the author's line. */
  site: Error | undefined
}

const asks = new Map<number, Ask>()
const payloadOf = (message: unknown): unknown => (message as [string, unknown])[1]
const ignore = (): void => {}

/** The id of the request that `ask` made last. */
export let lastAskId = 0

const { withResolvers } = Promise as PromiseConstructor & {
  withResolvers(this: unknown): Pick<Ask, 'promise' | 'resolve' | 'reject'>
}

/**
 * Sends a request to the worker. Without a `site`, its rejection counts as handled, since a hook may ignore its `next`.
 */
export function ask<Name extends keyof GuestToWorker>(
  name: Name,
  payload: GuestToWorker[Name]['payload'],
  emit?: Emit,
  site?: Error,
): Promise<GuestToWorker[Name]['result']> {
  const id = (lastAskId = (lastAskId % 0x7fffffff) + 1)
  const { promise, resolve, reject } = withResolvers.call(Promise)
  try {
    send(OP.request, id, [name, payload, emit !== undefined], payloadOf)
    asks.set(id, { frame: current, emit, promise, resolve, reject, site })
  } catch (error) {
    reject(error)
  }
  return promise as Promise<GuestToWorker[Name]['result']>
}

export function tell<Name extends keyof GuestToWorker>(name: Name, payload: GuestToWorker[Name]['payload']): void {
  send(OP.request, 0, [name, payload, false], payloadOf)
}

/** The request stays open until the worker answers it. */
export function cancel(id: number): void {
  if (asks.has(id)) send(OP.cancel, id, undefined)
}

/** Cancels a request and ignores its answer. With `error`, it rejects now; without, it never settles. */
export function withdraw(id: number, ...error: [unknown?]): void {
  cancel(id)
  if (error.length > 0) asks.get(id)?.reject(error[0])
  asks.delete(id)
}

export function hearAnswer(op: number, id: number, value: unknown): void {
  const open = asks.get(id)
  if (!open) return
  enter(open.frame)
  if (op === OP.chunk) return void nativeThen.call(open.emit!(value), () => send(OP.pull, id, undefined), ignore)
  asks.delete(id)
  if (op === OP.resolve) return open.resolve(value)
  const error = revive(value as WireError)
  received.set(error, value as WireError)
  if (open.site) error.stack = open.site.stack
  else nativeThen.call(open.promise, undefined, ignore)
  open.reject(error)
}
