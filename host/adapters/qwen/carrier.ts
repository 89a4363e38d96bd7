import * as z from 'zod'
import { isRecord } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { AgentCall, AgentOutput } from '../../conversation/types.js'
import { type AgentEvent, blockOrContext, callOf, type Carrier } from '../hooks/carrier.js'
import { outputOfParts } from '../hooks/genai-output.js'
import type { QWEN_HOOKS } from './hooks.js'

const SHELL_TAIL = /\nError: \(none\)\nExit Code: (\d+)\nSignal: \(none\)\nProcess Group PGID: \S+$/
const TURN_ENDED = 'A mod took text out of a failed call, which Qwen Code cannot apply here. The results were not sent.'

const batchSchema = z.array(
  z.object({
    tool_name: z.string(),
    tool_input: z.record(z.string(), z.unknown()),
    tool_call_id: z.string(),
    tool_response: z.object({ error: z.string().optional(), execution_status: z.string().optional() }).optional(),
  }),
)

/** A stop reason takes the place of a result, and the turn goes on. */
const replaceWith = (stopReason: string): Fields => ({ continue: false, stopReason })

export const qwenCarrier: Carrier<Exclude<keyof typeof QWEN_HOOKS, 'SessionEnd'>> = (steps) => {
  /** The calls whose outcome the mods have judged, until their batch ends. A failure can be replaced only there. */
  const judged = new Map<string | undefined, { text: string; takesOut: boolean } | undefined>()
  let mustEndTurn = false
  const qwenCallOf = (event: AgentEvent): AgentCall => callOf(event, event.tool_call_id ?? event.tool_use_id)

  async function judgeFailure(call: AgentCall, error: string): Promise<string[] | undefined> {
    const output = { ...outputOf(call, { text: error }), isError: true }
    const { block, context } = await steps.after(call, output)
    judged.set(
      call.id,
      block === undefined ? undefined : { text: block, takesOut: !block.includes(output.text.trim()) },
    )
    return context
  }

  return {
    SessionStart: async (event) => blockOrContext(event, { context: await steps.system({ again: true }) }),
    /** It also comes, with no text, before the results of each batch are sent. */
    async UserPromptSubmit(event) {
      const typed = typeof event.submitted_prompt === 'string' ? event.submitted_prompt : event.prompt
      const endsTurn = mustEndTurn && event.submitted_prompt === undefined
      mustEndTurn = false
      if (!endsTurn) return typed && !event.agent_id ? blockOrContext(event, await steps.prompt(typed, {})) : {}
      steps.session.log({ kind: 'refused', subject: 'results', text: TURN_ENDED })
      await steps.session.endTurn({ reason: 'aborted' })
      return blockOrContext(event, { block: TURN_ENDED })
    },
    async PreToolUse(event, { signal }) {
      const { block, ask } = await steps.before(qwenCallOf(event), { signal, canRewrite: false, canAsk: true })
      if (block === undefined && ask === undefined) return {}
      const permissionDecision = block === undefined ? 'ask' : 'deny'
      return {
        hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision, permissionDecisionReason: block ?? ask },
      }
    },
    async PostToolUse(event) {
      const [call, response] = [qwenCallOf(event), event.tool_response]
      const verdict = await steps.after(
        call,
        outputOf(call, outputOfParts(isRecord(response) ? response.llmContent : response)),
      )
      judged.set(call.id, undefined)
      return verdict.block === undefined ? blockOrContext(event, verdict) : replaceWith(verdict.block)
    },
    PostToolUseFailure: async (event) =>
      blockOrContext(event, { context: await judgeFailure(qwenCallOf(event), String(event.error)) }),
    async PostToolBatch(event) {
      const calls = batchSchema.parse(event.tool_calls)
      const replacements = []
      for (const { tool_name: tool, tool_input: input, tool_call_id: id, tool_response: response } of calls) {
        // The hook of a failure cannot block, so one that it failed to bring is judged here.
        if (!judged.has(id) && response?.execution_status === 'error')
          await judgeFailure({ tool, input, id, agentId: event.agent_id ?? undefined }, response.error ?? '')
        replacements.push(judged.get(id))
        judged.delete(id)
      }
      const last = replacements.pop()
      const missed = replacements.filter((replacement) => replacement !== undefined)
      mustEndTurn ||= missed.some(({ takesOut }) => takesOut)
      const context = missed.map(({ text }) => `A mod says of an earlier call that failed:\n${text}`)
      return last ? replaceWith([last.text, ...context].join('\n')) : blockOrContext(event, { context })
    },
    Stop: async (event) => blockOrContext(event, await steps.endTurn(event.last_assistant_message)),
    SubagentStop: async (event) =>
      blockOrContext(event, await steps.endTurn(event.last_assistant_message, event.agent_id ?? '')),
  }
}

/** Takes a command's output out of Qwen Code's report. Mods get a report of any other form whole. */
function outputOf({ tool, input }: AgentCall, output: AgentOutput): AgentOutput {
  const head = `Command: ${input.command}\nDirectory: ${input.directory || '(root)'}\nOutput: `
  const tail = tool === 'run_shell_command' && output.text.startsWith(head) && SHELL_TAIL.exec(output.text)
  if (!tail) return output
  return { text: output.text.slice(head.length, tail.index).replace(/^\(empty\)$/, ''), exitCode: Number(tail[1]) }
}
