import type * as z from 'zod'

/** The first thing that a schema found wrong, as `field.path: what was expected`. */
export function describeIssues(issues: readonly z.core.$ZodIssue[]): string {
  const { path, message } = issues[0] ?? { path: [], message: 'invalid' }
  const expectation = message.replace(/^Invalid (input|option|string): /, '')
  return path.length === 0 ? expectation : `${path.map(String).join('.')}: ${expectation}`
}
