/**
 * Levels of nesting allowed for the message around a payload. The worker enforces the exact limit; this protects the
 * stack.
 */
const ENVELOPE_DEPTH = 4

/** The slow way out of a realm, for values that the engine cannot write: it reads getters and drops functions. */
export function toPlain(value: unknown, mostDepth: number): { copy: unknown; hadFunctions: boolean } {
  const copies = new Map<object, unknown>()
  let hadFunctions = false

  function copyOf(item: unknown, depth: number): unknown {
    if (typeof item === 'function') hadFunctions = true
    if (typeof item === 'function' || typeof item === 'symbol') return undefined
    if (typeof item !== 'object' || item === null) return item
    if (item instanceof Date) return item.toJSON()
    if (item instanceof Number || item instanceof String || item instanceof Boolean) return item.valueOf()
    if (copies.has(item)) return copies.get(item)
    if (depth > mostDepth + ENVELOPE_DEPTH)
      throw new RangeError(`the value nests deeper than limits.payloadDepth (${mostDepth})`)
    if (Array.isArray(item)) {
      const list: unknown[] = []
      copies.set(item, list)
      for (let i = 0; i < item.length; i++) list.push(copyOf(item[i], depth + 1))
      return list
    }
    // Without a prototype, `__proto__` is a key like any other.
    const fields = Object.create(null) as Record<string, unknown>
    copies.set(item, fields)
    for (const key of Object.keys(item)) {
      const field = (item as Record<string, unknown>)[key]
      const copy = copyOf(field, depth + 1)
      if (typeof field !== 'function') fields[key] = copy
    }
    return fields
  }

  const copy = copyOf(value, 0)
  return { copy, hadFunctions }
}

/**
 * Restores shared references. The worker sends real dates as text, so `new Date(n)` is free to mean "the nth object
 * again".
 */
export function relink(root: object): void {
  const objects: unknown[] = []
  function visit(object: Record<string, unknown>): void {
    objects.push(object)
    if (ArrayBuffer.isView(object)) return void objects.push(object.buffer)
    for (const key of Object.keys(object)) {
      const field = object[key]
      if (field instanceof Date) Object.defineProperty(object, key, { value: objects[field.getTime()] })
      else if (typeof field === 'object' && field !== null) visit(field as Record<string, unknown>)
    }
  }
  visit(root as Record<string, unknown>)
}

const { freeze, isFrozen, values } = Object

/** A frozen object is taken to be frozen throughout, which ends cycles and spares what an event already holds. */
export function deepFreeze<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null || isFrozen(value) || ArrayBuffer.isView(value)) return value
  const fields = values(freeze(value))
  for (let i = 0; i < fields.length; i++) if (typeof fields[i] === 'object') deepFreeze(fields[i])
  return value
}
