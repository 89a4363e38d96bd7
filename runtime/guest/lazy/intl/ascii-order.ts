/** Printable ASCII in the order of Unicode's root collation, which English uses unchanged. */
const ORDER = ' _-,;:!?.\'"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz'
const RANKS = Array.from({ length: 128 }, (_, code) => ORDER.indexOf(String.fromCharCode(code).toLowerCase()))
const OTHER_THAN_PRINTABLE_ASCII = /[^ -~]/

/**
 * What English collation answers for two texts of printable ASCII; undefined for others.
 * Sorting a thousand names through the bridge would use up a slice on a shared worker.
 */
export function compareAscii(left: string, right: string): number | undefined {
  if (OTHER_THAN_PRINTABLE_ASCII.test(left + right)) return undefined
  const shared = Math.min(left.length, right.length)
  let byCase = 0
  for (let index = 0; index < shared; index++) {
    const a = left.charCodeAt(index)
    const b = right.charCodeAt(index)
    if (a === b) continue
    const byRank = (RANKS[a] as number) - (RANKS[b] as number)
    if (byRank !== 0) return Math.sign(byRank)
    byCase ||= b - a
  }
  return Math.sign(left.length - right.length || byCase)
}
