import { MIB } from '../../../runtime/contract/rows/limits.js'

export interface EffectLimits {
  /** One read or write of `$.fs`, and all the files of one `$.fs.ancestors`. */
  fsBytes: number
  /** The entries of one `$.fs.list`. */
  fsEntries: number
  /** What `$.process.run` keeps of each output. A child that streams is blocked once a quarter of it is unread. */
  processOutputBytes: number
  /** What may wait to be sent to a held child. */
  processInputBytes: number
  /** `$.process.run`, where the call names no timeout. */
  processMs: number
  /** The children that one plugin has running or holds. */
  processes: number
  /** The body of a request, and of a response that is not streamed. */
  httpBodyBytes: number
  /** A request with its redirects and its body, where the call names no timeout. */
  httpMs: number
  httpRedirects: number
  /** One plugin's `$.store`, in bytes of JSON. */
  storeBytes: number
  /** How long a write to the store waits for other processes. */
  storeWaitMs: number
  /** The variables that one plugin has set, in characters. */
  envChars: number
}

export const EFFECT_LIMITS: EffectLimits = {
  fsBytes: 4 * MIB,
  fsEntries: 50_000,
  processOutputBytes: 4 * MIB,
  processInputBytes: 16 * MIB,
  processMs: 30_000,
  processes: 64,
  httpBodyBytes: 4 * MIB,
  httpMs: 30_000,
  httpRedirects: 5,
  storeBytes: 4 * MIB,
  storeWaitMs: 30_000,
  envChars: MIB,
}
