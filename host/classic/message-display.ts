import type { Notice } from '../base/reports.js'
import type { ClassicLimits } from './format/limits.js'
import { settlesWithin } from '../base/waiting.js'

export interface Snapshot {
  id: string
  text: string
  isFinal: boolean
  signal: AbortSignal | undefined
  /** Runs the hooks, and resolves when they have ended. It never rejects. */
  deliver(): Promise<void>
}

interface OpenMessage {
  firedText: string
  firedAt: number
  isDelivering: boolean
  waiting?: Snapshot
}

/** Messages that were abandoned never say so, and the oldest are forgotten. */
const MAX_OPEN_MESSAGES = 256

/** Decides which snapshots of streaming messages reach the hooks, and when. */
export class MessageDisplay {
  readonly #streams = new Map<string, OpenMessage>()
  readonly #finals = new Set<Promise<void>>()
  readonly #limits: ClassicLimits
  readonly #notify: (notice: Notice) => void

  constructor(limits: ClassicLimits, notify: (notice: Notice) => void) {
    this.#limits = limits
    this.#notify = notify
  }

  /** Resolves at once, except for the final snapshot. */
  async show(snapshot: Snapshot): Promise<void> {
    const { id, text, isFinal, signal } = snapshot
    if (!isFinal && !signal?.aborted) return this.#throttle(snapshot)
    delete this.#streams.get(id)?.waiting
    this.#streams.delete(id)
    if (signal?.aborted || !text.trim()) return
    const final = this.#finish(snapshot)
    this.#finals.add(final)
    await final
    this.#finals.delete(final)
  }

  /** Stop comes after the final deliveries, also where the host did not await them. */
  async drained(): Promise<void> {
    await Promise.all(this.#finals)
  }

  #throttle(snapshot: Snapshot): void {
    const { id, text } = snapshot
    const now = performance.now()
    // An empty first snapshot marks the start of the message, from which the first interval counts.
    const stream = this.#streams.get(id) ?? { firedText: '', firedAt: text ? -Infinity : now, isDelivering: false }
    this.#streams.set(id, stream)
    if (this.#streams.size > MAX_OPEN_MESSAGES) this.#streams.delete(this.#streams.keys().next().value!)
    if (!text.trim() || text === stream.firedText || now - stream.firedAt < this.#limits.displayIntervalMs) return
    Object.assign(stream, { firedText: text, firedAt: now, waiting: snapshot })
    if (!stream.isDelivering) void this.#deliverWaiting(stream)
  }

  async #deliverWaiting(stream: OpenMessage): Promise<void> {
    stream.isDelivering = true
    while (stream.waiting) {
      const snapshot = stream.waiting
      delete stream.waiting
      if (!snapshot.signal?.aborted) await snapshot.deliver()
    }
    stream.isDelivering = false
  }

  async #finish({ deliver }: Snapshot): Promise<void> {
    const { deliveryWaitMs } = this.#limits
    if (await settlesWithin(deliver(), deliveryWaitMs)) return
    const message = `A MessageDisplay hook is still running after limits.deliveryWaitMs (${deliveryWaitMs}).`
    this.#notify({ code: 'HOOK_STILL_RUNNING', message })
  }
}
