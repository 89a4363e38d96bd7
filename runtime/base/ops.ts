/**
 * Host, worker and realm all speak one protocol, in both directions: `[op, id, value]`.
 * The asking side sends `request`, `pull` and `cancel`; the answering side `chunk`, then `resolve` or `reject`.
 */
export const OP = {
  /** `value` is `[name, payload, readsChunks]`. With the id 0, nothing is answered. */
  request: 0,
  resolve: 1,
  reject: 2,
  chunk: 3,
  /** The reader wants what follows the last chunk. */
  pull: 4,
  cancel: 5,
} as const

/** An error as data. A mod's error crosses as its name, message and stack. */
export interface WireError {
  name: string
  message: string
  stack?: string | undefined
  /** Given where the error first crosses a boundary, so that it is known again when it comes back. */
  id?: string | undefined
  /** The fields of a `ModError`. Believed between threads only. */
  details?: unknown
}

export type Emit = (chunk: unknown) => Promise<void>
