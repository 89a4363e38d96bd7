import { ModError } from '../../../runtime/base/errors.js'
import { isSameData } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { eventRow } from '../../../runtime/contract/table.js'
import type { Call } from './world.js'

/**
 * Shows part of a call to the hooks of the event that it amounts to, so that a guard of `fs.write` cannot be passed
 * by a rename. They may pass it on or deny it; an answer of their own, or a rewrite, counts as a denial.
 */
export async function passGuards(
  call: Call,
  what: string,
  event: string,
  input: Fields,
  value?: object,
): Promise<void> {
  let isPassed = false
  const core = (reached: Fields): unknown => {
    isPassed = isSameData(reached, input)
    return eventRow(event)?.isOp ? { value } : value
  }
  const { deny } = Object(await call.dispatch(event, input, { core, signal: call.signal })) as { deny?: string }
  if (deny === undefined && isPassed) return
  const reason = deny ?? `a hook on ${event} did not pass it on as it was`
  throw new ModError('CALL_DENIED', { message: `${what}: ${reason}` })
}
