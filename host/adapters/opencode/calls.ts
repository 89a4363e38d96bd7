import { cut, parseJson } from '../../../runtime/base/data.js'
import { isRecord, isSameData } from '../../../runtime/base/equal.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { AgentCall, AgentOutput, ToolReply } from '../../conversation/types.js'
import { replyText } from '../base/plain-text.js'
import type { CallInfo, Part, ToolPart, ToolResult } from './api.js'
import type { Loop } from './loop.js'
import { applyReply, attachmentsOf, isText, outputOf, withContext } from './messages.js'

const ATTACHED = /^Called the Read tool with the following input: (\{.*\})$/s

const SHOWN_REASON_CHARS = 300
const SAME_ID = 'Another call of this answer has the same id, so this one was not run. Make it again by itself.'
const ABORTED = 'The call was aborted.'

/** What a hook throws on purpose, since that is how opencode is told to stop. */
export class Refusal extends Error {}

/** The tool calls of one loop. */
export class Calls {
  readonly #loop: Loop
  /** By id: the calls that mods have cleared, and whose end has yet to come. */
  readonly #running = new Map<string, AgentCall>()
  /** By id: the results that mods gave in place of a tool. */
  readonly #madeUp = new Map<string, ToolReply>()
  /** The ids of the calls since the last request. */
  readonly #ids = new Set<string>()
  /** The ids of the commands that the person runs with `!`. Mods may hear the last turn end while one runs. */
  readonly #persons = new Set<string>()
  /** The ids of the calls that were still running when the last turn ended. Mods wait for them no longer. */
  #abandoned = new Set<string>()

  constructor(loop: Loop) {
    this.#loop = loop
  }

  /** The running call that has given a subagent this task. */
  taskFor(prompt: string): AgentCall | undefined {
    return [...this.#running.values()].find(({ tool, input }) => tool === 'task' && input.prompt === prompt)
  }

  /** opencode can only fail a call here. Where a mod gave a result, `ended` then makes a success of it. */
  async before({ tool, callID: id }: CallInfo, args: Fields): Promise<void> {
    const { mods, project } = this.#loop
    const call = this.#callOf(tool, id, args)
    // opencode keeps one part for both, so a guard would judge the failure of one as the other's.
    if (mods.hasGuard && this.#ids.has(id)) throw new Refusal(SAME_ID)
    this.#ids.add(id)
    this.#abandoned.delete(id)
    const decision = await mods.beforeTool(call)
    if (decision.action === 'reply') {
      if (!decision.isError) this.#madeUp.set(id, decision)
      // The terminal interface folds the reason of a failure away.
      else if (decision.status !== 'aborted' && !project.person.isAway)
        project.person.show({
          kind: 'notice',
          text: `Refused ${tool}: ${cut(replyText(decision), SHOWN_REASON_CHARS)}`,
        })
      throw new Refusal(this.#textOf(decision))
    }
    this.#running.set(id, { ...call, input: decision.input })
    if (!decision.isChanged) return
    // opencode runs the very object that it has handed over.
    for (const name of Object.keys(args)) delete args[name]
    Object.assign(args, decision.input)
  }

  async after({ tool, callID: id, args }: CallInfo & { args: Fields }, result: ToolResult): Promise<void> {
    if (this.#abandoned.delete(id)) throw new Refusal(ABORTED)
    this.#running.delete(id)
    const call = this.#callOf(tool, id, args)
    const output = outputOf(tool, result)
    const reply = await this.#loop.mods.afterTool(call, output)
    if (reply.isError && !output.isError && !output.exitCode) throw new Refusal(this.#textOf(reply))
    this.#loop.heed(reply)
    applyReply(tool, result, reply)
  }

  async callModTool(tool: string, id: string, input: Fields, signal: AbortSignal): Promise<ToolResult> {
    const { mods, agentId } = this.#loop
    const reply = await mods.callModTool({ tool, id, input, agentId }, { signal })
    if (reply.isError) throw new Refusal(this.#textOf(reply))
    return { output: this.#textOf(reply), attachments: attachmentsOf(reply) }
  }

  /** opencode is about to start a shell. Where no call is running for it, the person has typed the command. */
  startsShell(id: string): void {
    if (!this.#running.has(id)) this.#persons.add(id)
  }

  /** No hook hears of a tool that throws, nor of the person's command. This gives the part as the mods leave it. */
  async ended(part: ToolPart): Promise<ToolPart | undefined> {
    const { state } = part
    const isError = state.status === 'error'
    if ((isError || state.status === 'completed') && this.#persons.delete(part.callID)) {
      const reply = await this.#judge('bash', state.input, { text: state.output ?? state.error ?? '', isError })
      this.#loop.notes.push(...reply.context)
      return reply.isChanged ? this.#partOf(part, { ...reply, context: [] }) : undefined
    }
    if (!isError) return undefined
    if (!state.metadata?.interrupted && this.#abandoned.delete(part.callID))
      return { ...part, state: { ...state, error: ABORTED } }
    const madeUp = this.#madeUp.get(part.callID)
    if (madeUp && this.#madeUp.delete(part.callID)) return this.#partOf(part, madeUp)
    // The hooks know the task of a slash command by the id of its part.
    const call = this.#take(part.callID) ?? this.#take(part.id)
    if (!call) return undefined
    const reply = await this.#loop.mods.afterTool(call, { text: state.error ?? '', isError: true })
    this.#loop.heed(reply)
    return reply.isChanged || reply.context.length > 0 ? this.#partOf(part, reply, state.error) : undefined
  }

  /** opencode reads a file that a prompt names as `@file` without a hook, also in a task that the model wrote. */
  async judgeAttached(parts: Part[]): Promise<void> {
    for (const [index, part] of parts.entries()) {
      const input = isText(part) && part.synthetic && parseJson(ATTACHED.exec(part.text)?.[1] ?? '')
      const content = parts[index + 1]
      if (!isRecord(input) || !content) continue
      const result: ToolResult = isText(content) ? { output: content.text } : { output: '' }
      const rest = parts.slice(index + (isText(content) ? 2 : 1))
      const files = rest
        .slice(
          0,
          [...rest, part].findIndex(({ type }) => type !== 'file'),
        )
        .filter((file) => file.type === 'file')
      result.attachments = files.filter(({ mime }) => mime !== 'text/plain')
      const reply = await this.#judge('read', input, outputOf('read', result))
      applyReply('read', result, reply)
      if (isText(content)) content.text = result.output!
      else if (isText(part) && result.output) part.text += `\n${result.output}`
      if (!reply.isChanged) continue
      for (const file of files) if (!result.attachments?.includes(file)) parts.splice(parts.indexOf(file), 1)
    }
  }

  /** A request is about to be made. Some providers count the ids of each answer from the start. */
  startStep(): void {
    this.#ids.clear()
  }

  /** The turn is over. */
  forget(): void {
    this.#abandoned = new Set(this.#running.keys())
    for (const held of [this.#running, this.#madeUp, this.#ids]) held.clear()
  }

  /** For a call that has run before mods could hear of it. */
  #judge(tool: string, input: Fields, output: AgentOutput): Promise<ToolReply> {
    return this.#loop.mods.callForPerson({ tool, input, agentId: this.#loop.agentId }, async (cleared) =>
      isSameData(cleared, input) ? output : { text: 'A mod changed this call after it had run.', isError: true },
    )
  }

  #callOf(tool: string, id: string, args: Fields): AgentCall {
    const { project, agentId } = this.#loop
    return { tool: project.claudeNameOf(tool), id, input: structuredClone(args), agentId }
  }

  #take(id: string): AgentCall | undefined {
    const call = this.#running.get(id)
    this.#running.delete(id)
    return call
  }

  #textOf(reply: ToolReply): string {
    this.#loop.heed(reply)
    return withContext(replyText(reply) || '(no output)', reply.context)
  }

  #partOf(part: ToolPart, reply: ToolReply, original = ''): ToolPart {
    const { input, time } = part.state
    const text = withContext(reply.isChanged ? replyText(reply) : original, reply.context)
    const ending = reply.isError
      ? { status: 'error' as const, error: text }
      : { status: 'completed' as const, output: text, title: '', metadata: { output: text } }
    return { ...part, state: { input, time, ...ending } }
  }
}
