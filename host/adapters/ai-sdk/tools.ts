import { asSchema, type Tool, type ToolExecutionOptions, type ToolResultPart } from 'ai'
import * as z from 'zod'
import { toJson } from '../../../runtime/base/data.js'
import { isRecord } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { AgentOutput, ToolDescription, ToolReply } from '../../conversation/index.js'
import type { ModelOutput } from './history.js'
import type { Run } from './run.js'

export type SdkToolDescription = ToolDescription & {
  /**
   * Reads what the tool's `execute` returned. Mods judge only this, so leave out nothing that the model would read.
   * The default takes a string, or `{ stdout, stderr, exitCode }`, and else what the model would read.
   */
  read?(output: unknown): AgentOutput
}

/** Strict, since the model would read any other field, and mods would not. */
const SHELL_OUTPUT = z.strictObject({
  stdout: z.string(),
  stderr: z.string().nullish(),
  exitCode: z.number().nullish(),
})

const UNAPPROVED = 'A plugin changed the arguments to ones that need an approval of their own, so the call was not run.'

/** A tool's input as mods see it. */
export const fieldsOf = (input: unknown): Fields => (isRecord(input) ? input : { input })

/** Runs a tool of the SDK. Of a tool that streams, only the last output counts: mods have not seen the others. */
export async function execute(tool: Tool, input: unknown, options: ToolExecutionOptions): Promise<unknown> {
  const given: unknown = await tool.execute!(input, options)
  if (!isAsyncIterable(given)) return given
  let last: unknown
  for await (const output of given) last = output
  return last
}

/** Arguments that come from a mod have not passed the tool's schema yet. */
export async function validated(tool: Tool, input: unknown): Promise<unknown> {
  const checked = await asSchema(tool.inputSchema).validate?.(input)
  if (checked && !checked.success) throw new Error(`A plugin gave arguments that do not fit: ${checked.error.message}`)
  return checked ? checked.value : input
}

export async function readOutput(
  tool: Tool,
  description: SdkToolDescription | undefined,
  call: { toolCallId: string; input: unknown; output: unknown },
): Promise<AgentOutput> {
  const { output } = call
  if (description?.read) return description.read(output)
  const given = await tool.toModelOutput?.(call)
  return given ? readModelOutput(given) : readValue(output)
}

export function readModelOutput(given: ToolResultPart['output']): AgentOutput {
  if (given.type === 'content') {
    const blocks = given.value.map((part) =>
      'data' in part
        ? { type: 'image', source: { type: 'base64', media_type: part.mediaType, data: part.data } }
        : part,
    )
    return { text: given.value.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n'), blocks }
  }
  return { ...readValue('value' in given ? given.value : given), isError: given.type.startsWith('error') }
}

function readValue(value: unknown): AgentOutput {
  const shell = SHELL_OUTPUT.safeParse(value).data
  if (shell) {
    const text = [shell.stdout.replace(/\n$/, ''), shell.stderr].filter(Boolean).join('\n')
    return { text, exitCode: shell.exitCode ?? 0 }
  }
  return { text: typeof value === 'string' ? value : toJson(value) }
}

/** What the SDK would tell the model of a throw: an Error's message, and all of anything else. */
function failureOf(error: unknown): AgentOutput {
  const text = error instanceof Error ? error.message : typeof error === 'string' ? error : toJson(error)
  return { text, isError: true }
}

/** A tool whose calls pass the mods. Where they change its result, its output is the text that the model reads. */
export function wrapTool(name: string, tool: Tool, description: SdkToolDescription | undefined, run: Run): Tool {
  const { conversation, history, outside } = run.chat
  const changed = new Map<string, ToolReply>()
  return {
    ...tool,
    async execute(given: unknown, options: ToolExecutionOptions) {
      const { toolCallId, abortSignal } = options
      const shown = fieldsOf(given)
      // A mod may run the tool more than once, and keep any of the results.
      const runs: ({ output: unknown } | { error: unknown })[] = []
      const runTool = async (own: Fields, { signal }: { signal: AbortSignal | undefined }): Promise<AgentOutput> => {
        try {
          const input = own === shown ? given : isRecord(given) ? await validated(tool, own) : own.input
          if (own !== shown && (await needsApproval(tool, input, options))) throw new Error(UNAPPROVED)
          const output = await execute(tool, input, { ...options, abortSignal: signal })
          const read = await readOutput(tool, description, { toolCallId, input, output })
          runs.push({ output })
          return read
        } catch (error) {
          runs.push({ error })
          return failureOf(error)
        }
      }
      const call = { tool: name, input: shown, id: toolCallId }
      const reply = (await outside.claim(call))
        ? await conversation.afterTool(call, await runTool(shown, { signal: abortSignal }))
        : await conversation.callTool(call, tool.execute && runTool, { signal: abortSignal })
      history.noteContext(toolCallId, reply.context)
      if (reply.halt) run.isHalted = true
      const [only] = reply.isChanged || runs.length > 1 ? [] : runs
      if (only && 'output' in only) return only.output
      if (reply.isError) throw only?.error ?? new Error(reply.text)
      changed.set(toolCallId, reply)
      return reply.text
    },
    toModelOutput(call) {
      const reply = changed.get(call.toolCallId)
      if (reply) return modelOutputOf(reply)
      if (tool.toModelOutput) return tool.toModelOutput(call)
      return typeof call.output === 'string'
        ? { type: 'text', value: call.output }
        : { type: 'json', value: call.output ?? null }
    },
  }
}

async function needsApproval(
  { needsApproval: rule }: Tool,
  input: unknown,
  options: ToolExecutionOptions,
): Promise<boolean> {
  return typeof rule === 'function' ? rule(input, options) : rule === true
}

export function modelOutputOf({ text, blocks = [] }: ToolReply): ModelOutput {
  const images = blocks.flatMap(({ source }) =>
    isRecord(source) && typeof source.data === 'string'
      ? { type: 'image-data' as const, data: source.data, mediaType: String(source.media_type) }
      : [],
  )
  if (images.length === 0) return { type: 'text', value: text }
  return { type: 'content', value: [...(text ? [{ type: 'text' as const, text }] : []), ...images] }
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === 'object' && value !== null && Symbol.asyncIterator in value
}
