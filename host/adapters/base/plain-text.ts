import { withoutErrorTags } from '../../../runtime/contract/tool-results/render.js'
import { safeText } from '../../../runtime/base/text.js'
import type { Remark, ToolReply } from '../../conversation/types.js'

/** A remark as a terminal may show it. */
export function remarkText({ plugin = 'mod-run', text }: Pick<Remark, 'plugin' | 'text'>): string {
  return safeText(`${plugin}: ${text}`)
}

/** A reply for an agent that marks failures in its own way, and shows their text to the person too. */
export function replyText({ text, isError }: ToolReply): string {
  return isError ? withoutErrorTags(text) : text
}
