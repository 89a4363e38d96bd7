import { ModError } from '../../../runtime/base/errors.js'

/** Runs a job under a signal that also aborts when its time is up. */
export async function inTime<Result>(
  what: string,
  timeoutMs: number,
  signal: AbortSignal,
  job: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const late = new AbortController()
  const timer = setTimeout(() => late.abort(), timeoutMs)
  try {
    return await job(AbortSignal.any([signal, late.signal]))
  } catch (error) {
    if (!late.signal.aborted) throw error
    throw new ModError('EFFECT_TIMEOUT', { message: `${what} aborted: still running after ${timeoutMs}ms` })
  } finally {
    clearTimeout(timer)
  }
}
