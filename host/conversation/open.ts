import { defined } from '../../runtime/base/data.js'
import { ModError } from '../../runtime/base/errors.js'
import type { HookModel } from '../classic/format/types.js'
import type { ModSession, PortableToolHost } from '../session/mod-session.js'
import type { SessionOptions } from '../session/options.js'
import { checkAgent } from './check-agent.js'
import { Conversation } from './conversation.js'
import { handlersOf, toolHostOf } from './handlers.js'
import { ConversationState } from './state.js'
import { complete } from './model-handlers.js'
import { ModelSetups } from './model-setup.js'
import { Prompts } from './prompts.js'
import { Screen } from './screen.js'
import { Turns } from './turns.js'
import type { Agent } from './types.js'

export type ConversationOptions = Omit<SessionOptions, 'tools'> & { tools?: PortableToolHost }

/** A `Host` in this process, or a `Client` of a server. */
export interface SessionOpener {
  openSession(options: ConversationOptions): Promise<ModSession>
}

/**
 * Opens a session, and a conversation on it. The handlers in `options` take the place of the conversation's own.
 *
 * @example await openConversation(host, { plugins: ['./guard'] }, { tools: { shell: { as: 'Bash', args: { cmd: 'command' } } } })
 */
export async function openConversation(
  opener: SessionOpener,
  options: ConversationOptions = {},
  agent: Agent = {},
): Promise<Conversation> {
  checkAgent(agent)
  const conversation = await openQuietly(opener, options, new ConversationState(agent, options))
  const { prompts, screen } = conversation.parts
  await conversation.begin(agent.history ? 'resume' : 'startup')
  await screen.refresh()
  // The agent has its conversation by then.
  if (agent.onPrompt) setTimeout(() => prompts.offerQueued())
  return conversation
}

/** Raises nothing but `session.start`, for a caller that raises each event itself. */
export async function openQuietly(
  opener: SessionOpener,
  options: ConversationOptions,
  state: ConversationState,
): Promise<Conversation> {
  const { agent } = state
  const turns = new Turns(state)
  const setups = new ModelSetups(state)
  const parts = { state, turns, setups, prompts: new Prompts(state, turns), screen: new Screen(state) }
  state.transcript.restore(agent.history ?? [])
  state.handlers = {
    ...handlersOf(parts, options.transcriptPath),
    ...defined(options.handlers ?? {}),
    'ui.invalidate'(input, context) {
      setups.invalidate(input.event)
      return options.handlers?.['ui.invalidate']?.(input, context)
    },
  }
  state.opened = await opener.openSession({
    tools: toolHostOf(state),
    ...(agent.complete && { model: hookModelOf(state) }),
    ...(agent.screen && { surface: 'terminal', isInteractive: true }),
    ...defined(options),
    handlers: state.handlers,
  })
  state.guards = (await state.session.registrations()).guards ?? []
  return new Conversation(parts)
}

function hookModelOf(state: ConversationState): HookModel {
  return async ({ system, prompt, model = state.meter.model, maxTokens, signal }) => {
    const answer = await complete(state, { model, system, prompt, maxTokens }, signal)
    if (answer.isAnswered) return answer.text
    throw new ModError('MODEL_UNANSWERED', { message: `The model gave no answer: ${answer.reason}.` })
  }
}
