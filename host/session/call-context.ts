import { ModError } from '../../runtime/base/errors.js'
import { Cancel } from '../../runtime/base/cancel.js'
import type { Fields, Origin } from '../../runtime/contract/rows/row.js'
import type { Emit } from '../../runtime/base/ops.js'
import type { CallContext, CallOptions, Core, CoreContext, Dispatch } from '../base/calls.js'
import type { EventOptions } from './options.js'

/** A class, so that the signal is made only for a core that reads it. */
export class LazyContext implements CallContext {
  readonly origin: Origin
  readonly listeners: readonly string[]
  readonly emit: Emit | undefined
  readonly dispatch: Dispatch
  readonly isHeard: boolean
  readonly #cancel: Pick<Cancel, 'signal'>

  constructor(
    cancel: Pick<Cancel, 'signal'>,
    origin: Origin,
    listeners: readonly string[],
    emit: Emit | undefined,
    dispatch: Dispatch,
    isHeard = false,
  ) {
    this.#cancel = cancel
    this.origin = origin
    this.listeners = listeners
    this.emit = emit
    this.dispatch = dispatch
    this.isHeard = isHeard
  }

  get cancel(): Cancel | undefined {
    return this.#cancel instanceof Cancel ? this.#cancel : undefined
  }

  get signal(): AbortSignal {
    return this.#cancel.signal
  }
}

/** Makes a core of a host's function, which may be an async generator. */
export function asCore(answer: (input: never, context: CoreContext) => unknown): Core {
  return (input: Fields, context) => {
    const given = answer(input as never, context)
    const isGenerator =
      typeof (given as AsyncGenerator | undefined)?.[Symbol.asyncIterator] === 'function' && 'next' in (given as object)
    return isGenerator ? pump(given as AsyncGenerator, context.emit) : given
  }
}

/** The `core` of a host's call. Its slips are named here, or the mod above it would be blamed for them. */
export function coreOf(
  event: string,
  options: { core?: (input: never, context: CoreContext) => unknown },
): Core | undefined {
  if (
    typeof options !== 'object' ||
    options === null ||
    (options.core !== undefined && typeof options.core !== 'function')
  ) {
    throw new ModError('CORE_INVALID', {
      message: `The options of ${event} are { core, signal }, with a function as core.`,
    })
  }
  if (!options.core) return undefined
  const core = asCore(options.core)
  return async (input, context) => {
    const result = await core(input, context)
    if (result !== undefined) return result
    throw new ModError('CORE_INVALID', {
      message: `The core of ${event} returned nothing. It must return the event's result.`,
    })
  }
}

export function signalOf(options: { signal?: AbortSignal } | undefined): AbortSignal | undefined {
  const signal = options?.signal ?? undefined
  if (signal === undefined || signal instanceof AbortSignal) return signal
  throw new ModError('SIGNAL_INVALID', { message: "signal must be an AbortSignal, such as a controller's signal." })
}

/** A misspelt `heardBy` must not let every plugin hear the event. */
export function hearersOf(options: EventOptions | undefined): CallOptions['hearers'] {
  const only = options?.heardBy
  if (only === undefined || only === 'guards' || only === 'trusted') return only && { only }
  throw new ModError('EVENT_INVALID', { message: 'heardBy is "guards" or "trusted".' })
}

async function pump(generator: AsyncGenerator, emit: Emit | undefined): Promise<unknown> {
  try {
    for (;;) {
      const { done, value } = await generator.next()
      if (done) return value
      await emit?.(value)
    }
  } finally {
    await generator.return(undefined)
  }
}
