import { tag } from '../../globals/define.js'

/** Gives each class the name of its key, which minifying took away, and a `Symbol.toStringTag`. */
export function named<Classes extends Record<string, { prototype: object }>>(classes: Classes, prefix = ''): Classes {
  for (const [name, Class] of Object.entries(classes)) {
    Object.defineProperty(Class, 'name', { value: name })
    tag(Class.prototype, prefix + name)
  }
  return classes
}
