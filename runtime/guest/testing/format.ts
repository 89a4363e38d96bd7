import { Asymmetric, isObject, type Fields } from './equality.js'

/** A longer value is written one member to a line. */
const LINE_WIDTH = 60
/** Past these, the rest is elided: printing must end soon even for a huge or much-shared structure. */
const MAX_VALUES = 2000
const MAX_DEPTH = 32

export function formatKey(key: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key)
}

function formatPrimitive(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value)
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value === 'function') return value.name ? `[Function ${value.name}]` : '[Function]'
  return Object.is(value, -0) ? '-0' : String(value)
}

/** The text of an object whose members are not listed. */
function formatOpaque(value: object): string | undefined {
  if (value instanceof Asymmetric) return value.text
  if (value instanceof Error) return `${value.name}: ${value.message}`
  if (value instanceof RegExp) return String(value)
  if (value instanceof Date) return `Date(${value.toJSON() ?? 'invalid'})`
  const tag: unknown = Reflect.get(value, Symbol.toStringTag)
  const hasOwnText = typeof tag === 'string' && /^(URL|Temporal\.[A-MO-Z])/.test(tag)
  return hasOwnText ? `${tag}(${String(value)})` : undefined
}

/** A class's name and a space; nothing for plain objects and arrays. */
export function classPrefix(value: object): string {
  const name: unknown = Object.getPrototypeOf(value)?.constructor?.name
  return typeof name !== 'string' || ['', 'Object', 'Array'].includes(name) ? '' : `${name} `
}

function enclose(prefix: string, brackets: '[]' | '{}', members: string[]): string {
  if (members.length === 0) return prefix + brackets
  const padding = brackets === '{}' ? ' ' : ''
  const line = `${prefix}${brackets[0]}${padding}${members.join(', ')}${padding}${brackets[1]}`
  if (line.length <= LINE_WIDTH && !line.includes('\n')) return line
  return `${prefix}${brackets[0]}\n  ${members.join(',\n').replaceAll('\n', '\n  ')}\n${brackets[1]}`
}

/** A value as a person would write it, for failure messages and `console.log`. */
export function format(root: unknown): string {
  const ancestors: object[] = []
  let valuesLeft = MAX_VALUES

  function listed<Member>(members: Iterable<Member>, count: number, write: (member: Member) => string): string[] {
    const texts: string[] = []
    for (const member of members) {
      if (valuesLeft-- <= 0) return [...texts, `... ${count - texts.length} more`]
      texts.push(write(member))
    }
    return texts
  }

  function showMembers(value: Fields): string {
    const prefix = classPrefix(value)
    if (value instanceof Set) return enclose(prefix, '{}', listed(value, value.size, show))
    if (value instanceof Map) {
      return enclose(
        prefix,
        '{}',
        listed(value, value.size, ([key, member]) => `${show(key)} => ${show(member)}`),
      )
    }
    if (isList(value)) return enclose(prefix, '[]', listed(value, value.length, show))
    const keys = Object.keys(value)
    return enclose(
      prefix,
      '{}',
      listed(keys, keys.length, (key) => `${formatKey(key)}: ${show(value[key])}`),
    )
  }

  function show(value: unknown): string {
    const depth = ancestors.length
    try {
      if (!isObject(value)) return formatPrimitive(value)
      if (ancestors.includes(value)) return '[Circular]'
      if (ancestors.push(value) > MAX_DEPTH) return '...'
      return formatOpaque(value) ?? showMembers(value)
    } catch {
      // A getter or a proxy threw, which must not hide the failure that is being reported.
      return '[Unreadable]'
    } finally {
      ancestors.length = depth
    }
  }

  return show(root)
}

function isList(value: unknown): value is Iterable<unknown> & { length: number } {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && Symbol.iterator in value)
}
