import * as z from 'zod'
import { isRecord } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { defined, joinLines, toJson } from '../../../runtime/base/data.js'
import { HOOK_EVENTS } from './events.js'
import type { Decision, HookEventName, HookOutput, HookSpecificOutput, PermissionAnswer } from './types.js'

const outputSchema = z.lazy(() => {
  const [text, flag, fields] = [z.string(), z.boolean(), z.custom(isRecord)]
  const partial = (shape: z.ZodRawShape): z.ZodType => z.object(shape).partial()
  // Often written at the top by mistake, where they would do nothing without a word.
  const misplaced = z.never()
  return partial({
    continue: flag,
    stopReason: text,
    suppressOutput: flag,
    systemMessage: text,
    decision: z.enum(['allow', 'approve', 'ask', 'deny', 'block']),
    reason: text,
    permissionDecision: misplaced,
    permissionDecisionReason: misplaced,
    updatedInput: misplaced,
    updatedToolOutput: misplaced,
    additionalContext: misplaced,
    hookSpecificOutput: partial({
      hookEventName: text,
      additionalContext: text,
      permissionDecision: z.enum(['allow', 'ask', 'defer', 'deny']),
      permissionDecisionReason: text,
      updatedInput: fields,
      tool_input: fields,
      decision: partial({
        behavior: z.enum(['allow', 'deny']),
        updatedInput: fields,
        updatedPermissions: z.array(z.unknown()),
        message: text,
        interrupt: flag,
      }),
      sessionTitle: text,
      initialUserMessage: text,
      displayContent: text,
      worktreePath: text,
      watchPaths: z.array(text),
      suppressOriginalPrompt: flag,
      reloadSkills: flag,
      retry: flag,
    }),
  })
})

const SYNONYMS = { allow: 'allow', approve: 'allow', ask: 'ask', deny: 'deny', block: 'deny' } as const
const STRICTNESS = { allow: 0, ask: 1, deny: 2 } as const

export interface HookVerdict {
  decision: Decision
  reason?: string
}

/** Ties keep `held`, so the user reads the first objection raised. */
export function stricter<Held extends HookVerdict>(held: Held, offered: Held): Held {
  return STRICTNESS[offered.decision] > STRICTNESS[held.decision] ? offered : held
}

/** Makes an output of what a hook gave. A field of the wrong type is dropped, and named in `dropped`. */
export function readOutput(given: object): { output: HookOutput; dropped: string[] } {
  // Python's SDK cannot spell `continue`.
  const { continue_: alias, ...rest } = given as Fields
  const fields = JSON.parse(toJson({ continue: alias, ...rest })) as Fields
  const dropped = (outputSchema.safeParse(fields).error?.issues ?? []).flatMap((issue) => {
    const path = issue.path.filter((step) => typeof step === 'string')
    const owner = path.slice(0, -1).reduce((part, step) => part[step] as Fields, fields)
    const value = owner[path.at(-1)!]
    delete owner[path.at(-1)!]
    return value === null || value === undefined ? [] : path.join('.')
  })
  const output: HookOutput = fields
  const specific: Fields | undefined = output.hookSpecificOutput
  // No host can be asked to resume a deferred call later, so it gets the next strictest answer.
  if (specific?.permissionDecision === 'defer') specific.permissionDecision = 'ask'
  if (isRecord(specific?.decision) && specific.decision.behavior === undefined) delete specific.decision
  return { output, dropped }
}

export function verdictOf(event: HookEventName, output: HookOutput): HookVerdict | undefined {
  const { verdictIn } = HOOK_EVENTS[event]
  const specific = output.hookSpecificOutput
  if (verdictIn === 'permissionDecision' && specific?.permissionDecision) {
    return { decision: specific.permissionDecision, reason: specific.permissionDecisionReason ?? output.reason }
  }
  if (verdictIn === 'behavior' && specific?.decision) {
    return { decision: specific.decision.behavior, reason: specific.decision.message ?? output.reason }
  }
  const decision = output.decision && SYNONYMS[output.decision]
  // Only the decision object answers a permission request with yes.
  if (!decision || (verdictIn === 'behavior' && decision !== 'deny')) return undefined
  return { decision, reason: output.reason }
}

/** The output with this verdict in the place where the event has it, or with none at all. */
export function withVerdict(event: HookEventName, output: HookOutput, verdict: HookVerdict | undefined): HookOutput {
  const { verdictIn } = HOOK_EVENTS[event]
  const { decision, reason } = verdict ?? {}
  const top: HookOutput = { ...output, decision: decision === 'deny' ? 'block' : decision, reason }
  if (!verdictIn) return defined(top)
  const own: HookSpecificOutput =
    verdictIn === 'behavior'
      ? { decision: decision && answerOf(output.hookSpecificOutput?.decision, decision, reason) }
      : { permissionDecision: decision, permissionDecisionReason: reason }
  const hookSpecificOutput = defined({ ...output.hookSpecificOutput, hookEventName: event, ...own })
  return defined({ ...(output.decision ? top : output), hookSpecificOutput })
}

function answerOf(given: PermissionAnswer | undefined, decision: Decision, message?: string): PermissionAnswer {
  if (decision === 'allow') return defined({ ...given, behavior: 'allow', message })
  return defined({ behavior: 'deny', message, interrupt: given?.interrupt })
}

export function withSpecific(event: HookEventName, output: HookOutput, fields: HookSpecificOutput): HookOutput {
  const own = defined<Fields>({ ...output.hookSpecificOutput, ...fields, hookEventName: undefined })
  const hookSpecificOutput = Object.keys(own).length > 0 ? { hookEventName: event, ...own } : undefined
  return defined({ ...output, hookSpecificOutput })
}

/** Merges in the order of configuration: deny > ask > allow, texts join, and otherwise the last wins. */
export function mergeOutputs(event: HookEventName, given: readonly HookOutput[]): HookOutput {
  const outputs = given.filter((output) => Object.keys(output).length > 0)
  if (outputs.length <= 1) return outputs[0] ?? {}
  const specifics = outputs.map((output) => output.hookSpecificOutput ?? {})
  const halts = outputs.filter((output) => output.continue === false)
  const merged: HookOutput = {
    ...lastWins(outputs),
    ...(halts.length > 0 && { continue: false, stopReason: halts.findLast((halt) => halt.stopReason)?.stopReason }),
    systemMessage: joinLines(outputs.map((output) => output.systemMessage)),
  }
  const joined = withSpecific(event, merged, {
    ...lastWins(specifics),
    additionalContext: joinLines(specifics.map((specific) => specific.additionalContext)),
    decision: mergeAnswers(specifics.flatMap((specific) => specific.decision ?? [])),
  })
  const verdicts = outputs.flatMap((output) => verdictOf(event, output) ?? [])
  if (verdicts.length === 0) return joined
  const { decision } = verdicts.reduce(stricter)
  // The reasons of those who were overruled would only confuse the reader.
  const reason = joinLines(verdicts.filter((verdict) => verdict.decision === decision).map((verdict) => verdict.reason))
  return withVerdict(event, joined, { decision, reason })
}

function lastWins<Value extends object>(values: readonly Value[]): Value {
  return Object.fromEntries(values.flatMap((value) => Object.entries(value))) as Value
}

function mergeAnswers(answers: readonly PermissionAnswer[]): PermissionAnswer | undefined {
  if (answers.length === 0) return undefined
  const updatedPermissions = answers.flatMap((answer) => answer.updatedPermissions ?? [])
  return {
    ...lastWins(answers),
    ...(answers.some((answer) => answer.interrupt) && { interrupt: true }),
    ...(updatedPermissions.length > 0 && { updatedPermissions }),
  }
}
