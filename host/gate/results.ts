import { isRecord } from '../../runtime/base/equal.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { cut, defined, toJson } from '../../runtime/base/data.js'
import { errorResultOf, orNoOutput, renderResult, withErrorTags } from '../../runtime/contract/tool-results/render.js'
import { encode } from '../../runtime/wire/encode.js'
import { UNLIMITED } from '../../runtime/wire/format.js'
import type { Notice } from '../base/reports.js'
import type { ToolOutput, ToolStatus } from './types.js'

/** How an attempt, or a chain around attempts, ended. For a refusal, `text` is the reason. */
export interface ToolResult {
  status: ToolStatus
  result: unknown
  text: string
  /** Present for as long as nobody has replaced the host's result. */
  output?: ToolOutput
  /** From mods. */
  context?: string[]
  content?: unknown[]
}

export interface ResultRules {
  reshapes: boolean
  /** Set under `results: 'claude'`: the tool whose rule checks and renders a result. */
  claudeTool?: string
  toolResultBytes: number
  payloadBytes: number
  payloadDepth: number
  notify(notice: Notice): void
}

const OMITTED_TEXT_CHARS = 16_000
/** Room in a payload for the fields around a result. */
const ENVELOPE_BYTES = 1024
const ENVELOPE_LEVELS = 2
/** The codec's bytes for one character of JSON, at worst: `0.1,` is a double. */
const MOST_BYTES_PER_CHAR = 3

export function toolResultOf(output: ToolOutput, rules: ResultRules): ToolResult {
  if (rules.claudeTool !== undefined) {
    const rendered = output.text === undefined ? fitting(output.result, rules.claudeTool) : undefined
    const text = output.text ?? rendered?.text ?? textOf(output.result)
    if (output.isError) return { ...unsuccessful('failed', text, rules), output }
    return { status: 'ok', result: output.result, text, ...rendered, output }
  }
  return {
    status: output.isError ? 'failed' : 'ok',
    result: output.result,
    text: output.text ?? textOf(output.result),
    output,
  }
}

export function unsuccessful(status: ToolStatus, text: string, { reshapes, claudeTool }: ResultRules): ToolResult {
  if (claudeTool !== undefined) return { status, result: errorResultOf(text), text }
  return { status, result: reshapes ? { error: text } : text, text }
}

/** The text of a mod's refusal or of a call that is not valid. Claude Code tags these. */
export function tagged(message: string, { claudeTool }: ResultRules): string {
  return claudeTool === undefined ? message : withErrorTags(message)
}

/** What a result comes to by its tool's rule, unless it is off the tool's shape. */
export function fitting(result: unknown, tool: string, onMisfit?: (message: string) => void): ToolResult | undefined {
  if (result !== undefined && jsonOf(result) === undefined) return undefined
  const rendered = renderResult(tool, result)
  if ('misfit' in rendered) return void onMisfit?.(rendered.misfit)
  return {
    status: rendered.isError ? 'failed' : 'ok',
    result,
    text: rendered.text,
    ...defined({ content: rendered.blocks }),
  }
}

/** Under Claude Code's rules, a success with nothing to read says so. */
export function withOutputNoted(toolResult: ToolResult, { claudeTool }: ResultRules): ToolResult {
  const { status, result, text, content } = toolResult
  const isImage = isRecord(result) && result.type === 'image'
  if (claudeTool === undefined || status !== 'ok' || content?.length || isImage) return toolResult
  return { ...toolResult, text: orNoOutput(claudeTool, text) }
}

/** A result that a mod or a hook made up. Its text is made afresh, since the old one may hold what was redacted. */
export function replaced(given: unknown, isError: boolean, rules: ResultRules): ToolResult {
  if (rules.claudeTool !== undefined) {
    let problem = 'A plugin gave a result that JSON cannot hold.'
    const toolResult = fitting(given, rules.claudeTool, (misfit) => (problem = misfit))
    if (!toolResult) rules.notify({ code: 'RESULT_MISFIT', message: problem })
    return toolResult ?? unsuccessful('failed', withErrorTags(problem), rules)
  }
  if (!rules.reshapes) return { status: isError ? 'failed' : 'ok', result: given, text: textOf(given) }
  const record = isResponseRecord(given) ? given : { output: textOf(given) }
  const text = textOf(record)
  if ('error' in record) return { status: 'failed', result: record, text }
  return isError ? { status: 'failed', result: { error: text }, text } : { status: 'ok', result: record, text }
}

function isResponseRecord(value: unknown): value is { output?: string; error?: string } {
  const entries = isRecord(value) ? Object.entries(value) : []
  const isTextField = ([field, text]: [string, unknown]): boolean =>
    (field === 'output' || field === 'error') && typeof text === 'string'
  return entries.length > 0 && entries.every(isTextField)
}

export function textOf(result: unknown): string {
  if (typeof result === 'string') return result
  if (isResponseRecord(result)) return [result.output, result.error].filter(Boolean).join('\n')
  return result === undefined ? '' : (jsonOf(result) ?? '[a result that JSON cannot hold]')
}

export function jsonOf(value: unknown): string | undefined {
  try {
    return toJson(value)
  } catch {
    return undefined
  }
}

/** A result as plain data that fits into a realm, together with `beside`. */
export function forMods(
  { status, result, text, output, context }: ToolResult,
  rules: ResultRules,
  beside?: unknown,
): Fields {
  const copy = copyOf(result, rules)
  const isWhole = typeof copy !== 'string' && fits([copy.value, text, context, beside], copy.chars + text.length, rules)
  const abridged = isWhole ? text : cut(text, OMITTED_TEXT_CHARS)
  const tooLarge = `it is larger than limits.payloadBytes (${rules.payloadBytes})`
  const hasRoom =
    typeof copy !== 'string' && (isWhole || fits([copy.value, abridged, context, beside], Infinity, rules))
  const notice = `[The result is omitted: ${typeof copy === 'string' ? copy : tooLarge}. Return it unchanged to keep the original.]`
  return defined({
    result: hasRoom ? copy.value : { [status === 'ok' ? 'output' : 'error']: notice },
    text: abridged,
    isAbridged: isWhole ? undefined : true,
    isError: status === 'ok' ? undefined : true,
    isReadOnly: status === 'ok' && output?.isReadOnly ? true : undefined,
    context,
  })
}

/** Only the codec knows the size of a large value: one wide character doubles a string. */
function fits(parts: unknown[], chars: number, { payloadBytes }: ResultRules): boolean {
  if (chars * MOST_BYTES_PER_CHAR + ENVELOPE_BYTES < payloadBytes / 2) return true
  try {
    encode(parts, { ...UNLIMITED, payloadBytes: payloadBytes - ENVELOPE_BYTES })
    return true
  } catch {
    return false
  }
}

/** The result as JSON holds it, or the reason why mods cannot have it. */
function copyOf(result: unknown, rules: ResultRules): { value: unknown; chars: number } | string {
  const json = jsonOf(result)
  if (json === undefined) return 'JSON cannot hold it'
  if (Buffer.byteLength(json) > rules.toolResultBytes)
    return `it is larger than limits.toolResultBytes (${rules.toolResultBytes})`
  const value: unknown = JSON.parse(json)
  // Each level takes two characters.
  let level = json.length / 2 + ENVELOPE_LEVELS > rules.payloadDepth ? [value] : []
  for (let depth = ENVELOPE_LEVELS; level.length > 0; depth++) {
    if (depth > rules.payloadDepth) return `it nests deeper than limits.payloadDepth (${rules.payloadDepth})`
    level = level.flatMap((item) => (typeof item === 'object' && item !== null ? Object.values(item) : []))
  }
  return { value, chars: json.length }
}

export function alreadyRan(tool: string, who: 'plugin' | 'hook', reason: string): string {
  return `${tool} ran, and a ${who} withheld its result: ${reason}`
}
