import { messageOf } from '../../runtime/base/errors.js'
import type { ToolCall } from '../base/tool-event.js'
import type { ToolOutcome } from '../gate/types.js'
import type { PortableToolHost } from '../session/mod-session.js'
import type { ConversationState } from './state.js'
import type { ClaudeOutput } from './tool-output.js'

export type GateHost = PortableToolHost<ClaudeOutput>
/** Without `attempts`, which hold the tool's raw output whatever the mods decided. */
export type Verdict = Omit<ToolOutcome<ClaudeOutput>, 'attempts' | 'ran'>

export function verdictOf(status: 'failed' | 'denied' | 'aborted', text: string): Verdict {
  return { status, text, answer: { deny: text }, context: [], systemMessages: [] }
}

/** `callTool` with one result for an abort, in process and over the service. Any other error withholds the output. */
export async function passGate(
  state: ConversationState,
  call: ToolCall,
  host: GateHost,
  signal: AbortSignal,
): Promise<Verdict> {
  let verdict: Verdict
  try {
    verdict = await state.session.callTool(call, host, { signal })
  } catch (error) {
    const text = `The plugins could not judge ${call.tool}, so there is no result: ${messageOf(error)}`
    verdict = cutShort(state, verdictOf('failed', text))
  }
  return signal.aborted ? cutShort(state, verdictOf('aborted', 'The call was aborted.')) : verdict
}

/** Plugins may have heard an output that never came as far as a guard, even after the gate has answered. */
export function cutShort({ guards }: ConversationState, verdict: Verdict): Verdict {
  return { ...verdict, guardedBy: verdict.guardedBy ?? guards?.[0] }
}
