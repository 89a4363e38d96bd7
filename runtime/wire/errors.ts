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

/** Stacks stay behind: they would tell a mod about the host's files. */
export function toWireError(error: unknown): WireError {
  if (error instanceof ModError) return { name: 'HooksError', message: error.message, details: error.toJSON() }
  return error instanceof Error
    ? { name: error.name, message: error.message }
    : { name: 'Error', message: String(error) }
}

export function fromThread(error: WireError): Error {
  const details = error.details as ModErrorData | undefined
  return details ? new ModError(details.code, details) : new RemoteError(error)
}

export function fromRealm(error: WireError): Error {
  return new RemoteError(error)
}
