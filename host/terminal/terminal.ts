import type { Writable } from 'node:stream'
import { styleText } from 'node:util'
import { toJson } from '../../runtime/base/data.js'
import { formatLocation, ModError, messageOf } from '../../runtime/base/errors.js'
import { isRecord } from '../../runtime/base/equal.js'
import { masker } from '../../runtime/base/mask.js'
import { safeText } from '../../runtime/base/text.js'
import type { Notice } from '../base/reports.js'

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan'

/** A piece of a line. Only the CLI gives styles: whatever the text holds stays text. */
export type Span = string | readonly [Style, string]

type Output = Writable & { isTTY?: boolean; columns?: number; rows?: number; hasColors?(): boolean }

/** An output stream that shows no secret and obeys no control character in what it is given. */
export class Terminal {
  /** For output that is not lines of text, such as a protocol. Nothing that is written here is masked. */
  readonly stream: Output
  readonly hasColours: boolean
  #mask: (text: string) => string = masker([])
  #secrets: ReadonlySet<string> = new Set()

  constructor(stream: Output) {
    this.stream = stream
    this.hasColours = stream.isTTY === true && stream.hasColors?.() === true
  }

  hide(secrets: readonly string[]): void {
    this.#mask = masker(secrets)
    this.#secrets = new Set(secrets)
  }

  /** For text that reaches the screen by another way than `line`. */
  readonly mask = (text: string): string => this.#mask(text)

  /** Further lines of a span are indented, so that a mod's text cannot pass for a line of ours. */
  line(...spans: readonly Span[]): void {
    this.stream.write(`${this.format(...spans)}\n`)
  }

  /** What `line` would write, without the line's end. */
  format(...spans: readonly Span[]): string {
    const [first] = spans
    const margin = `\n${/^ */.exec(typeof first === 'string' ? first : '')?.[0]}    `
    const painted = spans.map((span) => {
      const [style, text] = typeof span === 'string' ? [undefined, span] : span
      const safe = safeText(this.#mask(text)).replaceAll('\n', margin)
      return style && this.hasColours ? styleText(style, safe, { validateStream: false }) : safe
    })
    return painted.join('')
  }

  /** One line. A BigInt is written as its digits in a string; a cycle throws, and nothing is written. */
  json(value: unknown): void {
    this.stream.write(`${safeText(this.stringify(value))}\n`)
  }

  stringify(value: unknown, indent?: number): string {
    const text = toJson(value, indent)
    if (this.#secrets.size === 0) return text
    // Masking the data, not its text, keeps the JSON valid whatever a secret looks like.
    return JSON.stringify(
      JSON.parse(text, (_key, item) => this.#maskValue(item)),
      undefined,
      indent,
    )
  }

  notice({ message, plugin, at }: Notice, indent: string = ''): void {
    this.line(
      indent,
      ['yellow', 'warning'],
      ': ',
      [plugin, at && formatLocation(at), message].filter(Boolean).join(': '),
    )
  }

  error(error: unknown, indent: string = ''): void {
    this.line(indent, ['red', 'error'], `: ${messageOf(error)}`, [
      'dim',
      error instanceof ModError ? ` [${error.code}]` : '',
    ])
  }

  #maskValue(value: unknown): unknown {
    if (typeof value === 'string') return this.#mask(value)
    if (typeof value === 'number' && this.#secrets.has(String(value))) return this.#mask(String(value))
    if (!isRecord(value)) return value
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.#mask(key), item]))
  }
}
