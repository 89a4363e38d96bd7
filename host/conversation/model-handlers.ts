import { defined } from '../../runtime/base/data.js'
import { ModError } from '../../runtime/base/errors.js'
import type { OpValue } from '../../runtime/contract/types.js'
import { untilAborted, withDeadline } from '../base/waiting.js'
import { stopFailureKindOf } from '../classic/stop-failure.js'
import type { Handlers } from '../session/options.js'
import type { ConversationState } from './state.js'
import { sumOf } from './meter.js'
import type { CompletionRequest } from './types.js'

type Completion = OpValue<'model.complete'>

const TIMEOUT_MS = 600_000

/** A request to the agent's model. As in Claude Code, a failure is an answer. */
export async function complete(
  state: ConversationState,
  request: CompletionRequest,
  signal: AbortSignal,
): Promise<Completion> {
  const { agent, meter } = state
  const failed = { isAnswered: false, usage: sumOf() } as const
  if (!agent.complete) return { ...failed, reason: 'api-error', status: null, error: 'model_not_found' }
  const late = new Error('The request took too long.')
  try {
    const given = await withDeadline({ ms: request.timeoutMs ?? TIMEOUT_MS, signal, late: () => late }, (signal) =>
      untilAborted(
        state.waitOutside(() => agent.complete!(request, { signal })),
        signal,
      ),
    )
    const { text, usage } = typeof given === 'string' ? { text: given, usage: undefined } : given
    meter.countCost(usage)
    if (!text) return { isAnswered: false, reason: 'empty-reply', usage: sumOf(usage) }
    return { isAnswered: true, text, usage: sumOf(usage), model: usage?.model ?? request.model }
  } catch (error) {
    if (error === late || signal.aborted) return { ...failed, reason: 'aborted' }
    const status = error instanceof Error && 'status' in error && typeof error.status === 'number' ? error.status : null
    return { ...failed, reason: 'api-error', status, error: stopFailureKindOf(error) }
  }
}

export function modelHandlers(state: ConversationState): Handlers {
  return {
    'model.complete': (request, { signal }) => complete(state, request, signal),
    'model.fork'({ prompt, effort }, { signal }) {
      const messages = state.transcript.list().filter(({ text }) => text)
      if (messages.length === 0) return { isAnswered: false, reason: 'nothing-to-fork' }
      const promptMessages = [...messages, { role: 'user' as const, text: prompt }].map(({ role, text }) => ({
        role,
        content: text,
      }))
      const whole = promptMessages.map(({ role, content }) => `${role}: ${content}`).join('\n\n')
      return complete(state, defined({ model: state.meter.model, prompt: whole, promptMessages, effort }), signal)
    },
    async 'model.classify'({ text, labels, options }, { signal }) {
      const system = `Classify the user's text. Answer with one of these labels and nothing else:\n${labels.join('\n')}`
      const answer = await complete(state, { model: options?.model ?? 'haiku', system, prompt: text }, signal)
      if (answer.isAnswered) return labels.find((label) => label.toLowerCase() === answer.text.trim().toLowerCase())
      throw new ModError('MODEL_UNANSWERED', { message: `The model gave no answer: ${answer.reason}.` })
    },
  }
}
