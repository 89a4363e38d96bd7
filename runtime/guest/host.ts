import type { WireError } from '../base/ops.js'
import type { GuestQueries } from '../wire/guest-messages.js'
import type { HostFunctions, ImportModule } from '../wire/host-functions.js'
import { toPlain } from './plain.js'
import { self } from './self.js'

/** Set once, before any other guest code runs. */
export const host = {} as HostFunctions & { importModule: ImportModule }

/** What the runtime throws at mods. */
export function hooksError(message: string): Error {
  return revive({ name: 'HooksError', message })
}

/** The errors that came from the worker, which must know one again if a hook lets it pass. */
export const received = new WeakMap<object, WireError>()

const BUILT_IN_ERRORS = [TypeError, RangeError, SyntaxError, ReferenceError, EvalError, URIError]

export function revive({ name, message }: { name: string; message: string }): Error {
  const Class = BUILT_IN_ERRORS.find((candidate) => candidate.name === name)
  if (Class) return new Class(message)
  return Object.defineProperty(new Error(message), 'name', { value: name, writable: true, configurable: true })
}

/** `payload` is the object inside `value` that learns whether functions had to be dropped. */
export function send(op: number, id: number, value: unknown, payloadOf?: (copy: unknown) => unknown): void {
  let problem = host.send(op, id, value)
  if (problem === false) {
    const { copy, hadFunctions } = toPlain(value, self.rules.payloadDepth)
    const payload = payloadOf?.(copy)
    if (hadFunctions && typeof payload === 'object') Object.assign(payload!, { hadFunctions })
    problem = host.send(op, id, copy)
  }
  if (problem !== undefined) throw hooksError(problem || 'the value is too large to leave the plugin')
}

/** Asks the worker, and gets the answer at once. */
export function query<Name extends keyof GuestQueries>(
  name: Name,
  ...args: GuestQueries[Name]['payload']
): GuestQueries[Name]['result'] {
  const question = [name, ...args]
  const reply = host.query(question) || host.query(toPlain(question, self.rules.payloadDepth).copy as unknown[])
  if (!reply) throw hooksError('the value is too large to leave the plugin')
  if ('error' in reply) throw revive(reply.error)
  return reply.value as GuestQueries[Name]['result']
}
