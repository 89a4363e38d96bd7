import { covers } from '../contract/patterns.js'
import type { Origin, Tier } from '../contract/rows/row.js'
import type { CatchRequest } from '../wire/guest-messages.js'
import { query } from './host.js'
import { deepFreeze } from './plain.js'
import { self } from './self.js'
import type { Task } from './tasks.js'

/** What all hooks of a plugin are told about one event. */
export interface EventContext {
  readonly task: Task
  readonly event: string
  readonly origin: Origin
}

export type Proceed = (input?: unknown, tier?: Tier) => unknown

/** Returning an object from a constructor lets a subclass put private fields on it, here on a function. */
const Carrier = function (target: object): object {
  return target
} as unknown as new (target: object) => object

/** A `next` is made for each hook of each event, so all that it offers besides the call is a getter on this class. */
class Next extends Carrier {
  readonly #eventContext: EventContext
  readonly #proceed: Proceed

  constructor(target: object, eventContext: EventContext, proceed: Proceed) {
    super(target)
    this.#eventContext = eventContext
    this.#proceed = proceed
  }

  get event(): string {
    return this.#eventContext.event
  }

  get origin(): Origin {
    return this.#eventContext.origin
  }

  get signal(): Task['signal'] {
    return this.#eventContext.task.signal
  }

  get is(): (pattern: string) => boolean {
    return (pattern) => covers(String(pattern), this.#eventContext.event)
  }

  get budget(): unknown {
    return Object.freeze(query('budget', this.#eventContext.task.id))
  }

  get trace(): unknown {
    return self.rules.tiers ? deepFreeze(query('trace', this.#eventContext.task.id)) : undefined
  }

  get to(): Proceed | undefined {
    return self.rules.tiers ? (input, tier): unknown => this.#proceed(input, String(tier) as Tier) : undefined
  }
}

const NEXT = Object.freeze(Object.setPrototypeOf(Next.prototype, Function.prototype) as object)

export function createNext(
  eventContext: EventContext,
  proceed: Proceed,
  failure?: Pick<CatchRequest, 'error' | 'called'>,
): unknown {
  const next = new Next((input: unknown): unknown => proceed(input), eventContext, proceed)
  if (failure) Object.assign(next, { error: Object.freeze(failure.error), called: failure.called })
  return Object.freeze(Object.setPrototypeOf(next, NEXT))
}
