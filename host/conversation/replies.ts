import { defined } from '../../runtime/base/data.js'
import { withErrorTags, withoutErrorTags } from '../../runtime/contract/tool-results/render.js'
import type { ContentBlock } from '../../runtime/contract/tool-results/rules.js'
import type { ToolCall } from '../base/tool-event.js'
import type { Audience, ConversationState, ReadResult } from './state.js'
import type { Verdict } from './verdict.js'
import { textBlock } from './transcript.js'
import type { ToolReply } from './types.js'

export type PartReply = ReadResult & Pick<ToolReply, 'status' | 'isChanged' | 'context' | 'halt'>

/** Stores how one of Claude Code's calls ended, and gives it as the model is to read it. */
export async function storeVerdict(
  state: ConversationState,
  call: ToolCall & { id: string },
  verdict: Verdict,
): Promise<PartReply> {
  const { status, text, answer, output, content, halt } = verdict
  for (const message of verdict.systemMessages) state.outbox.notice(message)
  const blocks = (content as ContentBlock[] | undefined) ?? output?.blocks
  const given = {
    text,
    blocks,
    isError: status !== 'ok',
    result: 'result' in answer ? answer.result : `Error: ${answer.deny}`,
  }
  // Other plugins could put back here what the guard has withheld.
  const audience: Audience = { agentId: call.agentId, heardBy: verdict.guardedBy === undefined ? undefined : 'trusted' }
  const read = await state.appendToolResult(call.id, call.tool, given, audience)
  return {
    status: read.isError === given.isError ? status : read.isError ? 'failed' : 'ok',
    text: read.text,
    blocks: read.blocks,
    isError: read.isError,
    isChanged: output === undefined || content !== undefined || read !== given,
    context: await state.appendContext(verdict.context, audience),
    halt,
  }
}

/**
 * One reply for the calls that one call of the agent stood for. The parts may share one output, so what mods left
 * alone in one part could bring back what they took from another: only the parts that they acted on speak.
 */
export function joinReplies(parts: readonly PartReply[]): Omit<ToolReply, 'remarks'> {
  const changed = parts.filter(({ isChanged }) => isChanged)
  const refused = changed.filter(({ isError }) => isError)
  const told = refused.length > 0 ? refused : changed.length > 0 ? changed : parts
  const hasBlocks = told.some(({ blocks }) => blocks)
  return defined({
    status: (told.find(({ isError }) => isError) ?? told[0]!).status,
    text: joinTexts([...new Set(told.map(({ text }) => text))]),
    blocks: hasBlocks ? told.flatMap(({ text, blocks }) => blocks ?? textBlock(text)) : undefined,
    isError: told.some(({ isError }) => isError),
    isChanged: changed.length > 0,
    context: [...new Set(parts.flatMap(({ context }) => context))],
    halt: parts.find(({ halt }) => halt)?.halt,
  })
}

/** Several errors get one pair of tags, which an adapter can take off again. */
function joinTexts(texts: readonly string[]): string {
  const bare = texts.map(withoutErrorTags).join('\n')
  return texts.some((text) => text !== withoutErrorTags(text)) ? withErrorTags(bare) : bare
}
