import { define } from '../../globals/define.js'
import type { GlobalsHost } from '../../globals/host.js'
import { plainOptions } from '../shared/locales.js'
import { LOCALE_FIELDS, LOCALE_INFO } from './services.js'

type LocaleFields = Record<string, unknown> & Record<'tag' | 'maximal' | 'minimal', string>

export function createLocaleClass(host: GlobalsHost): { prototype: object } {
  return class Locale {
    readonly #fields: LocaleFields

    static {
      for (const field of LOCALE_FIELDS) {
        Object.defineProperty(this.prototype, field, {
          get(this: Locale): unknown {
            return this.#fields[field]
          },
        })
      }
      for (const [info, method] of Object.entries(LOCALE_INFO)) {
        define(this.prototype, {
          [method](this: Locale): unknown {
            return host.bridge('intl.localeInfo', this.#fields.tag, info)
          },
        })
      }
    }

    constructor(tag: unknown, options?: unknown) {
      if (typeof tag !== 'string' && Object(tag) !== tag) throw new TypeError('Intl.Locale takes a language tag')
      this.#fields = host.bridge('intl.locale', `${tag}`, plainOptions(options)) as LocaleFields
    }

    maximize(): Locale {
      return new Locale(this.#fields.maximal)
    }

    minimize(): Locale {
      return new Locale(this.#fields.minimal)
    }

    toString(): string {
      return this.#fields.tag
    }
  }
}
