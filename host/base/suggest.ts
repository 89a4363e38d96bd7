import { closest, distance } from 'fastest-levenshtein'

const LONGEST_NAME = 100

/** A sentence, with a leading space, that offers the known name nearest to a misspelt one. Empty if none is near. */
export function didYouMean(name: string, known: readonly string[]): string {
  if (known.length === 0 || name.length > LONGEST_NAME) return ''
  const nearest = known.find((other) => other.toLowerCase() === name.toLowerCase()) ?? closest(name, known)
  const isNear = distance(name.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, name.length / 3)
  return isNear ? ` Did you mean "${nearest}"?` : ''
}
