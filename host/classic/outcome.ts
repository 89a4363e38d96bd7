import type { Fields } from '../../runtime/contract/rows/row.js'
import { cut, defined, escapeContext, joinLines } from '../../runtime/base/data.js'
import type { EventRule } from './format/events.js'
import { mergeOutputs, verdictOf } from './format/output.js'
import type { HookResults } from './runner.js'
import type { HookEventName, HookOutcome, HookOutput } from './format/types.js'

const PROMPT_CONTEXT_TAG = 'qwen:user-prompt-submit-context'

/** What the host is to do about the merged output, as far as the event gives it any power. */
export function outcomeOf<Name extends HookEventName>(
  event: Name,
  input: Fields,
  { outputs, runs }: HookResults,
  rule: EventRule & { textChars: number },
): HookOutcome<Name> {
  if (rule.power === 'detach') return { event, isBlocked: false, output: {}, runs }
  const output = mergeOutputs(event, outputs)
  const verdict = verdictOf(event, output)
  const decides = (rule.power === 'block' || rule.power === 'resume') && input.phase !== 'postWrite'
  const denies = verdict?.decision === 'deny'
  // A block that can stop nothing is still worth showing.
  const systemMessage = joinLines([output.systemMessage, denies && !decides ? verdict.reason : undefined])
  const base = { event, isBlocked: false, systemMessage, output, runs }
  if (rule.power === 'log') return defined(base)
  const answer = event === 'PermissionRequest' ? output.hookSpecificOutput?.decision : undefined
  const halts = input.phase !== 'postWrite' && (output.continue === false || (denies && answer?.interrupt))
  const halt = halts ? defined({ reason: output.stopReason ?? verdict?.reason ?? output.reason }) : undefined
  const informed = { ...base, halt, ...contextOf(event, input, output, rule.cutsContext ? rule.textChars : Infinity) }
  if (!decides) return defined(informed)
  // To block a stop is to go on, so there a halt overrules the block.
  const isBlocked = rule.power === 'resume' ? denies && !halt : denies || halt !== undefined
  const rewrite = event === 'PreToolUse' ? output.hookSpecificOutput?.updatedInput : answer?.updatedInput
  return defined({
    ...informed,
    isBlocked,
    decision: isBlocked ? 'deny' : denies ? undefined : verdict?.decision,
    reason: (isBlocked ? output.stopReason : undefined) ?? verdict?.reason,
    updatedInput: isBlocked ? undefined : rewrite,
  })
}

function contextOf(
  event: HookEventName,
  input: Fields,
  output: HookOutput,
  maxChars: number,
): Pick<HookOutcome, 'context' | 'transcript'> {
  const given = output.hookSpecificOutput?.additionalContext?.trim()
  if (!given) return {}
  const hookContext = escapeContext(cut(given, maxChars))
  if (event !== 'UserPromptSubmit') return { context: hookContext }
  return {
    context: `<${PROMPT_CONTEXT_TAG}>\n${hookContext}\n</${PROMPT_CONTEXT_TAG}>`,
    transcript: { displayText: String(input.submitted_prompt ?? input.prompt), hookContext },
  }
}
