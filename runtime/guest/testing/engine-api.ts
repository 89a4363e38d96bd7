import type { Emit } from '../../base/ops.js'
import type { Fields } from '../../contract/rows/row.js'
import type { GuestToWorker, KitToWorker } from '../../wire/guest-messages.js'
import type { Internals } from '../internals.js'
import { createDrawingApi } from './drawings.js'

/** Asks the worker on the test's behalf, once the plugins have been told to load. */
export type KitRequest = <Name extends keyof KitToWorker>(
  name: Name,
  payload: GuestToWorker[Name]['payload'],
  emit?: Emit,
) => Promise<GuestToWorker[Name]['result']>

/** The test's `$`, which plays the engine. `load` is called before each request, and throws if a stub was faulty. */
export function createTestApi(
  { ask, pullStream, withdraw, lastAskId }: Internals,
  load: () => void,
  raisable: string[],
): unknown {
  const request: KitRequest = (name, payload, emit) => {
    try {
      load()
      return ask(name, payload, emit, new Error())
    } catch (error) {
      return Promise.reject(error)
    }
  }
  const api: Record<string, Record<string, unknown>> = {}
  for (const event of raisable) {
    const [noun, name] = event.split('.') as [string, string]
    ;(api[noun] ??= {})[name] = (input: Fields = {}): Promise<unknown> => request('kit.raise', { event, input })
  }

  Object.assign(api.ui!, createDrawingApi(request))
  api.turn!.step = (input: Fields): unknown => {
    let id = 0
    const produce = (emit: Emit): Promise<unknown> => {
      const result = request('kit.raise', { event: 'turn.step', input }, emit)
      id = lastAskId()
      return result
    }
    const { result: _result, ...stream } = pullStream(produce, () => withdraw(id))
    // A test expects the `finally` blocks of the hooks to have run once it has closed the stream.
    const close = (value: never): Promise<unknown> =>
      stream.return(value).finally(() => request('kit.quiet', undefined))
    const closable = { ...stream, return: close, [Symbol.asyncIterator]: (): unknown => closable }
    return closable
  }
  return api
}
