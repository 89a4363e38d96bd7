import { defined } from '../../runtime/base/data.js'
import { messageOf, ModError } from '../../runtime/base/errors.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { stopFailureKindOf } from '../classic/stop-failure.js'
import type { HookInput } from '../classic/format/types.js'
import { contextOf, type ConversationState } from './state.js'
import { sumOf } from './meter.js'
import type { AgentRequest, AgentStart, RequestUsage, TurnEnding, TurnResult } from './types.js'

type Subagent = { id: string; type: string; description: string; parentId: string | undefined }
type Reason = NonNullable<TurnEnding['reason']>
type Unremarked<Answer> = Answer extends unknown ? Omit<Answer, 'remarks'> : never

/** One turn of the main loop, or the life of one subagent. */
export class Turn {
  readonly id = crypto.randomUUID()
  readonly startedAt = performance.now()
  readonly controller = new AbortController()
  readonly subagent: Subagent | undefined
  model: string
  steps = 0
  /** Whether the agent reports this turn's steps, which then say where a batch of calls ends. */
  hasOwnSteps = false
  answer = ''
  usage: RequestUsage | undefined
  /** The ids of calls that a step has stored, and that have not been made yet. */
  readonly announced = new Set<string>()
  /** The calls since the last step, in the model's order. Each gets its response when it ends. */
  batch: HookInput<'PostToolBatch'>['tool_calls'] = []
  /** Whether plugins may have heard more of a call in the batch than a guard let through. */
  isBatchGuarded = false
  /** How to end each call that waits for its second step. */
  readonly openCalls = new Set<() => Promise<void>>()
  /** Waits for each call that the conversation runs in one step. */
  readonly runningCalls = new Set<() => Promise<void>>()
  /** What a Stop hook last had the agent send. */
  continuation: string | undefined

  constructor(model: string, subagent?: Subagent) {
    this.model = model
    this.subagent = subagent
  }

  get agentId(): string | undefined {
    return this.subagent?.id
  }

  get hookFields(): Fields {
    return defined({ prompt_id: this.id, agent_id: this.agentId, agent_type: this.subagent?.type })
  }
}

/** The running turns, by subagent, and how each begins and ends. */
export class Turns {
  readonly #state: ConversationState
  readonly #running = new Map<string | undefined, Turn>()
  #starting: Promise<unknown> | undefined
  /** Whether the main turn is being completed, and will hand out the prompts that wait. */
  isEnding = false

  constructor(state: ConversationState) {
    this.#state = state
  }

  get main(): Turn | undefined {
    return this.#running.get(undefined)
  }

  get all(): Turn[] {
    return [...this.#running.values()]
  }

  find(agentId: string | undefined): Turn | undefined {
    return this.#running.get(agentId)
  }

  async start(text: string, subagent?: Subagent, model = this.#state.meter.model): Promise<Turn> {
    const turn = new Turn(model, subagent)
    this.#running.set(turn.agentId, turn)
    if (!subagent) void this.#state.observe('session.state', { status: 'busy' })
    await (this.#starting = this.#state.observe(
      'turn.start',
      defined({ text, turnId: turn.id, agentId: turn.agentId }),
    ))
    return turn
  }

  /** The running turn. An agent that has not told of a prompt or a subagent gets a turn all the same. */
  async current(agentId: string | undefined): Promise<Turn> {
    const turn = this.#running.get(agentId)
    if (turn) return this.#starting!.then(() => turn)
    if (agentId === undefined) return this.start('')
    return this.start('', { id: agentId, type: 'general-purpose', description: '', parentId: undefined })
  }

  /** `$.turn.abort`. */
  abort(turnId: string): void {
    const turn = this.all.find(({ id }) => id === turnId)
    if (!turn) throw new ModError('TURN_NOT_RUNNING', { message: `The turn ${turnId} is not running.` })
    turn.controller.abort(new ModError('ABORTED', { message: 'A plugin aborted the turn.' }))
    if (!turn.subagent) this.#state.agent.onAbort?.()
  }

  async startAgent({
    prompt,
    description = '',
    type,
    model,
    toolUseId,
    parentAgentId,
    signal,
  }: AgentRequest): Promise<Unremarked<AgentStart>> {
    const state = this.#state
    const parentModel = state.meter.model
    const input = defined({
      prompt,
      description,
      subagentType: type,
      model,
      tool_use_id: toolUseId,
      parentAgentId,
      parentModel,
    })
    let started: Extract<Unremarked<AgentStart>, { action: 'start' }> | undefined
    const spawn = async (): Promise<string | undefined> => {
      const agent = type ?? 'general-purpose'
      const { isOffered } = await state.session.dispatch('agent.offer', { agent, description }, { signal })
      if (!isOffered) return `The agent type ${agent} is not available.`
      const { deny } = await state.session.dispatch('agent.spawn', input, {
        signal,
        core: async ({ prompt, description, subagentType: type, model = parentModel }) => {
          if (started) return { model: started.model, agentId: started.agentId }
          const agentId = crypto.randomUUID()
          started = { action: 'start', agentId, prompt, type, model, context: [] }
          await this.start(prompt, { id: agentId, type, description, parentId: parentAgentId }, model)
          const hooks = await state.tell('SubagentStart', { agent_id: agentId, agent_type: type })
          const place = { door: 'prompt', origin: { kind: 'coordinator' }, agentId }
          started.prompt = await state.appendText({ type: 'user', role: 'user' }, prompt, place)
          started.context = await state.appendContext(contextOf(hooks), { agentId })
          return { model, agentId }
        },
      })
      return deny
    }
    const reason = await spawn().catch(messageOf)
    if (started && reason === undefined) return started
    if (started) await this.end({ agentId: started.agentId, reason: 'aborted' })
    return { action: 'denied', reason: reason ?? 'A plugin answered in place of the subagent.' }
  }

  /** Fires PostToolBatch for the calls since the last one. Its context waits in the outbox. */
  async endBatch(turn: Turn): Promise<{ reason?: string } | undefined> {
    const calls = turn.batch.splice(0)
    if (calls.length === 0) return undefined
    const state = this.#state
    const heardBy = turn.isBatchGuarded ? 'trusted' : undefined
    turn.isBatchGuarded = false
    const hooks = await state.tell('PostToolBatch', { ...turn.hookFields, tool_calls: calls }, { heardBy })
    state.outbox.addContext(
      await state.appendContext(contextOf(hooks), { agentId: turn.agentId, heardBy }),
      turn.agentId,
    )
    return hooks?.halt ?? (hooks?.isBlocked ? defined({ reason: hooks.reason }) : undefined)
  }

  /** Ends the calls that never got their second step. */
  async endCalls(turn: Turn): Promise<void> {
    await Promise.all([...turn.openCalls].map((end) => end()))
    turn.announced.clear()
  }

  async end(
    { agentId, reason: given = 'answer', error }: TurnEnding,
    { keepsPrompts = false } = {},
  ): Promise<Unremarked<TurnResult>> {
    const state = this.#state
    const turn = this.#running.get(agentId)
    if (!turn) return { answer: '', prompts: agentId === undefined ? state.outbox.handOutPrompts() : [] }
    const reason = turn.controller.signal.aborted ? 'aborted' : given
    const isAborted = reason === 'aborted'
    if (isAborted && !turn.subagent) await state.observe('session.stop', { isTurnRunning: true, source: 'user' })
    if (isAborted) turn.controller.abort(new ModError('ABORTED', { message: 'The turn was aborted.' }))
    await this.endCalls(turn)
    if (isAborted) await Promise.all([...turn.runningCalls].map((settle) => settle()))
    if (reason === 'error') {
      const details = error === undefined ? undefined : messageOf(error)
      await state.tell('StopFailure', { ...turn.hookFields, error: stopFailureKindOf(error), error_details: details })
    } else if (!isAborted) {
      await this.endBatch(turn)
      turn.continuation = await this.#askToStop(turn)
      if (turn.continuation !== undefined) return { answer: turn.answer, prompts: [], continueWith: turn.continuation }
    } else if (!turn.subagent) {
      await state.tell('Interrupt', { ...turn.hookFields, source: 'user', reason: 'stop' })
      const place = { door: 'notice', origin: { kind: 'engine' } }
      await state.appendText({ type: 'user', role: 'user' }, '[Request interrupted by user]', place)
    }
    // Another `end` of the same turn may have overtaken this one.
    if (this.#running.get(agentId) !== turn) return { answer: turn.answer, prompts: [] }
    this.#running.delete(agentId)
    if (turn.subagent) return this.#report(turn.subagent, await this.#complete(turn, reason), reason)
    this.isEnding = true
    const answer = await this.#complete(turn, reason)
    const { startedAt: _startedAt, ...measures } = state.meter.read()
    await state.observe('session.measure', { ...measures, changed: ['context', 'cost'] })
    const prompts = keepsPrompts ? [] : state.outbox.handOutPrompts()
    this.isEnding = false
    if (prompts.length === 0) await state.observe('session.state', { status: 'idle' })
    return { answer, prompts }
  }

  /** What the model is to go on with, if a hook keeps it from stopping. */
  async #askToStop(turn: Turn): Promise<string | undefined> {
    const { subagent, agentId } = turn
    const input = { ...turn.hookFields, last_assistant_message: turn.answer }
    const hooks = subagent
      ? await this.#state.tell('SubagentStop', { ...input, agent_id: subagent.id, agent_type: subagent.type })
      : await this.#state.tell('Stop', input)
    if (!hooks?.isBlocked) return undefined
    const place = { door: 'note', origin: { kind: 'hook', event: hooks.event }, agentId }
    const text = `Stop hook feedback:\n${hooks.reason ?? ''}`
    return this.#state.appendText({ type: 'user', role: 'user', isMeta: true }, text, place)
  }

  async #complete(turn: Turn, reason: Reason): Promise<string> {
    const state = this.#state
    const { id: turnId, agentId } = turn
    const isAborted = reason === 'aborted'
    const answer = isAborted ? '' : turn.answer
    const usage = turn.usage && reason !== 'error' ? { ...sumOf(turn.usage), model: turn.model } : undefined
    const durationMs = Math.round(performance.now() - turn.startedAt)
    const completed = await state.observe(
      'turn.complete',
      defined({ answer, turnId, durationMs, isAborted, reason, usage, agentId }),
    )
    if (completed && completed.text !== answer) state.outbox.notice(completed.text)
    return answer
  }

  async #report({ id, type, parentId }: Subagent, text: string, reason: Reason): Promise<Unremarked<TurnResult>> {
    this.#state.outbox.takeContext(id)
    const status = reason === 'aborted' ? 'stopped' : reason === 'error' ? 'failed' : 'completed'
    const input = defined({ text, agentId: id, subagentType: type, parentAgentId: parentId })
    const report = await this.#state.observe('agent.report', { ...input, status })
    return {
      answer: report?.text ?? `[Withheld: ${report?.consumed ?? 'no plugin could judge the report'}]`,
      prompts: [],
    }
  }
}
