import { isRecord } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { AgentCall, AgentOutput } from '../../conversation/types.js'
import { runProgram } from '../../system/process.js'
import { type AgentEvent, blockOrContext, callOf, type Carrier } from '../hooks/carrier.js'
import { outputOfParts } from '../hooks/genai-output.js'
import type { HookVerdict } from '../hooks/steps.js'
import { ChangedPrompts } from './changed-prompts.js'
import type { GEMINI_HOOKS } from './hooks.js'
import { unclearPath } from './unclear-paths.js'

const WRAPPED = /^<untrusted_context[^>\n]*>\n([^]*)\n<\/untrusted_context>/
const SHELL_TAIL =
  /(?:\nExit Code: (\d+))?(\nSignal: \w+)?(?:\nBackground PIDs: [\d, ]+)?(?:\nProcess Group PGID: \d+)?$/

/** Gemini CLI gives a call no id, so the conversation pairs its two events by their arguments. */
export const geminiCarrier: Carrier<Exclude<keyof typeof GEMINI_HOOKS, 'SessionEnd'>> = (steps) => {
  const prompts = new ChangedPrompts()
  return {
    // Context given here would come back as a part of the first prompt.
    SessionStart: async () => {},
    async BeforeAgent(event) {
      const verdict = await steps.prompt(event.prompt ?? '', { canRewrite: true })
      prompts.expect(event.prompt ?? '', verdict.text)
      return blockOrContext(event, verdict)
    },
    BeforeModel: async (event) => prompts.apply(event.llm_request),
    async BeforeTool(event, { signal, agentPid }) {
      const call = geminiCallOf(event)
      const unclear = unclearPath(call, event.cwd)
      const verdict = unclear ? steps.refuse(call, unclear) : await steps.before(call, { signal, canAsk: true })
      const { input, ask } = verdict
      if (verdict.block !== undefined) return answerOf(event, verdict)
      const cleared = { ...call, input: input ?? call.input }
      async function cancel(reason: string): Promise<Fields> {
        await steps.session.conversation?.cancelTool(cleared)
        return answerOf(event, steps.refuse(call, reason))
      }
      const madeUnclear = input && unclearPath(cleared, event.cwd)
      if (madeUnclear) return cancel(madeUnclear)
      // Gemini CLI lays the new arguments over the old ones.
      const kept = input && Object.keys(call.input).find((name) => input[name] === undefined && call.input[name])
      if (kept && steps.session.hasGuard)
        return cancel(`A mod took out ${kept}, which this agent cannot apply. Call it without.`)
      const rewrite = input && { hookSpecificOutput: { hookEventName: 'BeforeTool', tool_input: input } }
      if (ask === undefined) return rewrite
      if (await showsInterface(agentPid)) return { ...rewrite, decision: 'ask', systemMessage: ask }
      return cancel(`This call needs the person's approval, and there is nobody to ask: ${ask}`)
    },
    AfterTool: async (event) => answerOf(event, await steps.after(geminiCallOf(event), outputOf(event))),
    AfterAgent: async (event) => blockOrContext(event, await steps.endTurn(String(event.prompt_response ?? ''))),
  }
}

function answerOf(event: AgentEvent, verdict: HookVerdict): Fields {
  const { halt, block } = verdict
  const stop = halt && { continue: false, stopReason: halt.reason ?? block ?? 'A hook ended the turn.' }
  return { ...blockOrContext(event, verdict), ...stop }
}

function geminiCallOf(event: AgentEvent): AgentCall {
  const mcp = event.mcp_context
  return { ...callOf(event), ...(isRecord(mcp) && { tool: `mcp__${mcp.server_name}__${mcp.tool_name}` }) }
}

function outputOf({ tool_name: tool, tool_response: response }: AgentEvent): AgentOutput {
  const { llmContent, error } = isRecord(response) ? response : { llmContent: response, error: undefined }
  const output = outputOfParts(llmContent)
  const text = output.text.replace(WRAPPED, '$1')
  if (isRecord(error)) {
    // Which of the two the model reads depends on the tool, so mods see both.
    const message = String(error.message)
    return { text: text.includes(message) ? text : `${text}\n${message}`, isError: true }
  }
  if (tool !== 'run_shell_command' || !text.startsWith('Output: ')) return { ...output, text }
  const { 1: code = 0, 2: signal, index } = SHELL_TAIL.exec(text)!
  const printed = text.slice('Output: '.length, index).replace(/^\(empty\)$/, '')
  return { text: printed + (signal ?? ''), exitCode: Number(code), isError: signal !== undefined }
}

/** A question hangs Gemini CLI unless its interface is up: it has no prompt flag then, and its terminal is raw. */
async function showsInterface(pid: number): Promise<boolean> {
  const script = `ps -ww -o args= -p ${pid} && stty -a < "/dev/$(ps -o tty= -p ${pid} | tr -d ' ')"`
  const { code, stdout } = await runProgram({ file: '/bin/sh', args: ['-c', script] }, { maxOutputBytes: 1 << 20 })
  return code === 0 && /\s-icanon\b/.test(stdout) && !/\s(?:-p|--prompt|--acp)[\s=]/.test(stdout)
}
