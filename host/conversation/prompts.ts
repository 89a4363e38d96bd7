import { defined } from '../../runtime/base/data.js'
import { isSameData } from '../../runtime/base/equal.js'
import { messageOf } from '../../runtime/base/errors.js'
import { labelContext } from '../../runtime/contract/tool-results/render.js'
import { textOfBlocks } from '../../runtime/contract/tool-results/rules.js'
import type { EventPayload, EventResult } from '../../runtime/contract/types.js'
import { contextOf, type ConversationState, type RowOptions, textsOf } from './state.js'
import type { QueuedPrompt } from './outbox.js'
import { askPromptGuards, type Judged, judgeChangedRow, judgePromptAndRow } from './second-look.js'
import { type Row, textBlock } from './transcript.js'
import type { Turns } from './turns.js'
import type { PromptAnswer, PromptOptions } from './types.js'

/** A prompt that has entered, with the text that `session.append` left. Its own row comes first. */
type Entry = { prompt: QueuedPrompt; text: string; rows: [Row, ...Row[]]; place: RowOptions }
type Dropped = { drop: string }

const COMMAND = /^\/([\w.:-]+)(?:\s+([^]*))?$/

/** What the person types, and what mods submit. */
export class Prompts {
  readonly #state: ConversationState
  readonly #turns: Turns

  constructor(state: ConversationState, turns: Turns) {
    this.#state = state
    this.#turns = turns
  }

  /** Runs the text if it names a command that a mod registered. */
  async runCommand(text: string, signal: AbortSignal | undefined): Promise<PromptAnswer | undefined> {
    const [, name, args = ''] = COMMAND.exec(text.trim()) ?? []
    if (name === undefined) return undefined
    const state = this.#state
    const { commands } = await state.session.registrations()
    if (!commands.some((command) => command.name === name || command.aliases?.includes(name))) return undefined
    const answer: EventResult<'command.run'> = await state.session
      .runCommand(name, args, { signal })
      .catch((error: unknown) => ({ text: messageOf(error), exitCode: 1, isTextDisplayOnly: true }))
    // What the person types after the name reaches the model as a prompt would.
    const judged = state.hasGuards && args ? await askPromptGuards(state, { text }, signal) : { text }
    if ('text' in judged) await this.#noteCommand(judged.text, answer)
    else state.outbox.notice(`The model is not told of /${name}: ${judged.drop}`)
    return defined({
      action: 'answered',
      text: answer.text ?? '',
      exitCode: answer.exitCode,
      remarks: state.outbox.takeRemarks(),
    })
  }

  async #noteCommand(text: string, answer: EventResult<'command.run'>): Promise<void> {
    const state = this.#state
    const place = { door: 'command', origin: { kind: 'composer' } }
    const output =
      answer.text && !answer.isTextDisplayOnly ? `\n<local-command-stdout>${answer.text}</local-command-stdout>` : ''
    const typed = await state.appendText({ type: 'user', role: 'user' }, text + output, place)
    const context = await state.appendContext(labelled('command.run', answer.context))
    state.outbox.addContext(output ? [`The user ran a command, which needs no answer:\n${typed}`, ...context] : context)
  }

  async submit(text: string, { origin, attachments, signal }: PromptOptions): Promise<PromptAnswer> {
    const { session, outbox, transcript } = this.#state
    const running = this.#turns.main
    const entered: Entry[] = []
    let attempts = 0
    const enter = async (prompt: QueuedPrompt): Promise<EventResult<'prompt.submit'>> => {
      attempts += 1
      const entry = await this.#enter(prompt, signal)
      if ('drop' in entry) return entry
      entered.push(entry)
      return { text: entry.text, origin: prompt.origin }
    }
    const queued = outbox.claimPrompt(text)
    const answering = queued
      ? enter(queued)
      : session.dispatch('prompt.submit', defined({ text, origin, attachments, turnId: running?.id }), {
          signal,
          core(e) {
            return enter({
              text: e.text,
              context: labelled('prompt.submit', e.context),
              origin: e.origin,
              submitted: { text: e.text, context: e.context, attachments: e.attachments },
              isScreened: false,
            })
          },
        })
    const answer = await answering.catch((error: unknown): EventResult<'prompt.submit'> => ({ drop: messageOf(error) }))
    let { drop } = answer
    // A guard that fails after `next` refuses a prompt that has already entered, and only the last answer shows it.
    const isInDoubt = queued !== undefined || attempts > 1 || answer.text !== entered[0]?.text
    const entries: Entry[] = []
    for (const entry of entered.slice()) {
      const judged = answer.drop === undefined ? await this.#lookAgain(entry, isInDoubt) : { drop: answer.drop }
      if ('text' in judged) entries.push({ ...entry, text: judged.text })
      else {
        drop = judged.drop
        transcript.retract(entry.rows)
      }
    }
    const whole = await this.#join(entries)
    if ('drop' in whole) {
      drop = whole.drop
      for (const { rows } of entries) transcript.retract(rows)
    } else if (entries.length > 0) {
      const sent = whole.text
      const context = [...(await this.#state.takeContext()), ...entries.flatMap(({ rows }) => textsOf(rows.slice(1)))]
      const kept = entries.at(-1)!.prompt.submitted.attachments ?? []
      const changed = !isSameData(kept, attachments ?? []) && { attachments: kept }
      return {
        action: 'send',
        text: sent,
        isChanged: sent !== text,
        context,
        ...changed,
        remarks: outbox.takeRemarks(),
      }
    }
    if (!running && this.#turns.main) await this.#turns.end({ reason: 'error', error: drop }, { keepsPrompts: true })
    const reason = drop ?? 'A plugin answered the prompt itself.'
    await this.#state.appendText({ type: 'system' }, reason, { door: 'notice', origin: { kind: 'engine' } })
    return { action: 'dropped', reason, remarks: outbox.takeRemarks() }
  }

  /** The end of a mod's own `$.prompt.submit`. */
  async queue(
    { text, context, origin }: EventPayload<'prompt.submit'>,
    signal: AbortSignal,
  ): Promise<EventResult<'prompt.submit'>> {
    const { agent, outbox, opened } = this.#state
    const isFramed = origin.kind === 'plugin' && !origin.asUser
    const framed = isFramed ? `The ${origin.name} plugin sent this, not the user:\n${text}` : text
    const submitted = { text, context }
    const given = { text: framed, context: labelled('prompt.submit', context), origin, submitted, isScreened: false }
    const prompt = opened ? await this.#screen(given, signal) : given
    if ('drop' in prompt) return prompt
    outbox.queuePrompt(prompt)
    // Once the mod's call has resolved, and the agent has its conversation.
    if (agent.onPrompt && opened) setTimeout(() => this.offerQueued())
    return { text, origin }
  }

  offerQueued(): void {
    const { agent, outbox } = this.#state
    if (agent.onPrompt && !this.#turns.main && !this.#turns.isEnding)
      for (const text of outbox.handOutPrompts()) agent.onPrompt(text)
  }

  async #screen(prompt: QueuedPrompt, signal: AbortSignal | undefined): Promise<QueuedPrompt | Dropped> {
    if (prompt.isScreened) return prompt
    const hooks = await this.#state.fire('UserPromptSubmit', { prompt: prompt.text }, { signal })
    if (hooks.isBlocked) return { drop: hooks.reason ?? 'A UserPromptSubmit hook blocked the prompt.' }
    return { ...prompt, context: [...contextOf(hooks), ...prompt.context], isScreened: true }
  }

  async #enter(given: QueuedPrompt, signal: AbortSignal | undefined): Promise<Entry | Dropped> {
    const state = this.#state
    const prompt = await this.#screen(given, signal)
    if ('drop' in prompt) return prompt
    const attachments = await state.attach(prompt.context)
    const joins = this.#turns.main !== undefined
    const content = [textBlock(prompt.text)]
    const place = { door: joins ? 'delivery' : 'prompt', origin: prompt.origin, signal }
    const row = await state.append(
      joins
        ? { type: 'attachment', name: 'queued_command', role: 'user', content }
        : { type: 'user', role: 'user', content },
      place,
    )
    if ('withheld' in row) return { drop: row.withheld }
    const rows: Entry['rows'] = [row, ...(await state.appendAttachments(attachments))]
    const text = textOfBlocks(row.message.content)
    if (!joins) await this.#turns.start(text)
    return { prompt, text, rows, place }
  }

  /** The model reads several entries as one text, which the guards have seen only in parts. */
  async #join(entries: readonly Entry[]): Promise<Judged> {
    const text = entries.map((entry) => entry.text).join('\n')
    if (entries.length < 2 || !this.#state.hasGuards) return { text }
    const { prompt, place } = entries[0]!
    return judgePromptAndRow(this.#state, { text, origin: prompt.origin }, { ...place, heardBy: 'guards' })
  }

  /** Has the guards judge a prompt once more, unless it is sure that they let in this very text. */
  async #lookAgain({ prompt, text, rows: [row], place }: Entry, isInDoubt: boolean): Promise<Judged> {
    const state = this.#state
    if (!state.hasGuards) return { text }
    if (isInDoubt) {
      const judged = await askPromptGuards(state, { ...prompt.submitted, origin: prompt.origin }, place.signal)
      if ('drop' in judged) return judged
    }
    if (text === prompt.text) return { text }
    const judged = await judgeChangedRow(state, row.message, place)
    if ('text' in judged) state.transcript.revise(row, { ...row.message, content: [textBlock(judged.text)] })
    return judged
  }
}

function labelled(event: string, context: readonly string[] | undefined): string[] {
  return context?.length ? [labelContext(event, context)] : []
}
