import type { ErrorCode } from '../../runtime/base/codes/table.js'
import { ModError } from '../../runtime/base/errors.js'

export function refusal(code: ErrorCode, message: string): ModError {
  return new ModError(code, { message })
}

export function tooLarge(maxBytes: number): ModError {
  return refusal('MESSAGE_TOO_LARGE', `A message is larger than --max-message-bytes (${maxBytes}).`)
}

export function sessionClosed(): ModError {
  return refusal('SESSION_CLOSED', 'The session is closed.')
}
