import { cut, defined, toJson } from '../../runtime/base/data.js'
import type { ConversationState } from './state.js'
import type { Question } from './types.js'
import type { GateHost } from './verdict.js'

const SHOWN_INPUT_CHARS = 2000

/** The agent's part in the gate, apart from running the tool. */
export function permissionsOf(state: ConversationState): Omit<GateHost, 'execute'> {
  const { agent, results } = state
  const approve: GateHost['approve'] = (call, context) =>
    state.waitOutside(async () => {
      if (agent.approve) return agent.approve(call, context)
      const input = toJson(call.input)
      const shown =
        input.length > SHOWN_INPUT_CHARS
          ? `${cut(input, SHOWN_INPUT_CHARS)}… (${input.length} characters in all)`
          : input
      const question = [context.reason, `Allow ${call.tool} ${shown}?`].filter(Boolean).join('\n')
      const asked: Question = {
        question,
        header: 'Permission',
        options: ['Yes', 'No'],
        multiSelect: false,
        isPermission: true,
      }
      return (await agent.ask?.(asked, context)) === 'Yes'
    })
  // A guard compares resolved paths, and nothing can resolve one in the middle of a chain.
  const validate: GateHost['validate'] = (call, context) =>
    state.hasGuards && state.tools.resolved(call)
      ? `A plugin or hook gave ${call.tool} a path that a guard cannot judge. It must be absolute, with no "." or "..".`
      : agent.validate?.(call, context)
  return defined({
    results,
    validate: state.hasGuards || agent.validate ? validate : undefined,
    permission: agent.permission?.bind(agent),
    judge: agent.judge?.bind(agent),
    approve: agent.approve || agent.ask ? approve : undefined,
  })
}
