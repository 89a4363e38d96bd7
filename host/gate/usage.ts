import { isRecord } from '../../runtime/base/equal.js'
import { ModError } from '../../runtime/base/errors.js'

export function checkToolCall(call: unknown): void {
  const isCall = isRecord(call) && typeof call.tool === 'string' && call.tool !== '' && isRecord(call.input)
  if (!isCall) refuse('A tool call is { tool: a name, input: an object of arguments }.')
}

export function checkToolHost(host: unknown): void {
  if (!isRecord(host) || typeof host.execute !== 'function')
    refuse('Calling a tool needs a host with an execute function.')
  const { results, exempt } = host
  if (results !== undefined && results !== 'claude') refuse("results is 'claude', or left out.")
  // A string would exempt every tool whose name is a part of it.
  if (exempt !== undefined && typeof exempt !== 'function' && !Array.isArray(exempt))
    refuse('exempt is a list of names, or a function.')
}

function refuse(message: string): never {
  throw new ModError('TOOL_CALL_INVALID', { message })
}
