import { Writable } from 'node:stream'
import { safeText } from '../../../runtime/base/text.js'
import type { Remark } from '../../conversation/types.js'
import { remarkText } from '../base/plain-text.js'
import { Toasts } from '../base/toasts.js'
import type { PiApi, PiContext } from './api.js'

export const ENTRY_TYPE = 'mod-run'
const TOAST_MS = 3000

/** What the person sees of the mods, apart from drawings. */
export class Person {
  readonly #pi: PiApi
  readonly #context: PiContext
  readonly #toasts = new Toasts(TOAST_MS)

  constructor(pi: PiApi, context: PiContext) {
    this.#pi = pi
    this.#context = context
  }

  show(remark: Remark): void {
    const { ui, hasUI } = this.#context
    const text = remarkText(remark)
    if (remark.kind === 'status') {
      ui.setStatus(`mod-run ${remark.plugin}`, remark.text ? text.replace(/\s+/g, ' ') : undefined)
    } else if (!hasUI) process.stderr.write(`${text}\n`)
    else if (remark.kind === 'notice' && remark.plugin === undefined) this.warn(remark.text)
    else if (remark.kind === 'notice') this.answer(text)
    else ui.notify(this.#toasts.add(text))
  }

  warn(text: string): void {
    const { ui, hasUI } = this.#context
    this.#toasts.clear()
    if (hasUI) ui.notify(remarkText({ text }), 'warning')
    else process.stderr.write(`${remarkText({ text })}\n`)
  }

  /** A command's answer, or a line of a mod's log. It stays in the session, and pi never sends it to the model. */
  answer(text: string): void {
    const { mode, ui } = this.#context
    if (!text) return
    this.#toasts.clear()
    // Under `-p`, pi turns `process.stdout.write` to stderr.
    if (mode === 'print') Writable.prototype.write.call(process.stdout, `${safeText(text)}\n`, 'utf8')
    else if (mode === 'rpc') ui.notify(safeText(text))
    else this.#pi.appendEntry(ENTRY_TYPE, safeText(text))
  }
}
