import * as z from 'zod'

/** Gives a schema the library's type for its values. The schema checks their outline, and their reader the rest. */
export function taking<Value>(schema: z.ZodType): z.ZodType<Value, Value> {
  return schema as z.ZodType<Value, Value>
}

/** Any function. `z.function` would wrap it. */
export function callable<Value>(error: string = 'a function'): z.ZodType<Value, Value> {
  return z.custom<Value>((value) => typeof value === 'function', error)
}

/** `taking`, for a schema that is built at its first use. */
export function lazily<Value>(build: () => z.ZodType): z.ZodType<Value, Value> {
  return taking(z.lazy(build))
}
