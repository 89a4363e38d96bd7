import { messageOf } from '../../runtime/base/errors.js'
import { isRecord, isSameData } from '../../runtime/base/equal.js'
import { escapeContext } from '../../runtime/base/data.js'
import { labelContext } from '../../runtime/contract/tool-results/render.js'
import { type Attempt, isSilent, Stopped } from './attempt.js'
import { clear } from './clearance.js'
import {
  alreadyRan,
  fitting,
  tagged,
  withOutputNoted,
  type ResultRules,
  type ToolResult,
  toolResultOf,
  forMods,
  jsonOf,
  replaced,
  unsuccessful,
} from './results.js'
import { argumentsOf, toolEventOf } from '../base/tool-event.js'
import { ShownResults } from './shown-results.js'
import type { ToolOutput } from './types.js'

/** Takes an attempt through every stage, and leaves the end in its `toolResult`. It throws if a chain of mods is lost. */
export async function runAttempt(attempt: Attempt): Promise<void> {
  const { host, rules } = attempt
  try {
    attempt.enter('budget')
    if (host.takeCall && (await attempt.askHost('budget', () => host.takeCall!(attempt.call))) === false) {
      throw new Stopped('denied', "The host's budget of tool calls is used up.")
    }
    await clear(attempt)
    const isJudged = !rules.hasGuards() || isSameData(attempt.call.input, attempt.judgedInput)
    attempt.toolResult = withOutputNoted(await (isJudged ? runTool(attempt) : runThroughGuards(attempt)), rules)
  } catch (error) {
    if (attempt.isAborted) return
    attempt.toolResult = unsuccessful(error instanceof Stopped ? error.status : 'failed', messageOf(error), rules)
    if (!(error instanceof Stopped)) throw error
  }
}

/** A mod's refusal as the model reads it. Claude Code speaks of a withheld result only after a run that succeeded. */
export function refusalText(reason: string, attempts: readonly Attempt[], rules: ResultRules): string {
  const run = attempts.find(({ ran, output }) => ran && (rules.claudeTool === undefined || (output && !output.isError)))
  return tagged(run ? alreadyRan(run.call.tool, 'plugin', reason) : reason, rules)
}

/**
 * For arguments that were changed after `tool.call`. Its guards hear it once more, around the tool itself, since a
 * guard may choose by the arguments what to do with the output.
 */
async function runThroughGuards(attempt: Attempt): Promise<ToolResult> {
  const { call, rules, context } = attempt
  const shownResults = new ShownResults('tool.call', rules, true)
  const stopped = (error: unknown): ToolResult => {
    if (error instanceof Stopped) return unsuccessful(error.status, error.message, rules)
    throw error
  }
  let running: Promise<ToolResult> | undefined
  let isChanged = false
  const answer = await attempt.raise('tool.call', toolEventOf(call), {
    ...shownResults.forGuards,
    hearers: { only: 'guards' },
    core: async (e) => {
      isChanged ||= !isSameData(argumentsOf(e), argumentsOf(toolEventOf(call)))
      if (isChanged) return { deny: 'The arguments of this call cannot be changed again.' }
      const toolResult = await (running ??= runTool(attempt).catch(stopped))
      return shownResults.show({ toolResult, context: [...context], ran: attempt.ran })
    },
  })
  await running
  const guard = shownResults.guards.rewrite?.guard
  const settled = isChanged || typeof answer.deny === 'string' ? undefined : shownResults.settle(answer)
  context.splice(0, Infinity, ...(settled?.entry?.context ?? []))
  if (settled) return settled.toolResult
  if (isChanged && guard !== undefined) throw attempt.conflict(guard)
  throw new Stopped('denied', refusalText(String(answer.deny), [attempt], rules))
}

async function runTool(attempt: Attempt): Promise<ToolResult> {
  attempt.enter('tool.run')
  const { call, rules } = attempt
  const now = (): number => rules.tape?.steps.current.time ?? performance.now()
  const started = now()
  let toolResult: ToolResult
  try {
    toolResult = await (rules.mayBeHeard('tool.run')
      ? runThroughMods(attempt)
      : attempt.untilAborted(execute(attempt, attempt)))
  } finally {
    if (attempt.isAborted && attempt.ran) await reportInterrupt(attempt)
  }
  attempt.throwIfAborted()
  const timing = { duration_ms: Math.round(now() - started) }
  if (toolResult.status === 'ok')
    return isSilent('PostToolUse', rules) ? toolResult : review(attempt, toolResult, timing)
  if (toolResult.status === 'failed') {
    const abridged = { error: forMods(toolResult, rules, call.input).text }
    await attempt.fire('PostToolUseFailure', { error: toolResult.text, is_interrupt: false, ...timing }, { abridged })
    if (attempt.guards.refusal) withhold(attempt, attempt.guards.refusal.reason)
  }
  return toolResult
}

async function runThroughMods(attempt: Attempt): Promise<ToolResult> {
  const { call, rules } = attempt
  const shownResults = new ShownResults('tool.run', rules, rules.hasGuards())
  let running: Promise<ToolResult> | undefined
  const answer = await attempt.raise('tool.run', toolEventOf(call), {
    ...shownResults.forGuards,
    core: async (_, { signal }) => {
      if (!running) signal.throwIfAborted()
      const toolResult = await (running ??= execute(attempt, { signal }))
      return signal.aborted
        ? { deny: toolResult.text }
        : shownResults.show({ toolResult, context: [], ran: attempt.ran })
    },
  })
  attempt.throwIfAborted()
  if (typeof answer.deny === 'string') {
    attempt.stage = 'tool.run'
    throw new Stopped('denied', refusalText(answer.deny, [attempt], rules))
  }
  if (answer.isEnd === true) attempt.halt ??= {}
  return shownResults.settle(answer).toolResult
}

async function execute(attempt: Attempt, source: { signal: AbortSignal }): Promise<ToolResult> {
  attempt.enter('execution')
  attempt.ran = true
  try {
    const output: unknown = await attempt.host.execute(attempt.call, {
      get signal() {
        return source.signal
      },
    })
    if (isRecord(output) && typeof output.deny === 'string') {
      attempt.ran = false
      return unsuccessful('denied', output.deny, attempt.rules)
    }
    if (!isToolOutput(output)) throw new Error("The host's execute must return { result }.")
    attempt.output = output
    return toolResultOf(attempt.output, attempt.rules)
  } catch (error) {
    return unsuccessful('failed', messageOf(error), attempt.rules)
  }
}

function isToolOutput(value: unknown): value is ToolOutput {
  return isRecord(value) && 'result' in value
}

/** The chain is gone by now, so only the hooks hear of it. */
async function reportInterrupt(attempt: Attempt): Promise<void> {
  const fields = { error: attempt.toolResult.text, is_interrupt: true }
  await attempt.fire('PostToolUseFailure', fields, { signal: undefined, dispatch: attempt.rules.withoutMods })
}

async function review(attempt: Attempt, toolResult: ToolResult, timing: { duration_ms: number }): Promise<ToolResult> {
  const { rules, call } = attempt
  const shown = forMods(toolResult, rules, call.input).result
  const fields = {
    tool_response: jsonOf(toolResult.result) === undefined ? shown : (toolResult.result ?? null),
    ...timing,
  }
  const hooks = await attempt.fire('PostToolUse', fields, { abridged: { tool_response: shown } })
  const { replacedBy, refusal } = attempt.guards
  if (refusal) withhold(attempt, refusal.reason)
  if (hooks.isBlocked) {
    const reason = hooks.reason || 'A PostToolUse hook objected.'
    attempt.stage = 'PostToolUse'
    if (rules.classic.dialect.withholdsBlockedResult) throw new Stopped('denied', alreadyRan(call.tool, 'hook', reason))
    attempt.context.push(
      rules.claudeTool === undefined
        ? escapeContext(reason)
        : labelContext(`PostToolUse:${rules.claudeTool}`, [reason]),
    )
  }
  const { updatedToolOutput, updatedMCPToolOutput } = hooks.output.hookSpecificOutput ?? {}
  // A guard's replacement counts in either field: a plugin above it can give the tool another name.
  const update = updatedToolOutput ?? (replacedBy || call.tool.startsWith('mcp__') ? updatedMCPToolOutput : undefined)
  if (update === undefined) return toolResult
  // Claude Code ignores a hook's output that is off the tool's shape.
  const updated = rules.claudeTool === undefined ? replaced(update, false, rules) : fitting(update, rules.claudeTool)
  if (!updated && replacedBy) withhold(attempt, `${replacedBy} replaced it with a result that does not fit the tool`)
  // The context from `tool.run` may hold what a guard has just taken out.
  return updated ? { ...updated, context: replacedBy ? undefined : toolResult.context } : toolResult
}

/** Ends an attempt whose output a guard could not judge, or could not replace. */
function withhold(attempt: Attempt, reason: string): never {
  attempt.stage = 'PostToolUse'
  attempt.context.length = 0
  throw new Stopped('denied', tagged(alreadyRan(attempt.call.tool, 'plugin', reason), attempt.rules))
}
