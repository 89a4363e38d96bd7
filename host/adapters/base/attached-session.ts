import { cut, toJson } from '../../../runtime/base/data.js'
import { messageOf, ModError } from '../../../runtime/base/errors.js'
import { withoutErrorTags } from '../../../runtime/contract/tool-results/render.js'
import type { Conversation } from '../../conversation/conversation.js'
import { type ConversationOptions, openConversation } from '../../conversation/open.js'
import type * as Types from '../../conversation/types.js'
import { hasInstalledGuard, installedSet } from '../../installed/installed-set.js'
import { isRecordingOn, newRecordingIn, recordingsPath } from '../../recording/places.js'
import { createHost } from '../../session/host.js'
import type { AgentTable } from './agent-table.js'
import { appendLog, type LogEntry } from './log.js'

const SUBJECT_CHARS = 200

/** One session of an agent. */
export interface SessionFacts {
  table: AgentTable
  home: string
  cwd: string
  sessionId: string
  transcriptPath?: string | undefined
  /** Answers to the calls on `$` that the table's `alsoServes` names. */
  handlers?: ConversationOptions['handlers']
}

/**
 * The installed mods in one session of an agent: a conversation whose steps are logged and never throw. Where the mods
 * cannot be asked, a step is refused if a guard is installed, and passes with a notice if none is.
 */
export class AttachedSession {
  /** Absent if the mods did not load. Use it for the steps that this class lacks. */
  conversation: Conversation | undefined
  readonly hasGuard: boolean
  readonly #facts: SessionFacts
  readonly #agent: Types.Agent
  readonly #host = createHost()
  #isRecorded: boolean
  #loadError: unknown
  #remarks: Types.Remark[] = []

  private constructor(facts: SessionFacts, agent: Types.Agent) {
    this.#facts = facts
    this.#agent = agent
    this.hasGuard = hasInstalledGuard(facts.home)
    this.#isRecorded = isRecordingOn(facts.home)
  }

  /** `agent` is what the carrier has to offer. The tools come from the table. */
  static async open(facts: SessionFacts, agent: Types.Agent = {}): Promise<AttachedSession> {
    const session = new AttachedSession(facts, agent)
    try {
      const offered = { tools: facts.table.tools, ...agent, show: (remark: Types.Remark) => session.show(remark) }
      session.conversation = await session.#open(offered)
    } catch (error) {
      session.#loadError = error
      const effect = session.hasGuard ? 'A guard is installed, so everything is refused' : 'This session has no mods'
      session.show({ kind: 'notice', text: `The mods did not load. ${effect}. ${messageOf(error)}` })
    }
    return session
  }

  /** A mod that keeps the set from opening is left out. If it is a guard, it refuses what it hooks. */
  async #open(agent: Types.Agent, failed = new Map<string, string>()): Promise<Conversation> {
    const { home, cwd } = this.#facts
    const { options, notices } = installedSet({ home, cwd, failed })
    try {
      const conversation = await openConversation(this.#host, this.#options(options), agent)
      if (this.#isRecorded)
        this.show({
          kind: 'notice',
          text: 'This session is recorded. "mod-run record off" ends that for new sessions.',
        })
      for (const { plugin, message } of notices) this.show({ kind: 'notice', plugin, text: message })
      for (const { name, reason } of options.unavailableGuards)
        this.show({ kind: 'notice', plugin: name, text: `This guard refuses all that it hooks: ${reason}.` })
      return conversation
    } catch (error) {
      if (error instanceof ModError && error.code === 'RECORDING_FAILED') {
        this.#isRecorded = false
        this.show({ kind: 'notice', text: `This session is not recorded. ${error.message}` })
        return this.#open(agent, failed)
      }
      if (!(error instanceof ModError) || error.plugin === undefined || failed.has(error.plugin)) throw error
      return this.#open(agent, failed.set(error.plugin, error.message))
    }
  }

  /** The one place where the options of an attached session are made. */
  #options(installed: ConversationOptions): ConversationOptions {
    const { table, home, sessionId, transcriptPath, handlers } = this.#facts
    return {
      ...installed,
      builtinCommands: table.commands,
      sessionId,
      transcriptPath,
      handlers,
      record: this.#isRecorded ? newRecordingIn(recordingsPath(home), `${table.name}-${sessionId}`) : undefined,
      on: {
        log: ({ plugin, text, to }) =>
          to === 'debug' ? this.log({ kind: 'log', plugin, text }) : this.show({ kind: 'notice', plugin, text }),
        notice: ({ plugin, message }) => this.log({ kind: 'warning', plugin, text: message }),
        failure: ({ plugin, event, message }) => this.log({ kind: 'failure', plugin, subject: event, text: message }),
        recovery: ({ plugin, reason }) => this.log({ kind: 'failure', plugin, text: reason }),
      },
    }
  }

  log(entry: Pick<LogEntry, 'kind' | 'plugin' | 'subject' | 'text'>): void {
    const { home, table, sessionId } = this.#facts
    appendLog(home, { agent: table.name, session: sessionId, ...entry })
  }

  /** Logs a remark, and hands it to the agent's `show`, or else keeps it for `takeRemarks`. */
  show(remark: Types.Remark): void {
    if (remark.kind !== 'status') this.log(remark)
    if (this.#agent.show) return this.#agent.show(remark)
    const stays = ({ kind, plugin }: Types.Remark): boolean => kind !== 'status' || plugin !== remark.plugin
    this.#remarks = [...(remark.kind === 'status' ? this.#remarks.filter(stays) : this.#remarks), remark].slice(-20)
  }

  takeRemarks(): Types.Remark[] {
    return this.#remarks.splice(0)
  }

  async prompt(text: string, options?: Types.PromptOptions): Promise<Types.PromptAnswer> {
    const answer = await this.#step<Types.PromptAnswer>(
      (conversation) => conversation.prompt(text, options),
      (reason) => ({ action: 'dropped', reason, remarks: [] }),
      { action: 'send', text, isChanged: false, context: [], remarks: [] },
    )
    if (answer.action === 'dropped') this.log({ kind: 'refused', subject: 'prompt', text: answer.reason })
    else if (answer.action === 'answered')
      this.log({ kind: 'command', subject: text.trim().split(/\s/)[0], text: 'It ran.' })
    else {
      if (answer.isChanged) this.log({ kind: 'changed', subject: 'prompt', text: 'Its text was changed.' })
      this.#logContext('prompt', answer.context)
    }
    return answer
  }

  async beforeTool(call: Types.AgentCall, options?: Types.BeforeToolOptions): Promise<Types.ToolDecision> {
    const decision = await this.#step<Types.ToolDecision>(
      (conversation) => conversation.beforeTool(call, options),
      (reason) => ({ action: 'reply', ...refusal(reason) }),
      { action: 'run', id: call.id ?? '', input: call.input, isChanged: false, remarks: [] },
    )
    const subject = subjectOf(call)
    if (decision.action === 'reply') this.#logReply(call, decision, 'answered')
    else if (decision.isChanged) this.log({ kind: 'changed', subject, text: 'Its arguments were changed.' })
    if (decision.action === 'run' && decision.ask) this.log({ kind: 'asked', subject, text: decision.ask })
    return decision
  }

  async afterTool(call: Types.AgentCall, output: Types.AgentOutput): Promise<Types.ToolReply> {
    const reply = await this.#step((conversation) => conversation.afterTool(call, output), refusal, untouched(output))
    return this.#logReply(call, reply, 'changed')
  }

  /** Runs a tool that a mod registered. */
  async callModTool(call: Types.AgentCall, options?: Types.Abortable): Promise<Types.ToolReply> {
    const run = (conversation: Conversation): Promise<Types.ToolReply> =>
      conversation.callTool(call, undefined, options)
    return this.#logReply(call, await this.#step(run, refusal, refusal('The mods do not run.')), 'answered')
  }

  /** A call that the person made, such as `!command`, and whose output the model will read. */
  async callForPerson(
    call: Types.AgentCall,
    run: (input: Types.AgentCall['input'], context: Types.Abortable) => Promise<Types.AgentOutput>,
    options: Types.Abortable = {},
  ): Promise<Types.ToolReply> {
    const judge = (conversation: Conversation): Promise<Types.ToolReply> =>
      conversation.callTool({ ...call, isPersons: true }, run, options)
    const reply = await this.#step<Types.ToolReply | undefined>(judge, refusal, undefined)
    return reply ? this.#logReply(call, reply, 'changed') : untouched(await run(call.input, options))
  }

  /** A step that the agent can do without. If it fails, the person is told. */
  attempt<Answer>(take: (conversation: Conversation) => Promise<Answer>): Promise<Answer | undefined> {
    return this.#step<Answer | undefined>(take, () => undefined, undefined)
  }

  endTurn(ending?: Types.TurnEnding): Promise<Types.TurnResult> {
    const plain = { answer: ending?.answer ?? '', prompts: [], remarks: [] }
    return this.#step<Types.TurnResult>(
      (conversation) => conversation.endTurn(ending),
      () => plain,
      plain,
    )
  }

  async close(reason?: Parameters<Conversation['close']>[0]): Promise<void> {
    await this.conversation
      ?.close(reason)
      .catch((error: unknown) => this.log({ kind: 'failure', text: messageOf(error) }))
    await this.#host.close()
  }

  async #step<Answer>(
    take: (conversation: Conversation) => Promise<Answer>,
    refuse: (reason: string) => Answer,
    pass: Answer,
  ): Promise<Answer> {
    let error = this.#loadError
    try {
      if (this.conversation) return await take(this.conversation)
    } catch (thrown) {
      error = thrown
      this.show({ kind: 'notice', text: `The mods could not be asked: ${messageOf(error)}` })
    }
    return this.hasGuard ? refuse(`A guard is installed, and mod-run could not ask it: ${messageOf(error)}`) : pass
  }

  /** No result is logged, since it may hold what a mod keeps from the model. */
  #logReply(call: Types.AgentCall, reply: Types.ToolReply, kind: 'answered' | 'changed'): Types.ToolReply {
    const subject = subjectOf(call)
    const isRefused = reply.status === 'denied' || (kind === 'answered' && reply.isError)
    const text = kind === 'answered' ? 'A mod gave its result.' : 'Its result was changed.'
    if (isRefused) this.log({ kind: 'refused', subject, text: withoutErrorTags(reply.text) })
    else if (reply.isChanged) this.log({ kind, subject, text })
    this.#logContext(subject, reply.context)
    return reply
  }

  #logContext(subject: string, context: readonly string[]): void {
    if (context.length > 0) this.log({ kind: 'context', subject, text: context.join('\n') })
  }
}

function refusal(text: string): Types.ToolReply {
  return { status: 'denied', text, isError: true, isChanged: true, context: [], remarks: [] }
}

function untouched({ text, exitCode, ...output }: Types.AgentOutput): Types.ToolReply {
  const isError = Boolean(output.isError || exitCode)
  return { ...refusal(text), status: isError ? 'failed' : 'ok', isError, isChanged: false }
}

function subjectOf({ tool, input }: Types.AgentCall): string {
  return cut(`${tool} ${toJson(input)}`, SUBJECT_CHARS)
}
