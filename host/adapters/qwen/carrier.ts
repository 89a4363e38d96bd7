import * as z from 'zod'
import { isRecord } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { AgentCall, AgentOutput } from '../../conversation/types.js'
import { type AgentEvent, blockOrContext, callOf, type Carrier } from '../hooks/carrier.js'
import { outputOfParts } from '../hooks/genai-output.js'
import type { QWEN_HOOKS } from './hooks.js'

const SHELL_TAIL = /\nError: \(none\)\nExit Code: (\d+)\nSignal: \(none\)\nProcess Group PGID: \S+$/
const TAKEN_OUT = 'A mod took text out of a failed call, which Qwen Code cannot apply here. The results were not sent.'
const NOT_JUDGED = 'A guard is installed, and mod-run could not ask it about every result. The results were not sent.'

const partSchema = z.object({
  text: z.string().optional(),
  functionResponse: z.object({ response: z.object({ error: z.unknown().optional() }).optional() }).optional(),
})
const batchSchema = z.array(
  z.object({
    tool_name: z.string(),
    tool_input: z.record(z.string(), z.unknown()),
    tool_call_id: z.string(),
    tool_response: z
      .object({
        error: z.string().optional(),
        error_type: z.string().optional(),
        execution_status: z.string().optional(),
        response_parts: z.array(partSchema).optional(),
      })
      .optional(),
  }),
)

/** What mods made of a failure. It can be replaced only when its batch ends. */
type Replacement = { text: string; takesOut: boolean; agentId: string | undefined }

/** A stop reason takes the place of a result, and the turn goes on. */
const replaceWith = (stopReason: string): Fields => ({ continue: false, stopReason })

export const qwenCarrier: Carrier<Exclude<keyof typeof QWEN_HOOKS, 'SessionEnd'>> = (steps) => {
  /** The calls whose outcome the mods have judged, until their batch ends. */
  const judged = new Map<string | undefined, Replacement | undefined>()
  let mustEndTurn = false
  /** False in a daemon that has started in the middle of a turn, and after a batch that could not be judged. */
  let knowsTurn = false
  let openBatches = 0
  const qwenCallOf = (event: AgentEvent): AgentCall => callOf(event, event.tool_call_id ?? event.tool_use_id)

  async function judgeFailure(call: AgentCall, error: string): Promise<string[] | undefined> {
    const output = { ...outputOf(call, { text: error }), isError: true }
    const { block, context } = await steps.after(call, output)
    judged.set(
      call.id,
      block === undefined
        ? undefined
        : { text: block, takesOut: !block.includes(output.text.trim()), agentId: call.agentId },
    )
    return context
  }

  /** Why the results of the last batches must not be sent. The hook of a batch can stop only its last call. */
  function takeObjection(): string | undefined {
    const unreplaced = [...judged].filter(([, replacement]) => replacement?.takesOut && !replacement.agentId)
    for (const [id] of unreplaced) judged.delete(id)
    const [isTakenOut, isUnjudged] = [mustEndTurn || unreplaced.length > 0, !knowsTurn || openBatches > 0]
    mustEndTurn = false
    knowsTurn = true
    return isTakenOut ? TAKEN_OUT : isUnjudged && steps.session.hasGuard ? NOT_JUDGED : undefined
  }

  async function endBatch(event: AgentEvent): Promise<Fields> {
    const calls = batchSchema.parse(event.tool_calls)
    const replacements = []
    for (const { tool_name: tool, tool_input: input, tool_call_id: id, tool_response: response } of calls) {
      // The hook of a failure cannot block, so one that it failed to bring is judged here. And it brings only the
      // message of a timeout, while the model also reads what the command had printed.
      const isNew = !judged.has(id) || response?.error_type === 'execution_timeout'
      if (isNew && response?.execution_status === 'error') {
        const texts = response.response_parts?.map((part) => part.functionResponse?.response?.error ?? part.text)
        const call = { tool, input, id, agentId: event.agent_id ?? undefined }
        await judgeFailure(call, texts?.join('\n') || (response.error ?? ''))
      }
      replacements.push(judged.get(id))
      judged.delete(id)
    }
    const last = replacements.pop()
    const missed = replacements.filter((replacement) => replacement !== undefined)
    mustEndTurn ||= missed.some(({ takesOut }) => takesOut)
    const context = missed.map(({ text }) => `A mod says of an earlier call that failed:\n${text}`)
    return last ? replaceWith([last.text, ...context].join('\n')) : blockOrContext(event, { context })
  }

  return {
    async SessionStart(event) {
      // It also comes after a compaction, in the middle of a turn.
      knowsTurn ||= event.source !== 'compact'
      return blockOrContext(event, { context: await steps.system({ again: true }) })
    },
    /** It also comes before the results of each batch are sent, with no text or with what the person has typed since. */
    async UserPromptSubmit(event) {
      const typed = typeof event.submitted_prompt === 'string' ? event.submitted_prompt : event.prompt
      const objection = takeObjection()
      const isPrompt = event.submitted_prompt !== undefined
      // Under an editor no batch ever ends.
      if (isPrompt) judged.clear()
      if (!objection || isPrompt)
        return typed && !event.agent_id
          ? blockOrContext(event, await steps.prompt(typed, { joinsTurn: !isPrompt }))
          : {}
      steps.session.log({ kind: 'refused', subject: 'results', text: objection })
      await steps.session.endTurn({ reason: 'aborted' })
      return blockOrContext(event, { block: objection })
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
      const inMainLoop = Number(!event.agent_id)
      openBatches += inMainLoop
      try {
        return await endBatch(event)
      } catch (error) {
        knowsTurn = false
        throw error
      } finally {
        openBatches -= inMainLoop
      }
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
