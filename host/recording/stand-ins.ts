import { formsOf } from '../../runtime/base/mask.js'
import type { OptionValue } from '../plugins/options.js'
import type { Plugin } from '../plugins/plugin.js'

const SHORTEST_IN_KEY = 8
const FIRST_NUMBER = 7_000_000_001

/**
 * Puts a stand-in for each sensitive option wherever its value appears. A replay gives the mods the stand-in as the
 * option, so what they build from it is what the recording holds. It reads the same however it is escaped.
 */
export class StandIns {
  readonly #byForm = new Map<string, string>()
  readonly #numbers = new Map<number, number>()
  readonly #pattern: RegExp | undefined

  constructor(plugins: readonly Pick<Plugin, 'options' | 'secrets'>[]) {
    const values = plugins.flatMap(({ options }) => Object.values(options))
    for (const [index, secret] of [...new Set(plugins.flatMap(({ secrets }) => secrets))].entries()) {
      const isNumber = values.some((value) => typeof value === 'number' && String(value) === secret)
      if (isNumber) this.#numbers.set(Number(secret), FIRST_NUMBER + index)
      const standIn = isNumber ? String(FIRST_NUMBER + index) : `hidden-option-${index + 1}-value`
      for (const form of formsOf(secret)) this.#byForm.set(form, standIn)
    }
    const forms = [...this.#byForm.keys()].sort((a, b) => b.length - a.length)
    const escaped = forms.map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
    this.#pattern = forms.length > 0 ? new RegExp(escaped.join('|'), 'g') : undefined
  }

  inText(text: string): string {
    return this.#pattern ? text.replace(this.#pattern, (form) => this.#byForm.get(form)!) : text
  }

  /** A short secret may be part of a field's name by chance, and the data would lose its shape. */
  inKey(key: string): string {
    return this.#pattern
      ? key.replace(this.#pattern, (form) => (form.length < SHORTEST_IN_KEY ? form : this.#byForm.get(form)!))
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
}
