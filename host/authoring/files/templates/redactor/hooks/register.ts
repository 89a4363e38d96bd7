import type { Register } from 'claude-code'

const TOKEN = /\b(?:ghp_|sk-)[\w-]{20,}/g

const hide = (text: string): string => text.replace(TOKEN, '[redacted]')

/** Each text in a result is changed, and its shape is kept. */
function redacted(result: unknown): unknown {
  return JSON.parse(JSON.stringify(result ?? null, (_, value) => (typeof value === 'string' ? hide(value) : value)))
}

export const register: Register = (on) => {
  on('tool.call', async ($, e, next) => {
    const answer = await next(e)
    if (JSON.stringify(redacted(answer)) === JSON.stringify(answer)) return answer
    // The model reads a deny as an error, so it can stand in for one.
    if (answer.deny !== undefined || answer.isError)
      return { deny: hide(answer.deny ?? answer.text ?? String(answer.result)) }
    return { result: redacted(answer.result), context: answer.context }
    // A hook that fails is skipped, and would let the token through.
  }).catch(() => ({ deny: 'my-mod could not check the result, and has withheld it.' }))
}
