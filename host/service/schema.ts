import * as z from 'zod'
import { EVENT_NAMES, eventRow } from '../../runtime/contract/table.js'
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
    event: Object.fromEntries(rows.map(([name, { input, result, chunk }]) => [name, { input, result, chunk }])),
    error: { any: { data: ERROR_DATA } },
  }
  const named = Object.entries(tables).flatMap(([kind, table]) =>
    Object.entries(table).flatMap(([name, parts]) =>
      Object.entries(parts).flatMap(([part, schema]) =>
        schema ? [[`${kind}:${name.replace('$/', '')}:${part}`, schema] as const] : [],
      ),
    ),
  )
  // Converted as one, so that recursive types share a `$defs` at the root.
  const { $schema, properties, $defs } = z.toJSONSchema(z.object(Object.fromEntries(named)), {
    io: 'input',
    unrepresentable: 'any',
  })
  return { $schema, title: `mod-run service, protocol ${PROTOCOL_VERSION}`, $defs: { ...properties, ...$defs } }
}
