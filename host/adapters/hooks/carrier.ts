import * as z from 'zod'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { AgentCall } from '../../conversation/types.js'
import type { HookSteps } from './steps.js'

/** The fields that Codex, Gemini CLI and Qwen Code have in common. */
export const payloadSchema = z.looseObject({
  hook_event_name: z.string(),
  session_id: z.string(),
  cwd: z.string(),
  transcript_path: z.string().nullish(),
  model: z.string().optional(),
  agent_id: z.string().nullish(),
  prompt: z.string().optional(),
  last_assistant_message: z.string().nullish(),
  tool_name: z.string().optional(),
  tool_input: z.record(z.string(), z.unknown()).nullish(),
})
export type AgentEvent = z.output<typeof payloadSchema>

export interface HookContext {
  /** Aborts when the hook has gone without its answer. */
  signal: AbortSignal
  agentPid: number
}

/** For one session: what to print for each of an agent's events. */
export type Carrier<Event extends string = string> = (
  steps: HookSteps,
) => Record<Event, (event: AgentEvent, context: HookContext) => Promise<Fields | void>>

export function callOf({ tool_name, tool_input, agent_id }: AgentEvent, id?: unknown): AgentCall {
  if (tool_name === undefined) throw new Error('The event names no tool.')
  const agentId = agent_id ?? undefined
  return { tool: tool_name, input: tool_input ?? {}, id: typeof id === 'string' ? id : undefined, agentId }
}

/** The answer that all three agents read alike: a block with its reason, or context for the model. */
export function blockOrContext(
  { hook_event_name: hookEventName }: AgentEvent,
  { block, context = [] }: { block?: string | undefined; context?: readonly string[] | undefined },
): Fields {
  if (block !== undefined) return { decision: 'block', reason: block }
  return context.length > 0 ? { hookSpecificOutput: { hookEventName, additionalContext: context.join('\n') } } : {}
}
