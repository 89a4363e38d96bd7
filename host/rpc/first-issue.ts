import type * as z from 'zod'
import { describeIssues } from '../../runtime/contract/rows/issues.js'

/** What `z.validate` uses. Without it, a list of a million bad entries would make a million issues. */
const FIRST_ISSUE = { abortEarly: true } as z.core.ParseContext<z.core.$ZodIssue>

/** The first thing that is wrong with a client's value, if anything is. */
export function firstIssue(schema: z.ZodType, value: unknown): string | undefined {
  const { error } = schema.safeParse(value, FIRST_ISSUE)
  return error && describeIssues(error.issues)
}
