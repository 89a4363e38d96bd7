/** Reads the bytecode to which the pinned QuickJS compiles a regular expression. */

export const FLAG = { unicode: 16, sticky: 32, unicodeSets: 256 }
/** Flags, two counts, and at byte 4 the length of the code that follows. */
export const HEADER_BYTES = 8
/** The first 11 bytes of code are a loop that tries the pattern at each position. */
export const PATTERN_START = HEADER_BYTES + 11

/** A symbol is an ASCII code or one of these two. */
export const NOT_ASCII = 128
export const EDGE = 129

/** One of each sort of symbol that `^`, `$` and `\b` can tell apart. */
const [LETTER, LINE_FEED, BLANK] = [0x61, 0x0a, 0x20]
export const SORTS = [EDGE, NOT_ASCII, LETTER, LINE_FEED, BLANK]

/** In place of a sort: at any place in a text, so that `^`, `$` and `\b` all pass. */
export const ANYWHERE = -1

export function sortOf(symbol: number): number {
  if (symbol >= NOT_ASCII) return symbol
  if (symbol === 0x0a || symbol === 0x0d) return LINE_FEED
  return /\w/.test(String.fromCharCode(symbol)) ? LETTER : BLANK
}

/** By opcode. A name that ends in `I` ignores case. */
const OPERATIONS = [
  'invalid',
  'char',
  'charI',
  'char32',
  'char32I',
  'dot',
  'any',
  'space',
  'notSpace',
  'textStart',
  'lineStart',
  'textEnd',
  'lineEnd',
  'goto',
  'split',
  'split',
  'match',
  'match',
  'match',
  'save',
  'save',
  'saveReset',
  'loop',
  'loopSplit',
  'loopSplit',
  'loopSplit',
  'loopSplit',
  'setCounter',
  'boundary',
  'boundaryI',
  'notBoundary',
  'notBoundaryI',
  'backReference',
  'backReference',
  'backReference',
  'backReference',
  'range',
  'rangeI',
  'range32',
  'range32I',
  'lookAround',
  'lookAround',
  'notePosition',
  'checkAdvance',
] as const

/** Under the flags `u` and `v`, the Kelvin sign folds to k and the long s to s. */
const FOLDS_FROM_BEYOND_ASCII = [0x6b, 0x73]

/** More optional rounds than this are taken as any number of them, so that `{8,}` needs few states. */
const MOST_COUNTED_ROUNDS = 32

/** One way of being partway through the pattern: the next instruction, and the rounds left to the loops around it. */
export interface Thread {
  pc: number
  counters: readonly number[]
}

export const nameOf = ({ pc, counters }: Thread): string => `${pc}:${counters.join()}`

/** Where one instruction leads. */
export interface Step {
  /** The threads that go on at the same position. */
  here?: Thread[]
  /** The thread that goes on behind the symbol. */
  behind?: Thread | undefined
}

/**
 * Runs one instruction of a thread that stands before `symbol`, behind a symbol of the sort `before`. Returns nothing
 * if the thread may have matched. Wherever the exact answer would take more than that to know, the thread goes on: it
 * passes any look-around, and a character beyond ASCII may be any such character.
 */
export function step(code: Buffer, { pc, counters }: Thread, before: number, symbol: number): Step | undefined {
  const at = (offset: number, kept = counters): Thread => ({ pc: pc + offset, counters: kept })
  /** An instruction that jumps ends in the distance. */
  const jump = (size: number, kept = counters): Thread => at(size + code.readInt32LE(pc + size - 4), kept)
  const passes = (holds: boolean, size = 1): Step => ({ here: holds || before === ANYWHERE ? [at(size)] : [] })
  const takes = (holds: boolean, size = 1): Step => ({ behind: holds && symbol !== EDGE ? at(size) : undefined })
  const operation = OPERATIONS[code[pc]!]
  const ignoresCase = operation?.endsWith('I') === true
  const isWithin = (low: number, high: number): boolean => {
    const has = (char: number): boolean => low <= char && char <= high
    if (symbol !== NOT_ASCII) return has(ignoresCase ? foldCase(code, symbol) : symbol)
    return high >= NOT_ASCII || (ignoresCase && isUnicode(code) && FOLDS_FROM_BEYOND_ASCII.some(has))
  }

  switch (operation) {
    case 'char':
    case 'charI':
    case 'char32':
    case 'char32I': {
      const width = operation.includes('32') ? 4 : 2
      const char = code.readUIntLE(pc + 1, width)
      return takes(isWithin(char, char), 1 + width)
    }
    case 'range':
    case 'rangeI':
    case 'range32':
    case 'range32I': {
      const width = operation.includes('32') ? 4 : 2
      const size = 3 + 2 * width * code.readUInt16LE(pc + 1)
      // The ranges are in order, so at most 128 lie before the first that reaches beyond ASCII.
      for (let range = pc + 3; range < pc + size; range += 2 * width) {
        const high = code.readUIntLE(range + width, width)
        if (isWithin(code.readUIntLE(range, width), high)) return takes(true, size)
        if (high >= NOT_ASCII) break
      }
      return takes(false)
    }
    case 'any':
      return takes(true)
    case 'dot':
      return takes(sortOf(symbol) !== LINE_FEED)
    case 'space':
    case 'notSpace':
      return takes(symbol === NOT_ASCII || /\s/.test(String.fromCharCode(symbol)) === (operation === 'space'))
    case 'textStart':
      return passes(before === EDGE)
    case 'textEnd':
      return passes(symbol === EDGE)
    case 'lineStart':
      return passes(before !== LETTER && before !== BLANK)
    case 'lineEnd':
      return passes(sortOf(symbol) !== LETTER && sortOf(symbol) !== BLANK)
    case 'boundary':
    case 'boundaryI':
    case 'notBoundary':
    case 'notBoundaryI': {
      // Without case, the long s and the Kelvin sign are letters.
      if (ignoresCase && (before === NOT_ASCII || symbol === NOT_ASCII)) return passes(true)
      const isBoundary = (before === LETTER) !== (sortOf(symbol) === LETTER)
      return passes(isBoundary === operation.startsWith('boundary'))
    }
    case 'goto':
    case 'lookAround':
      return { here: [jump(5)] }
    case 'split':
      return { here: [at(5), jump(5)] }
    case 'save':
    case 'notePosition':
    case 'checkAdvance':
      return passes(true, 2)
    case 'saveReset':
      return passes(true, 3)
    case 'setCounter':
      return { here: [at(6, [...counters, code.readUInt32LE(pc + 2)])] }
    case 'loop':
    case 'loopSplit': {
      const [size, optional] = operation === 'loop' ? [6, 0] : [10, code.readUInt32LE(pc + 2)]
      const outer = counters.slice(0, -1)
      const left = counters.at(-1)! - 1
      const again = jump(size, [...outer, optional > MOST_COUNTED_ROUNDS ? Math.max(left, optional) : left])
      return { here: [...(left > 0 ? [again] : []), ...(left <= optional ? [at(size, outer)] : [])] }
    }
    default:
      return undefined
  }
}

export function isUnicode(code: Buffer): boolean {
  return (code.readUInt16LE(0) & (FLAG.unicode | FLAG.unicodeSets)) !== 0
}

/** QuickJS compares in lower case under the flags `u` and `v`, and otherwise in upper case. */
function foldCase(code: Buffer, symbol: number): number {
  const char = String.fromCharCode(symbol)
  return (isUnicode(code) ? char.toLowerCase() : char.toUpperCase()).charCodeAt(0)
}
