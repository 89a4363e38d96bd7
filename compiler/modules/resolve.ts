import { posix, win32 } from 'node:path'
import { messageOf } from '../../runtime/base/errors.js'
import type { SourceRules } from '../../runtime/base/module-graph.js'
import type { PluginFiles } from './files.js'
import type { Problem } from './problem.js'

/** Each suffix, in the order in which they are tried, with the syntax that it stands for. All are ES modules. */
const SYNTAXES = new Map<string, Syntax>([
  ['.ts', 'ts'],
  ['.tsx', 'tsx'],
  ['.jsx', 'jsx'],
  ['.js', 'js'],
  ['.mjs', 'js'],
  ['.cjs', 'js'],
  ['.mts', 'ts'],
  ['.cts', 'ts'],
])

/** TypeScript files are imported under the name that they would have once compiled. */
const SOURCE_SUFFIXES = new Map([
  ['.js', ['.ts', '.tsx']],
  ['.jsx', ['.tsx']],
  ['.mjs', ['.mts']],
  ['.cjs', ['.cts']],
])

export type Syntax = 'ts' | 'tsx' | 'js' | 'jsx'

export function syntaxOf(path: string): Syntax | undefined {
  return SYNTAXES.get(posix.extname(path))
}

export function hasJsx(path: string): boolean {
  return syntaxOf(path)?.endsWith('x') === true
}

export function isRelative(specifier: string): boolean {
  return /^\.\.?(\/|$)/.test(specifier)
}

/** Turns paths into the keys of modules, and remembers what each answer depended on. */
export class Resolver {
  /** The paths at which a new file would change an answer. */
  readonly absent = new Set<string>()
  /** Each path that was found, with its module's key. */
  readonly found = new Map<string, string>()
  /** Each path that has a link on it, with the path that it came to. */
  readonly links = new Map<string, string>()
  /** Whether an answer depended on something that none of those can say. */
  hasMetObstacle = false
  readonly #files: PluginFiles
  readonly #jsx: boolean
  readonly #followsLinks: boolean

  constructor(files: PluginFiles, { jsx, followsLinks }: SourceRules) {
    this.#files = files
    this.#jsx = jsx
    this.#followsLinks = followsLinks
  }

  entry(path: string): string | Problem {
    const missing: Problem = { code: 'ENTRY_NOT_FOUND', message: `The hooks module "${path}" does not exist.` }
    const normal = posix.normalize(path)
    return isOutside(normal) ? outside(path) : (this.#first(path, [normal]) ?? missing)
  }

  resolve(specifier: string, importer: string): string | Problem {
    const path = posix.join(posix.dirname(importer), specifier)
    if (isOutside(path) || posix.isAbsolute(specifier)) return outside(specifier)
    const candidates = candidatesFor(path, /(^|\/)\.{0,2}$/.test(specifier))
    const usable = candidates.filter((candidate) => this.#jsx || candidate === path || !hasJsx(candidate))
    const message = `Cannot find "${specifier}": there is no script at ${path}, with any suffix or as a folder's index.`
    return this.#first(specifier, usable) ?? { code: 'IMPORT_NOT_FOUND', message }
  }

  #first(specifier: string, candidates: string[]): string | Problem | undefined {
    try {
      for (const path of candidates) {
        const answer = this.#probe(path)
        if (typeof answer === 'object') this.hasMetObstacle = true
        if (answer !== undefined) return answer
      }
      return undefined
    } catch (error) {
      this.hasMetObstacle = true
      return { code: 'SOURCE_UNREADABLE', message: `Cannot read "${specifier}": ${messageOf(error)}` }
    }
  }

  #probe(path: string): string | Problem | undefined {
    const entry = this.#files.entry(path)
    if (entry.kind === 'link') return this.#follow(path, entry.path)
    if (entry.kind === 'special') return { code: 'SOURCE_NOT_FILE', message: `${path} is not a regular file.` }
    if (entry.kind !== 'file') return void this.absent.add(path)
    if (!syntaxOf(path)) {
      const message = `${path} is not a script (${[...SYNTAXES.keys()].join(' ')}). Export data from a script instead.`
      return { code: 'SOURCE_NOT_SCRIPT', message }
    }
    if (!this.#jsx && hasJsx(path)) {
      return { code: 'JSX_REFUSED', message: `${path} is a JSX file, and this profile has no JSX.` }
    }
    const key = this.found.get(path) ?? this.#files.spelling(path)
    this.found.set(path, key)
    return key
  }

  #follow(path: string, link: string): string | Problem | undefined {
    const target = this.#followsLinks ? this.#files.throughLink(path, link) : undefined
    if (target === undefined || isOutside(target) || win32.isAbsolute(target)) {
      const fault = this.#followsLinks ? 'that leads out of the plugin' : 'which this profile does not follow'
      return { code: 'SOURCE_SYMLINK', message: `${link} is a symbolic link ${fault}. Put a copy in its place.` }
    }
    this.links.set(path, target)
    return this.#probe(target)
  }
}

function candidatesFor(path: string, namesFolder: boolean): string[] {
  const suffixes = [...SYNTAXES.keys()]
  const index = (suffix: string): string => posix.join(path, `index${suffix}`)
  if (namesFolder) return suffixes.map(index)
  const written = posix.extname(path)
  const sources = (SOURCE_SUFFIXES.get(written) ?? []).map((suffix) => path.slice(0, -written.length) + suffix)
  return [path, ...sources, ...suffixes.flatMap((suffix) => [path + suffix, index(suffix)])]
}

/** Windows would read a backslash as a step that was never checked. */
function isOutside(path: string): boolean {
  return /^(\/|\.\.(\/|$))|\\/.test(path)
}

function outside(specifier: string): Problem {
  const message = `"${specifier}" is not a path inside the plugin's folder. Copy the file in, and use forward slashes.`
  return { code: 'IMPORT_OUTSIDE_PLUGIN', message }
}
