import * as z from 'zod'
import { taking } from '../base/schemas.js'
import type { ApiMessage, AgentOutput, StepPart } from '../conversation/index.js'
import { method, onSession, session } from './rows.js'

const text = z.string()
const flag = z.boolean()
const fields = z.record(text, z.unknown())
const answer = taking<object>(fields)
const tokens = z.number().nonnegative().optional()
const agentId = text.optional().describe('A subagent from conversation.startAgent')
const blocks = z.array(z.looseObject({ type: text }))
const history = taking<ApiMessage[]>(
  z.array(z.object({ role: z.enum(['user', 'assistant']), content: z.union([text, blocks]) })),
)
const usage = z.object({
  input_tokens: tokens,
  output_tokens: tokens,
  cache_read_input_tokens: tokens,
  cache_creation_input_tokens: tokens,
  model: text.min(1).optional(),
  costUsd: tokens,
})
const call = z.strictObject({ tool: text.min(1), input: fields, id: text.optional(), agentId })
const modelCall = z.object({ id: text, tool: text.min(1), input: fields })
const output = taking<AgentOutput>(
  z.strictObject({
    text,
    isError: flag.optional(),
    exitCode: z.number().optional(),
    result: z.unknown().optional(),
    blocks: blocks.optional(),
  }),
)
const stopReason = z.enum(['end_turn', 'max_tokens', 'stop_sequence', 'tool_use', 'pause_turn', 'refusal']).optional()
const reply = z.union([text, z.object({ text, usage: usage.optional() })])
const requestOf = z
  .union([text, z.number(), z.null()])
  .optional()
  .describe('The id of the request that led to this one')

/** A chunk of `agent.step`, and of `conversation.step`. */
export const STEP_PART = taking<StepPart>(
  z.discriminatedUnion('kind', [
    z.looseObject({ kind: z.enum(['text', 'thinking']), text, id: text.optional() }),
    z.looseObject({ kind: z.literal('tool'), ...modelCall.shape }),
    z.looseObject({ kind: z.literal('stop'), stopReason, usage: usage.optional() }),
    z.looseObject({ kind: z.literal('other'), value: z.unknown() }),
  ]),
)

/** The `agent` of `session.open`, which opens a conversation on the session. */
export const AGENT = z.strictObject({
  tools: z
    .record(
      text,
      z.union([
        z.strictObject({ as: text.min(1), args: z.record(text, text).optional() }),
        z.literal('calls').describe("Its input is { calls: [{ tool, input }] }: the client's own translation"),
      ]),
    )
    .optional(),
  model: text.min(1).optional(),
  contextWindow: z.number().positive().optional(),
  history: history.optional(),
  answers: z
    .array(z.enum(['ask', 'complete', 'validate', 'permission', 'judge', 'approve']))
    .optional()
    .describe('What the client answers: agent.ask, agent.complete, and the tool.* callbacks'),
})

export const CONVERSATION_METHODS = {
  'conversation.prepare': method(
    onSession({
      system: text.optional(),
      tools: z.array(z.object({ name: text.min(1), description: text.optional() })).optional(),
      model: text.min(1).optional(),
    }),
    answer,
  ),
  'conversation.commands': method(onSession({}), taking<object[]>(z.array(fields))),
  'conversation.messages': method(onSession({}), history),
  'conversation.prompt': method(onSession({ text, joinsTurn: flag.optional() }), answer),
  'conversation.step': { ...method(onSession({ model: text.min(1).optional(), agentId }), answer), chunk: STEP_PART },
  'conversation.answered': method(
    onSession({
      text: text.optional(),
      toolCalls: z.array(modelCall).optional(),
      stopReason,
      usage: usage.optional(),
      agentId,
    }),
    answer,
  ),
  'conversation.callTool': method(onSession({ call }), answer),
  'conversation.beforeTool': method(onSession({ call, canRewrite: flag.optional(), canAsk: flag.optional() }), answer),
  'conversation.afterTool': method(onSession({ call, output }), answer),
  'conversation.cancelTool': method(onSession({ call }), z.null()),
  'conversation.startAgent': method(
    onSession({
      prompt: text.min(1),
      description: text.optional(),
      type: text.optional(),
      model: text.optional(),
      toolUseId: text.optional(),
      parentAgentId: text.optional(),
    }),
    answer,
  ),
  'conversation.endTurn': method(
    onSession({
      reason: z.enum(['answer', 'aborted', 'refusal', 'error']).optional(),
      answer: text.optional(),
      usage: usage.optional(),
      error: text.optional(),
      agentId,
    }),
    answer,
  ),
  'conversation.compact': method(
    onSession({ trigger: z.enum(['manual', 'auto']).optional(), instructions: text.optional() }),
    answer,
  ),
  'conversation.clear': method(onSession({ history: history.optional() }), answer),
}

export const AGENT_CALLBACKS = {
  'agent.ask': method(
    z.object({
      session,
      question: text,
      header: text,
      options: z.array(text),
      multiSelect: flag,
      isPermission: z.literal(true).optional(),
    }),
    text.nullable(),
  ),
  'agent.complete': method(z.object({ session, request: answer }), reply),
  'agent.step': {
    ...method(
      z.object({ session, call: requestOf, model: text, effort: z.unknown().optional(), context: z.array(text) }),
      z.null(),
    ),
    chunk: STEP_PART,
  },
  'agent.summarise': method(
    z.object({ session, call: requestOf, instructions: text.optional(), messages: z.array(answer) }),
    reply,
  ),
}
