/** Adds members the way the language adds built-ins: hidden from `for...in` and `Object.keys`. */
export function define(target: object, members: object): void {
  for (const key of Reflect.ownKeys(members)) {
    Object.defineProperty(target, key, { value: Reflect.get(members, key), writable: true, configurable: true })
  }
}

/** Makes an ordinary own property without running a setter or meeting a frozen prototype. */
export function putOwn(target: object, key: PropertyKey, value: unknown): void {
  Object.defineProperty(target, key, { value, writable: true, enumerable: true, configurable: true })
}

export function tag(target: object, name: string): void {
  Object.defineProperty(target, Symbol.toStringTag, { value: name, configurable: true })
}

/** Stands in for a DOMException, which mods tell apart by `name`. */
export function namedError(name: string, message: string): Error {
  const error = new Error(message)
  define(error, { name })
  return error
}
