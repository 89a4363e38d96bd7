import { applyEdits, type JSONPath, modify, parse, type ParseError, printParseErrorCode, visit } from 'jsonc-parser'
import { isRecord } from '../../../runtime/base/equal.js'
import { cannotEdit, type Drafts } from './drafts.js'
import { withoutEntry } from './json-removal.js'

/** A settings file in JSON. An edit keeps the comments, the indentation and the line ends around it. */
export class JsonSettings {
  constructor(
    readonly files: Drafts,
    readonly path: string,
    /** Whether the agent itself accepts comments in this file. */
    readonly allowsComments = true,
    readonly allowsTrailingCommas = false,
  ) {}

  /** Throws if the file does not parse. */
  get(...path: JSONPath): unknown {
    const root = this.#parse(this.#text())
    if (!isRecord(root)) throw cannotEdit(this.path, 'The file does not hold a JSON object.')
    return path.reduce<unknown>((value, key) => (value instanceof Object ? Reflect.get(value, key) : undefined), root)
  }

  /** Without a value, the entry is removed. */
  set(path: JSONPath, value: unknown): void {
    if (JSON.stringify(this.get(...path)) === JSON.stringify(value)) return
    for (const [depth, key] of path.entries()) {
      const holder = this.get(...path.slice(0, depth))
      const isIndex = typeof key === 'number'
      if (holder !== undefined && !(isIndex ? Array.isArray(holder) : isRecord(holder)))
        throw cannotEdit(this.path, `"${path.slice(0, depth).join('.')}" is not ${isIndex ? 'a list' : 'an object'}.`)
    }
    const text = this.#text()
    this.#demandOnce(path)
    if (value === undefined) return this.files.write(this.path, withoutEntry(text, path))
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  '
    const isTab = indent.includes('\t')
    const formattingOptions = { insertSpaces: !isTab, tabSize: isTab ? 4 : indent.length, eol: '\n' }
    this.files.write(this.path, applyEdits(text, modify(text, path, value, { formattingOptions })))
  }

  /** Removes an entry, and the lists and objects that it leaves empty. */
  remove(path: JSONPath): void {
    if (this.get(...path) === undefined) return
    this.set(path, undefined)
    const parent = path.slice(0, -1)
    if (parent.length > 0 && Object.keys(this.get(...parent) ?? {}).length === 0) this.remove(parent)
  }

  #parse(text: string): unknown {
    const errors: ParseError[] = []
    const options = { disallowComments: !this.allowsComments, allowTrailingComma: this.allowsTrailingCommas }
    const root: unknown = parse(text, errors, options)
    const [error] = errors
    if (!error) return root
    const others: ParseError[] = []
    parse(text, others, { ...options, allowTrailingComma: true })
    const cause =
      others[0]?.offset === error.offset
        ? printParseErrorCode(error.error)
        : `the agent takes no comma before "${text[error.offset]}"`
    throw cannotEdit(
      this.path,
      `The file is not valid JSON (${cause}).`,
      text.slice(0, error.offset).split('\n').length,
    )
  }

  /** Of two entries with one name an edit would change the first, and the agent read the last. */
  #demandOnce(path: JSONPath): void {
    const seen = new Set<number>()
    visit(this.#text(), {
      onObjectProperty: (name, _offset, _length, line, _column, holder) => {
        const own = [...holder(), name]
        if (!own.every((key, depth) => key === path[depth])) return
        if (seen.has(own.length)) throw cannotEdit(this.path, `The file has "${name}" twice.`, line + 1)
        seen.add(own.length)
      },
    })
  }

  #text(): string {
    const text = this.files.read(this.path)
    return text?.trim() ? text : '{}\n'
  }
}
