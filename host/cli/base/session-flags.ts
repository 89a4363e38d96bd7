import { existsSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { unlessFaulty } from '../../../runtime/base/errors.js'
import { PROFILES, type ProfileName } from '../../../runtime/contract/profiles.js'
import { DIALECTS } from '../../classic/format/dialects.js'
import type { DialectName } from '../../classic/format/types.js'
import type { Grants } from '../../effects/grants.js'
import type { Manifest } from '../../plugins/manifest.js'
import { readOptionFields } from '../../plugins/options.js'
import type { PluginDetails } from '../../plugins/plugin-spec.js'
import { type DiscoveryInput, findPlugin } from '../../plugins/plugin.js'
import { didYouMean } from '../../base/suggest.js'
import type { HelpRow } from './help.js'
import { readSettingsFile } from './input-file.js'
import { readOptionValue } from './option-values.js'
import { oneOf, usageError } from './usage.js'

/** The flags that say which plugins load, and how. */
export const SESSION_FLAGS = {
  profile: { type: 'string' },
  option: { type: 'string', multiple: true },
  settings: { type: 'string' },
  'workspace-settings': { type: 'string' },
  'trust-hooks': { type: 'boolean' },
  'fail-closed': { type: 'string', multiple: true },
} as const

export const SESSION_HELP: readonly HelpRow[] = [
  ['--profile claude|qwen', 'The mod API to offer (default: claude)'],
  ['--option PLUGIN.KEY=VALUE', "Set one of a plugin's options"],
  ['--settings FILE', 'A settings file at user scope'],
  ['--workspace-settings FILE', 'A settings file at workspace scope'],
  ['--fail-closed PLUGIN', 'Refuse an event when a hook of this plugin fails'],
]

/** The flags of the commands in which the plugins also run. */
export const RUNNING_FLAGS = {
  ...SESSION_FLAGS,
  dialect: { type: 'string' },
  store: { type: 'string' },
  trace: { type: 'boolean' },
} as const

export const RUNNING_HELP: readonly HelpRow[] = [
  ...SESSION_HELP,
  ['--dialect claude|qwen|cortex', "The rules of classic hooks (default: the profile's)"],
  ['--trust-hooks', "Run the plugins' classic hooks, which are not sandboxed"],
  ['--store DIR', 'Keep $.store in this folder'],
]

export function readRunningFlags(flags: { dialect?: string; store?: string }): {
  dialect?: DialectName
  store?: string
} {
  const dialect = oneOf('dialect', flags.dialect, Object.keys(DIALECTS) as DialectName[])
  const { store } = flags
  // `--store "$UNSET"` must not fill the current folder.
  if (store !== undefined && (store === '' || (existsSync(store) && !isFolder(store)))) {
    throw usageError(`--store takes a folder, not "${store}".`)
  }
  return { dialect, store }
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory()
  } catch {
    return false
  }
}

interface SessionFlags {
  profile?: string
  option?: string[]
  settings?: string
  'workspace-settings'?: string
  'trust-hooks'?: boolean
  'fail-closed'?: string[]
}

export interface SessionSetup extends DiscoveryInput {
  profileName: ProfileName
  plugins: PluginDetails[]
}

interface Named {
  details: PluginDetails
  /** Absent for a plugin that cannot be read, which is reported when it loads. */
  manifest?: Manifest
}

export function sessionSetup(dirs: readonly string[], flags: SessionFlags, grants: Grants): SessionSetup {
  const profileName = oneOf('profile', flags.profile, Object.keys(PROFILES) as ProfileName[]) ?? 'claude'
  const profile = PROFILES[profileName]
  const read = (file: string | undefined): unknown => (file === undefined ? undefined : readSettingsFile(file))
  const setup: SessionSetup = {
    profileName,
    profile,
    limits: profile.limits,
    plugins: dirs.map((dir) => ({ dir, grants, trustHooks: flags['trust-hooks'] })),
    settings: { user: read(flags.settings), workspace: read(flags['workspace-settings']) },
    cwd: process.cwd(),
    trustedWorkspace: true,
    mode: 'normal',
  }
  applyPluginFlags(setup, flags)
  return setup
}

/** Writes `--option` and `--fail-closed` into the details of the plugins that they name. */
export function applyPluginFlags(setup: SessionSetup, flags: SessionFlags): void {
  const { option: options = [], 'fail-closed': guards = [] } = flags
  if (options.length + guards.length === 0) return

  const named = setup.plugins.map((details) => ({
    details,
    manifest: unlessFaulty(() => findPlugin(details, setup).manifest),
  }))
  for (const guard of guards) {
    const meant = named.filter(
      ({ details, manifest }) =>
        resolve(details.dir) === resolve(guard) || [manifest?.name, `${manifest?.name}@inline`].includes(guard),
    )
    if (meant.length === 0) refuseName('--fail-closed', guard, named)
    for (const { details } of meant) details.failClosed = true
  }
  for (const option of options) setOption(option, named)
}

function refuseName(flag: string, name: string, named: readonly Named[]): void {
  const names = named.flatMap(({ manifest }) => manifest?.name ?? [])
  // It may be the plugin that cannot be read, whose own fault is the one to report.
  if (names.length < named.length) return
  throw usageError(
    `${flag}: there is no plugin "${name}".${didYouMean(name, names) || ` There are: ${names.join(', ')}.`}`,
  )
}

function setOption(assignment: string, named: readonly Named[]): void {
  const [, name, key, text] = /^([^=]+)\.([^.=]+)=(.*)$/s.exec(assignment) ?? []
  if (name === undefined || key === undefined || text === undefined) {
    throw usageError('--option takes PLUGIN.KEY=VALUE, such as --option hello-mod.greeting=Welcome.')
  }
  const { details, manifest } = named.find((plugin) => plugin.manifest?.name === name.replace(/@inline$/, '')) ?? {}
  if (!details || !manifest) return refuseName('--option', name, named)
  const field = unlessFaulty(() => readOptionFields(manifest).get(key))
  const value = readOptionValue(`--option ${name}.${key}`, text, field, details.options?.[key])
  details.options = { ...details.options, [key]: value }
}
