import { ModError, messageOf } from '../../runtime/base/errors.js'
import type { Notice } from '../base/reports.js'
import { consumersFirst, INLINE, resolveDependencies } from './dependencies.js'
import { detailsOf, PLUGIN_TIERS, type PluginDetails, type PluginSpec } from './plugin-spec.js'
import {
  type DiscoveryInput,
  type Found,
  findPlugin,
  hasManagedTier,
  openFolder,
  type Plugin,
  standingOf,
  toPlugin,
} from './plugin.js'
import type { PluginFolder } from './plugin-folder.js'
import { managedPlugins, readSwitches, unenforcedPolicy } from './settings.js'

export type { DiscoveryInput, Plugin, PluginSpec }

export interface Discovery {
  /** Outermost first. */
  plugins: Plugin[]
  notices: Notice[]
  hooksAreDisabled: boolean
}

/** Reads and checks the plugins of a session. It runs no mod code, and throws on the first plugin that cannot load. */
export function discoverPlugins(input: DiscoveryInput): Discovery {
  const { hooksAreDisabled, whyNoMods, stopsManaged } = readSwitches(input)
  const notices = unenforcedPolicy(input)
  const sparesManaged = input.profile.tiers && !stopsManaged
  const isSpared = ({ isManaged }: Found): boolean => isManaged && sparesManaged
  // Safe mode is the way out of a broken plugin, so no manifest is read that cannot be the administrator's.
  const all = hooksAreDisabled ? (sparesManaged ? findManaged(input) : []) : findAll(input)
  const selected = oneForEachName(all, notices)
  const mods = selected.filter((found) => found.declared.entry !== undefined && (!whyNoMods || isSpared(found)))
  if (whyNoMods && input.plugins.length > mods.length) {
    const which = mods.length > 0 ? "No mod but the administrator's" : 'No mod'
    notices.unshift({ code: 'MODS_OFF', message: `${which} is loaded: ${whyNoMods}.` })
  }
  if (mods.length > input.limits.plugins) {
    const message = `There are ${mods.length} mods, and the limit plugins is ${input.limits.plugins}.`
    throw new ModError('TOO_MANY_PLUGINS', { message })
  }
  const providersOf = resolveDependencies(input.ignoresDependencies ? [] : mods, all, selected)
  const needs = new Map(mods.map((mod) => [mod.manifest.name, providersOf.get(mod)]))
  const dependsOn = (consumer: Plugin, { name, entry }: Plugin): boolean =>
    entry !== undefined && needs.get(consumer.name)?.includes(name) === true

  const unordered = selected.map((found) => toPlugin(found, mods.includes(found), input, notices))
  const tiers = PLUGIN_TIERS.map((tier) => unordered.filter((plugin) => plugin.tier === tier))
  return { plugins: tiers.flatMap((peers) => consumersFirst(peers, dependsOn)), notices, hooksAreDisabled }
}

/** For each plugin, the last reading of its folder that found it unchanged. */
const lastReadings = new WeakMap<Plugin, PluginFolder>()

/** Why a loaded plugin must not be relied on any longer, as a clause. Its source files are the compiler's to watch. */
export function whyStale(plugin: Plugin, input: DiscoveryInput): string | undefined {
  try {
    const listed = input.plugins.map(detailsOf).filter((details) => rootOf(details, input) === plugin.root)
    if (listed.length === 0) return 'it was removed'
    const enabled = listed.find((details) => standingOf(plugin.name, details, input).isEnabled)
    if (!enabled) return 'it was disabled'
    if (lastReadings.get(plugin)?.isUntouched) return undefined
    const { folder } = findPlugin(enabled, input)
    if (folder.fingerprint !== plugin.fingerprint) return 'its manifest or hooks file has changed'
    lastReadings.set(plugin, folder)
    return undefined
  } catch (error) {
    return `it no longer loads (${messageOf(error)})`
  }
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
      const found = findPlugin(details, input)
      const isRepeat = all.some(
        ({ id, folder, isEnabled }) => isEnabled && id === found.id && folder.root === found.folder.root,
      )
      if (!isRepeat) all.push(found)
    } catch (error) {
      // Disabling a broken plugin must be enough to go on without it.
      if (details.enabled !== false) throw error
    }
  }
  return all
}

function findManaged(input: DiscoveryInput): Found[] {
  const mayBeNamed = managedPlugins(input).length > 0
  return input.plugins.map(detailsOf).flatMap((details) => {
    if (hasManagedTier(details, input)) return findAll({ ...input, plugins: [details] })
    try {
      return mayBeNamed ? [findPlugin(details, input)].filter(({ isManaged }) => isManaged) : []
    } catch {
      return []
    }
  })
}

/** Of plugins with one name, the administrator's stays, or else an inline one. Otherwise the first one stays. */
function oneForEachName(all: readonly Found[], notices: Notice[]): Found[] {
  const enabled = all.filter(({ isEnabled }) => isEnabled)
  return enabled.filter((found) => {
    const plugin = found.manifest.name
    const namesakes = enabled.filter(({ manifest }) => manifest.name === plugin)
    const kept =
      namesakes.find(({ isManaged }) => isManaged) ??
      namesakes.find(({ marketplace }) => marketplace === INLINE) ??
      namesakes[0]
    if (kept === found) return true
    const message = `${found.folder.root} is not loaded: ${kept?.folder.root} has the same name.`
    // A guard must not give way to a plugin that is none.
    if (found.details.failClosed && !kept?.details.failClosed)
      throw new ModError('GUARD_NAME_TAKEN', { plugin, message })
    notices.push({ code: 'PLUGIN_NAME_TAKEN', plugin, message })
    return false
  })
}
