import type { ErrorCode } from '../../runtime/base/codes/table.js'
import { isRecord } from '../../runtime/base/equal.js'
import { messageOf, ModError, type ModErrorData } from '../../runtime/base/errors.js'
import { refusal } from './errors.js'

export type RpcId = string | number | null

export interface RpcRequest {
  jsonrpc: '2.0'
  /** Absent for a notification. */
  id?: RpcId
  method: string
  params?: unknown
}

export interface RpcResponse {
  jsonrpc: '2.0'
  id: unknown
  result?: unknown
  error?: { code?: number; message?: unknown; data?: Partial<ModErrorData> | null }
}

const ANY_OTHER = -32000

/** The codes that JSON-RPC has a number for, and the two that tell a client to try again. */
const NUMBERS = new Map<string, number>([
  ['MESSAGE_NOT_JSON', -32700],
  ['MESSAGE_INVALID', -32600],
  ['METHOD_UNKNOWN', -32601],
  ['PARAMS_INVALID', -32602],
  ['OVERLOADED', -32001],
  ['DRAINING', -32002],
] satisfies [ErrorCode, number][])

export function isId(id: unknown): id is RpcId {
  return id === null || typeof id === 'string' || typeof id === 'number'
}

export function isRequest(message: unknown): message is RpcRequest {
  if (!isRecord(message) || message.jsonrpc !== '2.0' || hasOutcome(message)) return false
  return typeof message.method === 'string' && (message.id === undefined || isId(message.id))
}

export function isResponse(message: unknown): message is RpcResponse {
  return isRecord(message) && message.jsonrpc === '2.0' && message.id !== undefined && hasOutcome(message)
}

export function errorResponse(id: unknown, thrown: unknown): RpcResponse {
  const error = thrown instanceof ModError ? thrown : refusal('DISPATCH_FAILED', messageOf(thrown))
  const code = NUMBERS.get(error.code) ?? ANY_OTHER
  return { jsonrpc: '2.0', id, error: { code, message: error.message, data: error.toJSON() } }
}

/** The other side may be any JSON-RPC library, whose errors have a message and no more. */
export function errorFrom({ message, data }: NonNullable<RpcResponse['error']>): ModError {
  if (typeof data?.code !== 'string' || typeof data.message !== 'string')
    return refusal('DISPATCH_FAILED', String(message))
  return new ModError(data.code, { message: data.message, plugin: data.plugin, at: data.at, coreRan: data.coreRan })
}

function hasOutcome({ result, error }: Record<string, unknown>): boolean {
  return result !== undefined || error !== undefined
}
