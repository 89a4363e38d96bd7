import { isRecord } from '../../../runtime/base/equal.js'
import { toJson } from '../../../runtime/base/data.js'
import type { CallbackHook, HookCall } from '../format/hook.js'
import type { FunctionHook, HookPayload } from '../format/types.js'
import { untilAborted } from '../../base/waiting.js'

export async function runFunction(hook: FunctionHook | CallbackHook, call: HookCall): Promise<object> {
  const { signal } = call
  // A copy, so that an edit in place cannot get past validation and the other hooks.
  const input = JSON.parse(toJson(call.input)) as HookPayload
  const toolUseID = input.tool_use_id as string | undefined
  const called =
    hook.type === 'function'
      ? hook.callback(input, { signal, toolUseID })
      : hook.callback(input, toolUseID ?? null, { signal })
  const answer = await untilAborted(Promise.resolve(called), signal)
  if (answer !== false) return isRecord(answer) ? answer : {}
  const reason = (hook.type === 'function' && hook.errorMessage) || `Blocked by the hook "${call.hook.label}".`
  return { decision: 'block', reason, continue: false, stopReason: reason }
}
