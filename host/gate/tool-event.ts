import { isRecord } from '../../runtime/contract/equal.js'
import type { Fields } from '../../runtime/contract/row.js'
import { CALL_IDENTITY } from '../../runtime/contract/nouns/tool.js'
import { defined } from '../data.js'
import type { ToolCall } from './types.js'

const RESERVED = new Set([...CALL_IDENTITY, 'requestMeta'])

/** A call as mods see it, with its arguments at the top level. Those whose names are taken go in `$shadowed`. */
export function toolEventOf({ tool, input, id, agentId, requestMeta }: ToolCall): Fields {
  const shadowed = entriesOf(input, true)
  const $shadowed = shadowed.length > 0 ? Object.fromEntries(shadowed) : undefined
  return {
    tool,
    ...Object.fromEntries(entriesOf(input, false)),
    ...defined({ tool_use_id: id, agentId, requestMeta, $shadowed }),
  }
}

export function argumentsOf(event: Fields): Fields {
  const shadowed = isRecord(event.$shadowed) ? entriesOf(event.$shadowed, true) : []
  return Object.fromEntries([...entriesOf(event, false), ...shadowed])
}

function entriesOf(fields: Fields, isReserved: boolean): [string, unknown][] {
  return Object.entries(fields).filter(([name]) => RESERVED.has(name) === isReserved)
}
