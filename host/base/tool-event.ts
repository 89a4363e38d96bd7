import { isRecord } from '../../runtime/base/equal.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { CALL_IDENTITY } from '../../runtime/contract/nouns/tool.js'
import { defined, fieldsWhere } from '../../runtime/base/data.js'

export interface ToolCall {
  tool: string
  input: Fields
  /** The `tool_use_id`. One is made up where it is missing. */
  id?: string
  /** Set for a subagent's call. */
  agentId?: string
  /** Further fields for classic hooks, such as `permission_mode` or `tool_call_id`. */
  hookFields?: Fields
  /** Set by the gate: the deferred call that `unwrap` found this one in. */
  wrapper?: ToolCall
  /** Set by the gate: what mods attached to the request. */
  requestMeta?: Fields
}

const RESERVED = new Set([...CALL_IDENTITY, 'requestMeta'])
const isReserved = (name: string): boolean => RESERVED.has(name)
const isArgument = (name: string): boolean => !RESERVED.has(name)

/** A call as mods see it, with its arguments at the top level. Those whose names are taken go in `$shadowed`. */
export function toolEventOf({ tool, input, id, agentId, requestMeta }: ToolCall): Fields {
  const $shadowed = Object.keys(input).some(isReserved) ? fieldsWhere(input, isReserved) : undefined
  return { tool, ...fieldsWhere(input, isArgument), ...defined({ tool_use_id: id, agentId, requestMeta, $shadowed }) }
}

export function argumentsOf(event: Fields): Fields {
  const args = fieldsWhere(event, isArgument)
  return isRecord(event.$shadowed) ? { ...args, ...fieldsWhere(event.$shadowed, isReserved) } : args
}
