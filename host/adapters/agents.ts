import { ModError } from '../../runtime/base/errors.js'
import { didYouMean } from '../base/suggest.js'
import type { AgentTable } from './base/agent-table.js'
import { CODEX } from './codex/table.js'
import { GEMINI } from './gemini/table.js'
import { OPENCODE } from './opencode/table.js'
import { PI } from './pi/table.js'
import { QWEN } from './qwen/table.js'

/** In the order of the manual's table. */
export const AGENT_TABLES: readonly AgentTable[] = [PI, CODEX, GEMINI, OPENCODE, QWEN]

export function agentNamed(typed: string): AgentTable {
  const found = AGENT_TABLES.find(({ name }) => name === typed)
  if (found) return found
  const names = AGENT_TABLES.map(({ name }) => name)
  const message = `There is no agent "${typed}".${didYouMean(typed, names) || ` Name one of: ${names.join(', ')}.`}`
  throw new ModError('USAGE', { message })
}
