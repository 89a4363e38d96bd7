import { Automaton } from './automaton.js'
import { HEADER_BYTES } from './bytecode.js'

/** A longer pattern is left to QuickJS, since it would be compared in full at each search. */
const MOST_CODE_BYTES = 16_384
/** For all realms of a worker. Past it every automaton is dropped, and those in use are built again. */
const MOST_BYTES = 16 * 2 ** 20

/** A pattern's prefix is worked out once it was asked to search this many units, so that it is paid for. */
const UNITS_FOR_PREFIX = 65_536

/** Asking costs as much as QuickJS takes over this many positions. */
const NEAR = 32
/**
 * A pattern whose matches were near this often in a row is filtered only once in as many searches. Finding every word
 * of a text would otherwise take twice as long as without the filter.
 */
const DENSE = 16

/** The arguments of `lre_exec`: two addresses in the realm's memory, and offsets in code units. */
export type Search = [bytecode: number, text: number, start: number, length: number, isWide: number]

/**
 * Tells QuickJS where a search may begin, which spares it most of a text: its own matcher takes some 50 ns for each
 * position at which nothing matches. The filter never says that anything does match, so every result is QuickJS's own.
 */
export class RegexFilter {
  /** Roughly what the automata hold. */
  bytes = 0
  readonly #automata = new Map<string, Automaton>()
  readonly #unitsForPrefix: number

  /** The address of the pattern that was searched for last, and how often in a row it could match nearby. */
  #streak = { bytecode: 0, length: 0 }

  constructor(unitsForPrefix = UNITS_FOR_PREFIX) {
    this.#unitsForPrefix = unitsForPrefix
  }

  /** A position before which no match begins, or a negative number if there is no match at all. */
  firstCandidate(memory: Buffer, search: Search, look: () => void): number {
    const [bytecode, , start] = search
    if (this.#streak.bytecode !== bytecode) this.#streak = { bytecode, length: 0 }
    const streak = this.#streak
    if (++streak.length > DENSE && streak.length % DENSE !== 0) return start
    const candidate = this.#scan(memory, search, look)
    if (candidate < 0 || candidate - start >= NEAR) streak.length = 0
    return candidate
  }

  #scan(memory: Buffer, [bytecode, text, start, length, isWide]: Search, look: () => void): number {
    const size = HEADER_BYTES + memory.readUInt32LE(bytecode + 4)
    if (size > MOST_CODE_BYTES) return start
    const units = isWide ? new Uint16Array(memory.buffer, text, length) : new Uint8Array(memory.buffer, text, length)
    if (this.bytes > MOST_BYTES) {
      this.#automata.clear()
      this.bytes = 0
    }
    const code = memory.toString('latin1', bytecode, bytecode + size)
    const known = this.#automata.get(code)
    const counted = known?.bytes ?? 0
    // Not a slice of Node's pool, all of which it would keep.
    const automaton = known ?? new Automaton(Buffer.alloc(size, code, 'latin1'), this.#unitsForPrefix)
    if (!known) this.#automata.set(code, automaton)
    try {
      return automaton.firstCandidate(units, start, look)
    } finally {
      this.bytes += automaton.bytes - counted
    }
  }
}
