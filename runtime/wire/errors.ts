import { threadId } from 'node:worker_threads'
import { ModError, type ModErrorData } from '../base/errors.js'
import type { WireError } from '../base/ops.js'

/** An error that was thrown on the other side of a boundary. */
export class RemoteError extends Error {
  /** In compiled lines, for an error from a realm. */
  readonly remoteStack: string | undefined

  constructor({ name, message, stack }: WireError) {
    super(String(message))
    this.name = String(name)
    this.remoteStack = typeof stack === 'string' ? stack : undefined
  }
}

/** A promise of a mod was rejected, and nothing handled it. */
export class UnhandledRejection extends RemoteError {}

const ids = new WeakMap<Error, string>()
let lastId = 0

function idOf(error: Error): string {
  if (!ids.has(error)) ids.set(error, `${threadId}.${++lastId}`)
  return ids.get(error)!
}

/** Whether two errors are one, however many boundaries it crossed between them. */
export function isSameError(one: unknown, other: unknown): boolean {
  return one instanceof Error && other instanceof Error && idOf(one) === idOf(other)
}

/** Stacks stay behind: they would tell a mod about the host's files. */
export function toWireError(error: unknown): WireError {
  if (!(error instanceof Error)) return { name: 'Error', message: String(error) }
  const { name, message } = error
  const id = idOf(error)
  return error instanceof ModError
    ? { name: 'HooksError', message, id, details: error.toJSON() }
    : { name, message, id }
}

export function fromThread(error: WireError): Error {
  const details = error.details as ModErrorData | undefined
  return withId(details ? new ModError(details.code, details) : new RemoteError(error), error)
}

export function fromRealm(error: WireError): Error {
  return withId(new RemoteError(error), error)
}

function withId(error: Error, { id }: WireError): Error {
  if (typeof id === 'string') ids.set(error, id)
  return error
}
