import * as z from 'zod'
import { ModError } from '../../runtime/base/errors.js'
import { normalizeHost } from './access/hosts.js'
import { flagFor, hasGrant, isScoped, PLAIN_GRANTS, SCOPED_GRANTS, scopeOf } from './access/names.js'
import type { GrantName, Grants } from './access/names.js'
import { SCOPE_RULES } from './access/scopes.js'

export { grantsNeeded, type NeededGrant } from './access/forecast.js'
export { hasGrant, type GrantName, type Grants } from './access/names.js'

export interface GrantFlag {
  name: GrantName
  isScoped: boolean
  /** What the list of a scoped grant holds, as a usage line names it. */
  scope?: string
  description: string
}

/** Every grant. Its flag is `--allow-<name>`. */
export const GRANT_FLAGS: readonly GrantFlag[] = [
  ...Object.entries(SCOPED_GRANTS).map(([name, row]) => ({ name: name as GrantName, isScoped: true, ...row })),
  ...Object.entries(PLAIN_GRANTS).map(([name, description]) => ({
    name: name as GrantName,
    isScoped: false,
    description,
  })),
  { name: 'all', isScoped: false, description: 'Every grant, with no scope' },
]

const NAMES = GRANT_FLAGS.map(({ name }) => name)

const grantsSchema = z.lazy(() =>
  z.strictObject(Object.fromEntries(NAMES.map((name) => [name, grantSchema(name).optional()])), {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `${JSON.stringify(issue.keys[0])} is not a grant. The grants are ${NAMES.join(', ')}.`
        : 'Grants must be an object, such as { "read": ["./docs"], "model": true }.',
  }),
)

function grantSchema(name: GrantName): z.ZodType<boolean | string[]> {
  if (!isScoped(name)) return z.boolean(`The grant "${name}" takes no list. Set it to true or false.`)
  const problem = `The grant "${name}" takes true, or a list of ${SCOPED_GRANTS[name].scope.toLowerCase()} with none empty.`
  const forms = 'example.com, *.example.com, localhost:8080 or [::1]:8080'
  const entry = z
    .string()
    .regex(/^[^\0]+$/, problem)
    .refine((host) => name !== 'net' || normalizeHost(host) !== undefined, {
      error: ({ input }) => `The grant "net" takes hosts, such as ${forms}. ${JSON.stringify(input)} is not one.`,
    })
  return z.union([z.boolean(), z.array(entry)], problem)
}

/** Checks grants that came from settings, a command line or a client. */
export function parseGrants(value: unknown, plugin: string): Grants {
  if (value === undefined) return {}
  const { data, error } = grantsSchema.safeParse(value)
  if (error) throw new ModError('GRANT_INVALID', { plugin, message: error.issues[0]!.message })
  return mergeGrants(data, {})
}

/** Whatever either grants. */
export function mergeGrants(a: Grants, b: Grants): Grants {
  const merged = NAMES.flatMap((name): [GrantName, true | string[]][] => {
    if (a[name] === true || b[name] === true) return [[name, true]]
    const scope = [...new Set([...scopeOf(a, name), ...scopeOf(b, name)])]
    return scope.length === 0 ? [] : [[name, scope]]
  })
  return Object.fromEntries(merged)
}

/** The first grant in `asked` that goes beyond `allowed`, as its flag. Relative paths of both start at `cwd`. */
export async function excessGrant(asked: Grants, allowed: Grants, cwd: string): Promise<string | undefined> {
  for (const name of NAMES.filter((each) => !hasGrant(allowed, each))) {
    if (asked[name] === true) return flagFor(name)
    if (!isScoped(name)) continue
    const { settle, covers } = SCOPE_RULES[name]
    const bounds = await Promise.all(scopeOf(allowed, name).map((entry) => settle(entry, cwd)))
    for (const entry of scopeOf(asked, name)) {
      const target = await settle(entry, cwd)
      if (!bounds.some((bound) => covers(bound, target))) return flagFor(name, [entry])
    }
  }
  return undefined
}
