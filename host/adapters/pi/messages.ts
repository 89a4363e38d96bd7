import { isRecord } from '../../../runtime/base/equal.js'
import type { ContentBlock } from '../../../runtime/contract/tool-results/rules.js'
import type { ToolMap } from '../../conversation/tool-map.js'
import type * as Types from '../../conversation/types.js'
import { replyText } from '../base/plain-text.js'
import type { PiBlock, PiMessage, PiResult, PiUsage } from './api.js'

const STOP_REASONS: Record<string, Types.StopReason> = { stop: 'end_turn', toolUse: 'tool_use', length: 'max_tokens' }

const blocksOf = ({ content = [] }: Pick<PiMessage, 'content'>): PiBlock[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content

export function textOf(message: Pick<PiMessage, 'content'>, separator = ''): string {
  return blocksOf(message)
    .flatMap((block) => (block.type === 'text' ? block.text : []))
    .join(separator)
}

function claudeBlocks(blocks: PiBlock[]): ContentBlock[] {
  return blocks.flatMap((block): ContentBlock[] => {
    if (block.type === 'text') return [{ type: 'text', text: block.text }]
    if (block.type === 'toolCall') return [{ type: 'tool_use', id: block.id, name: block.name, input: block.arguments }]
    if (block.type !== 'image') return []
    return [{ type: 'image', source: { type: 'base64', media_type: block.mimeType, data: block.data } }]
  })
}

export function usageOf(usage: PiUsage | undefined, model?: string): Types.RequestUsage | undefined {
  return (
    usage && {
      model,
      input_tokens: usage.input,
      output_tokens: usage.output,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite,
      costUsd: usage.cost?.total,
    }
  )
}

/** A past call as mods see it. An edit in several places has one result, so its first part stands for it. */
function pastCall(block: PiBlock, tools: ToolMap): PiBlock {
  if (block.type !== 'toolCall') return block
  try {
    const { tool, input } = tools.toClaude({ tool: block.name, input: block.arguments })[0]!
    return { ...block, name: tool, arguments: input }
  } catch {
    return block
  }
}

export function historyOf(messages: readonly PiMessage[], tools: ToolMap): Types.ApiMessage[] {
  return messages.flatMap((message): Types.ApiMessage[] => {
    const { role, summary, toolCallId, isError } = message
    const content = claudeBlocks(blocksOf(message).map((block) => pastCall(block, tools)))
    if (role === 'user' || role === 'assistant') return [{ role, content }]
    if (role === 'toolResult')
      return [{ role: 'user', content: [{ type: 'tool_result', tool_use_id: toolCallId, content, is_error: isError }] }]
    return summary ? [{ role: 'user', content: summary }] : []
  })
}

export function outputOf(tool: string, result: PiResult): Types.AgentOutput {
  const { content, isError, structuredContent } = result
  const text = textOf(result, '\n')
  if (tool !== 'bash') {
    return { text, isError, blocks: content.some(({ type }) => type === 'image') ? claudeBlocks(content) : undefined }
  }
  const code = isRecord(structuredContent) ? structuredContent.exit_code : undefined
  const printed = text
    .replace(isError ? /(?:^|\n\n)Command exited with code \d+$/ : /^$/, '')
    .replace(/^\(no output\)$/, '')
  return typeof code === 'number' ? { text: printed, isError, exitCode: code } : { text, isError }
}

/** It has empty `details` and no `structuredContent`, since both hold copies of the tool's own output. */
export function resultOf(reply: Types.ToolReply): Required<Omit<PiResult, 'structuredContent'>> {
  const content = reply.blocks?.map(({ text, source }): PiBlock => {
    if (!isRecord(source) || typeof source.data !== 'string') return { type: 'text', text: String(text ?? '') }
    return { type: 'image', data: source.data, mimeType: String(source.media_type) }
  })
  return { content: content ?? [{ type: 'text', text: replyText(reply) }], details: {}, isError: reply.isError }
}

export function answerOf(message: PiMessage): Types.PastAnswer {
  return {
    text: textOf(message),
    toolCalls: blocksOf(message).flatMap((block) =>
      block.type === 'toolCall' ? { id: block.id, tool: block.name, input: block.arguments } : [],
    ),
    stopReason: STOP_REASONS[message.stopReason ?? ''],
    usage: usageOf(message.usage, message.model),
  }
}

/** The model's message as the mods left it. Thinking stays, and so does whatever a provider put on a call. */
export function withAnswer(message: PiMessage, { text, toolCalls }: Types.StepAnswer): PiMessage {
  const blocks = blocksOf(message)
  const calls = toolCalls.map(({ id, tool, input }): PiBlock => {
    const original = blocks.find((block) => block.type === 'toolCall' && block.id === id)
    return { ...original, type: 'toolCall', id, name: tool, arguments: input }
  })
  const said: PiBlock[] = text ? [{ type: 'text', text }] : []
  const content = [...blocks.filter(({ type }) => type === 'thinking'), ...said, ...calls]
  // pi runs no call of an answer that was cut off.
  if (message.stopReason === 'length') return { ...message, content }
  return { ...message, content, stopReason: calls.length > 0 ? 'toolUse' : 'stop' }
}
