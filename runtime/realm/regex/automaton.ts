import { EDGE, isUnicode, nameOf, NOT_ASCII, PATTERN_START, sortOf, SORTS, step, type Thread } from './bytecode.js'
import { type Prefix, prefixOf, skip } from './prefix.js'

export const NO_MATCH = -1

/** A state is the offset of its row in the table, which has a column for each symbol. */
const ROW = EDGE + 1
/** What a cell holds in place of a state. Row 0 is unused, so that no state has these numbers. */
const [UNKNOWN, MAY_MATCH] = [0, 1]
/** The states below this have no thread, and differ in the symbol before them: no match has begun. */
const FIRST_BUSY = (1 + SORTS.length) * ROW
/** As many as a cell can name. */
const MOST_STATES = 500
const MOST_BYTES = 2 ** 21

/** Instructions run to fill one cell. Past this, the cell leaves the search to QuickJS. */
const MOST_STEPS = 2000
/** Filling cells is paid for by the text that was searched, so that a pattern which is used once costs little. */
const STEPS_PER_UNIT = 4
/** Code units between two looks at the clock. */
const UNITS_PER_LOOK = 65_536
/** The units that are read one by one behind a skip. They double for as long as skips are shorter than that. */
const SHORTEST_STRIDE = 16
/** What a thread of a state is taken to cost, besides its name. */
const THREAD_BYTES = 128

interface State {
  before: number
  threads: Thread[]
}

interface Scan {
  state: number
  at: number
  /** The last position at which no match had begun. */
  candidate: number
}

/**
 * A deterministic automaton that accepts at least what a pattern matches, built as far as texts lead into it. It reads
 * each code unit at most once, and never past the end of the first match. While no match has begun, it skips ahead.
 */
export class Automaton {
  /** Roughly what it holds. */
  bytes: number
  readonly #code: Buffer
  readonly #isUnicode: boolean
  readonly #states = new Map<number, State>()
  readonly #byName = new Map<string, number>()
  #table = new Uint16Array(0)
  #stepsLeft = 0
  #unitsUntilPrefix: number
  #prefix: Prefix | undefined

  constructor(code: Buffer, unitsForPrefix: number) {
    this.#unitsUntilPrefix = unitsForPrefix
    this.#code = code
    this.bytes = 2 * code.length
    this.#isUnicode = isUnicode(code)
    for (const before of SORTS) this.#stateOf(before, new Map())
  }

  /** A position from `start` on before which no match begins, or `NO_MATCH`. `look` is called often, and may throw. */
  firstCandidate(text: Uint8Array | Uint16Array, start: number, look: () => void): number {
    // QuickJS steps back from the middle of a surrogate pair.
    if (this.#isUnicode && isPairAt(text, start - 1)) return start
    this.#stepsLeft += STEPS_PER_UNIT * (text.length - start)
    if (this.#unitsUntilPrefix > 0 && (this.#unitsUntilPrefix -= text.length - start) <= 0) {
      this.#prefix = prefixOf(this.#code)
      this.bytes += this.#prefix?.positions.byteLength ?? 0
    }
    const prefix = this.#prefix
    let scan = idleAt(text, start)
    let stride = prefix ? SHORTEST_STRIDE : UNITS_PER_LOOK
    for (let lookAt = start + UNITS_PER_LOOK; ;) {
      if (prefix && scan.state < FIRST_BUSY) {
        const to = skip(prefix, text, scan.at, Math.min(text.length, lookAt))
        stride = to - scan.at < stride ? Math.min(2 * stride, UNITS_PER_LOOK) : SHORTEST_STRIDE
        scan = idleAt(text, to)
      }
      advance(scan, this.#table, text, Math.min(text.length, scan.at + stride), this.#isUnicode)
      const symbol = scan.at < text.length ? Math.min(text[scan.at]!, NOT_ASCII) : EDGE
      const known = this.#table[scan.state + symbol]
      const next = known || this.#fill(scan.state, symbol)
      if (next <= MAY_MATCH) return scan.candidate
      if (symbol === EDGE) return NO_MATCH
      if (known && scan.at < lookAt) continue
      look()
      lookAt = scan.at + UNITS_PER_LOOK
    }
  }

  #fill(state: number, symbol: number): number {
    if (this.#stepsLeft <= 0) return UNKNOWN
    const next = this.#follow(this.#states.get(state)!, symbol)
    return (this.#table[state + symbol] = next)
  }

  #follow({ before, threads }: State, symbol: number): number {
    const pending: Thread[] = [{ pc: PATTERN_START, counters: [] }, ...threads]
    const seen = new Set<string>()
    const survivors = new Map<string, Thread>()
    for (let thread; (thread = pending.pop());) {
      if (seen.size === seen.add(nameOf(thread)).size) continue
      this.#stepsLeft -= 1
      const result = seen.size <= MOST_STEPS && step(this.#code, thread, before, symbol)
      if (!result) return MAY_MATCH
      if (result.here) pending.push(...result.here)
      if (result.behind) survivors.set(nameOf(result.behind), result.behind)
    }
    return this.#stateOf(sortOf(symbol), survivors)
  }

  #stateOf(before: number, threads: Map<string, Thread>): number {
    const name = `${before} ${[...threads.keys()].sort().join(' ')}`
    const known = this.#byName.get(name)
    if (known !== undefined) return known
    if (this.#states.size === MOST_STATES || this.bytes > MOST_BYTES) return MAY_MATCH
    const state = (this.#states.size + 1) * ROW
    this.#states.set(state, { before, threads: [...threads.values()] })
    this.#byName.set(name, state)
    this.bytes += 8 * name.length + THREAD_BYTES * (threads.size + 1)
    if (state >= this.#table.length) {
      const larger = new Uint16Array(2 * Math.max(state, FIRST_BUSY))
      larger.set(this.#table)
      this.bytes += larger.byteLength - this.#table.byteLength
      this.#table = larger
    }
    return state
  }
}

/** A scan in which no match has begun. */
function idleAt(text: Uint8Array | Uint16Array, at: number): Scan {
  const before = at === 0 ? EDGE : sortOf(Math.min(text[at - 1]!, NOT_ASCII))
  return { state: (1 + SORTS.indexOf(before)) * ROW, at, candidate: at }
}

/** Reads on to `end`, or to a cell that names no state. It stands alone so that V8 optimises it early and for good. */
function advance(
  scan: Scan,
  table: Uint16Array,
  text: Uint8Array | Uint16Array,
  end: number,
  joinsPairs: boolean,
): void {
  let { state, at, candidate } = scan
  while (at < end) {
    const unit = text[at]!
    const next = table[state + (unit < 128 ? unit : NOT_ASCII)]!
    if (next <= MAY_MATCH) break
    at += unit >= 0xd800 && joinsPairs && isPairAt(text, at) ? 2 : 1
    // Without a branch, which the processor would mispredict at each word: all ones if the state is not busy.
    candidate += (at - candidate) & ((next - FIRST_BUSY) >> 31)
    state = next
  }
  scan.state = state
  scan.at = at
  scan.candidate = candidate
}

function isPairAt(text: Uint8Array | Uint16Array, at: number): boolean {
  return at >= 0 && at + 1 < text.length && text[at]! >> 10 === 0xd800 >> 10 && text[at + 1]! >> 10 === 0xdc00 >> 10
}
