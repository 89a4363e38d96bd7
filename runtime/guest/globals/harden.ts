import { putOwn } from './define.js'

/** Values that now lie behind getters, where the walk in `harden` does not look. */
const hidden: unknown[] = []

/**
 * A frozen prototype's property forbids `object.key = value` on everything that inherits it.
 * An accessor keeps the prototype's value fixed and lets such an assignment make an own property.
 */
export function allowShadowing(prototype: object, keys: PropertyKey[]): void {
  for (const key of keys) {
    const descriptor = Object.getOwnPropertyDescriptor(prototype, key)
    if (!descriptor || !('value' in descriptor)) continue
    const value: unknown = descriptor.value
    Object.defineProperty(prototype, key, {
      get: () => value,
      set(this: object, own: unknown) {
        if (this === prototype) throw new TypeError(`'${String(key)}' is read-only: built-ins are frozen`)
        putOwn(this, key, own)
      },
    })
    hidden.push(value)
  }
}

/** Closes one object and returns what it leads to. */
function close(value: object): unknown[] {
  const keys = Reflect.ownKeys(value)
  // A method's name and length are read-only as they are. Freezing it would give it a shape of its own in QuickJS.
  if (typeof value === 'function' && keys.every((key) => key === 'name' || key === 'length')) {
    Object.preventExtensions(value)
    return []
  }
  return [Object.getPrototypeOf(Object.freeze(value)), ...membersOf(value, keys)]
}

/** The values, getters and setters of an object's own properties. */
export function membersOf(value: object, keys: PropertyKey[] = Reflect.ownKeys(value)): unknown[] {
  const members: unknown[] = []
  for (const key of keys) {
    const descriptor = Object.getOwnPropertyDescriptor(value, key) as Record<string, unknown>
    members.push(descriptor.value, descriptor.get, descriptor.set)
  }
  return members
}

/** Freezes everything that `roots` lead to. Beyond the roots, an object that is closed already counts as done. */
export function harden(roots: unknown[]): void {
  const objects = [...roots, ...hidden.splice(0)].filter((root): root is object => Object(root) === root)
  const pending = objects.flatMap((root) => (root === globalThis ? [] : close(root)))
  while (pending.length > 0) {
    const value = pending.pop() as object
    if (Object.isExtensible(value) && value !== globalThis) pending.push(...close(value))
  }
}
