import type * as z from 'zod'

/** Gives a schema the library's type for its values. The schema checks their outline, and their reader the rest. */
export function taking<Value>(schema: z.ZodType): z.ZodType<Value, Value> {
  return schema as z.ZodType<Value, Value>
}
