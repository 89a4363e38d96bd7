import { withCoreRan } from '../../runtime/base/errors.js'
import { wellFormed } from '../../runtime/base/text.js'
import type { Profile } from '../../runtime/contract/profiles.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { newToolUseId } from '../../runtime/contract/rows/shapes.js'
import { labelContext, withoutErrorTags } from '../../runtime/contract/tool-results/render.js'
import type { Tape } from '../base/tape.js'
import type { ClassicHooks } from '../classic/classic-hooks.js'
import { defined, escapeContext, merged } from '../../runtime/base/data.js'
import { DIALECTS } from '../classic/format/dialects.js'
import type { HookOutcome } from '../classic/format/types.js'
import type { Core, Dispatch } from '../base/calls.js'
import type { Notice } from '../base/reports.js'
import { ToolNames } from '../base/aliases.js'
import { Attempt, contextOf, type GateRules, hookInputOf, needsPreToolUse } from './attempt.js'
import { CallQueue } from './call-queue.js'
import { refusalText, runAttempt } from './execution.js'
import { type ToolResult, forMods, unsuccessful, withOutputNoted } from './results.js'
import { argumentsOf, toolEventOf } from '../base/tool-event.js'
import { type ShownResult, ShownResults } from './shown-results.js'
import type { ToolAnswer, ToolHost, ToolOutcome, ToolOutput } from './types.js'
import type { ToolCall } from '../base/tool-event.js'
import type { ToolAliases } from '../base/aliases.js'
import { checkToolCall, checkToolHost } from './usage.js'

export interface GateSetup {
  profile: Profile
  limits: { toolResultBytes: number; payloadBytes: number; payloadDepth: number }
  classic: ClassicHooks
  dispatch: Dispatch
  /** For the calls that mods must not see. */
  withoutMods: Dispatch
  toolAliases: ToolAliases | undefined
  /** Whether any mod has a hook on the event. */
  isHooked(event: string): boolean
  /** False if raising the event would only run its core. */
  mayBeHeard(event: string): boolean
  hasGuards(): boolean
  /** Whether the plugin may turn an ask into an allow. */
  canApprove(plugin: string): boolean
  notify(notice: Notice): void
  tape?: Tape | undefined
}

/** One call on its way through the gate. */
interface GateCall {
  rules: GateRules
  attempts: Attempt[]
  /** What the system-scope hooks said before the chain. */
  screening?: HookOutcome | undefined
  /** The result that the answer stands for. */
  chosen?: ShownResult | undefined
  guardedBy?: string | undefined
}

/** Puts mods, classic hooks and the host's permission in front of a tool, in the right order. */
export class ToolGate {
  readonly #rules: GateRules
  readonly #dispatch: Dispatch
  readonly #profile: Profile
  readonly #isHooked: GateSetup['isHooked']
  readonly #queue = new CallQueue()

  constructor({ profile, limits, dispatch, toolAliases, isHooked, ...shared }: GateSetup) {
    this.#dispatch = dispatch
    this.#profile = profile
    this.#isHooked = isHooked
    this.#rules = {
      ...shared,
      names: new ToolNames(toolAliases, DIALECTS[profile.dialect].showsAlias),
      reshapes: profile.reshapesToolResults,
      toolResultBytes: limits.toolResultBytes,
      payloadBytes: limits.payloadBytes,
      payloadDepth: limits.payloadDepth,
    }
  }

  async call<Output extends ToolOutput>(
    call: ToolCall,
    host: ToolHost<Output>,
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<ToolOutcome<Output>> {
    checkToolCall(call)
    checkToolHost(host)
    const gateCall: GateCall = { rules: this.#rulesFor(call, host), attempts: [] }
    const pass = (): Promise<ToolResult> =>
      this.#pass(merged(call, { id: call.id ?? newToolUseId() }), host, gateCall, signal)
    let toolResult: ToolResult | undefined
    try {
      toolResult = await (this.#takesTurns(call) ? this.#queue.run(pass, signal) : pass())
    } catch (error) {
      // To the caller of `callTool`, the core is the tool.
      if (!signal?.aborted) throw withCoreRan(error, hasRun(gateCall))
    }
    if (!toolResult || signal?.aborted) {
      const text = hasRun(gateCall) ? `The call was aborted after ${call.tool} had started.` : 'The call was aborted.'
      return outcomeOf(unsuccessful('aborted', text, this.#rules), {
        ...gateCall,
        chosen: undefined,
      }) as ToolOutcome<Output>
    }
    return outcomeOf(toolResult, gateCall) as ToolOutcome<Output>
  }

  /** The end of a `tool.call` chain that a mod raised. */
  core(host: ToolHost): Core {
    checkToolHost(host)
    return async (event, context) => {
      const { dispatch, origin } = context
      const named = {
        tool: this.#rules.names.native(String(event.tool)),
        id: event.tool_use_id,
        agentId: event.agentId,
      }
      const call = await unwrapped(reached(defined(named) as ToolCall, event), host)
      const rules = this.#rulesFor(call, host)
      const stages = (await isExempt(call, host)) ? rules.withoutMods : dispatch
      const attempt = new Attempt({ call, host, rules, context, dispatch: stages, system: undefined })
      // The guards were asked about the wrapper, or about a name that they may not know.
      if (call.wrapper || event.tool !== rules.names.shown(call.tool)) attempt.judgedInput = undefined
      await runAttempt(attempt)
      for (const notice of noticesOf(attempt)) rules.notify({ ...notice, plugin: origin.plugin })
      return forMods(attempt.toolResult, rules)
    }
  }

  /** A subagent's call must not queue: the call that started the subagent holds the turn until it ends. */
  #takesTurns({ agentId }: ToolCall): boolean {
    return this.#profile.serialisesTools && agentId === undefined && ['tool.call', 'tool.check'].some(this.#isHooked)
  }

  #rulesFor({ tool }: ToolCall, { results }: ToolHost): GateRules {
    return results === 'claude' ? merged(this.#rules, { claudeTool: this.#rules.names.shown(tool) }) : this.#rules
  }

  async #pass(
    given: ToolCall,
    host: ToolHost,
    gateCall: GateCall,
    signal: AbortSignal | undefined,
  ): Promise<ToolResult> {
    const target = await unwrapped(given, host)
    const rules = (gateCall.rules = this.#rulesFor(target, host))
    const [screening, system] = needsPreToolUse(target, rules)
      ? await rules.classic.screen(hookInputOf(target), signal)
      : []
    gateCall.screening = screening
    if (screening?.isBlocked) return unsuccessful('denied', screening.reason || 'A system hook denied the call.', rules)
    const call = { ...target, input: screening?.updatedInput ?? target.input }
    const shownResults = new ShownResults('tool.call', rules, rules.hasGuards())
    const event = toolEventOf({ ...call, tool: rules.names.shown(call.tool) })
    const dispatch = isUnheard(call, this.#profile) || (await isExempt(call, host)) ? rules.withoutMods : this.#dispatch
    const names = rules.names.all(call.tool)
    const answer = (await dispatch('tool.call', event, {
      signal,
      aliases: names.length > 1 ? names : undefined,
      ...shownResults.forGuards,
      core: async (e, context) => {
        const attempt = new Attempt({
          call: reached(call, e),
          host,
          rules,
          context,
          dispatch: context.dispatch,
          system,
        })
        gateCall.attempts.push(attempt)
        try {
          await runAttempt(attempt)
        } catch (error) {
          // A mod may catch this, and what it answers then must still be an error.
          shownResults.show(attempt)
          throw error
        }
        // Nobody reads an attempt that the mod gave up, so its own answer is not judged by it.
        attempt.throwIfAborted()
        return shownResults.show(attempt)
      },
    })) as Fields
    gateCall.guardedBy = shownResults.guards.guardedBy
    if (typeof answer.deny === 'string') {
      return unsuccessful('denied', refusalText(answer.deny, gateCall.attempts, rules), rules)
    }
    const { toolResult, entry } = shownResults.settle(answer)
    gateCall.chosen = entry
    if (toolResult.status !== 'denied' || entry?.ran || !hasRun(gateCall)) return withOutputNoted(toolResult, rules)
    return unsuccessful(
      'denied',
      `${call.tool} already ran, and a further attempt was denied: ${toolResult.text}`,
      rules,
    )
  }
}

async function unwrapped(call: ToolCall, host: ToolHost): Promise<ToolCall> {
  const target = await host.unwrap?.(call)
  return target ? { ...call, tool: target.tool, input: target.input, wrapper: call } : call
}

function isUnheard({ tool, agentId }: ToolCall, { unheardTools, hearsSubagents }: Profile): boolean {
  return unheardTools.includes(tool) || (agentId !== undefined && !hearsSubagents)
}

async function isExempt(call: ToolCall, { exempt = [] }: ToolHost): Promise<boolean> {
  return typeof exempt === 'function' ? (await exempt(call)) === true : exempt.includes(call.tool)
}

/** Only the arguments come from the chain. Who is called, and under which id, is the host's own knowledge. */
function reached(call: ToolCall, event: Fields): ToolCall {
  return defined(merged(call, { input: argumentsOf(event), requestMeta: event.requestMeta as Fields | undefined }))
}

/** A mod's own tool call has no outcome in which the host could read these. */
function noticesOf({ systemMessages, halt, call }: Attempt): Notice[] {
  const stop = `Its call of ${call.tool} asks to end the turn${halt?.reason ? `: ${halt.reason}` : '.'}`
  return [
    ...systemMessages.map((message) => ({ code: 'HOOK_MESSAGE' as const, message })),
    ...(halt ? [{ code: 'HALT_REQUESTED' as const, message: stop }] : []),
  ]
}

function hasRun({ attempts }: GateCall): boolean {
  return attempts.some((attempt) => attempt.ran)
}

function outcomeOf(toolResult: ToolResult, gateCall: GateCall): ToolOutcome {
  const { rules, attempts, screening, chosen, guardedBy } = gateCall
  const isClaude = rules.claudeTool !== undefined
  const { status, text, result, output, content } = toolResult
  // An attempt carries the system hooks' context past the guards, which may have withheld it.
  const unjudged = rules.hasGuards() && attempts.length > 0 ? undefined : screening
  const fromHooks = chosen ? chosen.context : [(unjudged && contextOf(unjudged, 'PreToolUse', rules)) ?? []].flat()
  const added = toolResult.context ?? []
  const fromMods = isClaude && added.length > 0 ? [labelContext('tool.call', added)] : added.map(escapeContext)
  const messages = new Set(attempts.length === 0 && screening?.systemMessage ? [screening.systemMessage] : [])
  let updatedPermissions: unknown[] = []
  for (const attempt of attempts) {
    for (const message of attempt.systemMessages) messages.add(message)
    if (attempt.updatedPermissions) updatedPermissions = updatedPermissions.concat(attempt.updatedPermissions)
  }
  const answer: ToolAnswer =
    status === 'ok' || status === 'failed'
      ? { result, ...defined({ isError: status === 'failed' || undefined, context: toolResult.context }) }
      : { deny: isClaude ? withoutErrorTags(text) : text }
  return defined({
    status,
    text: wellFormed(text),
    content: wellFormed(content),
    context: [...fromHooks, ...fromMods].map(wellFormed),
    // The host's own result stays the object that it gave.
    answer: output ? answer : wellFormed(answer),
    output,
    ran: hasRun(gateCall),
    systemMessages: [...messages],
    halt: screening?.halt ?? attempts.find((attempt) => attempt.halt)?.halt,
    updatedPermissions: updatedPermissions.length > 0 ? updatedPermissions : undefined,
    guardedBy,
    attempts: attempts.map((attempt) => attempt.report()),
  })
}
