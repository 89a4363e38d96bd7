import { ModError } from '../../runtime/base/errors.js'
import { isRecord } from '../../runtime/base/equal.js'
import type { Notice } from '../base/reports.js'

/** A host's settings files by scope, each one parsed. Unknown keys are ignored. */
export interface Settings {
  systemDefaults?: unknown
  user?: unknown
  workspace?: unknown
  system?: unknown
}

export type Mode = 'normal' | 'safe' | 'bare'

export interface SettingsInput {
  settings?: Settings
  trustedWorkspace: boolean
  mode: Mode
}

export interface Switches {
  /** No mod and no classic hook runs, but for those that the system scope protects. */
  hooksAreDisabled: boolean
  /** Why no mod loads, where none does. */
  whyNoMods?: string
  /** Whether the switch is the system scope's own, and so turns off its plugins too. */
  stopsManaged: boolean
}

export type SettingsScope = keyof Settings

/** Lowest precedence first. */
export const SETTINGS_SCOPES: readonly SettingsScope[] = ['systemDefaults', 'user', 'workspace', 'system']
/** A repository must not configure the plugins that guard against it. */
const PLUGIN_CONFIG_SCOPES = SETTINGS_SCOPES.filter((scope) => scope !== 'workspace')

/** Restrictions that Claude Code takes from managed settings, and that nothing here enforces. */
const UNENFORCED = [
  'allowManagedModsOnly',
  'allowManagedPermissionRulesOnly',
  'appendPlugins',
  'disableSideloadFlags',
  'prependPlugins',
  'strictPluginOnlyCustomization',
]

export function readSwitches(input: SettingsInput): Switches {
  const bySystem = (path: string[]): boolean | undefined => flag(input, path, ['system'])
  const stopsManaged = bySystem(['disableAllHooks']) === true || bySystem(['experimental', 'mods']) === false
  const off = (hooksAreDisabled: boolean, whyNoMods?: string): Switches => ({
    hooksAreDisabled,
    whyNoMods,
    stopsManaged,
  })
  if (input.mode !== 'normal') return off(true, `the session is in ${input.mode} mode`)
  if (flag(input, ['disableAllHooks'])) return off(true, 'disableAllHooks is set')
  if (bySystem(['allowManagedHooksOnly'])) return off(false, 'the system settings have allowManagedHooksOnly')
  if (!input.trustedWorkspace) return off(false, 'the workspace is not trusted')
  return off(false, flag(input, ['experimental', 'mods']) === false ? 'experimental.mods is false' : undefined)
}

/** Names each restriction in the settings that is not obeyed. */
export function unenforcedPolicy({ settings }: SettingsInput): Notice[] {
  const isSet = (scope: SettingsScope, key: string): boolean =>
    isRecord(settings?.[scope]) && Boolean(settings[scope][key])
  return [
    ...UNENFORCED.filter((key) => isSet('system', key)).map((key) => `${key} (system scope) is not enforced here.`),
    ...SETTINGS_SCOPES.filter((scope) => scope !== 'system' && isSet(scope, 'allowManagedHooksOnly')).map(
      (scope) => `allowManagedHooksOnly (${scope} scope) is ignored. Only the system scope can set it.`,
    ),
  ].map((message) => ({ code: 'HOOK_SETTING_IGNORED', message }))
}

/** The names under which the system scope turns plugins on. No lower scope can turn those off. */
export function managedPlugins({ settings }: SettingsInput): string[] {
  const enabled = isRecord(settings?.system) && settings.system.enabledPlugins
  return isRecord(enabled) ? Object.keys(enabled).filter((key) => enabled[key]) : []
}

/** `keys` are the names of one plugin in settings, the one that wins last. */
export function isEnabledInSettings(input: SettingsInput, keys: readonly string[]): boolean {
  const paths = keys.map((key) => ['enabledPlugins', key])
  // Claude Code also writes a list of versions here, so only `false` disables.
  const values = scopesInForce(input).flatMap((scope) => paths.map((path) => valueAt(input.settings, scope, path)))
  return values.findLast((value) => value !== undefined) !== false
}

/** Each `pluginConfigs.<key>.<part>` that is set, lowest precedence first. */
export function pluginConfigs(
  settings: Settings | undefined,
  keys: readonly string[],
  part: 'options' | 'grants',
): unknown[] {
  return PLUGIN_CONFIG_SCOPES.flatMap((scope) =>
    keys.map((key) => {
      const path = ['pluginConfigs', key, part]
      const value = valueAt(settings, scope, path)
      if (part === 'options' && value !== undefined && !isRecord(value)) throw wrongType(scope, path, 'an object')
      return value
    }),
  ).filter((value) => value !== undefined)
}

function scopesInForce({ trustedWorkspace }: SettingsInput): readonly SettingsScope[] {
  return trustedWorkspace ? SETTINGS_SCOPES : PLUGIN_CONFIG_SCOPES
}

function flag(input: SettingsInput, path: readonly string[], scopes = scopesInForce(input)): boolean | undefined {
  let result: boolean | undefined
  for (const scope of scopes) {
    const value = valueAt(input.settings, scope, path)
    if (value !== undefined && typeof value !== 'boolean') throw wrongType(scope, path, 'true or false')
    result = value ?? result
  }
  return result
}

function valueAt(settings: Settings | undefined, scope: SettingsScope, path: readonly string[]): unknown {
  let value = settings?.[scope]
  for (const [depth, key] of path.entries()) {
    if (value === undefined || value === null) return undefined
    if (!isRecord(value)) throw wrongType(scope, path.slice(0, depth), 'an object')
    value = Object.hasOwn(value, key) ? value[key] : undefined
  }
  return value ?? undefined
}

function wrongType(scope: SettingsScope, path: readonly string[], expected: string): ModError {
  const subject = path.length > 0 ? `${path.join('.')} in the ${scope} settings` : `The ${scope} settings`
  return new ModError('SETTINGS_INVALID', { message: `${subject} must be ${expected}.` })
}
