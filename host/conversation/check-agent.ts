import * as z from 'zod'
import { ModError } from '../../runtime/base/errors.js'
import { describeIssues } from '../../runtime/contract/rows/issues.js'
import { isRecord } from '../../runtime/base/equal.js'
import type { Agent, AgentCall } from './types.js'

function agentShape(): z.ZodType {
  const fn = z.custom((value) => typeof value === 'function', 'expected a function')
  const size = z.number().positive()
  const renamed = z.strictObject({ as: z.string().min(1), args: z.record(z.string(), z.string()).optional() })
  const translated = z.strictObject({
    name: z.string().min(1).optional(),
    toClaude: fn,
    fromClaude: fn.optional(),
    output: fn.optional(),
  })
  const content = z.union([z.string(), z.array(z.looseObject({ type: z.string() }))])
  const shape: Record<keyof Agent, z.ZodType> = {
    tools: z.record(
      z.string(),
      z.union([renamed, translated], 'expected { as, args? } or { toClaude, name?, fromClaude?, output? }'),
    ),
    model: z.string().min(1),
    contextWindow: size,
    history: z.array(z.object({ role: z.enum(['user', 'assistant']), content })),
    stallMs: size,
    screen: z.strictObject({ columns: size, rows: size.optional(), onChange: fn.optional() }),
    validate: fn,
    permission: fn,
    judge: fn,
    approve: fn,
    ask: fn,
    complete: fn,
    show: fn,
    runTool: fn,
    onPrompt: fn,
    onAbort: fn,
  }
  return z.strictObject(shape).partial()
}

let shape: z.ZodType | undefined

/** Strict, because a misspelt `permission` or `args` would leave calls unguarded. */
export function checkAgent(agent: Agent): void {
  const issues = (shape ??= agentShape()).safeParse(agent).error?.issues
  if (issues) throw invalid(`The agent does not fit: ${describeIssues(issues)}`)
}

export function checkCall(call: AgentCall): void {
  if (typeof call?.tool !== 'string' || !call.tool || !isRecord(call.input)) {
    throw invalid('A tool call is { tool: a name, input: an object of arguments }.')
  }
}

export function invalid(message: string): ModError {
  return new ModError('CONVERSATION_INVALID', { message })
}
