import { formsOf } from '../../runtime/base/mask.js'
import type { OptionValue } from '../plugins/options.js'
import type { Plugin } from '../plugins/plugin.js'

/** A shorter secret may turn up by chance in a field's name, or in text that is read as base64. */
const DISTINCT_LENGTH = 8
const BASE64 = /[\w+/-]{11,}={0,2}/g
const FIRST_NUMBER = 7_000_000_001

/**
 * Puts a stand-in for each sensitive option wherever its value appears. A replay gives the mods the stand-in as the
 * option, so what they build from it is what the recording holds. It reads the same however it is escaped.
 */
export class StandIns {
  readonly #byForm = new Map<string, string>()
  readonly #numbers = new Map<number, number>()
  readonly #pattern: RegExp | undefined

  constructor(plugins: readonly Pick<Plugin, 'options' | 'optionFields' | 'secrets'>[]) {
    const numbers = plugins.flatMap(({ options, optionFields }) =>
      [...optionFields].flatMap(([key, field]) =>
        field.sensitive && typeof options[key] === 'number' ? [{ ...field, text: String(options[key]) }] : [],
      ),
    )
    for (const [index, secret] of [...new Set(plugins.flatMap(({ secrets }) => secrets))].entries()) {
      const fields = numbers.filter(({ text }) => text === secret)
      // The manifest's bounds hold in a replay too.
      const number = fields.reduce(
        (within, { min = -Infinity, max = Infinity }) => Math.min(Math.max(within, min), max),
        FIRST_NUMBER + index,
      )
      if (fields.length > 0) this.#numbers.set(Number(secret), number)
      const standIn = fields.length > 0 ? String(number) : `hidden-option-${index + 1}-value`
      for (const form of formsOf(secret)) this.#byForm.set(form, standIn).set(bytesAsText(form), standIn)
    }
    const forms = [...this.#byForm.keys()].sort((a, b) => b.length - a.length)
    const escaped = forms.map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
    this.#pattern = forms.length > 0 ? new RegExp(escaped.join('|'), 'g') : undefined
  }

  inText(text: string): string {
    if (!this.#pattern) return text
    return text.replace(BASE64, (run) => this.#inBase64(run)).replace(this.#pattern, (form) => this.#byForm.get(form)!)
  }

  inBytes(bytes: Uint8Array): Buffer {
    return Buffer.from(this.inText(Buffer.from(bytes).toString('latin1')), 'latin1')
  }

  /** A short secret stays, or the data could lose its shape. */
  inKey(key: string): string {
    return this.#pattern
      ? key.replace(this.#pattern, (form) => (form.length < DISTINCT_LENGTH ? form : this.#byForm.get(form)!))
      : key
  }

  inNumber(number: number): number {
    return this.#numbers.get(number) ?? number
  }

  inOption(value: OptionValue): OptionValue {
    if (typeof value === 'object') return value.map((item) => this.inText(item))
    if (typeof value === 'number') return this.inNumber(value)
    return typeof value === 'string' ? this.inText(value) : value
  }

  /** As in the header of HTTP's basic authentication, or in a file that is read as base64. */
  #inBase64(run: string): string {
    const decoded = Buffer.from(run, 'base64').toString('latin1')
    const masked = this.inKey(decoded)
    if (masked === decoded) return run
    return Buffer.from(masked, 'latin1').toString(run.length % 4 > 0 || /[_-]/.test(run) ? 'base64url' : 'base64')
  }
}

/** One character for each byte of its UTF-8. */
function bytesAsText(text: string): string {
  return Buffer.from(text).toString('latin1')
}
