import { isRecord } from '../../../runtime/base/equal.js'
import type { ContentBlock } from '../../../runtime/contract/tool-results/rules.js'
import type { AgentOutput } from '../../conversation/types.js'

/** A tool's `llmContent` in Gemini CLI and Qwen Code: a text, a part of Google's API, or a list of both. */
export function outputOfParts(content: unknown): AgentOutput {
  const blocks = [content ?? []].flat().map((part): ContentBlock => {
    if (typeof part === 'string') return { type: 'text', text: part }
    const { text, inlineData: media } = isRecord(part) ? part : {}
    if (!isRecord(media)) return { type: 'text', text: typeof text === 'string' ? text : JSON.stringify(part) }
    const type = String(media.mimeType).startsWith('image/') ? 'image' : 'document'
    return { type, source: { type: 'base64', media_type: media.mimeType, data: media.data } }
  })
  const texts = blocks.filter(({ type }) => type === 'text').map(({ text }) => text)
  return { text: texts.join('\n'), blocks: texts.length < blocks.length ? blocks : undefined }
}
