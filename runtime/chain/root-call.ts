import type { RootOptions } from '../wire/session-messages.js'
import { ModError } from '../base/errors.js'
import type { RuntimeLimits } from '../contract/rows/limits.js'
import { Cancel } from '../base/cancel.js'
import { OpenTable } from '../base/open-table.js'
import { Semaphore } from '../base/semaphore.js'

/** One call of the host with everything that it causes, and the limits that they share. */
export class RootCall {
  /** Fails the host's call as a whole: no hook can catch it, and no fallback starts. */
  readonly cancel = new Cancel()
  readonly callId: number | undefined
  readonly isTraced: boolean
  readonly hostOperations: Semaphore
  /** Whether the host's call has been answered. What is still running then is work between events. */
  isOver = false
  timeInModsMs = 0
  logChars = 0
  toolAttempts = 0
  /** The arguments and results of those attempts, which the host keeps until the call ends. */
  attemptBytes = 0
  /** Run when the call has been answered. */
  readonly onEnd: (() => void)[] = []
  readonly #limits: RuntimeLimits
  readonly #deadline: number = Infinity
  readonly #wall: RootOptions['wall']
  readonly #timer: NodeJS.Timeout | undefined
  readonly #unawaited = new OpenTable<Promise<void>, true>()
  #chains = 0

  constructor(limits: RuntimeLimits, { callId, wall, isTraced = false }: RootOptions) {
    this.#limits = limits
    this.callId = callId
    this.isTraced = isTraced
    this.hostOperations = new Semaphore(limits.pendingHostOperations)
    if (!wall) return
    this.#wall = wall
    this.#deadline = performance.now() + wall.ms
    if (!wall.isOnlyForCode) this.#timer = setTimeout(() => this.expire(), wall.ms)
  }

  get leftInModsMs(): number {
    return this.isOver ? Infinity : this.#limits.rootMs - this.timeInModsMs
  }

  /** How long a hook whose own time so far is `spentMs` may go on before the whole call is out of time. */
  remainingMs(spentMs: number): number {
    if (this.isOver) return Infinity
    const inMods = this.leftInModsMs - spentMs
    return this.#wall ? Math.min(inMods, this.#deadline - performance.now()) : inMods
  }

  expire(plugin?: string): void {
    const { ms, limit } = this.#wall ?? { ms: this.#limits.rootMs, limit: 'rootMs' }
    this.cancel.cancel(
      new ModError('CALL_TIMEOUT', { plugin, message: `the call ran past limits.${limit} (${ms} ms)` }),
    )
  }

  countChain(plugin: string): void {
    const { chainsPerCall } = this.#limits
    if (++this.#chains <= chainsPerCall) return
    throw new ModError('TOO_MANY_CHAINS', {
      plugin,
      message: `one call raised more events than limits.chainsPerCall (${chainsPerCall})`,
    })
  }

  /** Keeps the host waiting for a call that its caller does not wait for, such as a log line. */
  track(work: Promise<void>): void {
    this.#unawaited.set(work, true)
    void work.then(() => this.#unawaited.delete(work))
  }

  get hasUnawaited(): boolean {
    return this.#unawaited.size > 0
  }

  async drain(): Promise<void> {
    while (this.hasUnawaited) await Promise.all(this.#unawaited.keys())
  }

  end(): void {
    this.isOver = true
    clearTimeout(this.#timer)
    if (this.onEnd.length > 0) for (const action of this.onEnd.splice(0)) action()
  }
}
