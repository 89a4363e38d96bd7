import { basename, resolve } from 'node:path'
import { ModError, messageOf } from '../../compiler/errors.js'
import type { RuntimeLimits } from '../../runtime/contract/limits.js'
import type { Profile } from '../../runtime/contract/profiles.js'
import type { Notice } from '../session/events.js'
import { consumersFirst, INLINE, type Installed, resolveDependencies } from './dependencies.js'
import { type PluginHooks, readHooks } from './hooks-file.js'
import { type PluginFormat, readManifest } from './manifest.js'
import { type Options, resolveOptions } from './options.js'
import { PluginFolder } from './plugin-folder.js'
import { detailsOf, PLUGIN_TIERS, type PluginDetails, type PluginSpec, type PluginTier } from './plugin-spec.js'
import { isEnabledInSettings, pluginConfigs, readSwitches, type SettingsInput } from './settings.js'

export type { PluginSpec }

export interface DiscoveryInput extends SettingsInput {
  plugins: readonly PluginSpec[]
  profile: Profile
  limits: RuntimeLimits
  cwd: string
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
  /** The values of its sensitive options, for masking. */
  secrets: string[]
  grants: unknown
  failClosed: boolean
  trustHooks: boolean
  /** Its classic hooks by event, unchecked. */
  hooks: unknown
  /** Where they stand: from `root`, or absolute for a file outside it. */
  hooksFile?: string
  /** A hash of its manifest and hooks files. */
  fingerprint: string
}

export interface Discovery {
  /** Outermost first. */
  plugins: Plugin[]
  notices: Notice[]
  hooksAreDisabled: boolean
}

interface Found extends Installed {
  details: PluginDetails
  folder: PluginFolder
  /** Its names in settings, the one that wins last. */
  keys: string[]
  declared: PluginHooks
}

/** Reads and checks the plugins of a session. It runs no mod code, and throws on the first plugin that cannot load. */
export function discoverPlugins(input: DiscoveryInput): Discovery {
  const { hooksAreDisabled, whyNoMods } = readSwitches(input)
  const notices: Notice[] = []
  if (whyNoMods && input.plugins.length > 0) notices.push({ code: 'MODS_OFF', message: `No mod is loaded: ${whyNoMods}.` })
  // Safe mode is the way out of a broken plugin, so not even a manifest is read.
  if (hooksAreDisabled) return { plugins: [], notices, hooksAreDisabled }

  const all = findAll(input)
  const selected = oneForEachName(all, notices)
  const mods = whyNoMods ? [] : selected.filter(({ declared }) => declared.entry !== undefined)
  if (mods.length > input.limits.plugins) {
    const message = `There are ${mods.length} mods, and the limit plugins is ${input.limits.plugins}.`
    throw new ModError('TOO_MANY_PLUGINS', { message })
  }
  const providersOf = resolveDependencies(mods, all)
  const needs = new Map(mods.map((mod) => [mod.manifest.name, providersOf.get(mod)]))
  const dependsOn = (consumer: Plugin, { name, entry }: Plugin): boolean =>
    entry !== undefined && needs.get(consumer.name)?.includes(name) === true

  const unordered = selected.map((found) => toPlugin(found, mods.includes(found), input, notices))
  const tiers = PLUGIN_TIERS.map((tier) => unordered.filter((plugin) => plugin.tier === tier))
  return { plugins: tiers.flatMap((peers) => consumersFirst(peers, dependsOn)), notices, hooksAreDisabled }
}

/** Why a loaded plugin must not be relied on any longer, as a clause. Its source files are the compiler's to watch. */
export function whyStale(plugin: Plugin, input: DiscoveryInput): string | undefined {
  try {
    const found = input.plugins
      .map(detailsOf)
      .filter((details) => rootOf(details, input) === plugin.root)
      .map((details) => find(details, input))
    if (found.length === 0) return 'it was removed'
    const enabled = found.find(({ isEnabled }) => isEnabled)
    if (!enabled) return 'it was disabled'
    return enabled.folder.fingerprint === plugin.fingerprint ? undefined : 'its manifest or hooks file has changed'
  } catch (error) {
    return `it no longer loads (${messageOf(error)})`
  }
}

function openFolder({ dir }: PluginDetails, { cwd, limits }: DiscoveryInput): PluginFolder {
  return new PluginFolder(resolve(cwd, dir), limits.fileBytes)
}

function rootOf(details: PluginDetails, input: DiscoveryInput): string | undefined {
  try {
    return openFolder(details, input).root
  } catch {
    return undefined
  }
}

function findAll(input: DiscoveryInput): Found[] {
  const all: Found[] = []
  for (const details of input.plugins.map(detailsOf)) {
    try {
      const found = find(details, input)
      const isRepeat = all.some(({ id, folder, isEnabled }) => isEnabled && id === found.id && folder.root === found.folder.root)
      if (!isRepeat) all.push(found)
    } catch (error) {
      // Disabling a broken plugin must be enough to go on without it.
      if (details.enabled !== false) throw error
    }
  }
  return all
}

function find(details: PluginDetails, input: DiscoveryInput): Found {
  const folder = openFolder(details, input)
  const manifest = readManifest(folder, basename(resolve(input.cwd, details.dir)))
  const { marketplace = INLINE } = details
  const id = `${manifest.name}@${marketplace}`
  const keys = marketplace === INLINE ? [manifest.name, id] : [id]
  const isEnabled = details.enabled !== false && isEnabledInSettings(input, keys)
  const declared = isEnabled ? readHooks(folder, manifest) : { hooks: undefined, notices: [] }
  return { details, folder, manifest, marketplace, id, keys, isEnabled, declared }
}

/** An inline plugin takes the place of an installed one with its name. Otherwise the first one stays. */
function oneForEachName(all: readonly Found[], notices: Notice[]): Found[] {
  const enabled = all.filter(({ isEnabled }) => isEnabled)
  return enabled.filter((found) => {
    const plugin = found.manifest.name
    const namesakes = enabled.filter(({ manifest }) => manifest.name === plugin)
    const kept = namesakes.find(({ marketplace }) => marketplace === INLINE) ?? namesakes[0]
    if (kept === found) return true
    const message = `${found.folder.root} is not loaded: ${kept?.folder.root} has the same name.`
    notices.push({ code: 'PLUGIN_NAME_TAKEN', plugin, message })
    return false
  })
}

function toPlugin(found: Found, isMod: boolean, { settings, profile }: DiscoveryInput, notices: Notice[]): Plugin {
  const { details, folder, manifest, id, keys, declared } = found
  const { name, version, format } = manifest
  const layers = [...pluginConfigs(settings, keys, 'options'), details.options]
  const resolved = isMod ? resolveOptions(manifest, layers, profile.sensitiveOptions) : undefined
  notices.push(...declared.notices, ...(resolved?.notices ?? []))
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
    secrets: resolved?.secrets ?? [],
    grants: [...pluginConfigs(settings, keys, 'grants'), details.grants].findLast((grants) => grants !== undefined),
    failClosed,
    trustHooks,
    hooks: declared.hooks,
    hooksFile: declared.hooksFile,
    fingerprint: folder.fingerprint,
  }
}
