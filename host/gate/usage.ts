import { ModError } from '../../runtime/base/errors.js'
import { isRecord } from '../../runtime/base/equal.js'
import type { ToolHost } from './types.js'
import type { ToolCall } from '../base/tool-event.js'

export function checkToolCall(call: ToolCall): void {
  if (typeof call?.tool !== 'string' || !call.tool || !isRecord(call.input)) {
    throw invalid('A tool call is { tool: a name, input: an object of arguments }.')
  }
}

export function checkToolHost(host: Pick<ToolHost, 'execute' | 'exempt' | 'results'>): void {
  if (typeof host?.execute !== 'function') throw invalid('Calling a tool needs a host with an execute function.')
  const { exempt = [], results = 'claude' } = host
  if (results !== 'claude') throw invalid("results is 'claude', or left out.")
  // A string would exempt every tool whose name is a part of it.
  if (typeof exempt !== 'function' && !Array.isArray(exempt)) throw invalid('exempt is a list of names, or a function.')
}

function invalid(message: string): ModError {
  return new ModError('TOOL_CALL_INVALID', { message })
}
