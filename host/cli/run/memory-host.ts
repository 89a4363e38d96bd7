import { isRecord } from '../../../runtime/base/equal.js'
import { ModError } from '../../../runtime/base/errors.js'
import type { ProfileName } from '../../../runtime/contract/profiles.js'
import { ConversationState } from '../../conversation/state.js'
import { sumOf } from '../../conversation/meter.js'
import type { Script } from './event-file.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { toolEventOf } from '../../base/tool-event.js'
import type { PortableToolHost } from '../../session/mod-session.js'
import type { CoreContext } from '../../base/calls.js'

/** A call of a mod that would have shown or done something in a real host. */
export interface HostCall {
  /** Absent for a tool call, whose caller the host is not told. */
  plugin?: string
  call: string
  input: Fields
}

type Answer = (input: Fields, plugin: string) => unknown

const nothing: Answer = () => undefined

/** What the harness adds to a conversation: an interface that lives in memory, and a scripted person and model. */
export class MemoryHost {
  readonly handlers: Record<string, (input: Fields, context: CoreContext) => unknown>
  readonly tools: PortableToolHost
  readonly state: ConversationState
  #script: Script = {}
  #panes: { plugin: string; id: unknown; title: unknown }[] = []
  #draft = ''

  /** The calls that only read. They are not reported. */
  readonly #questions: Record<string, Answer> = {
    'ui.panes': (_input, plugin) =>
      this.#panes
        .filter((pane) => pane.plugin === plugin)
        .map(({ id, title }) => ({ id, title, isShown: true, isFocused: false, isPlaced: true })),
    'ui.selection': nothing,
    'prompt.read': () => this.#box(),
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
    'model.complete': ({ model }) => ({ isAnswered: true, text: this.#scripted('model'), usage: sumOf(), model }),
    'model.fork': () => ({ isAnswered: true, text: this.#scripted('model'), usage: sumOf() }),
    'model.classify': ({ labels }) => {
      const label = this.#scripted('model')
      return Array.isArray(labels) && labels.includes(label) ? label : undefined
    },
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

  constructor(profile: ProfileName | undefined, report: (call: HostCall) => void) {
    this.state = new ConversationState({ model: 'none' }, { profile })
    this.state.meter.countMain({})
    const answers = Object.entries({ ...this.#questions, ...this.#actions })
    this.handlers = Object.fromEntries(
      answers.map(([call, answer]) => [
        call,
        (input: Fields, { origin: { plugin } }: CoreContext): unknown => {
          const isOwnRow = call === 'session.append' && input.door !== 'note'
          if (Object.hasOwn(this.#actions, call) && !isOwnRow) report({ plugin, call, input })
          return answer(input, plugin)
        },
      ]),
    )
    this.tools = {
      execute: (call) => {
        report({ call: 'tool.call', input: toolEventOf(call) })
        if (call.tool !== 'AskUserQuestion') return { result: null }
        const { questions } = call.input
        const asked = Array.isArray(questions) ? questions.filter(isRecord) : []
        if (asked.length > (this.#script.ask?.length ?? 0)) return { deny: 'There is nobody to ask.' }
        const answers = Object.fromEntries(asked.map(({ question }) => [question, this.#scripted('ask')]))
        return { result: { questions, answers } }
      },
    }
  }

  /** Keeps the conversation that the events of the file imply. */
  remember(event: string, input: Fields): void {
    const { transcript, meter } = this.state
    const add = (role: 'user' | 'assistant', text: unknown): void =>
      transcript.restore([{ role, content: String(text ?? '') }])
    if (event === 'prompt.submit') add('user', input.text)
    if (event !== 'turn.complete') return
    add('assistant', input.answer)
    if (!isRecord(input.usage) || input.agentId !== undefined) return
    meter.countMain(input.usage)
    if (typeof input.usage.model === 'string') meter.model = input.usage.model
  }

  /** Takes the answers of an event in place of any that are left. */
  script(answers: Script | undefined): void {
    if (answers) this.#script = answers
  }

  #scripted(kind: keyof Script): string {
    const answer = this.#script[kind]?.shift()
    if (answer !== undefined) return answer
    const message = `no implementation: there is no ${kind} answer left. Give the event "answers": { "${kind}": ["…"] }.`
    throw new ModError('NO_IMPLEMENTATION', { message })
  }

  #box(): Fields {
    return { text: this.#draft, cursor: this.#draft.length }
  }

  #closePane(plugin: string, id: unknown): void {
    this.#panes = this.#panes.filter((pane) => pane.plugin !== plugin || pane.id !== id)
  }
}
