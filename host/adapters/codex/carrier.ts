import { toJson } from '../../../runtime/base/data.js'
import { isRecord } from '../../../runtime/base/equal.js'
import type { AgentOutput } from '../../conversation/types.js'
import { blockOrContext, callOf, type Carrier } from '../hooks/carrier.js'
import { outputHolder } from './held-output.js'
import type { CODEX_HOOKS } from './hooks.js'

/** Codex fails a hook whose answer has any field that it does not expect. */
export const codexCarrier: Carrier<Exclude<keyof typeof CODEX_HOOKS, 'SessionEnd'>> = (steps) => {
  const holdOutput = outputHolder(steps)
  let turnId: unknown
  return {
    SessionStart: async (event) => blockOrContext(event, { context: await steps.system({ again: true }) }),
    async UserPromptSubmit(event) {
      // A subagent's task is the model's text, and no prompt of the person.
      if (event.agent_id) return {}
      const joinsTurn = turnId !== undefined && turnId === event.turn_id
      turnId = event.turn_id
      return blockOrContext(event, await steps.prompt(event.prompt ?? '', { joinsTurn }))
    },
    async PreToolUse(event, { signal }) {
      const call = callOf(event, event.tool_use_id)
      const verdict = await steps.before(call, { signal })
      if (verdict.block !== undefined) return blockOrContext(event, verdict)
      const updatedInput = (call.tool === 'Bash' && holdOutput(verdict.input ?? call.input, event.cwd)) || verdict.input
      // Codex takes new arguments only with `allow`, and still asks the person where it would have.
      return (
        updatedInput && {
          hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'allow', updatedInput },
        }
      )
    },
    // `continue: false` would hide the result too, but not from the script of a model in code mode.
    PostToolUse: async (event) =>
      blockOrContext(event, await steps.after(callOf(event, event.tool_use_id), outputOf(event.tool_response))),
    Stop: async (event) => blockOrContext(event, await steps.endTurn(event.last_assistant_message)),
    SubagentStop: async (event) =>
      blockOrContext(event, await steps.endTurn(event.last_assistant_message, event.agent_id ?? '')),
    Interrupt: async () => void (await steps.session.endTurn({ reason: 'aborted' })),
  }
}

/** A text, or the result of an MCP tool. Codex gives the model `structuredContent`, so mods must see that too. */
function outputOf(response: unknown): AgentOutput {
  if (typeof response === 'string') return { text: response }
  if (!isRecord(response) || !Array.isArray(response.content)) return { text: toJson(response) }
  const { content, structuredContent: data, isError } = response
  const parts = [...content, ...(data ? [data] : [])]
  const texts = parts.map((part) => (isRecord(part) && part.type === 'text' ? String(part.text) : toJson(part)))
  return { text: texts.join('\n'), isError: isError === true }
}
