import { isSameData } from '../../runtime/base/equal.js'
import { messageOf } from '../../runtime/base/errors.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { withErrorTags } from '../../runtime/contract/tool-results/render.js'
import type { ToolCall } from '../base/tool-event.js'
import { LinkedController } from '../base/waiting.js'
import type { ConversationState } from './state.js'
import { ParkedChain } from './parked-chain.js'
import { type GateHost, passGate, type Verdict, verdictOf } from './verdict.js'
import { reconcileParts } from './part-verdicts.js'
import { claudeOutputOf } from './tool-output.js'
import type { Turn } from './turns.js'
import type { AgentCall, AgentOutput, BeforeToolOptions, ClaudeCall } from './types.js'

export type RunTool = (input: Fields, context: { signal: AbortSignal }) => AgentOutput | Promise<AgentOutput>
export type IdentifiedCall = ToolCall & { id: string }

export interface OpenCallSetup {
  state: ConversationState
  turn: Turn
  call: AgentCall & { id: string }
  /** The calls of Claude Code that it stands for. */
  parts: IdentifiedCall[]
  host: Omit<GateHost, 'execute'>
  signal: AbortSignal | undefined
  /** Waits for a chain to reach its tool, and has parked calls make way if it takes too long. */
  clearance(chain: ParkedChain): Promise<Fields | undefined>
}

const CANNOT_REWRITE = 'A plugin changed this call in a way that this agent cannot apply, so it was not run.'
const OTHER_ARGUMENTS = 'The call ran with other arguments than the guards have judged, so its result is withheld.'
const PART_REFUSED = 'Another part of the same call was stopped, so this one was not run.'

/** One call of the agent, between the model's wish and what the model reads. Its verdicts match its parts. */
export class OpenCall {
  readonly #setup: OpenCallSetup
  readonly #controller: LinkedController
  /** By part. A chain that had to make way is missing, and is run again when the output is there. */
  readonly #chains = new Map<number, ParkedChain>()
  /** The parts as they may run, once the mods have cleared them. */
  #cleared: ClaudeCall[] | undefined
  /** The agent's arguments as they may run. */
  input: Fields
  ask: string | undefined

  constructor(setup: OpenCallSetup) {
    this.#setup = setup
    this.#controller = new LinkedController(setup.signal, setup.turn.controller.signal)
    this.input = setup.call.input
  }

  get call(): OpenCallSetup['call'] {
    return this.#setup.call
  }

  get parts(): IdentifiedCall[] {
    return this.#setup.parts
  }

  get signal(): AbortSignal {
    return this.#controller.signal
  }

  /** The whole way at once, so that each `next` of a mod really runs the tool. */
  async run(run: RunTool): Promise<Verdict[]> {
    const { state, call, parts, host } = this.#setup
    if (parts.length > 1) {
      const refused = await this.clear({})
      return refused ?? this.finish(await outputOf(() => run(this.input, { signal: this.signal })))
    }
    const execute: GateHost['execute'] = async ({ tool, input }, context) => {
      const own = this.#ownInput([{ tool, input }])
      if (!own) return { deny: CANNOT_REWRITE }
      const output = await outputOf(() => run(own, context))
      const share = state.tools.shareOf(call.tool, output, { tool, input }, 0)
      return claudeOutputOf({ tool, input }, share, state.hasGuards)
    }
    return [await passGate(state, parts[0]!, { ...host, execute }, this.signal)]
  }

  /** The first step. It gives verdicts only if the tool must not run. */
  async clear({ canRewrite = true, canAsk }: BeforeToolOptions): Promise<Verdict[] | undefined> {
    const { parts, host } = this.#setup
    const handOn: GateHost['approve'] = ({ tool }, { reason }) => {
      this.ask = [this.ask, reason ?? `A plugin asks whether ${tool} may run.`].filter(Boolean).join('\n')
      return true
    }
    const cleared: ClaudeCall[] = []
    for (const [index, part] of parts.entries()) {
      const chain = this.#enter(index, canAsk ? { ...host, approve: handOn } : host)
      const input = await this.#setup.clearance(chain)
      if (input) cleared.push({ tool: part.tool, input })
      else if ((await chain.verdict).status !== 'ok') break
    }
    const hasEnded = this.signal.aborted || [...this.#chains.values()].some(({ isOver }) => isOver)
    if (hasEnded) return this.refuse(PART_REFUSED)
    const input = this.#ownInput(cleared)
    if (!input || (!canRewrite && !isSameData(input, this.input))) return this.refuse(CANNOT_REWRITE)
    this.input = input
    this.#cleared = cleared
    return undefined
  }

  /** The second step. */
  async finish(output: AgentOutput): Promise<Verdict[]> {
    const { state, call, parts, host } = this.#setup
    const verdicts: Verdict[] = []
    const shares: AgentOutput[] = []
    const calls = this.#cleared ?? parts
    for (const [index, { tool, input }] of calls.entries()) {
      const ran = { tool, input }
      const share = state.tools.shareOf(call.tool, output, ran, index)
      const given = claudeOutputOf(ran, share, state.hasGuards)
      shares.push(share)
      // The tool has run, so there is nothing left to ask the person.
      const chain = this.#chains.get(index) ?? this.#enter(index, { ...host, approve: () => true })
      this.#chains.delete(index)
      const judged = (await this.#setup.clearance(chain)) ?? input
      // A chain that is run anew may come to other arguments, under which a guard would let this output pass.
      const isMisjudged = state.hasGuards && !isSameData(judged, input)
      verdicts.push(await chain.finish(isMisjudged ? { deny: OTHER_ARGUMENTS } : given))
    }
    const [guard] = state.guards ?? []
    return guard === undefined ? verdicts : reconcileParts(calls, verdicts, shares, guard)
  }

  /** Ends the chains that are parked, since a mod may hold other calls back for them. */
  async makeWay(): Promise<void> {
    const parked = [...this.#chains].filter(([, chain]) => chain.isParked)
    for (const [index] of parked) this.#chains.delete(index)
    await Promise.all(parked.map(([, chain]) => chain.abandon('The call is put off, and will come again.')))
  }

  /** Ends a call that does not run. A part that mods refused keeps its verdict, and so do made-up results for all. */
  async refuse(reason: string): Promise<Verdict[]> {
    const chains = this.parts.map((_, index) => this.#chains.get(index))
    this.#chains.clear()
    const verdicts = await Promise.all(
      chains.map((chain) => (chain?.isOver ? chain.verdict : chain?.abandon(reason).then(() => undefined))),
    )
    if (this.signal.aborted) return verdicts.map(() => verdictOf('aborted', 'The call was aborted.'))
    return verdicts.map((verdict) => verdict ?? verdictOf('denied', withErrorTags(reason)))
  }

  release(): void {
    this.#controller.release()
  }

  #enter(index: number, host: OpenCallSetup['host']): ParkedChain {
    const chain = new ParkedChain(this.#setup.state, this.parts[index]!, host, this.signal)
    this.#chains.set(index, chain)
    return chain
  }

  #ownInput(calls: ClaudeCall[]): Fields | undefined {
    const { tools, hasGuards } = this.#setup.state
    try {
      const input = tools.fromClaude(this.call, calls)
      const isDoubtful = hasGuards && input !== undefined && input !== this.call.input
      return isDoubtful && !tools.means({ ...this.call, input }, calls) ? undefined : input
    } catch {
      return undefined
    }
  }
}

/** A throw is a failed run. */
async function outputOf(run: () => ReturnType<RunTool>): Promise<AgentOutput> {
  try {
    const output = await run()
    if (typeof output?.text !== 'string') throw new Error("The agent's tool must give { text }.")
    return output
  } catch (error) {
    return { text: messageOf(error), isError: true }
  }
}
