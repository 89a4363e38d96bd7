import { isSameData } from '../../runtime/base/equal.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { isReadOnlyCall } from '../../runtime/contract/tool-results/read-only.js'
import { GUARD_RULES } from '../../runtime/guards/rules.js'
import type { Hearers } from '../../runtime/wire/session-messages.js'
import type { ToolCall } from '../base/tool-event.js'
import { approvalIgnored } from '../classic/stages.js'
import { defined } from '../../runtime/base/data.js'
import { stricter } from '../classic/format/output.js'
import type { Decision, HookOutcome } from '../classic/format/types.js'
import { type Attempt, needsPreToolUse, Stopped } from './attempt.js'
import { tagged } from './results.js'
import type { Approval, Permission, ToolStage } from './types.js'

interface Verdict extends Permission {
  /** The stage that it comes from. */
  stage: ToolStage
}

const DECISIONS: readonly unknown[] = ['allow', 'ask', 'deny']
const NO_OPINION: HookOutcome = { event: 'PreToolUse', isBlocked: false, output: {}, runs: [] }

/** Every stage before the tool. It returns only if the attempt's call, as it then stands, may run. */
export async function clear(attempt: Attempt): Promise<void> {
  let verdict = await examine(attempt)
  const hasJudge = attempt.rules.claudeTool === undefined || attempt.host.judge !== undefined
  if (verdict.decision === 'ask' && hasJudge) verdict = await judge(attempt, verdict)
  if (verdict.decision === 'allow') return
  const answered = await requestPermission(attempt, verdict)
  if (answered && !verdict.needsPerson) {
    if (!rewrite(attempt, answered.updatedInput)) return
    verdict = await examineAgain(attempt)
    if (!verdict.needsPerson || verdict.decision === 'allow') return
  }
  const edited = await askPerson(attempt, verdict)
  if (!rewrite(attempt, edited)) return
  verdict = await examineAgain(attempt)
  // The person has approved what they wrote, and not what a hook or a mod has made of it since.
  const isUnseen = verdict.decision === 'ask' && verdict.needsPerson && !isSameData(attempt.call.input, edited)
  if (isUnseen && attempt.rules.hasGuards() && rewrite(attempt, await askPerson(attempt, verdict)))
    throw new Stopped('denied', 'The call was edited again after the guards had judged it.')
}

/** Validation, PreToolUse, the host's permission and `tool.check`. A deny ends the attempt. */
async function examine(attempt: Attempt): Promise<Verdict> {
  const { rules } = attempt
  await validate(attempt)
  attempt.enter('PreToolUse')
  const hooks = needsPreToolUse(attempt.call, rules)
    ? await attempt.fire('PreToolUse', {}, { system: attempt.system })
    : NO_OPINION
  if (hooks.isBlocked) throw new Stopped('denied', hooks.reason || 'A PreToolUse hook denied the call.')
  const isRewritten = rewrite(attempt, hooks.updatedInput)
  const guardAsks = rules.hasGuards() ? await askGuardsAgain(attempt, isRewritten) : undefined
  if (isRewritten) await validate(attempt)
  let verdict = await permissionOf(attempt, attempt.call)
  if (attempt.call.wrapper) verdict = firmer(verdict, await permissionOf(attempt, attempt.call.wrapper))
  if (hooks.decision === 'ask' || guardAsks) {
    const needsPerson =
      guardAsks !== undefined || hooks.runs.some((run) => run.scope === 'system' && run.decision === 'ask')
    const asked: Verdict = {
      ...verdict,
      decision: 'ask',
      reason: guardAsks?.reason ?? hooks.reason,
      needsPerson,
      stage: 'PreToolUse',
    }
    verdict = firmer(asked, verdict)
  } else if (hooks.decision === 'allow' && verdict.decision === 'ask' && !verdict.needsPerson) {
    verdict = { decision: 'allow', stage: 'PreToolUse' }
  }
  attempt.enter('tool.check')
  if (!rules.mayBeHeard('tool.check')) return undenied(attempt, verdict)
  return undenied(attempt, await askMods(attempt, 'tool.check', verdict, async () => verdict))
}

/** Has the guards on PreToolUse judge arguments that somebody else has put in. Gives their question, if they have one. */
async function askGuardsAgain(attempt: Attempt, isRewritten: boolean): Promise<{ reason?: string } | undefined> {
  const { guards, call, rules } = attempt
  const isKept = isSameData(guards.rewrite?.input, call.input)
  const isOwn = isKept && guards.rewrite?.isOwn
  const asked = guards.askedBy === undefined ? undefined : {}
  // An answer that repeats the old arguments undoes a guard's rewrite, although it changes nothing.
  if (!isRewritten && (isKept || !guards.rewrite)) return asked
  attempt.rewriter = attempt.author
  const { deny, ask } = await attempt.fireAtGuards('PreToolUse', {}, isOwn ? guards.rewrite?.guard : undefined)
  if (typeof deny === 'string') throw new Stopped('denied', tagged(deny, rules))
  const wanted = attempt.guards.rewrite
  if (wanted && !isSameData(wanted.input, call.input)) throw attempt.conflict(wanted.guard)
  return typeof ask === 'string' ? { reason: ask } : asked
}

/** For arguments that were put in while a question was open. Guards on the stages of a question judge them too. */
async function examineAgain(attempt: Attempt): Promise<Verdict> {
  const verdict = await examine(attempt)
  if (verdict.decision !== 'ask' || !attempt.rules.hasGuards()) return verdict
  const judged = await askMods(attempt, 'tool.judge', verdict, async () => verdict, { only: 'guards' })
  undenied(attempt, judged)
  attempt.enter('PermissionRequest')
  const answer = await attempt.fireAtGuards('PermissionRequest', { permission_suggestions: verdict.suggestions })
  if (GUARD_RULES.get('classic.PermissionRequest')!.isRefusal(answer))
    throw new Stopped('denied', 'A guard denied the call with its changed arguments.')
  return firmer(verdict, judged)
}

function firmer(held: Verdict, offered: Verdict): Verdict {
  const needsPerson = [held, offered].some((verdict) => verdict.decision === 'ask' && verdict.needsPerson)
  return { ...stricter(held, offered), needsPerson }
}

function undenied(attempt: Attempt, verdict: Verdict): Verdict {
  if (verdict.decision !== 'deny') return verdict
  attempt.stage = verdict.stage
  throw new Stopped('denied', verdict.reason || `Permission to use ${attempt.call.tool} was denied.`)
}

/** Whether that changed the arguments. */
function rewrite(attempt: Attempt, input: Fields | undefined): boolean {
  if (!input || isSameData(input, attempt.call.input)) return false
  attempt.call = { ...attempt.call, input }
  attempt.rewriter = undefined
  return true
}

async function validate(attempt: Attempt): Promise<void> {
  if (!attempt.host.validate) return
  const problem = await attempt.askHost('validation', (context) => attempt.host.validate?.(attempt.call, context))
  if (problem === undefined || problem === null) return
  throw new Stopped(
    'failed',
    typeof problem === 'string'
      ? tagged(problem, attempt.rules)
      : "The host's validate must return a message or nothing.",
  )
}

async function permissionOf(attempt: Attempt, call: ToolCall): Promise<Verdict> {
  const { host } = attempt
  if (!host.permission) return { decision: 'allow', stage: 'permission' }
  return verdictOf(await attempt.askHost('permission', (context) => host.permission!(call, context)), 'permission')
}

function verdictOf(given: Decision | Permission, stage: ToolStage): Verdict {
  const permission = typeof given === 'string' ? { decision: given } : given
  if (DECISIONS.includes(permission?.decision)) return { ...permission, stage }
  return { decision: 'deny', reason: `The host's answer for ${stage} is none of allow, ask and deny.`, stage }
}

/** Raises a decision event. What is beneath the mods is heard even if they never call `next`. */
async function askMods(
  attempt: Attempt,
  event: 'tool.check' | 'tool.judge',
  before: Verdict,
  decide: () => Promise<Verdict>,
  hearers?: Hearers,
): Promise<Verdict> {
  attempt.enter(event)
  const { call, rules } = attempt
  let deciding: Promise<Verdict> | undefined
  let plugin: string | undefined
  const isReadOnly = (rules.claudeTool !== undefined && isReadOnlyCall(rules.claudeTool, call.input)) || undefined
  const answer = await attempt.raise(
    event,
    defined({ input: call.input, tool_use_id: call.id, agentId: call.agentId, isReadOnly }),
    {
      hearers,
      onAnswer: (name) => (plugin = name),
      core: async () => {
        const { decision, reason, rule } = await (deciding ??= decide())
        return defined({ decision, reason, rule })
      },
    },
  )
  const needsPerson = attempt.guards.askedBy !== undefined
  const held = await (deciding ?? decide())
  const offered = verdictOf(
    { decision: answer.decision as Decision, reason: answer.reason as string | undefined, needsPerson },
    event,
  )
  if (held.decision !== 'ask' || offered.decision !== 'allow' || before.needsPerson) return firmer(held, offered)
  if (plugin !== undefined && rules.canApprove(plugin)) return offered
  rules.notify(approvalIgnored(event, plugin))
  return held
}

async function judge(attempt: Attempt, asked: Verdict): Promise<Verdict> {
  const { host, call } = attempt
  let isRefusedByHost = false
  const verdict = await askMods(attempt, 'tool.judge', asked, async () => {
    // A hook that says "ask" means a person, whatever the mode.
    if (!host.judge || asked.needsPerson || asked.stage === 'PreToolUse') return asked
    const judged = verdictOf(await attempt.askHost('tool.judge', (context) => host.judge!(call, context)), 'tool.judge')
    isRefusedByHost = judged.decision === 'deny'
    return judged.decision === 'ask' ? firmer(asked, judged) : judged
  })
  if (isRefusedByHost) await attempt.fire('PermissionDenied', { reason: 'classifier_blocked' })
  return undenied(attempt, verdict)
}

/** Gives the hooks' answer if it is yes, and nothing if they have none. */
async function requestPermission(attempt: Attempt, asked: Verdict): Promise<{ updatedInput?: Fields } | undefined> {
  attempt.enter('PermissionRequest')
  const hooks = await attempt.fire('PermissionRequest', { permission_suggestions: asked.suggestions })
  if (hooks.isBlocked) throw new Stopped('denied', hooks.reason || 'A PermissionRequest hook denied the call.')
  if (hooks.decision !== 'allow') return undefined
  if (!asked.needsPerson) attempt.updatedPermissions = hooks.output.hookSpecificOutput?.decision?.updatedPermissions
  return hooks
}

/** Gives the arguments that the person put in place of those shown, if any. */
async function askPerson(attempt: Attempt, { reason }: Verdict): Promise<Fields | undefined> {
  const { host, call } = attempt
  const approval: Approval | undefined = await attempt.askHost('approval', ({ signal }) => {
    if (host.approve) return host.approve(call, { signal, reason })
    if (host.canUseTool) return host.canUseTool(call.tool, call.input, { signal, reason, toolUseID: call.id! })
    const message = `${call.tool} needs approval, and there is nobody to ask${reason ? `: ${reason}` : '.'}`
    return { behavior: 'deny' as const, message }
  })
  if (approval === true) return undefined
  if (approval && approval.behavior === 'allow') return approval.updatedInput
  const { message, interrupt } = approval || {}
  if (interrupt) attempt.halt ??= defined({ reason: message })
  throw new Stopped('denied', message || `The use of ${call.tool} was not approved.`)
}
