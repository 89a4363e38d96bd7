import { ANYWHERE, isUnicode, nameOf, NOT_ASCII, PATTERN_START, step, type Thread } from './bytecode.js'

/** With fewer positions, reading every unit is as quick as skipping. */
const LENGTH = { least: 3, most: 16 }
/** A position that takes more symbols than this rules out too little of a text. */
const MOST_SYMBOLS = 40
/** Instructions that may be reached at one position, and that may read a symbol in the whole prefix. */
const MOST_INSTRUCTIONS = 64

const SYMBOLS = Array.from({ length: NOT_ASCII + 1 }, (_, symbol) => symbol)

/** What the first units of every match are like. */
export interface Prefix {
  length: number
  /** For each symbol, a bit for each position at which it can stand. */
  positions: Uint16Array
}

interface Reach {
  symbols: number[]
  /** The threads behind one of these symbols. */
  threads: Thread[]
}

/** The prefix of a pattern, if it has one that is worth looking for. */
export function prefixOf(code: Buffer): Prefix | undefined {
  const positions = new Uint16Array(SYMBOLS.length)
  const symbolsByPc = new Map<number, number[]>()
  let threads: Thread[] = [{ pc: PATTERN_START, counters: [] }]
  let length = 0
  while (length < LENGTH.most) {
    const reach = reachOf(code, threads, symbolsByPc)
    if (!reach || reach.symbols.length > MOST_SYMBOLS) break
    // Such a symbol may be two units long.
    if (isUnicode(code) && reach.symbols.includes(NOT_ASCII)) break
    for (const symbol of reach.symbols) positions[symbol]! |= 1 << length
    threads = reach.threads
    length += 1
  }
  return length >= LENGTH.least ? { length, positions } : undefined
}

/** What threads can read next. Returns nothing if one of them may have matched, or if they are too many. */
function reachOf(code: Buffer, threads: Thread[], symbolsByPc: Map<number, number[]>): Reach | undefined {
  const [pending, seen, symbols] = [[...threads], new Set<string>(), new Set<number>()]
  const survivors: Thread[] = []
  for (let thread: Thread | undefined; (thread = pending.pop());) {
    if (seen.size === seen.add(nameOf(thread)).size) continue
    const run = (symbol: number): ReturnType<typeof step> => step(code, thread!, ANYWHERE, symbol)
    const result = Math.max(seen.size, symbolsByPc.size) <= MOST_INSTRUCTIONS && run(NOT_ASCII)
    if (!result) return undefined
    if (result.here) {
      pending.push(...result.here)
      continue
    }
    const taken = symbolsByPc.get(thread.pc) ?? SYMBOLS.filter((symbol) => run(symbol)?.behind)
    symbolsByPc.set(thread.pc, taken)
    for (const symbol of taken) symbols.add(symbol)
    if (taken.length > 0) survivors.push(run(taken[0]!)!.behind!)
  }
  return { symbols: [...symbols], threads: survivors }
}

/**
 * Skips to the first position at which the prefix may begin, or to about `end`. It reads a window of the prefix's length
 * backwards, and moves on behind the first unit with which that is no part of the prefix (the algorithm SBNDM).
 */
export function skip({ length, positions }: Prefix, text: Uint8Array | Uint16Array, at: number, end: number): number {
  while (at + length <= end) {
    let back = at + length
    for (let fits = -1; fits !== 0;) {
      if (back === at) return at
      const unit = text[--back]!
      fits = (fits >> 1) & positions[unit < 128 ? unit : NOT_ASCII]!
    }
    at = back + 1
  }
  return at
}
