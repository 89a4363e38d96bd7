import { createHash, type Hash } from 'node:crypto'
import { lstatSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { join, posix, relative, win32 } from 'node:path'
import { stampOf } from '../../compiler/modules/files.js'
import type { ErrorCode } from '../../runtime/base/codes/table.js'
import { ModError, messageOf } from '../../runtime/base/errors.js'
import { decodeText, JsonFile, type JsonSource } from './json-file.js'

/** `path` seen from the plugin's root, or undefined where it is absolute or leads out of the plugin. */
export function pathInside(from: string, path: string): string | undefined {
  if (win32.isAbsolute(path)) return undefined
  const joined = posix.join(from, path.replaceAll('\\', '/'))
  return joined === '..' || joined.startsWith('../') ? undefined : joined
}

/** Reads a plugin's JSON files, following no link out of the folder, and keeps a hash of all that it has read. */
export class PluginFolder {
  readonly root: string
  readonly #maxBytes: number
  readonly #followsLinks: boolean
  readonly #isConfined: boolean
  /** What each path that was looked at held at the time. */
  readonly #stamps = new Map<string, string | undefined>()
  readonly #hash: Hash = createHash('sha256')

  constructor(dir: string, maxBytes: number, followsLinks: boolean, isConfined: boolean = false) {
    this.#isConfined = isConfined
    this.#followsLinks = followsLinks
    this.#maxBytes = maxBytes
    this.root = realFolder(dir)
  }

  get fingerprint(): string {
    return this.#hash.copy().digest('hex')
  }

  /** Whether reading the same files again is sure to give the same, as far as `stat` can tell. */
  get isUntouched(): boolean {
    return [...this.#stamps].every(([path, stamp]) => stamp !== undefined && stamp === stampAt(path))
  }

  has(file: string): boolean {
    const path = join(this.root, file)
    this.#stamps.set(path, stampAt(path))
    return this.#guard({ file }, () => lstatSync(path, { throwIfNoEntry: false }) !== undefined)
  }

  /** `source.file` is a path from the root. */
  read(source: JsonSource): JsonFile {
    return this.#guard(source, () => {
      let path = this.root
      for (const segment of source.file.split('/')) {
        path = join(path, segment)
        if (lstatSync(path).isSymbolicLink()) this.#checkLink(path, source)
      }
      return this.#parse(path, source)
    })
  }

  /** For a file that the plugin names by a path of its own choosing. `source.file` is absolute. */
  readOutside(source: JsonSource): JsonFile {
    if (this.#isConfined) throw refusal('NOT_ALLOWED', source, "A tenant's plugin can name no file outside its folder.")
    return this.#guard(source, () => this.#parse(source.file, source))
  }

  #checkLink(link: string, source: JsonSource): void {
    if (this.#followsLinks && pathInside('.', relative(this.root, realpathSync(link))) !== undefined) return
    const fault = this.#followsLinks ? 'that leads out of the plugin' : 'which this profile does not follow'
    const message = `${relative(this.root, link)} is a symbolic link ${fault}. Put a copy in its place.`
    throw refusal('SYMBOLIC_LINK', source, message)
  }

  #parse(path: string, source: JsonSource): JsonFile {
    this.#stamps.set(path, stampAt(path))
    const stats = statSync(path)
    if (!stats.isFile()) throw refusal('NOT_A_FILE', source, 'This is not a regular file.')
    if (stats.size > this.#maxBytes) {
      const message = `The file has ${stats.size} bytes, and the limit fileBytes is ${this.#maxBytes}.`
      throw refusal('FILE_TOO_LARGE', source, message)
    }
    const text = decodeText(readFileSync(path), source)
    this.#hash.update(`${source.file}\0${text}\0`)
    return new JsonFile(text, source)
  }

  #guard<Value>({ file, plugin }: Pick<JsonSource, 'file' | 'plugin'>, read: () => Value): Value {
    try {
      return read()
    } catch (cause) {
      if (cause instanceof ModError) throw cause
      const message = `Cannot read the file: ${messageOf(cause)}`
      throw new ModError('PLUGIN_UNREADABLE', { plugin, at: { file }, message, cause })
    }
  }
}

function stampAt(path: string): string | undefined {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false })
    return stats ? stampOf(stats) : 'absent'
  } catch {
    return undefined
  }
}

function refusal(code: ErrorCode, { file, plugin }: JsonSource, message: string): ModError {
  return new ModError(code, { plugin, at: { file }, message })
}

function realFolder(dir: string): string {
  try {
    if (statSync(dir).isDirectory()) return realpathSync(dir)
  } catch (cause) {
    const message = `Cannot open the plugin folder: ${messageOf(cause)}`
    throw new ModError('PLUGIN_NOT_FOUND', { at: { file: dir }, message, cause })
  }
  const message = 'This is a file. Name the folder that holds .claude-plugin/ or hooks/.'
  throw new ModError('PLUGIN_NOT_FOUND', { at: { file: dir }, message })
}
