import { pullStream, type Stream } from '../../runtime/base/pull-stream.js'
import type { Emit } from '../../runtime/base/ops.js'
import { LinkedController } from '../base/waiting.js'

/** A stream whose producer is aborted by `signal`, or by a reader that leaves early. */
export function abortableStream<Chunk, Result>(
  signal: AbortSignal | undefined,
  produce: (emit: Emit, signal: AbortSignal) => Promise<Result>,
): Stream<Chunk, Result> {
  let controller: LinkedController | undefined
  return pullStream(
    async (emit) => {
      controller = new LinkedController(signal)
      try {
        return await produce(emit, controller.signal)
      } finally {
        controller.release()
      }
    },
    () => controller?.abort(),
  )
}
