import {
  createJSONRPCErrorResponse,
  type JSONRPCError,
  JSONRPCErrorCode,
  type JSONRPCErrorResponse,
  type JSONRPCID,
} from 'json-rpc-2.0'
import type { ErrorCode } from '../../runtime/base/codes/table.js'
import { messageOf, ModError, type ModErrorData } from '../../runtime/base/errors.js'

const ANY_OTHER = -32000

/** The codes that JSON-RPC has a number for, and the two that tell a client to try again. */
const NUMBERS = new Map<ErrorCode, number>([
  ['MESSAGE_NOT_JSON', JSONRPCErrorCode.ParseError],
  ['MESSAGE_INVALID', JSONRPCErrorCode.InvalidRequest],
  ['METHOD_UNKNOWN', JSONRPCErrorCode.MethodNotFound],
  ['PARAMS_INVALID', JSONRPCErrorCode.InvalidParams],
  ['OVERLOADED', -32001],
  ['DRAINING', -32002],
])

export function refusal(code: ErrorCode, message: string): ModError {
  return new ModError(code, { message })
}

export function tooLarge(maxBytes: number): ModError {
  return refusal('MESSAGE_TOO_LARGE', `A message is larger than --max-message-bytes (${maxBytes}).`)
}

export function errorResponse(id: JSONRPCID, thrown: unknown): JSONRPCErrorResponse {
  const error = thrown instanceof ModError ? thrown : refusal('DISPATCH_FAILED', messageOf(thrown))
  return createJSONRPCErrorResponse(id, NUMBERS.get(error.code) ?? ANY_OTHER, error.message, error.toJSON())
}

/** The other side may be any JSON-RPC library, whose errors have a message and no more. */
export function errorFrom({ message, data }: JSONRPCError): ModError {
  const given = data as Partial<ModErrorData> | null | undefined
  if (typeof given?.code !== 'string' || typeof given.message !== 'string')
    return refusal('DISPATCH_FAILED', String(message))
  return new ModError(given.code, {
    message: given.message,
    plugin: given.plugin,
    at: given.at,
    coreRan: given.coreRan,
  })
}
