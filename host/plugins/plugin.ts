import { basename, resolve } from 'node:path'
import type { RuntimeLimits } from '../../runtime/contract/rows/limits.js'
import type { Profile } from '../../runtime/contract/profiles.js'
import { type Grants, mergeGrants, parseGrants } from '../effects/grants.js'
import type { Notice } from '../base/reports.js'
import { INLINE, type Installed } from './dependencies.js'
import { optionsForHooks, type PluginHooks, readHooks } from './hooks-file.js'
import { type PluginFormat, readManifest } from './manifest.js'
import { type OptionField, type Options, resolveOptions } from './options.js'
import { PluginFolder } from './plugin-folder.js'
import type { PluginDetails, PluginSpec, PluginTier } from './plugin-spec.js'
import { isEnabledInSettings, managedPlugins, pluginConfigs, type SettingsInput } from './settings.js'

export interface DiscoveryInput extends SettingsInput {
  plugins: readonly PluginSpec[]
  profile: Profile
  limits: RuntimeLimits
  cwd: string
  /** For `mod-run test`, where a test stands in for what the mod depends on. */
  ignoresDependencies?: boolean
  /** Whether a manifest is kept from naming a hooks file outside its plugin. */
  isConfined?: boolean | undefined
}

export interface Plugin {
  /** Unique in a session. */
  name: string
  id: string
  version?: string
  /** Absolute, with no link in it. */
  root: string
  format: PluginFormat
  tier: PluginTier
  /** The module, from `root` with forward slashes. Absent when it has none or mods are switched off. */
  entry?: string
  options: Options
  optionFields: ReadonlyMap<string, OptionField>
  /** The values of its sensitive options, for masking. */
  secrets: string[]
  grants: Grants
  offLimits?: readonly string[]
  failClosed: boolean
  trustHooks: boolean
  /** Whether it is the administrator's, and so out of reach of the lower scopes of settings. */
  isManaged: boolean
  /** The options that have been set, as text for its classic hooks. As in Claude Code, defaults are not among them. */
  hookOptions: Record<string, string>
  /** Its classic hooks by event, unchecked. */
  hooks: unknown
  /** Where they stand: from `root`, or absolute for a file outside it. */
  hooksFile?: string
  /** A hash of its manifest and hooks files. */
  fingerprint: string
}

/** A plugin as its files describe it, before its options and dependencies are looked at. */
export interface Found extends Installed {
  details: PluginDetails
  folder: PluginFolder
  /** Its names in settings, the one that wins last. */
  keys: string[]
  isManaged: boolean
  declared: PluginHooks
}

export function openFolder({ dir }: PluginDetails, { cwd, limits, profile, isConfined }: DiscoveryInput): PluginFolder {
  return new PluginFolder(resolve(cwd, dir), limits.fileBytes, profile.source.followsLinks, isConfined)
}

export function findPlugin(details: PluginDetails, input: DiscoveryInput): Found {
  const folder = openFolder(details, input)
  const manifest = readManifest(folder, basename(resolve(input.cwd, details.dir)))
  const standing = standingOf(manifest.name, details, input)
  const declared = standing.isEnabled ? readHooks(folder, manifest) : { hooks: undefined, notices: [] }
  return { ...standing, details, folder, manifest, declared }
}

/** What the host and the settings say about a plugin, whatever its files hold. */
export function standingOf(
  name: string,
  details: PluginDetails,
  input: DiscoveryInput,
): Pick<Found, 'marketplace' | 'id' | 'keys' | 'isEnabled' | 'isManaged'> {
  const { marketplace = INLINE, enabled } = details
  const id = `${name}@${marketplace}`
  const keys = marketplace === INLINE ? [name, id] : [id]
  const isManaged = hasManagedTier(details, input) || managedPlugins(input).some((key) => keys.includes(key))
  const settings = isManaged ? { system: input.settings?.system } : input.settings
  const isEnabled = enabled !== false && isEnabledInSettings({ ...input, settings }, keys)
  return { marketplace, id, keys, isEnabled, isManaged }
}

export function hasManagedTier({ tier }: PluginDetails, { profile }: DiscoveryInput): boolean {
  return profile.tiers && (tier === 'prepend' || tier === 'append')
}

export function toPlugin(
  found: Found,
  isMod: boolean,
  { settings, profile }: DiscoveryInput,
  notices: Notice[],
): Plugin {
  const { details, folder, manifest, id, keys, declared } = found
  const { name, version, format } = manifest
  const layers = [...pluginConfigs(settings, keys, 'options'), details.options]
  const resolved = isMod ? resolveOptions(manifest, layers, profile) : undefined
  notices.push(...declared.notices, ...(resolved?.notices ?? []))
  const forHooks = optionsForHooks(manifest, layers)
  const granted = [...pluginConfigs(settings, keys, 'grants'), details.grants]
  const { tier = 'user', failClosed = false, trustHooks = false } = details
  if (!profile.tiers && tier !== 'user') {
    notices.push({ code: 'TIER_IGNORED', plugin: name, message: `This profile has no tiers, so "${tier}" is ignored.` })
  }
  return {
    name,
    id,
    version,
    root: folder.root,
    format,
    tier: profile.tiers ? tier : 'user',
    entry: isMod ? declared.entry : undefined,
    options: resolved?.options ?? {},
    optionFields: resolved?.fields ?? new Map(),
    secrets: resolved?.secrets ?? forHooks.secrets,
    grants: granted.map((grants) => parseGrants(grants, name)).reduce(mergeGrants, {}),
    offLimits: details.offLimits,
    failClosed,
    trustHooks,
    isManaged: found.isManaged,
    hookOptions: forHooks.options,
    hooks: declared.hooks,
    hooksFile: declared.hooksFile,
    fingerprint: folder.fingerprint,
  }
}
