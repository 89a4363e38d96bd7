import { setTimeout } from 'node:timers/promises'
import { timerMs } from '../../runtime/base/timers.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { Incoming } from '../../runtime/wire/peer.js'
import type { CoreRequest, WaitRequest } from '../../runtime/wire/session-messages.js'
import type { CallContext, Core, Dispatch } from '../base/calls.js'
import type { Tape } from '../base/tape.js'
import type { ToolCall } from '../base/tool-event.js'
import type { ToolHost, ToolOutput } from '../gate/types.js'
import { Answers, type AnswersSetup } from './answers.js'
import { LazyContext } from './call-context.js'

const TOOL_FUNCTIONS = [
  'validate',
  'permission',
  'judge',
  'approve',
  'execute',
  'exempt',
  'unwrap',
  'takeCall',
] as const

/** The built-in answers that follow from the session's options, so that a changed mod gets them too. */
const KNOWN_FACTS = new Set(
  ['cwd', 'root', 'id', 'version', 'surfaces', 'surface', 'waitUntil'].map((fact) => `session.${fact}`),
)

export function waitOnTape(tape: Tape, { ms, plugin }: WaitRequest, signal: AbortSignal): Promise<void> {
  const question = plugin === undefined ? { name: 'redraw' } : { name: 'timer', by: plugin, input: { ms } }
  return tape.ask(question, { signal }, () => setTimeout(timerMs(ms), undefined, { signal, ref: false }))
}

/** A core whose answers, chunks and stages pass the tape. */
export function tapedCore(tape: Tape, event: string, core: Core): Core {
  return (input, context) => {
    const { origin, listeners, isHeard, signal } = context
    const dispatch: Dispatch = (name, shown, options) =>
      tape.call(
        { method: 'stage', name, input: shown },
        {
          signal: options.signal,
          run: (signal) =>
            context.dispatch(name, shown, { ...options, signal, core: tapedCore(tape, name, options.core) }),
        },
      )
    const question = { name: event, by: origin.tier === 'core' ? undefined : origin.plugin, input }
    return tape.ask(question, { signal, emit: context.emit, dispatch }, (emit) =>
      core(input, new LazyContext(context, origin, listeners, emit, dispatch, isHeard)),
    )
  }
}

/** The names of a tool host's functions. `canUseTool` counts as `approve`. */
export function functionsOf<Output extends ToolOutput>(host: ToolHost<Output>): string[] {
  const { approve = host.canUseTool } = host
  return TOOL_FUNCTIONS.filter((name) => typeof (name === 'approve' ? approve : host[name]) === 'function')
}

export function tapedToolHost<Output extends ToolOutput>(tape: Tape, host: ToolHost<Output>): ToolHost<Output> {
  type Context = { signal: AbortSignal; reason?: string }
  const answer = (name: string, call: ToolCall, context: Context): unknown =>
    name === 'approve' && !host.approve
      ? host.canUseTool!(call.tool, call.input, { ...context, toolUseID: call.id! })
      : Reflect.apply(Reflect.get(host, name), host, [call, context])
  const functions = functionsOf(host).map((name) => [
    name,
    (call: ToolCall, context: Context): unknown => {
      const { tool, input, id, requestMeta } = call
      return tape.ask({ name, input: { tool, input, id, requestMeta } }, {}, () => answer(name, call, context))
    },
  ])
  return { exempt: host.exempt, results: host.results, ...Object.fromEntries(functions) }
}

/** Sends to the tape what a handler or an effect answers. The session works out the rest itself, in a replay too. */
export class TapedAnswers extends Answers {
  readonly #tape: Tape
  readonly #setup: AnswersSetup

  constructor(setup: AnswersSetup, tape: Tape) {
    const { tools, toolAliases, handlers } = setup.options
    // The gate stands before this handler, so it is taped alone, and not with all of the mod's call.
    const runsTool = handlers?.['tool.call']
    const taped = runsTool && {
      ...handlers,
      'tool.call': (...[input, context]: Parameters<typeof runsTool>) =>
        tape.ask({ name: 'tool.call', input }, {}, () => runsTool(input, context) as Promise<{ result: unknown }>),
    }
    super({
      ...setup,
      options: { toolAliases, handlers: taped ?? handlers, tools: tools && tapedToolHost(tape, tools) },
    })
    this.#tape = tape
    this.#setup = setup
  }

  override async answerMod(request: CoreRequest, context: CallContext, incoming: Incoming): Promise<unknown> {
    const { event, input } = request
    const isHandled = this.#isHandled(event)
    if (event === 'session.waitUntil') this.isAskedToWait = true
    if (event === 'clock.now' && !isHandled)
      return { value: Math.floor(this.#tape.steps.of(context.origin.plugin).now()) }
    // The check of its grants is taped with an effect, since that looks at the disk too.
    if (isHandled || (this.#setup.effects.has(event) && !KNOWN_FACTS.has(event)))
      return tapedCore(this.#tape, event, (_, taped) => super.answerMod(request, taped, incoming))(input!, context)
    const answering = super.answerMod(request, context, incoming)
    return KNOWN_FACTS.has(event) ? this.#tape.during(answering) : answering
  }

  override coreForHost(event: string): Core {
    const core = super.coreForHost(event)
    // The neutral answer to `session.load` makes up an id.
    return this.#isHandled(event) || event === 'session.load' ? tapedCore(this.#tape, event, core) : core
  }

  override holds(plugin: string, event: string, input: Fields): Promise<boolean> {
    const question = { name: 'holds', input: { plugin, event, input } }
    return this.#tape.ask(question, {}, () => super.holds(plugin, event, input))
  }

  #isHandled(event: string): boolean {
    return event !== 'tool.call' && Reflect.get(this.#setup.options.handlers ?? {}, event) !== undefined
  }
}
