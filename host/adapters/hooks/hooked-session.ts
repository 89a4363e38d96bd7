import type { Fields } from '../../../runtime/contract/rows/row.js'
import type { Remark } from '../../conversation/types.js'
import type { AgentTable } from '../base/agent-table.js'
import { AttachedSession } from '../base/attached-session.js'
import type { AgentEvent, Carrier, HookContext } from './carrier.js'
import type { HookRow } from './hook-settings.js'
import { HookSteps } from './steps.js'

/** An agent whose hooks are commands. */
export interface HookedAgent {
  table: AgentTable
  hooks: Readonly<Record<string, HookRow>>
  carrier: Carrier
  /** The longest answer of a hook that the agent reads. */
  maxAnswerChars?: number
}

/** One session of such an agent: events in, and what its hooks print out. */
export class HookedSession {
  readonly steps: HookSteps
  readonly #agent: HookedAgent
  readonly #handlers: ReturnType<Carrier>
  /** By plugin. A hook can only print a line, so a status is printed when it changes. */
  readonly #statuses = new Map<string | undefined, string>()

  private constructor(agent: HookedAgent, steps: HookSteps) {
    this.steps = steps
    this.#agent = agent
    this.#handlers = agent.carrier(steps)
  }

  static async open(agent: HookedAgent, home: string, first: AgentEvent): Promise<HookedSession> {
    const { session_id: sessionId, cwd, transcript_path: path, model } = first
    const facts = { table: agent.table, home, cwd, sessionId, transcriptPath: path ?? undefined }
    return new HookedSession(agent, new HookSteps(await AttachedSession.open(facts, { model }), home))
  }

  async answer(event: AgentEvent, context: HookContext): Promise<Fields> {
    const name = event.hook_event_name
    if (!Object.hasOwn(this.#handlers, name)) return {}
    const output = (await this.#handlers[name]!(event, context)) ?? {}
    if (this.#agent.hooks[name]?.fallback === 'skip') return output
    const lines = [...this.steps.session.takeRemarks().flatMap((remark) => this.#lineOf(remark)), output.systemMessage]
    const systemMessage = lines
      .filter(Boolean)
      .join('\n')
      .replace(/[^\P{Cc}\n]|\p{Bidi_Control}/gu, ' ')
    return systemMessage ? { ...output, systemMessage } : output
  }

  #lineOf({ kind, plugin, text }: Remark): string[] {
    if (kind === 'status' && this.#statuses.get(plugin) === text) return []
    if (kind === 'status') this.#statuses.set(plugin, text)
    return text ? [`${plugin ?? 'mod-run'}: ${text}`] : []
  }
}
