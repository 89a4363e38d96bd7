import { ModError } from '../../runtime/base/errors.js'
import { isRecord } from '../../runtime/base/equal.js'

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
  /** No mod and no classic hook runs. */
  hooksAreDisabled: boolean
  /** Why no mod loads, where none does. */
  whyNoMods?: string
}

type Scope = keyof Settings

/** Lowest precedence first. */
const SCOPES: readonly Scope[] = ['systemDefaults', 'user', 'workspace', 'system']
/** A repository must not configure the plugins that guard against it. */
const PLUGIN_CONFIG_SCOPES = SCOPES.filter((scope) => scope !== 'workspace')

export function readSwitches(input: SettingsInput): Switches {
  if (input.mode !== 'normal') return { hooksAreDisabled: true, whyNoMods: `the session is in ${input.mode} mode` }
  if (flag(input, ['disableAllHooks'])) return { hooksAreDisabled: true, whyNoMods: 'disableAllHooks is set' }
  if (!input.trustedWorkspace) return { hooksAreDisabled: false, whyNoMods: 'the workspace is not trusted' }
  const isOptedOut = flag(input, ['experimental', 'mods']) === false
  return { hooksAreDisabled: false, whyNoMods: isOptedOut ? 'experimental.mods is false' : undefined }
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

function scopesInForce({ trustedWorkspace }: SettingsInput): readonly Scope[] {
  return trustedWorkspace ? SCOPES : PLUGIN_CONFIG_SCOPES
}

function flag(input: SettingsInput, path: readonly string[]): boolean | undefined {
  let result: boolean | undefined
  for (const scope of scopesInForce(input)) {
    const value = valueAt(input.settings, scope, path)
    if (value !== undefined && typeof value !== 'boolean') throw wrongType(scope, path, 'true or false')
    result = value ?? result
  }
  return result
}

function valueAt(settings: Settings | undefined, scope: Scope, path: readonly string[]): unknown {
  let value = settings?.[scope]
  for (const [depth, key] of path.entries()) {
    if (value === undefined || value === null) return undefined
    if (!isRecord(value)) throw wrongType(scope, path.slice(0, depth), 'an object')
    value = Object.hasOwn(value, key) ? value[key] : undefined
  }
  return value ?? undefined
}

function wrongType(scope: Scope, path: readonly string[], expected: string): ModError {
  const subject = path.length > 0 ? `${path.join('.')} in the ${scope} settings` : `The ${scope} settings`
  return new ModError('SETTINGS_INVALID', { message: `${subject} must be ${expected}.` })
}
