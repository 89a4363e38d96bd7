import { cut } from '../../../runtime/base/data.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'

/**
 * What a hook prints. It is ASCII, since Gemini CLI and Qwen Code decode each piece of a pipe by itself. An agent
 * ignores an answer past its `maxChars`, a refusal too, so long texts are cut until it fits.
 */
export function answerText(answer: Fields | null, maxChars = Infinity): string {
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`
  for (let limit = maxChars; ; limit = Math.floor(limit / 2)) {
    const text = JSON.stringify(answer, (_, value: unknown) =>
      typeof value === 'string' && value.length > limit ? `${cut(value, limit)}\n[The rest was cut.]` : value,
    ).replace(/[\u0080-\uffff]/g, escaped)
    if (text.length <= maxChars) return text
  }
}
