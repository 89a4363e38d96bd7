import { createHash } from 'node:crypto'
import type { ToolResultPart } from 'ai'
import { toJson } from '../../../runtime/base/data.js'
import { isRecord } from '../../../runtime/base/equal.js'
import { describeFiles, NO_FILES, type PromptFile } from '../base/prompt-files.js'
import type { Params } from './parts.js'

type Prompt = Params['prompt']
type Message = Prompt[number]
type Question = Extract<Message, { role: 'user' }>
type Answer = Extract<Message, { role: 'assistant' }>
type Results = Extract<Message, { role: 'tool' }>
export type ModelOutput = Extract<Results['content'][number], { type: 'tool-result' }>['output']

/** Stands in the caller's messages for a call that mods kept from running. Its input is `{ tool, input }`. */
export const REPLY_TOOL = 'plugin_reply'
const WITHHELD = '[A plugin withheld this message.]'

/** What became of a prompt. Without `text`, the model is not to read it. */
export interface SentPrompt {
  text?: string
  context: string[]
  /** The places, among its files, of those that mods took out. */
  removed?: number[]
  /** Set where a prompt that is not sent had no answer of its own, so that the next one belongs to another. */
  isUnanswered?: boolean
}

export const textParts = (texts: readonly string[]): { type: 'text'; text: string }[] =>
  texts.map((text) => ({ type: 'text', text }))

/** Without empty parts, which the SDK removes: a message has the same text before and after that. */
export function textOf(content: string | readonly { type: string; text?: string }[]): string {
  if (typeof content === 'string') return content
  return content.flatMap(({ type, text = '' }) => (type === 'text' && text ? text : [])).join('\n')
}

/** A message of the user, as the caller wrote it or as the SDK hands it to a model. */
export type Typed = string | readonly { type: string; text?: string; mediaType?: string; filename?: string }[]

export function filesOf(typed: Typed): PromptFile[] | undefined {
  const files = typeof typed === 'string' ? [] : typed.filter(({ type }) => type !== 'text')
  return describeFiles(
    files.map(({ type, filename, mediaType = type === 'image' ? 'image/*' : undefined }) => ({ mediaType, filename })),
  )
}

/** Without media types, which the SDK corrects by the bytes. */
function promptKeyOf(typed: Typed): string {
  return toJson([textOf(typed), filesOf(typed)?.map(({ type, filename }) => [type, filename]) ?? []])
}

/**
 * The caller keeps the messages, as the person typed them and the model wrote them. This remembers what mods made of
 * each, and applies it to every request.
 */
export class History {
  /** By `promptKeyOf`, oldest first. */
  readonly #prompts = new Map<string, SentPrompt[]>()
  /** By the id of the call whose result it follows. */
  readonly #context = new Map<string, string[]>()
  readonly #changedCalls = new Set<string>()
  /** The answers that `session.append` changed. */
  readonly #answers = new Map<string, string>()

  /** By `keyOf`: the results from outside the SDK that mods have judged, each with what is to stand in its place. */
  readonly #results = new Map<string, ModelOutput | undefined>()

  hasPrompt(typed: Typed): boolean {
    return this.#prompts.has(promptKeyOf(typed))
  }

  hasResult(result: ToolResultPart): boolean {
    return this.#results.has(keyOf(result))
  }

  noteResult(result: ToolResultPart, changed: ModelOutput | undefined): void {
    this.#results.set(keyOf(result), changed)
    if (changed) this.#changedCalls.add(result.toolCallId)
  }

  notePrompt(typed: Typed, sent: SentPrompt): void {
    const key = promptKeyOf(typed)
    this.#prompts.set(key, [...(this.#prompts.get(key) ?? []), sent])
  }

  noteContext(callId: string, texts: readonly string[]): void {
    if (texts.length > 0) this.#context.set(callId, [...(this.#context.get(callId) ?? []), ...texts])
  }

  noteAnswer(shown: string, stored: string): void {
    if (shown !== stored) this.#answers.set(shown, stored)
  }

  /** Adds context behind the last message of a request. */
  noteLatest(prompt: Prompt, texts: readonly string[]): void {
    const last = prompt.at(-1)
    if (last?.role === 'tool') this.noteContext(callIdsOf(last).at(-1) ?? '', texts)
    else if (last?.role === 'user')
      this.#prompts
        .get(promptKeyOf(last.content))
        ?.at(-1)
        ?.context.push(...texts)
  }

  /**
   * From the end, since callers cut their history at the front and the same text may have been typed twice. A message
   * of the user that mods have not judged is withheld.
   */
  apply(prompt: Prompt): Prompt {
    const seen = new Map<string, number>()
    const reversed: Prompt = []
    for (const message of withOwnCalls(prompt).toReversed()) {
      if (message.role === 'user') {
        const key = promptKeyOf(message.content)
        const count = (seen.get(key) ?? 0) + 1
        seen.set(key, count)
        const sent = this.#prompts.get(key)?.at(-count) ?? this.#prompts.get(key)?.[0]
        if (sent?.text !== undefined) {
          const own = contentAsSent(message.content, sent.text, sent.removed)
          reversed.push({ ...message, content: [...textParts(sent.context), ...own] })
        } else {
          if (!sent?.isUnanswered) while (isPlainAnswer(reversed.at(-1))) reversed.pop()
          // Tool calls stay, since their results follow, and a provider wants a message before them.
          if (reversed.at(-1)?.role !== 'user') reversed.push({ role: 'user', content: textParts([WITHHELD]) })
        }
      } else if (message.role === 'tool') {
        const context = callIdsOf(message).flatMap((id) => this.#context.get(id) ?? [])
        if (context.length > 0) reversed.push({ role: 'user', content: textParts(context) })
        reversed.push(this.#judged(message))
      } else reversed.push(message.role === 'assistant' ? this.#answered(message) : message)
    }
    return reversed.reverse()
  }

  #judged(message: Results): Message {
    const content = message.content.map((part) =>
      part.type === 'tool-result' && this.#changedCalls.has(part.toolCallId)
        ? { ...part, output: this.#results.get(keyOf(part)) ?? part.output }
        : part,
    )
    return { ...message, content }
  }

  #answered(message: Answer): Message {
    const stored = this.#answers.get(message.content.map((part) => (part.type === 'text' ? part.text : '')).join(''))
    if (stored === undefined) return message
    const first = message.content.find(({ type }) => type === 'text')
    const content = message.content.flatMap((part): typeof message.content =>
      part.type !== 'text' ? [part] : part === first && stored ? textParts([stored]) : [],
    )
    return { ...message, content }
  }
}

/** With the output, since a caller may put another under the same id. */
function keyOf({ toolCallId, output }: ToolResultPart): string {
  return createHash('sha256')
    .update(toJson([toolCallId, output]))
    .digest('base64')
}

function contentAsSent(
  content: Question['content'],
  text: string,
  removed: readonly number[] = [],
): Question['content'] {
  const files = content.filter(({ type }) => type !== 'text').filter((_, index) => !removed.includes(index))
  if (text === textOf(content) && removed.length === 0) return content
  if (text || content.every(({ type }) => type === 'text')) return [...textParts([text]), ...files]
  return files.length > 0 ? files : textParts([NO_FILES])
}

function isPlainAnswer(message: Message | undefined): boolean {
  return message?.role === 'assistant' && message.content.every(({ type }) => type !== 'tool-call')
}

/** Gives the model back the calls that it made, in place of those of `REPLY_TOOL`. */
function withOwnCalls(prompt: Prompt): Prompt {
  const names = new Map<string, string>()
  function restored<Part extends (Answer | Results)['content'][number]>(part: Part): Part {
    if (part.type === 'tool-call' && part.toolName === REPLY_TOOL && isRecord(part.input)) {
      names.set(part.toolCallId, String(part.input.tool))
      return { ...part, toolName: String(part.input.tool), input: part.input.input }
    }
    const isReply = part.type === 'tool-result' && part.toolName === REPLY_TOOL
    return isReply ? { ...part, toolName: names.get(part.toolCallId) ?? REPLY_TOOL } : part
  }
  return prompt.map((message) => {
    if (message.role === 'assistant') return { ...message, content: message.content.map(restored) }
    return message.role === 'tool' ? { ...message, content: message.content.map(restored) } : message
  })
}

function callIdsOf({ content }: Results): string[] {
  return content.flatMap((part) => (part.type === 'tool-result' ? part.toolCallId : []))
}
