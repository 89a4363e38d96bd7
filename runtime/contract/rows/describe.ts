import type * as z from 'zod'

/** What a schema tells the generators of types, JSON Schema and the reference. Checking never reads it. */
export interface Notes {
  /** The schema to show in its place, built only when it is shown. */
  description?(): z.ZodType
  /** The name under which authors know the type. */
  typeName?: string
  /** On an optional field: a host may leave it out, but Claude Code never does, so mods read it without a check. */
  isUsual?: true
  /** On a loose object: other fields pass, but are no part of its type. */
  hidesOtherFields?: true
  /** On a union: no value fits two arms, so the fields of one arm can be read as `undefined` on the others. */
  isExclusive?: true
}

/** Notes are kept in the schema's definition, which `refine`, `extend` and the like carry into their copies. */
export function noted<Schema extends z.ZodType>(schema: Schema, notes: Notes): Schema {
  Object.assign(schema.def, notes)
  return schema
}

export function notesOf(schema: z.core.$ZodType): Notes {
  return schema._zod.def as Notes
}

/** Checks as `checker` does, and is typed and shown as `description`. */
export function described<Value>(checker: z.ZodType, description: () => z.ZodType<Value>): z.ZodType<Value> {
  return noted(checker, { description }) as z.ZodType<Value>
}

export function named<Schema extends z.ZodType>(typeName: string, schema: Schema): Schema {
  return noted(schema, { typeName })
}

export function usual<Schema extends z.ZodType>(schema: Schema): z.ZodOptional<Schema> {
  return noted(schema.optional(), { isUsual: true })
}
