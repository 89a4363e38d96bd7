import { cut, defined } from '../../runtime/base/data.js'
import type { EventResult, OpValue } from '../../runtime/contract/types.js'
import type { ConversationState } from './state.js'
import { textBlock } from './transcript.js'
import type { ListedTool, ModelSetup, OwnSetup } from './types.js'

type Sections = EventResult<'prompt.compose'>['sections']

/** The sections of Claude Code's system prompt that mods name. The agent's whole prompt is the one called `system`. */
const SECTIONS = ['intro', 'system', 'doing_tasks', 'actions', 'tools', 'tone', 'memory', 'env_info_simple']
const LISTED_DESCRIPTION_CHARS = 300

/** The system prompt, the tools and the opening context. As in Claude Code, most answers last until they are invalidated. */
export class ModelSetups {
  readonly #state: ConversationState
  /** By event, then by subject: the last question and its answer. */
  readonly #answers = new Map<string, Map<string, { question: string; answer: unknown }>>()
  #system = ''
  #tools: readonly ListedTool[]
  #hasOpened = false

  constructor(state: ConversationState) {
    this.#state = state
    this.#tools = Object.keys(state.agent.tools ?? {}).map((name) => ({ name }))
  }

  invalidate(event: string): void {
    this.#answers.delete(event)
  }

  /** After a clear or a compaction. */
  reset(): void {
    this.#answers.clear()
    this.#hasOpened = false
  }

  async prepare({ system = '', tools = this.#tools, model = this.#state.meter.model }: OwnSetup): Promise<ModelSetup> {
    const state = this.#state
    state.meter.model = model
    this.#system = system
    this.#tools = tools
    const registered = (await state.session.registrations()).tools
    const [own, mods] = [await this.#offered(tools), await this.#offered(registered)]
    await this.openContext()
    const names = [...own, ...mods].map(({ name }) => state.tools.nameOf(name))
    const input = {
      model,
      promptModel: model,
      tools: names,
      surfaces: state.agent.screen ? ['terminal' as const] : [],
    }
    const { sections } = await state.session.dispatch('prompt.compose', input, { core: () => this.compose() })
    const texts = sections.map(({ text }) => text).filter(Boolean)
    return {
      system: texts.join('\n\n'),
      addedSystem: texts
        .map((text) => (system ? text.replace(system, '').trim() : text))
        .filter(Boolean)
        .join('\n\n'),
      tools: await Promise.all(own.map((tool) => this.#described(tool))),
      modTools: await Promise.all(
        mods.map(async (tool) => ({
          ...(await this.#described(tool, tool.plugin)),
          inputSchema: tool.inputSchema ?? { type: 'object' },
        })),
      ),
    }
  }

  async offer(tools: readonly ListedTool[]): Promise<ModelSetup['tools']> {
    return Promise.all((await this.#offered(tools)).map((tool) => this.#described(tool)))
  }

  /** The end of `prompt.compose`. */
  async compose(): Promise<{ sections: Sections }> {
    const sections: Sections = []
    for (const name of SECTIONS) {
      const given = name === 'system' ? this.#system : name === 'memory' ? null : ''
      const { text } = await this.#cached('prompt.section', name, String(given), async () =>
        this.#state.opened ? this.#state.session.dispatch('prompt.section', { name, text: given }) : { text: given },
      )
      if (text) sections.push({ id: name, text, scope: 'shared' })
    }
    return { sections }
  }

  /** Raises `prompt.context` once. Its blocks go to the model with the next prompt. */
  async openContext(): Promise<void> {
    if (this.#hasOpened) return
    this.#hasOpened = true
    const { blocks = [] } = (await this.#state.observe('prompt.context', { blocks: [] })) ?? {}
    for (const { name, text } of blocks) {
      const content = [textBlock(`# ${name}\n${text}`)]
      const row = { uuid: crypto.randomUUID(), message: { type: 'user', role: 'user', isMeta: true, content } as const }
      this.#state.outbox.addContext([
        { row, door: 'hook-context', origin: { kind: 'plugin', event: 'prompt.context' } },
      ])
    }
  }

  /** `$.tool.list`. */
  async list(): Promise<OpValue<'tool.list'>> {
    const { opened, tools } = this.#state
    const registered = (await opened?.registrations())?.tools ?? []
    return [...this.#tools, ...registered].map((tool) => {
      const name = tools.nameOf(tool.name)
      const description = cut(tool.description ?? '', LISTED_DESCRIPTION_CHARS)
      const registeredBy = registered.find((own) => own === tool)?.plugin
      return defined({ name, description, mcp: name.startsWith('mcp__'), registeredBy })
    })
  }

  async #offered<Tool extends ListedTool>(tools: readonly Tool[]): Promise<Tool[]> {
    const offered: Tool[] = []
    for (const tool of tools) {
      const { isOffered } = await this.#cached('tool.offer', tool.name, '', () =>
        this.#state.session.dispatch('tool.offer', { tool: this.#state.tools.nameOf(tool.name), for: 'list' }),
      )
      if (isOffered) offered.push(tool)
    }
    return offered
  }

  async #described(
    { name, description = '' }: ListedTool,
    plugin?: string,
  ): Promise<{ name: string; description: string }> {
    const provider = plugin === undefined ? undefined : { plugin, tier: 'user' as const }
    const input = defined({ tool: this.#state.tools.nameOf(name), description, provider })
    const answer = await this.#cached('tool.describe', name, description, () =>
      this.#state.session.dispatch('tool.describe', input),
    )
    return { name, description: answer.description }
  }

  async #cached<Answer>(event: string, subject: string, question: string, ask: () => Promise<Answer>): Promise<Answer> {
    const answers = this.#answers.get(event) ?? new Map<string, { question: string; answer: unknown }>()
    if (this.#state.opened) this.#answers.set(event, answers)
    const held = answers.get(subject)
    if (held?.question === question) return held.answer as Answer
    const answer = await ask()
    answers.set(subject, { question, answer })
    return answer
  }
}
