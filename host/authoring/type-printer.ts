import type * as z from 'zod'
import { notesOf } from '../../runtime/contract/rows/describe.js'

type Schema = z.core.$ZodType

/**
 * Who holds a value, which decides the details of its type. An `argument` may leave out what has a default. An `event`
 * has it all. A call's `value` is the mod's own, so its lists can be changed.
 */
export type Role = 'argument' | 'event' | 'value'

/** Past this many characters, an object or a union takes a line for each part. */
const WIDTH = 96

const definitionOf = (schema: Schema): z.core.$ZodTypes['_zod']['def'] => (schema as z.core.$ZodTypes)._zod.def

export const indent = (text: string): string => text.replace(/^(?=.)/gm, '  ')
export const literal = (value: unknown): string => (typeof value === 'string' ? `'${value}'` : String(value))
export const propertyName = (name: string): string => (/^[A-Za-z_$][\w$]*$/.test(name) ? name : literal(name))

const fitsLine = (line: string): boolean => line.length <= WIDTH && !line.includes('\n')

export function block(members: readonly string[]): string {
  return `{\n${indent(members.join('\n'))}\n}`
}

export function objectOf(members: readonly string[]): string {
  const line = members.length === 0 ? '{}' : `{ ${members.join('; ')} }`
  return fitsLine(line) ? line : block(members)
}

export function unionOf(arms: readonly string[]): string {
  const distinct = [...new Set(arms)]
  const line = distinct.join(' | ')
  const hasObjects = distinct.filter((arm) => arm.startsWith('{')).length > 1
  return !hasObjects || fitsLine(line) ? line : `\n${indent(distinct.map((arm) => `| ${arm}`).join('\n'))}`
}

/** Joins a type to what stands before it, such as `name:`. A union of several lines brings its own line break. */
export function after(head: string, type: string): string {
  return type.startsWith('\n') ? head + type : `${head} ${type}`
}

function isOptional(schema: Schema, role: Role): boolean {
  const { description, isUsual } = notesOf(schema)
  const definition = definitionOf(schema)
  if (description) return isOptional(description(), role)
  switch (definition.type) {
    case 'optional':
      return role === 'argument' || !isUsual
    case 'default':
    case 'prefault':
      return role === 'argument'
    case 'catch':
      return isOptional(definition.innerType, role)
    case 'pipe':
      return isOptional(definition.in, role)
    default:
      return false
  }
}

/** Writes schemas as TypeScript, and collects the types that they name. */
export class TypePrinter {
  readonly named = new Map<string, string>()
  readonly #spellsOutAbsent: boolean

  /** With `spellsOutAbsent`, the arms of a result list each other's fields, so `answer.deny` can be read at once. */
  constructor({ spellsOutAbsent }: { spellsOutAbsent: boolean }) {
    this.#spellsOutAbsent = spellsOutAbsent
  }

  /** The type of a field or parameter, which its `?` makes optional. */
  member(name: string, schema: Schema, role: Role): string {
    return after(`${propertyName(name)}${isOptional(schema, role) ? '?' : ''}:`, this.#present(schema, role))
  }

  type(schema: Schema, role: Role): string {
    const present = this.#present(schema, role)
    return isOptional(schema, role) ? unionOf([present, 'undefined']) : present
  }

  #present(schema: Schema, role: Role): string {
    const { typeName } = notesOf(schema)
    if (typeName === undefined) return this.#spelled(schema, role)
    if (!this.named.has(typeName)) {
      // A type that holds itself finds its name taken.
      this.named.set(typeName, '')
      this.named.set(typeName, this.#spelled(schema, role === 'argument' ? 'event' : role))
    }
    return typeName
  }

  #spelled(schema: Schema, role: Role): string {
    const { description, isExclusive } = notesOf(schema)
    if (description) return this.#present(description(), role)
    const definition = definitionOf(schema)
    switch (definition.type) {
      case 'optional':
      case 'default':
      case 'prefault':
      case 'catch':
      case 'nonoptional':
        return this.#present(definition.innerType, role)
      case 'pipe':
        return this.#present(definition.in, role)
      case 'nullable':
        return unionOf([this.#present(definition.innerType, role), 'null'])
      case 'literal':
        return unionOf(definition.values.map(literal))
      case 'enum':
        return unionOf(Object.values(definition.entries).map(literal))
      case 'array':
        return listOf(this.type(definition.element, role), role)
      case 'record':
        return `Record<string, ${this.type(definition.valueType, role)}>`
      case 'object':
        return objectOf(this.members(schema, role))
      case 'union':
        return isExclusive && this.#spellsOutAbsent
          ? this.#exclusive(definition.options, role)
          : unionOf(definition.options.map((arm) => this.type(arm, role)))
      case 'string':
      case 'number':
      case 'boolean':
      case 'void':
      case 'never':
      case 'unknown':
        return definition.type
      default:
        throw new TypeError(`A schema of the kind ${definition.type} needs a description.`)
    }
  }

  /** The members of an object's type. */
  members(schema: Schema, role: Role): string[] {
    const definition = definitionOf(schema)
    const others = definition.type === 'object' && !notesOf(schema).hidesOtherFields ? definition.catchall : undefined
    const isOpen = others !== undefined && definitionOf(others).type !== 'never'
    const listed = Object.entries(shapeOf(schema)).map(([name, field]) => this.member(name, field, role))
    return isOpen ? [...listed, '[field: string]: unknown'] : listed
  }

  #exclusive(arms: readonly Schema[], role: Role): string {
    const all = arms.flatMap((arm) => Object.keys(shapeOf(arm)))
    const absentFrom = (arm: Schema): string[] =>
      all.filter((name) => !(name in shapeOf(arm))).map((name) => `${name}?: undefined`)
    return unionOf(arms.map((arm) => objectOf([...this.members(arm, role), ...absentFrom(arm)])))
  }
}

export function shapeOf(schema: Schema): z.core.$ZodShape {
  const definition = definitionOf(schema)
  return definition.type === 'object' ? definition.shape : {}
}

function listOf(item: string, role: Role): string {
  const isCompound = !/^\w+$/.test(item) && !/^\{[^|]*\}$/.test(item)
  return `${role === 'value' ? '' : 'readonly '}${isCompound ? `(${item})` : item}[]`
}
