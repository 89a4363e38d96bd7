import { lstatSync, readFileSync } from 'node:fs'
import { messageOf, ModError } from '../../../runtime/base/errors.js'
import { decodeText } from '../../plugins/json-file.js'

const BOM = '\uFEFF'

/** `undefined` is a file that does not exist. */
export interface Draft {
  path: string
  before: string | undefined
  after: string | undefined
}

export function cannotEdit(file: string, message: string, line?: number): ModError {
  return new ModError('AGENT_SETTINGS_INVALID', { at: { file, line }, message: `${message} No file was changed.` })
}

/** Changes to text files, held in memory. A byte order mark is hidden from the editor, and kept. */
export class Drafts {
  readonly #drafts = new Map<string, Draft>()

  read(path: string): string | undefined {
    return this.#draft(path).after?.replace(/^\uFEFF/, '')
  }

  /** Without a text, the file is removed. */
  write(path: string, text: string | undefined): void {
    const draft = this.#draft(path)
    draft.after = text !== undefined && draft.after?.startsWith(BOM) ? BOM + text : text
  }

  /** For a file that the agent cannot read with one. */
  dropByteOrderMark(path: string): void {
    this.#draft(path).after = this.read(path)
  }

  /** Every file that was read or written. */
  get all(): Draft[] {
    return [...this.#drafts.values()]
  }

  get changes(): Draft[] {
    return this.all.filter(({ before, after }) => before !== after)
  }

  #draft(path: string): Draft {
    let draft = this.#drafts.get(path)
    if (!draft) {
      const before = readText(path)
      this.#drafts.set(path, (draft = { path, before, after: before }))
    }
    return draft
  }
}

function readText(file: string): string | undefined {
  let bytes: Buffer
  try {
    bytes = readFileSync(file)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT')
      throw cannotEdit(file, `Cannot read the file: ${messageOf(error)}.`)
    if (lstatSync(file, { throwIfNoEntry: false })) throw cannotEdit(file, 'The file is a link that leads nowhere.')
    return undefined
  }
  // Bytes that are not UTF-8 would not survive being written back.
  decodeText(bytes, { file, code: 'AGENT_SETTINGS_INVALID' })
  return bytes.toString()
}
