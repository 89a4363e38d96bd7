import { ModError } from '../../../runtime/base/errors.js'
import { withDeadline } from '../../base/waiting.js'

/** `withDeadline`, with the error that a mod reads when an effect takes too long. */
export function inTime<Result>(
  what: string,
  timeoutMs: number,
  signal: AbortSignal,
  job: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const late = (): Error =>
    new ModError('EFFECT_TIMEOUT', { message: `${what} aborted: still running after ${timeoutMs}ms` })
  return withDeadline({ ms: timeoutMs, signal, late }, job)
}
