import { setMaxListeners } from 'node:events'
import type { NoticeCode } from '../../runtime/base/codes/table.js'
import { messageOf } from '../../runtime/base/errors.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { ToolNames } from '../base/aliases.js'
import type { Notice } from '../base/reports.js'
import { cut, defined, joinLines } from '../../runtime/base/data.js'
import { masker } from '../../runtime/base/mask.js'
import { DataFolders } from '../effects/store/data-folders.js'
import { startHookTimer } from './timer.js'
import { HOOK_EVENTS } from './format/events.js'
import type { ConfiguredHook, HookCall, HookPolicy, HookSource } from './format/hook.js'
import { readOutput, verdictOf, withSpecific } from './format/output.js'
import type { HookSelection } from './selection.js'
import type { HookEventName, HookOutput, HookRun } from './format/types.js'
import { LinkedController, settlesWithin } from '../base/waiting.js'

/** What some hooks said, in the order of their configuration. */
export interface HookResults {
  outputs: HookOutput[]
  runs: HookRun[]
}

export interface Firing {
  event: HookEventName
  input: Fields
  signal: AbortSignal | undefined
  isDetached: boolean
}

interface RunnerSetup extends Pick<HookCall, 'cwd' | 'limits' | 'options'> {
  store: string | undefined
  policies: { system: HookPolicy; others: HookPolicy }
  namesFor(owner: { source: HookSource }): ToolNames
  notify(notice: Notice): void
}

type Ran = { output: HookOutput; run: HookRun }

const NOTICE_CODES = { failed: 'HOOK_FAILED', timeout: 'HOOK_TIMEOUT', skipped: 'HOOK_SKIPPED' } as const
/** A host that never starts another turn must not pile these up. */
const MAX_UNDELIVERED = 100

/** Runs hooks, each under its timeout. One that fails is reported and has no opinion. */
export class HookRunner {
  readonly #setup: RunnerSetup
  readonly #closing = new AbortController()
  readonly #closed = new AbortController()
  readonly #running = new Set<Promise<unknown>>()
  readonly #spentOnce = new Set<string>()
  readonly #dataFolders: DataFolders
  /** Counted apart, so that other hooks cannot crowd out those of the system scope. */
  readonly #asyncCounts = { system: 0, others: 0 }
  readonly #undelivered: HookOutput[] = []

  constructor(setup: RunnerSetup) {
    this.#setup = setup
    this.#dataFolders = new DataFolders(setup.store)
    setMaxListeners(0, this.#closing.signal, this.#closed.signal)
  }

  async run({ hooks, isSequential }: HookSelection, firing: Firing): Promise<HookResults> {
    if (hooks.length === 0) return { outputs: [], runs: [] }
    const link = new LinkedController(firing.signal)
    setMaxListeners(0, link.signal)
    const own = { ...firing, signal: link.signal }
    const work = isSequential ? this.#inSequence(hooks, own) : Promise.all(hooks.map((hook) => this.#start(hook, own)))
    const ran = await this.#track(work).finally(() => link.release())
    return { outputs: ran.map(({ output }) => output), runs: ran.map(({ run }) => run) }
  }

  /** The outputs of the async hooks that have ended since the last call. */
  takeUndelivered(): HookOutput[] {
    return this.#undelivered.splice(0)
  }

  /** Ends every hook but the commands of fire-and-forget events. Those events' other hooks get a moment to finish. */
  async close(): Promise<void> {
    this.#closing.abort()
    await settlesWithin(Promise.allSettled(this.#running), this.#setup.limits.deliveryWaitMs)
    this.#closed.abort()
    await Promise.allSettled(this.#running)
    await this.#dataFolders.close()
  }

  #track<Value>(work: Promise<Value>): Promise<Value> {
    this.#running.add(work)
    return work.finally(() => this.#running.delete(work))
  }

  async #inSequence(hooks: readonly ConfiguredHook[], firing: Firing): Promise<Ran[]> {
    const ran: Ran[] = []
    let { input } = firing
    for (const hook of hooks) {
      if (firing.signal?.aborted) break
      const one = await this.#start(hook, { ...firing, input })
      ran.push(one)
      const { additionalContext, updatedInput } = one.output.hookSpecificOutput ?? {}
      if (updatedInput && firing.event === 'PreToolUse') input = { ...input, tool_input: updatedInput }
      if (additionalContext && HOOK_EVENTS[firing.event].growsPrompt) {
        input = { ...input, prompt: `${String(input.prompt)}\n\n${additionalContext}` }
      }
    }
    return ran
  }

  async #start(hook: ConfiguredHook, firing: Firing): Promise<Ran> {
    const { executor } = hook
    if (executor.type === 'http' && executor.once) {
      const key = `${sideOf(hook)} ${firing.event} ${executor.url}`
      if (this.#spentOnce.has(key)) return { output: {}, run: { ...runOf(hook, 'skipped'), message: 'it runs once.' } }
      this.#spentOnce.add(key)
    }
    if (!hook.isAsync || firing.isDetached) return this.#execute(hook, firing)
    const { asyncHooks } = this.#setup.limits
    if (this.#asyncCounts[sideOf(hook)] >= asyncHooks) {
      return this.#fail(hook, firing, 'skipped', `limits.asyncHooks (${asyncHooks}) are running already.`)
    }
    this.#asyncCounts[sideOf(hook)]++
    void this.#track(this.#execute(hook, { ...firing, signal: undefined })).then(({ output }) => {
      this.#asyncCounts[sideOf(hook)]--
      this.#keepForNextPrompt(output, hook, firing.event)
    })
    return { output: {}, run: runOf(hook, 'started') }
  }

  #keepForNextPrompt(output: HookOutput, hook: ConfiguredHook, event: HookEventName): void {
    const { hookTextChars } = this.#setup.limits
    const verdict = verdictOf(event, output)
    const wakes = 'asyncRewake' in hook.executor && hook.executor.asyncRewake && verdict?.decision === 'deny'
    const texts = [
      output.systemMessage,
      joinLines([wakes ? verdict.reason : '', output.hookSpecificOutput?.additionalContext]),
    ]
    if (!wakes && verdict?.decision === 'deny') {
      this.#report('HOOK_OUTPUT_INVALID', hook, event, `is async, so its block is ignored: ${verdict.reason ?? ''}`)
    }
    if (!texts.some(Boolean)) return
    if (texts.some((text) => text && text.length > hookTextChars)) {
      this.#report('HOOK_OUTPUT_CUT', hook, event, `has its text cut at limits.hookTextChars (${hookTextChars}).`)
    }
    const [systemMessage, additionalContext] = texts.map((text) => text && cut(text, hookTextChars))
    const kept = withSpecific('UserPromptSubmit', { systemMessage }, { additionalContext })
    if (this.#undelivered.push(kept) <= MAX_UNDELIVERED) return
    this.#undelivered.shift()
    this.#report(
      'HOOK_OUTPUT_CUT',
      hook,
      event,
      `displaces the oldest of ${MAX_UNDELIVERED} texts that wait for a prompt.`,
    )
  }

  async #execute(hook: ConfiguredHook, firing: Firing): Promise<Ran> {
    const { event, isDetached } = firing
    const started = performance.now()
    const link = new LinkedController(firing.signal, (isDetached ? this.#closed : this.#closing).signal)
    const late = new Error(`it took longer than its timeout of ${hook.timeoutMs} ms.`)
    const stopTimer = startHookTimer(hook.timeoutMs, !isDetached, () => link.abort(late))
    let ran: Ran
    try {
      link.signal.throwIfAborted()
      const { cwd, limits, options, policies } = this.#setup
      const given = await execute({
        event,
        input: this.#inputFor(hook, firing),
        hook,
        signal: link.signal,
        leaving: isDetached ? this.#closing.signal : undefined,
        cwd,
        limits,
        options,
        policy: policies[sideOf(hook)],
        dataFolders: this.#dataFolders,
        warn: (code, what) => this.#report(code, hook, event, what),
      })
      ran = { output: this.#read(given, hook, firing), run: runOf(hook, 'ok') }
    } catch (error) {
      if (link.signal.reason === late) ran = this.#fail(hook, firing, 'timeout', late.message)
      else if (link.signal.aborted)
        ran = { output: {}, run: { ...runOf(hook, 'skipped'), message: 'it was cancelled.' } }
      else ran = this.#fail(hook, firing, 'failed', messageOf(error))
    } finally {
      stopTimer()
      link.release()
    }
    const decision = verdictOf(event, ran.output)?.decision
    return { output: ran.output, run: defined({ ...ran.run, decision, ms: performance.now() - started }) }
  }

  #inputFor(hook: ConfiguredHook, { input }: Firing): Fields {
    const { tool_name: tool } = input
    return typeof tool === 'string' ? { ...input, tool_name: this.#setup.namesFor(hook).shown(tool) } : input
  }

  #read(given: object, hook: ConfiguredHook, { event, input }: Firing): HookOutput {
    const { output, dropped } = readOutput(given)
    if (dropped.length > 0) {
      this.#report(
        'HOOK_OUTPUT_INVALID',
        hook,
        event,
        `gave a wrong or misplaced value, ignored: ${dropped.join(', ')}.`,
      )
    }
    if (event === 'WorktreeCreate' && !output.hookSpecificOutput?.worktreePath && !verdictOf(event, output)) {
      if (hook.executor.type === 'command' || hook.executor.type === 'http') throw new Error('it gave no path.')
    }
    // Qwen's way to change some arguments and keep the others.
    const { tool_input: changes, updatedInput = input.tool_input } = output.hookSpecificOutput ?? {}
    if (!changes || event !== 'PreToolUse') return output
    return withSpecific(event, output, {
      tool_input: undefined,
      updatedInput: { ...(updatedInput as Fields), ...changes },
    })
  }

  #fail(hook: ConfiguredHook, { event }: Firing, status: keyof typeof NOTICE_CODES, why: string): Ran {
    const message = masked(hook, why)
    this.#report(NOTICE_CODES[status], hook, event, `gave no answer: ${message}`)
    const isLateGuard = status === 'timeout' && event === 'PreToolUse' && hook.executor.type === 'callback'
    const reason =
      isLateGuard && hook.source.dialect.lateCallbackDenies
        ? 'A PreToolUse hook did not answer in time.'
        : hook.failureBlocks && `The ${event} hook "${hook.label}" failed, which blocks: ${message}`
    return { output: reason ? { decision: 'block', reason } : {}, run: { ...runOf(hook, status), message } }
  }

  #report(code: NoticeCode, hook: ConfiguredHook, event: HookEventName, what: string): void {
    const message = `The ${event} hook "${hook.label}" ${masked(hook, what)}`
    this.#setup.notify(defined({ code, message, plugin: hook.source.plugin?.name }))
  }
}

export function runOf({ label, source, statusMessage }: ConfiguredHook, status: HookRun['status']): HookRun {
  return defined({ hook: label, scope: source.scope, plugin: source.plugin?.name, status, statusMessage, ms: 0 })
}

function sideOf({ source }: ConfiguredHook): 'system' | 'others' {
  return source.scope === 'system' ? 'system' : 'others'
}

/** A command gets its plugin's sensitive options, and may print them. */
function masked({ source }: ConfiguredHook, text: string): string {
  return masker(source.plugin?.secrets ?? [])(text)
}

/** Executors load on first use, so that a session without such hooks starts sooner. */
async function execute(call: HookCall): Promise<object> {
  const { executor } = call.hook
  switch (executor.type) {
    case 'command':
      return (await import('./executors/command.js')).runCommand(executor, call)
    case 'http':
      return (await import('./executors/http.js')).runHttp(executor, call)
    case 'prompt':
      return (await import('./executors/prompt.js')).runPrompt(executor, call)
    default:
      return (await import('./executors/function.js')).runFunction(executor, call)
  }
}
