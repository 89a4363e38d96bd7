import * as z from 'zod'
import { toJson } from '../../base/data.js'
import { MCP_RULE, RESULT_RULES, type RenderedResult, type ResultRule } from './rules.js'

const ERROR_TAGS = /^<tool_use_error>([^]*)<\/tool_use_error>$/
const CONTEXT_LABEL = ' hook additional context: '

function ruleOf(tool: string): ResultRule | undefined {
  if (tool.startsWith('mcp__')) return MCP_RULE
  return Object.hasOwn(RESULT_RULES, tool) ? RESULT_RULES[tool] : undefined
}

/**
 * What the model gets from a result of `tool`, by Claude Code's rule. A result off the tool's shape gives `misfit`,
 * which names fields and holds none of their values. A tool that Claude Code lacks has no shape: its text and blocks
 * stand as they are, and other data as JSON.
 */
export function renderResult(tool: string, result: unknown): RenderedResult | { misfit: string } {
  const rule = ruleOf(tool)
  const rendered = (rule ?? MCP_RULE)(result)
  if (!(rendered instanceof z.ZodError)) return rendered
  if (!rule) return { text: toJson(result) }
  const problems =
    rule === MCP_RULE
      ? 'it takes a string or a list of content blocks'
      : rendered.issues
          .slice(0, 5)
          .map(({ path, message }) => `${['result', ...path].join('.')}: ${message}`)
          .join('; ')
  return { misfit: `A plugin gave ${tool} a result that does not match its output shape: ${problems}` }
}

/** Models take an empty result for the end of their turn. */
export function orNoOutput(tool: string, text: string): string {
  return text.trim() === '' ? `(${tool} completed with no output)` : text
}

/** How the model reads a mod's refusal, a misfit or a call that was not valid. */
export function withErrorTags(message: string): string {
  return `<tool_use_error>${message}</tool_use_error>`
}

export function withoutErrorTags(text: string): string {
  return ERROR_TAGS.exec(text)?.[1] ?? text
}

/** The `result` that mods see of a call that failed or was refused. */
export function errorResultOf(text: string): string {
  return `Error: ${withoutErrorTags(text)}`
}

/** All that one event adds for the model, behind a label. It cannot close the reminder in which it is sent. */
export function labelContext(source: string, entries: readonly string[]): string {
  const text = entries.join('\n').replace(/<(?=\s*\/\s*system-reminder)/gi, '&lt;')
  return source + CONTEXT_LABEL + text.replace(/\p{Surrogate}/gu, '\uFFFD')
}

/** Undoes the escaping that a classic hook's context has had, since Claude Code sends it as it was written. */
export function unescapeContext(text: string): string {
  return text.replaceAll('&lt;', '<').replaceAll('&gt;', '>')
}

/** The reverse of `labelContext`, as far as it goes. */
export function splitContext(labelled: string): { source: string; text: string } {
  const end = labelled.indexOf(CONTEXT_LABEL)
  if (end < 0) return { source: 'tool.call', text: labelled }
  return { source: labelled.slice(0, end), text: labelled.slice(end + CONTEXT_LABEL.length) }
}
