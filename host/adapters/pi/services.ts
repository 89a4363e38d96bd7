import { messageOf } from '../../../runtime/base/errors.js'
import { safeText } from '../../../runtime/base/text.js'
import type * as Types from '../../conversation/types.js'
import type { AttachedSession } from '../base/attached-session.js'
import { replyText } from '../base/plain-text.js'
import type { PiApi, PiContext, PiEvents, PiModules, PiShell, PiSummary } from './api.js'
import { outputOf, textOf, usageOf } from './messages.js'

/** pi itself keeps the last 50 KB of a command's output for the model. */
const KEPT_OUTPUT_BYTES = 256 * 1024
const LIVE_ROWS = 8

/** What pi does on behalf of the mods: its tools, its shell and its model. */
export class PiServices {
  readonly #pi: PiApi
  readonly #agent: PiModules['agent']
  readonly #context: PiContext

  constructor(pi: PiApi, { agent }: PiModules, context: PiContext) {
    this.#pi = pi
    this.#agent = agent
    this.#context = context
  }

  /** An extension that replaces a tool may run it in a sandbox or on another machine, and must not be passed by. */
  isBuiltIn(tool: string): boolean {
    return this.#pi.getAllTools().some(({ name, sourceInfo }) => name === tool && sourceInfo.source === 'builtin')
  }

  async runTool(
    { tool, input, id = '' }: Types.AgentCall,
    signal: AbortSignal,
  ): Promise<Types.AgentOutput | undefined> {
    const create = this.#agent[`create${tool.replace(/^./, (first) => first.toUpperCase())}Tool`]
    const isOn = ['grep', 'find'].includes(tool) || this.#pi.getActiveTools().includes(tool)
    if (!create || !isOn || !this.isBuiltIn(tool)) return undefined
    const { shellPath, shellCommandPrefix: commandPrefix } = this.#pi.getSettings()
    const running = create(this.#context.cwd, { shellPath, commandPrefix }).execute(id, input, signal)
    return running.then(
      (result) => outputOf(tool, result),
      (error: unknown) => ({ text: messageOf(error), isError: true }),
    )
  }

  /** A mod names Claude's models. Where the provider has none of that name, the session's model answers. */
  async complete(
    request: Types.CompletionRequest,
    signal: AbortSignal,
  ): Promise<{ text: string; usage: Types.RequestUsage | undefined }> {
    const { model: own, modelRegistry } = this.#context
    if (!own) throw new Error('pi has no model.')
    const messages = [{ role: 'user', content: request.prompt, timestamp: Date.now() }]
    const model = modelRegistry.find(own.provider, request.model) ?? own
    const options = { signal, maxTokens: request.maxTokens }
    const answer = await modelRegistry.streamSimple(model, { systemPrompt: request.system, messages }, options).result()
    if (answer.errorMessage) throw new Error(answer.errorMessage)
    return { text: textOf(answer), usage: usageOf(answer.usage, model.id) }
  }

  /** The shell for `!command`. The person watches its output in a widget, and pi stores what the mods leave of it. */
  shellFor(session: AttachedSession, typed: string): PiShell {
    const { ui } = this.#context
    const local = this.#agent.createLocalBashOperations({ shellPath: this.#pi.getSettings().shellPath })
    return {
      async exec(withPrefix, cwd, { signal, onData }) {
        let ran: Types.AgentOutput | undefined
        async function run({ command }: Types.AgentCall['input']): Promise<Types.AgentOutput> {
          let printed = Buffer.alloc(0)
          const keep = (data: Buffer): void => {
            printed = Buffer.concat([printed, data]).subarray(-KEPT_OUTPUT_BYTES)
            ui.setWidget(
              'mod-run shell',
              safeText(String(printed.subarray(-2000)))
                .trimEnd()
                .split('\n')
                .slice(-LIVE_ROWS),
            )
          }
          const whole = withPrefix.slice(0, -typed.length) + String(command)
          // What it had printed when the person stopped it passes the mods too.
          const { exitCode } = await local.exec(whole, cwd, { signal, onData: keep }).catch((error: unknown) => {
            if (!signal?.aborted) throw error
            return { exitCode: null }
          })
          return (ran = { text: String(printed), exitCode: exitCode ?? 1 })
        }
        const reply = await session.callForPerson({ tool: 'bash', input: { command: typed } }, run)
        ui.setWidget('mod-run shell', undefined)
        onData(Buffer.from([ran && !reply.isChanged ? ran.text : replyText(reply), ...reply.context].join('\n')))
        signal?.throwIfAborted()
        return { exitCode: ran?.exitCode || Number(reply.isError) }
      },
    }
  }

  /** Gives nothing where the summary failed, so that pi tries by its own means, with its retries. */
  async compact(
    session: AttachedSession,
    event: PiEvents['session_before_compact'],
  ): Promise<{ cancel: true } | { compaction: PiSummary; context: string[] } | undefined> {
    const { preparation, customInstructions: instructions, reason, signal } = event
    const { model, modelRegistry, thinkingLevel } = this.#context
    if (!model) return undefined
    let made: PiSummary | undefined
    let wasAsked = false
    const summarise: Types.Summarise = async (request, { signal }) => {
      wasAsked = true
      const stream = modelRegistry.streamSimple.bind(modelRegistry)
      made = await this.#agent.compact(
        preparation,
        model,
        undefined,
        undefined,
        request.instructions,
        signal,
        thinkingLevel,
        stream,
      )
      return { text: made.summary, usage: usageOf(made.usage) }
    }
    const trigger = reason === 'manual' ? 'manual' : 'auto'
    const answer = await session.attempt((conversation) =>
      conversation.compact(summarise, { trigger, instructions, signal }),
    )
    if (!answer || (wasAsked && !made)) return undefined
    if (answer.action === 'skipped') {
      session.show({ kind: 'notice', text: `Not compacted: ${answer.reason}` })
      return { cancel: true }
    }
    const { firstKeptEntryId, tokensBefore } = preparation
    const summary = answer.messages.map(({ text }) => text).join('\n\n')
    return { compaction: { firstKeptEntryId, tokensBefore, ...made, summary }, context: answer.context }
  }
}
