import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser'
import { isRecord } from '../../../runtime/base/equal.js'
import { cannotEdit, type Drafts } from '../base/drafts.js'

type Key = readonly string[]

/** TOML reads JSON's strings and lists, but wants one more character escaped. */
const valueText = (value: unknown): string | undefined => JSON.stringify(value)?.replaceAll('\x7f', '\\u007f')
const keyText = (key: Key): string => key.map((part) => (/^[\w-]+$/.test(part) ? part : valueText(part))).join('.')

/** A settings file in TOML. An edit touches the text of one table, and keeps all else. */
export class TomlSettings {
  constructor(
    readonly files: Drafts,
    readonly path: string,
  ) {}

  /** Throws if the file does not parse. */
  get(...key: Key): unknown {
    return key.reduce<unknown>(
      (value, part) => (isRecord(value) ? value[part] : undefined),
      getStaticTOMLValue(this.#parse()),
    )
  }

  /** Sets some values of a table, which is added at the end if it is new. */
  set(key: Key, values: Readonly<Record<string, string | string[]>>): void {
    for (const [name, value] of Object.entries(values)) {
      const written = valueText(value)!
      if (valueText(this.get(...key, name)) === written) continue
      const table = this.#tables(key).find(({ resolvedKey }) => resolvedKey.length === key.length)
      const old = table?.body.find((entry) => getStaticTOMLValue(entry.key).join('.') === name)
      const end = table ? this.#lineEnd(table.range[1]) : this.#text.length
      const header = table ? '' : `${end === 0 ? '' : '\n'}[${keyText(key)}]\n`
      const lead = end === 0 || this.#text[end - 1] === '\n' ? '' : '\n'
      if (old) this.#splice(old.value.range, written)
      else this.#splice([end, end], `${lead}${header}${name} = ${written}\n`)
      if (valueText(this.get(...key, name)) !== written)
        throw cannotEdit(this.path, `${keyText(key.slice(0, -1))} is not a table.`)
    }
  }

  /** Removes a table, with the tables beneath it and the blank line before each. Comments stay. */
  remove(key: Key): void {
    for (const { range } of this.#tables(key).reverse()) {
      const blank = /(?<=\n)\r?\n$/.exec(this.#text.slice(0, range[0]))?.[0] ?? ''
      const end = this.#lineEnd(range[1])
      const comments = this.#parse().comments.filter(({ range: [start] }) => start > range[0] && start < end)
      this.#splice([range[0] - blank.length, end], comments.map(({ value }) => `#${value.trimEnd()}\n`).join(''))
    }
    this.#demandGone(key)
  }

  rename(from: Key, to: Key): void {
    const [table] = this.#tables(from)
    if (table) this.#splice(table.key.range, keyText(to))
    this.#demandGone(from)
  }

  get #text(): string {
    return this.files.read(this.path) ?? ''
  }

  #tables(key: Key): AST.TOMLTable[] {
    const tables = this.#parse().body[0].body.filter((node) => node.type === 'TOMLTable')
    return tables.filter(({ resolvedKey }) => key.every((part, index) => resolvedKey[index] === part))
  }

  #lineEnd(offset: number): number {
    return this.#text.indexOf('\n', offset) + 1 || this.#text.length
  }

  #splice([start, end]: readonly [number, number], text: string): void {
    const lines = this.#text.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text
    this.files.write(this.path, this.#text.slice(0, start) + lines + this.#text.slice(end))
    this.#parse('Write its inline tables for hooks and MCP servers as [tables], so that they can be added to')
  }

  #demandGone(key: Key): void {
    if (this.get(...key) !== undefined) throw cannotEdit(this.path, `Write ${keyText(key)} as a [table] of its own.`)
  }

  #parse(fault = 'The file is not valid TOML'): AST.TOMLProgram {
    try {
      return parseTOML(this.#text, { tomlVersion: '1.1' })
    } catch (error) {
      if (error instanceof ParseError) throw cannotEdit(this.path, `${fault} (${error.message}).`, error.lineNumber)
      throw error
    }
  }
}
