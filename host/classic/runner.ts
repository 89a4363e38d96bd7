import { setMaxListeners } from 'node:events'
import type { NoticeCode } from '../../runtime/base/codes/table.js'
import { messageOf } from '../../runtime/base/errors.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { ToolNames } from '../base/aliases.js'
import type { Notice } from '../base/reports.js'
import { defined } from '../../runtime/base/data.js'
import { HOOK_EVENTS } from './format/events.js'
import type { ConfiguredHook, Execution, HookSource } from './format/hook.js'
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

interface RunnerSetup extends Pick<Execution, 'cwd' | 'limits' | 'options' | 'network'> {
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
  #asyncCount = 0
  #undelivered: HookOutput[] = []

  constructor(setup: RunnerSetup) {
    this.#setup = setup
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
      const key = `${firing.event} ${executor.url}`
      if (this.#spentOnce.has(key)) return { output: {}, run: { ...runOf(hook, 'skipped'), message: 'it runs once.' } }
      this.#spentOnce.add(key)
    }
    if (executor.type !== 'command' || !executor.async || firing.isDetached) return this.#execute(hook, firing)
    const { asyncHooks } = this.#setup.limits
    if (this.#asyncCount >= asyncHooks) {
      return this.#fail(hook, firing, 'skipped', `limits.asyncHooks (${asyncHooks}) are running already.`)
    }
    this.#asyncCount++
    void this.#track(this.#execute(hook, { ...firing, signal: undefined })).then(({ output }) => {
      this.#asyncCount--
      if (!output.systemMessage && !output.hookSpecificOutput?.additionalContext) return
      this.#undelivered = [...this.#undelivered, output].slice(-MAX_UNDELIVERED)
    })
    return { output: {}, run: runOf(hook, 'started') }
  }

  async #execute(hook: ConfiguredHook, firing: Firing): Promise<Ran> {
    const { event, isDetached } = firing
    const started = performance.now()
    const link = new LinkedController(firing.signal, (isDetached ? this.#closed : this.#closing).signal)
    const late = new Error(`it took longer than its timeout of ${hook.timeoutMs} ms.`)
    const timer = setTimeout(() => link.abort(late), hook.timeoutMs)
    if (isDetached) timer.unref()
    let ran: Ran
    try {
      link.signal.throwIfAborted()
      const { cwd, limits, options, network } = this.#setup
      const leaving = isDetached ? this.#closing.signal : undefined
      const input = this.#inputFor(hook, firing)
      const given = await execute({ event, input, hook, signal: link.signal, leaving, cwd, limits, options, network })
      ran = { output: this.#read(given, hook, firing), run: runOf(hook, 'ok') }
    } catch (error) {
      if (link.signal.reason === late) ran = this.#fail(hook, firing, 'timeout', late.message)
      else if (link.signal.aborted)
        ran = { output: {}, run: { ...runOf(hook, 'skipped'), message: 'it was cancelled.' } }
      else ran = this.#fail(hook, firing, 'failed', messageOf(error))
    } finally {
      clearTimeout(timer)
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
    const { output, dropped } = readOutput(given as Fields)
    if (dropped.length > 0) {
      this.#report(
        'HOOK_OUTPUT_INVALID',
        hook,
        event,
        `gave a wrong or misplaced value, ignored: ${dropped.join(', ')}.`,
      )
    }
    // Qwen's way to change some arguments and keep the others.
    const { tool_input: changes, updatedInput = input.tool_input } = output.hookSpecificOutput ?? {}
    if (!changes || event !== 'PreToolUse') return output
    return withSpecific(event, output, {
      tool_input: undefined,
      updatedInput: { ...(updatedInput as Fields), ...changes },
    })
  }

  #fail(hook: ConfiguredHook, { event }: Firing, status: keyof typeof NOTICE_CODES, message: string): Ran {
    this.#report(NOTICE_CODES[status], hook, event, `gave no answer: ${message}`)
    const isLateGuard = status === 'timeout' && event === 'PreToolUse' && hook.executor.type === 'callback'
    const denies = isLateGuard && hook.source.dialect.lateCallbackDenies
    const output: HookOutput = denies ? { decision: 'block', reason: 'A PreToolUse hook did not answer in time.' } : {}
    return { output, run: { ...runOf(hook, status), message } }
  }

  #report(code: NoticeCode, { label, source }: ConfiguredHook, event: HookEventName, what: string): void {
    this.#setup.notify(defined({ code, message: `The ${event} hook "${label}" ${what}`, plugin: source.plugin?.name }))
  }
}

export function runOf({ label, source }: ConfiguredHook, status: HookRun['status']): HookRun {
  return defined({ hook: label, scope: source.scope, plugin: source.plugin?.name, status, ms: 0 })
}

/** Executors load on first use, so that a session without such hooks starts sooner. */
async function execute(execution: Execution): Promise<object> {
  const { executor } = execution.hook
  switch (executor.type) {
    case 'command':
      return (await import('./executors/command.js')).runCommand(executor, execution)
    case 'http':
      return (await import('./executors/http.js')).runHttp(executor, execution)
    case 'prompt':
      return (await import('./executors/prompt.js')).runPrompt(executor, execution)
    default:
      return (await import('./executors/function.js')).runFunction(executor, execution)
  }
}
