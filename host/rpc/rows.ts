import * as z from 'zod'

export const session = z
  .string()
  .min(1)
  .max(256)
  .describe("The client's name for the session, unique on its connection")

export function method<Params extends z.ZodType, Result extends z.ZodType>(
  params: Params,
  result: Result,
): { params: Params; result: Result } {
  return { params, result }
}

export function onSession<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ session: typeof session } & Shape, z.core.$strict> {
  return z.strictObject({ session, ...shape })
}
