import { pullStream, type Stream } from '../../runtime/chain/pull-stream.js'
import type { Emit } from '../../runtime/wire/ops.js'
import { LinkedController } from '../waiting.js'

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
