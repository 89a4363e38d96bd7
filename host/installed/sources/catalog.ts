import * as z from 'zod'
import { isRecord } from '../../../runtime/base/equal.js'
import { ModError } from '../../../runtime/base/errors.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { INLINE } from '../../plugins/dependencies.js'
import type { JsonFile } from '../../plugins/json-file.js'
import type { Place } from '../lock.js'
import { beneath, checked, gitUrlOf, isInside } from './place.js'

export const CATALOG_FILE = '.claude-plugin/marketplace.json'

const NAME_RULE = 'a marketplace needs a name of ASCII letters, digits and signs, without spaces, "@" or slashes'

// An entry is checked only when it is wanted, so that a bad one stops no other.
const catalogSchema = z.lazy(() =>
  z.object({
    name: z
      .string(NAME_RULE)
      .regex(/^(?!.*[@/\\])[!-~]+$/, NAME_RULE)
      .refine((name) => ![INLINE, 'builtin'].includes(name), 'this name is reserved'),
    metadata: z.object({ pluginRoot: z.string().optional() }).nullish(),
    renames: z.record(z.string(), z.string().nullable()).nullish(),
    plugins: z.array(z.unknown()),
  }),
)

const remoteSchema = z.lazy(() => {
  const sha = z.string().regex(/^[0-9a-f]{40}$/, 'expected 40 lower-case hex digits')
  const pin = { ref: z.string().optional(), sha: sha.optional() }
  return z.discriminatedUnion(
    'source',
    [
      z.object({ source: z.literal('github'), repo: z.string(), ...pin }),
      z.object({ source: z.literal('url'), url: z.string(), ...pin }),
      z.object({ source: z.literal('git-subdir'), url: z.string(), path: z.string(), ...pin }),
      z.object({
        source: z.literal('npm'),
        package: z.string(),
        version: z.string().optional(),
        registry: z.string().optional(),
      }),
    ],
    'mod-run installs from a path such as "./mods/name", or from github, url, git-subdir or npm',
  )
})

export interface CatalogEntry {
  /** A path from the marketplace's folder, or a place of its own. */
  location: string | Place
  /** All of the entry. It stands in for a manifest that the plugin lacks. */
  fields: Fields
}

/** A `marketplace.json`. */
export class Catalog {
  readonly name: string
  readonly #file: JsonFile
  readonly #pluginRoot: string | undefined
  readonly #renames: Map<string, string | null>
  readonly #entries = new Map<string, { index: number; fields: Fields }>()

  constructor(file: JsonFile) {
    const { name, metadata, renames, plugins } = file.check(catalogSchema, file.value)
    this.name = name
    this.#file = file
    this.#pluginRoot = metadata?.pluginRoot
    this.#renames = new Map(Object.entries(renames ?? {}))
    for (const [index, fields] of plugins.entries()) {
      if (!isRecord(fields) || typeof fields.name !== 'string' || this.#entries.has(fields.name)) continue
      this.#entries.set(fields.name, { index, fields })
    }
  }

  get names(): string[] {
    return [...this.#entries.keys()]
  }

  /** The name under which a plugin is listed now, after any renames. */
  find(name: string): string | undefined {
    let current: string | null | undefined = name
    for (let steps = 0; typeof current === 'string' && steps <= this.#renames.size; steps++) {
      if (this.#entries.has(current)) return current
      current = this.#renames.get(current)
    }
    return undefined
  }

  entry(name: string): CatalogEntry {
    const found = this.#entries.get(name)
    if (!found) throw this.#file.fault(['plugins'], `There is no plugin "${name}".`, 'MOD_NOT_FOUND')
    const { index, fields } = found
    const { source } = fields
    const path = ['plugins', index, 'source']
    if (isRecord(source) && source.source === 'command') {
      const message = `"${name}" has a command source, which would run outside the sandbox. It is refused.`
      throw this.#file.fault(path, message, 'SOURCE_INVALID')
    }
    if (typeof source === 'string') {
      const relative = this.#relativePath(source)
      if (relative !== undefined) return { location: relative, fields }
      throw this.#file.fault(path, `The source "${source}" must start with "./" and stay inside the marketplace.`)
    }
    const remote = this.#file.check(remoteSchema, source, path)
    try {
      return { location: placeOf(remote), fields }
    } catch (error) {
      throw error instanceof ModError ? this.#file.fault(path, error.reason, error.code) : error
    }
  }

  #relativePath(source: string): string | undefined {
    const isBareName = this.#pluginRoot !== undefined && /^(?!\.\.?$)[^/]+$/.test(source)
    if (!isBareName && source !== '.' && !source.startsWith('./')) return undefined
    const path = isBareName ? `${this.#pluginRoot || '.'}/${source}` : source
    return isInside(path) ? path : undefined
  }
}

function placeOf(remote: z.output<typeof remoteSchema>): Place {
  if (remote.source === 'npm') {
    return checked({ kind: 'npm', package: remote.package, version: remote.version, registry: remote.registry })
  }
  const url = gitUrlOf(remote.source === 'github' ? remote.repo : remote.url)
  const repository = { kind: 'git', url, ref: remote.sha ?? remote.ref } as const
  if (remote.source !== 'git-subdir') return checked(repository)
  checked({ ...repository, path: remote.path })
  return beneath(repository, remote.path)
}
