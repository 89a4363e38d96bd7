import type { Fields } from '../../runtime/contract/rows/row.js'
import { defined, joinLines } from '../../runtime/base/data.js'
import { HOOK_EVENTS } from './format/events.js'
import { mergeOutputs, readOutput, type HookVerdict, verdictOf, withSpecific, withVerdict } from './format/output.js'
import type { HookEventName, HookOutput } from './format/types.js'

/** What mods get from `next` on `classic.*`, made of what the hooks printed. */
export function toModResult(event: HookEventName, outputs: readonly HookOutput[]): Fields {
  const merged = mergeOutputs(event, outputs)
  const verdict = verdictOf(event, merged)
  const contexts = outputs.flatMap((output) => output.hookSpecificOutput?.additionalContext || [])
  const additionalContext = contexts.length > 0 ? contexts : undefined
  const halts = merged.continue === false
  if (event === 'PreToolUse') {
    const held: HookVerdict | undefined = halts
      ? { decision: 'deny', reason: (verdict?.decision === 'deny' && verdict.reason) || merged.stopReason }
      : verdict
    const opinion = held && { [held.decision]: held.decision === 'allow' ? true : (held.reason ?? '') }
    return defined({ ...opinion, updatedInput: merged.hookSpecificOutput?.updatedInput, additionalContext })
  }
  const { ownFields = [], verdictIn } = HOOK_EVENTS[event]
  const specific = withVerdict(event, merged, verdict).hookSpecificOutput ?? {}
  return defined({
    block: !verdictIn && verdict?.decision === 'deny' ? (verdict.reason ?? '') : undefined,
    preventContinuation: halts || undefined,
    stopReason: merged.stopReason,
    additionalContext,
    ...Object.fromEntries(
      ownFields.filter((field) => specific[field] !== false).map((field) => [field, specific[field]]),
    ),
  })
}

/** A mod's answer to `classic.*`, as a hook would have printed it. */
export function fromModResult(event: HookEventName, answer: Fields): HookOutput {
  const fields = event === 'PreToolUse' ? ['updatedInput'] : (HOOK_EVENTS[event].ownFields ?? [])
  const specific = {
    ...Object.fromEntries(fields.map((field) => [field, answer[field]])),
    additionalContext: Array.isArray(answer.additionalContext) ? joinLines(answer.additionalContext) : undefined,
  }
  const base = { continue: answer.preventContinuation ? false : undefined, stopReason: answer.stopReason }
  const { output } = readOutput({ ...withSpecific(event, {}, specific), ...base })
  const verdict = verdictIn(event, answer)
  return verdict ? withVerdict(event, output, verdict) : output
}

function verdictIn(event: HookEventName, { block, deny, ask, allow }: Fields): HookVerdict | undefined {
  if (typeof block === 'string') return { decision: 'deny', reason: block }
  if (event !== 'PreToolUse') return undefined
  if (typeof deny === 'string') return { decision: 'deny', reason: deny }
  if (typeof ask === 'string') return { decision: 'ask', reason: ask }
  return allow === true ? { decision: 'allow' } : undefined
}
