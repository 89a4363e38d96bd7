import * as z from 'zod'
import { isRecord } from '../../runtime/base/equal.js'
import { ModError } from '../../runtime/base/errors.js'
import { callable } from '../base/schemas.js'

const CALL = 'A tool call is { tool: a name, input: an object of arguments }.'
const HOST = 'Calling a tool needs a host with an execute function.'

const toolCall = z.lazy(() => z.object({ tool: z.string(CALL).min(1, CALL), input: z.custom(isRecord, CALL) }, CALL))

const toolHost = z.lazy(() =>
  z.object(
    {
      execute: callable(HOST),
      results: z.literal('claude', "results is 'claude', or left out.").optional(),
      // A string would exempt every tool whose name is a part of it.
      exempt: z.union([callable(), z.array(z.unknown())], 'exempt is a list of names, or a function.').optional(),
    },
    HOST,
  ),
)

export function checkToolCall(call: unknown): void {
  demand(toolCall, call)
}

export function checkToolHost(host: unknown): void {
  demand(toolHost, host)
}

function demand(schema: z.ZodType, value: unknown): void {
  const [issue] = schema.safeParse(value).error?.issues ?? []
  if (issue) throw new ModError('TOOL_CALL_INVALID', { message: issue.message })
}
