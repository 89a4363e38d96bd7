import { isRecord } from '../base/equal.js'
import { OP } from '../base/ops.js'
import { type CodecOptions, UNLIMITED } from '../wire/format.js'

/** The requests that carry a mod's data for the host to work on. So do all answers. */
const BOUNDED = new Set<string | undefined>(['core', 'review', 'holds'])

/** Bounds the fields and items that mods make the host build and walk in one go. */
export class ValueLimit {
  readonly #ownValues: number
  #options: CodecOptions

  constructor(payloadValues: number) {
    this.#ownValues = payloadValues
    this.#options = { ...UNLIMITED, payloadValues }
  }

  /** The host has sent this many of its own. Mods must be able to hand them back, or a redactor could not answer. */
  allow(hostValues: number): void {
    const payloadValues = this.#ownValues + Math.ceil(hostValues)
    if (payloadValues > this.#options.payloadValues!) this.#options = { ...UNLIMITED, payloadValues }
  }

  limitsOf(op: number, requestName: string | undefined, value: unknown): CodecOptions {
    if (op === OP.resolve && isRecord(value) && value.isTree) return UNLIMITED
    return op === OP.resolve || op === OP.chunk || BOUNDED.has(requestName) ? this.#options : UNLIMITED
  }
}
