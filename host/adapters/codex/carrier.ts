import { toJson } from '../../../runtime/base/data.js'
import { isRecord } from '../../../runtime/base/equal.js'
import type { AgentCall, AgentOutput } from '../../conversation/types.js'
import { type AgentEvent, blockOrContext, callOf, type Carrier } from '../hooks/carrier.js'
import { hasBashGuard, outputHolder } from './held-output.js'
import type { CODEX_HOOKS } from './hooks.js'
import { ShellPatches, withAbsolutePaths } from './patch-paths.js'

const UNKNOWN_FOLDER =
  'A guard cannot tell which files this patch changes. Use the tool apply_patch, or give absolute paths.'

/** Codex fails a hook whose answer has any field that it does not expect. */
export const codexCarrier: Carrier<Exclude<keyof typeof CODEX_HOOKS, 'SessionEnd'>> = (steps) => {
  const guardsBash = hasBashGuard(steps)
  const holdOutput = outputHolder(steps, guardsBash)
  const shellPatches = new ShellPatches()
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
      const call = codexCallOf(event)
      const isUnclear = call.tool === 'apply_patch' && shellPatches.hasUnknownPaths(event.tool_input ?? {})
      const verdict =
        isUnclear && steps.session.hasGuard ? steps.refuse(call, UNKNOWN_FOLDER) : await steps.before(call, { signal })
      // Codex drops a full stop at the end, which may belong to a path or to a result that a mod made up.
      if (verdict.block !== undefined)
        return blockOrContext(event, { block: verdict.block.replace(/\.(?=\s*$)/, '. (mod-run)') })
      const input = verdict.input ?? call.input
      const held = call.tool === 'Bash' ? holdOutput(input, event.cwd) : undefined
      if (call.tool === 'Bash' && !held) shellPatches.hear(input)
      const updatedInput = held ?? verdict.input
      // Codex takes new arguments only with `allow`, and still asks the person where it would have.
      return (
        updatedInput && {
          hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'allow', updatedInput },
        }
      )
    },
    // `continue: false` would hide the result too, but not from the script of a model in code mode.
    async PostToolUse(event) {
      const [call, output] = [codexCallOf(event), outputOf(event.tool_response)]
      const agentHasMore = guardsBash && call.tool === 'Bash' && isCutForHooksAlone(call, output)
      return blockOrContext(event, await steps.after(call, output, { agentHasMore }))
    },
    Stop: async (event) => blockOrContext(event, await steps.endTurn(event.last_assistant_message)),
    SubagentStop: async (event) =>
      blockOrContext(event, await steps.endTurn(event.last_assistant_message, event.agent_id ?? '')),
    Interrupt: async () => void (await steps.session.endTurn({ reason: 'aborted' })),
  }
}

function codexCallOf(event: AgentEvent): AgentCall {
  const call = callOf(event, event.tool_use_id)
  return call.tool === 'apply_patch' ? { ...call, input: withAbsolutePaths(call.input, event.cwd) } : call
}

/** In code mode a hook gets long output without its middle, and the model's script gets all of it. */
function isCutForHooksAlone({ id = '' }: AgentCall, { text }: AgentOutput): boolean {
  return id.startsWith('exec-') && /…\d+ (?:tokens|chars) truncated…|^Warning: truncated output/.test(text)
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
