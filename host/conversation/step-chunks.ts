import { defined, parseJson, toJson } from '../../runtime/base/data.js'
import { isRecord } from '../../runtime/base/equal.js'
import { newToolUseId } from '../../runtime/contract/rows/shapes.js'
import type { EventChunk, EventResult } from '../../runtime/contract/types.js'
import { sumOf } from './meter.js'
import { partId } from './tool-calls.js'
import type { ToolMap } from './tool-map.js'
import type { ClaudeCall, StepPart } from './types.js'

export type Chunk = EventChunk<'turn.step'>
type ToolPart = Extract<StepPart, { kind: 'tool' }>
type StepSummary = Omit<EventResult<'turn.step'>, 'turnId' | 'index'>

/** Turns the parts of the agent's stream into Claude Code's chunks, and the chunks that mods pass on back into parts. */
export class StepChunks {
  readonly #tools: ToolMap
  /** By `ref`, which counts from 1. */
  readonly #sources: (StepPart | undefined)[] = []
  /** By the id of each of Claude Code's calls: the agent's call, and those of its calls that have come back. */
  readonly #groups = new Map<string, { part: ToolPart; size: number; calls: ClaudeCall[] }>()
  /** Of the calls that have been given out. */
  readonly #ids = new Set<string>()
  #tool: { id: string; name: string; index: number; json: string } | undefined

  constructor(tools: ToolMap) {
    this.#tools = tools
  }

  async *encode(
    parts: AsyncIterable<StepPart> | Iterable<StepPart>,
    model: string,
  ): AsyncGenerator<Chunk, StepSummary> {
    const summary: StepSummary = { answer: '', toolUses: [], stopReason: null, usage: null }
    let index = -1
    let block: string | undefined
    for await (const part of parts) {
      if (part.kind === 'other') yield { kind: 'engine', ref: this.#sources.push(part) }
      else if (part.kind === 'stop') {
        summary.stopReason = part.stopReason ?? (summary.toolUses.length > 0 ? 'tool_use' : 'end_turn')
        summary.usage = part.usage ? { ...sumOf(part.usage), model: part.usage.model ?? model } : null
        yield { kind: 'stop', stopReason: summary.stopReason, usage: summary.usage, ref: this.#sources.push(part) }
      } else if (part.kind === 'tool') {
        block = undefined
        const calls = this.callsOf(part)
        const group = { part, size: calls.length, calls: [] }
        for (const [at, { tool: name, input }] of calls.entries()) {
          const id = partId(part.id, at)
          this.#groups.set(id, group)
          summary.toolUses.push({ name, input })
          yield { kind: 'tool', index: ++index, id, name, ref: this.#sources.push(undefined) }
          yield { kind: 'input', index, json: toJson(input), ref: this.#sources.push(undefined) }
          // It ends the block, so that the call need not wait for the model's next word.
          yield { kind: 'engine', ref: this.#sources.push(undefined) }
        }
      } else {
        const name = `${part.kind} ${part.id}`
        if (block !== name) index += 1
        block = name
        if (part.kind === 'text') summary.answer += part.text
        yield { kind: part.kind, index, text: part.text, ref: this.#sources.push(part) }
      }
    }
    return summary
  }

  /** The parts that a chunk completes. With no chunk, the stream has ended. */
  decode(chunk: Chunk | undefined): StepPart[] {
    if (chunk?.kind === 'input') {
      if (this.#tool?.index === chunk.index) this.#tool.json += chunk.json
      return []
    }
    const parts: StepPart[] = this.#endTool().map((part) => this.#withOwnId(part))
    const source = chunk?.ref === undefined ? undefined : this.#sources[chunk.ref - 1]
    if (!chunk) return parts
    if (chunk.kind === 'tool') this.#tool = { ...chunk, json: '' }
    else if (chunk.kind === 'engine') return source?.kind === 'other' ? [...parts, source] : parts
    else if (chunk.kind === 'stop') {
      const own = source?.kind === 'stop' ? source : {}
      parts.push({ kind: 'stop', ...own, ...defined({ stopReason: chunk.stopReason ?? undefined }) })
    } else parts.push({ ...(source?.kind === chunk.kind && source), kind: chunk.kind, text: chunk.text })
    return parts
  }

  /** A call that cannot be translated is shown as it is. It is refused when it is made. */
  callsOf(part: ToolPart): ClaudeCall[] {
    try {
      return this.#tools.toClaude(part)
    } catch {
      return [{ tool: part.tool, input: part.input }]
    }
  }

  /** Agents tell outputs apart by id, so a guard would judge that of one call as another's. */
  #withOwnId(part: ToolPart): ToolPart {
    const id = this.#ids.has(part.id) ? newToolUseId() : part.id
    this.#ids.add(id)
    return id === part.id ? part : { ...part, id }
  }

  /** A call of which mods dropped a part, or which they changed in a way that the agent cannot say, is dropped. */
  #endTool(): ToolPart[] {
    const block = this.#tool
    this.#tool = undefined
    const input = block && parseJson(block.json || '{}')
    if (!block || !isRecord(input)) return []
    const call = { tool: block.name, input }
    const group = this.#groups.get(block.id)
    const shown = group ? this.callsOf(group.part) : []
    if (!group || (group.size === 1 && shown[0]?.tool !== call.tool)) {
      return [{ ...this.#tools.toAgent(call), kind: 'tool', id: block.id }]
    }
    if (group.calls.push(call) !== group.size) return []
    if (toJson(shown) === toJson(group.calls)) return [group.part]
    const own = this.#tools.fromClaude(group.part, group.calls)
    return own ? [{ ...group.part, input: own }] : []
  }
}
