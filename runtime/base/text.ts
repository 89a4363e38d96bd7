/// <reference lib="es2024.string" />

/**
 * Passes each string in plain data through `change`. Whatever holds no changed string is kept, not copied, and a part
 * that is reached twice is visited once. Keys, and objects of any class, stay as they are.
 */
export function mapText<Value>(value: Value, change: (text: string) => string): Value {
  let visited: Map<object, unknown> | undefined

  function visit(item: unknown): unknown {
    if (typeof item === 'string') return change(item)
    if (!isPlain(item)) return item
    visited ??= new Map()
    if (visited.has(item)) return visited.get(item)
    visited.set(item, item)
    let copy: object | undefined
    for (const key of Array.isArray(item) ? item.keys() : Object.keys(item)) {
      const field: unknown = Reflect.get(item, key)
      const changed = visit(field)
      if (!Object.is(changed, field))
        Reflect.set((copy ??= Array.isArray(item) ? [...item] : { ...item }), key, changed)
    }
    if (copy) visited.set(item, copy)
    return copy ?? item
  }

  return visit(value) as Value
}

function isPlain(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false
  const prototype: unknown = Object.getPrototypeOf(value)
  return Array.isArray(value) || prototype === Object.prototype || prototype === null
}

/** Replaces each lone half of a surrogate pair, as `slice` leaves them. Model APIs refuse a request that has one. */
export function wellFormed<Value>(value: Value): Value {
  return mapText(value, (text) => text.toWellFormed())
}

/** What moves the cursor, starts an escape sequence or reorders text. Tabs and line feeds are left. */
const UNSAFE = /[^\P{Cc}\t\n]|[\p{Bidi_Control}\u2028\u2029]/gu

/** Writes control characters as `\uXXXX`, which also keeps JSON valid. */
export function safeText(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)
}
