import { isSameData } from '../../runtime/base/equal.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import type { ToolCall } from '../base/tool-event.js'
import { LinkedController, settlesWithin, untilAborted } from '../base/waiting.js'
import type { ConversationState } from './state.js'
import type { ClaudeOutput } from './tool-output.js'
import { type GateHost, passGate, type Verdict } from './verdict.js'

/** How long mods have to wind up a call that will not run, before it is aborted. */
const WIND_UP_MS = 1000

/** One call whose chain is parked where the tool would run, until the agent has run it. */
export class ParkedChain {
  /** Gives the arguments that may run, or nothing if the chain ended without asking for the tool. */
  readonly cleared: Promise<Fields | undefined>
  readonly verdict: Promise<Verdict>
  /** Whether the chain waits for the output. */
  isParked = false
  isOver = false
  readonly #controller: LinkedController
  #deliver!: (output: ClaudeOutput | { deny: string }) => void

  constructor(state: ConversationState, call: ToolCall, host: Omit<GateHost, 'execute'>, signal: AbortSignal) {
    const output = new Promise<ClaudeOutput | { deny: string }>((resolve) => (this.#deliver = resolve))
    let clear: (input: Fields | undefined) => void
    this.cleared = new Promise((resolve) => (clear = resolve))
    let first: Fields | undefined
    const execute: GateHost['execute'] = ({ input }, { signal }) => {
      // The agent runs the tool once. A second `next` with the same arguments gets that run's output.
      if (first && !isSameData(first, input)) return { deny: 'This agent cannot run a call a second time.' }
      if (!first) this.isParked = true
      clear((first = input))
      return untilAborted(output, signal)
    }
    this.#controller = new LinkedController(signal)
    this.verdict = passGate(state, call, { ...host, execute }, this.#controller.signal).finally(() => {
      this.isParked = false
      this.isOver = true
      this.#controller.release()
      clear(undefined)
    })
  }

  finish(output: ClaudeOutput | { deny: string }): Promise<Verdict> {
    this.#deliver(output)
    void this.cleared.then(() => (this.isParked = false))
    return this.verdict
  }

  /** Ends the chain as a call that did not run. */
  async abandon(reason: string): Promise<void> {
    this.#deliver({ deny: reason })
    const wasParked = this.isParked
    this.isParked = false
    if (!wasParked || !(await settlesWithin(this.verdict, WIND_UP_MS))) this.#controller.abort()
    await this.verdict
  }
}
