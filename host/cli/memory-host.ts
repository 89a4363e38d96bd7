import type { Fields } from '../../runtime/contract/rows/row.js'
import { toolEventOf } from '../base/tool-event.js'
import type { ToolHost } from '../gate/types.js'
import type { CoreContext } from '../base/calls.js'

/** A call of a mod that would have shown or done something in a real host. */
export interface HostCall {
  /** Absent for a tool call, whose caller the host is not told. */
  plugin?: string
  call: string
  input: Fields
}

type Answer = (input: Fields, plugin: string) => unknown

const CONTEXT_WINDOW = 200_000
const nothing: Answer = () => undefined

/** A host with no screen, model or tools. It answers the calls on the interface and the session from memory. */
export class MemoryHost {
  readonly handlers: Record<string, (input: Fields, context: CoreContext) => unknown>
  readonly tools: ToolHost
  readonly #startedAt = Date.now()
  #panes: { plugin: string; id: unknown; title: unknown }[] = []
  readonly #messages: { role: string; text: string }[] = []
  #draft = ''

  /** The calls that only read. They are not reported. */
  readonly #questions: Record<string, Answer> = {
    'ui.panes': (_input, plugin) =>
      this.#panes
        .filter((pane) => pane.plugin === plugin)
        .map(({ id, title }) => ({ id, title, isShown: true, isFocused: false, isPlaced: true })),
    'ui.selection': nothing,
    'session.model': () => 'none',
    'session.turns': () => this.#messages.filter(({ role }) => role === 'user').length,
    'session.messages': ({ as, last }) =>
      this.#messages
        .slice(typeof last === 'number' ? -last : 0)
        .map(({ role, text }) =>
          as === 'api' ? { role, content: [{ type: 'text', text }] } : { role, text, toolUses: [] },
        ),
    'session.usage': () => ({
      startedAt: this.#startedAt,
      context: { window: CONTEXT_WINDOW, tokens: 0, percent: 0 },
      rateLimits: [],
      cost: { usd: 0 },
    }),
    'session.info': () => ({ transcriptPath: '' }),
    'session.authorize': () => null,
    'session.identity': () => ({ deny: 'Nobody is signed in.' }),
    'prompt.read': () => this.#box(),
    'config.list': () => [],
    'agent.list': () => [],
  }

  readonly #actions: Record<string, Answer> = {
    'ui.toast': nothing,
    'ui.status': nothing,
    'ui.notice': nothing,
    'ui.invalidate': nothing,
    'ui.open': ({ id, title = id }, plugin) => {
      this.#closePane(plugin, id)
      this.#panes.push({ plugin, id, title })
      return { isPlaced: true }
    },
    'ui.close': ({ id }, plugin) => this.#closePane(plugin, id),
    'ui.place': ({ id }) => ({ isPlaced: true, requestId: id }),
    'ui.copy': () => ({ isCopied: true }),
    'ui.notify': () => ({ isSent: true, channel: 'client' }),
    'ui.cancelNotify': () => ({ isSent: true }),
    'ui.blit': () => ({}),
    'ui.view': () => ({}),
    'ui.focus': () => ({}),
    'ui.scroll': () => ({}),
    'session.append': ({ message, uuid }) => ({ message, uuid }),
    'session.send': () => ({ isDelivered: true }),
    'prompt.submit': (input) => {
      this.remember('prompt.submit', input)
      return { text: input.text }
    },
    'prompt.fill': ({ text, mode }) => {
      this.#draft = (mode === 'replace' ? '' : this.#draft) + String(text)
      return { isFilled: true, ...this.#box() }
    },
    'prompt.paint': () => ({ isPainted: true, ...this.#box() }),
    'prompt.suggest': () => ({ isShown: true }),
    'audio.play': nothing,
    'audio.speak': () => ({ via: 'system' }),
  }

  constructor(report: (call: HostCall) => void) {
    const answers = Object.entries({ ...this.#questions, ...this.#actions })
    this.handlers = Object.fromEntries(
      answers.map(([call, answer]) => [
        call,
        (input: Fields, { origin: { plugin } }: CoreContext): unknown => {
          if (Object.hasOwn(this.#actions, call)) report({ plugin, call, input })
          return answer(input, plugin)
        },
      ]),
    )
    this.tools = {
      execute(call) {
        report({ call: 'tool.call', input: toolEventOf(call) })
        return call.tool === 'AskUserQuestion' ? { deny: 'There is nobody to ask.' } : { result: null }
      },
    }
  }

  /** Keeps the conversation that the events of the file imply. */
  remember(event: string, input: Fields): void {
    if (event === 'prompt.submit') this.#messages.push({ role: 'user', text: String(input.text) })
    if (event === 'turn.complete') this.#messages.push({ role: 'assistant', text: String(input.answer) })
  }

  #box(): Fields {
    return { text: this.#draft, cursor: this.#draft.length }
  }

  #closePane(plugin: string, id: unknown): void {
    this.#panes = this.#panes.filter((pane) => pane.plugin !== plugin || pane.id !== id)
  }
}
