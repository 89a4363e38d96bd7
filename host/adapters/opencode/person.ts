import { Semaphore } from '../../../runtime/base/semaphore.js'
import { safeText } from '../../../runtime/base/text.js'
import { settlesWithin, untilAborted } from '../../base/waiting.js'
import type { Question, Remark } from '../../conversation/types.js'
import { ask } from '../base/dialogs.js'
import { remarkText } from '../base/plain-text.js'
import { Toasts } from '../base/toasts.js'
import { type DialogNews, eventOf, newsOf } from './dialog-wire.js'
import type { Server } from './server.js'

const TOAST_MS = 6000
/** A server does not know whether a terminal is attached. One that is says so within this time. */
const SHOWN_MS = 5000

/** What the person sees of the mods, in all sessions of one project. */
export class Person {
  /** `opencode run` has no interface, and exits when its session falls idle. */
  readonly isAway: boolean
  readonly #server: Server
  readonly #toasts = new Toasts(TOAST_MS)
  /** The terminal shows one dialog at a time. */
  readonly #questions = new Semaphore(1)
  #onNews: ((news: DialogNews) => void) | undefined

  constructor(server: Server, argv: readonly string[]) {
    this.#server = server
    this.isAway = argv.includes('run') && !argv.some((word) => ['--mini', '--interactive', '-i'].includes(word))
  }

  /** `opencode run` puts an argument that has a space in quotes. */
  asTyped(text: string): string {
    const isQuoted = this.isAway && /^".*"$/s.test(text) && !/(?<!\\)"/.test(text.slice(1, -1))
    return isQuoted ? text.slice(1, -1).replaceAll('\\"', '"') : text
  }

  show(remark: Remark): void {
    const text = remarkText(remark)
    if (this.isAway) return void process.stderr.write(`${text}\n`)
    const message = this.#toasts.add(text)
    this.#server.toast(message, remark.kind === 'notice' ? 'warning' : 'info', TOAST_MS).catch(() => {})
  }

  ask(question: Question, signal: AbortSignal): Promise<string | undefined> {
    const dialogs = {
      select: (title: string, options: string[]) => this.#dialog(title, options, signal),
      input: (title: string) => this.#dialog(title, undefined, signal),
    }
    return this.#questions.run(() => ask(dialogs, question, signal)).catch(() => undefined)
  }

  hear(command: string): void {
    const news = newsOf(command)
    if (news) this.#onNews?.(news)
  }

  async #dialog(title: string, options: string[] | undefined, signal: AbortSignal): Promise<string | undefined> {
    signal.throwIfAborted()
    const id = crypto.randomUUID()
    let onShown: () => void
    const shown = new Promise<void>((resolve) => (onShown = resolve))
    const closed = new Promise<string | undefined>((resolve) => {
      this.#onNews = (news) => {
        if (news.id === id && news.kind === 'shown') onShown()
        if (news.id === id && news.kind === 'closed') resolve(news.answer)
      }
    })
    try {
      await this.#server.publish(eventOf({ id, kind: 'open', title: safeText(title), options }))
      return (await settlesWithin(shown, SHOWN_MS)) ? await untilAborted(closed, signal) : undefined
    } finally {
      await this.#server.publish(eventOf({ id, kind: 'withdrawn' }))
    }
  }
}
