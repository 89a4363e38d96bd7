import { ENGINE_ORIGIN, type Fields, type Tier, TIERS } from '../contract/rows/row.js'
import type { Emit } from '../base/ops.js'
import type { Cancel } from '../base/cancel.js'
import type { HookReply } from '../wire/guest-messages.js'

/** An entry of `next.trace`, without its place. */
export interface Step {
  plugin: string
  tier: Tier
  outcome: 'returned' | 'skipped' | 'kept' | 'expired' | 'caught' | 'rejected'
  reason?: string
  ms: number
  chunks?: number
  received: Fields
  returned?: unknown
}

/** Whether a hook's answer is that of its `next`, as opposed to one of its own that says the same. */
export type Passing = Pick<HookReply, 'isPassedOn' | 'isForwarded'>

/** The tiers that a `next.to` jumps over: those between two places in `TIERS`. */
export interface Bypass {
  after: number
  before: number
  by: string
}

/** What a link inherits from the way that led to it. */
export interface Lineage {
  /** How many links lie above. */
  depth: number
  bypass?: Bypass | undefined
  /** The plugins above that needed a grant to hear the event. */
  listeners: readonly string[]
  /** The run from which a call of `next` started this one. */
  above?: ChainRun
}

export const TOP: Lineage = { depth: 0, listeners: [] }

/** One way down the chain: from its top, or from one call of `next`. */
export class ChainRun {
  readonly cancel: Cancel
  readonly lineage: Lineage
  /** Absent unless somebody reads chunks. */
  readonly emit: Emit | undefined
  /** The links that it passed, each with the last run of the chain that it started. */
  readonly steps: { step: Step; beneath?: ChainRun | undefined; reply?: Passing }[] = []
  /** From this step on, `next.trace` does not show what was returned: a guard stands there, or has overruled it. */
  concealedFrom = Infinity
  #sink: Emit | undefined
  #held: { chunk: unknown; isSent: boolean; resolve(): void; reject(error: unknown): void } | undefined

  constructor(cancel: Cancel, lineage: Lineage, sink: Emit | undefined) {
    this.cancel = cancel
    this.lineage = lineage
    this.#sink = sink
    this.emit = sink && ((chunk): Promise<void> => this.#emit(chunk))
    if (sink) cancel.listen((reason) => this.#held?.reject(reason))
  }

  /** The plugin that `tier` is jumped over by, if it is. */
  bypassedBy(tier: Tier): string | undefined {
    const { bypass } = this.lineage
    return bypass && TIERS.indexOf(tier) > bypass.after && TIERS.indexOf(tier) < bypass.before ? bypass.by : undefined
  }

  /** Hands the rest of the stream to another reader, or with none holds it. A failed hook's stream flows on this way. */
  redirect(sink: Emit | undefined): void {
    const held = this.#held
    this.#sink = sink
    if (!sink || !held) return
    if (held.isSent) held.resolve()
    else this.#send()
  }

  recordCore(received: Fields): Step {
    const step: Step = { plugin: ENGINE_ORIGIN.plugin, tier: ENGINE_ORIGIN.tier, outcome: 'rejected', ms: 0, received }
    this.steps.push({ step })
    return step
  }

  /** `next.trace`: the links from here to the one that answered. */
  trace(event: string, concealedFrom = this.concealedFrom): unknown[] {
    const steps = this.steps.map(({ step }, i) => {
      const { returned: _, ...concealed } = step
      return { index: this.lineage.depth + i, event, ...(i < concealedFrom ? step : concealed) }
    })
    const beneath = this.steps.at(-1)?.beneath?.trace(event, concealedFrom < this.steps.length ? 0 : undefined)
    return [...steps, ...(beneath ?? [])]
  }

  #emit(chunk: unknown): Promise<void> {
    return new Promise((resolve, reject) => {
      this.cancel.throwIfCancelled()
      this.#held = { chunk, isSent: false, resolve, reject }
      this.#send()
    })
  }

  #send(): void {
    const [held, sink] = [this.#held, this.#sink]
    if (!held || !sink) return
    held.isSent = true
    // A reader that has been replaced no longer has a say.
    sink(held.chunk).then(
      () => this.#sink === sink && held.resolve(),
      (error: unknown) => this.#sink === sink && held.reject(error),
    )
  }
}
