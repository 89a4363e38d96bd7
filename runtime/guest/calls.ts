import { pullStream } from '../base/pull-stream.js'
import type { CallRequest, MethodShape } from '../wire/guest-messages.js'
import type { Emit } from '../base/ops.js'
import { ask, cancel, lastAskId, tell, withdraw } from './asks.js'
import type { GuestFrame } from './frames.js'
import { AbortSignal } from './globals/abort.js'
import { hooksError, revive } from './host.js'
import { self } from './self.js'
import { describeError } from './tasks.js'

const PREPARE = {
  text: (value: unknown): unknown => (value === undefined || value === null ? undefined : String(value)),
  json(value: unknown): unknown {
    const text = JSON.stringify(value) as string | undefined
    return text === undefined ? undefined : JSON.parse(text)
  },
}

function isDead(frame: GuestFrame): boolean {
  return (
    frame.isReentry === true ||
    (!self.rules.worksBetweenEvents && (!frame.task || frame.task.isOver || frame.isOver === true))
  )
}

/** Makes a request of the arguments. An `AbortSignal` among the options stays here. */
function requestOf(
  method: string,
  { prepare }: MethodShape,
  args: unknown[],
  frame: GuestFrame,
): { request: CallRequest; signal?: AbortSignal } {
  if (isDead(frame)) {
    throw hooksError(
      `${self.name}: $.${method} was called ${frame.isReentry ? 'in a re-entry handler' : 'after its hook had ended'}`,
    )
  }
  try {
    if (prepare) for (const position in prepare) args[+position] = PREPARE[prepare[+position]!](args[+position])
  } catch (error) {
    throw hooksError(`${self.name}: $.${method}: ${(error as Error | undefined)?.message}`)
  }
  const request: CallRequest = { frame: frame.id, hook: frame.hook, method, args }
  const options = args[args.length - 1] as { signal?: unknown } | undefined
  const signal = typeof options === 'object' ? options?.signal : undefined
  if (!signal || !(signal instanceof AbortSignal)) return { request }
  args[args.length - 1] = { ...options, signal: true }
  if (signal.aborted) request.isAborted = true
  return { request, signal }
}

/** Mods tell an abort by the error's name, whatever reason the signal was given. */
function abortError({ reason }: AbortSignal): unknown {
  const { name, message } = describeError(reason)
  return name === 'AbortError' ? reason : revive({ name: 'AbortError', message })
}

function start(
  method: string,
  shape: MethodShape,
  args: unknown[],
  frame: GuestFrame,
  site: Error,
  emit?: Emit,
): Promise<unknown> {
  const { request, signal } = requestOf(method, shape, args, frame)
  if (!signal) return ask('call', request, emit, site)
  const { answersAbort } = shape
  if (!answersAbort && signal.aborted) throw abortError(signal)
  const result = ask('call', request, emit, site)
  const id = lastAskId
  const onAbort = (): void => (answersAbort ? cancel(id) : withdraw(id, abortError(signal)))
  signal.addEventListener('abort', onAbort)
  return result.finally(() => signal.removeEventListener('abort', onAbort))
}

/** Calls a method of `$` for the code that runs in `frame`. */
export function call(method: string, shape: MethodShape, args: unknown[], frame: GuestFrame): unknown {
  if (shape.kind === 'void') {
    try {
      return tell('call', requestOf(method, shape, args, frame).request)
    } catch (error) {
      return isDead(frame)
        ? undefined
        : tell('dropped', { method, message: String((error as Error | undefined)?.message) })
    }
  }
  const site = new Error()
  if (shape.kind === 'stream') {
    let id = 0
    const produce = (emit: Emit): Promise<unknown> => {
      const result = start(method, shape, args, frame, site, emit)
      id = lastAskId
      return result
    }
    return pullStream(produce, () => withdraw(id), 'HooksError')
  }
  try {
    return start(method, shape, args, frame, site)
  } catch (error) {
    return Promise.reject(error)
  }
}
