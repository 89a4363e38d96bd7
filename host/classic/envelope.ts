import { messageOf, ModError } from '../../runtime/base/errors.js'
import { isRecord } from '../../runtime/base/equal.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { newToolUseId } from '../../runtime/contract/rows/shapes.js'
import { didYouMean } from '../base/suggest.js'
import { defined, toJson } from '../../runtime/base/data.js'
import type { Tape } from '../base/tape.js'
import { HOOK_EVENTS, isHookEvent } from './format/events.js'
import type { ClassicOptions } from './format/types.js'

/** The input as hooks read it. A tool event without its tool would slip past every matcher, so it is refused. */
export function envelopeOf(
  event: string,
  input: unknown,
  session: { sessionId: string; cwd: string; options: ClassicOptions; tape?: Tape | undefined },
): Fields {
  if (!isHookEvent(event)) {
    const message = `"${event}" is not a hook event.${didYouMean(String(event), Object.keys(HOOK_EVENTS))}`
    throw new ModError('HOOK_EVENT_UNKNOWN', { message })
  }
  const refuse = (problem: string): never => {
    throw new ModError('HOOK_INPUT_INVALID', { message: `The input of ${event} ${problem}` })
  }
  if (!isRecord(input)) return refuse('must be an object.')
  const isAboutTool = HOOK_EVENTS[event].target === 'tool_name'
  if (isAboutTool && (typeof input.tool_name !== 'string' || !input.tool_name)) refuse('needs a tool_name.')
  if (isAboutTool && !isRecord(input.tool_input ?? {})) refuse('needs an object as its tool_input.')
  if (event === 'UserPromptSubmit' && typeof input.prompt !== 'string') refuse('needs a prompt.')
  try {
    toJson(input)
  } catch (error) {
    refuse(`cannot be written as JSON: ${messageOf(error)}`)
  }
  return {
    session_id: session.sessionId,
    transcript_path: session.options.transcriptPath ?? '',
    cwd: session.cwd,
    timestamp: new Date(session.tape?.steps.current.time ?? Date.now()).toISOString(),
    permission_mode: session.options.permissionMode ?? 'default',
    ...defined(input),
    ...(isAboutTool && { tool_input: input.tool_input ?? {}, tool_use_id: input.tool_use_id ?? newToolUseId() }),
    hook_event_name: event,
  }
}
