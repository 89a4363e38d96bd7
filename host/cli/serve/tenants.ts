import { realpathSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { parseTree } from 'jsonc-parser'
import * as z from 'zod'
import { messageOf, ModError } from '../../../runtime/base/errors.js'
import { didYouMean } from '../../base/suggest.js'
import { scopeOf } from '../../effects/access/names.js'
import { isWithin } from '../../effects/access/paths.js'
import { expandHome } from '../../effects/access/scopes.js'
import { GRANT_FLAGS, hasGrant, mergeGrants, parseGrants } from '../../effects/grants.js'
import { JsonFile } from '../../plugins/json-file.js'
import { PLUGIN_TIERS } from '../../plugins/plugin-spec.js'
import { CAPACITY } from '../../service/admission.js'
import { digestOfToken, type TokenDigest } from '../../service/entrance.js'
import { HOOK_KINDS, type Policy } from '../../service/policy.js'
import type { TenantEntry } from '../../service/tenants/tenants.js'
import { readText } from '../base/input-file.js'
import { anchored, choices, folder, LARGEST, limitsIn, originOf, TOKEN } from './flags.js'

const code = 'TENANTS_INVALID'
/** A name is also a label of metrics and the name of a folder in the cache. */
const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u
const ENTRY = 'expected an object, such as { "token-file": "a.token", "plugins-root": ["a"] }'

const entry = z.string('expected a string').min(1, 'expected a string that is not empty')
const list = z.union([entry.transform((one) => [one]), z.array(entry)], 'expected a string, or a list of strings')
const whole = (least: number): z.ZodInt =>
  z.int(`expected a whole number from ${least} to ${LARGEST}`).min(least).max(LARGEST)
const pairs = z
  .record(z.string(), z.number())
  .transform((limits) => Object.entries(limits).map((pair) => pair.join('=')))

const FIELDS = z.object({
  'token-file': list,
  'plugins-root': list.default([]),
  cwd: entry.optional(),
  'record-dir': entry.optional(),
  workers: whole(1).optional(),
  limit: z.union([pairs, list], 'expected limits, such as { "hookMs": 2000 }').default([]),
  tiers: list.default([]),
  'client-hooks': list.default([]),
  'trust-hooks': z.boolean('expected true or false').default(false),
  'allow-origin': list.default([]),
})
const KEYS = [
  ...Object.keys(FIELDS.shape),
  ...Object.keys(CAPACITY).map((name) => `max-${name}`),
  ...GRANT_FLAGS.map(({ name }) => `allow-${name}`),
]

interface Read extends TenantEntry {
  tokenFiles: string[]
}

/** Reads the file and every token, or throws at the first fault. Relative paths start at the file's folder. */
export function readTenants(
  path: string,
  server: Policy,
  operator: TokenDigest | undefined,
): { tenants: TenantEntry[]; warnings: string[] } {
  const source = { file: path, code, allowsComments: true } as const
  const file = new JsonFile(readText(source), source)
  const byName = file.check(
    z.record(z.string(), z.record(z.string(), z.unknown(), ENTRY), 'expected an object with an entry for each tenant'),
    file.value,
  )
  refuseRepeatedKeys(file)
  const tenants = Object.entries(byName).map(([name, given]) => readTenant(file, name, given, server))
  if (tenants.length === 0) throw file.fault([], 'The file names no tenant.')
  const owners = new Map(operator ? [[operator, 'the operator']] : [])
  for (const { name, tokens } of tenants) {
    const rival = tokens.map((token) => owners.get(token)).find(Boolean)
    if (rival) throw file.fault([name, 'token-file'], `${name} has the same token as ${rival}. Each needs its own.`)
    for (const token of tokens) owners.set(token, name)
  }
  return { tenants, warnings: tenants.flatMap((tenant) => overreachOf(tenant, tenants)) }
}

function readTenant(file: JsonFile, name: string, given: Record<string, unknown>, server: Policy): Read {
  if (!NAME.test(name))
    throw file.fault([name], `"${name}" is no name for a tenant. Use up to 64 letters, digits, "-", "_" and ".".`)
  const unknown = Object.keys(given).find((key) => !KEYS.includes(key))
  if (unknown !== undefined)
    throw file.fault([name, unknown], `${name}: a tenant has no "${unknown}".${didYouMean(unknown, KEYS)}`)
  const fields = file.check(FIELDS, given, [name])
  const base = dirname(resolve(file.source.file))
  const located = (path: string): string => resolve(base, expandHome(path))
  /** Gives a fault of the flag's own reader the place of the key. */
  function at<Value>(key: string, read: () => Value): Value {
    try {
      return read()
    } catch (error) {
      throw file.fault([name, key], `${name}: ${messageOf(error).replace(/^--/, '')}`)
    }
  }
  const capacity = Object.keys(CAPACITY).map((resource) => {
    const key = `max-${resource}`
    return [resource, file.check(whole(resource === 'own-workers' ? 0 : 1).optional(), given[key], [name, key])]
  })
  const grants = GRANT_FLAGS.map(({ name: grant }) => {
    const value = given[`allow-${grant}`]
    const scope = typeof value === 'string' ? value.split(',').map((one) => one.trim()) : value
    return at(`allow-${grant}`, () => parseGrants({ [grant]: scope }, `allow-${grant}`))
  })
  const { cwd, 'record-dir': recordDir } = fields
  const tokenFiles = fields['token-file'].map(located)
  return {
    name,
    tokenFiles,
    tokens: at('token-file', () => tokenFiles.flatMap(readTokens)),
    origins: at('allow-origin', () => fields['allow-origin'].map(originOf)),
    workers: fields.workers,
    capacity: Object.fromEntries(capacity),
    policy: {
      isOfTenant: true,
      pluginRoots: at('plugins-root', () =>
        fields['plugins-root'].map((root) => folder('plugins-root', located(root))),
      ),
      cwd: cwd === undefined ? server.cwd : at('cwd', () => folder('cwd', located(cwd))),
      isCwdFixed: cwd === undefined,
      grants: anchored(grants.reduce(mergeGrants), base),
      limits: { ...server.limits, ...at('limit', () => limitsIn(fields.limit)) },
      tiers: at('tiers', () => choices('tiers', fields.tiers, PLUGIN_TIERS)),
      hookKinds: at('client-hooks', () => choices('client-hooks', fields['client-hooks'], HOOK_KINDS)),
      trustsHooks: fields['trust-hooks'],
      recordDir: recordDir && at('record-dir', () => folder('record-dir', located(recordDir))),
    },
  }
}

/** One token a line. A message never quotes a line, which may be a secret. */
function readTokens(file: string): TokenDigest[] {
  const lines = readText({ file, code }).split(/\r\n?|\n/)
  const tokens = lines.flatMap((line, index) => {
    const token = line.trim()
    if (token === '' || token.startsWith('#')) return []
    if (TOKEN.test(token)) return digestOfToken(token)
    const message = 'A token is one line of at least 16 ASCII characters, without spaces.'
    throw new ModError(code, { at: { file, line: index + 1 }, message })
  })
  if (tokens.length === 0) throw new ModError(code, { at: { file }, message: 'The file holds no token.' })
  return tokens
}

/** `JSON.parse` keeps the last of two, and a tenant that was copied and not renamed would replace the first. */
function refuseRepeatedKeys(file: JsonFile): void {
  const root = parseTree(file.text)
  for (const object of [root, ...(root?.children ?? []).map(({ children }) => children?.[1])]) {
    const seen = new Set<string>()
    for (const { children, offset } of object?.children ?? []) {
      const key = String(children?.[0]?.value)
      const at = { file: file.source.file, line: file.text.slice(0, offset).split(/\r\n?|\n/).length }
      if (seen.has(key)) throw new ModError(code, { at, message: `"${key}" stands twice. Rename or remove one.` })
      seen.add(key)
    }
  }
}

/** What the operator has allowed that leads into another tenant's files. Two tenants may share a root on purpose. */
function overreachOf({ name, policy }: Read, all: readonly Read[]): string[] {
  const { grants, pluginRoots, hookKinds, trustsHooks } = policy
  const others = all.filter((other) => other.name !== name)
  if (others.length === 0) return []
  if (trustsHooks || hookKinds.includes('command') || hasGrant(grants, 'run') || scopeOf(grants, 'run').length > 0)
    return [`${name} may run programs as the server's user, and through them reach every other tenant.`]
  if (hasGrant(grants, 'read') || hasGrant(grants, 'write'))
    return [`${name} may read or write any file, and so reach every other tenant.`]
  // A plugin may read its own folder.
  const readable = [...pluginRoots, ...scopeOf(grants, 'read'), ...(policy.isCwdFixed ? [] : [policy.cwd])]
  const covers = (folders: readonly string[], path: string): boolean => folders.some((each) => isWithin(each, path))
  return others.flatMap((other) => {
    const secrets = [
      ...other.policy.pluginRoots,
      ...[other.policy.recordDir ?? []].flat(),
      ...other.tokenFiles.map((file) => realpathSync(file)),
    ]
    const reached = secrets.find(
      (path) => covers(scopeOf(grants, 'write'), path) || (covers(readable, path) && !pluginRoots.includes(path)),
    )
    return reached ? `${name} can reach ${reached}, which is ${other.name}'s.` : []
  })
}
