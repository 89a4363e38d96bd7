import { messageOf } from '../../runtime/base/errors.js'
import type { StopFailureKind } from './format/inputs.js'

const KINDS: [kind: StopFailureKind, fitsStatus: (status: number) => boolean, words?: RegExp][] = [
  ['rate_limit', (status) => status === 429, /rate limit/i],
  ['authentication_failed', (status) => status === 401, /unauthorized/i],
  ['billing_error', (status) => status === 402 || status === 403, /billing|quota/i],
  ['invalid_request', (status) => status === 400, /invalid/i],
  ['server_error', (status) => status >= 500],
  ['max_output_tokens', () => false, /max_tokens|token limit/i],
]

/** The `error` of a StopFailure event, from the `status` and the message of what a model's client threw. */
export function stopFailureKindOf(error: unknown): StopFailureKind {
  const status = Number((error as { status?: unknown } | null | undefined)?.status)
  const message = messageOf(error)
  return KINDS.find(([, fitsStatus, words]) => fitsStatus(status) || words?.test(message))?.[0] ?? 'unknown'
}
