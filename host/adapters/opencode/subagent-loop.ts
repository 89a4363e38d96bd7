import type { AttachedSession } from '../base/attached-session.js'
import type { Part, TextPart, ToolResult, UserMessage } from './api.js'
import { Refusal } from './calls.js'
import { isOwn, Loop, OWN } from './loop.js'
import { FROM_TASK, isTaskReport, isText, noteAfter, REPORT } from './messages.js'

/** A session that another has started. It shares the mods of the person's session. */
export class SubagentLoop extends Loop {
  readonly parent: Loop
  readonly mods: AttachedSession
  /** The last answer as the parent is to read it, where mods had a say in it. */
  #report: Promise<string | undefined> | undefined
  #isKeptGoing = false

  constructor(id: string, parent: Loop) {
    super(id, parent.project)
    this.parent = parent
    this.mods = parent.mods
    this.agentId = id
  }

  async prompt(message: UserMessage, parts: Part[]): Promise<void> {
    if (parts.some(isOwn)) return
    this.lastPrompt = message
    const task = parts.filter(isText).find(({ synthetic }) => !synthetic)
    if (task && !this.isBusy) {
      const call = this.parent.calls.taskFor(task.text)
      const request = {
        prompt: task.text,
        description: String(call?.input.description ?? ''),
        type: message.agent,
        model: message.model.modelID,
        toolUseId: call?.id,
        parentAgentId: this.parent.agentId,
      }
      const start = await this.mods.attempt((conversation) => conversation.startAgent(request))
      if (start?.action === 'denied') {
        this.mods.log({ kind: 'refused', subject: `subagent ${message.agent}`, text: start.reason })
        throw new Refusal(start.reason)
      }
      if (start) {
        this.agentId = start.agentId
        task.text = start.prompt
        if (start.context.length > 0) parts.push(noteAfter(parts, start.context.join('\n')))
      }
    }
    for (const report of parts.filter(isTaskReport)) await this.#judgeReport(report)
    await this.calls.judgeAttached(parts)
  }

  /** For the report of a background task of its own. */
  async #judgeReport(report: TextPart): Promise<void> {
    const { mods } = this
    const judged = await mods.attempt((conversation) =>
      conversation.judgeOldMessage(report.text, { origin: FROM_TASK }),
    )
    if (judged && 'text' in judged) report.text = judged.text
    else if (judged || mods.hasGuard) report.text = '[A plugin withheld the report of a background task.]'
  }

  /** Puts the report into the result of the call that has started this subagent. */
  async reportTo(result: ToolResult): Promise<void> {
    await this.caughtUp()
    const report = await this.#report
    if (report) result.output = result.output?.replace(REPORT, () => report)
  }

  /** Not in the queue of events, since a hook may keep the subagent going. */
  protected fallIdle(): void {
    this.calls.forget()
    if (!this.#isKeptGoing) this.#report = this.#end()
  }

  async #end(): Promise<string | undefined> {
    this.#isKeptGoing = true
    for (;;) {
      const { continueWith: text, answer } = await this.mods.endTurn({ ...this.ending, agentId: this.agentId })
      if (text === undefined) {
        this.#isKeptGoing = false
        return answer
      }
      this.ending = { reason: 'aborted' }
      await this.project.server.prompt(this.id, this.promptOf({ text, metadata: OWN })).catch(() => {})
      await this.caughtUp()
    }
  }
}
