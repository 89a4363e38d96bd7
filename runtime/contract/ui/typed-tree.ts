import * as z from 'zod'
import { named } from '../rows/describe.js'
import { typed } from '../rows/shapes.js'
import { ELEMENTS, type ElementRow, type ElementTable, type PropChecks } from './elements.js'
import type { PropCheck } from './prop-values.js'
import type { UiElement } from './tree.js'

type ValuesOf<Checks> = {
  -readonly [Prop in keyof Checks]: Checks[Prop] extends PropCheck<infer Value> ? Value : never
}

type PropsOf<Row extends ElementRow> = Partial<ValuesOf<Row['props']>> &
  (Row extends { required: readonly (infer Prop)[] }
    ? Pick<ValuesOf<Row['props']>, Prop & keyof Row['props']>
    : unknown)

type ElementOf<Type, Row extends ElementRow> = Omit<UiElement, 'type' | 'props' | 'children' | 'hover' | 'ref'> & {
  type: Type
  hover?: Row extends { hover: infer Checks } ? Partial<ValuesOf<Checks>> : undefined
  children?: Row extends { children: string } ? TypedNode[] : undefined
} & (Row extends { required: unknown } ? { props: PropsOf<Row> } : { props?: PropsOf<Row> })

/** A `UiElement` as a union on `type`, with the props of each element. Every tree that a session gives out is one. */
export type TypedElement =
  | { [Type in keyof ElementTable]: ElementOf<Type, ElementTable[Type]> }[keyof ElementTable]
  | { type: 'engine'; ref: number }

export type TypedNode = string | TypedElement

export function propsSchema(checks: PropChecks, required: readonly string[] = []): z.ZodObject {
  const props = Object.entries(checks).map(([prop, { schema }]) => [
    prop,
    required.includes(prop) ? schema() : schema().optional(),
  ])
  return z.object(Object.fromEntries(props))
}

function elementSchema(type: string, { about, props, required, hover, children }: ElementRow): z.ZodType {
  const given = propsSchema(props, required)
  return z
    .object({
      type: z.literal(type),
      props: required ? given : given.optional(),
      ...(hover && { hover: propsSchema(hover).optional() }),
      ...(children && { children: z.array(z.union([z.string(), typed(treeSchema)])).optional() }),
    })
    .describe(about)
}

/** Describes a tree, without the stamps that the runtime adds. `validateTree` is what checks one. */
export function treeSchema(): z.ZodType<UiElement> {
  const elements = Object.entries(ELEMENTS).map(([type, row]) => elementSchema(type, row))
  const tree: z.ZodType = z.union([...elements, z.object({ type: z.literal('engine'), ref: z.number() })])
  return named('RenderElement', tree as z.ZodType<UiElement>)
}
