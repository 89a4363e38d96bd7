import { vi } from 'vitest'
import { mod, open } from '../classic/support.js'

export const CALL = { tool: 'Bash', input: { command: 'ls' } }
export const on = (event, ...hooks) => ({ [event]: [{ hooks }] })
export const grants = (decision) => () => ({ hookSpecificOutput: { decision: { behavior: 'allow', ...decision } } })

/** A session with at most one mod, and a tool that answers with its command. */
export async function gate(body, { grants: granted, ...options } = {}) {
  const opened = await open({ plugins: body ? [{ dir: mod(body), grants: granted }] : [], ...options })
  const execute = vi.fn(async ({ input }) => ({ result: { output: `ran ${input.command}` } }))
  const call = (host = {}, toolCall = CALL, callOptions = {}) =>
    opened.session.callTool(toolCall, { execute, ...host }, callOptions)
  return { ...opened, execute, call }
}
