import * as z from 'zod'
import { defined } from '../../runtime/base/data.js'
import { pullStream } from '../../runtime/base/pull-stream.js'
import type { Agent, Conversation, StepPart, ToolDescription } from '../conversation/index.js'
import { type AGENT, type CONVERSATION_METHODS, STEP_PART } from '../rpc/conversation.js'
import { refusal } from '../rpc/errors.js'
import { firstIssue } from '../rpc/first-issue.js'
import type { Implementation, RpcIncoming } from '../rpc/peer.js'
import type { ServerMethods } from '../rpc/protocol.js'
import type { Callbacks } from './callbacks.js'

type Methods = Pick<ServerMethods, keyof typeof CONVERSATION_METHODS>
type Served = { conversation: Conversation | undefined; callbacks: Callbacks }
/** The part of a connection that these methods need. */
type Connection = { sessions: { get(name: string): Promise<Served> } }

const CALLS = z.array(z.strictObject({ tool: z.string().min(1), input: z.record(z.string(), z.unknown()) }))

/** A function cannot cross, so the client sends the calls that it has translated itself. */
const TRANSLATED_BY_CLIENT: ToolDescription = {
  toClaude: ({ calls }) => CALLS.parse(calls),
  fromClaude: (calls) => ({ calls }),
}

/** The client's agent, with each of its functions as a request. */
export function agentOf(
  { tools = {}, answers = [], ...facts }: z.infer<typeof AGENT>,
  session: string,
  callbacks: Callbacks,
): Agent {
  const steps = answers.filter((name) => name !== 'ask' && name !== 'complete')
  const { validate, permission, judge, approve } = callbacks.toolHost(undefined, { steps })
  const own: Agent = {
    ask: async (question, { signal }) =>
      (await callbacks.ask('agent.ask', { session, ...question }, { signal })) ?? undefined,
    complete: (request, { signal }) => callbacks.ask('agent.complete', { session, request }, { signal }),
  }
  return defined({
    ...facts,
    tools: Object.fromEntries(
      Object.entries(tools).map(([name, given]) => [name, given === 'calls' ? TRANSLATED_BY_CLIENT : given]),
    ),
    validate,
    permission,
    judge,
    approve,
    ask: answers.includes('ask') ? own.ask : undefined,
    complete: answers.includes('complete') ? own.complete : undefined,
  })
}

export const CONVERSATION_ACTIONS: Implementation<Methods, [RpcIncoming, Connection]> = {
  'conversation.prepare': inConversation((conversation, params) => conversation.prepare(params)),
  'conversation.commands': inConversation((conversation) => conversation.commands()),
  'conversation.messages': inConversation(async (conversation) => conversation.messages()),
  'conversation.prompt': inConversation((conversation, { text, joinsTurn }, { signal }) =>
    conversation.prompt(text, { joinsTurn, signal }),
  ),
  'conversation.step': inConversation(
    async (conversation, { session, model, agentId }, { id, signal, emit }, callbacks) => {
      const stream = conversation.step(
        (request, { signal }) =>
          pullStream<StepPart, null>((pass) => {
            const onChunk = async (chunk: unknown): Promise<void> => {
              const problem = firstIssue(STEP_PART, chunk)
              if (problem) throw refusal('ANSWER_INVALID', `A chunk of agent.step does not fit: ${problem}`)
              await pass(chunk)
            }
            return callbacks.ask('agent.step', { session, call: id, ...request }, { signal, onChunk })
          }),
        { model, agentId, signal },
      )
      for await (const part of stream) await emit(part)
      return stream.result
    },
  ),
  'conversation.answered': inConversation((conversation, params, { signal }) =>
    conversation.answered(params, { agentId: params.agentId, signal }),
  ),
  'conversation.callTool': inConversation((conversation, { call }, { signal }) =>
    conversation.callTool(call, undefined, { signal }),
  ),
  'conversation.beforeTool': inConversation((conversation, { call, canRewrite, canAsk }, { signal }) =>
    conversation.beforeTool(call, { canRewrite, canAsk, signal }),
  ),
  'conversation.afterTool': inConversation((conversation, { call, output }) => conversation.afterTool(call, output)),
  'conversation.cancelTool': inConversation((conversation, { call }) => conversation.cancelTool(call)),
  'conversation.startAgent': inConversation((conversation, params, { signal }) =>
    conversation.startAgent({ ...params, signal }),
  ),
  'conversation.endTurn': inConversation((conversation, params) => conversation.endTurn(params)),
  'conversation.compact': inConversation(
    (conversation, { session, trigger, instructions }, { id, signal }, callbacks) =>
      conversation.compact(
        (request, context) => callbacks.ask('agent.summarise', { session, call: id, ...request }, context),
        {
          trigger,
          instructions,
          signal,
        },
      ),
  ),
  'conversation.clear': inConversation((conversation, { history }) => conversation.clear(history)),
}

function inConversation<Given extends { session: string }, Answer>(
  act: (conversation: Conversation, params: Given, incoming: RpcIncoming, callbacks: Callbacks) => Promise<Answer>,
): (params: Given, incoming: RpcIncoming, connection: Connection) => Promise<Answer> {
  return async (params, incoming, { sessions }) => {
    const { conversation, callbacks } = await sessions.get(params.session)
    if (!conversation) throw refusal('CONVERSATION_INVALID', 'This session was opened without "agent".')
    return act(conversation, params, incoming, callbacks)
  }
}
