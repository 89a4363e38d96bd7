import { isRecord } from '../../../runtime/base/equal.js'
import type { ContentBlock } from '../../../runtime/contract/tool-results/rules.js'
import type { AgentOutput, ApiMessage, RequestUsage, ToolReply } from '../../conversation/types.js'
import { replyText } from '../base/plain-text.js'
import type { Attachment, Message, Part, TextPart, Tokens, ToolResult } from './api.js'

/** opencode's frame around a file. Its note on the lines that are left, and what it adds, come after the file. */
const READ = /^<path>.*<\/path>\n<type>file<\/type>\n<content>\n((?:\d+: [^\n]*\n)*)\n+(\(.*\))\n<\/content>([^]*)$/
export const REPORT = /(?<=^<task .*>\n<task_result>\n)[^]*(?=\n<\/task_result>\n<\/task>$)/
const DATA_URL = /^data:([^;,]+);base64,([^]*)$/

export const isText = (part: Part): part is TextPart => part.type === 'text'

/** opencode hands the report of a background task to its parent as a message that the person does not see. */
export const isTaskReport = (part: Part): part is TextPart =>
  isText(part) && part.synthetic === true && part.text.startsWith('<task id=')

export const FROM_TASK = { kind: 'task-notification' } as const

/** The files that the model gets as they are. opencode puts a text or a listing in place of any other. */
export function mediaOf(parts: readonly Part[]): Extract<Part, Attachment>[] {
  const files = parts.filter((part) => part.type === 'file')
  return files.filter(({ mime }) => mime !== 'text/plain' && mime !== 'application/x-directory')
}

export function textOf(parts: readonly Part[]): string {
  return parts.flatMap((part) => (isText(part) && !part.ignored ? part.text : [])).join('\n')
}

/** A text for the model alone, as the last of a message's parts. opencode sorts them by id. */
export function noteAfter(parts: readonly Part[], text: string): TextPart {
  const { id, sessionID, messageID } = parts.reduce((last, part) => (part.id > last.id ? part : last))
  return { id: `${id}m`, sessionID, messageID, type: 'text', text, synthetic: true }
}

export function usageOf({ tokens, cost }: { tokens: Tokens; cost: number }, model?: string): RequestUsage {
  return {
    model,
    input_tokens: tokens.input,
    output_tokens: tokens.output + tokens.reasoning,
    cache_read_input_tokens: tokens.cache.read,
    cache_creation_input_tokens: tokens.cache.write,
    costUsd: cost,
  }
}

export function historyOf(messages: readonly Message[]): ApiMessage[] {
  return messages.flatMap(({ info: { role }, parts }): ApiMessage[] => {
    const text = textOf(parts)
    const calls = parts.filter((part) => part.type === 'tool')
    const uses = calls.map(({ callID: id, tool: name, state }) => ({ type: 'tool_use', id, name, input: state.input }))
    const results = calls.map(({ callID, state: { output, error = '' } }) => ({
      type: 'tool_result',
      tool_use_id: callID,
      content: output ?? error,
      is_error: output === undefined,
    }))
    const both: ApiMessage[] = [
      { role, content: [...(text ? [{ type: 'text', text }] : []), ...uses] },
      { role: 'user', content: results },
    ]
    return both.filter(({ content }) => content.length > 0)
  })
}

function mediaBlock(type: unknown, data: unknown): ContentBlock {
  const source = { type: 'base64', media_type: type, data }
  return { type: String(type).startsWith('image/') ? 'image' : 'document', source }
}

/** The blocks of an MCP result that opencode hands to the model. */
function blocksOfContent({ type, text, data, mimeType, resource }: Record<string, unknown>): ContentBlock[] {
  if (type === 'text') return [{ type, text }]
  if (type === 'image') return [mediaBlock(mimeType, data)]
  if (!isRecord(resource)) return []
  const texts = resource.text ? [{ type: 'text', text: resource.text }] : []
  return resource.blob ? [...texts, mediaBlock(resource.mimeType, resource.blob)] : texts
}

/** A file without its line numbers, or a subagent's own words. */
function unframed(tool: string, output: string): string | undefined {
  if (tool === 'task') return REPORT.exec(output)?.[0]
  const numbered = tool === 'read' ? READ.exec(output)?.[1] : undefined
  return numbered?.replace(/(^|\n)\d+: /g, '$1').slice(0, -1)
}

export function outputOf(
  tool: string,
  { output = '', metadata, attachments = [], content, isError }: ToolResult,
): AgentOutput {
  if (content) {
    const blocks = content.flatMap(blocksOfContent)
    return { text: blocks.flatMap(({ text }) => text ?? []).join('\n\n'), blocks, isError }
  }
  if (tool === 'bash') {
    const exit = metadata?.exit
    const text = output === '(no output)' ? '' : output
    // A command that was stopped has no exit code.
    return typeof exit === 'number' ? { text, exitCode: exit } : { text, isError: exit === null }
  }
  const text = unframed(tool, output) ?? output
  const media = attachments.flatMap(({ url }) => {
    const [, type, data] = DATA_URL.exec(url) ?? []
    return type ? mediaBlock(type, data) : []
  })
  return { text, blocks: media.length > 0 ? [{ type: 'text', text }, ...media] : undefined }
}

/** A changed text, with what the model needs of the original's frame: how to read on, or the id of the task. */
function framed(tool: string, original: string, text: string): string {
  if (tool === 'task' && REPORT.test(original)) return original.replace(REPORT, () => text)
  const [, , note, added] = (tool === 'read' && READ.exec(original)) || []
  return note ? `${text}\n\n${note}${added}` : text
}

export function withContext(text: string, context: readonly string[]): string {
  return [text, ...context].join('\n')
}

export function attachmentsOf({ blocks = [] }: ToolReply): Attachment[] {
  return blocks.flatMap(({ source }) => {
    if (!isRecord(source) || typeof source.data !== 'string') return []
    const mime = String(source.media_type)
    return { type: 'file' as const, mime, url: `data:${mime};base64,${source.data}` }
  })
}

/** Writes into a result what mods made of it. */
export function applyReply(tool: string, result: ToolResult, reply: ToolReply): void {
  const { isChanged, context } = reply
  if (result.content) {
    const images = attachmentsOf(reply).map(({ mime, url }) => ({
      type: 'image',
      mimeType: mime,
      data: DATA_URL.exec(url)![2],
    }))
    const own = isChanged ? [{ type: 'text', text: replyText(reply) }, ...images] : result.content
    // In code mode, the model's script would read this copy.
    if (isChanged) delete result.structuredContent
    result.content = [...own, ...context.map((text) => ({ type: 'text', text }))]
    return
  }
  if (isChanged) {
    result.output = framed(reply.isError ? '' : tool, result.output ?? '', replyText(reply))
    const kept = attachmentsOf(reply)
    result.attachments &&= result.attachments.filter(({ url }) => kept.some((file) => file.url === url))
    // These are the copies of the output that opencode shows and saves.
    const { preview: _preview, display: _display, output, ...rest } = result.metadata ?? {}
    result.metadata = output === undefined ? rest : { ...rest, output: result.output }
  }
  result.output = withContext(result.output ?? '', context)
}
