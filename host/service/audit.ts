import { cut } from '../../runtime/base/data.js'
import { isRecord } from '../../runtime/base/equal.js'
import { ModError } from '../../runtime/base/errors.js'

/** Names and codes only. No payload, option, path of a grant or token is ever among them. */
export type AuditDetails = Record<string, string | number | undefined>
export type AuditEvent = 'session opened' | 'plugin loaded' | 'call refused' | 'grant refused'
export type AuditWriter = (message: AuditEvent | 'refusals not listed', details: AuditDetails) => void

/** A client or a mod that is refused in a loop must not fill the disk that all tenants share. */
const REFUSALS = { most: 1000, withinMs: 10_000 }
const NAME_CHARS = 512

const REFUSING_CODES: readonly string[] = [
  'DRAINING',
  'NOT_ALLOWED',
  'NOT_INITIALIZED',
  'OVERLOADED',
  'PARAMS_INVALID',
  'PLUGIN_NOT_FOUND',
  'PLUGIN_REFUSED',
  'PLUGIN_STALE',
]

/** The audit log of one tenant, or of a server without tenants. */
export class AuditLog {
  readonly #write: AuditWriter
  #refusals = 0
  #window: NodeJS.Timeout | undefined

  constructor(write: AuditWriter) {
    this.#write = write
  }

  record(event: AuditEvent, details: AuditDetails): void {
    if (event.endsWith('refused')) {
      this.#window ??= setTimeout(() => this.flush(), REFUSALS.withinMs).unref()
      if (++this.#refusals > REFUSALS.most) return
    }
    const short = Object.entries(details).map(([key, value]) => [
      key,
      typeof value === 'string' ? cut(value, NAME_CHARS) : value,
    ])
    this.#write(event, Object.fromEntries(short))
  }

  /** Says how many refusals were left out, if any were. */
  flush(): void {
    if (this.#refusals > REFUSALS.most) this.#write('refusals not listed', { count: this.#refusals - REFUSALS.most })
    clearTimeout(this.#window)
    this.#window = undefined
    this.#refusals = 0
  }
}

/** The code to record for a request that failed, if it was the server that refused it. */
export function refusingCode(error: unknown): string | undefined {
  return error instanceof ModError && REFUSING_CODES.includes(error.code) ? error.code : undefined
}

/** Whether a result says that a mod, a hook or the host's permission refused the call. */
export function isDenial(result: unknown): boolean {
  if (!isRecord(result)) return false
  const { status, isBlocked, deny, drop, action, isError } = result
  const byConversation = action === 'dropped' || (action === 'reply' && isError === true)
  return status === 'denied' || isBlocked === true || (deny ?? drop) !== undefined || byConversation
}

/** The names in a request's params, which may not have been checked. */
export function namesIn(params: unknown): AuditDetails {
  const { session, event, toolCall, call: ofConversation, input } = isRecord(params) ? params : {}
  const call = toolCall ?? ofConversation ?? (event === 'tool.call' ? input : undefined)
  const names = { session, event, tool: isRecord(call) ? call.tool : undefined }
  return Object.fromEntries(
    Object.entries(names).flatMap(([key, name]) => (typeof name === 'string' ? [[key, name]] : [])),
  )
}
