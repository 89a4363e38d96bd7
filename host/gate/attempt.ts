import { messageOf } from '../../runtime/base/errors.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { labelContext, unescapeContext } from '../../runtime/contract/tool-results/render.js'
import type { GuardReport } from '../../runtime/wire/session-messages.js'
import type { Tape } from '../base/tape.js'
import type { ClassicHooks, StageOptions } from '../classic/classic-hooks.js'
import type { StageResults } from '../classic/stages.js'
import { defined, merged } from '../../runtime/base/data.js'
import type { HookEventName, HookInput, HookOutcome } from '../classic/format/types.js'
import type { CallContext, CallOptions, Dispatch } from '../base/calls.js'
import { untilAborted } from '../base/waiting.js'
import type { ToolNames } from '../base/aliases.js'
import { jsonOf, tagged, type ToolResult, type ResultRules, unsuccessful } from './results.js'
import type { ToolAttempt, ToolHost, ToolOutcome, ToolStage, ToolStatus } from './types.js'
import type { ToolCall } from '../base/tool-event.js'

/** What all attempts of a session share. */
export interface GateRules extends ResultRules {
  classic: ClassicHooks
  names: ToolNames
  withoutMods: Dispatch
  mayBeHeard(event: string): boolean
  hasGuards(): boolean
  canApprove(plugin: string): boolean
  tape?: Tape | undefined
}

export interface AttemptSetup {
  call: ToolCall
  host: ToolHost
  rules: GateRules
  /** That of the core which makes the attempt. */
  context: CallContext
  dispatch: Dispatch
  system: StageResults | undefined
}

/** Thrown by a stage to end its attempt. */
export class Stopped extends Error {
  readonly status: ToolStatus

  constructor(status: ToolStatus, reason: string) {
    super(reason)
    this.status = status
  }
}

/** The state of one attempt, and the ways in which its stages reach the host, the mods and the hooks. */
export class Attempt {
  readonly host: ToolHost
  readonly rules: GateRules
  readonly system: StageResults | undefined
  readonly #core: CallContext
  readonly #dispatch: Dispatch
  readonly #hooks: ToolAttempt['hooks'] = []
  call: ToolCall
  /** The arguments that the guards on `tool.call` have judged. */
  judgedInput: Fields | undefined
  /** What guards said on the last stage. */
  guards: GuardReport = {}
  /** The plugin that last changed the arguments, unless a hook or the person did. */
  rewriter: string | undefined
  /** The plugin that changed the answer of the last stage. */
  author: string | undefined
  stage: ToolStage = 'budget'
  ran = false
  output: ToolAttempt['output']
  /** Until the attempt ends by itself, it counts as cut short. */
  toolResult: ToolResult
  readonly context: string[] = []
  readonly systemMessages: string[] = []
  halt: ToolOutcome['halt']
  updatedPermissions: unknown[] | undefined

  constructor({ call, host, rules, context, dispatch, system }: AttemptSetup) {
    this.call = call
    this.host = host
    this.rules = rules
    this.#core = context
    this.system = system
    this.judgedInput = call.input
    this.#dispatch = rules.hasGuards() ? this.#notingGuards(dispatch) : dispatch
    this.toolResult = unsuccessful('aborted', 'The call was aborted.', rules)
  }

  get signal(): AbortSignal {
    return this.#core.signal
  }

  get isAborted(): boolean {
    const { cancel } = this.#core
    return cancel ? cancel.reason !== undefined : this.signal.aborted
  }

  throwIfAborted(): void {
    if (this.isAborted) throw this.signal.reason
  }

  untilAborted<Value>(work: Promise<Value>): Promise<Value> {
    const { cancel } = this.#core
    if (!cancel) return untilAborted(work, this.signal)
    return new Promise((resolve, reject) => {
      cancel.listen(reject)
      work.then(resolve, reject)
    })
  }

  enter(stage: ToolStage): void {
    this.throwIfAborted()
    this.stage = stage
  }

  /** A function of the host that throws has not agreed, so the attempt fails. */
  async askHost<Answer>(stage: ToolStage, ask: (context: { signal: AbortSignal }) => Answer): Promise<Awaited<Answer>> {
    this.enter(stage)
    try {
      return await ask({ signal: this.signal })
    } catch (error) {
      throw new Stopped('failed', messageOf(error))
    }
  }

  async raise(event: string, input: Fields, options: Omit<CallOptions, 'signal' | 'aliases'>): Promise<Fields> {
    const { names } = this.rules
    const shown = merged(input, { tool: names.shown(this.call.tool) })
    const routing = { signal: this.signal, aliases: names.all(this.call.tool) }
    return (await this.#dispatch(event, shown, merged(options, routing))) as Fields
  }

  async fire(event: HookEventName, fields: Fields, options: StageOptions = {}): Promise<HookOutcome> {
    const { classic, names, canApprove } = this.rules
    const input = merged(hookInputOf(this.call), fields)
    const outcome = await classic.fire(event, input, {
      signal: this.signal,
      dispatch: this.#dispatch,
      names,
      canApprove,
      ...options,
    })
    this.#hooks.push(...outcome.runs)
    const context = contextOf(outcome, event, this.rules)
    if (context && !this.context.includes(context)) this.context.push(context)
    if (outcome.systemMessage) this.systemMessages.push(outcome.systemMessage)
    this.halt ??= outcome.halt
    return outcome
  }

  /** Asks the guards alone about a classic event, with no hook beneath them. */
  async fireAtGuards(event: HookEventName, fields: Fields, except?: string): Promise<Fields> {
    const input = this.rules.classic.inputForMods(event, { ...hookInputOf(this.call), ...fields }, this.rules.names)
    const aliases = this.rules.names.all(this.call.tool)
    const options: CallOptions = { core: () => ({}), signal: this.signal, aliases, hearers: { only: 'guards', except } }
    return (await this.#dispatch(`classic.${event}`, input, options)) as Fields
  }

  /** A guard wants other arguments than those that somebody has put in since it judged the call. */
  conflict(guard: string): Stopped {
    const by = this.rewriter ?? 'A hook or the person'
    const reason = `${by} changed the arguments, and the guard ${guard} does not let them run as they are`
    this.rules.notify({ code: 'GUARD_CONFLICT', plugin: guard, message: `${reason}.` })
    return new Stopped('denied', tagged(reason, this.rules))
  }

  #notingGuards(dispatch: Dispatch): Dispatch {
    return (event, input, options) => {
      this.guards = {}
      return dispatch(event, input, {
        ...options,
        onAnswer: (plugin) => {
          this.author = plugin
          options.onAnswer?.(plugin)
        },
        onGuards: (report) => {
          this.guards = report
          options.onGuards?.(report)
        },
      })
    }
  }

  report(): ToolAttempt {
    const { call, stage, ran, output, toolResult } = this
    const reason = toolResult.status === 'ok' ? undefined : toolResult.text
    return defined({
      input: call.input,
      status: toolResult.status,
      stage,
      ran,
      reason,
      output,
      hooks: [...this.#hooks],
    })
  }
}

/** Whether there is nobody to fire a classic event at. Most stages of most calls are so, and are passed over. */
export function isSilent(event: HookEventName, { classic, mayBeHeard }: GateRules): boolean {
  return !classic.isHooked(event) && !mayBeHeard(`classic.${event}`)
}

/** `PreToolUse` also refuses a call that JSON cannot hold, with or without hooks. */
export function needsPreToolUse({ input, hookFields }: ToolCall, rules: GateRules): boolean {
  return !isSilent('PreToolUse', rules) || jsonOf([input, hookFields]) === undefined
}

export function contextOf(outcome: HookOutcome, event: HookEventName, { claudeTool }: ResultRules): string | undefined {
  if (claudeTool === undefined || !outcome.context) return outcome.context
  return labelContext(`${event}:${claudeTool}`, [unescapeContext(outcome.context)])
}

export function hookInputOf({ tool, input, id, agentId, hookFields }: ToolCall): HookInput<'PreToolUse'> {
  return merged(hookFields ?? {}, defined({ tool_name: tool, tool_input: input, tool_use_id: id, agent_id: agentId }))
}
