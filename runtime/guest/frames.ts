import type { Task } from './tasks.js'

/**
 * Whose code is running. QuickJS has no async context, so the frame is carried by hand: across `await` by the
 * compiler's calls of `__frameNow` and `__frameResume`, and across `then` by the wrapper below.
 */
export interface GuestFrame {
  /** The worker's request that this code serves, or a negative number for work between events. */
  readonly id: number
  /** The index of the running hook's registration, or -1. */
  readonly hook: number
  readonly task?: Task
  /** Whether this is a re-entry handler, which may not call `$`. */
  readonly isReentry?: true
  /** Whether its hook has ended, though the task goes on. */
  isOver?: true
}

/** The worker reads this while guest code runs, to know whom to charge. */
let cell: Int32Array
let lastBackgroundId = 0
const killed = new Set<number>()

export let current: GuestFrame = { id: 0, hook: -1 }

/** For the runtime's own promises, whose callbacks belong to no hook. */
export const nativeThen = Promise.prototype.then

/** The functions that use `next` only in `return next(e)`, as compiler/modules/forwards.ts has proved, or never. */
export const forwardingHooks = new WeakSet<object>()

export function enter(frame: GuestFrame): void {
  current = frame
  cell[0] = frame.id
}

/**
 * Starts a frame for a timer's callback, outside any event. `hook` set the timer, and does not hear the calls it makes.
 */
export function enterBackground(hook = -1): void {
  lastBackgroundId = (lastBackgroundId % 0x7fffffff) - 1
  enter({ id: lastBackgroundId, hook })
}

/** Ends a frame that had to be interrupted. Its queued jobs would only spin again. */
export function kill(id: number): void {
  if (id !== 0) killed.add(id)
}

export function wasKilled(frame: GuestFrame): boolean {
  return killed.has(frame.id)
}

function resume<Value>(frame: GuestFrame, value: Value): Value {
  current = frame
  cell[0] = frame.id
  // Not an Error: it unwinds what is left of a hook that has already been reported.
  if (killed.size !== 0 && killed.has(frame.id)) throw KILLED
  return value
}

export const KILLED = Object.freeze({ message: 'the hook was stopped' })

export function installFrames(sharedCell: ArrayBuffer): void {
  cell = new Int32Array(sharedCell)
  Object.defineProperties(globalThis, {
    __frameNow: { value: (): GuestFrame => current },
    __frameResume: { value: resume },
    __forward: { value: (hook: object): object => (forwardingHooks.add(hook), hook) },
  })

  type Callback = ((value: unknown) => unknown) | null | undefined
  const carry = (frame: GuestFrame, callback: Callback): Callback =>
    typeof callback === 'function' ? (value): unknown => callback(resume(frame, value)) : callback
  // oxlint-disable-next-line no-thenable
  Object.defineProperty(Promise.prototype, 'then', {
    value: function then(this: Promise<unknown>, onValue: Callback, onError: Callback): Promise<unknown> {
      return nativeThen.call(this, carry(current, onValue), carry(current, onError))
    },
  })
}
