import type { LinkTrace, FailureKind } from '../contract/reports.js'
import type { Emit } from '../base/ops.js'
import type { NextRequest } from '../wire/guest-messages.js'
import { Budget } from './budget.js'
import { Cancel } from '../base/cancel.js'
import type { RaisedEvent } from './link.js'

/** A hook failed without throwing: it ran out of something, or its answer was refused. */
export class HookFailure extends Error {
  override readonly name = 'HooksError'
  readonly kind: FailureKind

  constructor(kind: FailureKind, message: string, options?: ErrorOptions) {
    super(message, options)
    this.kind = kind
  }
}

/** What a frame that runs hooks can do besides calling `$`. */
export interface HookScope {
  readonly trace: LinkTrace | undefined
  next(request: NextRequest, frame: Frame, emit: Emit | undefined): Promise<unknown>
  traceBeneath(): unknown[]
}

/** One run of guest code that somebody waits for: a plugin's hooks for an event, its handlers, or a callback. */
export class Frame {
  readonly budget: Budget
  /** Aborts `next.signal`, and the calls on `$` that are in flight. */
  readonly cancel = new Cancel()
  readonly dispatch: RaisedEvent | undefined
  readonly scope: HookScope | undefined
  /** Set by the link: the guest's number for this run, and the way to stop waiting for it. */
  id = 0
  drop: ((error: Error) => void) | undefined

  constructor(budgetMs: number, dispatch?: RaisedEvent, scope?: HookScope) {
    this.budget = new Budget(budgetMs, dispatch?.root.leftInModsMs ?? Infinity, () => this.expire())
    this.dispatch = dispatch
    this.scope = scope
  }

  expire(): void {
    this.fail(new HookFailure('timeout', `timed out after ${this.budget.ms} ms`))
  }

  fail(error: Error): void {
    this.drop?.(error)
    this.cancel.cancel(error)
  }

  /** Pauses the budget for `work`, except while a chunk of it waits to be read. */
  async paused<Result>(work: (emit: Emit | undefined) => Promise<Result>, emit?: Emit): Promise<Result> {
    const { budget } = this
    let isHolding = false
    let isOver = false
    const setHolding = (holds: boolean): void => {
      if (holds === isHolding) return
      isHolding = holds
      if (holds) budget.hold()
      else budget.release()
    }
    const metered: Emit | undefined =
      emit &&
      ((chunk): Promise<void> => {
        setHolding(false)
        return emit(chunk).then(() => setHolding(!isOver))
      })
    setHolding(true)
    try {
      return await work(metered)
    } finally {
      isOver = true
      setHolding(false)
    }
  }
}
