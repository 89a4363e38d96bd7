import { ModError } from '../../runtime/base/errors.js'
import { describeIssues } from '../../runtime/contract/rows/issues.js'
import { eventRow } from '../../runtime/contract/table.js'
import type { Core } from '../base/calls.js'

/** A host's core whose answer is checked before mods get it. Otherwise a mod that passed it on would be blamed. */
export function checkedCore(event: string, core: Core): Core {
  return (input, context) => {
    if (!context.isHeard) return core(input, context)
    return Promise.resolve(core(input, context)).then((given) => {
      const row = eventRow(event)!
      // A handler that only takes note of an event leaves the answer to us.
      const result = given ?? row.neutral?.(input)
      const { error } = row.result.safeParse(result)
      if (!error) return result
      const message = `The host's answer to ${event} does not fit: ${describeIssues(error.issues)}`
      throw new ModError('CORE_INVALID', { message })
    })
  }
}
