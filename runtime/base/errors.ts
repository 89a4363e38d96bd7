import type { ErrorCode, OpenToHosts } from './codes/table.js'

/** A place in a file of the plugin's author. Lines and columns count from 1. */
export interface SourceLocation {
  file: string
  line?: number
  column?: number
}

export interface ModErrorDetails {
  message: string
  plugin?: string
  at?: SourceLocation
  /** On a call that was lost with its realm or worker: whether the host's core had been started. */
  coreRan?: boolean
  cause?: unknown
}

/** A `ModError` as data, for the way between threads and processes. */
export interface ModErrorData extends Omit<ModErrorDetails, 'cause'> {
  code: OpenToHosts<ErrorCode>
}

/**
 * Every error of mod-run. `code` is stable and meant for programs; `message` starts with the culprit.
 *
 * @example new ModError('IMPORT_NOT_FOUND', { plugin: 'guard', at: { file: 'hooks/a.ts', line: 3 }, message: '…' })
 */
export class ModError extends Error {
  override readonly name = 'ModError'
  readonly code: OpenToHosts<ErrorCode>
  /** The message without the plugin and the place. */
  readonly reason: string
  readonly plugin: string | undefined
  readonly at: SourceLocation | undefined
  readonly coreRan: boolean | undefined

  constructor(code: OpenToHosts<ErrorCode>, { message, plugin, at, coreRan, cause }: ModErrorDetails) {
    const parts = [plugin, at && formatLocation(at), message]
    super(parts.filter((part) => part !== undefined).join(': '), cause === undefined ? undefined : { cause })
    this.code = code
    this.reason = message
    this.plugin = plugin
    this.at = at
    this.coreRan = coreRan
  }

  toJSON(): ModErrorData {
    return { code: this.code, message: this.reason, plugin: this.plugin, at: this.at, coreRan: this.coreRan }
  }
}

/** A copy, because one error can end several calls. Anything but a `ModError` comes back as it is. */
export function withCoreRan(error: unknown, coreRan: boolean): unknown {
  if (!(error instanceof ModError)) return error
  return new ModError(error.code, { ...error.toJSON(), coreRan, cause: error.cause })
}

export function formatLocation({ file, line, column }: SourceLocation): string {
  return [file, line, column].filter((part) => part !== undefined).join(':')
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** What `read` gives, or nothing if it throws a `ModError`. Any other error is a bug, and goes on. */
export function unlessFaulty<Value>(read: () => Value): Value | undefined {
  try {
    return read()
  } catch (error) {
    if (error instanceof ModError) return undefined
    throw error
  }
}
