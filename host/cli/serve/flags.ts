import { realpathSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { messageOf } from '../../../runtime/base/errors.js'
import { scopeOf } from '../../effects/access/names.js'
import { isBareName } from '../../effects/access/programs.js'
import { expandHome } from '../../effects/access/scopes.js'
import { type Grants, hasGrant } from '../../effects/grants.js'
import { type Limits, limitsOf, profileNamed } from '../../session/limits.js'
import { PLUGIN_TIERS } from '../../plugins/plugin-spec.js'
import { CAPACITY, type Capacity } from '../../service/admission.js'
import { digestOfToken, type TokenDigest } from '../../service/entrance.js'
import type { Address } from '../../service/listener.js'
import { HOOK_KINDS } from '../../service/policy.js'
import type { ServiceSettings } from '../../service/service.js'
import { parseWithGrants } from '../base/grant-flags.js'
import { readText } from '../base/input-file.js'
import { oneOf, usageError } from '../base/usage.js'

export interface ServePlan {
  settings: ServiceSettings
  /** Absent for standard input and output. */
  address: Address | undefined
  tokenFile: string | undefined
  tenantsFile: string | undefined
  auditFile: string | undefined
  hasOwnWorkersFlag: boolean
  /** The flags that were given and that only a tenant's entry can set. */
  ignored: string[]
}

const DRAIN_MS = 20_000
const PING_MS = 30_000
/** Timers and the WebSocket library count in 32 bits. */
export const LARGEST = 2 ** 31 - 1
export const TOKEN = /^[\x21-\x7e]{16,}$/

const one = { type: 'string' } as const
const many = { type: 'string', multiple: true } as const
const FLAGS = {
  stdio: { type: 'boolean' },
  schema: { type: 'boolean' },
  'trust-hooks': { type: 'boolean' },
  port: one,
  host: one,
  'token-file': one,
  tenants: one,
  'audit-log': one,
  'record-dir': one,
  cwd: one,
  workers: one,
  'drain-ms': one,
  'ping-ms': one,
  'plugins-root': many,
  limit: many,
  tiers: many,
  'allow-origin': many,
  'client-hooks': many,
  ...(Object.fromEntries(Object.keys(CAPACITY).map((name) => [`max-${name}`, one])) as Record<
    `max-${keyof Capacity}`,
    typeof one
  >),
} as const

const OF_TENANTS = ['plugins-root', 'tiers', 'client-hooks', 'trust-hooks', 'record-dir'] as const

export function readServeFlags(args: readonly string[]): ServePlan | 'schema' {
  const { grants, values, positionals } = parseWithGrants(args, FLAGS)
  if (positionals.length > 0)
    throw usageError(`serve takes no "${positionals[0]}". Name folders of plugins with --plugins-root.`)
  if (values.schema) return 'schema'
  if ((values.stdio === true) === (values.port !== undefined)) throw usageError('serve takes either --stdio or --port.')
  if (values.stdio && values.tenants !== undefined)
    throw usageError('--tenants needs --port: a tenant is known by its token.')
  const capacity = Object.entries(CAPACITY).map(([name, { most }]) => {
    const flag = `max-${name as keyof Capacity}` as const
    return [name, whole(flag, values[flag], name === 'own-workers' ? 0 : 1) ?? most]
  })
  const port = whole('port', values.port, 0, 65_535)
  // An empty host would mean every interface.
  if (values.host?.trim() === '') throw usageError('--host takes an address, such as 0.0.0.0.')
  const { host = '127.0.0.1' } = values
  const origins = (values['allow-origin'] ?? []).flatMap((list) => list.split(',')).map(originOf)
  const ofTenants = [
    ...OF_TENANTS.filter((flag) => values[flag]),
    ...Object.keys(grants).map((name) => `allow-${name}`),
  ]
  return {
    address: port === undefined ? undefined : { host, port, origins },
    tokenFile: values['token-file'],
    tenantsFile: values.tenants,
    hasOwnWorkersFlag: values['max-own-workers'] !== undefined,
    auditFile: values['audit-log'] === undefined ? undefined : resolve(expandHome(values['audit-log'])),
    ignored: values.tenants === undefined ? [] : ofTenants,
    settings: {
      capacity: Object.fromEntries(capacity) as Capacity,
      workers: whole('workers', values.workers, 1),
      drainMs: whole('drain-ms', values['drain-ms'], 0) ?? DRAIN_MS,
      pingMs: whole('ping-ms', values['ping-ms'], 1) ?? PING_MS,
      policy: {
        isOfTenant: false,
        pluginRoots: (values['plugins-root'] ?? []).map((root) => folder('plugins-root', root)),
        cwd: folder('cwd', values.cwd ?? '.'),
        isCwdFixed: false,
        grants: anchored(grants, '.'),
        limits: limitsIn(values.limit ?? []),
        tiers: choices('tiers', values.tiers, PLUGIN_TIERS),
        hookKinds: choices('client-hooks', values['client-hooks'], HOOK_KINDS),
        trustsHooks: values['trust-hooks'] === true,
        recordDir: values['record-dir'] === undefined ? undefined : folder('record-dir', values['record-dir']),
      },
    },
  }
}

/** The server's own token, from its file or else as it was in the environment. */
export function readToken(file: string | undefined, ofEnvironment: string | undefined): TokenDigest | undefined {
  const token = (file === undefined ? ofEnvironment : readText({ file, code: 'USAGE' }))?.trim()
  if (token === undefined) return undefined
  if (TOKEN.test(token)) return digestOfToken(token)
  throw usageError('The token must be one line of at least 16 ASCII characters, without spaces.')
}

/** As a client sends it: with no path, and with no port if that is the scheme's own. */
export function originOf(given: string): string {
  const url = URL.canParse(given.trim()) ? new URL(given.trim()) : undefined
  if (url?.host && !url.host.includes('*') && ['', '/'].includes(url.pathname)) return `${url.protocol}//${url.host}`
  throw usageError(`--allow-origin takes an origin, such as http://127.0.0.1:7400, not "${given}".`)
}

function whole(flag: string, value: string | undefined, least: number, most: number = LARGEST): number | undefined {
  if (value === undefined) return undefined
  if (/^\d+$/.test(value) && Number(value) >= least && Number(value) <= most) return Number(value)
  throw usageError(`--${flag} takes a whole number from ${least} to ${most}, not "${value}".`)
}

export function folder(flag: string, path: string): string {
  try {
    const expanded = expandHome(path)
    if (statSync(expanded).isDirectory()) return realpathSync.native(expanded)
  } catch (error) {
    throw usageError(`--${flag} takes a folder: ${messageOf(error)}`)
  }
  throw usageError(`--${flag} takes a folder, and "${path}" is a file.`)
}

export function choices<const Choice extends string>(
  flag: string,
  lists: readonly string[] = [],
  known: readonly Choice[],
): Choice[] {
  return lists.flatMap((list) => list.split(',')).map((entry) => oneOf(flag, entry.trim(), known)!)
}

export function limitsIn(pairs: readonly string[]): Partial<Limits> {
  const limits = Object.fromEntries(
    pairs.map((pair) => {
      const [, name, value] = /^(\w+)=(\d+)$/.exec(pair) ?? []
      if (name === undefined) throw usageError(`--limit takes NAME=NUMBER, such as hookMs=2000, not "${pair}".`)
      return [name, Number(value)]
    }),
  )
  try {
    limitsOf(profileNamed(), limits)
  } catch (error) {
    throw usageError(`--limit: ${messageOf(error)}`)
  }
  return limits
}

/** The operator's relative paths start at `base`, and must not move with the `cwd` that a client chooses. */
export function anchored(grants: Grants, base: string): Grants {
  const absolute = (['read', 'write', 'socket', 'run'] as const)
    .filter((name) => !hasGrant(grants, name))
    .map((name) => [
      name,
      scopeOf(grants, name).map((entry) =>
        name === 'run' && isBareName(entry) ? entry : resolve(base, expandHome(entry)),
      ),
    ])
  return { ...grants, ...Object.fromEntries(absolute) }
}
