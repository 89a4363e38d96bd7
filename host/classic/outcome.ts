import type { Fields } from '../../runtime/contract/rows/row.js'
import { defined, escapeContext, joinLines } from '../../runtime/base/data.js'
import { type Dialect, ruleOf } from './format/dialects.js'
import { mergeOutputs, verdictOf } from './format/output.js'
import type { HookResults } from './runner.js'
import type { HookEventName, HookOutcome } from './format/types.js'

const PROMPT_CONTEXT_TAG = 'qwen:user-prompt-submit-context'

/** What the host is to do about the merged output, as far as the event gives it any power. */
export function outcomeOf<Name extends HookEventName>(
  event: Name,
  input: Fields,
  { outputs, runs }: HookResults,
  dialect: Dialect,
): HookOutcome<Name> {
  const rule = ruleOf(event, dialect)
  if (rule.power === 'detach') return { event, isBlocked: false, output: {}, runs }
  const output = mergeOutputs(event, outputs)
  const verdict = verdictOf(event, output)
  const isFixed = input.phase === 'postWrite' || (event === 'ConfigChange' && input.source === 'policy_settings')
  const decides = (rule.power === 'block' || rule.power === 'resume') && !isFixed
  const denies = verdict?.decision === 'deny'
  // A block that can stop nothing is still worth showing.
  const objection = denies && !decides ? verdict.reason : undefined
  const systemMessage = joinLines([output.systemMessage, rule.blockIsContext ? undefined : objection])
  const context = joinLines([rule.blockIsContext && objection, output.hookSpecificOutput?.additionalContext?.trim()])
  const base = { event, isBlocked: false, systemMessage, output, runs }
  if (rule.power === 'log') return defined(base)
  const answer = event === 'PermissionRequest' ? output.hookSpecificOutput?.decision : undefined
  const halts = !isFixed && (output.continue === false || (denies && answer?.interrupt))
  const halt = halts ? defined({ reason: output.stopReason ?? verdict?.reason ?? output.reason }) : undefined
  const informed = { ...base, halt, ...contextOf(event, input, context) }
  if (!decides) return defined(informed)
  // To block a stop is to go on, so there a halt overrules the block.
  const resumes = !halt && (denies || (rule.contextResumes === true && context !== undefined))
  const isBlocked = rule.power === 'resume' ? resumes : denies || halt !== undefined
  const stopReason = isBlocked ? output.stopReason : undefined
  // The reason of a blocked tool call or stop goes to the model.
  const isForPerson = rule.target !== 'tool_name' && rule.power !== 'resume'
  const ownReason = isBlocked && !denies ? undefined : verdict?.reason
  const reason = dialect.prefersStopReason
    ? (stopReason ?? verdict?.reason)
    : (ownReason ?? (isForPerson ? stopReason : resumes && rule.power === 'resume' ? informed.context : undefined))
  const rewrite = event === 'PreToolUse' ? output.hookSpecificOutput?.updatedInput : answer?.updatedInput
  return defined({
    ...informed,
    isBlocked,
    decision: isBlocked ? 'deny' : denies ? undefined : verdict?.decision,
    reason,
    updatedInput: isBlocked ? undefined : rewrite,
  })
}

function contextOf(
  event: HookEventName,
  input: Fields,
  given: string | undefined,
): Pick<HookOutcome, 'context' | 'transcript'> {
  if (!given) return {}
  const hookContext = escapeContext(given)
  if (event !== 'UserPromptSubmit') return { context: hookContext }
  return {
    context: `<${PROMPT_CONTEXT_TAG}>\n${hookContext}\n</${PROMPT_CONTEXT_TAG}>`,
    transcript: { displayText: String(input.submitted_prompt ?? input.prompt), hookContext },
  }
}
