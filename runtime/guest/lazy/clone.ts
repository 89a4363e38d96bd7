import { define, namedError, putOwn } from '../globals/define.js'

type Copy = <Value>(value: Value) => Value
type ViewClass = new (buffer: ArrayBufferLike, offset: number, length: number) => object

const ERROR_CLASSES = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError]
const BOXES = [Boolean, Number, String, BigInt]

function refuse(what: string): never {
  throw namedError('DataCloneError', `structuredClone cannot copy ${what}`)
}

/** The copy of `source` without its members, which may lead back to it. */
function shellOf(source: object, copy: Copy): object {
  if (Array.isArray(source)) return Object.assign([], { length: source.length })
  const prototype: unknown = Object.getPrototypeOf(source)
  if (prototype === Object.prototype || prototype === null) return {}
  if (source instanceof Map) return new Map()
  if (source instanceof Set) return new Set()
  if (source instanceof Date) return new Date(source.getTime())
  if (source instanceof RegExp) return new RegExp(source.source, source.flags)
  if (source instanceof ArrayBuffer) return source.slice(0)
  if (source instanceof Error) return new (ERROR_CLASSES.find((each) => each.name === source.name) ?? Error)()
  if (BOXES.some((Box) => source instanceof Box)) return Object(source.valueOf())
  if (!ArrayBuffer.isView(source)) refuse('an instance of a class')
  const View = Reflect.get(globalThis, Reflect.get(source, Symbol.toStringTag)) as ViewClass
  return new View(copy(source.buffer), source.byteOffset, Reflect.get(source, 'length') ?? source.byteLength)
}

function fill(shell: object, source: object, copy: Copy): void {
  if (Array.isArray(shell) || Object.getPrototypeOf(shell) === Object.prototype) {
    for (const key of Object.keys(source)) {
      const value = copy((source as Record<string, unknown>)[key])
      if (key in shell) putOwn(shell, key, value)
      else (shell as Record<string, unknown>)[key] = value
    }
  } else if (shell instanceof Map) {
    for (const [key, value] of source as typeof shell) shell.set(copy(key), copy(value))
  } else if (shell instanceof Set) {
    for (const value of source as typeof shell) shell.add(copy(value))
  } else if (source instanceof Error) {
    define(shell, { message: String(source.message), stack: source.stack })
    if ('cause' in source) define(shell, { cause: copy(source.cause) })
  }
}

function structuredClone(root: unknown): unknown {
  const copies = new Map<object, object>()
  const copy = <Value>(value: Value): Value => {
    if (typeof value === 'function' || typeof value === 'symbol') refuse(`a ${typeof value}`)
    if (typeof value !== 'object' || value === null) return value
    if (!copies.has(value)) copies.set(value, shellOf(value, copy))
    return copies.get(value) as Value
  }
  const result = copy(root)
  // A Map's iteration reaches entries added meanwhile, so depth costs no stack.
  copies.forEach((shell, source) => fill(shell, source, copy))
  return result
}

export default (): object => ({ structuredClone })
