import { defined, toJson } from '../../runtime/base/data.js'
import type { Fields } from '../../runtime/contract/rows/row.js'
import { type ContentBlock, textOfBlocks } from '../../runtime/contract/tool-results/rules.js'
import type { EventPayload } from '../../runtime/contract/types.js'
import type { ApiMessage } from './types.js'

export type StoredMessage = EventPayload<'session.append'>['message']
type ListedMessage = NonNullable<EventPayload<'session.compact'>['messages']>[number]
type ListedResult = NonNullable<ListedMessage['toolResults']>[number]

export interface Row {
  uuid: string
  message: StoredMessage
  agentId?: string | undefined
  /** For a tool's result: what mods saw as `result`. */
  result?: unknown
}

/** `$.session.messages` gives no more rows than this. */
const MAX_ROWS = 4096
/** The list shows a result's text twice, at up to three bytes a character, and has to fit into a realm. */
const MAX_CHARS = 1_200_000

export const textBlock = (text: string): ContentBlock => ({ type: 'text', text })

export function textOfContent(content: unknown): string {
  return Array.isArray(content) ? textOfBlocks(content) : typeof content === 'string' ? content : ''
}

/** The newest rows of the conversation, for mods to read. The agent keeps the model's history itself. */
export class Transcript {
  /** Each row with its size, oldest first. */
  readonly #rows = new Map<Row, number>()
  #chars = 0
  /** The user's rows that are not tool results, the forgotten ones too. */
  turns = 0

  get length(): number {
    return this.#rows.size
  }

  add(row: Row): void {
    const { type, isMeta, content } = row.message
    const isResult = content.some((block) => block.type === 'tool_result')
    if (type === 'user' && !isMeta && !isResult && row.agentId === undefined) this.turns += 1
    const chars = toJson(row).length
    if (chars > MAX_CHARS) return
    this.#rows.set(row, chars)
    this.#chars += chars
    for (const oldest of this.#rows.keys()) {
      if (this.#rows.size <= MAX_ROWS && this.#chars <= MAX_CHARS) break
      this.#remove(oldest)
    }
  }

  restore(history: readonly ApiMessage[]): void {
    for (const { role, content } of history) {
      const blocks = typeof content === 'string' ? [textBlock(content)] : content
      this.add({ uuid: crypto.randomUUID(), message: { type: role, role, content: blocks } })
    }
  }

  /** Puts in a row's place what a guard made of it after it was stored. */
  revise(row: Row, message: StoredMessage): void {
    row.message = message
    const before = this.#rows.get(row)
    if (before === undefined) return
    const chars = toJson(row).length
    this.#rows.set(row, chars)
    this.#chars += chars - before
  }

  /** Takes back rows that a guard refused after they were stored. */
  retract(rows: readonly Row[]): void {
    for (const row of rows) {
      if (this.#remove(row) && row.message.type === 'user' && !row.message.isMeta) this.turns -= 1
    }
  }

  clear(): void {
    this.#rows.clear()
    this.#chars = 0
    this.turns = 0
  }

  /** The messages as the Messages API takes them. */
  asApi(agentId?: string): { role: 'user' | 'assistant'; content: ContentBlock[] }[] {
    const messages: { role: 'user' | 'assistant'; content: ContentBlock[] }[] = []
    for (const { message } of this.#of(agentId)) {
      const { role, content } = message
      const last = messages.at(-1)
      if (last && last.role === role) last.content.push(...content)
      else if (role) messages.push({ role, content: [...content] })
    }
    return messages
  }

  /** One entry for each row, as `$.session.messages` lists them. */
  list({ agentId, last, after, name }: EventPayload<'session.messages'> = {}): ListedMessage[] {
    const rows = this.#of(agentId)
    const results = new Map(rows.flatMap(resultsOf).map((result) => [result.tool_use_id, result]))
    const shown = rows
      .slice(after === undefined ? 0 : rows.findIndex(({ uuid }) => uuid === after) + 1)
      .filter(({ message }) =>
        name === undefined
          ? (message.type === 'user' || message.type === 'assistant') && !message.isMeta
          : message.name === name,
      )
    const hasIds = last !== undefined || after !== undefined || name !== undefined
    return shown.slice(last === undefined ? 0 : -last).map((row) => {
      const { role = 'user', content, name, data } = row.message
      const toolResults = resultsOf(row)
      const toolUses = content
        .filter(({ type }) => type === 'tool_use')
        .map(({ id, name, input }) => {
          const { text, result, isError } = results.get(String(id)) ?? {}
          const use = { tool_use_id: String(id), tool: String(name), input: input as Fields }
          return defined({ ...use, result, text, isError: isError || undefined })
        })
      const uuid = hasIds ? row.uuid : undefined
      const listed = { role, text: textOfBlocks(content), toolUses, uuid, name, data }
      return defined({ ...listed, toolResults: toolResults.length > 0 ? toolResults : undefined })
    })
  }

  #of(agentId: string | undefined): Row[] {
    return [...this.#rows.keys()].filter((row) => row.agentId === agentId)
  }

  #remove(row: Row): boolean {
    this.#chars -= this.#rows.get(row) ?? 0
    return this.#rows.delete(row)
  }
}

function resultsOf({ message, result }: Row): ListedResult[] {
  return message.content
    .filter(({ type }) => type === 'tool_result')
    .map(({ tool_use_id: id, content, is_error: isError }) =>
      defined({ tool_use_id: String(id), text: textOfContent(content), isError: isError === true, result }),
    )
}
