import satisfies from 'semver/functions/satisfies.js'
import validRange from 'semver/ranges/valid.js'
import * as z from 'zod'
import type { ErrorCode } from '../../runtime/base/codes/table.js'
import type { ModError } from '../../runtime/base/errors.js'
import type { Manifest } from './manifest.js'

/** The marketplace of a plugin that comes from none. */
export const INLINE = 'inline'

export interface Installed {
  id: string
  marketplace: string
  isEnabled: boolean
  manifest: Manifest
}

export interface Dependency {
  name: string
  marketplace?: string
  version?: string
}

const SPELLINGS = 'expected "name", "name@marketplace" or { "name", "marketplace", "version" }'

const dependenciesSchema = z.lazy(() => {
  const word = z.string().regex(/^[^\s@]+$/, SPELLINGS)
  const version = z.string().refine((range) => validRange(range) !== null, 'expected a version range such as "^1.0.0"')
  const dependency = z.object({ name: word, marketplace: word.optional(), version: version.optional() }, SPELLINGS)
  return z.array(z.preprocess(spelledOut, dependency))
})

function spelledOut(entry: unknown): unknown {
  if (typeof entry !== 'string') return entry
  const [name, ...rest] = entry.split('@').map((part) => part.trim())
  const version = rest.at(-1)?.startsWith('^') ? rest.pop() : undefined
  return { name, marketplace: rest.length > 0 ? rest.join('@') : undefined, version }
}

export function readDependencies({ file, fields }: Manifest): Dependency[] {
  return fields.dependencies ? file.check(dependenciesSchema, fields.dependencies, ['dependencies']) : []
}

/**
 * Checks everything that `mods` depend on, directly or not. `selected` are those of `all` that the session loads.
 * Returns the names of each reached plugin's direct providers.
 */
export function resolveDependencies(
  mods: readonly Installed[],
  all: readonly Installed[],
  selected: readonly Installed[] = all,
): Map<Installed, string[]> {
  const providersOf = new Map<Installed, string[]>()

  function visit(consumer: Installed, above: readonly Installed[]): void {
    if (providersOf.has(consumer)) return
    const { file } = consumer.manifest
    const path = [...above, consumer]
    const declared = readDependencies(consumer.manifest)
    for (const [index, dependency] of declared.entries()) {
      const fault: Fault = (code, wanted, problem) => {
        const route = [...path.map(({ id }) => id), wanted].join(' -> ')
        return file.fault(['dependencies', index], `${problem} (${route})`, code)
      }
      const provider = findProvider(dependency, consumer, all, fault)
      if (!selected.includes(provider)) {
        const namesake = selected.find(({ manifest }) => manifest.name === dependency.name)
        const problem = `The dependency "${provider.id}" is not loaded, since ${namesake?.id} has its name. Disable that one`
        throw fault('DEPENDENCY_MISSING', provider.id, problem)
      }
      if (path.includes(provider)) throw fault('DEPENDENCY_CYCLE', provider.id, 'The dependencies form a cycle')
      visit(provider, path)
    }
    providersOf.set(
      consumer,
      declared.map(({ name }) => name),
    )
  }

  for (const mod of mods) visit(mod, [])
  return providersOf
}

type Fault = (code: ErrorCode, wanted: string, problem: string) => ModError

function findProvider(dependency: Dependency, consumer: Installed, all: readonly Installed[], fault: Fault): Installed {
  const { name, marketplace = consumer.marketplace, version } = dependency
  const wanted = `${name}@${marketplace}`
  // An inline plugin has no marketplace of its own for a bare name to mean.
  const takesAny = dependency.marketplace === undefined && marketplace === INLINE
  const fitting = all.filter(
    (plugin) => plugin.manifest.name === name && (takesAny || [INLINE, marketplace].includes(plugin.marketplace)),
  )
  const enabled = fitting.filter((plugin) => plugin.isEnabled)
  const inline = enabled.filter((plugin) => plugin.marketplace === INLINE)
  const candidates = inline.length > 0 ? inline : enabled
  const [provider] = candidates

  if (!provider) {
    const remedy = fitting.length > 0 ? 'is disabled. Enable it' : 'is missing. Add its folder to the plugins'
    throw fault('DEPENDENCY_MISSING', wanted, `The dependency "${name}" ${remedy}`)
  }
  if (candidates.length > 1) {
    const ids = candidates.map(({ id }) => id).join(', ')
    throw fault('DEPENDENCY_AMBIGUOUS', name, `The dependency "${name}" is ambiguous: it could be any of ${ids}`)
  }
  const isOverride = provider.marketplace === INLINE && marketplace !== INLINE
  const installed = provider.manifest.version
  if (version !== undefined && !isOverride && !satisfies(installed ?? '', version)) {
    const problem = `The dependency "${name}" must have version ${version}, and has ${installed ?? 'none'}`
    throw fault('DEPENDENCY_INCOMPATIBLE', provider.id, problem)
  }
  return provider
}

/** Takes, again and again, the first plugin that none of the remaining ones depends on. There must be no cycle. */
export function consumersFirst<Item>(items: readonly Item[], dependsOn: (consumer: Item, on: Item) => boolean): Item[] {
  const remaining = [...items]
  const ordered: Item[] = []
  while (remaining.length > 0) {
    const index = remaining.findIndex((item) => !remaining.some((other) => dependsOn(other, item)))
    ordered.push(...remaining.splice(index, 1))
  }
  return ordered
}
