import * as z from 'zod'
import { notesOf } from '../../runtime/contract/rows/describe.js'
import { EVENT_NAMES, eventRow } from '../../runtime/contract/table.js'
import { SITE_PROPS } from '../../runtime/contract/ui/site-props.js'
import { CALLBACKS, CONTROLS, ERROR_DATA, METHODS, NOTIFICATIONS } from '../rpc/protocol.js'
import { PROTOCOL_VERSION } from '../rpc/version.js'

type Parts = Record<string, z.ZodType | undefined>

/** The protocol and every event as one JSON Schema, with definitions such as `method:session.open:params`. */
export function protocolSchema(): object {
  const rows = EVENT_NAMES.map((name) => [name, eventRow(name)!] as const)
  const tables: Record<string, Record<string, Parts>> = {
    method: METHODS,
    callback: CALLBACKS,
    control: CONTROLS,
    notification: Object.fromEntries(Object.entries(NOTIFICATIONS).map(([name, params]) => [name, { params }])),
    event: Object.fromEntries(
      rows.map(([name, { about, input, result, chunk }]) => [name, { input: input.describe(about!), result, chunk }]),
    ),
    site: Object.fromEntries(
      Object.entries(SITE_PROPS).map(([name, { about, props }]) => [
        name,
        { props: z.object(props()).describe(about) },
      ]),
    ),
    error: { any: { data: ERROR_DATA } },
  }
  const named = Object.entries(tables).flatMap(([kind, table]) =>
    Object.entries(table).flatMap(([name, parts]) =>
      Object.entries(parts).flatMap(([part, schema]) =>
        schema ? [[`${kind}:${name.replace('$/', '')}:${part}`, schema] as const] : [],
      ),
    ),
  )
  const types: Definitions = {}
  // Converted as one, so that recursive types share a `$defs` at the root.
  const { $schema, properties, $defs } = convert(z.object(Object.fromEntries(named)), types)
  const anyResult = {
    description: 'The result of the event that the request names.',
    anyOf: EVENT_NAMES.map((name) => ({ $ref: `#/$defs/event:${name}:result` })),
  }
  return {
    $schema,
    title: `mod-run service, protocol ${PROTOCOL_VERSION}`,
    $defs: {
      ...properties,
      ...$defs,
      ...types,
      'method:session.dispatch:result': anyResult,
      'callback:core:result': anyResult,
    },
  }
}

type Definitions = Record<string, object>

/** Shows the description of each value that is not checked. One with a name goes to `types`, since it may hold itself. */
function convert(schema: z.ZodType, types: Definitions): z.core.JSONSchema.BaseSchema {
  const inner = (part: z.ZodType): object => {
    const { $schema: _dialect, ...converted } = convert(part, types)
    return converted
  }
  return z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      if (zodSchema instanceof z.ZodObject && jsonSchema.required) {
        jsonSchema.required = jsonSchema.required.filter((field) => !mayBeUndefined(zodSchema.shape[field]))
      }
      const description = notesOf(zodSchema).description?.()
      if (!description) return
      const { typeName } = notesOf(description)
      if (!typeName) return void Object.assign(jsonSchema, inner(description))
      const key = `type:${typeName}`
      jsonSchema.$ref = `#/$defs/${key}`
      if (!types[key]) Object.assign((types[key] = {}), inner(description))
    },
  })
}

/** JSON leaves such a field out, as it does the `value` of a call that resolves to nothing. */
function mayBeUndefined(field: z.ZodType): boolean {
  return notesOf(field).description?.().safeParse(undefined).success === true
}
