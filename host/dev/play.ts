import { didYouMean } from '../base/suggest.js'
import type { Conversation } from '../conversation/conversation.js'
import type { ModelSetup, PromptAnswer, StepPart } from '../conversation/types.js'
import { controlsOf } from '../paint/controls.js'
import { dataText } from '../terminal/reports.js'
import type { Style, Terminal } from '../terminal/terminal.js'
import { INDENT } from './stand-ins.js'
import { AGENT_TOOLS } from './tools.js'
import { mistyped, type TypedCall } from './typed-line.js'

/** Stands for the agent's own words, so that the author sees where a mod's go. */
const OWN_SETUP = {
  system: "(the agent's system prompt)",
  tools: AGENT_TOOLS.map(({ name }) => ({ name, description: `(the description of ${name})` })),
}

/** Plays one of the author's lines in the conversation, and shows what the model would read. */
export class Play {
  readonly #conversation: Conversation
  readonly #out: Terminal
  readonly #signal: AbortSignal

  constructor(conversation: Conversation, out: Terminal, signal: AbortSignal) {
    this.#conversation = conversation
    this.#out = out
    this.#signal = signal
  }

  /** The person's prompt ends the turn before it. */
  async prompt(text: string): Promise<void> {
    await this.endTurn()
    const { addedSystem } = await this.#prepare()
    if (addedSystem) this.#row('green', 'system prompt gains', addedSystem)
    await this.send(text)
  }

  /** A prompt that ends no turn. A mod that submits one after each turn would otherwise never stop. */
  async send(text: string): Promise<void> {
    this.#showAnswer(await this.#conversation.prompt(text, { joinsTurn: true, signal: this.#signal }))
  }

  async command(name: string, text: string): Promise<void> {
    const { commands } = await this.#conversation.session.registrations()
    const names = commands.flatMap((command) => [command.name, ...(command.aliases ?? [])])
    if (!names.includes(name)) {
      const known = names.map((each) => `/${each}`)
      throw mistyped(`No mod has registered /${name}.${didYouMean(`/${name}`, known) || ' See :help.'}`)
    }
    await this.send(text)
  }

  async call({ tool, input, output }: TypedCall): Promise<void> {
    const { tools } = await this.#conversation.session.registrations()
    // A mod answers its own tool, and the conversation says so if it does not.
    const isOwn = output === undefined && tools.some(({ name }) => name === tool)
    let isReached = false
    const run = (arrived: object): NonNullable<typeof output> => {
      isReached = true
      this.#out.line(INDENT, ['dim', `${tool} would run with `], dataText(this.#out, arrived))
      return output ?? { text: '' }
    }
    const reply = await this.#conversation.callTool({ tool, input }, isOwn ? undefined : run, { signal: this.#signal })
    if (!isReached && !isOwn) this.#out.line(INDENT, ['dim', `${tool} would not run`])
    if (reply.isError) this.#row('red', 'model reads an error', reply.text)
    else this.#row('green', 'model reads', reply.text || '(no output)')
    const others = reply.blocks?.filter(({ type }) => type !== 'text') ?? []
    this.#showContext([...others.map(({ type }) => `(a block of the type ${type})`), ...reply.context])
    if (!reply.halt) return
    this.#row('yellow', 'turn halted', reply.halt.reason ?? '')
    await this.endTurn()
  }

  async say(text: string): Promise<void> {
    const step = this.#conversation.step(
      ({ context }): StepPart[] => {
        this.#showContext(context)
        return [
          { kind: 'text', text },
          { kind: 'stop', stopReason: 'end_turn' },
        ]
      },
      { signal: this.#signal },
    )
    let shown = ''
    for await (const part of step) if (part.kind === 'text') shown += part.text
    const { text: kept, toolCalls, halt } = await step.result
    if (halt) this.#row('yellow', 'turn halted', halt.reason ?? '')
    if (shown) this.#row('cyan', 'person sees', shown)
    if (kept !== shown) this.#row('green', 'model later reads', kept)
    for (const { tool, input } of toolCalls)
      this.#row('yellow', `a mod adds a call of ${tool}`, dataText(this.#out, input))
    await this.endTurn()
  }

  /** Ends the running turn, if there is one, and starts the prompts that mods submitted in it. */
  async endTurn(): Promise<void> {
    if (!this.#conversation.parts.turns.main) return
    const { continueWith, prompts } = await this.#conversation.endTurn()
    if (continueWith !== undefined) this.#row('yellow', 'the turn goes on, and the model reads', continueWith)
    for (const text of prompts) await this.send(text)
  }

  async showSystem(): Promise<void> {
    const { system, tools, modTools } = await this.#prepare()
    this.#row('green', 'system prompt', system)
    const isAsGiven = (tool: (typeof tools)[number]): boolean =>
      OWN_SETUP.tools.some(({ name, description }) => name === tool.name && description === tool.description)
    const plain = tools.filter(isAsGiven)
    this.#row('green', 'tools', plain.map(({ name }) => name).join(', '))
    for (const tool of [...tools, ...modTools])
      if (!plain.includes(tool)) this.#row('green', 'tool', `${tool.name}: ${tool.description}`)
  }

  async open(id: string, plugin: string): Promise<void> {
    if (id === '') throw mistyped('Give the id of the pane, which is its requestId in ui.render.')
    const { screen } = this.#conversation
    const answer = await screen.onOpen({ id, focus: true }, plugin)
    if (!answer.isPlaced) throw mistyped(`The pane was not opened: ${answer.reason}.`)
    await screen.refresh()
  }

  async press(name: string): Promise<void> {
    const { panes, band } = this.#conversation.screen
    const buttons = [...panes.toReversed().map(({ drawing }) => drawing), band].flatMap((drawing) =>
      drawing
        ? controlsOf(drawing.tree, drawing.clients)
            .filter(({ element }) => element.type === 'Button')
            .map(({ props, target }) => ({ drawing, target, names: [props.label, target.key, props.hotkey] }))
        : [],
    )
    const button = buttons.find(({ names }) => names.includes(name))
    if (button) return void (await button.drawing.press(button.target))
    const keys = buttons.map(({ target }) => target.key).join(', ')
    throw mistyped(keys ? `There is no Button "${name}". There are: ${keys}.` : 'No Button is drawn.')
  }

  #prepare(): Promise<ModelSetup> {
    return this.#conversation.prepare(OWN_SETUP)
  }

  #showAnswer(answer: PromptAnswer): void {
    if (answer.action === 'dropped') return this.#row('red', 'dropped', answer.reason)
    if (answer.action === 'send') {
      this.#row('green', 'model reads', answer.text)
      return this.#showContext(answer.context)
    }
    if (answer.exitCode) this.#row('red', `exit ${answer.exitCode}`, answer.text)
    else if (answer.text) this.#row('cyan', 'person sees', answer.text)
  }

  #showContext(texts: readonly string[]): void {
    for (const text of texts) this.#row('green', 'model also reads', text)
  }

  /** A text of several lines starts on a line of its own. */
  #row(style: Style, label: string, text: string): void {
    this.#out.line(INDENT, [style, `${label}:`], text.includes('\n') ? '\n' : ' ', text)
  }
}
