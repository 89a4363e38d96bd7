function isCompound(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return isCompound(value) && !Array.isArray(value)
}

/** A field's own value, so that a name such as `constructor` is plain data. */
export function fieldOf(record: Record<string, unknown>, name: string): unknown {
  return Object.hasOwn(record, name) ? record[name] : undefined
}

/**
 * Compares plain data by value; a key that holds `undefined` counts as absent. Each pair of objects is visited once.
 * `util.isDeepStrictEqual` guards against cycles only, and takes exponential time on shared references.
 */
export function isSameData(left: unknown, right: unknown): boolean {
  if (Object.is(left, right)) return true
  const visited = new Map<Record<string, unknown>, Set<Record<string, unknown>>>()
  const pending: [unknown, unknown][] = [[left, right]]
  for (let pair = pending.pop(); pair; pair = pending.pop()) {
    const [one, other] = pair
    if (Object.is(one, other)) continue
    if (!isCompound(one) || !isCompound(other) || Array.isArray(one) !== Array.isArray(other)) return false
    if (Array.isArray(one) && one.length !== other.length) return false
    const partners = visited.get(one) ?? new Set()
    if (partners.has(other)) continue
    visited.set(one, partners.add(other))
    for (const key of Object.keys(one)) pending.push([one[key], fieldOf(other, key)])
    if (Object.keys(other).some((key) => other[key] !== undefined && !Object.hasOwn(one, key))) return false
  }
  return true
}
