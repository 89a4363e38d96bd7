import { resolve } from 'node:path'
import { defined, toJson } from '../../runtime/base/data.js'
import { isSameData } from '../../runtime/base/equal.js'
import { messageOf } from '../../runtime/base/errors.js'
import { PROFILES } from '../../runtime/contract/profiles.js'
import { labelContext, splitContext, unescapeContext } from '../../runtime/contract/tool-results/render.js'
import { type ContentBlock, textOfBlocks } from '../../runtime/contract/tool-results/rules.js'
import type { EventInput, EventName, EventPayload, EventResult } from '../../runtime/contract/types.js'
import type { HookEventName, HookInput, HookOutcome } from '../classic/format/types.js'
import type { ModSession } from '../session/mod-session.js'
import type { DispatchOptions, EventOptions, Handlers, SessionOptions } from '../session/options.js'
import { Meter } from './meter.js'
import { type Note, Outbox } from './outbox.js'
import { ToolMap } from './tool-map.js'
import { type Row, type StoredMessage, textBlock, textOfContent, Transcript } from './transcript.js'
import type { Abortable, Agent, ClaudeCall, InLoop } from './types.js'

type Origin = EventPayload<'session.append'>['origin']
/** The loop that a row belongs to, and who may hear of it. */
export type Audience = InLoop & Pick<EventOptions, 'heardBy'>
export type RowOptions = Abortable & Audience & { door: string; origin: Origin; result?: unknown }
export type Attachment = { text: string; origin: Origin }
export type ReadResult = { text: string; blocks?: ContentBlock[] | undefined; isError: boolean }

/** A larger result is left out of the transcript, as Claude Code leaves out the bulk of one. */
const KEPT_RESULT_CHARS = 4096

export const reminder = (text: string): string => `<system-reminder>\n${text}\n</system-reminder>`

/** The state that the parts of a conversation share, and the ways in which a row gets into it. */
export class ConversationState {
  readonly agent: Agent
  readonly transcript = new Transcript()
  readonly meter: Meter
  readonly outbox: Outbox
  readonly tools: ToolMap
  /** A profile with result shapes of its own keeps them. */
  readonly results: 'claude' | undefined
  /** Mods call the conversation's handlers before there is a session, from `session.start`. */
  opened: ModSession | undefined
  /** The names of the session's guards, once it has opened. */
  guards: readonly string[] | undefined
  /** What answers the calls on `$`. */
  handlers: Handlers = {}
  /** The calls of mods that wait for the person or for a model. */
  waitsOutside = 0

  constructor(
    agent: Agent,
    { cwd = '.', modelName = 'unknown', profile = 'claude' }: Pick<SessionOptions, 'cwd' | 'modelName' | 'profile'>,
  ) {
    this.agent = agent
    this.meter = new Meter(agent.model ?? modelName, agent.contextWindow)
    this.outbox = new Outbox(agent)
    this.tools = new ToolMap(agent.tools ?? {}, resolve(cwd))
    this.results = PROFILES[profile]?.reshapesToolResults ? undefined : 'claude'
  }

  get session(): ModSession {
    return this.opened!
  }

  /** While the session opens, it may have one. */
  get hasGuards(): boolean {
    return this.guards?.length !== 0
  }

  async waitOutside<Value>(work: () => Value): Promise<Awaited<Value>> {
    this.waitsOutside += 1
    try {
      return await work()
    } finally {
      this.waitsOutside -= 1
    }
  }

  /** Raises an event that the conversation can do without. If it fails, the person is told. */
  observe<Name extends EventName>(
    event: Name,
    input: EventInput<Name>,
    options?: EventOptions,
  ): Promise<EventResult<Name> | undefined> {
    return this.session.dispatch(event, input, options).catch((error: unknown) => this.report(event, error))
  }

  /** Fires a classic event, and passes on its message for the person. */
  async fire<Name extends HookEventName>(
    event: Name,
    input: HookInput<Name>,
    options?: EventOptions,
  ): Promise<HookOutcome<Name>> {
    const outcome = await this.session.fireHook(event, { ...this.hookFields(), ...input }, options)
    this.outbox.notice(outcome.systemMessage)
    return outcome
  }

  /** `fire` for an event that the conversation can do without. */
  tell<Name extends HookEventName>(
    event: Name,
    input: HookInput<Name>,
    options?: EventOptions,
  ): Promise<HookOutcome<Name> | undefined> {
    return this.fire(event, input, options).catch((error: unknown) => this.report(event, error))
  }

  hookFields(): { model: string; context_window: { context_window_size: number } } {
    return { model: this.meter.model, context_window: { context_window_size: this.meter.window } }
  }

  /** Stores a row as `session.append` leaves it. A row that is refused, or that no mod could judge, is withheld. */
  async append(message: StoredMessage, options: RowOptions): Promise<Row | { withheld: string }> {
    const { result, agentId } = options
    const uuid = crypto.randomUUID()
    const stored = await this.#raiseRow(message, uuid, options)
    if ('withheld' in stored) return stored
    // The result would bring back what a mod has taken out of the text.
    const keepsResult = result !== undefined && isSameData(stored, message) && isSmall(result)
    const row = defined({ uuid, message: stored, agentId, result: keepsResult ? result : undefined })
    this.transcript.add(row)
    return row
  }

  /** What `session.append` would make of a row. Nothing is stored. */
  review(message: StoredMessage, options: RowOptions): Promise<StoredMessage | { withheld: string }> {
    return this.#raiseRow(message, crypto.randomUUID(), options, ({ message, uuid }) => ({ message, uuid }))
  }

  async #raiseRow(
    message: StoredMessage,
    uuid: string,
    { door, origin, agentId, signal, heardBy }: RowOptions,
    core?: DispatchOptions<'session.append'>['core'],
  ): Promise<StoredMessage | { withheld: string }> {
    const answer = await this.session
      .dispatch('session.append', defined({ message, uuid, door, origin, agentId }), { signal, heardBy, core })
      .catch((error: unknown) => ({ deny: messageOf(error), message: undefined }))
    return answer.message ?? { withheld: answer.deny }
  }

  /** Stores a row of one text, and gives that text as the model is to read it. */
  async appendText(message: Omit<StoredMessage, 'content'>, text: string, options: RowOptions): Promise<string> {
    const row = await this.append({ ...message, content: [textBlock(text)] }, options)
    if (!('withheld' in row)) return textOfBlocks(row.message.content)
    if (!this.hasGuards || options.door !== 'note') return `[Withheld: ${row.withheld}]`
    // Any plugin may refuse a note, in words that no guard has read.
    this.outbox.notice(row.withheld)
    return '[Withheld by a plugin.]'
  }

  async appendToolUse(id: string, { tool, input }: ClaudeCall, { agentId }: InLoop): Promise<void> {
    const content = [{ type: 'tool_use', id, name: tool, input }]
    const origin = { kind: 'model', model: this.meter.model }
    await this.append({ type: 'assistant', role: 'assistant', content }, { door: 'response', origin, agentId })
  }

  /** Stores a tool's result, and gives it as the model is to read it. */
  async appendToolResult(
    id: string,
    tool: string,
    given: ReadResult & { result?: unknown },
    { agentId, heardBy }: Audience,
  ): Promise<ReadResult> {
    const rowOf = ({ text, blocks, isError }: ReadResult): StoredMessage => ({
      type: 'user',
      role: 'user',
      content: [{ type: 'tool_result', tool_use_id: id, content: blocks ?? text, is_error: isError }],
    })
    const message = rowOf(given)
    const row = await this.append(message, {
      door: 'tool-result',
      origin: { kind: 'tool', tool },
      agentId,
      heardBy,
      result: given.result,
    })
    if ('withheld' in row) {
      const withheld = { text: `The result of ${tool} is withheld: ${row.withheld}`, isError: true }
      this.transcript.add({ uuid: crypto.randomUUID(), message: rowOf(withheld), agentId })
      return withheld
    }
    if (isSameData(row.message, message)) return given
    const [stored, ...added] = row.message.content
    const own: ContentBlock[] = Array.isArray(stored?.content)
      ? stored.content
      : [textBlock(textOfContent(stored?.content))]
    const blocks = [...own, ...added]
    const hasMedia = blocks.some(({ type }) => type !== 'text')
    return defined({
      text: textOfBlocks(blocks),
      blocks: hasMedia ? blocks : undefined,
      isError: stored?.is_error === true,
    })
  }

  /** Passes labelled context through `prompt.attachment`. */
  async attach(labelled: readonly string[], { agentId, heardBy }: Audience = {}): Promise<Attachment[]> {
    const attachments: Attachment[] = []
    for (const text of labelled) {
      const event = splitContext(text).source.split(':')[0]!
      const origin = { kind: event.includes('.') ? 'plugin' : 'hook', event }
      const answer = await this.observe(
        'prompt.attachment',
        defined({ type: 'hook_additional_context', text, origin, agentId }),
        { heardBy },
      )
      if (answer?.text) attachments.push({ text: answer.text, origin })
    }
    return attachments
  }

  async appendAttachments(attachments: readonly Attachment[], { agentId, heardBy }: Audience = {}): Promise<Row[]> {
    const rows: Row[] = []
    for (const { text, origin } of attachments) {
      const content = [textBlock(reminder(text))]
      const message = { type: 'attachment', name: 'hook_additional_context', role: 'user', content } as const
      const row = await this.append(message, { door: 'hook-context', origin, agentId, heardBy })
      if (!('withheld' in row)) rows.push(row)
    }
    return rows
  }

  /** Stores labelled context, and gives it as the model is to read it. */
  async appendContext(labelled: readonly string[], loop: Audience = {}): Promise<string[]> {
    return textsOf(await this.appendAttachments(await this.attach(labelled, loop), loop))
  }

  /** What waits for the model. Guards first judge what has not passed them as a row of the conversation's own. */
  async takeContext(agentId?: string): Promise<string[]> {
    const texts: string[] = []
    for (const waiting of this.outbox.takeContext(agentId)) {
      const text = typeof waiting === 'string' ? waiting : await this.#noteText(waiting)
      if (text !== undefined) texts.push(text)
    }
    return texts
  }

  async #noteText({ row, door, origin }: Note): Promise<string | undefined> {
    const place = { door, origin, agentId: row.agentId, heardBy: 'guards' as const }
    const judged = this.hasGuards ? await this.review(row.message, place) : row.message
    if ('withheld' in judged) return void this.transcript.retract([row])
    if (judged !== row.message) this.transcript.revise(row, judged)
    return reminder(textOfBlocks(judged.content))
  }

  report(event: string, error: unknown): undefined {
    this.outbox.notice(`${event} failed: ${messageOf(error)}`)
    return undefined
  }
}

export function textsOf(rows: readonly Row[]): string[] {
  return rows.map(({ message }) => textOfBlocks(message.content)).filter(Boolean)
}

/** What classic hooks added for the model, labelled. */
export function contextOf(outcome: HookOutcome | undefined): string[] {
  const text = outcome?.transcript?.hookContext ?? outcome?.context
  return outcome && text ? [labelContext(outcome.event, [unescapeContext(text)])] : []
}

function isSmall(result: unknown): boolean {
  try {
    return toJson(result).length <= KEPT_RESULT_CHARS
  } catch {
    return false
  }
}
