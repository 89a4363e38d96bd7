import { giveWay } from '../../../runtime/base/turns.js'

/** About how much of the file is parsed in one go. */
const PIECE_BYTES = 65_536

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}')
const BEFORE_ENTRIES = /"entries"\s*:\s*$/

export interface SplitStore {
  /** The file with an empty list of entries. */
  frame: Buffer
  /** The inside of that list, cut at commas. */
  pieces: Buffer[]
}

/**
 * Cuts up a store's file, which `JSON.parse` would take too long over as a whole. It checks nothing, and leaves whole
 * a file in which it finds no list of entries.
 */
export async function splitEntries(bytes: Buffer): Promise<SplitStore> {
  const pieces: Buffer[] = []
  let [depth, listStart, pieceStart, isInText] = [0, 0, 0, false]
  for (let at = 0, pauseAt = PIECE_BYTES; at < bytes.length; at++) {
    if (at > pauseAt) {
      pauseAt += PIECE_BYTES
      await giveWay()
    }
    const byte = bytes[at]
    if (byte === QUOTE) isInText = !isInText
    else if (isInText) at += byte === BACKSLASH ? 1 : 0
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      const isList = ++depth === 2 && byte === OPEN_LIST
      if (isList && BEFORE_ENTRIES.test(bytes.toString('latin1', Math.max(0, at - 64), at)))
        listStart = pieceStart = at + 1
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      if (--depth !== 1 || listStart === 0) continue
      pieces.push(bytes.subarray(pieceStart, at))
      return { frame: Buffer.concat([bytes.subarray(0, listStart), bytes.subarray(at)]), pieces }
    } else if (byte === COMMA && depth === 2 && listStart > 0 && at - pieceStart > PIECE_BYTES) {
      pieces.push(bytes.subarray(pieceStart, at))
      pieceStart = at + 1
    }
  }
  return { frame: bytes, pieces: [] }
}
