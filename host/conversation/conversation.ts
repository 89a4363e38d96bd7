import { defined } from '../../runtime/base/data.js'
import type { Stream } from '../../runtime/base/pull-stream.js'
import type { Command } from '../plugins/registry.js'
import type { EndReason, ModSession } from '../session/mod-session.js'
import { abortableStream } from '../session/stream.js'
import { checkCall, invalid } from './check-agent.js'
import { compact } from './compaction.js'
import type { ConversationParts } from './handlers.js'
import { contextOf } from './state.js'
import type { RunTool } from './open-call.js'
import type { Screen } from './screen.js'
import { type Judged, judgeOldMessage } from './second-look.js'
import { runStep, type SendRequest } from './steps.js'
import { ToolCalls } from './tool-calls.js'
import type * as Types from './types.js'

/** Claude Code's agent loop for any agent: it says what happened, and is told what to do. See `openConversation`. */
export class Conversation implements AsyncDisposable {
  /** @internal */
  readonly parts: ConversationParts
  readonly #calls: ToolCalls
  #closing: Promise<void> | undefined

  /** @internal */
  constructor(parts: ConversationParts) {
    this.parts = parts
    this.#calls = new ToolCalls(parts.state, parts.turns)
  }

  /** The session beneath, for reports, reloading and events that the conversation does not raise. */
  get session(): ModSession {
    return this.parts.state.session
  }

  get screen(): Screen {
    return this.parts.screen
  }

  /** The newest messages as mods see them, in the form of `history`. */
  messages(): Types.ApiMessage[] {
    return this.parts.state.transcript.asApi()
  }

  /** The commands of the mods that are not hidden, for a menu. `prompt` runs them. */
  async commands(): Promise<Command[]> {
    const listed: Command[] = []
    for (const command of (await this.session.registrations()).commands) {
      const { registeredName, plugin, description, argumentHint, isHidden, immediate } = command
      const provider = { plugin, tier: 'user' as const }
      const input = defined({ command: registeredName, description, argumentHint, isHidden, immediate, provider })
      const described = { ...command, ...(await this.parts.state.observe('command.describe', input)) }
      if (!described.isHidden) listed.push(described)
    }
    return listed
  }

  /** This is my system prompt, and these are my tools. Call it before each turn. */
  prepare(own: Types.OwnSetup = {}): Promise<Types.ModelSetup> {
    return this.parts.setups.prepare(own)
  }

  /** The `tools` of `prepare` alone, for an agent that lists its tools apart from its system prompt. */
  offer(tools: readonly Types.ListedTool[]): Promise<Types.ModelSetup['tools']> {
    return this.parts.setups.offer(tools)
  }

  /** The person has chosen another model. */
  setModel(model: string, contextWindow?: number): void {
    const { meter } = this.parts.state
    meter.model = model
    meter.window = contextWindow || meter.window
  }

  /** The person sent this text. If it is to be sent on, a turn has begun. */
  async prompt(text: string, options: Types.PromptOptions = {}): Promise<Types.PromptAnswer> {
    if (typeof text !== 'string') throw invalid('A prompt is a string.')
    const { state, turns, prompts, setups } = this.parts
    const turn = turns.main
    // Some agents announce what a Stop hook had them send as a prompt.
    if (turn?.continuation === text && !options.attachments?.length) {
      turn.continuation = undefined
      return {
        action: 'send',
        text,
        isChanged: false,
        context: await state.takeContext(),
        remarks: state.outbox.takeRemarks(),
      }
    }
    const answered = await prompts.runCommand(text, options.signal)
    if (answered) return this.#shown(answered)
    if (turn && !options.joinsTurn) await turns.end({ reason: 'aborted' }, { keepsPrompts: true })
    await setups.openContext()
    return this.#shown(await prompts.submit(text, options))
  }

  /** One request to the model. The stream gives the parts to show and to act on, as the mods leave them. */
  step(send: SendRequest, { signal, ...options }: Types.StepOptions = {}): Stream<Types.StepPart, Types.StepAnswer> {
    const { state, turns } = this.parts
    return abortableStream(signal, async (show, signal) => {
      ;(await turns.current(options.agentId)).hasOwnSteps = true
      return this.#remarked(await runStep(state, turns, send, { ...options, signal, show }))
    })
  }

  /** The model has answered. This is `step` for an agent that tells of a request only afterwards. */
  async answered(answer: Types.PastAnswer, options: Types.StepOptions = {}): Promise<Types.StepAnswer> {
    ;(await this.parts.turns.current(options.agentId)).hasOwnSteps = true
    return this.#remarked(await this.#replay(answer, options))
  }

  /** The model called a tool, and `run` runs it. A tool that a mod registered needs no function. */
  async callTool(call: Types.AgentCall, run?: RunTool, { signal }: Types.Abortable = {}): Promise<Types.ToolReply> {
    checkCall(call)
    return this.#calls.call(call, run, signal)
  }

  /** The first of two steps, for an agent that runs tools itself: this call is about to run. */
  async beforeTool(call: Types.AgentCall, options: Types.BeforeToolOptions = {}): Promise<Types.ToolDecision> {
    checkCall(call)
    return this.#calls.before(call, options)
  }

  /** The second step: the call has run. With no `id`, it is found by its tool and the arguments that ran. */
  async afterTool(call: Types.AgentCall, output: Types.AgentOutput): Promise<Types.ToolReply> {
    checkCall(call)
    if (typeof output?.text !== 'string') throw invalid("A tool's output is { text }.")
    return this.#calls.after(call, output)
  }

  /** In place of the second step: the call will not run. Otherwise it ends with the next step or with the turn. */
  async cancelTool(call: Types.AgentCall): Promise<void> {
    checkCall(call)
    return this.#calls.cancel(call)
  }

  /** For an agent that uses `answered`: a step's calls are over. It gives what to add to the next request. */
  async endBatch({ agentId }: Types.InLoop = {}): Promise<Pick<Types.ToolReply, 'context' | 'halt' | 'remarks'>> {
    const { state, turns } = this.parts
    const turn = turns.find(agentId)
    if (turn) await turns.endCalls(turn)
    const halt = turn && (await turns.endBatch(turn))
    return this.#remarked(defined({ context: await state.takeContext(agentId), halt }))
  }

  /** A subagent is about to start. Give its `agentId` to its steps, its calls and `endTurn`. */
  async startAgent(request: Types.AgentRequest): Promise<Types.AgentStart> {
    return this.#remarked(await this.parts.turns.startAgent(request))
  }

  /** The turn is over, aborted or failed. */
  async endTurn(ending: Types.TurnEnding = {}): Promise<Types.TurnResult> {
    const { state, turns } = this.parts
    const { answer, usage, agentId, reason = 'answer' } = ending
    const turn = turns.find(agentId)
    const isUntold =
      !turn?.hasOwnSteps && !turn?.controller.signal.aborted && (answer !== undefined || usage !== undefined)
    if (isUntold && reason === 'answer') {
      await this.#replay({ text: answer, usage }, { agentId }).catch((error: unknown) =>
        state.report('turn.step', error),
      )
    }
    return this.#shown(this.#remarked(await turns.end(ending)))
  }

  /** The agent is about to replace its history with a summary. */
  async compact(summarise: Types.Summarise, options: Types.CompactOptions = {}): Promise<Types.Compaction> {
    const compaction = await compact(this.parts.state, summarise, options)
    if (compaction.action === 'replace') this.parts.setups.reset()
    return compaction
  }

  /** The person starts afresh, or with `history` takes up another conversation. `$.state` is emptied. */
  async clear(history?: readonly Types.ApiMessage[]): Promise<Types.WithRemarks & { skipped?: string | undefined }> {
    const { state, setups } = this.parts
    const reason = history ? 'resume' : 'clear'
    await this.#abortTurns()
    const { skip } = await this.session.dispatch('session.load', history ? { id: this.session.id } : { messages: [] }, {
      core: async () => {
        await state.tell('SessionEnd', { reason })
        await this.session.reset(reason)
        for (const part of [state.transcript, state.meter, state.outbox]) part.clear()
        setups.reset()
        state.transcript.restore(history ?? [])
        await this.begin(reason)
        return { id: this.session.id }
      },
    })
    return this.#remarked(defined({ skipped: skip }))
  }

  /** Ends what still runs, and closes the session. */
  close(reason: EndReason = 'other'): Promise<void> {
    return (this.#closing ??= this.#abortTurns()
      .then(() => this.parts.state.tell('SessionEnd', { reason }))
      .then(() => this.session.close(reason)))
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  /** @internal What the model may read of a message of the user that this conversation has not heard as a prompt. */
  judgeOldMessage(text: string, options: Types.PromptOptions = {}): Promise<Judged> {
    return judgeOldMessage(this.parts.state, text, options)
  }

  /** @internal */
  async begin(source: 'startup' | 'resume' | 'clear'): Promise<void> {
    const { state } = this.parts
    state.outbox.addContext(await state.appendContext(contextOf(await state.tell('SessionStart', { source }))))
  }

  async #abortTurns(): Promise<void> {
    const { turns } = this.parts
    for (const { agentId } of turns.all.reverse()) await turns.end({ agentId, reason: 'aborted' })
  }

  #replay(
    { text, toolCalls = [], stopReason, usage }: Types.PastAnswer,
    options: Types.StepOptions,
  ): ReturnType<typeof runStep> {
    const parts: Types.StepPart[] = [
      ...(text ? [{ kind: 'text' as const, text }] : []),
      ...toolCalls.map((call) => ({ ...call, kind: 'tool' as const })),
      { kind: 'stop', stopReason, usage },
    ]
    const { state, turns } = this.parts
    return runStep(state, turns, () => parts, { model: usage?.model, ...options, isPast: true, show: async () => {} })
  }

  #remarked<Answer>(answer: Answer): Answer & Types.WithRemarks {
    return { ...answer, remarks: this.parts.state.outbox.takeRemarks() }
  }

  async #shown<Answer>(answer: Answer): Promise<Answer> {
    await this.screen.setWorking(this.parts.turns.main !== undefined)
    return answer
  }
}
