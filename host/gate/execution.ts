import { messageOf } from '../../compiler/errors.js'
import { isRecord } from '../../runtime/contract/equal.js'
import { escapeContext } from '../data.js'
import { type Attempt, Stopped } from './attempt.js'
import { clear } from './clearance.js'
import { alreadyRan, type Ending, endingOf, forMods, jsonOf, Ledger, replaced, unsuccessful } from './results.js'
import { toolEventOf } from './tool-event.js'
import type { ToolOutput } from './types.js'
import { withoutMods } from './without-mods.js'

/** Takes an attempt through every stage, and leaves the end in its `ending`. It throws if a chain of mods is lost. */
export async function runAttempt(attempt: Attempt): Promise<void> {
  const { host, rules, signal } = attempt
  try {
    if ((await attempt.askHost('budget', () => host.takeCall?.(attempt.call))) === false) {
      throw new Stopped('denied', "The host's budget of tool calls is used up.")
    }
    await clear(attempt)
    attempt.ending = await runTool(attempt)
  } catch (error) {
    if (signal.aborted) return
    attempt.ending = unsuccessful(error instanceof Stopped ? error.status : 'failed', messageOf(error), rules)
    if (!(error instanceof Stopped)) throw error
  }
}

async function runTool(attempt: Attempt): Promise<Ending> {
  attempt.enter('tool.run')
  const { call, rules } = attempt
  const ledger = new Ledger<{ ending: Ending }>(rules)
  const started = performance.now()
  let running: Promise<Ending> | undefined
  const answer = await attempt
    .raise('tool.run', toolEventOf(call), {
      core: async (_, { signal }) => {
        const ending = await (running ??= execute(attempt, signal))
        return signal.aborted ? { deny: ending.text } : ledger.show({ ending })
      },
    })
    .catch(async (error: unknown) => {
      if (attempt.signal.aborted && attempt.ran) await reportInterrupt(attempt)
      throw error
    })
  if (attempt.signal.aborted && attempt.ran) await reportInterrupt(attempt)
  attempt.signal.throwIfAborted()
  if (typeof answer.deny === 'string') {
    attempt.stage = 'tool.run'
    throw new Stopped('denied', attempt.ran ? alreadyRan(call.tool, 'plugin', answer.deny) : answer.deny)
  }
  if (answer.isEnd === true) attempt.halt ??= {}
  const { ending } = ledger.settle(answer)
  const timing = { duration_ms: Math.round(performance.now() - started) }
  if (ending.status === 'ok') return review(attempt, ending, timing)
  if (ending.status === 'failed') {
    const abridged = { error: forMods(ending, rules).text }
    await attempt.fire('PostToolUseFailure', { error: ending.text, is_interrupt: false, ...timing }, { abridged })
  }
  return ending
}

async function execute(attempt: Attempt, signal: AbortSignal): Promise<Ending> {
  signal.throwIfAborted()
  attempt.enter('execution')
  attempt.ran = true
  try {
    const output: unknown = await attempt.host.execute(attempt.call, { signal })
    if (isRecord(output) && typeof output.deny === 'string') {
      attempt.ran = false
      return unsuccessful('denied', output.deny, attempt.rules)
    }
    if (!isRecord(output) || !('result' in output)) throw new Error("The host's execute must return { result }.")
    attempt.output = output as unknown as ToolOutput
    return endingOf(attempt.output)
  } catch (error) {
    return unsuccessful('failed', messageOf(error), attempt.rules)
  }
}

/** The chain is gone by now, so only the hooks hear of it. */
async function reportInterrupt(attempt: Attempt): Promise<void> {
  const fields = { error: attempt.ending.text, is_interrupt: true }
  await attempt.fire('PostToolUseFailure', fields, { signal: undefined, dispatch: withoutMods })
}

async function review(attempt: Attempt, ending: Ending, timing: { duration_ms: number }): Promise<Ending> {
  const { rules, call } = attempt
  const shown = forMods(ending, rules).result
  const fields = { tool_response: jsonOf(ending.result) === undefined ? shown : (ending.result ?? null), ...timing }
  const hooks = await attempt.fire('PostToolUse', fields, { abridged: { tool_response: shown } })
  if (hooks.isBlocked) {
    const reason = hooks.reason || 'A PostToolUse hook objected.'
    attempt.stage = 'PostToolUse'
    if (rules.classic.dialect.withholdsBlockedResult) throw new Stopped('denied', alreadyRan(call.tool, 'hook', reason))
    attempt.context.push(escapeContext(reason))
  }
  const { updatedToolOutput, updatedMCPToolOutput } = hooks.output.hookSpecificOutput ?? {}
  const update = updatedToolOutput ?? (call.tool.startsWith('mcp__') ? updatedMCPToolOutput : undefined)
  return update === undefined ? ending : { ...replaced(update, false, rules), context: ending.context }
}
