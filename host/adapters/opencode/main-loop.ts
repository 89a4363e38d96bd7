import { messageOf } from '../../../runtime/base/errors.js'
import { safeText } from '../../../runtime/base/text.js'
import type { Agent, Remark } from '../../conversation/types.js'
import { AttachedSession } from '../base/attached-session.js'
import { describeFiles, NO_FILES, removedFiles } from '../base/prompt-files.js'
import type { Message, Part, TextPart, UserMessage } from './api.js'
import { Compaction } from './compaction.js'
import { isOwn, Loop, OWN } from './loop.js'
import { FROM_TASK, historyOf, isTaskReport, isText, mediaOf, noteAfter } from './messages.js'
import type { Project } from './project.js'
import { OPENCODE } from './table.js'

/**
 * The one part of a message that neither the person nor the model sees. opencode sets out to answer it, which gives
 * `goesOn` its say before the session falls idle. No hook can drop a prompt, or keep a turn going, in another way.
 */
const PAUSE = { text: '', synthetic: true, ignored: true, metadata: OWN }

const isPause = (part: Part): part is TextPart => isOwn(part) && isText(part) && part.ignored === true

/** The person's own session. */
export class MainLoop extends Loop {
  mods!: AttachedSession
  #isInTurn = false
  /** From a prompt's arrival until the session is idle again. Prompts of mods wait so long. */
  #isTaken = true
  #hasPaused = false
  readonly #prompts: string[] = []
  /** Pauses that stand for a command or a dropped prompt, with the text that the person is to read. */
  #answers: TextPart[] = []
  /** The messages that are of no use once the session is idle. */
  #leftovers: string[] = []
  #compaction: Compaction | undefined
  /** By plugin. */
  readonly #statuses = new Map<string | undefined, string>()

  static async open(id: string, project: Project, first: UserMessage | undefined): Promise<MainLoop> {
    const loop = new MainLoop(id, project)
    const messages = await project.server.messages(id)
    loop.lastPrompt = first ?? messages.map(({ info }) => info).findLast((info) => info.role === 'user')
    const facts = { table: OPENCODE, home: project.home, cwd: project.directory, sessionId: id }
    loop.mods = await AttachedSession.open(facts, loop.#offer(messages))
    return loop
  }

  get isWorking(): boolean {
    return this.#isTaken || this.isBusy
  }

  #offer(messages: Message[]): Agent {
    const { person, server, completions } = this.project
    const history = historyOf(messages)
    return {
      model: this.lastPrompt?.model.modelID,
      history: history.length > 0 ? history : undefined,
      show: (remark) => this.#show(remark),
      complete: (request, { signal }) =>
        completions.complete(request, { id: this.id, model: this.promptOf({}).model }, signal),
      onAbort: () => void server.abort(this.id).catch(() => {}),
      onPrompt: (text) => {
        this.#prompts.push(text)
        if (!this.isWorking) void this.#submit()
      },
      ...(!person.isAway && { ask: (question, { signal }) => person.ask(question, signal) }),
    }
  }

  #show(remark: Remark): void {
    const { kind, plugin, text } = remark
    if (kind === 'status' && this.#statuses.get(plugin) === text) return
    if (kind === 'status') this.#statuses.set(plugin, text)
    if (text) this.project.person.show(remark)
  }

  async prompt(message: UserMessage, parts: Part[]): Promise<void> {
    if (parts.some(isOwn) || parts.length === 0) return
    await this.caughtUp()
    this.lastPrompt = message
    this.mods.conversation?.setModel(message.model.modelID)
    const typed = parts.filter(isText).filter(({ synthetic, ignored }) => !synthetic && !ignored)
    const isPersons = typed.length > 0 || parts.some(({ type }) => type === 'file')
    const texts = isPersons ? typed : parts.filter(isTaskReport)
    const removed = isPersons || texts.length > 0 ? await this.#submitMessage(texts, parts, isPersons) : []
    if (!removed) return
    this.#isInTurn = true
    // Before any file is taken out, since this knows a named file's content by its place.
    await this.calls.judgeAttached(parts)
    const kept = parts.filter((part) => !removed.includes(part))
    parts.splice(0, parts.length, ...(kept.length > 0 ? kept : [noteAfter(parts, NO_FILES)]))
  }

  /** `texts` are the parts that make up the prompt. If it goes to the model, this gives the files that mods took out. */
  async #submitMessage(texts: TextPart[], parts: Part[], isPersons: boolean): Promise<Part[] | undefined> {
    const { person } = this.project
    const { isAway } = person
    this.#isTaken = true
    const joined = texts.map((part) => part.text).join('\n')
    const text = isPersons ? person.asTyped(joined) : joined
    const first = texts[0] ?? { ...noteAfter(parts, ''), synthetic: false }
    const media = mediaOf(parts)
    const attachments = describeFiles(media.map(({ mime, filename }) => ({ mediaType: mime, filename })))
    const origin = isPersons ? undefined : FROM_TASK
    const answer = await this.mods.prompt(text, { attachments, origin, joinsTurn: this.#isInTurn && this.isBusy })
    if (answer.action === 'send') {
      if (answer.isChanged) for (const part of [first, ...texts]) part.text = part === first ? answer.text : ''
      if (answer.isChanged && texts.length === 0) parts.push(first)
      if (answer.context.length > 0) parts.push(noteAfter(parts, answer.context.join('\n')))
      return removedFiles(attachments, answer.attachments).map((index) => media[index]!)
    }
    const pause = { ...first, ...PAUSE }
    parts.splice(0, parts.length, pause)
    const isDropped = answer.action === 'dropped'
    const shown = isDropped
      ? `The prompt was not sent: ${answer.reason}`
      : isAway
        ? answer.text
        : `${text}\n\n${answer.text}`
    this.#answers.push({ ...pause, text: safeText(shown).trim() })
    const exitCode = isDropped ? 1 : answer.exitCode
    if (isAway && exitCode) process.exitCode = exitCode
    return undefined
  }

  /** A text of the model is whole. This is the last hook of a turn that opencode waits for. */
  async completeText(output: { text: string }): Promise<void> {
    if (this.#compaction) {
      const compacting = this.#compaction
      this.#compaction = undefined
      const { text, context } = await compacting.finish(output.text)
      output.text = text
      this.notes.push(...context)
    } else if (this.project.pausesAfterText && !this.#hasPaused && !this.isCompacting) {
      this.#hasPaused = true
      await this.project.server.prompt(this.id, { ...this.promptOf(PAUSE), noReply: true })
    }
  }

  override async compact(): Promise<string[]> {
    await super.compact()
    this.#compaction = new Compaction(this.mods)
    return this.#compaction.begin(this.#isInTurn ? 'auto' : 'manual')
  }

  protected override async goesOn(messages: Message[]): Promise<boolean> {
    const { server } = this.project
    this.#hasPaused = false
    const shown = await this.#showAnswers()
    const last = messages.at(-1)
    const pause = last?.parts.find(isPause)
    if (this.isHalted || !last || !pause) return (this.#isInTurn = await super.goesOn(messages))
    if (this.#isInTurn && (this.ending.reason !== 'answer' || hasUnansweredPrompt(messages))) return true
    const text = await this.#nextText()
    if (text !== undefined) {
      await this.corrections.save({ ...noteAfter(last.parts, text), synthetic: false })
      return (this.#isInTurn = true)
    }
    this.#leftovers = [this.answerId ?? [], shown.includes(pause.id) ? [] : pause.messageID].flat()
    await server.abort(this.id)
    return false
  }

  /** Only now, because opencode would make the session's title of a text that the person sees. It gives their ids. */
  async #showAnswers(): Promise<string[]> {
    const answers = this.#answers.splice(0).filter(({ text }) => text)
    const time = { start: Date.now(), end: Date.now() }
    for (const answer of answers) await this.corrections.save({ ...answer, synthetic: false, time })
    return answers.map(({ id }) => id)
  }

  /** Ends the turn at a pause, and gives what the model is to go on with. */
  async #nextText(): Promise<string | undefined> {
    const continuation = await this.#endTurn()
    if (continuation !== undefined) return continuation
    while (this.#prompts.length > 0) {
      const answer = await this.mods.prompt(this.#prompts.shift()!)
      if (answer.action !== 'send') continue
      this.notes.push(...answer.context)
      return answer.text
    }
    return undefined
  }

  async #endTurn(): Promise<string | undefined> {
    const { continueWith, prompts } = await this.mods.endTurn(this.ending)
    this.#prompts.push(...prompts)
    this.#isInTurn = continueWith !== undefined
    return continueWith
  }

  protected async fallIdle(): Promise<void> {
    const { server } = this.project
    this.calls.forget()
    this.#compaction?.abandon()
    this.#compaction = undefined
    this.isCompacting = this.isHalted = false
    for (const id of this.#leftovers.splice(0)) await server.deleteMessage(this.id, id).catch(() => {})
    const text = await this.#endTurn()
    this.ending = { reason: 'aborted' }
    this.#isTaken = false
    await (text === undefined ? this.#submit() : this.#send({ text, metadata: OWN }))
  }

  async #submit(): Promise<void> {
    const text = this.#prompts.shift()
    if (text !== undefined) await this.#send({ text })
  }

  async #send(part: Partial<TextPart>): Promise<void> {
    this.#isTaken = true
    await this.project.server.startPrompt(this.id, this.promptOf(part)).catch((error: unknown) => {
      this.#isTaken = false
      this.mods.show({ kind: 'notice', text: `A mod's prompt was not sent: ${messageOf(error)}` })
    })
  }
}

function hasUnansweredPrompt(messages: readonly Message[]): boolean {
  return messages.findLast(({ parts }) => !parts.some(isPause))?.info.role === 'user'
}
