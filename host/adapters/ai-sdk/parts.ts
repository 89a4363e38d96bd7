import type { LanguageModel } from 'ai'
import { defined, parseJson, toJson } from '../../../runtime/base/data.js'
import { isRecord } from '../../../runtime/base/equal.js'
import type { RequestUsage, StepPart } from '../../conversation/index.js'

export type Model = Extract<LanguageModel, { specificationVersion: 'v3' }>
export type Params = Parameters<Model['doGenerate']>[0]
export type Generated = Awaited<ReturnType<Model['doGenerate']>>
export type Streamed = Awaited<ReturnType<Model['doStream']>>
export type SdkPart = Streamed['stream'] extends ReadableStream<infer Part> ? Part : never
export type Finish = Extract<SdkPart, { type: 'finish' }>
/** `source` is the SDK's part that this one was made from. One that a mod made up has none. */
type Part = StepPart & { source?: SdkPart | undefined }

const STOP_REASONS = { length: 'max_tokens', 'content-filter': 'refusal' } as const

export function usageOf({ inputTokens, outputTokens }: Finish['usage']): RequestUsage {
  const { total = 0, noCache, cacheRead = 0, cacheWrite = 0 } = inputTokens
  return {
    input_tokens: noCache ?? total - cacheRead - cacheWrite,
    output_tokens: outputTokens.total ?? 0,
    cache_read_input_tokens: cacheRead,
    cache_creation_input_tokens: cacheWrite,
  }
}

/** The end of a step, with the usage of all the requests that it took. */
export function finishOf(finishes: readonly Finish[], hasCalls: boolean): Finish {
  const last = finishes.at(-1)
  const sum = (read: (usage: Finish['usage']) => number | undefined): number =>
    finishes.reduce((total, { usage }) => total + (read(usage) ?? 0), 0)
  const input = (field: keyof Finish['usage']['inputTokens']): number => sum((usage) => usage.inputTokens[field])
  const output = (field: keyof Finish['usage']['outputTokens']): number => sum((usage) => usage.outputTokens[field])
  const usage = {
    inputTokens: {
      total: input('total'),
      noCache: input('noCache'),
      cacheRead: input('cacheRead'),
      cacheWrite: input('cacheWrite'),
    },
    outputTokens: { total: output('total'), text: output('text'), reasoning: output('reasoning') },
  }
  const { unified = 'stop', raw } = last?.finishReason ?? {}
  const finishReason = { unified: unified === 'tool-calls' && !hasCalls ? 'stop' : unified, raw }
  return { ...last, type: 'finish', finishReason, usage: last && finishes.length === 1 ? last.usage : usage }
}

export async function* toStepParts(parts: AsyncIterable<SdkPart> | Iterable<SdkPart>): AsyncGenerator<Part> {
  const starts = new Map<string, SdkPart>()
  for await (const source of parts) {
    const input = source.type === 'tool-call' && !source.providerExecuted && parseJson(source.input.trim() || '{}')
    if (source.type === 'text-start') starts.set(source.id, source)
    else if (source.type === 'text-delta')
      yield { kind: 'text', id: source.id, text: source.delta, source: starts.get(source.id) }
    else if (source.type === 'tool-call' && isRecord(input)) {
      yield { kind: 'tool', id: source.toolCallId, tool: source.toolName, input, source }
    } else if (source.type === 'finish') {
      const { unified } = source.finishReason
      const stopReason = unified === 'length' || unified === 'content-filter' ? STOP_REASONS[unified] : undefined
      yield { kind: 'stop', stopReason, usage: usageOf(source.usage) }
    } else {
      // Mods read the reasoning, and the SDK gets the original, which providers sign.
      if (source.type === 'reasoning-delta') yield { kind: 'thinking', id: source.id, text: source.delta }
      yield { kind: 'other', value: source }
    }
  }
}

/** Mods may drop, hold back or make up text, so its blocks are opened and closed afresh. */
export async function* toSdkParts(parts: AsyncIterable<Part>): AsyncGenerator<SdkPart> {
  let open: string | undefined
  for await (const part of parts) {
    if (part.kind === 'text') {
      const id = part.id ?? open ?? crypto.randomUUID()
      if (open !== undefined && open !== id) yield { type: 'text-end', id: open }
      if (open !== id) yield { ...(part.source?.type === 'text-start' && part.source), type: 'text-start', id }
      open = id
      yield { type: 'text-delta', id, delta: part.text }
    } else if (part.kind === 'tool') {
      const source = part.source?.type === 'tool-call' && part.source
      yield { ...source, type: 'tool-call', toolCallId: part.id, toolName: part.tool, input: toJson(part.input) }
    } else if (part.kind === 'other') {
      const value = part.value as SdkPart
      if (value.type === 'text-end' && value.id !== open) continue
      if (value.type === 'text-end') open = undefined
      yield value
    }
  }
  if (open !== undefined) yield { type: 'text-end', id: open }
}

/** A whole answer as a stream would have brought it. */
export function unfold({ content, finishReason, usage, providerMetadata }: Generated): SdkPart[] {
  const parts = content.flatMap((item): SdkPart[] => {
    if (item.type !== 'text' && item.type !== 'reasoning') return [item]
    const id = crypto.randomUUID()
    return [
      defined({ type: `${item.type}-start`, id, providerMetadata: item.providerMetadata }),
      { type: `${item.type}-delta`, id, delta: item.text },
      { type: `${item.type}-end`, id },
    ]
  })
  return [...parts, defined({ type: 'finish', finishReason, usage, providerMetadata })]
}

export function fold(parts: readonly SdkPart[]): Generated['content'] {
  const content: Generated['content'] = []
  const blocks = new Map<string, { text: string }>()
  for (const part of parts) {
    switch (part.type) {
      case 'text-start':
      case 'reasoning-start': {
        const type = part.type === 'text-start' ? ('text' as const) : ('reasoning' as const)
        const block = defined({ type, text: '', providerMetadata: part.providerMetadata })
        blocks.set(part.id, block)
        content.push(block)
        break
      }
      case 'text-delta':
      case 'reasoning-delta':
        blocks.get(part.id)!.text += part.delta
        break
      case 'tool-call':
      case 'tool-result':
      case 'tool-approval-request':
      case 'file':
      case 'source':
        content.push(part)
    }
  }
  return content
}
