import { messageOf, ModError } from '../../runtime/base/errors.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { ToolNames } from '../base/aliases.js'
import type { Dispatch } from '../base/calls.js'
import type { Tape } from '../base/tape.js'
import type { HookEventName, HookInput, HookOutcome, HookOutput } from './format/types.js'
import { runStages, shownToMods, type StageResults } from './stages.js'
import { cut } from '../../runtime/base/data.js'
import { type Dialect, DIALECTS, ruleOf } from './format/dialects.js'
import { envelopeOf } from './envelope.js'
import type { HookSource } from './format/hook.js'
import type { ClassicLimits } from './format/limits.js'
import { MessageDisplay } from './message-display.js'
import { outcomeOf } from './outcome.js'
import { mergeOutputs, withSpecific } from './format/output.js'
import { policiesOf } from './policy.js'
import { HookRunner, runOf, type HookResults } from './runner.js'
import { HookSelector, type Stage } from './selection.js'
import { type HookSources, loadGroups } from './sources.js'
import { StopLoops } from './stop-loops.js'

export interface ClassicSetup extends HookSources {
  cwd: string
  sessionId: string
  limits: ClassicLimits
  dispatch: Dispatch
  /** Whether a plugin's allow counts. Without this, none does. */
  canApprove?(plugin: string): boolean
  /** The dialect whose tool names the mods know, where that is not the hooks' own. */
  modDialect?: HookSources['dialect']
  tape?: Tape | undefined
}

/** What the tool gate adds when it fires an event as a stage of a tool call. */
export interface StageOptions {
  signal?: AbortSignal
  dispatch?: Dispatch
  names?: ToolNames
  canApprove?(plugin: string): boolean
  system?: StageResults
  abridged?: Fields
}

/** A session's classic hooks. */
export class ClassicHooks {
  readonly dialect: Dialect
  /** What a replay must know of hooks that it does not have: where they are, and how often a stop may be blocked. */
  readonly outline: { hookedStages: string[]; stopBlocks: number }
  readonly #setup: ClassicSetup
  readonly #modNames: ToolNames
  readonly #selector: HookSelector
  readonly #runner: HookRunner
  readonly #display: MessageDisplay
  readonly #stops: StopLoops
  #isClosed = false

  constructor(setup: ClassicSetup) {
    const { cwd, limits, options, notify, toolAliases } = setup
    if (!Object.hasOwn(DIALECTS, setup.dialect)) {
      const message = `"${setup.dialect}" is not a dialect. Use one of ${Object.keys(DIALECTS).join(', ')}.`
      throw new ModError('DIALECT_UNKNOWN', { message })
    }
    this.#setup = setup
    this.dialect = DIALECTS[setup.dialect]
    this.#modNames = new ToolNames(toolAliases, DIALECTS[setup.modDialect ?? setup.dialect].showsAlias)
    const namesFor = ({ source: { dialect } }: { source: HookSource }): ToolNames =>
      new ToolNames(toolAliases, dialect.showsAlias, dialect.toolAliases)
    const groups = loadGroups(setup)
    this.#selector = new HookSelector({ groups, namesFor, cwd, matcherMs: limits.matcherMs, notify })
    const policies = policiesOf(setup, limits.stopBlocks)
    this.#runner = new HookRunner({ cwd, limits, options, store: options.store, policies, namesFor, notify })
    const stages = groups.map(({ event, source }) => `${source.scope === 'system' ? 'system' : 'core'} ${event}`)
    this.outline = { hookedStages: [...new Set(stages)], stopBlocks: policies.others.stopBlocks }
    this.#display = new MessageDisplay(limits, notify)
    this.#stops = new StopLoops({ system: policies.system.stopBlocks, others: policies.others.stopBlocks }, notify)
  }

  async fire<Name extends HookEventName>(
    event: Name,
    given: HookInput<Name>,
    options: StageOptions = {},
  ): Promise<HookOutcome<Name>> {
    const input = envelopeOf(event, given, this.#setup)
    const { dialect } = this
    const rule = ruleOf(event, dialect)
    if (event === 'MessageDisplay' && typeof input.displayed_text === 'string') {
      await this.#show(input, input.displayed_text, options.signal)
      return { event, isBlocked: false, output: {}, runs: [] }
    }
    if (rule.power === 'resume') {
      if (event === 'Stop') await this.#display.drained()
      const stopping = { stop_hook_active: this.#stops.isActive(input), ...input }
      return this.#stops.count(input, outcomeOf(event, input, await this.#runStages(event, stopping, options), dialect))
    }
    if (this.#startsAfresh(event, input)) this.#stops.reset(input)
    const results = await this.#runStages(event, input, options, rule.power === 'detach' ? [] : undefined)
    const outcome = outcomeOf(event, input, rule.cutsContext ? this.#shortened(event, results) : results, dialect)
    // A prompt that is refused starts no turn, so what the async hooks left waits for the next.
    if (event !== 'UserPromptSubmit' || outcome.isBlocked) return outcome
    const { tape } = this.#setup
    const take = (): HookOutput[] => this.#runner.takeUndelivered()
    const late = tape?.hookedStages.length ? await tape.ask({ name: 'hooks', input: 'async' }, {}, take) : take()
    return outcomeOf(event, input, { ...results, outputs: [...late, ...results.outputs] }, dialect)
  }

  /** Whether any hook is configured for the event, whatever it matches. */
  isHooked(event: HookEventName): boolean {
    const { hookedStages } = this.#setup.tape ?? this.outline
    return hookedStages.some((stage) => stage.endsWith(` ${event}`))
  }

  inputForMods<Name extends HookEventName>(event: Name, given: HookInput<Name>, names: ToolNames): Fields {
    return shownToMods(event, envelopeOf(event, given, this.#setup), names)
  }

  /** Asks the system-scope hooks alone, which come before the `tool.call` chain. */
  async screen(given: HookInput<'PreToolUse'>, signal?: AbortSignal): Promise<[HookOutcome, StageResults]> {
    const event = 'PreToolUse'
    const stage = await this.#hear(event, 'system', envelopeOf(event, given, this.#setup), signal)
    return [outcomeOf(event, stage.input, stage, this.dialect), stage]
  }

  async close(): Promise<void> {
    await this.#display.drained()
    this.#isClosed = true
    await this.#runner.close()
  }

  /** With `detached`, hooks are only started, and the promises of their ends are put there. */
  #runStages(
    event: HookEventName,
    input: Fields,
    options: StageOptions,
    detached?: Promise<unknown>[],
  ): Promise<HookResults> {
    const { dispatch, notify, canApprove = () => false } = this.#setup
    return runStages({
      event,
      input,
      notify,
      signal: options.signal,
      system: options.system,
      abridged: options.abridged,
      dispatch: options.dispatch ?? dispatch,
      names: options.names ?? this.#modNames,
      canApprove: options.canApprove ?? canApprove,
      // The chain's signal ends with the chain, and detached hooks go on after it.
      hear: (stage, heard, signal) => this.#hear(event, stage, heard, detached ? options.signal : signal, detached),
    })
  }

  #hear(
    event: HookEventName,
    stage: Stage,
    input: Fields,
    signal: AbortSignal | undefined,
    detached?: Promise<unknown>[],
  ): Promise<StageResults> {
    const { tape } = this.#setup
    // Detached hooks have no say, so a replay needs nothing of them.
    if (detached || !tape?.hookedStages.includes(`${stage} ${event}`))
      return this.#runHooks(event, stage, input, signal, detached)
    const run = async (): Promise<HookResults> => {
      const { outputs, runs } = await this.#runHooks(event, stage, input, signal)
      return { outputs, runs }
    }
    const asked = { ...input, stage, timestamp: undefined, duration_ms: undefined }
    return tape.ask({ name: 'hooks', input: asked }, {}, run).then((results) => ({ input, ...results }))
  }

  async #runHooks(
    event: HookEventName,
    stage: Stage,
    input: Fields,
    signal: AbortSignal | undefined,
    detached?: Promise<unknown>[],
  ): Promise<StageResults> {
    const selection = await this.#selector.select(event, input, stage)
    this.#checkWanted(event, signal)
    const running = this.#runner.run(selection, { event, input, signal, isDetached: detached !== undefined })
    if (detached) {
      detached.push(running)
      return { input, outputs: [], runs: selection.hooks.map((hook) => runOf(hook, 'started')) }
    }
    const results = await running
    // A guard that was cut short has not agreed.
    this.#checkWanted(event, signal)
    return { input, ...results }
  }

  #checkWanted(event: HookEventName, signal: AbortSignal | undefined): void {
    if (signal?.aborted) throw new ModError('ABORTED', { message: `${event} was aborted.`, cause: signal.reason })
    if (this.#isClosed)
      throw new ModError('SESSION_CLOSED', { message: `The session closed before ${event} was answered.` })
  }

  #show(input: Fields, text: string, signal: AbortSignal | undefined): Promise<void> {
    const deliver = async (): Promise<void> => {
      const detached: Promise<unknown>[] = []
      try {
        await this.#runStages('MessageDisplay', input, { signal }, detached)
        await Promise.all(detached)
      } catch (error) {
        if (signal?.aborted || this.#isClosed) return
        this.#setup.notify({ code: 'HOOK_FAILED', message: `MessageDisplay was not delivered: ${messageOf(error)}` })
      }
    }
    return this.#display.show({ id: String(input.message_id), text, isFinal: input.is_final === true, signal, deliver })
  }

  #startsAfresh(event: HookEventName, input: Fields): boolean {
    if (event === 'UserPromptSubmit') return input.submitted_prompt !== undefined || !this.dialect.submitsContinuations
    return event === 'StopFailure' || (event === 'SessionStart' && input.source !== 'compact')
  }

  #shortened(event: HookEventName, results: HookResults): HookResults {
    const { hookTextChars } = this.#setup.limits
    const output = mergeOutputs(event, results.outputs)
    const context = output.hookSpecificOutput?.additionalContext?.trim() ?? ''
    if (context.length <= hookTextChars) return results
    const message = `The context of ${event} is cut at limits.hookTextChars (${hookTextChars}).`
    this.#setup.notify({ code: 'HOOK_OUTPUT_CUT', message })
    return { ...results, outputs: [withSpecific(event, output, { additionalContext: cut(context, hookTextChars) })] }
  }
}
