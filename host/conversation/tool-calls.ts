import { defined } from '../../runtime/base/data.js'
import { isSameData } from '../../runtime/base/equal.js'
import { messageOf } from '../../runtime/base/errors.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { newToolUseId } from '../../runtime/contract/rows/shapes.js'
import { withErrorTags } from '../../runtime/contract/tool-results/render.js'
import { settlesWithin } from '../base/waiting.js'
import type { ConversationState } from './state.js'
import { OpenCall, type RunTool } from './open-call.js'
import type { ParkedChain } from './parked-chain.js'
import { cutShort, type Verdict, verdictOf } from './verdict.js'
import { permissionsOf } from './permissions.js'
import { joinReplies, type PartReply, storeVerdict } from './replies.js'
import { Turn, type Turns } from './turns.js'
import type { AgentCall, AgentOutput, BeforeToolOptions, ClaudeCall, ToolDecision, ToolReply } from './types.js'

const STALL_MS = 1500
/** An agent that sends no second steps and never ends its turn loses its oldest calls. */
const MAX_WAITING_CALLS = 64

interface Entry {
  open: OpenCall
  turn: Turn
  /** The entries of its parts in the turn's batch. */
  batch: Turn['batch']
  /** Set where the call ends before any mod hears it. */
  refusal: Verdict[] | undefined
  /** Set once another call has waited under the same id, which then no longer tells whose an output is. */
  sharesId?: boolean
}

/** The id of each of Claude Code's calls that one call of the agent stands for. */
export function partId(id: string, index: number): string {
  return index === 0 ? id : `${id}_${index + 1}`
}

/** The model's tool calls, in one step or in two. */
export class ToolCalls {
  readonly #state: ConversationState
  readonly #turns: Turns
  readonly #open = new Set<Entry>()
  /** The calls between their steps, oldest first, each with the function that ends it. */
  readonly #waiting = new Map<Entry, () => Promise<void>>()

  constructor(state: ConversationState, turns: Turns) {
    this.#state = state
    this.#turns = turns
  }

  async call(call: AgentCall, run: RunTool | undefined, signal: AbortSignal | undefined): Promise<ToolReply> {
    const entry = await this.#begin(call, signal)
    const unanswered: RunTool = () => ({ text: `No tool.call hook answered ${call.tool}.`, isError: true })
    let start!: (input: Fields | undefined) => void
    const cleared = new Promise<Fields | undefined>((resolve) => (start = resolve))
    const reply = this.#guarded(entry, () =>
      entry.open.run((input, context) => (start(input), (run ?? unanswered)(input, context))),
    ).finally(() => start(undefined))
    // A call between its steps can hold up this one as well.
    if (this.#waiting.size > 0) void this.#clearance({ cleared })
    const settle = async (): Promise<void> => void (await reply)
    entry.turn.runningCalls.add(settle)
    return reply.finally(() => entry.turn.runningCalls.delete(settle))
  }

  async before(call: AgentCall, options: BeforeToolOptions): Promise<ToolDecision> {
    const entry = await this.#begin(call, options.signal)
    const { open, turn } = entry
    const refusal = entry.refusal ?? (await open.clear(options))
    if (refusal) return { action: 'reply', ...(await this.#reply(entry, refusal)) }
    const end = async (): Promise<void> => {
      if (this.#stopWaiting(entry))
        await this.#store(entry, await open.refuse('The call did not run, or its result never came.'))
    }
    for (const other of this.#waiting.keys()) {
      if (other.open.call.id === open.call.id) other.sharesId = entry.sharesId = true
    }
    this.#waiting.set(entry, end)
    turn.openCalls.add(end)
    // The turn may have ended while the mods decided.
    if (this.#turns.find(turn.agentId) !== turn) await end()
    if (this.#waiting.size > MAX_WAITING_CALLS) await this.#waiting.values().next().value!()
    const { input, ask } = open
    const isChanged = !isSameData(input, call.input)
    return defined({
      action: 'run',
      id: open.call.id,
      input,
      isChanged,
      ask,
      remarks: this.#state.outbox.takeRemarks(),
    })
  }

  /** A result with no first step passes the whole chain now, so that no output goes unjudged. */
  async after(call: AgentCall, output: AgentOutput): Promise<ToolReply> {
    const found = this.#findWaiting(call)
    if (found) this.#stopWaiting(found)
    const entry = found ?? (await this.#begin(call, undefined))
    return this.#guarded(entry, () => entry.open.finish(output))
  }

  async cancel(call: AgentCall): Promise<void> {
    const entry = this.#findWaiting(call)
    if (entry) await this.#waiting.get(entry)!()
  }

  #findWaiting({ id, tool, input, agentId }: AgentCall): Entry | undefined {
    const ranAs = (open: OpenCall): boolean =>
      open.call.tool === tool && open.call.agentId === agentId && isSameData(open.input, input)
    return [...this.#waiting.keys()].find(({ open, sharesId }) =>
      id === undefined ? ranAs(open) : open.call.id === id && (!sharesId || ranAs(open)),
    )
  }

  #stopWaiting(entry: Entry): boolean {
    const end = this.#waiting.get(entry)
    if (end) entry.turn.openCalls.delete(end)
    return this.#waiting.delete(entry)
  }

  async #begin(given: AgentCall, signal: AbortSignal | undefined): Promise<Entry> {
    const state = this.#state
    const { agentId } = given
    const turn = given.isPersons ? new Turn(state.meter.model) : await this.#turns.current(agentId)
    // The person's own call is no part of a batch.
    if (given.isPersons) turn.hasOwnSteps = true
    const call = { ...given, id: given.id ?? newToolUseId() }
    let problem: string | undefined
    let calls: ClaudeCall[] = [call]
    try {
      calls = state.tools.toClaude(call)
    } catch (error) {
      problem = `The plugins cannot read this call of ${call.tool}: ${messageOf(error)}`
    }
    const hookFields = { ...state.hookFields(), ...turn.hookFields }
    const parts = calls.map(({ tool, input }, index) =>
      defined({ tool, input, id: partId(call.id, index), agentId, hookFields }),
    )
    const batch = parts.map(({ tool, input, id }) => ({ tool_name: tool, tool_input: input, tool_use_id: id }))
    turn.batch.push(...batch)
    const clearance = (chain: ParkedChain): Promise<Fields | undefined> => this.#clearance(chain)
    const open = new OpenCall({ state, turn, call, parts, signal, clearance, host: permissionsOf(state) })
    const entry: Entry = { open, turn, batch, refusal: undefined }
    this.#open.add(entry)
    if (!turn.announced.delete(call.id)) for (const part of parts) await state.appendToolUse(part.id, part, turn)
    for (const tool of new Set(calls.map((part) => part.tool))) {
      const offer = await state.observe('tool.offer', defined({ tool, for: 'call' as const, agentId }))
      if (!offer?.isOffered) problem ??= `No such tool available: ${call.tool}`
    }
    if (problem !== undefined) entry.refusal = parts.map(() => verdictOf('denied', withErrorTags(problem)))
    return entry
  }

  /**
   * A mod that runs calls one at a time holds this one back until a parked one ends, and some agents start no tool
   * until all are cleared. Time spent on the person or a model is no sign of that.
   */
  async #clearance({ cleared }: Pick<ParkedChain, 'cleared'>): Promise<Fields | undefined> {
    const state = this.#state
    while (!(await settlesWithin(cleared, state.agent.stallMs ?? STALL_MS))) {
      if (state.waitsOutside === 0) await Promise.all([...this.#open].map(({ open }) => open.makeWay()))
    }
    return cleared
  }

  /** Whatever goes wrong, such as a description's function that throws, the call ends and its output is withheld. */
  async #guarded(entry: Entry, decide: () => Promise<Verdict[]>): Promise<ToolReply> {
    const withhold = async (error: unknown): Promise<Verdict[]> => {
      const reason = `The plugins cannot read the result of ${entry.open.call.tool}, so it is withheld.`
      this.#state.outbox.notice(`${reason} ${messageOf(error)}`)
      return (await entry.open.refuse(reason)).map((verdict) => cutShort(this.#state, verdict))
    }
    return this.#reply(entry, entry.refusal ?? (await decide().catch(withhold)))
  }

  async #reply(entry: Entry, verdicts: Verdict[]): Promise<ToolReply> {
    const { outbox } = this.#state
    const { turn } = entry
    const reply = joinReplies(await this.#store(entry, verdicts))
    const endsBatch =
      !turn.hasOwnSteps && reply.status !== 'aborted' && ![...this.#open].some((other) => other.turn === turn)
    const halt = endsBatch ? await this.#turns.endBatch(turn) : undefined
    const context = [...reply.context, ...(await this.#state.takeContext(turn.agentId))]
    return defined({ ...reply, halt: reply.halt ?? halt, context, remarks: outbox.takeRemarks() })
  }

  async #store(entry: Entry, verdicts: Verdict[]): Promise<PartReply[]> {
    const { open, batch } = entry
    const replies: PartReply[] = []
    if (verdicts.some(({ guardedBy }) => guardedBy !== undefined)) entry.turn.isBatchGuarded = true
    for (const [index, verdict] of verdicts.entries()) {
      const reply = await storeVerdict(this.#state, open.parts[index]!, verdict)
      batch[index]!.tool_response = reply.blocks ?? reply.text
      replies.push(reply)
    }
    open.release()
    this.#open.delete(entry)
    return replies
  }
}
