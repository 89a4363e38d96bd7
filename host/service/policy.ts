import { realpath } from 'node:fs/promises'
import { resolve } from 'node:path'
import { isRecord } from '../../runtime/base/equal.js'
import { isWithin } from '../effects/access/paths.js'
import { excessGrant, type Grants, parseGrants } from '../effects/grants.js'
import { newRecordingIn } from '../recording/places.js'
import { type Limits, limitsOf, profileNamed } from '../session/limits.js'
import type { PluginDetails, PluginTier } from '../plugins/plugin-spec.js'
import { refusal } from '../rpc/errors.js'
import type { Params } from '../rpc/protocol.js'

/** `private-http` lets settings open HTTP hooks to private addresses. */
export const HOOK_KINDS = ['command', 'http', 'private-http', 'prompt'] as const
type HookKind = (typeof HOOK_KINDS)[number]

/** The most that a client may ask for. Every path in it is absolute, and its folders have no link in them. */
export interface Policy {
  isOfTenant: boolean
  pluginRoots: readonly string[]
  cwd: string
  /** Set where `cwd` is not the tenant's own. Trying folders beneath it would show which exist. */
  isCwdFixed: boolean
  grants: Grants
  limits: Partial<Limits>
  /** Besides `user`. */
  tiers: readonly PluginTier[]
  hookKinds: readonly HookKind[]
  trustsHooks: boolean
  /** Where sessions are recorded if their client asks. Without it, none is. */
  recordDir?: string | undefined
}

type Asked = Params<'session.open'>

/** The limits that give more as they get smaller. */
const FLOORS: readonly string[] = ['backgroundWindowMs', 'displayIntervalMs'] satisfies (keyof Limits)[]

/** Refuses a session that asks for more than the operator allows. Returns the options that the policy settles. */
export async function applyPolicy(
  asked: Asked,
  policy: Policy,
  onGrantRefused: (refusal: { plugin: string; grant: string }) => void,
): Promise<{ cwd: string; limits: Limits; plugins: PluginDetails[]; record: string | undefined }> {
  const record = asked.record ? recordingFor(asked, policy) : undefined
  const limits = limitsWithin(asked, policy)
  const cwd = await cwdWithin(asked.cwd ?? '.', policy)
  const { workspace, ...owned } = asked.settings ?? {}
  const settings = Object.values(owned).filter(isRecord)
  const hooks = [asked, ...settings, asked.trustedWorkspace === false ? undefined : workspace].flatMap((source) =>
    isRecord(source) ? hooksIn(source.hooks) : [],
  )
  const specs = (asked.plugins ?? []).map((spec) => (typeof spec === 'string' ? { dir: spec } : spec))

  const opensPrivate = settings.some(({ security }) => isRecord(security) && security.allowPrivateNetworkHooks === true)
  const kinds = new Set([...hooks.map(({ type }) => type), opensPrivate && 'private-http'])
  const kind = HOOK_KINDS.find((each) => kinds.has(each) && !policy.hookKinds.includes(each))
  if (kind) throw needsFlag(policy, `Configuring ${kind} hooks`, `--client-hooks ${kind}`)

  const wishes: [who: string, grants: unknown][] = [
    ...specs.map(({ dir, grants }): [string, unknown] => [dir, grants]),
    ...settings.flatMap(({ pluginConfigs }) => configuredGrants(pluginConfigs)),
    // An HTTP hook sends these variables of the server wherever the client says.
    ...hooks.map(({ allowedEnvVars }): [string, unknown] => ["A hook's allowedEnvVars", { env: allowedEnvVars }]),
  ]
  for (const [who, grants] of wishes) {
    const flag = await excessGrant(parseGrants(grants ?? undefined, who), policy.grants, cwd)
    if (!flag) continue
    onGrantRefused({ plugin: who, grant: flag.replace(/^--allow-|=.*/gs, '') })
    throw needsFlag(policy, `${who}: the grant`, flag)
  }

  const plugins: PluginDetails[] = []
  for (const spec of specs) plugins.push(await pluginWithin(spec, policy))
  return { cwd, limits, plugins, record }
}

function recordingFor({ session, sessionId = session }: Asked, policy: Policy): string {
  if (policy.recordDir === undefined) throw needsFlag(policy, 'Recording a session', '--record-dir')
  return newRecordingIn(policy.recordDir, sessionId)
}

async function cwdWithin(asked: string, { cwd, isCwdFixed }: Policy): Promise<string> {
  if (isCwdFixed && resolve(cwd, asked) !== cwd)
    throw notAllowed('This tenant has no --cwd of its own, so its sessions cannot choose a cwd.')
  const found = await findUnder([cwd], asked)
  if (found === undefined) throw notAllowed(`The cwd "${asked}" is not a folder under the server's --cwd.`)
  return found
}

async function pluginWithin(spec: PluginDetails, policy: Policy): Promise<PluginDetails> {
  const { tier = 'user', trustHooks } = spec
  if (tier !== 'user' && !policy.tiers.includes(tier))
    throw needsFlag(policy, `${spec.dir}: the tier`, `--tiers ${tier}`)
  if (trustHooks && !policy.trustsHooks) throw needsFlag(policy, `${spec.dir}: trustHooks`, '--trust-hooks')
  const dir = await findUnder(policy.pluginRoots, spec.dir)
  // One answer for what is missing and what is outside, so that a client learns nothing of the server's files.
  if (dir === undefined)
    throw refusal('PLUGIN_NOT_FOUND', `There is no "${spec.dir}" under a --plugins-root of the server.`)
  return { ...spec, dir }
}

function limitsWithin(asked: Asked, policy: Policy): Limits {
  const profile = profileNamed(asked.profile)
  const bounds = limitsOf(profile, policy.limits)
  const limits = limitsOf(profile, { ...policy.limits, ...asked.limits })
  for (const name of Object.keys(asked.limits ?? {}) as (keyof Limits)[]) {
    const isBeyond = FLOORS.includes(name) ? limits[name] < bounds[name] : limits[name] > bounds[name]
    if (isBeyond)
      throw needsFlag(
        policy,
        `limits.${name} is ${bounds[name]} here, and going beyond that`,
        `--limit ${name}=${limits[name]}`,
      )
  }
  return limits
}

async function findUnder(roots: readonly string[], path: string): Promise<string | undefined> {
  for (const root of roots) {
    const written = resolve(root, path)
    // On Windows, merely looking at such a path signs in to the server that it names.
    if (written.startsWith('\\\\') && !isWithin(root, written)) continue
    const real = await realpath(written).catch(() => undefined)
    if (real !== undefined && roots.some((each) => isWithin(each, real))) return real
  }
  return undefined
}

/** Every hook that the loader could find in a `hooks` object. It drops and reports what has another shape. */
function hooksIn(config: unknown): Record<string, unknown>[] {
  const groups = isRecord(config) ? Object.values(config).flat().filter(isRecord) : []
  return groups.flatMap(({ hooks }) => hooks).filter(isRecord)
}

function configuredGrants(configs: unknown): [string, unknown][] {
  return Object.entries(isRecord(configs) ? configs : {}).map(([key, config]) => [
    key,
    isRecord(config) ? config.grants : undefined,
  ])
}

function needsFlag({ isOfTenant }: Policy, what: string, flag: string): Error {
  const need = isOfTenant ? `${flag}, which this tenant has not been given` : `a server that was started with ${flag}`
  return notAllowed(`${what} needs ${need}.`)
}

function notAllowed(message: string): Error {
  return refusal('NOT_ALLOWED', message)
}
